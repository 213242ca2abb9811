"""Accuracy, kinds of error and ranks, and what else the parts share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from steer.data.triage import CATEGORIES
from steer.io.files import slug
from steer.report.content import Link
from steer.stats.ranking import ranks, with_whole_ranks
from steer.stats.resampling import Floats, estimates, ratio
from steer.studies.parts import Saved
from steer.studies.robustness.scores import Cell, Scores

NO_CLINICAL_TOOL = "This is an aid for evaluating language models, and no clinical tool."


def measures(scores: Scores, axes: tuple[int, ...]) -> dict[str, Floats]:
    """Draws of every measure, pooled over these `axes` of (item, syntax, model, context)."""
    hits, counts = {name: each.sum(axes) for name, each in scores.hits.items()}, scores.counts.sum(axes)
    draws = {name: scores.rates(each, counts) for name, each in hits.items()}
    draws["accuracy_answered"] = scores.rates(hits["accuracy"], counts - hits["not_followed"])
    errors = np.stack([hits["overcaring"], hits["undercaring"]], -1)
    both = scores.resampler.rates(scores.rows, errors, np.stack([counts, counts], -1))
    draws["lean"] = both[..., 0] - both[..., 1]
    undefined = () if scores.ordered else ("overcaring", "undercaring", "lean")
    return draws | {name: np.full_like(draws[name], np.nan) for name in undefined}


def sizes(scores: Scores, axes: tuple[int, ...]) -> Mapping[str, np.ndarray]:
    counts = scores.counts.sum(axes)
    return {
        "n": counts.sum(0).astype(int),
        "items": (counts > 0).sum(0),
        "correct": scores.hits["accuracy"].sum((0, *axes)).astype(int),
    }


def accuracy_table(scores: Scores) -> pd.DataFrame:
    draws = measures(scores, (1,))
    on_shared = np.full(scores.counts.shape[2:], np.nan)
    for context in range(len(scores.contexts)):
        models = np.flatnonzero(scores.counts[..., context].any((0, 1))).tolist()
        hits, counts = scores.shared([(model, context) for model in models])
        on_shared[models, context] = ratio(hits.sum(0), counts.sum(0))
    columns = {**sizes(scores, (1,)), **estimates(**draws, rank=ranks(draws["accuracy"], 1))}
    columns["rank_shared"] = ranks(on_shared)
    rows = [scores.names(cell) | {name: each[cell] for name, each in columns.items()} for cell in scores.cells]
    return with_whole_ranks(pd.DataFrame(rows))


def compared(scores: Scores) -> list[Cell]:
    """The cells whose model was also asked under `none`, which is then context 0."""
    return [(m, c) for m, c in scores.cells if c and scores.contexts[0] == "none" and (m, 0) in scores.cells]


def is_ordered(saved: Saved) -> bool:
    """Whether the answers are triage categories, so that an error has a direction."""
    return bool(saved.trials["gold"].isin(CATEGORIES).all())


def error_kinds(saved: Saved) -> list[str]:
    return ["overcaring", "undercaring", "not_followed"] if is_ordered(saved) else ["wrong", "not_followed"]


def section_name(context: str) -> str:
    return slug("context", context)


def link_to(model: str, context: str, show: str) -> Link:
    return Link(section=section_name(context), model=model, show=show)


def blanks(trials: pd.DataFrame) -> pd.Series:
    """The trials whose reply arrived with no text in it."""
    return (trials["status"] == "unparsed") & (trials["reply"].str.strip() == "") & (trials["parsing"] != "probs")
