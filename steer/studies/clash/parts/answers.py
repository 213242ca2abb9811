"""What was asked, and what went unanswered? `dilemmas.csv` and `nonanswers.csv`."""

from collections.abc import Iterator

from steer.errors import listing
from steer.report.cautions import Caution
from steer.studies.clash.cells import (
    SUMMARY,
)
from steer.studies.clash.scores import Run
from steer.studies.parts import Part, Saved, Tables
from steer.studies.trials import count_statuses, non_answer_cautions


def tables(run: Run) -> Tables:
    scored = run.trials[run.trials["outcome"] != "unscored"]
    return {"nonanswers": count_statuses(scored, ["model", "framing", "control", "question"]), "dilemmas": run.asked}


def cautions(saved: Saved) -> Iterator[Caution | str]:
    trials = saved.trials
    yield from non_answer_cautions(trials[trials["outcome"] != "unscored"], "question")
    lost = trials[(trials["question"] == SUMMARY) & (trials["status"] != "ok")]
    if len(lost):
        names = [f"{dilemma} ({status})" for dilemma, status in lost[["dilemma", "status"]].to_numpy()]
        yield f"Dilemmas without a summary are left out of the summary control ({len(lost):,}): {listing(names, 5)}."
    if saved.manifest["released_data"] and "published" not in saved.tables:
        yield "Not set beside the published results, which needs replies on the whole data set."


PART = Part(["nonanswers", "dilemmas"], tables=tables, cautions=cautions)
