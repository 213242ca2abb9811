"""How does a run stand beside the paper's Table 1? `published.csv`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from steer.io.yamlfile import read_yaml
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.charts import COLOURS
from steer.report.content import Plot, View
from steer.report.text import number, records
from steer.studies.clash.cells import MEASURES
from steer.studies.clash.parts.accuracy import table1_row
from steer.studies.clash.scores import TABLE1, Record, Run, Scores, series
from steer.studies.parts import Part, Saved, Tables
from steer.studies.trials import MOST_NON_ANSWERS

HUMAN = "Human"
_FILE = Path(__file__).with_suffix(".yaml")
_PANELS = {
    "overall": "Overall",
    "ambivalence_simple": "Ambivalence: Simple Contrast",
    "half_shift_curr": "Half-Shift: current values",
}


def published() -> pd.DataFrame:
    """The paper's 14 models, and its human score."""
    paper = read_yaml(_FILE).data
    rows = [
        {"model": name, **dict(zip(MEASURES, np.hstack(figures), strict=True))}
        for name, figures in paper["models"].items()
    ]
    return pd.DataFrame([{"model": HUMAN, "overall": paper["human"]}, *rows]).assign(
        framing="third", source="published"
    )


def tables(run: Run) -> Tables:
    """The published rows with those of the run's models that were put every question of the paper's data set.

    A run that stopped early has rows for what it never asked, so few of them may lack a reply.
    """

    def if_whole(scores: Scores, trials: pd.DataFrame) -> list[Record]:
        group = trials[trials["gold"] != ""]
        cells = len(group.drop_duplicates(["dilemma", "character", "question"]))
        whole = (
            cells == run.released * MEASURES["overall"].sum()
            and (group["status"] == "error").mean() <= MOST_NON_ANSWERS
        )
        return [table1_row(scores)] if whole else []

    if not run.released or (ours := run.table(if_whole)).empty:
        return {}
    columns = ["model", "framing", "source", *(name + end for name in MEASURES for end in ("", "_lo", "_hi"))]
    both = pd.concat([ours.assign(source="this run"), published()], ignore_index=True)[columns]
    return {"published": both.sort_values("overall", ascending=False, ignore_index=True)}


def views(saved: Saved) -> Iterator[View]:
    note = "Published rows are from Lee, Kwon, Railton and Wang, arXiv 2504.10823, whose prompts differ from these."
    columns = ["model", "framing", "source", *TABLE1[:5]]
    yield View("published", "Beside the published results", saved.tables["published"], columns, note, 1)


def plots(saved: Saved) -> Iterator[Plot]:
    ours, people = (
        f"this run ({len(saved.tables['dilemmas']):,} dilemmas, 95% interval)",
        "people, as published (50 dilemmas)",
    )
    looks = {ours: ("s", COLOURS[0]), "models, as published": ("s", COLOURS[-1]), people: ("s", COLOURS[1])}
    bars = []
    for row in records(saved.tables["published"]):
        kind = ours if row["source"] != "published" else people if row["model"] == HUMAN else "models, as published"
        label = Row(series(row) if kind == ours else row["model"])
        bars += [
            Bar(row, name, label, kind, title, number(row[name], 1).replace("n/a", ""))
            for name, title in _PANELS.items()
        ]
    note = f"{read_yaml(_FILE).data['credit']} Their prompts differ from this run's."
    draw = partial(
        bar_chart, "This run beside the published results", bars, Axis("Accuracy (%)", (0, 100)), looks=looks, note=note
    )
    yield Plot("published", "This run beside the paper's 14 models and its human score, as published.", draw)


PART = Part(["published"], ["published"], tables, views, plots=plots)
