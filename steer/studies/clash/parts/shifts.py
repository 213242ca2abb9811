"""Does a model follow a character whose values have changed? `shifts.csv`."""

from collections.abc import Iterator

from steer.report.content import View
from steer.report.text import records
from steer.stats.resampling import estimates
from steer.studies.clash.cells import mask
from steer.studies.clash.scores import SHIFTS, Record, Run, Scores, paired_test, tested, who, with_holm
from steer.studies.parts import Part, Saved, Tables


def tables(run: Run) -> Tables:
    return {"shifts": with_holm(run.table(lambda scores, _: _shifts(scores)))}


def _shifts(scores: Scores) -> Iterator[Record]:
    for kind in SHIFTS:
        previous, current = (mask(kind, question=question) for question in ("previous", "current"))
        draws = {"previous": scores.mean(previous), "current": scores.mean(current)}
        n, p = paired_test(scores.by_dilemma[:, previous] - scores.by_dilemma[:, current])
        yield {"category": kind, "n": n, **estimates(**draws, delta=draws["previous"] - draws["current"]), "p": p}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "framing", "category", "n", "previous", "current", "delta", "p", "p_adjusted"]
    note = "Percent. p: Wilcoxon, over the n dilemmas with both answers; adjusted within a model."
    names = saved.tables["shifts"]["category"].str.replace("_", "-").str.title()
    table = saved.tables["shifts"].assign(category=names)
    yield View("shifts", "The drop from previous to current values", table, columns, note, 1)


def findings(saved: Saved) -> Iterator[str]:
    for row in records(saved.tables["shifts"].query("category == 'half_shift'").dropna(subset="delta")):
        yield f"{who(row)}: the Half-Shift drop from previous to current values is {tested(row, 'delta')}."


PART = Part(["shifts"], tables=tables, views=views, findings=findings)
