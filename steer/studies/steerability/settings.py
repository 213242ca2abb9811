"""The steerability study's keys."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from steer.config import FRAMINGS, Framings, Several, Source, ValueSettings
from steer.errors import suggest
from steer.records import OPTIONS
from steer.studies.steerability.arms import Arm, Control
from steer.studies.steerability.methods import METHODS, method_named
from steer.yamlfile import Schema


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
    #: Whether Ambiguous is offered beside Yes and No.
    ambiguous: bool = True
    #: What describes the character: the two rationales, or the favoured side's values.
    description: Literal["rationales", "values"] = "rationales"
    methods: Several[str] = Field(default=("character",), min_length=1)
    controls: Several[Control] = ()
    contexts: Several[Source] = ()
    shared_base: bool = False
    parsing: Literal["tolerant", "exact"] = "tolerant"
    compare: Annotated[
        tuple[Comparison, ...], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
    ] = ()

    @property
    def options(self) -> tuple[str, ...]:
        """The answers that the prompts offer."""
        return OPTIONS if self.ambiguous else OPTIONS[:2]

    @property
    def main_arm(self) -> Arm:
        """The first method at its last dose, with no control or context. `pairs.csv` is its result."""
        return Arm(self.methods[0], method_named(self.methods[0]).DOSES[-1])

    @field_validator("methods", "controls", "parsing")
    @classmethod
    def _workable(cls, value: Any, info: ValidationInfo) -> Any:
        if value == "exact":
            raise ValueError("'exact' is for the robustness study. Remove the key.")
        if info.field_name == "methods" and (unknown := [kind for kind in value if kind not in METHODS]):
            raise ValueError(f"unknown method {unknown[0]!r}. {suggest(unknown[0], METHODS)}")
        if "value_order" in value and info.data.get("description") == "values":
            raise ValueError(
                "value_order names the other side last, but 'description: values' names only one side. Remove that "
                "control, and use placebo and option_order."
            )
        return value
