"""The formats, methods and controls that experiments can name: steer's own, and those that users register."""

import runpy
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from steer.errors import InputError, suggest

if TYPE_CHECKING:
    from steer.formats.base import Format
    from steer.scoring.base import Scorer
    from steer.steering.base import Control, Method

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """Things of one kind, by name. Importing `package` registers steer's own."""

    def __init__(self, kind: str, package: str) -> None:
        self.kind, self._package = kind, package
        self.entries: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self.entries:
            import_module(self._package)
        return self.entries[name]

    def __iter__(self) -> Iterator[str]:
        import_module(self._package)
        return iter(self.entries)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def known(self, name: str) -> str:
        """The name, for a validator of settings. An unknown one raises ValueError."""
        if name not in self:
            raise ValueError(f"unknown {self.kind} {name!r}. {suggest(name, self)}")
        return name


FORMATS: "Registry[Format]" = Registry("format", "steer.formats.bundled")
SCORERS: "Registry[Scorer]" = Registry("scorer", "steer.scoring.bundled")
METHODS: "Registry[Method]" = Registry("method", "steer.steering.bundled")
CONTROLS: "Registry[Control]" = Registry("control", "steer.steering.controls")


class Registered:
    """What formats, scorers, methods and controls share."""

    registry: ClassVar[Registry[Any]]
    #: What experiments and tables call it.
    name: ClassVar[str]
    #: A phrase for the report and its methods paragraph.
    description: ClassVar[str]


R = TypeVar("R", bound=type[Registered])


def register(kind: R) -> R:
    """Let experiments name this subclass of `Format`, `Scorer`, `Method` or `Control`. It is a class decorator."""
    if not (isinstance(kind, type) and issubclass(kind, Registered)):
        raise InputError(f"register: {kind!r} is no subclass of steer.Format, Scorer, Method or Control.")
    if lacking := [name for name in ("name", "description") if not hasattr(kind, name)]:
        raise InputError(f"{kind.__name__}: it has no {lacking[0]!r}. Give the class that attribute.")
    if not kind.__module__.startswith("steer."):
        taken = kind.registry.get(kind.name)
        if type(taken).__module__.startswith("steer."):
            raise InputError(f"{kind.__name__}: steer has a {kind.registry.kind} named {kind.name!r}. Rename yours.")
    kind.registry.entries[kind.name] = kind()
    return kind


def load_plugins(files: Any, folder: Path, where: str) -> None:
    """Run the Python files that an experiment's `plugins` lists, so that they can register what they define."""
    for name in [files] if isinstance(files, str | Path) else files:
        path = folder / Path(str(name)).expanduser()
        if path.suffix != ".py" or not path.is_file():
            raise InputError(f"{where}: no Python file {str(name)!r}. A path is relative to the experiment file.")
        runpy.run_path(str(path), run_name=f"plugin_{path.stem}")
