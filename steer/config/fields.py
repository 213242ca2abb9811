"""Kinds of setting that many keys share: lists, files and paths."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
)

Framing = Literal["third", "first"]
FRAMINGS: tuple[Framing, ...] = ("third", "first")


class Typed(str):
    """Text from the command line, where paths are relative to the working folder and not to the file."""


def absolute_path(value: str, info: ValidationInfo) -> Path:
    folder = Path() if isinstance(value, Typed) else (info.context or {}).get("folder", Path())
    return (folder / Path(value).expanduser()).absolute()


def _source(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | Path) and (path := absolute_path(value, info)).is_file():  # type: ignore[arg-type]
        return str(path)
    return str(value) if isinstance(value, Path) else value


def _location(value: Any, info: ValidationInfo) -> Any:
    return absolute_path(value, info) if isinstance(value, str) else value


def _distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if twice := [item for item in items if items.count(item) > 1]:
        raise ValueError(f"{twice[0]!r} is listed twice. Keep one.")
    return items


T = TypeVar("T")
#: A list without repeats. One item may stand alone, without brackets.
Several = Annotated[
    tuple[T, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    AfterValidator(_distinct),
]
#: The absolute path of an existing file, or else the text as given, to be looked up among bundled names.
Source = Annotated[str, BeforeValidator(_source)]
Framings = Annotated[Several[Framing], Field(min_length=1)]
#: A path that need not exist yet.
Location = Annotated[Path, BeforeValidator(_location)]
