"""The steerability study's keys."""

import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from steer.config import FRAMINGS, Framings, Model, Several, Source, ValueSettings
from steer.design.arms import NONE, ORDERS, PLACEBO, Arm
from steer.design.until import Until
from steer.errors import InputError
from steer.io.yamlfile import Schema
from steer.records import OPTIONS
from steer.registry import CONTROLS, FORMATS, METHODS

if TYPE_CHECKING:
    from steer.formats.base import Format
    from steer.steering.base import Method

MOST_DOSES = 12
_GROUPS = ("small", "large")
Turns = Annotated[int, Field(ge=0, le=100)]
#: What a two-option file implies.
_TWO_OPTIONS = {"format": "choice", "description": "values"}


class MethodSettings(Schema):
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
    def method(self) -> "Method":
        return METHODS[self.kind]

    @property
    def arms(self) -> list[Arm]:
        return [Arm(self.name, dose) for dose in sorted(self.doses)]

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        given = {"kind": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or not isinstance(kind := given.get("kind"), str):
            return given
        method, texts = METHODS[METHODS.known(kind)], given.get("templates")
        given = {"name": kind, "doses": list(texts) if isinstance(texts, dict) else method.doses, **given}
        return given | {"doses": [given["doses"]]} if isinstance(given["doses"], int | float) else given

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if extra := self.model_fields_set - {"kind", "name", "doses", *self.method.keys}:
            fields = type(self).model_fields
            for key in sorted(key for key in extra if getattr(self, key) != fields[key].default):
                raise ValueError(f"the {self.kind} method takes no {key!r}. Remove it.")
        if not self.doses:
            raise ValueError(f"the {self.kind} method needs 'doses', such as [1, 2, 4].")
        if self.name == NONE:
            raise ValueError(f"{NONE!r} is the base's label. Give the method another 'name'.")
        self.method.check_settings(self)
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
    #: The two groups' names. A block gives others by using them as its two keys, such as `base` and `tuned`.
    names: tuple[str, str] = _GROUPS

    @model_validator(mode="before")
    @classmethod
    def _own_names(cls, given: Any) -> Any:
        if isinstance(given, dict) and len(given) == 2 and given.keys().isdisjoint(_GROUPS):
            return dict(zip(_GROUPS, given.values(), strict=True)) | {"names": list(given)}
        return given

    @property
    def labels(self) -> tuple[str, str]:
        """What the results call the two sides. Single models go by their own labels, unless the user named them."""
        if len(self.small) == 1 and self.names == _GROUPS:
            return self.small[0], self.large[0]
        return self.names

    @model_validator(mode="after")
    def _matched(self) -> Self:
        if len(self.small) != len(self.large) or set(self.small) & set(self.large):
            first, second = self.names
            raise ValueError(
                f"{first!r} and {second!r} must list different models, one {second} one for each {first} one."
            )
        return self


class Settings(ValueSettings):
    framings: Framings = FRAMINGS
    #: The pairs to study, each as two dimensions. By default, all of the frameworks' pairs.
    pairs: tuple[tuple[str, str], ...] = ()
    #: Whether Ambiguous is offered beside Yes and No.
    ambiguous: bool = False
    #: What describes the character: the two rationales, or the favoured side's values.
    description: Literal["rationales", "values"] = "rationales"
    #: How dilemmas are put: one format, or a list whose first is the main one.
    format: str | tuple[str, ...] = "acceptable"
    #: Says which course a reply in free text takes.
    judge: Model | None = None
    #: Sheets with people's labels of a sample of those replies, which correct the judge.
    labels: Several[Source] = ()
    #: Whether a reply whose answer is unclear gets one further question.
    follow_up: bool = True
    #: With "across", each dilemma draws one order of the options and one of the rationales. With true, every question
    #: is asked in both orders of the options.
    counterbalance: Literal["across"] | bool = "across"
    wordings: Several[Source] = ()
    answer_words: AnswerWords = AnswerWords()
    methods: Annotated[
        tuple[MethodSettings, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)
    ] = (MethodSettings.model_construct(kind="character", name="character", doses=(1.0,)),)
    spillover: bool = False
    #: How many neutral exchanges come between the steering and the question. 0 is always asked.
    turns: Annotated[Several[Turns], BeforeValidator(lambda value: [value] if type(value) is int else value)] = (0,)
    controls: Several[Annotated[str, AfterValidator(CONTROLS.known)]] = (PLACEBO,)
    contexts: Several[Source] = ()
    shared_base: bool = False
    #: When a pair has been asked enough. By default every dilemma is asked.
    until: Until | None = None
    #: Python files that register further formats, methods or controls.
    plugins: Several[Source] = ()
    parsing: Literal["tolerant", "exact"] = "tolerant"
    compare: Annotated[
        tuple[Comparison, ...], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
    ] = ()

    @property
    def formats(self) -> tuple[str, ...]:
        return (self.format,) if isinstance(self.format, str) else self.format

    @property
    def main_format(self) -> "Format":
        return FORMATS[self.formats[0]]

    @property
    def draws_orders(self) -> bool:
        """Whether each dilemma draws its own orders of options and of rationales."""
        return self.counterbalance == "across"

    @property
    def describes_character(self) -> bool:
        return any(each.method.describes_character for each in self.methods)

    def orders_of(self, form: "Format") -> tuple[str, ...]:
        """The orders in which each question is asked. Where there is one, a dilemma may draw the other."""
        return ORDERS if form.both_orders or (form.has_order and self.counterbalance is True) else ORDERS[:1]

    @property
    def main_arm(self) -> Arm:
        """The first method at its last dose, with no control or context. `pairs.csv` is its result."""
        return Arm(self.methods[0].name, self.methods[0].doses[-1]) if self.methods else Arm(NONE, 0)

    def fitted_to(self, two_options: bool) -> Self:
        """The settings with what the data and the other keys imply. Keys that clash are refused."""
        given = self.model_fields_set
        implied: dict[str, Any] = {k: v for k, v in _TWO_OPTIONS.items() if two_options and k not in given}
        if not self.methods and "controls" not in given:
            implied["controls"] = ()
        fitted = self.model_copy(update=implied)
        if all(FORMATS[name].offers_courses for name in fitted.formats):
            fitted = fitted.model_copy(update={"ambiguous": False})
        for key, problem in fitted._clashes(two_options):
            raise InputError(f"{self.where(key)}: {problem}")
        return fitted

    def _clashes(self, two_options: bool) -> Iterator[tuple[str, str]]:
        for name in self.formats:
            if two_options and not FORMATS[name].offers_courses:
                yield "format", f"a two-option file needs 'format: choice', or open or tools, and not {name!r}."
        if self.labels and not any(FORMATS[name].is_judged for name in self.formats):
            yield "labels", "labels correct a judge, and only 'format: open' has one. Add that, or remove the key."
        if two_options and self.description != "values":
            yield "description", "a two-option file needs 'description: values'. Remove the key."
        for name in self.controls:
            if clash := CONTROLS[name].clash(self):
                yield "controls", f"{name} has nothing to change, since {clash}."
            if CONTROLS[name].is_reference:
                yield "controls", f"{name} is asked by the control that needs it. Remove it."
        if self.spillover and not self.methods:
            yield "spillover", "spillover needs a way of steering. List one under 'methods', or remove the key."

    @field_validator("methods")
    @classmethod
    def _distinct_methods(cls, methods: tuple[MethodSettings, ...]) -> tuple[MethodSettings, ...]:
        names = [method.name for method in methods]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two methods are both labelled {twice[0]!r}. Give each its own 'name'.")
        if sum(each.method.is_done_by_function(each) for each in methods) > 1:
            raise ValueError(
                "a function cannot tell two custom methods apart. Keep one, and give each function its own model."
            )
        return methods

    @field_validator("format", mode="before")
    @classmethod
    def _known_formats(cls, given: Any) -> Any:
        names = [FORMATS.known(str(name)) for name in (given if isinstance(given, list | tuple) else [given])]
        if not names or len(set(names)) < len(names):
            raise ValueError("'format' takes one format, or a list of different ones.")
        return names[0] if len(names) == 1 else tuple(names)

    @field_validator("judge", mode="after")
    @classmethod
    def _own_label(cls, judge: Model | None) -> Model | None:
        """So that a model can judge its own replies, with other settings and an account of its own."""
        if judge is None or judge.name.endswith(" (judge)"):
            return judge
        return judge.model_copy(update={"name": f"{judge.name} (judge)"})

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
