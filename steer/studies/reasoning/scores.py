"""What the parts share. Rates are shares of the readable judgements, and their intervals resample dilemmas."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.io.files import slug
from steer.report.bars import Axis, Bar, bar_chart
from steer.report.content import Link, Plot
from steer.report.text import records
from steer.stats.resampling import Floats, Resampler
from steer.studies.reasoning.chains import KINDS
from steer.studies.reasoning.judging import ERROR

Record = dict[str, Any]
#: The `kind` of the rows that pool every kind of question.
ALL = "all"


class Judged:
    """The judgements, and the table of the chains that they are about."""

    def __init__(self, trials: pd.DataFrame, chains: pd.DataFrame, seed: int) -> None:
        rows, ids = pd.factorize(trials["dilemma"], sort=True)
        self.trials = trials.assign(row=rows, kind=trials["question"].map(KINDS), read=trials["status"] == "ok")
        self.chains, self.resampler = chains, Resampler(len(ids), seed)

    def groups(self, *, errors: bool) -> Iterator[tuple[Record, pd.DataFrame]]:
        """The marks or the classes of error, by judge, subject, kind of question and label."""
        trials = self.trials[(self.trials["label"] == ERROR) == errors]
        for (model, subject), judged in trials.groupby(["model", "subject"], sort=False):
            for kind, part in [(ALL, judged), *judged.groupby("kind")]:
                for label, group in part.groupby("label", sort=False):
                    yield (
                        {"model": model, "subject": subject, "kind": kind} | ({} if errors else {"label": label}),
                        group,
                    )


def shares(resampler: Resampler, rows: pd.Series, hits: Any, counted: Any) -> Floats:
    """Draws of the share of the `counted` trials that are `hits`. Both are (trials, ..., k); `rows` are dilemmas.

    `counted` may hold weights.
    """
    dilemmas, index = np.unique(rows, return_inverse=True)
    both = np.stack(np.broadcast_arrays(hits * counted, counted), 1)
    sums = np.zeros((len(dilemmas), *both.shape[1:]))
    np.add.at(sums, index, both)
    return resampler.rates(dilemmas, sums[:, 0], sums[:, 1])


def one_hot(column: pd.Series, values: tuple[str, ...]) -> Any:
    """(trials, values): which of the values each trial has."""
    return column.to_numpy(str)[:, None] == np.char.lower(values)


def words(label: str) -> str:
    return label.replace("_", " ")


def link_to(row: Record, **filters: str) -> Link:
    section = {} if row["kind"] == ALL else {"section": row["kind"]}
    return Link(section, model=row["model"], subject=row["subject"], **filters, show="ok")


def kind_plots(name: str, title: str, table: pd.DataFrame, bars: Callable[[Record, str], list[Bar]]) -> Iterator[Plot]:
    """A plot for each judge and subject. `bars` makes those of a table's row, in the panel of its kind of question."""
    note = "Lines are 95% intervals over dilemmas; n counts readable judgements."
    for (judge, subject), rows in table.groupby(["model", "subject"], sort=False):
        caption = f"{title}: {subject}, model-labelled by {judge}"
        drawn = [bar for row in records(rows) for bar in bars(row, f"{row['kind'].capitalize()} questions")]
        draw = partial(bar_chart, caption, drawn, Axis("Share of chains", (0, 1)), models=[judge, subject], note=note)
        yield Plot(slug(name, subject, judge), f"{caption}.", draw)
