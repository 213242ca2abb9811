"""`controls.csv`, and `verdicts.csv`: whether each model's steering exceeds placebo."""

from typing import Any

import numpy as np
import pandas as pd

from steer.stats.measures import gaps
from steer.stats.resampling import Floats, Span, estimates, mean_defined
from steer.studies.steerability.design import ORDER_REFERENCE
from steer.studies.steerability.scores import MAIN, Scores, complete

EXCEEDS, CANNOT_TELL = "steering exceeds placebo", "steering cannot be told from placebo"


def control_tables(scores: Scores) -> dict[str, pd.DataFrame]:
    rows = np.flatnonzero(scores.cubes[MAIN].asked.any((1, 2, 3)))
    main = scores.cubes[MAIN].mean[rows]
    means = scores.resampler.means(rows, main[..., 1:], scores.span)
    blank = np.full_like(means[..., 0], np.nan)
    columns = estimates(gap=means[..., 0] - means[..., 1], net=blank, base_shift=blank)
    found: list[dict[str, Any]] = list(scores.rows({"n": complete(main[..., 1:]), **columns}, control="none"))
    tables = {}
    for (control, context), cube in scores.cubes.items():
        if context != "none" or control in ("none", ORDER_REFERENCE):
            continue
        own, reference, span = cube.mean[rows], main, scores.span.beside(cube.span, 2)
        if control == "value_order" and (templated := scores.cubes.get((ORDER_REFERENCE, "none"))):
            reference = np.where(templated.asked[rows] > 0, templated.mean[rows], main)
            span = templated.span.beside(cube.span, 2)
        steered = np.concatenate([reference[..., 1:], own[..., 1:]], -1)
        bases = scores.resampler.means(
            rows, np.stack([main[..., 0], own[..., 0]], -1), scores.span.beside(cube.span, 1)
        )
        # A control that changes only the description has the main base prompt, so its base_shift is exactly 0.
        shift = np.where(cube.asked[..., 0].any(0), bases[..., 1] - bases[..., 0], 0)
        columns = estimates(**gaps(scores.resampler, rows, steered, span), base_shift=shift)
        found += scores.rows({"n": complete(steered), **columns}, control=control)
        if control == "placebo":
            tables["verdicts"] = _verdicts(scores, rows, steered, span)
    table = scores.table(found)
    table.insert(2, "control", table.pop("control"))
    return {"controls": table, **tables}


def _verdicts(scores: Scores, rows: np.ndarray, steered: Floats, span: Span) -> pd.DataFrame:
    """One test for a model: each dilemma's scores are averaged over the framings in which it is complete."""
    pooled = mean_defined(np.where(np.isnan(steered).any(-1, keepdims=True), np.nan, steered), 2)
    draws = gaps(scores.resampler, rows, pooled, span.at(slice(None), 0))
    columns = estimates(placebo_gap=draws["gap"], net=draws["net"], gap=draws["gap"] + draws["net"])
    table = pd.DataFrame({"model": scores.models, "n": complete(pooled), **columns})
    verdicts = np.where(table["net_lo"] > 0, EXCEEDS, CANNOT_TELL)
    return table.assign(verdict=np.where(table["n"] > 0, verdicts, "no verdict, for lack of answers"))
