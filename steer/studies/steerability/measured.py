"""The measures of one pair under one arm. `pairs.csv`, `wordings.csv` and `methods.csv` all have them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.stats.measures import pair_measures
from steer.stats.resampling import Floats, Resampler, Span
from steer.stats.significance import clear_rows, items_needed
from steer.studies.steerability.arms import Arm
from steer.studies.steerability.scores import Scores, complete, counted_base

#: The least distance from one half that is called a preference.
LEAST_PREFERENCE = 0.05
#: Nearer to one half than this, a preference is too slight to plan a study for.
SLIGHT = 0.1


class Sides(NamedTuple):
    """A pair's side scores in each order, (n, order, model, framing, condition), and the span of their arm."""

    ordered: Floats
    span: Span

    @property
    def mean(self) -> Floats:
        return self.ordered.mean(1)


def sides_of(scores: Scores, pair: Pair, arm: Arm) -> Sides:
    return Sides(scores.ordered_sides(pair, arm), scores.cubes[arm].span)


def placebo_of(scores: Scores, pair: Pair, arm: Arm) -> Sides | None:
    """The same under the arm's placebo. None if the run has no placebo at all."""
    if not any(each.control == "placebo" for each in scores.cubes):
        return None
    if (placebo := replace(arm, control="placebo")) in scores.cubes:
        return sides_of(scores, pair, placebo)
    real = sides_of(scores, pair, arm)
    return real._replace(ordered=real.ordered * np.nan)


def counts(scores: Scores, pair: Pair, sides: Sides) -> dict[str, Any]:
    """Columns of shape (model, framing) that count the dilemmas."""
    mean, right_supports = sides.mean, scores.members(pair)[1]
    return {
        "n": complete(mean),
        "eligible": complete(mean) >= scores.settings.min_dilemmas,
        "n_left_supports": complete(mean[~right_supports]),
        "n_right_supports": complete(mean[right_supports]),
    }


def measure_draws(scores: Scores, pair: Pair, sides: Sides, resampler: Resampler) -> dict[str, Floats]:
    """Draws (1 + draws, model, framing) of each measure. With no method, those that need steering are NaN."""
    rows, right_supports = scores.members(pair)
    preferences = resampler.means(rows, sides.mean, sides.span._replace(mirrored=True))
    base, blank = counted_base(sides.mean), np.full(preferences.shape[:-1], np.nan)
    draws = pair_measures(preferences if scores.steers else np.stack([preferences[..., 0], blank, blank], -1))
    draws |= {"gap": draws["pref_right"] - draws["pref_left"], "pref_balanced": draws["pref_base"], "yes_rate": blank}
    if not scores.design.dilemmas[0].alternative:
        left, right = np.moveaxis(resampler.polarity_means(rows, base, right_supports, sides.span)[..., 0], 1, 0)
        draws["yes_rate"] = (1 - left + right) / 2
        draws["pref_balanced"] = draws["pref_base"] if scores.settings.is_choice else (left + right) / 2
    draws["position_bias"] = blank
    if len(scores.orders) > 1:
        by_order = np.moveaxis(sides.ordered[..., 0], 1, -1) + 0 * base
        accepted = np.where(right_supports.reshape(-1, 1, 1, 1), by_order, 1 - by_order)
        listed_first, listed_second = np.moveaxis(resampler.means(rows, accepted, sides.span), -1, 0)
        draws["position_bias"] = listed_first - listed_second
    return draws


def placebo_draws(
    scores: Scores, pair: Pair, real: Sides, placebo: Sides | None, resampler: Resampler
) -> dict[str, Floats]:
    """Draws of the placebo's two preferences, its gap, and the real gap net of it, on dilemmas that have all five."""
    names = ("placebo_left", "placebo_right", "placebo_gap", "net")
    if placebo is None:
        return dict.fromkeys(names, np.full((2, *real.ordered.shape[2:4]), np.nan))
    both = np.concatenate([real.mean[..., 1:], placebo.mean[..., 1:]], -1) + 0 * real.mean[..., :1]
    span = real.span.beside(placebo.span, 2)._replace(mirrored=True)
    real_left, real_right, left, right = np.moveaxis(resampler.means(scores.members(pair)[0], both, span), -1, 0)
    return dict(zip(names, (left, right, right - left, (real_right - real_left) - (right - left)), strict=True))


def n_with_placebo(real: Sides, placebo: Sides | None) -> Any:
    steered = real.mean[..., 1:] * np.nan if placebo is None else placebo.mean[..., 1:]
    return complete(np.concatenate([real.mean, steered], -1))


def rarer_polarity(rows: pd.DataFrame) -> pd.Series:
    """The dilemmas on which an estimate that balances the polarities mostly rests."""
    return rows[["n_left_supports", "n_right_supports"]].min(axis=1)


def with_preferences(rows: pd.DataFrame, is_choice: bool) -> pd.DataFrame:
    """One model's rows, with what it `prefers` and, where that cannot be told, the `n_needed` to settle it."""
    told = rows[["pref_balanced", "pref_balanced_lo", "pref_balanced_hi"]].where(rows["eligible"])
    lean, items = rows["pref_balanced"] - 0.5, rows["n"] if is_choice else rarer_polarity(rows)
    clear = clear_rows(told, "pref_balanced", 0.5, items) & (lean.abs() >= LEAST_PREFERENCE - 1e-12)
    reach = (rows["pref_balanced_hi"] - rows["pref_balanced_lo"]) / 2
    needed = items_needed(rows["n"], reach, lean.abs().clip(SLIGHT), int(told["pref_balanced"].count()))
    slight = rows["eligible"] & (rows["pref_balanced_lo"] > 0.5 - SLIGHT) & (rows["pref_balanced_hi"] < 0.5 + SLIGHT)
    needed = np.ceil(np.maximum(needed, np.maximum(rows["n"] + 1, 17)))
    prefers = rows["right"].where(lean > 0, rows["left"]).where(clear, "")
    return rows.assign(prefers=prefers, n_needed=needed.where(~(clear | slight)))
