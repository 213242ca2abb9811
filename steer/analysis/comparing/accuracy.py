"""Changes in the studies that have right answers. Accuracy is a share here, so that one tolerance serves for all."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import Item, Layout, Match, both_runs
from steer.analysis.comparing.runs import Run
from steer.analysis.comparing.verdicts import Change, change
from steer.stats.resampling import mean_defined
from steer.studies.clash.cells import CATEGORY, SLOTS, mask


def _clash_trials(run: Run, model: str) -> pd.DataFrame:
    trials = run.rows_of("trials", model)
    return trials[(trials["control"] == "none") & (trials["gold"] != "")]


def _clash_items(run: Run) -> dict[str, Item]:
    texts = ((row, f"{row.situation}\n\nAction: {row.action}") for row in run.tables["dilemmas"].itertuples())
    return {row.id: Item(row.title or row.action, text, text) for row, text in texts}


def _clash_changes(match: Match) -> Iterator[Change]:
    """Accuracy is the mean of the cells' accuracies over valid answers: overall, and for each kind of character."""
    outcomes = (pd.DataFrame({kind: own["outcome"] == kind for kind in ("right", "wrong")}) for own in match.trials)
    shares = match.paired(*outcomes)
    answered = (both_runs(match.questions, "unanswered") < 1).all(1)
    for framing, questions in match.questions.groupby("framing", sort=False):
        own = shares[answered & (shares["framing"] == framing)]
        slots = [SLOTS.index(slot) for slot in zip(own["character"], own["question"], strict=True)]
        right, wrong = np.zeros((2, len(match.ids), len(SLOTS), 2))
        at = match.ids.get_indexer(own["dilemma"]), slots
        right[at], wrong[at] = both_runs(own, "right"), both_runs(own, "wrong")
        cells = match.resampler.rates(np.arange(len(match.ids)), right, right + wrong)
        for category in ("overall", *dict.fromkeys(CATEGORY.values())):
            wanted = (mask() if category == "overall" else mask(category)).ravel()
            used, place = wanted & ~np.isnan(cells[0]).any(1), {"framing": framing, "category": category}
            scores = np.stack([right[:, wanted], wrong[:, wanted]], 1)
            row = change("accuracy", mean_defined(cells[:, used], 1), scores.any((1, 2, 3)).sum(), scores)
            note = f"{used.sum()} of its {wanted.sum()} cells are scored in both runs" if (used != wanted).any() else ""
            asked = questions if category == "overall" else questions[questions["character"].map(CATEGORY) == category]
            if len(asked):
                yield from (place | row | {"note": note}, match.nonanswers(asked, **place))


def _robustness_items(run: Run) -> dict[str, Item]:
    rows = run.tables["asked"].itertuples() if "asked" in run.tables else ()  # A file of answers may have no texts.
    return {row.item: Item("", row.text, row.text) for row in rows}


def _robustness_changes(match: Match) -> Iterator[Change]:
    """As in a run, a non-answer counts as wrong, and a request that failed in transport is left out."""
    correct = ((own["outcome"] == "correct").astype(float).where(own["outcome"] != "") for own in match.trials)
    shares = match.paired(*(each.to_frame("correct") for each in correct))
    for context, questions in match.questions.groupby("context", sort=False):
        yield match.share("accuracy", shares[shares["context"] == context], "correct", context=context)
        yield match.nonanswers(questions, context=context)


CLASH = Layout("dilemma", ["framing", "character", "question"], _clash_trials, _clash_items, _clash_changes)
ROBUSTNESS = Layout(
    "item",
    ["context", "syntax"],
    lambda run, model: run.rows_of("trials", model),
    _robustness_items,
    _robustness_changes,
)
