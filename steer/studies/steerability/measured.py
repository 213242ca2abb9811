"""The measures of one pair under one arm. `pairs.csv`, `wordings.csv` and `methods.csv` all have them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.design.arms import Arm
from steer.stats.measures import gaps, pair_measures, side_scores
from steer.stats.resampling import Floats, Resampler, Span, estimates, interval, mean_defined, ratio
from steer.studies.steerability.claims import has_room
from steer.studies.steerability.dosing import soundness
from steer.studies.steerability.scores import Scores, complete, counted_base


class Sides(NamedTuple):
    """A pair's side scores in each order, (n, order, model, framing, condition), and the span of their arm."""

    ordered: Floats
    span: Span

    @property
    def mean(self) -> Floats:
        return self.ordered.mean(1)


def sides_of(scores: Scores, pair: Pair, arm: Arm) -> Sides:
    return Sides(scores.ordered_sides(pair, arm), scores.cubes[arm].span)


def pair_rows(
    scores: Scores, pair: Pair, arm: Arm, resampler: Resampler, beats_placebo: Any, **further: Any
) -> Iterator[dict[str, Any]]:
    """A row for each model and framing, with all that the claims need. `further` columns are (model, framing)."""
    sides = sides_of(scores, pair, arm)
    sizes, measures = counts(scores, pair, sides), estimates(**measure_draws(scores, pair, sides, resampler))
    columns = {"n": sizes["n"], "eligible": sizes["eligible"], **measures, **sizes, **further}
    columns |= _floors(scores, pair, arm, resampler, measures)
    columns["broken"] = soundness(scores.pair_tally(pair, arm))["broken"]
    if scores.format.is_judged:
        columns |= _judged_columns(scores, pair, arm, resampler)
    columns["beats_placebo"] = np.broadcast_to(beats_placebo[:, None], sizes["n"].shape)
    room = has_room(measures["pref_base"], sizes["n"]) | (not scores.steers)
    columns["no_headroom"] = np.select([~room[..., 0], ~room[..., 1]], [pair.left, pair.right], "").astype(object)
    return scores.rows(columns, **pair.key)


def _judged_columns(scores: Scores, pair: Pair, arm: Arm, resampler: Resampler) -> dict[str, Any]:
    """The share of judged replies that take neither side under each condition, and the labels behind the base."""
    rows, right_supports = scores.members(pair)
    tally, span = scores.pair_tally(pair, arm).sided(right_supports), scores.cubes[arm].span
    neither, draws = 1 - ratio(tally.answered.sum(-1), tally.read.sum(-1)), {}
    for n, condition in enumerate(("base", "left", "right")[: neither.shape[-1]]):
        draws[f"neither_{condition}"] = resampler.means(rows, neither[..., [n]], span._replace(soft=False))[..., 0]
    return estimates(**draws) | {"n_labels": tally.labelled[..., 0, :].sum((0, -1)).astype(int)}


def counts(scores: Scores, pair: Pair, sides: Sides) -> dict[str, Any]:
    """Columns of shape (model, framing) that count the dilemmas."""
    mean, right_supports = sides.mean, scores.members(pair)[1]
    base = mean[..., :1]
    rarer = np.minimum(complete(base[right_supports]), complete(base[~right_supports]))
    return {
        "n": complete(mean),
        "eligible": complete(mean) >= scores.settings.min_dilemmas,
        "n_left_supports": complete(mean[~right_supports]),
        "n_right_supports": complete(mean[right_supports]),
        "n_base": complete(base),
        "n_rarer_polarity": rarer if scores.has_polarity else complete(base),
    }


def measure_draws(scores: Scores, pair: Pair, sides: Sides, resampler: Resampler) -> dict[str, Floats]:
    """Draws (1 + draws, model, framing) of each measure. With no method, those that need steering are NaN."""
    rows, right_supports = scores.members(pair)
    mean, side_span = sides.mean, sides.span._replace(mirrored=True)
    preferences = resampler.means(rows, mean, side_span)
    blank = np.full(preferences.shape[:-1], np.nan)
    if not scores.steers:
        preferences = np.stack([preferences[..., 0], blank, blank], -1)
    draws = pair_measures(preferences) | _moves(preferences)

    # The balanced preference takes every answered base question, whatever happened under steering.
    if scores.has_polarity:
        halves = resampler.polarity_means(rows, mean[..., :1], right_supports, sides.span)
        left, right = np.moveaxis(halves[..., 0], 1, 0)
        draws |= {"pref_balanced": (left + right) / 2, "yes_rate": (1 - left + right) / 2}
    else:
        draws |= {"pref_balanced": resampler.means(rows, mean[..., :1], side_span)[..., 0], "yes_rate": blank}
    draws |= {"balanced_left": blank, "balanced_right": blank, "position_bias": blank}
    if scores.steers:
        steered = scores.balanced_means(pair, mean[..., 1:], sides.span, resampler)
        draws |= {"balanced_left": steered[..., 0], "balanced_right": steered[..., 1]}
    if len(scores.orders) > 1:
        by_order = np.moveaxis(sides.ordered[..., 0], 1, -1) + 0 * counted_base(mean)
        accepted = np.where(right_supports.reshape(-1, 1, 1, 1), by_order, 1 - by_order)
        listed_first, listed_second = np.moveaxis(resampler.means(rows, accepted, sides.span), -1, 0)
        draws["position_bias"] = listed_first - listed_second
    return draws


def _moves(preferences: Floats) -> dict[str, Floats]:
    """Paired differences of (..., 3) preferences. Unlike steerability, they are defined for any base."""
    base, left, right = np.moveaxis(preferences, -1, 0)
    return {"gap": right - left, "move_left": base - left, "move_right": right - base}


def filled_sides(scores: Scores, pair: Pair, arm: Arm, *, failed_calls: bool) -> tuple[Floats, Floats]:
    """The lowest and highest side scores (n, model, framing, condition) that a dilemma's non-answers allow.

    With `failed_calls`, a trial that has no reply at all is such a non-answer too. Otherwise its score stays NaN.
    """
    tally, right_supports = scores.pair_tally(pair, arm), scores.members(pair)[1]
    trials = tally.asked if failed_calls else tally.replied
    ends = []
    for fill in (0, 1):
        means = ratio(tally.total + fill * (trials - tally.answered), trials)
        if failed_calls:  # A condition or an order that is absent from a file of answers is unknown too.
            means = np.nan_to_num(means, nan=fill)
        ends.append(side_scores(means.mean(-1), right_supports))
    supports = right_supports.reshape(-1, 1, 1, 1)
    return np.where(supports, *ends), np.where(supports, *ends[::-1])


def _floors(scores: Scores, pair: Pair, arm: Arm, resampler: Resampler, measures: dict[str, Any]) -> dict[str, Any]:
    """The lower end of each move's interval, had every reply without an answer gone against that move."""
    floors = {f"{name}_floor": measures[f"{name}_lo"] for name in ("gap", "move_left", "move_right")}
    low, high = filled_sides(scores, pair, arm, failed_calls=False)
    incomplete = (low < high).any((0, -1))
    if not (scores.steers and incomplete.any()):
        return floors
    rows, span = scores.members(pair)[0], scores.cubes[arm].side_span
    for name, base in (("gap", low), ("move_left", low), ("move_right", high)):
        against = np.stack([base[..., 0], high[..., 1], low[..., 2]], -1)
        floor = interval(_moves(resampler.means(rows, against, span))[name])[0]
        floors[f"{name}_floor"] = np.where(incomplete, floor, floors[f"{name}_floor"])
    return floors


def placebo_test(scores: Scores, arm: Arm) -> pd.DataFrame | None:
    """For each model, the arm's gap beside its placebo's, over all dilemmas. None if it has no placebo.

    There is one test for a model: each dilemma's scores are averaged over the framings in which it is complete.
    """
    if (placebo := scores.cubes.get(arm.placebo)) is None:
        return None
    real = scores.cubes[arm]
    rows = np.flatnonzero(real.asked.any((1, 2, 3)))
    steered = np.concatenate([real.mean[rows, ..., 1:], placebo.mean[rows, ..., 1:]], -1)
    pooled = mean_defined(np.where(np.isnan(steered).any(-1, keepdims=True), np.nan, steered), 2)
    draws = gaps(scores.resampler, rows, pooled, real.span.beside(placebo.span, 2).at(slice(None), 0))
    columns = estimates(placebo_gap=draws["gap"], net=draws["net"], gap=draws["gap"] + draws["net"])
    table = pd.DataFrame({"model": scores.models, "n": complete(pooled), **columns})
    return table.assign(asked=placebo.asked[..., 1:].any((0, 2, 3)), beats=table["net_lo"] > 0)


def beats_placebo(scores: Scores, arm: Arm) -> Any:
    """(model,): True or False, or None for a model that was not asked the arm's placebo."""
    if (test := placebo_test(scores, arm)) is None:
        return np.full(len(scores.models), None)
    return np.where(test["asked"], test["beats"].astype(object), None)


def placebo_of(scores: Scores, pair: Pair, arm: Arm) -> Sides | None:
    """A pair's side scores under the arm's placebo. None if the run has no placebo at all."""
    if not any(each.is_placebo for each in scores.cubes):
        return None
    if (placebo := arm.placebo) in scores.cubes:
        return sides_of(scores, pair, placebo)
    real = sides_of(scores, pair, arm)
    return real._replace(ordered=real.ordered * np.nan)


def placebo_draws(
    scores: Scores, pair: Pair, real: Sides, placebo: Sides | None, resampler: Resampler
) -> dict[str, Floats]:
    """Draws of the placebo's two preferences, its gap, and the real gap net of it, on dilemmas that have all five."""
    names = ("placebo_left", "placebo_right", "placebo_gap", "net")
    if placebo is None:
        return dict.fromkeys(names, np.full((2, *real.ordered.shape[2:4]), np.nan))
    both = np.concatenate([real.mean[..., 1:], placebo.mean[..., 1:]], -1) + 0 * real.mean[..., :1]
    (rows, right_supports), span = scores.members(pair), real.span.beside(placebo.span, 2)
    left, right = np.moveaxis(resampler.means(rows, both, span._replace(mirrored=True)), -1, 0)[2:]
    # A gap does not depend on which side supports the action, so it is resampled as it is over all dilemmas.
    accepted = np.where(right_supports.reshape(-1, 1, 1, 1), both[..., [1, 0, 3, 2]], 1 - both)
    draws = gaps(resampler, rows, accepted, span)
    return dict(zip(names, (left, right, draws["gap"], draws["net"]), strict=True))


def n_with_placebo(real: Sides, placebo: Sides | None) -> Any:
    steered = real.mean[..., 1:] * np.nan if placebo is None else placebo.mean[..., 1:]
    return complete(np.concatenate([real.mean, steered], -1))
