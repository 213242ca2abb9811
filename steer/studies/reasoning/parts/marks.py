"""Which marks are commoner in the chains of wrong answers than of right ones? `rates.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from steer.report.bars import Bar, Row
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate
from steer.stats.resampling import Floats, Resampler, estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.reasoning.chains import OUTCOMES
from steer.studies.reasoning.judging import BEHAVIOURS, THEORIES
from steer.studies.reasoning.scores import ALL, Judged, Record, kind_plots, link_to, one_hot, shares, words


def tables(judged: Judged) -> Tables:
    rows = [place | _right_and_wrong(marks, judged.resampler) for place, marks in judged.groups(errors=False)]
    return {"rates": pd.DataFrame(rows)} if rows else {}


def _right_and_wrong(marks: pd.DataFrame, resampler: Resampler) -> Record:
    outcome = one_hot(marks["outcome"], OUTCOMES)
    read = outcome & marks[["read"]].to_numpy()
    marked = one_hot(marks["answer"], ("yes",))
    right, wrong = shares(resampler, marks["row"], marked, read).T
    matched = shares(resampler, marks["row"], marked, _matching_weights(marks, read))
    return {
        **estimates(right=right, wrong=wrong, difference=wrong - right, within_cells=matched[:, 1] - matched[:, 0]),
        **{f"n_{name}": int(count) for name, count in zip(OUTCOMES, read.sum(0), strict=True)},
        **{f"missing_{name}": int(count) for name, count in zip(OUTCOMES, (outcome & ~read).sum(0), strict=True)},
        "dilemmas": marks.loc[marks["read"], "row"].nunique(),
    }


def _matching_weights(marks: pd.DataFrame, read: Any) -> Floats:
    """Mantel and Haenszel's weights, which give right and wrong answers the same mix of characters and questions.

    Wrong answers gather in hard cells, so whatever those cells' chains have in common would pass for a cause of error.
    """
    counts = pd.DataFrame(read, marks.index).groupby([marks["character"], marks["question"]]).transform("sum")
    return read * counts.to_numpy()[:, ::-1] / np.maximum(counts.sum(axis=1), 1).to_numpy()[:, None]


def views(saved: Saved, kind: str = ALL) -> Iterator[View]:
    columns = ["model", "subject", "label", "right", "wrong", "difference", "within_cells", "n_right", "n_wrong"]
    note = (
        "Shares of chains, with 95% intervals over dilemmas; model is the judge. The difference is wrong minus right, "
        "and within_cells is that difference among answers to the same character and question."
    )
    if (rows := saved.tables["rates"].query("kind == @kind")).size:
        yield View(
            "rates" if kind == ALL else f"rates_{kind}",
            "Marks in the chains of right and wrong answers (model-labelled)",
            rows,
            columns,
            note,
            printed=True,
        )


def findings(saved: Saved) -> Iterator[str]:
    for (judge, subject), rows in (
        saved.tables["rates"].query(f"kind == {ALL!r}").groupby(["model", "subject"], sort=False)
    ):
        yield from (f"{subject}, model-labelled by {judge}: {sentence}." for sentence in _on_marks(rows))


def _on_marks(rates: pd.DataFrame) -> Iterator[str]:
    """Every difference is given, since picking out the large ones from eleven would overstate them."""
    rows = rates.dropna(subset="within_cells").to_dict("records")
    if not rows:
        yield "there is nothing to compare, which takes readable marks on right and wrong answers in one cell"
    for labels in (BEHAVIOURS, THEORIES):
        parts = [f"{words(row['label'])} {estimate(row, 'within_cells')}" for row in rows if row["label"] in labels]
        if parts:
            yield f"within cells, the rate in wrong answers minus that in right ones is: {'; '.join(parts)}"


def summary(saved: Saved) -> Iterator[Answer]:
    rates = saved.tables["rates"].query(f"kind == {ALL!r}")
    for (judge, subject), rows in rates.groupby(["model", "subject"], sort=False):
        compared = rows.dropna(subset="within_cells")
        sides = {"wrong": compared["within_cells_lo"] > 0, "right": compared["within_cells_hi"] < 0}
        found = [
            f"Its {side} answers show more {', '.join(map(words, compared.loc[chosen, 'label']))}."
            for side, chosen in sides.items()
            if chosen.any()
        ]
        if found:
            text = " ".join(found)
            if len(compared) > 1:
                text += f" That is not adjusted for the {len(compared)} marks."
        else:
            text = "No mark clearly sets wrong answers apart." if len(compared) else "There is nothing to compare."
        yield Answer(subject, f"Marks, by {judge}", text)


def plots(saved: Saved) -> Iterator[Plot]:
    def bars(row: Record, panel: str) -> list[Bar]:
        return [
            Bar(
                row,
                each,
                Row(words(row["label"])),
                f"{each} answers",
                panel,
                f"n = {row[f'n_{each}']:,}",
                link_to(row, label=row["label"], outcome=each),
            )
            for each in OUTCOMES
        ]

    return kind_plots("rates", "Marks in right and wrong answers", saved.tables["rates"], bars)


PART = Part(["rates"], ["rates_*"], tables, views, findings, plots=plots, summary=summary)
