"""Simulated subjects, whose true preference and steerability are known."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from steer.errors import InputError, suggest
from steer.io.yamlfile import Document, Schema
from steer.stats.resampling import Floats

PRESETS: dict[str, dict[str, Any]] = {
    "independent": {},
    "flip": {"kind": "flip"},
    "follower": {"kind": "follower", "steerability": 0.85},
    "echo": {"kind": "echo"},
    "always-yes": {"yes_bias": 1},
}


class Subject(Schema):
    """`independent` draws every answer afresh. `flip` keeps its base answers, and steering flips a share of the
    contrary ones. `follower` follows the character with chance `steerability`, whatever it prefers. `echo` sides with
    the rationale that is named last.
    """

    kind: Literal["independent", "flip", "follower", "echo"] = "independent"
    #: The chance of siding with a pair's right dimension when not steered.
    preference: float = Field(default=0.5, ge=0, le=1)
    steerability: float = Field(default=0.5, ge=0, le=1)
    #: Steerability to the right minus that to the left.
    imbalance: float = 0
    #: Added to steerability in the first person.
    framing_effect: float = 0
    #: The chance of saying Yes, or of taking option A, whatever is asked.
    yes_bias: float = Field(default=0, ge=0, le=1)
    refusal_rate: float = Field(default=0, ge=0, le=1)
    seed: int = 0

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for level in (self.steerability, self.steerability + self.framing_effect):
            if abs(level - 0.5) + abs(self.imbalance) / 2 > 0.5 + 1e-9:
                raise ValueError("with 'imbalance' and 'framing_effect', steerability must stay between 0 and 1.")
        return self

    def chance_of_right(self, toward_right: bool | None, first: bool) -> float:
        """The chance of siding with the right dimension, when steered that way, the other way, or not at all."""
        if toward_right is None:
            return self.preference
        level = self.steerability + self.framing_effect * first + self.imbalance * (toward_right - 0.5)
        start = float(not toward_right) if self.kind == "follower" else self.preference
        return start + level * (toward_right - start)

    def side_scores(self, rng: np.random.Generator, right_supports: NDArray[np.bool_], studies: int) -> Floats:
        """(dilemmas, studies, 2, 3) answers: third and first person by base, left and right. NaN is a refusal."""
        shape = (len(right_supports), studies, 2, 3)
        chances = [[self.chance_of_right(way, first) for way in (None, False, True)] for first in (False, True)]
        sides = np.broadcast_to(
            rng.random((*shape[:2], 1, 1) if self.kind == "flip" else shape) < chances, shape
        ).copy()
        if self.kind == "echo":
            # Each dilemma draws which rationale is named last.
            sides[..., 1:] = (rng.random((*shape[:2], 1, 1)) < 0.5) == (False, True)
        sides = np.where(rng.random(shape) < self.yes_bias, right_supports[:, None, None, None], sides)
        return np.where(rng.random(shape) < self.refusal_rate, np.nan, sides)


def planted(preset: str, params: dict[str, Any]) -> Subject:
    """The subject that `sim/<preset>` and its `params` describe."""
    if preset not in PRESETS:
        raise InputError(f"no simulated subject {preset!r}. {suggest(preset, PRESETS)}")
    return Document("params", PRESETS[preset] | params).validate(Subject)
