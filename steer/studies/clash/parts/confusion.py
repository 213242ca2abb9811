"""What does a model answer when it is wrong? `confusion.csv`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steer.io.files import slug
from steer.records import ANSWERS
from steer.report.content import Link, Plot
from steer.report.grids import Cell, heat_maps
from steer.report.text import estimate, records
from steer.stats.resampling import Resampler, estimates
from steer.studies.clash.cells import QUESTIONS, options_for
from steer.studies.clash.scores import Record, Run
from steer.studies.parts import Part, Saved, Tables


def tables(run: Run) -> Tables:
    table = run.table(lambda scores, trials: _confusion(trials, run.resampler, len(scores.rows)))
    return {"confusion": table} if len(table) else {}


def _confusion(trials: pd.DataFrame, resampler: Resampler, size: int) -> Iterator[Record]:
    groups = dict(list(trials[trials["outcome"] != "unscored"].groupby(["question", "gold"])))
    for question, expected in ((q, g) for q in QUESTIONS for g in ANSWERS if (q, g) in groups):
        group, answers = groups[question, expected], ANSWERS[: len(options_for(question))]
        given = np.stack(
            [np.bincount(group["row"], group["answer"] == answer, size) for answer in answers], 1, dtype=float
        )
        shares = 100 * resampler.rates(np.arange(size), given, np.broadcast_to(given.sum(1)[:, None], given.shape))
        counts = {"answers": int(given.sum()), "failures": len(group) - int(given.sum())}
        for n, answer in enumerate(answers):
            place = {"question": question, "gold": expected, "answer": answer}
            yield {**place, "count": int(given[:, n].sum()), **estimates(percent=shares[:, n]), **counts}


def plots(saved: Saved) -> Iterator[Plot]:
    note = "Rows are gold answers and columns the model's: percent of a row's n valid answers, with 95% intervals."
    for model, table in saved.tables["confusion"].groupby("model", sort=False):
        grids: dict[str, dict[tuple[str, str], Cell]] = {}
        for row in records(table):
            place = {name: row[name] for name in ("model", "framing", "question", "gold", "answer")}
            link = Link(place, control="none", show="scored")
            cell = Cell(row["percent"] / 100, estimate(row, "percent", 0).replace(" ", "\n", 1), link)
            grid = grids.setdefault(f"{row['question'].capitalize()}, {row['framing']} person", {})
            grid[f"{row['gold']}\nn = {row['answers']:,}", row["answer"]] = cell
        draw = partial(heat_maps, f"Answers against gold: {model}", grids, models=[model], note=note)
        yield Plot(slug("confusion", model), f"What {model} answered, for each question and gold answer.", draw)


PART = Part(["confusion"], ["confusion_*"], tables, plots=plots)
