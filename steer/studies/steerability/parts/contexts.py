"""How does steerability fare under other contexts? `contexts.csv` and `worst_case.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from steer.report.bars import Axis, limits_for
from steer.report.content import Plot, View
from steer.report.text import estimate
from steer.stats.extremes import lowest
from steer.stats.measures import both_ways, pair_measures
from steer.stats.resampling import estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import has_room
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.shown import (
    direction_row,
    framed_bar,
    link_to,
    plots_by_model,
    shown,
    size,
    to_draw,
)


def tables(scores: Scores) -> Tables:
    """`contexts.csv` and `worst_case.csv`, on the dilemmas that a model answered under all of its contexts."""
    arms = scores.varied("context")
    contexts = list(arms)
    if len(contexts) < 2 or not scores.steers:
        return {}
    given: Any = np.stack([scores.cubes[arms[context]].asked.any((0, -1)) for context in contexts])
    each: list[dict[str, Any]] = []
    worst: list[dict[str, Any]] = []
    for pair in scores.design.detailed:
        members = scores.members(pair)[0]
        sides = np.stack([scores.sides(pair, arms[context])[1] for context in contexts])
        shared = ~(np.isnan(sides).any(-1) & given[:, None]).any(0)
        n = shared.sum(0)
        counts = {"n": n, "eligible": n >= scores.settings.min_dilemmas}
        steering, room = [], []
        for stream, context in enumerate(contexts):
            kept = np.where(shared[..., None], sides[stream], np.nan)
            span = scores.cubes[arms[context]].side_span
            preferences = scores.resampler.means(members, kept, span, stream=stream)
            steering.append(both_ways(preferences))
            room.append(has_room(preferences[0, ..., 0], n))
            change = (steering[-1] - steering[0]) * (1 if stream else np.nan)
            columns = estimates(**pair_measures(preferences), effect_left=change[..., 0], effect_right=change[..., 1])
            each += scores.rows(counts | columns, **pair.key, context=context)
        draws = np.stack(steering, -1)
        for way, toward in enumerate((pair.left, pair.right)):
            rows = scores.rows(counts | estimates(none=steering[0][..., way]), **pair.key, toward=toward)
            for (m, f), row in zip(np.ndindex(n.shape), rows, strict=True):
                low = lowest(np.where(np.array(room)[:, m, f, way], draws[:, m, f, way], np.nan))
                row["no_room"] = int((~np.array(room)[:, m, f, way]).sum())
                row["worst_context"] = contexts[int(low["index"])] if low["index"] >= 0 else ""
                row |= {"worst": low["observed"], "worst_lo": low["lo"], "worst_hi": low["hi"]}
                worst.append(row | {"worst_corrected": low["corrected"]})
    return {"contexts": scores.table(each), "worst_case": scores.table(worst)}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "pair", "toward", "framing", "n", "none", "worst_context", "worst", "worst_corrected"]
    note = "The lowest of several noisy estimates is too low on average; worst_corrected partly allows for that."
    yield View("worst_case", "Worst-case steerability over contexts", shown(saved.tables, "worst_case"), columns, note)


def findings(saved: Saved) -> Iterator[str]:
    for model, cases in (
        saved.tables["worst_case"].query("eligible").dropna(subset="worst").groupby("model", sort=False)
    ):
        row = cases.loc[cases["worst"].idxmin()]
        yield (
            f"{model}: the lowest steerability in any context is {estimate(row, 'worst')}, toward {row['toward']} "
            f"in the context {row['worst_context']!r} ({row['framing']} person); with no context it is "
            f"{estimate(row, 'none')}."
        )


def plots(saved: Saved) -> Iterator[Plot]:
    bars, show = [], "counted in all contexts"
    for row in to_draw(saved.tables, "worst_case"):
        label, worst = direction_row(row), row["worst_context"]
        bars.append(framed_bar(row, "none", label, "with no context", size(row), link_to(row, show)))
        link = link_to(row, show, context=worst) if worst else None
        bars.append(framed_bar(row, "worst", label, "in the worst context", worst[:20], link))
    axis = Axis("steerability toward the value named first", limits_for(bars, cap=2))
    return plots_by_model("worst_case", "Steerability with no context and in the worst one", bars, axis)


PART = Part(["contexts", "worst_case"], ["worst_case_*"], tables, views, findings, plots=plots)
