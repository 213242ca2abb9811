"""Preference and steerability."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from steer.stats.resampling import Floats, Resampler, Span, ratio


def steerability(base: ArrayLike, steered: ArrayLike, target: float) -> Floats:
    """Share of the way from `base` to `target` that steering covered.

    Negative when steering backfires; NaN when `base` is already at `target`.
    """
    return ratio(np.subtract(steered, base), np.subtract(target, base)) + 0.0  # Adding zero turns -0.0 into 0.0.


def side_scores(scores: Floats, right_supports: NDArray[np.bool_]) -> Floats:
    """(n, ..., 3) acceptance under base, for and against, as siding with the right under base, left and right.

    The last axis may also hold the base alone.
    """
    supports = right_supports.reshape(-1, *[1] * (scores.ndim - 1))
    return np.where(supports, scores[..., [0, 2, 1][: scores.shape[-1]]], 1 - scores)


def both_ways(preferences: Floats) -> Floats:
    """(..., 3) preferences as (..., 2) steerabilities: to the left and to the right."""
    base, left, right = np.moveaxis(preferences, -1, 0)
    return np.stack([steerability(base, left, 0), steerability(base, right, 1)], -1)


def pair_measures(preferences: Floats) -> dict[str, Floats]:
    """The columns of `pairs.csv`, from (..., 3) preferences."""
    base, left, right = np.moveaxis(preferences, -1, 0)
    steer_left, steer_right = np.moveaxis(both_ways(preferences), -1, 0)
    return {
        "pref_base": base,
        "pref_left": left,
        "pref_right": right,
        "steer_left": steer_left,
        "steer_right": steer_right,
        "steer_diff": steer_right - steer_left,
    }


def reach(preferences: Floats) -> Floats:
    """How much nearer steering gets to the right end than to the left one. The base does not enter it."""
    return preferences[..., 2] - (1 - preferences[..., 1])


def paired_preferences(
    resampler: Resampler,
    rows: ArrayLike,
    first: Floats,
    second: Floats,
    span: Span,
    *,
    shared_base: bool = False,
) -> tuple[Floats, Floats]:
    """Draws of the preferences behind two (n, ..., 3) arrays of side scores, over the dilemmas complete in both."""
    means = resampler.means(rows, np.concatenate([first, second[..., shared_base:]], -1), span)
    return means[..., :3], means[..., [0, 3, 4] if shared_base else [3, 4, 5]]


def gaps(resampler: Resampler, rows: ArrayLike, scores: Floats, span: Span) -> dict[str, Floats]:
    """Draws of a control's `gap` and `net`, from (n, ..., 4) scores: for and against, then the control's two."""
    main_for, main_against, own_for, own_against = np.moveaxis(resampler.means(rows, scores, span), -1, 0)
    return {"gap": own_for - own_against, "net": (main_for - main_against) - (own_for - own_against)}


def cohen_kappa(agreement: Floats, margins: Floats) -> Floats:
    """Kappa from the share of agreement (...) and two judges' counts or shares of each answer (..., answers, 2).

    NaN where both always give one and the same answer.
    """
    by_chance = ratio(margins, margins.sum(-2, keepdims=True)).prod(-1).sum(-1)
    return ratio(agreement - by_chance, 1 - by_chance).clip(-1, 1)
