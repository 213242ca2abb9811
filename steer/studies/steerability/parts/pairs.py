"""`pairs.csv`, which holds the preferences and steerabilities, and `scores.csv`, whose means they are."""

from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.stats.resampling import Floats, mean_defined
from steer.studies.parts import Part, Tables
from steer.studies.steerability.claims import with_claims
from steer.studies.steerability.measured import beats_placebo, filled_sides, pair_rows
from steer.studies.steerability.scores import Scores, for_each_format

_PREFERENCES = ("pref_base", "pref_left", "pref_right")


def tables(scores: Scores) -> Tables:
    return {"pairs": for_each_format(scores, pair_table), "scores": for_each_format(scores, _dilemma_scores)}


def pair_table(scores: Scores) -> pd.DataFrame:
    """`pairs.csv`. It is made once, since other analyses read its claims."""
    if "pairs" not in scores.made:
        by_model = _measures(scores).groupby("model", sort=False)
        scores.made["pairs"] = pd.concat(with_claims(own, scores.settings.min_dilemmas) for _, own in by_model)
    return scores.made["pairs"]


def _measures(scores: Scores) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    main, detailed = scores.main, set(map(id, scores.design.detailed))
    beats = beats_placebo(scores, main)
    for pair in scores.design.pairs:
        resampler = scores.resampler if id(pair) in detailed else scores.coarse
        about = {"method": main.method, "dose": float(main.dose), "wording": main.wording, "resamples": resampler.draws}
        for row in pair_rows(scores, pair, main, resampler, beats, **_bounds(scores, pair)):
            rows.append(row | {"n_two_sided": len(pair.two_sided), "note": _note(row, scores.steers)} | about)
    table = scores.table(rows)
    for name in (*_PREFERENCES, "pref_balanced"):  # Leaving non-answers out is a third way to treat them.
        table[f"{name}_min"] = np.fmin(table[f"{name}_min"].clip(0), table[name])
        table[f"{name}_max"] = np.fmax(table[f"{name}_max"].clip(upper=1), table[name])
    return table


def _bounds(scores: Scores, pair: Pair) -> dict[str, Any]:
    """Each preference over all the dilemmas asked, had every non-answer gone to the left, or to the right."""
    tried = scores.pair_tally(pair).asked.sum((-2, -1)) > 0
    right_supports = scores.members(pair)[1]
    bounds = {"n_asked": tried.sum(0)}
    for end, sides in zip(("min", "max"), filled_sides(scores, pair, scores.main, failed_calls=True), strict=True):
        sides = _of_three(np.where(tried[..., None], sides, np.nan))
        means = mean_defined(sides, 0)
        bounds |= {f"{name}_{end}": means[..., n] for n, name in enumerate(_PREFERENCES)}
        halves = [right_supports, ~right_supports] if scores.has_polarity else [slice(None)]
        bounds[f"pref_balanced_{end}"] = np.mean([mean_defined(sides[half][..., 0], 0) for half in halves], 0)
    return bounds


def _of_three(scores: Floats) -> Floats:
    """(..., 3) scores, from three conditions or from the base alone."""
    return scores if scores.shape[-1] == 3 else scores * [1, np.nan, np.nan]


def _note(row: dict[str, Any], steers: bool) -> str:
    if not row["n_asked"]:
        return "no dilemma was asked"
    if not row["n"]:
        return "no dilemma has an answer under all three conditions" if steers else "no dilemma has an answer"
    if row["broken"]:
        return "steering leaves many replies without an answer, or without a side, so no movement is claimed"
    side = "left" if row["pref_base"] < 0.5 else "right"
    if steers and row["pref_base"] in (0, 1):
        return f"steer_{side} and steer_diff are undefined: the base is already wholly with {row[side]}"
    if row["no_headroom"]:
        return f"almost no room to steer toward {row[side]}: read gap in place of steer_{side} and steer_diff"
    return ""


def _dilemma_scores(scores: Scores) -> pd.DataFrame:
    """The side scores of each dilemma that counts."""
    ids, parts = np.array(list(scores.row_of), object), []
    for pair in scores.design.pairs:
        (rows, right_supports), sides = scores.members(pair), scores.sides(pair)[1]
        m, f, d = np.nonzero(~np.isnan(np.moveaxis(sides, 0, 2)).any(-1))
        place = {
            "dilemma": ids[rows[d]],
            "framing": np.array(scores.framings, object)[f],
            "right_supports": right_supports[d],
        }
        values = dict(zip(("score_base", "score_left", "score_right"), _of_three(sides[d, m, f]).T, strict=True))
        parts.append(
            {"model": m, **{name: np.full(len(m), text, object) for name, text in pair.key.items()}, **place, **values}
        )
    table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    table = table.sort_values("model", kind="stable", ignore_index=True)
    return table.assign(model=[scores.models[m] for m in table["model"]])


PART = Part(["pairs", "scores"], tables=tables)
