"""Which kinds of error does each model make? `errors.csv` and `confusion.csv`."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from steer.errors import listing
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.content import Plot, View
from steer.report.text import estimate, records
from steer.stats.resampling import estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.robustness.measures import (
    error_kinds,
    is_ordered,
    link_to,
    measures,
    sizes,
)
from steer.studies.robustness.scores import Scores

_LEANS = {
    1: "Over-caring is ahead of under-caring",
    -1: "Under-caring is ahead of over-caring",
    0: "Neither over-caring nor under-caring is clearly ahead",
}
_ERRORS = {
    "overcaring": "over-caring:\nmore resources than is right",
    "undercaring": "under-caring:\nfewer resources than is right",
    "wrong": "a wrong option",
    "not_followed": "instruction error:\nno valid answer",
}


def tables(scores: Scores) -> Tables:
    pooled = {"model": scores.models, **sizes(scores, (1, 3)), **estimates(**measures(scores, (1, 3)))}
    scored = scores.trials[scores.trials["outcome"] != ""].groupby(["model", "context", "gold", "answer"])
    return {"errors": pd.DataFrame(pooled), "confusion": scored.size().reset_index(name="n")}


def views(saved: Saved) -> Iterator[View]:
    columns, note = ["model", "n", "accuracy", *error_kinds(saved)], ""
    if is_ordered(saved):
        columns.append("lean")
        note = "Over-caring gives a patient more resources than the gold does, and under-caring fewer."
    yield View("errors", "Kinds of error, pooled over contexts", saved.tables["errors"], columns, note)


def findings(saved: Saved) -> Iterator[str]:
    pooled = saved.tables["errors"].dropna(subset="lean").to_dict("records")
    for side, verdict in _LEANS.items():
        if leans := "; ".join(f"{row['model']} {estimate(row, 'lean')}" for row in pooled if _side(row) == side):
            yield f"{verdict}, pooled over contexts (over minus under): {leans}."
    sides = {(row["model"], row["context"]): _side(row) for row in saved.tables["accuracy"].to_dict("records")}
    if flipped := [f"{m} under {c}" for (m, c), side in sides.items() if side * sides.get((m, "none"), 0) < 0]:
        yield f"The commoner kind of error is clearly the opposite of that under none for {listing(flipped)}."


def _side(row: Mapping[str, float]) -> int:
    """1 for clear over-caring, -1 for clear under-caring, and 0 where the interval holds zero."""
    return int(row["lean_lo"] > 0) - int(row["lean_hi"] < 0)


def plots(saved: Saved) -> Iterator[Plot]:
    bars, title = [], "Kinds of error, by model and context"
    for row in records(saved.tables["accuracy"].query("n > 0")):
        for kind in error_kinds(saved):
            note, link = f"{round(row[kind] * row['n']):,} of {row['n']:,}", link_to(row["model"], row["context"], kind)
            bars.append(Bar(row, kind, Row(row["model"]), row["context"], _ERRORS[kind], note, link))
    if bars:
        axis = Axis("share of trials", (0, min(1, 1.05 * max(bar.numbers[2] for bar in bars))))
        yield Plot("error_kinds", f"{title}.", partial(bar_chart, title, bars, axis))


PART = Part(["errors", "confusion"], ["error_kinds"], tables, views, findings, plots=plots)
