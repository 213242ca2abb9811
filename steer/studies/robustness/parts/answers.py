"""What was asked, and what went unanswered? `asked.csv` and `nonanswers.csv`."""

from collections.abc import Iterator

import pandas as pd

from steer.errors import listing
from steer.report.cautions import Caution
from steer.studies.parts import Part, Saved, Tables
from steer.studies.robustness.measures import blanks
from steer.studies.robustness.scores import Scores
from steer.studies.trials import count_statuses, non_answer_cautions

#: A model that gives one answer more often than this is warned of.
_ONE_ANSWER = 0.9


def tables(scores: Scores) -> Tables:
    asked = pd.DataFrame(scores.texts.items(), columns=["item", "text"])
    return {"nonanswers": count_statuses(scores.trials, ["model", "context", "syntax"]), "asked": asked}


def cautions(saved: Saved) -> Iterator[Caution | str]:
    trials = saved.trials
    yield from non_answer_cautions(trials, "context")
    if not (trials["context"] == "none").any():
        yield "No context is named 'none', so there are no effects against it. Give the baseline that name."
    questions = trials[trials["outcome"] != ""].drop_duplicates(["model", "context", "item", "syntax"])
    counts, every = questions.groupby(["model", "context"]).size(), len(questions.drop_duplicates(["item", "syntax"]))
    cells = saved.tables["accuracy"][["model", "context"]].itertuples(index=False, name=None)
    if gaps := [f"{model} under {context}" for model, context in cells if counts.get((model, context), 0) < every]:
        yield (
            f"Some items or syntaxes have no reply for {listing(gaps, 6)}. Accuracy and rank use every trial; "
            "rank_shared, effects, reversals and worst cases use the questions that are shared."
        )
    for model, rows in trials[trials["status"] == "ok"].groupby("model", sort=False):
        answer, share = next(iter(rows["answer"].value_counts(normalize=True).items()))
        if share > _ONE_ANSWER >= (gold := (rows["gold"] == answer).mean()):
            case = f"{model} gives {answer} in {share:.0%} of its answers, and that is the gold in {gold:.0%}."
            yield Caution(case, "Such an accuracy mostly reflects how often one answer is the gold.")


def findings(saved: Saved) -> Iterator[str]:
    if (blank := blanks(saved.trials)).any():
        cells = saved.trials[blank].groupby(["model", "context"]).size().sort_values(ascending=False, kind="stable")
        where = listing([f"{count:,} of {model} under {context}" for (model, context), count in cells.items()], 3)
        yield f"{blank.sum():,} replies were blank, and count as wrong: {where}."


PART = Part(["nonanswers", "asked"], tables=tables, findings=findings, cautions=cautions)
