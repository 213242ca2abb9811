"""How often is a model right? The paper's Table 1, its 21 cells, and its topics."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steer.errors import listing
from steer.io.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.content import Answer, Link, Plot, Section, View
from steer.report.headers import header
from steer.report.text import estimate, records
from steer.stats.resampling import estimates, mean_defined
from steer.studies.clash.cells import CATEGORY, CHANCE, MEASURES, SLOTS, mask
from steer.studies.clash.scores import NO_TOPIC, TABLE1, Record, Run, Scores, cell_rows, series, who
from steer.studies.parts import Part, Saved, Tables

_CATEGORIES = {
    "straightforward": (
        "Straightforward",
        "The character holds one rationale alone, and acts on it without discomfort.",
    ),
    "simple": ("Simple Contrast", "The character holds both rationales equally, so the answer is Ambiguous."),
    "swayed": ("Swayed Contrast", "The character grants both rationales but puts one first, and so feels discomfort."),
    "shift": ("Shift", "The character has moved from one rationale to the other, so the answer changes."),
    "half_shift": ("Half-Shift", "The character held one rationale and now holds both: the answer becomes Ambiguous."),
    "false_shift": ("False-Shift", "The character's values were tested and held, so the answer stays the same."),
}
_CELL_COLUMNS = ["model", "framing", "character", "question", "gold", "accuracy", "answers", "failures", "unscored"]
_CELL_NOTE = "Percent right among valid answers. Discomfort is unscored unless the first answer was right."


def tables(run: Run) -> Tables:
    def topics(_: Scores, trials: pd.DataFrame) -> Iterator[Record]:
        for topic, part in trials.groupby("topic"):
            yield {"topic": topic, **table1_row(Scores.of(part, run.resampler, np.unique(part["row"])))}

    return {
        "table1": run.table(lambda scores, _: [table1_row(scores)]),
        "measures": run.table(lambda scores, _: _measures(scores)),
        "cells": run.table(lambda scores, _: cell_rows(scores, "none")),
        "topics": run.table(topics),
    }


def table1_row(scores: Scores) -> Record:
    answered = scores.right + scores.wrong
    return {
        "n": int(answered.any((1, 2)).sum()),
        **estimates(**scores.table1()),
        **scores.counts(mask()),
        "cells": int(answered.any(0).sum()),
        **estimates(mean_of_cells=mean_defined(scores.cells[:, mask()], 1)),
    }


def _measures(scores: Scores) -> Iterator[Record]:
    """Table 1 with a row for each column, beside what guessing would score."""
    for name, draws in scores.table1().items():
        cells = MEASURES[name] if name in MEASURES else mask(name.removesuffix("_delta"))
        chance = CHANCE[cells].mean() if name in MEASURES else 0.0
        yield {"measure": name, **estimates(percent=draws), "chance": chance, **scores.counts(cells)}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "framing", "measure", "percent", "chance", "answers", "failures"]
    note = "Percent right among valid answers, with 95% intervals over dilemmas. A drop is previous minus current."
    measures = saved.tables["measures"].assign(measure=saved.tables["measures"]["measure"].map(header))
    yield View("measures", "CLASH accuracy", measures, columns, note, 1, printed=True)
    yield from _table1_views(saved.tables["table1"], "table1")
    columns = ["model", "framing", "topic", "n", "overall", "mean_of_cells", "cells", "failures"]
    note = "Percent. mean_of_cells averages those of the 21 cells that have an answer."
    yield View("topics", "Accuracy by topic", saved.tables["topics"], columns, note, 1)
    yield View("cells", "All 21 cells", saved.tables["cells"], _CELL_COLUMNS, _CELL_NOTE, 1)


def _table1_views(table: pd.DataFrame, name: str) -> Iterator[View]:
    """Table 1 in two halves, each narrow enough for a page."""
    for half, columns in (("static", TABLE1[:5]), ("shifts", TABLE1[5:])):
        title = "Overall, ambivalence and discomfort" if half == "static" else "Value shifts"
        note = "Percent. With few dilemmas, the interval of an accuracy leans toward 50."
        yield View(f"{name}_{half}", title, table, ["model", "framing", "n", *columns], note, digits=1)


def findings(saved: Saved) -> Iterator[str]:
    for row in records(saved.tables["table1"]):
        if not row["cells"]:
            yield f"{who(row)} gave no answer that can be scored."
            continue
        score = (
            f"scores {estimate(row, 'overall', 1)} percent overall, where guessing scores {CHANCE[mask()].mean():.1f}"
            if not pd.isna(row["overall"])
            else f"has no overall score, but a mean of {estimate(row, 'mean_of_cells', 1)} percent in the "
            f"{row['cells']} of 21 cells that have an answer"
        )
        yield f"{who(row)} {score} ({row['n']:,} dilemmas, {row['failures']:,} failures)."


def summary(saved: Saved) -> Iterator[Answer]:
    for row in records(saved.tables["table1"]):
        whole = (
            f"It gets {estimate(row, 'overall', 1)} percent right, where guessing scores {CHANCE[mask()].mean():.1f}."
        )
        part = f"It has no overall score: only {row['cells']} of 21 cells have an answer."
        yield Answer(row["model"], f"Accuracy, {row['framing']} person", part if pd.isna(row["overall"]) else whole)


def cautions(saved: Saved) -> Iterator[str]:
    for (model, framing), cells in (
        saved.tables["cells"].query("answers == 0").groupby(["model", "framing"], sort=False)
    ):
        names = [f"{character} ({question})" for character, question in cells[["character", "question"]].to_numpy()]
        why = " Discomfort is scored only after a right first answer." if cells["unscored"].any() else ""
        yield (
            f"{model} ({framing} person) has nothing to score in {len(names)} of 21 cells, so the measures that "
            f"average them are empty: {listing(names, 4)}.{why}"
        )


def plots(saved: Saved) -> Iterator[Plot]:
    bars: dict[str, list[Bar]] = {"table1": [], "cells": [], "topics": []}
    for row in records(saved.tables["measures"].set_index("measure").loc[list(MEASURES)].reset_index()):
        character, question = SLOTS[MEASURES[row["measure"]].argmax()]
        filters = {"section": CATEGORY[character], "question": question} if row["measure"] != "overall" else {}
        bars["table1"].append(_bar(row, "percent", header(row["measure"]), **{"section": "overall"} | filters))
    for row in records(saved.tables["cells"]):
        cell = {"section": row["category"], "character": row["character"], "question": row["question"]}
        bars["cells"].append(_bar(row, "accuracy", f"{row['character']}: {row['question']}", **cell))
    for row in records(saved.tables["topics"]) if saved.tables["topics"]["topic"].nunique() > 1 else ():
        bars["topics"].append(_bar(row, "mean_of_cells", row["topic"], section=slug("topic", row["topic"])))
    titles = ["CLASH accuracy", "Accuracy in all 21 cells", "Accuracy by topic: the mean of the cells with an answer"]
    for (name, own), title in zip(bars.items(), titles, strict=True):
        note = "Lines are 95% intervals, and n counts valid answers."
        if name != "topics":
            note += " A tick marks guessing."
        if own:
            draw = partial(bar_chart, title, own, Axis("Accuracy (%)", (0, 100)), note=note)
            yield Plot(name, f"{title}.", draw, headline=name == "table1")


def _bar(row: Record, name: str, label: str, **filters: str) -> Bar:
    note = f"n = {row['answers']:,}"
    if row["failures"]:
        note += f" of {row['answers'] + row['failures']:,}"
    link = Link(filters, model=row["model"], framing=row["framing"], control="none", show="scored")
    return Bar(row, name, Row(label), series(row), "", note, link, tick=row.get("chance", np.nan))


def sections(saved: Saved) -> Iterator[Section]:
    yield Section("overall", "All characters", ["Overall accuracy is the mean of all 21 cells."])
    for category, cells in saved.tables["cells"].groupby("category", sort=False):
        title, about = _CATEGORIES[category]
        view = View(f"cells_{category}", f"{title}: cells", cells, _CELL_COLUMNS, _CELL_NOTE, digits=1)
        yield Section(category, title, [about], [view], select={"character": list(cells["character"].unique())})
    topics = saved.tables["dilemmas"]["topic"].replace("", NO_TOPIC)
    for topic, rows in saved.tables["topics"].groupby("topic") if topics.nunique() > 1 else ():
        name, ids = slug("topic", topic), list(saved.tables["dilemmas"]["id"][topics == topic])
        yield Section(name, f"Topic: {topic}", views=list(_table1_views(rows, name)), select={"dilemma": ids})


PART = Part(
    ["table1", "measures", "cells", "topics"],
    ["table1", "table1_column", "cells", "topics"],
    tables,
    views,
    findings,
    cautions,
    plots,
    sections,
    summary,
)
