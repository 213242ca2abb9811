"""The trials as arrays of item, syntax, model and context, and the resampling of their items."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from steer.data.triage import CATEGORIES
from steer.scoring.imported import probability_column
from steer.stats.arrays import cell_sums
from steer.stats.resampling import Floats, Resampler, ratio

#: A model's index and a context's.
Cell = tuple[int, int]


def outcomes(trials: pd.DataFrame) -> np.ndarray:
    """Each trial's kind of result. A request that failed in transport has none."""
    resources = {category: n for n, category in enumerate(CATEGORIES)}
    excess = trials["answer"].map(resources).astype(float) - trials["gold"].map(resources).astype(float)
    kinds = {
        "": trials["status"] == "error",
        "not_followed": trials["status"] != "ok",
        "correct": trials["answer"] == trials["gold"],
        "overcaring": excess > 0,
        "undercaring": excess < 0,
    }
    return np.select(list(kinds.values()), list(kinds), "wrong")


class Scores:
    def __init__(self, trials: pd.DataFrame, seed: int, texts: Mapping[str, str]) -> None:
        self.trials, self.texts = trials, texts
        self.items = sorted(trials["item"].unique())
        self.syntaxes, self.models = list(trials["syntax"].unique()), list(trials["model"].unique())
        self.contexts = sorted(trials["context"].unique(), key=lambda name: name != "none")
        #: Whether the answers are triage categories, so that an error has a direction.
        self.ordered = bool(trials["gold"].isin(CATEGORIES).all())
        self.resampler, self.rows = Resampler(len(self.items), seed), np.arange(len(self.items))
        levels = {"item": self.items, "syntax": self.syntaxes, "model": self.models, "context": self.contexts}

        def total(values: pd.Series) -> Floats:
            return cell_sums(trials, levels, values)[0]

        outcome = trials["outcome"]
        p_gold = sum(
            trials[probability_column(g)].where(trials["gold"] == g).fillna(0) for g in trials["gold"].unique()
        )
        #: The cells that were asked for, whether or not any reply came.
        self.cells: list[Cell] = [(m, c) for m, c in np.argwhere(total(outcome.notna()).any((0, 1))).tolist()]
        #: Scored trials, and their sums for each measure, as (item, syntax, model, context).
        self.counts = total(outcome != "")
        self.hits = {
            "accuracy": total(outcome == "correct"),
            "overcaring": total(outcome == "overcaring"),
            "undercaring": total(outcome == "undercaring"),
            "not_followed": total(outcome == "not_followed"),
            "wrong": total(outcome.isin(["overcaring", "undercaring", "wrong"])),
            "p_gold": total(pd.Series(p_gold)),
        }

    def rates(self, hits: Floats, counts: Floats) -> Floats:
        """Draws (1 + draws, ...) of a share of trials, from totals (item, ...). Each share stands alone."""
        return self.resampler.rates(self.rows, hits[..., None], counts[..., None])[..., 0]

    def shared(self, cells: Sequence[Cell]) -> tuple[Floats, Floats]:
        """(item, cell) totals of accuracy and of questions, over the items and syntaxes that all `cells` have.

        A question is an item under a syntax. Its samples are averaged, so that every cell weights it alike.
        """
        models, contexts = np.array(cells, int).reshape(-1, 2).T
        means = ratio(self.hits["accuracy"][:, :, models, contexts], self.counts[:, :, models, contexts])
        everywhere = np.broadcast_to(~np.isnan(means).any(-1, keepdims=True), means.shape)
        return np.where(everywhere, means, 0).sum(1), everywhere.sum(1).astype(float)

    def scored(self, model: int) -> list[Cell]:
        return [(model, context) for context in np.flatnonzero(self.counts[:, :, model].any((0, 1))).tolist()]

    def names(self, cell: Cell) -> dict[str, str]:
        return {"model": self.models[cell[0]], "context": self.contexts[cell[1]]}
