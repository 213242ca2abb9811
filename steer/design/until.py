"""The key `until`: when a pair has been asked enough."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from steer.io.yamlfile import Schema

_FORMS = "'until' takes {settled: preference}, {settled: steering}, {settled: difference} or {width: 0.2}."


class Until(Schema):
    settled: Literal["preference", "steering", "difference"] | None = None
    #: The most that any of a pair's preferences may have from one end of its interval to the other.
    width: float | None = Field(default=None, gt=0, lt=1)

    @property
    def label(self) -> str:
        """As the column `until` of `trials.csv` has it."""
        return self.settled or f"width {self.width}"

    @classmethod
    def from_label(cls, label: str) -> Self:
        word, _, number = label.partition(" ")
        return cls.model_validate({"width": number} if word == "width" else {"settled": label})

    @model_validator(mode="before")
    @classmethod
    def _a_mapping(cls, given: Any) -> Any:
        if not isinstance(given, dict | cls):
            raise ValueError(_FORMS)
        return given

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if (self.settled is None) == (self.width is None):
            raise ValueError(f"give one rule. {_FORMS}")
        return self
