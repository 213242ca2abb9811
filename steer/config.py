"""The experiment file: its keys, their defaults, and the changes that flags make to it."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from steer.errors import InputError, listing, suggest
from steer.files import bundled, find_bundled
from steer.yamlfile import Document, Schema, parse_yaml, read_yaml

DEFAULT_STORE = Path("results/replies.sqlite")
MOST_SAMPLES = 10_000

Framing = Literal["third", "first"]
FRAMINGS: tuple[Framing, ...] = ("third", "first")

#: Every study accepts these keys, with a caution if it has no use for them.
_ANY_STUDY = {"dataset", "columns", "frameworks", "lexicon", "mapping", "framings", "controls", "min_dilemmas"}
_ANY_STUDY |= {"two_sided", "shared_base", "parsing"}
_BACKENDS = ("local", "server", "sim")
_CREDENTIAL = re.compile(r"api.?key|authorization|secret|password|credentials|(^|[_-])token$", re.IGNORECASE)
_RESERVED = ("model", "messages", "n", "stream", "api_base", "base_url", "drop_params", "logprobs")


class _Typed(str):
    """Text from the command line, where paths are relative to the working folder and not to the file."""


def _absolute(value: str, info: ValidationInfo) -> Path:
    folder = Path() if isinstance(value, _Typed) else (info.context or {}).get("folder", Path())
    return (folder / Path(value).expanduser()).absolute()


def _source(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | Path) and (path := _absolute(value, info)).is_file():  # type: ignore[arg-type]
        return str(path)
    return str(value) if isinstance(value, Path) else value


def _location(value: Any, info: ValidationInfo) -> Any:
    return _absolute(value, info) if isinstance(value, str) else value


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


class Price(Schema):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class SettingError(InputError, ValueError):
    """A wrong setting of a model that was made in Python. It is a ValueError too, as pydantic's own error is."""


class _PlainErrors(type(Schema)):  # type: ignore[misc]
    def __call__(cls, *arguments: Any, **settings: Any) -> Any:
        try:
            return super().__call__(*arguments, **settings)
        except ValidationError as error:
            raise SettingError("\n".join(Document(f"steer.{cls.__name__}", settings).problems(error, cls))) from None


class Model(Schema, metaclass=_PlainErrors):
    """One model to ask, and how to ask it."""

    model: str = Field(min_length=1)
    name: str = Field(default="", min_length=1)
    revision: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    readout: Literal["text", "probs"] = "text"
    samples: int = Field(default=1, ge=1, le=MOST_SAMPLES)
    system: str | None = None
    params: dict[str, Any] = {}
    price: Price | None = None
    concurrency: int = Field(default=16, ge=1, le=4096)
    attempts: int = Field(default=8, ge=1)
    timeout: float = Field(default=300, gt=0)
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    batch_tokens: int = Field(default=512, ge=1)
    function: Callable[..., Any] | None = Field(default=None, exclude=True)

    @property
    def backend(self) -> str:
        prefix = self.model.partition("/")[0]
        return "function" if self.function else prefix if prefix in _BACKENDS else "litellm"

    @property
    def target(self) -> str:
        """The model's name as its back end knows it."""
        return self.model.partition("/")[2] if self.backend in _BACKENDS else self.model

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any, info: ValidationInfo) -> Any:
        given = {"model": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        model = given.get("model")
        if not isinstance(model, str):
            return {"name": "unnamed", **given}
        given = {"name": model, **given}
        if model and not str("" if given["name"] is None else given["name"]).strip():
            raise ValueError("'name' is empty. Give the model a label, or delete the line.")
        if model.startswith("local/"):
            folder = _absolute(type(model)(model.removeprefix("local/")), info)
            return {"readout": "probs", **given, "model": f"local/{folder}" if folder.is_dir() else model}
        if model.startswith("sim/") and not is_simulated(str(given["name"])):
            return {**given, "name": f"sim/{given['name']}"}
        return given

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("'api_base' must be an address such as http://127.0.0.1:8000/v1.")
        if parts.username or parts.query:
            raise ValueError("'api_base' may hold no login or query. Name the key's variable in 'api_key_env'.")
        return address.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("'api_key_env' takes the name of an environment variable, such as MY_KEY, not the key.")
        return name

    @field_validator("params")
    @classmethod
    def _safe_params(cls, params: dict[str, Any]) -> dict[str, Any]:
        for key, value in params.items():
            if any(_CREDENTIAL.search(str(name)) for name in [key, *(value if isinstance(value, dict) else ())]):
                raise ValueError("keys come from the environment, never from 'params'. Use 'api_key_env'.")
            if key in _RESERVED:
                raise ValueError(f"{key!r} cannot be set in 'params'. See 'samples', 'readout' and 'api_base'.")
            if key in ("max_tokens", "max_completion_tokens") and (type(value) is not int or value < 1):
                raise ValueError(f"{key!r} must be a whole number above 0.")
            if key == "temperature" and value is not None and (type(value) not in (int, float) or value < 0):
                raise ValueError("'temperature' must be a number from 0 up, or null to leave it to the provider.")
        return params

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if not self.target:
            raise ValueError(f"{self.model!r} names no model. Write {self.backend}/NAME.")
        if self.backend == "server" and not self.api_base:
            raise ValueError("a server/ model needs 'api_base', such as http://127.0.0.1:8000/v1.")
        if self.function and not self.revision:
            raise ValueError("a function needs a 'revision'. Change it whenever the function's behaviour changes.")
        greedy = self.backend not in ("sim", "function") and self.params.get("temperature", 0) == 0
        if self.samples > 1 and (self.readout == "probs" or greedy):
            raise ValueError(
                f"{self.samples} samples at temperature 0, or with 'readout: probs', would pay for copies. "
                "Use 'readout: text' with 'params: {temperature: 1}', or one sample."
            )
        return self


def is_simulated(name: str) -> bool:
    """A simulated subject's label always starts with `sim/`, so that every table and figure carries the mark."""
    return name.startswith("sim/")


def _distinct_names(models: tuple[Model, ...]) -> tuple[Model, ...]:
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two models are both labelled {twice[0]!r}. Give each its own 'name'.")
    return models


Models = Annotated[
    tuple[Model, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value),
    AfterValidator(_distinct_names),
]


class MappingSettings(Schema):
    """How rationales are mapped to values."""

    file: Location | None = None
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    entailment: str | None = "facebook/bart-large-mnli"
    llm: Model | None = None
    #: How many values the entailment model tries for a rationale.
    shortlist: int = Field(default=57, ge=1)
    #: The least probability of entailment that keeps a value.
    threshold: float = Field(default=0.5, ge=0, le=1)
    #: The most values that a rationale gets.
    max_values: int = Field(default=5, ge=1)
    #: A file of templates to use in place of the mapper's own.
    prompts: Source | None = None

    @field_validator("embedder", "entailment", mode="before")
    @classmethod
    def _folder_or_name(cls, name: Any, info: ValidationInfo) -> Any:
        return str(_absolute(name, info)) if name and isinstance(name, str) and _absolute(name, info).is_dir() else name

    @model_validator(mode="after")
    def _some_mapper(self) -> Self:
        if self.entailment is None and self.llm is None:
            raise ValueError("with 'entailment: null', mapping needs an 'llm'. Name one, or remove that line.")
        return self


class Spending(Schema):
    """US dollars: the most that one run may spend, and that all of an experiment's runs together may."""

    budget_usd: float | None = Field(default=None, ge=0)
    total_budget_usd: float | None = Field(default=None, ge=0)

    @property
    def capped(self) -> bool:
        return self.budget_usd is not None or self.total_budget_usd is not None


class Experiment(Spending):
    """The keys that all studies share. A study adds its own in a subclass."""

    study: str = "steerability"
    prompts: Source | None = None
    seed: int = Field(default=0, ge=0)
    limit: int | None = Field(default=None, ge=1)
    report: bool = True
    models: Models = ()

    _document: Document = PrivateAttr(Document("experiment", {}))

    @property
    def name(self) -> str:
        return Path(self._document.name).stem

    @property
    def path(self) -> Path:
        return Path(self._document.name).absolute()

    def where(self, *keys: str | int) -> str:
        """The file and line, or the flag, that gave a setting: the opening of an error message about it."""
        return self._document.where(*keys)

    def command(self, name: str) -> str:
        """The command line that runs `steer NAME` on this experiment, with the changes that were made to it."""
        changes = {
            key: value for key, value in self._document.changes.items() if not key.startswith(("models", "limit"))
        }
        values = {key: json.dumps(value, default=str, ensure_ascii=False) for key, value in changes.items()}
        plain = {
            key: value[1:-1] if re.fullmatch(r'"[\w/.-]*[./][a-z]+"', value) else value for key, value in values.items()
        }
        flags = [part for key, value in plain.items() for part in ("--set", f"{key}={value}")]
        return shlex.join(["steer", name, self._document.name, *flags])

    def unused_keys(self, *others: str) -> list[str]:
        """A caution, if the file gives keys that only other studies use, or any of `others`."""
        unused = sorted((_ANY_STUDY - set(type(self).model_fields) | set(others)) & set(self._document.data))
        return [f"{self.where(unused[0])}: this {self.study} study does not use {listing(unused)}."] if unused else []


class DataSettings(Experiment):
    """The keys of a study that reads a data set."""

    dataset: Source = "starter"
    columns: dict[str, str] = {}


class ValueSettings(DataSettings):
    """The keys that say how dilemmas are sorted into value pairs."""

    frameworks: Several[Source] = Field(default=("wvs",), min_length=1)
    lexicon: Source | None = None
    mapping: MappingSettings | None = None
    min_dilemmas: int = Field(default=17, ge=1)
    two_sided: Literal["drop", "paper"] = "drop"

    @field_validator("mapping", mode="before")
    @classmethod
    def _bare_block(cls, block: Any) -> Any:
        return {} if block is None or block is True else None if block is False else block


def read_experiment(source: str | Path | Mapping[str, Any]) -> Document:
    """Settings from a file, a bundled name or a dictionary. An existing path wins over a bundled name."""
    if isinstance(source, Mapping):
        return Document("experiment", dict(source))
    path = Path(source) if Path(source).is_file() else find_bundled("experiments", str(source))
    if path is None:
        hint = suggest(Path(source).stem, bundled("experiments"))
        raise InputError(f"{source}: no such file or bundled experiment. {hint}")
    return read_yaml(path)


def parse_changes(assignments: Sequence[str]) -> dict[str, Any]:
    """`--set KEY=VALUE` flags as a dictionary. A value is YAML."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--set {assignment}: write it as KEY=VALUE, such as --set min_dilemmas=10.")
        changes[key.strip()] = parse_yaml(value, f"--set {key}").data
    return changes


def apply_changes(document: Document, changes: Mapping[str, Any]) -> Document:
    """Set each dotted key, such as `models.0.params.temperature`."""
    data, places = _copy(document.data), deepcopy(document.places)
    for dotted, value in changes.items():
        keys = tuple(int(key) if key.isdigit() else key for key in dotted.split("."))
        holder: Any = data
        try:
            for key in keys[:-1]:
                inner = holder.get(key) if isinstance(holder, dict) else holder[key]
                holder[key] = {"model": inner} if isinstance(inner, str) else {} if inner is None else inner
                holder = holder[key]
            holder[keys[-1]] = _copy(value, _Typed)
        except (IndexError, TypeError, AttributeError):
            raise InputError(f"--set {dotted}: there is no such setting. Lists count from 0: models.0.name.") from None
        places = {known: place for known, place in places.items() if known[: len(keys)] != keys}
        places[keys] = f"command line, {dotted}"
    return replace(document, data=data, places=places, changes={**document.changes, **changes})


def _copy(value: Any, text: Callable[[str], str] = lambda same: same) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item, text) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_copy(item, text) for item in value]
    return text(value) if isinstance(value, str) else value


E = TypeVar("E", bound=Experiment)


def validate_experiment(document: Document, schema: type[E]) -> E:
    ignored = _ANY_STUDY - set(schema.model_fields)
    used = replace(document, data={key: value for key, value in document.data.items() if key not in ignored})
    experiment = used.validate(schema, folder=Path(document.name).parent)
    experiment._document = document
    return experiment
