"""A model block: which model to ask, and how."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from steer.config.fields import absolute_path
from steer.errors import InputError
from steer.io.yamlfile import Document, Schema

MOST_SAMPLES = 10_000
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
