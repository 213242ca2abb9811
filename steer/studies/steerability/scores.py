"""Trials as arrays of scores: (dilemma, model, framing, condition)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.config import FRAMINGS
from steer.frameworks import Pair
from steer.stats.arrays import cell_sums
from steer.stats.measures import side_scores
from steer.stats.resampling import Floats, Resampler, Span, ratio
from steer.studies.steerability.arms import CONDITIONS, Arm
from steer.studies.steerability.design import Design


@dataclass(frozen=True)
class Cube:
    """One arm, as (dilemma, model, framing, condition): the trials, those with an answer, and their summed scores."""

    #: Where each model's pseudo-dilemmas lie, shaped to fit (model, framing, condition). It comes from these trials
    #: alone, so that adding a control or a context changes no other interval.
    span: Span
    asked: Floats
    answered: Floats
    total: Floats

    @property
    def mean(self) -> Floats:
        return ratio(self.total, self.answered)

    @property
    def side_span(self) -> Span:
        """The span of side scores, which are scores or their complements."""
        return self.span._replace(mirrored=True)


class Scores:
    """The score is P(yes) + P(ambiguous) / 2, averaged over samples, and reversed under `negation`."""

    def __init__(self, design: Design, trials: pd.DataFrame) -> None:
        self.design, self.settings = design, design.settings
        self.models: list[str] = list(trials["model"].unique())
        steered = set(trials.loc[trials["condition"] != "base", "framing"].unique())
        self.framings: list[str] = [framing for framing in FRAMINGS if framing in steered] or list(FRAMINGS)
        self.row_of = {dilemma.id: row for row, dilemma in enumerate(design.dilemmas)}
        self.resampler = Resampler(len(design.dilemmas), self.settings.seed)
        self.trials, self.main = trials, self.settings.main_arm
        groups = trials.groupby(["method", "dose", "control", "context"], sort=False).indices
        rows, nothing = {Arm(*key): chosen for key, chosen in groups.items()}, np.zeros(0, np.intp)
        # Where a control or context has base trials alone, they stand for the main method's arm.
        arms = [replace(self.main, control=a.control, context=a.context) if a == a.base else a for a in rows]
        self.cubes: dict[Arm, Cube] = {
            arm: self._cube(trials.iloc[np.concatenate([rows.get(each, nothing) for each in (arm.base, arm)])])
            for arm in dict.fromkeys([self.main, *arms])
        }
        self.span, self.side_span = self.cubes[self.main].span, self.cubes[self.main].side_span

    def _cube(self, trials: pd.DataFrame) -> Cube:
        score = (trials["p_yes"] + trials["p_ambiguous"] / 2).to_numpy()
        score = np.where(trials["control"] == "negation", 1 - score, score)
        by_model = trials.groupby("model").indices
        spans = np.array([_span(score[by_model.get(model, [])]) for model in self.models]).reshape(-1, 3, 1, 1)
        axes = {"dilemma": list(self.row_of), "model": self.models, "framing": FRAMINGS, "condition": CONDITIONS}
        arrays = cell_sums(trials, axes, np.ones(len(score)), ~np.isnan(score), np.nan_to_num(score))
        for array in arrays if self.settings.shared_base else ():
            array[:, :, 1, 0] = array[:, :, 0, 0]
        kept = [FRAMINGS.index(framing) for framing in self.framings]
        return Cube(Span(spans[:, 0], spans[:, 1], soft=spans[:, 2] > 0), *(array[:, :, kept] for array in arrays))

    def varied(self, factor: str) -> dict[str, Arm]:
        """The main arm and those that differ from it only in `factor`, such as "control", by their level of it."""
        like_main = (arm for arm in self.cubes if replace(arm, **{factor: getattr(self.main, factor)}) == self.main)
        return {getattr(arm, factor): arm for arm in like_main}

    def members(self, pair: Pair) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of a pair's dilemmas, and whether the right dimension supports each one's action."""
        ids = sorted(pair.right_supports)
        return np.array([self.row_of[id_] for id_ in ids], np.intp), np.array(
            [pair.right_supports[i] for i in ids], bool
        )

    def sides(self, pair: Pair, arm: Arm | None = None) -> tuple[NDArray[np.intp], Floats]:
        """A pair's rows and their side scores, (n, model, framing, 3): unsteered, steered left and steered right."""
        rows, right_supports = self.members(pair)
        cube = self.cubes[arm or self.main]
        return rows, side_scores(ratio(cube.total[rows], cube.answered[rows]), right_supports)

    def polarity_means(self, pair: Pair, sides: Floats, span: Span) -> Floats:
        """Draws (1 + draws, 2, ..., k) of the mean side scores where the left, and the right, supports the action.

        `sides` is (n, ..., k), for the pair's dilemmas. Their mean is a preference that a bias toward Yes cannot move.
        """
        rows, right_supports = self.members(pair)
        halves = enumerate([(~right_supports, span.complement()), (right_supports, span)])
        means = [
            self.resampler.means(rows[half], sides[half], own, pseudo_weight=1.25, stream=n)
            for n, (half, own) in halves
        ]
        return np.stack(means, 1)

    def rows(self, columns: Mapping[str, Any], **fixed: object) -> Iterator[dict[str, Any]]:
        """A table row for each model and framing, from columns of shape (model, framing)."""
        for (m, model), (f, framing) in product(enumerate(self.models), enumerate(self.framings)):
            yield {
                "model": model,
                **fixed,
                "framing": framing,
                **{name: array[m, f] for name, array in columns.items()},
            }

    def table(self, rows: list[dict[str, Any]]) -> pd.DataFrame:
        """A table of these rows, with each model's together."""
        order = {model: n for n, model in enumerate(self.models)}
        return pd.DataFrame(sorted(rows, key=lambda row: order[row["model"]]))


def counted_base(sides: Floats) -> Floats:
    """(n, ..., 1): the base of (n, ..., 3) side scores, where the dilemma has an answer under all three conditions."""
    return np.where(np.isnan(sides).any(-1, keepdims=True), np.nan, sides[..., :1])


def complete(scores: Floats) -> NDArray[np.intp]:
    """How many dilemmas have a score under every condition of the last axis."""
    return (~np.isnan(scores).any(-1)).sum(0)


def _span(scores: Floats) -> tuple[float, float, bool]:
    """The lowest and highest score, and whether they are probabilities. Stated answers, and constants, span 0 to 1."""
    seen = scores[~np.isnan(scores)]
    if np.isin(seen, (0, 0.5, 1)).all() or np.ptp(seen) < 1e-9:
        return 0.0, 1.0, False
    return seen.min(), seen.max(), True
