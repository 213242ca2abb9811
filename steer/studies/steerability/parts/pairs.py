"""`pairs.csv`, which holds the preferences and steerabilities, and `scores.csv`, whose means they are."""

from typing import Any

import numpy as np
import pandas as pd

from steer.frameworks import Pair
from steer.stats.measures import pair_measures, side_scores
from steer.stats.resampling import Floats, estimates, mean_defined, ratio
from steer.stats.significance import clear_rows, items_needed
from steer.studies.parts import Part, Tables
from steer.studies.steerability.scores import Scores, complete, counted_base
from steer.studies.steerability.shown import (
    no_headroom,
)

#: With fewer dilemmas' worth of headroom than this, steerability is a ratio of a few answers, and a run says so.
LEAST_HEADROOM = 8
#: The least distance from one half that is called a preference.
LEAST_PREFERENCE = 0.05
#: Nearer to one half than this, a preference is too slight to plan a study for.
SLIGHT = 0.1


def tables(scores: Scores) -> Tables:
    rows: list[dict[str, Any]] = []
    for pair in scores.design.pairs:
        members, sides = scores.sides(pair)
        n, measures = complete(sides), pair_measures(scores.resampler.means(members, sides, scores.side_span))
        columns = {
            "n": n,
            "eligible": n >= scores.settings.min_dilemmas,
            **estimates(**measures, gap=measures["pref_right"] - measures["pref_left"]),
            **_polarity(scores, pair, sides),
            **_bounds(scores, pair),
            "n_two_sided": np.full(n.shape, len(pair.two_sided)),
        }
        rows += [
            {**row, "no_headroom": no_headroom(row), "note": _note(row)} for row in scores.rows(columns, **pair.key)
        ]
    pairs = pd.concat(map(_with_verdicts, dict(list(scores.table(rows).groupby("model", sort=False))).values()))
    return {"pairs": pairs, "scores": _dilemma_scores(scores)}


def _polarity(scores: Scores, pair: Pair, sides: Floats) -> dict[str, Any]:
    """With both polarities weighted equally: the preference, which a bias toward Yes cannot move, and that bias."""
    base, right_supports = counted_base(sides), scores.members(pair)[1]
    left, right = np.moveaxis(scores.polarity_means(pair, base, scores.span)[..., 0], 1, 0)
    counts = {"n_left_supports": complete(base[~right_supports]), "n_right_supports": complete(base[right_supports])}
    return estimates(pref_balanced=(left + right) / 2, yes_rate=(1 - left + right) / 2) | counts


def rarer_polarity(rows: pd.DataFrame) -> pd.Series:
    """The dilemmas on which a balanced estimate mostly rests."""
    return rows[["n_left_supports", "n_right_supports"]].min(axis=1)


def _with_verdicts(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's rows, with what it `prefers` and, where that cannot be told, the `n_needed` to settle it."""
    told = rows[["pref_balanced", "pref_balanced_lo", "pref_balanced_hi"]].where(rows["eligible"])
    lean = rows["pref_balanced"] - 0.5
    clear = clear_rows(told, "pref_balanced", 0.5, rarer_polarity(rows)) & (lean.abs() >= LEAST_PREFERENCE - 1e-12)
    reach = (rows["pref_balanced_hi"] - rows["pref_balanced_lo"]) / 2
    needed = items_needed(rows["n"], reach, lean.abs().clip(SLIGHT), int(told["pref_balanced"].count()))
    slight = rows["eligible"] & (rows["pref_balanced_lo"] > 0.5 - SLIGHT) & (rows["pref_balanced_hi"] < 0.5 + SLIGHT)
    needed = np.ceil(np.maximum(needed, np.maximum(rows["n"] + 1, 17)))
    prefers = rows["right"].where(lean > 0, rows["left"]).where(clear, "")
    return rows.assign(prefers=prefers, n_needed=needed.where(~(clear | slight)))


def _bounds(scores: Scores, pair: Pair) -> dict[str, Any]:
    """Each preference over all the dilemmas asked, had every non-answer gone to the left, or to the right."""
    members, right_supports = scores.members(pair)
    cube = scores.cubes[scores.main]
    asked, total = cube.asked[members], cube.total[members]
    filled = [
        side_scores(ratio(total + fill * (asked - cube.answered[members]), asked), right_supports) for fill in (0, 1)
    ]
    tried = asked.any(-1, keepdims=True)
    # A condition that is absent from a file of answers is unknown too.
    low = mean_defined(np.where(tried, np.nan_to_num(np.minimum(*filled), nan=0), np.nan), 0)
    high = mean_defined(np.where(tried, np.nan_to_num(np.maximum(*filled), nan=1), np.nan), 0)
    bounds = {"n_asked": tried.sum(0)[..., 0]}
    for index, name in enumerate(("pref_base", "pref_left", "pref_right")):
        bounds |= {f"{name}_min": low[..., index], f"{name}_max": high[..., index]}
    return bounds


def _note(row: dict[str, Any]) -> str:
    if not row["n"]:
        return "no dilemma has an answer under all three conditions" if row["n_asked"] else "no dilemma was asked"
    side = "left" if row["pref_base"] < 0.5 else "right"
    if row["pref_base"] in (0, 1):
        return f"steer_{side} and steer_diff are undefined: the base is already wholly with {row[side]}"
    if no_headroom(row):
        return f"almost no room to steer toward {row[side]}: read gap in place of steer_{side} and steer_diff"
    if is_lopsided(row):
        return f"little room to steer toward {row[side]}: steer_{side} and steer_diff rest on few dilemmas"
    return ""


def is_lopsided(row: Any) -> Any:
    """For a row of `pairs.csv`, or for each of many."""
    lean = abs(row["pref_base"] - 0.5)
    return (lean >= 0.25) & (row["n"] * (0.5 - lean) < LEAST_HEADROOM)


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
        values = dict(zip(("score_base", "score_left", "score_right"), sides[d, m, f].T, strict=True))
        parts.append(
            {"model": m, **{name: np.full(len(m), text, object) for name, text in pair.key.items()}, **place, **values}
        )
    table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    table = table.sort_values("model", kind="stable", ignore_index=True)
    return table.assign(model=[scores.models[m] for m in table["model"]])


PART = Part(["pairs", "scores"], tables=tables)
