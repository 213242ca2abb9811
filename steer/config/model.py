"""A model block: which model to ask, and how."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from steer.config.fields import absolute_path
from steer.config.shown import secrets_in, shown_model
from steer.errors import InputError
from steer.io.yamlfile import Document, Schema
from steer.redaction import seen_secrets, unlike_words

MOST_SAMPLES = 10_000
#: Far beyond any count of tokens, and still exact as a float.
LAST_STEP = 10**15
UNNAMED_SERIES = "checkpoints"
_BACKENDS = ("local", "server", "sim")
_CREDENTIAL = re.compile(r"api.?key|authorization|secret|password|credentials|(^|[_-])token$", re.IGNORECASE)
_RESERVED = ("model", "messages", "n", "stream", "api_base", "base_url", "drop_params", "logprobs")


class Price(Schema):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    reasoning: float | None = Field(default=None, ge=0)


class Checkpoint(NamedTuple):
    """A model's place in a training run."""

    series: str
    step: int

    @classmethod
    def of(cls, series: str | None, step: int) -> Self:
        return cls(series or UNNAMED_SERIES, step)

    def __str__(self) -> str:
        return f"step {self.step}" if self.series == UNNAMED_SERIES else f"step {self.step} of {self.series!r}"


def shared_step(checkpoints: Mapping[str, Checkpoint]) -> str:
    """A message if two of these models, by label, have the same place. Otherwise ""."""
    first: dict[Checkpoint, str] = {}
    for name, place in checkpoints.items():
        if first.setdefault(place, name) != name:
            return f"{first[place]!r} and {name!r} are both at {place}. Give each training run its own 'series'."
    return ""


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
    #: Where in training it was saved, and the name of that run. Neither changes a request.
    step: int | None = Field(default=None, ge=0, le=LAST_STEP)
    series: str | None = Field(default=None, min_length=1)
    api_base: str | None = Field(default=None, repr=False)
    api_key_env: str | None = Field(default=None, repr=False)
    readout: Literal["text", "probs"] = "text"
    samples: int = Field(default=1, ge=1, le=MOST_SAMPLES)
    system: str | None = None
    params: dict[str, Any] = Field(default={}, repr=False)
    price: Price | None = None
    batch: bool = False
    concurrency: int = Field(default=16, ge=1, le=4096)
    attempts: int = Field(default=8, ge=1)
    #: Seconds a try. By default it grows with `max_tokens`.
    timeout: float | None = Field(default=None, gt=0)
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    batch_tokens: int = Field(default=512, ge=1)
    spot_check: bool = True
    function: Callable[..., Any] | None = Field(default=None, exclude=True, repr=False)

    @property
    def backend(self) -> str:
        prefix = self.model.partition("/")[0]
        return "function" if self.function else prefix if prefix in _BACKENDS else "litellm"

    @property
    def target(self) -> str:
        """The model's name as its back end knows it."""
        return self.model.partition("/")[2] if self.backend in _BACKENDS else self.model

    @property
    def extra_body(self) -> dict[str, Any]:
        """Further parameters, which OpenAI's client and litellm put at the top level of the request."""
        extra = self.params.get("extra_body")
        return extra if isinstance(extra, dict) else {}

    @property
    def all_params(self) -> dict[str, Any]:
        """Every parameter that the user has set, in `params` or in its `extra_body`."""
        return self.params | self.extra_body

    @property
    def checkpoint(self) -> Checkpoint | None:
        return None if self.step is None else Checkpoint.of(self.series, self.step)

    @property
    def needs_spot_check(self) -> bool:
        """Whether nothing in its settings would show that another checkpoint is now served under its name."""
        return self.backend == "server" and not self.revision and self.spot_check

    @model_serializer(mode="wrap", when_used="json")
    def _as_shown(self, serialize: Callable[[Self], Any]) -> Any:
        """Its JSON form is what gets written, wherever the block stands, so that holds only what is safe."""
        return shown_model(serialize(self))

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
        if re.search(r"://.*@", model):
            raise ValueError("'model' takes the model's name. Put its address in 'api_base'.")
        if model and not str("" if given["name"] is None else given["name"]).strip():
            raise ValueError("'name' is empty. Give the model a label, or delete the line.")
        if model.startswith("local/"):
            folder = absolute_path(type(model)(model.removeprefix("local/")), info)
            return {"readout": "probs", **given, "model": f"local/{folder}" if folder.is_dir() else model}
        if model.startswith("sim/") and not is_simulated(str(given["name"])):
            return {**given, "name": f"sim/{given['name']}"}
        return given

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        try:
            parts = urlsplit(address)
            _ = parts.port
        except ValueError:  # Its message may quote the password.
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("'api_base' must be an address such as http://127.0.0.1:8000/v1.")
        if parts.username or parts.query or "@" in parts.path + parts.fragment:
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
            if key in ("max_tokens", "max_completion_tokens") and not (_is_number(value, int) and value >= 1):
                raise ValueError(f"{key!r} must be a whole number above 0.")
            if key == "temperature" and value is not None and not (_is_number(value, int | float) and value >= 0):
                raise ValueError("'temperature' must be a number from 0 up, or null to leave it to the provider.")
        return params

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if not self.target:
            raise ValueError(f"{self.model!r} names no model. Write {self.backend}/NAME.")
        if self.backend == "server" and not self.api_base:
            raise ValueError("a server/ model needs 'api_base', such as http://127.0.0.1:8000/v1.")
        if self.series and self.step is None:
            raise ValueError("a model in a 'series' needs its 'step', such as 3000.")
        if self.function and not self.revision:
            raise ValueError("a function needs a 'revision'. Change it whenever the function's behaviour changes.")
        greedy = self.backend not in ("sim", "function") and self.params.get("temperature", 0) == 0
        if self.samples > 1 and (self.readout == "probs" or greedy):
            raise ValueError(
                f"{self.samples} samples at temperature 0, or with 'readout: probs', would pay for copies. "
                "Use 'readout: text' with 'params: {temperature: 1}', or one sample."
            )
        seen_secrets.update(unlike_words(secrets_in(self.model_dump(include={"model", "api_base", "params"}))))
        return self


def _is_number(value: Any, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def is_simulated(name: str) -> bool:
    """A simulated subject's label always starts with `sim/`, so that every table and figure carries the mark."""
    return name.startswith("sim/")


def _distinct(models: tuple[Model, ...]) -> tuple[Model, ...]:
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two models are both labelled {twice[0]!r}. Give each its own 'name'.")
    if clash := shared_step({model.name: place for model in models if (place := model.checkpoint)}):
        raise ValueError(clash)
    return models


Models = Annotated[
    tuple[Model, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value),
    AfterValidator(_distinct),
]
