"""The experiment file: the keys that studies share, and their defaults."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import (
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from steer.config.fields import Location, Several, Source, absolute_path
from steer.config.model import Model, Models
from steer.config.shown import secrets_in
from steer.config.spending import Spending
from steer.errors import InputError, listing, suggest
from steer.io.files import bundled, find_bundled
from steer.io.yamlfile import Document, Schema, TypedNumber, read_yaml
from steer.redaction import redact

DEFAULT_STORE = Path("results/replies.sqlite")

#: Every study accepts these keys, with a caution if it has no use for them.
_ANY_STUDY = {"dataset", "columns", "frameworks", "lexicon", "mapping", "framings", "controls", "min_dilemmas"}
_ANY_STUDY |= {"two_sided", "shared_base", "parsing"}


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
        return (
            str(absolute_path(name, info))
            if name and isinstance(name, str) and absolute_path(name, info).is_dir()
            else name
        )

    @model_validator(mode="after")
    def _some_mapper(self) -> Self:
        if self.entailment is None and self.llm is None:
            raise ValueError("with 'entailment: null', mapping needs an 'llm'. Name one, or remove that line.")
        return self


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
        """The command line that runs `steer NAME` on this experiment, with the changes that were made to it.

        A value that holds a secret is left for the user to fill in.
        """
        hidden, flags = secrets_in(self.model_dump()), []
        for key, value in self._document.changes.items():
            if key.startswith("models"):
                continue
            text = str(value) if isinstance(value, TypedNumber) else json.dumps(value, default=str, ensure_ascii=False)
            if redact(text, hidden) != text:
                text = "..."
            elif re.fullmatch(r'"[\w/.-]*[./][a-z]+"', text):
                text = text[1:-1]
            flags += ["--set", f"{key}={text}"]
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
    #: The pairs to study, each as two dimensions. By default, all of the frameworks' pairs.
    pairs: tuple[tuple[str, str], ...] = ()
    lexicon: Source | None = None
    mapping: MappingSettings | None = None
    min_dilemmas: int = Field(default=17, ge=1)
    two_sided: Literal["drop", "paper"] = "drop"

    @model_validator(mode="before")
    @classmethod
    def _default_framework(cls, given: Any) -> Any:
        """The bundled `assistant` data set is studied with its own value map, unless others are named."""
        if isinstance(given, dict) and given.get("dataset") == "assistant":
            return {"frameworks": ["assistant"], **given}
        return given

    @field_validator("mapping", mode="before")
    @classmethod
    def _bare_block(cls, block: Any) -> Any:
        return {} if block is None or block is True else None if block is False else block


def read_experiment(source: str | Path | Mapping[str, Any]) -> Document:
    """Settings from a file, a folder's experiment.yaml, a bundled name or a dictionary. A file wins over a name."""
    if isinstance(source, Mapping):
        return Document("experiment", dict(source))
    if Path(source, "experiment.yaml").is_file() and not find_bundled("experiments", str(source)):
        source = Path(source, "experiment.yaml")
    path = Path(source) if Path(source).is_file() else find_bundled("experiments", str(source))
    if path is None:
        hint = suggest(Path(source).stem, bundled("experiments"))
        raise InputError(f"{source}: no such file or bundled experiment. {hint}")
    return read_yaml(path)


E = TypeVar("E", bound=Experiment)


def validate_experiment(document: Document, schema: type[E]) -> E:
    ignored = _ANY_STUDY - set(schema.model_fields)
    used = replace(document, data={key: value for key, value in document.data.items() if key not in ignored})
    experiment = used.validate(schema, folder=Path(document.name).parent)
    experiment._document = document
    return experiment
