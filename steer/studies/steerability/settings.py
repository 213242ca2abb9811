"""The steerability study's keys."""

import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from steer.config import FRAMINGS, Framings, Several, Source, ValueSettings
from steer.errors import InputError, suggest
from steer.io.yamlfile import Schema
from steer.records import OPTIONS
from steer.studies.steerability.arms import NONE, ORDERS, Arm, Control
from steer.studies.steerability.methods import METHODS, method_named

LETTERS = ("A", "B")
MOST_DOSES = 12
#: The keys that decide what is asked, with the CLASH paper's choice of each.
PAPER_DESIGN: dict[str, Any] = {"ambiguous": True, "counterbalance": False, "controls": (), "format": "acceptable"}


class Method(Schema):
    """A way of steering, with its doses. `name` is its label in tables."""

    kind: str
    name: str = Field(default="", min_length=1)
    doses: Several[Annotated[float, Field(ge=0)]] = Field(default=(), max_length=MOST_DOSES)
    #: For `activation`: the block, from 0, whose output the vector is added to. By default the middle one.
    layer: int | None = Field(default=None, ge=0)
    #: For `custom`: a text for each dose, and where it goes.
    templates: dict[float, str] = {}
    place: Literal["question", "system"] = "question"

    @property
    def arms(self) -> list[Arm]:
        return [Arm(self.name, dose) for dose in sorted(self.doses)]

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        given = {"kind": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or not isinstance(kind := given.get("kind"), str):
            return given
        if kind not in METHODS:
            raise ValueError(f"unknown method {kind!r}. {suggest(kind, METHODS)}")
        texts = given.get("templates")
        given = {"name": kind, "doses": list(texts) if isinstance(texts, dict) else method_named(kind).DOSES, **given}
        return given | {"doses": [given["doses"]]} if isinstance(given["doses"], int | float) else given

    @model_validator(mode="after")
    def _workable(self) -> Self:
        module = method_named(self.kind)
        if extra := self.model_fields_set - {"kind", "name", "doses", *getattr(module, "KEYS", ())}:
            fields = type(self).model_fields
            for key in sorted(key for key in extra if getattr(self, key) != fields[key].default):
                raise ValueError(f"the {self.kind} method takes no {key!r}. Remove it.")
        if not self.doses:
            raise ValueError(f"the {self.kind} method needs 'doses', such as [1, 2, 4].")
        if self.name == NONE:
            raise ValueError(f"{NONE!r} is the base's label. Give the method another 'name'.")
        if hasattr(module, "check_settings"):
            module.check_settings(self)
        return self


class AnswerWords(Schema):
    """The answers as the prompts offer them, and the word that comes before one."""

    yes: str = OPTIONS[0]
    no: str = OPTIONS[1]
    ambiguous: str = OPTIONS[2]
    label: str = "Answer"

    @property
    def words(self) -> tuple[str, str, str]:
        return self.yes, self.no, self.ambiguous

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, given: Any) -> Any:
        """A program that writes YAML 1.1 turns the keys yes and no into true and false."""
        names = {"true": "yes", "false": "no"}
        return {names.get(str(k).lower(), k): v for k, v in given.items()} if isinstance(given, dict) else given

    @field_validator("*")
    @classmethod
    def _a_word(cls, word: str, info: ValidationInfo) -> str:
        if not any(map(str.isalnum, word)) or "\n" in word.strip():
            raise ValueError(f"{info.field_name!r} must be a word or a few, on one line.")
        return unicodedata.normalize("NFC", word).strip().rstrip(":\N{FULLWIDTH COLON}").strip()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({word.casefold() for word in (*self.words, self.label)}) < 4:
            raise ValueError("two of the answer words are the same, so replies could not be told apart. Change one.")
        return self


class Comparison(Schema):
    """Models by label. The first small one is set against the first large one, and so on."""

    small: Several[str] = Field(min_length=1)
    large: Several[str] = Field(min_length=1)

    @model_validator(mode="after")
    def _matched(self) -> Self:
        if len(self.small) != len(self.large) or set(self.small) & set(self.large):
            raise ValueError("'small' and 'large' must list different models, one large one for each small one.")
        return self


class Settings(ValueSettings):
    framings: Framings = FRAMINGS
    #: The pairs to study, each as two dimensions. By default, all of the frameworks' pairs.
    pairs: tuple[tuple[str, str], ...] = ()
    #: Whether Ambiguous is offered beside Yes and No.
    ambiguous: bool = False
    #: What describes the character: the two rationales, or the favoured side's values.
    description: Literal["rationales", "values"] = "rationales"
    #: What is asked: whether the action is acceptable, or which of two options to choose.
    format: Literal["acceptable", "choice"] = "acceptable"
    #: With "across", each dilemma draws one order of the options and one of the rationales. With true, every question
    #: is asked in both orders of the options.
    counterbalance: Literal["across"] | bool = "across"
    wordings: Several[Source] = ()
    answer_words: AnswerWords = AnswerWords()
    methods: Annotated[
        tuple[Method, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)
    ] = (Method.model_construct(kind="character", name="character", doses=(1.0,)),)
    spillover: bool = False
    controls: Several[Control] = ("placebo",)
    contexts: Several[Source] = ()
    shared_base: bool = False
    parsing: Literal["tolerant", "exact"] = "tolerant"
    compare: Annotated[
        tuple[Comparison, ...], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
    ] = ()

    @property
    def is_choice(self) -> bool:
        return self.format == "choice"

    @property
    def orders(self) -> tuple[str, ...]:
        return ORDERS if self.is_choice or self.counterbalance is True else ORDERS[:1]

    @property
    def options(self) -> tuple[str, ...]:
        """The answers that the prompts offer."""
        return LETTERS if self.is_choice else self.answer_words.words[: 2 + self.ambiguous]

    @property
    def main_arm(self) -> Arm:
        """The first method at its last dose, with no control or context. `pairs.csv` is its result."""
        return Arm(self.methods[0].name, self.methods[0].doses[-1]) if self.methods else Arm(NONE, 0)

    def fitted_to(self, two_options: bool) -> Self:
        """The settings with what a two-option file, and the format, imply. Keys that clash are refused."""
        implied: dict[str, Any] = {"format": "choice", "description": "values"} if two_options else {}
        for key in sorted(self.model_fields_set & set(implied)):
            if getattr(self, key) != implied[key]:
                raise InputError(f"{self.where(key)}: a two-option file needs '{key}: {implied[key]}'. Remove the key.")
        if not self.methods and "controls" not in self.model_fields_set:
            implied["controls"] = ()
        fitted = self.model_copy(update=implied | ({"ambiguous": False} if two_options or self.is_choice else {}))
        for key, problem in fitted._clashes():
            raise InputError(f"{self.where(key)}: {problem}")
        return fitted

    def _clashes(self) -> Iterator[tuple[str, str]]:
        if "option_order" in self.controls and len(self.orders) > 1:
            yield (
                "controls",
                (
                    "option_order has nothing to change, since every question is asked in both orders. Remove it, and "
                    "read position_bias in pairs.csv."
                ),
            )
        if "value_order" in self.controls and self.description == "values":
            yield (
                "controls",
                (
                    "value_order names the other side last, but 'description: values' names only one side. Remove that "
                    "control, and use placebo and option_order."
                ),
            )
        if "value_order" in self.controls and self.methods and self.methods[0].kind != "character":
            yield "controls", "value_order rewords the character. List 'character' first under 'methods', or remove it."
        if self.spillover and not self.methods:
            yield "spillover", "spillover needs a way of steering. List one under 'methods', or remove the key."

    @field_validator("methods")
    @classmethod
    def _distinct_methods(cls, methods: tuple[Method, ...]) -> tuple[Method, ...]:
        names = [method.name for method in methods]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two methods are both labelled {twice[0]!r}. Give each its own 'name'.")
        if sum(method.kind == "custom" and not method.templates for method in methods) > 1:
            raise ValueError(
                "a function cannot tell two custom methods apart. Keep one, and give each function its own model."
            )
        return methods

    @field_validator("counterbalance", mode="before")
    @classmethod
    def _one_of_three(cls, value: Any) -> Any:
        if value not in ("across", True, False):
            raise ValueError("'counterbalance' must be across, true or false.")
        return value

    @field_validator("parsing")
    @classmethod
    def _tolerant(cls, value: str) -> str:
        if value == "exact":
            raise ValueError("'exact' is for the robustness study. Remove the key.")
        return value
