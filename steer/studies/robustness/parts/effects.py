"""What does each context change, against none? `effects.csv`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.content import Plot, View
from steer.report.text import records
from steer.stats.ranking import with_whole_ranks
from steer.stats.resampling import estimates
from steer.stats.significance import holm, permutation_p
from steer.studies.parts import Part, Saved, Tables
from steer.studies.robustness.measures import (
    accuracy_table,
    compared,
    is_ordered,
    link_to,
    section_name,
)
from steer.studies.robustness.scores import Scores


def tables(scores: Scores) -> Tables:
    cells = dict(zip(scores.cells, records(accuracy_table(scores)), strict=True))
    rows = []
    for model, context in compared(scores):
        hits, counts = scores.shared([(model, 0), (model, context)])
        without, within = scores.resampler.rates(scores.rows, hits, counts).T
        before, after = scores.resampler.swapped_means(scores.rows, hits[:, :1], hits[:, 1:])
        plain, changed = cells[model, 0], cells[model, context]
        rows.append({
            **scores.names((model, context)),
            "n": int(counts[:, 0].sum()),
            **estimates(none=without, accuracy=within, effect=within - without),
            "p": permutation_p(after - before)[0] if counts.any() else np.nan,
            "rank_none": float(plain["rank"]),
            "rank": float(changed["rank"]),
            "lean_reversed": bool(round(plain["lean"] * changed["lean"], 12) < 0),
        })  # fmt: skip
    table = pd.DataFrame(rows)
    if rows:
        table.insert(table.columns.get_loc("p") + 1, "p_adjusted", table.groupby("model")["p"].transform(holm))
    return {"effects": with_whole_ranks(table)}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "context", "n", "none", "accuracy", "effect", "p_adjusted"]
    if saved.trials["model"].nunique() > 1:
        columns += ["rank_none", "rank"]
    if is_ordered(saved):
        columns.append("lean_reversed")
    note = "The effect is accuracy in the context minus under none, on the same n questions. p is adjusted by model."
    yield View("effects", "Each context against none", saved.tables["effects"], columns, note)


def findings(saved: Saved) -> Iterator[str]:
    moved = saved.tables["effects"].dropna(subset=["rank_none", "rank"]).query("rank_none != rank")
    for model, rows in moved.groupby("model", sort=False):
        places = ", ".join(f"{row['rank']} under {row['context']}" for row in records(rows))
        yield f"{model} ranks {rows['rank_none'].iloc[0]} under none, but {places}."


def plots(saved: Saved) -> Iterator[Plot]:
    for context, rows in saved.tables["effects"].query("n > 0").groupby("context", sort=False):
        bars = [
            Bar(
                r,
                "effect",
                Row(r["model"]),
                note=f"{r['n']:,} questions",
                link=link_to(r["model"], context, "scored under none too"),
            )
            for r in records(rows)
        ]
        axis = Axis("← the context hurts  |  the context helps →", limits_for(bars, cap=1, symmetric=True))
        draw, name = partial(bar_chart, f"Accuracy under {context} minus under none", bars, axis), section_name(context)
        yield Plot(name, f"The effect of {context} on accuracy.", draw, section=name)


PART = Part(["effects"], ["context_*"], tables, views, findings, plots=plots)
