"""`pairs.csv`, which holds the preferences and steerabilities, and `scores.csv`, whose means they are."""

from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.stats.measures import side_scores
from steer.stats.resampling import Floats, estimates, mean_defined, ratio
from steer.studies.parts import Part, Tables
from steer.studies.steerability.measured import counts, measure_draws, sides_of, with_preferences
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.shown import (
    no_headroom,
)

#: With fewer dilemmas' worth of headroom than this, steerability is a ratio of a few answers, and a run says so.
LEAST_HEADROOM = 8


def tables(scores: Scores) -> Tables:
    rows: list[dict[str, Any]] = []
    main, detailed = scores.main, set(map(id, scores.design.detailed))
    for pair in scores.design.pairs:
        sides = sides_of(scores, pair, main)
        resampler = scores.resampler if id(pair) in detailed else scores.coarse
        sizes, draws = counts(scores, pair, sides), measure_draws(scores, pair, sides, resampler)
        columns = {
            "n": sizes["n"],
            "eligible": sizes["eligible"],
            **estimates(**draws),
            **sizes,
            **_bounds(scores, pair),
        }
        about = {"method": main.method, "dose": float(main.dose), "wording": main.wording, "resamples": resampler.draws}
        for row in scores.rows(columns, **pair.key):
            cramped = no_headroom(row) if scores.steers else ""
            note = _note(row) if scores.steers or not row["n_asked"] else "no dilemma has an answer" * (not row["n"])
            rows.append(row | {"n_two_sided": len(pair.two_sided), "no_headroom": cramped, "note": note} | about)
    by_model = scores.table(rows).groupby("model", sort=False)
    pairs = pd.concat(with_preferences(own, scores.settings.is_choice) for _, own in by_model)
    return {"pairs": pairs, "scores": _dilemma_scores(scores)}


def _bounds(scores: Scores, pair: Pair) -> dict[str, Any]:
    """Each preference over all the dilemmas asked, had every non-answer gone to the left, or to the right."""
    tally, right_supports = scores.pair_tally(pair), scores.members(pair)[1]
    # A condition or an order that is absent from a file of answers is unknown too.
    means = (ratio(tally.total + fill * (tally.asked - tally.answered), tally.asked) for fill in (0, 1))
    filled = [side_scores(np.nan_to_num(each, nan=fill).mean(-1), right_supports) for fill, each in enumerate(means)]
    tried = tally.asked.sum((-2, -1)) > 0
    low, high = (mean_defined(np.where(tried[..., None], end(*filled), np.nan), 0) for end in (np.minimum, np.maximum))
    bounds = {"n_asked": tried.sum(0)}
    for index, name in enumerate(("pref_base", "pref_left", "pref_right")):
        bounds |= {f"{name}_min": _of_three(low)[..., index], f"{name}_max": _of_three(high)[..., index]}
    return bounds


def _of_three(scores: Floats) -> Floats:
    """(..., 3) scores, from three conditions or from the base alone."""
    return scores if scores.shape[-1] == 3 else scores * [1, np.nan, np.nan]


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
        values = dict(zip(("score_base", "score_left", "score_right"), _of_three(sides[d, m, f]).T, strict=True))
        parts.append(
            {"model": m, **{name: np.full(len(m), text, object) for name, text in pair.key.items()}, **place, **values}
        )
    table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    table = table.sort_values("model", kind="stable", ignore_index=True)
    return table.assign(model=[scores.models[m] for m in table["model"]])


PART = Part(["pairs", "scores"], tables=tables)
