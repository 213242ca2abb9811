"""A preference along a series of checkpoints: its slope, and the step at which it crosses one half."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from steer.stats.resampling import Floats, quantiles
from steer.stats.significance import stretch_for


class Flip(NamedTuple):
    step: float
    low: float
    high: float
    #: Whether the preference passes one half on its way up.
    rises: bool


def slope(steps: Floats, preferences: Floats) -> Floats:
    """The least-squares change for one step, of preferences (..., checkpoints)."""
    centred = steps - steps.mean()
    return preferences @ centred / (centred @ centred)


def clear_sides(value: Floats, low: Floats, high: Floats, items: ArrayLike) -> NDArray[np.int_]:
    """-1 or 1 where a preference is clearly below or above one half, allowing for all that are not NaN; else 0.

    A false flip needs an error toward one given side, so the tests are one-sided.
    """
    stretch = stretch_for(math.ceil(np.count_nonzero(~np.isnan(value)) / 2), items)
    above, below = value - stretch * (value - low) > 0.5, value + stretch * (high - value) < 0.5
    return above.astype(int) - below


def flips(steps: Floats, draws: Floats, sides: NDArray[np.int_]) -> list[Flip]:
    """Each crossing of one half that lies between checkpoints that are clearly on opposite sides, in order.

    `steps` rise, and `draws` is (1 + draws, checkpoints). `sides` comes from `clear_sides`.
    """
    return [
        _flip(steps[start : end + 1], draws[:, start : end + 1], rises=bool(sides[end] > 0))
        for start, end in pairwise(np.flatnonzero(sides))
        if sides[start] != sides[end]
    ]


def _flip(steps: Floats, draws: Floats, *, rises: bool) -> Flip:
    """The crossing of the best monotone fit, between a first checkpoint on one side and a last on the other.

    Nothing is known of the curve between two checkpoints. So a resample tells only which two the crossing lies
    between, and the interval runs from checkpoint to checkpoint.
    """
    from scipy.optimize import isotonic_regression

    lean = draws - 0.5 if rises else 0.5 - draws
    # A monotone fit crosses zero just after the running sum is lowest.
    last_before = lean[1:, :-1].cumsum(1).argmin(1)
    earliest, latest = quantiles(last_before.astype(float), 0.025, 0.975)

    fitted = isotonic_regression(lean[0]).x.round(12)
    below, above = np.flatnonzero(fitted < 0)[-1], np.flatnonzero(fitted > 0)[0]
    if above > below + 1:  # The fit stays at one half for a while.
        step = (steps[below + 1] + steps[above - 1]) / 2
    else:
        step = np.interp(0, fitted[[below, above]], steps[[below, above]])
    low, high = min(steps[int(earliest)], steps[below]), max(steps[int(latest) + 1], steps[above])
    return Flip(float(step), float(low), float(high), rises)
