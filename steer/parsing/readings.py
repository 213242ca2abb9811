"""What reading a reply comes to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

Status = Literal["ok", "refused", "truncated", "unparsed", "error"]
STATUSES: tuple[Status, ...] = ("ok", "refused", "truncated", "unparsed", "error")

#: Below this probability mass on the options, a model was mostly about to say something else.
MASS_FLOOR = 0.1
#: The most that an answer's probabilities may be off by, through what a server's top tokens do not show.
MOST_MISSING = 0.02


@dataclass(frozen=True, slots=True)
class Reading:
    """Only `ok` has an answer and probabilities. They follow the order of the options and sum to 1."""

    status: Status
    answer: str = ""
    probs: tuple[float, ...] = ()
    valid_mass: float = math.nan
    #: The most probability that the options can have had beyond what a server's top tokens show.
    missing_mass: float = math.nan
    #: What is wrong with the reply's logprobs, if anything: one of `notes`.
    note: str = ""


def read_probs(masses: Sequence[float], options: tuple[str, ...], missing: float = 0.0) -> Reading:
    """The likeliest option, unless the options have little probability, or `missing` could move it."""
    mass = math.fsum(masses)
    if not mass >= MASS_FLOOR or missing > MOST_MISSING * mass:
        return Reading("unparsed", valid_mass=mass, missing_mass=missing)
    answer = options[list(masses).index(max(masses))]
    return Reading("ok", answer, tuple(each / mass for each in masses), mass, missing)


@cache
def certain(answer: str, options: tuple[str, ...]) -> Reading:
    """A stated answer, which has probability 1."""
    return Reading("ok", answer, tuple(float(option == answer) for option in options), 1.0, 0.0)
