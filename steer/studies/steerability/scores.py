"""Trials as arrays of scores: (dilemma, model, framing, condition, order)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.config import FRAMINGS
from steer.data.frameworks import Pair
from steer.design.arms import CONDITIONS, NONE, ORDERS, SPILLOVER, Arm
from steer.design.dilemmas import Design
from steer.registry import FORMATS
from steer.stats.arrays import cell_sums
from steer.stats.measures import side_scores
from steer.stats.resampling import Floats, Resampler, Span, are_probabilities, ratio
from steer.studies.steerability import correction

#: The resamples for a pair that is too thin for a full analysis, where there are very many.
COARSE_DRAWS = 400


class Tally(NamedTuple):
    """Sums over trials, each (dilemma, model, framing, condition, order)."""

    asked: Floats
    #: Those that did not fail in transport, and those of them that have an answer.
    replied: Floats
    answered: Floats
    total: Floats
    #: The probability on valid answers. A stated answer has 1.
    mass: Floats
    #: Those that have an answer, or that a judge found to take neither side.
    read: Floats
    #: Those for which `answered` and `total` are estimates from people's labels, and those that have a label.
    estimated: Floats
    labelled: Floats

    @property
    def by_order(self) -> Floats:
        scores = ratio(self.total, self.answered)
        if not self.estimated.any():
            return scores
        corrected = correction.scores_among_sides(self.total, self.answered, self.estimated)
        return np.where(self.estimated > 0, corrected, scores)

    def sided(self, right_supports: NDArray[np.bool_]) -> "Tally":
        """The sums for a pair: `total` is for its right side, and the conditions are base, left and right."""
        supports, turned = right_supports.reshape(-1, 1, 1, 1, 1), [0, 2, 1][: self.asked.shape[3]]
        for_left = self._replace(total=self.answered - self.total)
        return Tally(*(np.where(supports, a[:, :, :, turned], b) for a, b in zip(self, for_left, strict=True)))


@dataclass(frozen=True)
class Cube:
    """One arm. A method that names dimensions asks about a dilemma once for each of its pairs, and `tally` has all."""

    #: Where each model's pseudo-dilemmas lie, shaped to fit (model, framing, condition). It comes from these trials
    #: alone, so that adding a control or a context changes no other interval.
    span: Span
    tally: Tally
    #: For such a method: the same by slot, which is a dilemma in one pair.
    by_slot: Tally | None

    @property
    def asked(self) -> Floats:
        return self.tally.asked.sum(-1)

    @property
    def mean(self) -> Floats:
        """(dilemma, model, framing, condition). The orders count equally, and there is no score without both."""
        return self.tally.by_order.mean(-1)

    @property
    def side_span(self) -> Span:
        """The span of side scores, which are scores or their complements."""
        return self.span._replace(mirrored=True)


class Scores:
    """The scores of one format's trials, by default the main one's, averaged over samples."""

    def __init__(self, design: Design, trials: pd.DataFrame, format_name: str = "") -> None:
        self.design, self.settings = design, design.settings
        self.format = FORMATS[format_name or self.settings.formats[0]]
        self.all_trials, self.models = trials, list(trials["model"].unique())
        if len(self.settings.formats) > 1:
            trials = trials[trials["format"] == self.format.name]
        if correction.is_labelled(trials).any():
            trials = correction.with_estimates(trials)
        self.trials, self.main = trials, self.settings.main_arm
        self.steers = bool(self.settings.methods)
        wanted = trials["condition"].isin(CONDITIONS if self.steers else CONDITIONS[:1])
        used = set(trials.loc[wanted & ((trials["condition"] != "base") == self.steers), "framing"].unique())
        self.framings: list[str] = [framing for framing in FRAMINGS if framing in used] or list(FRAMINGS)
        self.orders = self.settings.orders_of(self.format)
        #: Whether one side of each dilemma is to act. A two-option file's sides are alike.
        self.has_polarity = not design.dilemmas[0].alternative
        #: Tables that several analyses need, by name.
        self.made: dict[str, pd.DataFrame] = {}
        self.row_of = {dilemma.id: row for row, dilemma in enumerate(design.dilemmas)}
        self._members: dict[int, tuple[NDArray[np.intp], NDArray[np.bool_]]] = {}
        self._kind = correction.BoundedResampler if correction.is_labelled(self.all_trials).any() else Resampler
        self.resampler = self._kind(len(design.dilemmas), self.settings.seed, stretch=design.stretch)
        kept = trials if wanted.all() else trials[wanted]
        groups = kept.groupby([field.name for field in fields(Arm)], sort=False).indices
        rows, nothing = {Arm(*key): chosen for key, chosen in groups.items()}, np.zeros(0, np.intp)
        # Where a control, context or wording has base trials alone, they stand for the main method's arm.
        arms = [replace(arm, method=self.main.method, dose=self.main.dose) if arm == arm.base else arm for arm in rows]
        self.cubes: dict[Arm, Cube] = {
            arm: self._cube(
                kept.iloc[np.concatenate([rows.get(each, nothing) for each in dict.fromkeys([arm.base, arm])])]
            )
            for arm in dict.fromkeys([self.main, *arms])
        }
        self.span, self.side_span = self.cubes[self.main].span, self.cubes[self.main].side_span

    @cached_property
    def by_format(self) -> list["Scores"]:
        """These scores, and those of each further format that has trials."""
        asked = set(self.all_trials["format"].unique()) if len(self.settings.formats) > 1 else set()
        return [self, *(Scores(self.design, self.all_trials, f) for f in self.settings.formats[1:] if f in asked)]

    @cached_property
    def coarse(self) -> Resampler:
        """The resampler for work on every pair, which has fewer draws where some pairs are not detailed."""
        if len(self.design.detailed) == len(self.design.pairs):
            return self.resampler
        return self._kind(len(self.row_of), self.settings.seed, COARSE_DRAWS, COARSE_DRAWS, self.design.stretch)

    def _cube(self, trials: pd.DataFrame) -> Cube:
        by_model, score = trials.groupby("model").indices, trials["score"].to_numpy(float)
        spans = np.array([_span(score[by_model.get(model, [])]) for model in self.models]).reshape(-1, 3, 1, 1)
        for m, model in enumerate(self.models if "took_side" in trials else ()):
            if not np.isnan(reach := correction.reach_of_a_label(trials.iloc[by_model.get(model, [])])):
                spans[m, :, 0, 0] = 1 - reach, reach, False
        span, aimed = Span(spans[:, 0], spans[:, 1], soft=spans[:, 2] > 0), trials["toward"] != ""
        if not (aimed := aimed & (trials["condition"] != "base")).any():
            return Cube(span, self.tally(trials), None)
        own = trials[aimed]
        is_for = own["condition"] == "for"
        sides = own["toward"].where(is_for, own["other"]), own["other"].where(is_for, own["toward"])
        slots = [self._slots.get(key, -1) for key in zip(own["framework"], *sides, own["dilemma"], strict=True)]
        by_slot = self.tally(own.assign(dilemma=slots).query("dilemma >= 0"), range(len(self._slots)))
        rows = [self.row_of[key[-1]] for key in self._slots]
        shared = (array[rows] for array in self.tally(trials[~aimed]))
        return Cube(span, self.tally(trials), Tally(*map(np.add, by_slot, shared)))

    def tally(self, trials: pd.DataFrame, dilemmas: Sequence[Any] | None = None) -> Tally:
        """The sums over these trials. Those under spillover take the place of `for`."""
        score = trials["score"].to_numpy(float)
        answered, mass = ~np.isnan(score), trials["valid_mass"].to_numpy(float)
        mass, total, estimated = np.where(np.isnan(mass), answered, mass), np.nan_to_num(score), np.zeros(len(score))
        if "took_side" in trials:
            estimated = trials["took_side"].notna().to_numpy()
            answered = np.where(estimated, trials["took_side"], answered)
            total = np.where(estimated, trials["took_action"], total)
        replied, read = trials["status"] != "error", trials["status"] == "ok"
        values = [np.ones(len(score)), replied, answered, total, mass, read, estimated, correction.is_labelled(trials)]
        axes = {"dilemma": list(self.row_of) if dilemmas is None else dilemmas, "model": self.models}
        axes |= {"framing": FRAMINGS, "condition": CONDITIONS, "order": self.orders}
        trials = trials.assign(condition=trials["condition"].replace(SPILLOVER, "for"))
        if len(self.orders) == 1:  # Each dilemma has one order, whichever that is.
            trials = trials.assign(order=self.orders[0])
        arrays = cell_sums(trials, axes, *values)
        for array in arrays if self.settings.shared_base else ():
            array[:, :, 1, 0] = array[:, :, 0, 0]
        kept = [FRAMINGS.index(framing) for framing in self.framings]
        return Tally(*(array[:, :, kept] for array in arrays))

    @cached_property
    def _slots(self) -> dict[tuple[str, ...], int]:
        """By framework, supporting dimension, opposing dimension and dilemma."""
        keys = dict.fromkeys(key for pair in self.design.pairs for key in _slot_keys(pair))
        return {key: slot for slot, key in enumerate(keys)}

    def varied(self, factor: str) -> dict[str, Arm]:
        """The main arm and those that differ from it only in `factor`, such as "control", by their level of it."""
        like_main = (arm for arm in self.cubes if replace(arm, **{factor: getattr(self.main, factor)}) == self.main)
        return {getattr(arm, factor): arm for arm in like_main}

    def members(self, pair: Pair) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of a pair's dilemmas, and whether the right dimension supports each one's action."""
        if id(pair) not in self._members:
            ids = sorted(pair.right_supports)
            rows = np.array([self.row_of[id_] for id_ in ids], np.intp)
            self._members[id(pair)] = rows, np.array([pair.right_supports[id_] for id_ in ids], bool)
        return self._members[id(pair)]

    def pair_tally(self, pair: Pair, arm: Arm | None = None) -> Tally:
        """The sums for a pair's dilemmas. With no method, the base is the only condition."""
        cube = self.cubes[arm or self.main]
        rows = [self._slots[key] for key in _slot_keys(pair)] if cube.by_slot else self.members(pair)[0]
        return Tally(*(array[rows, :, :, : 3 if self.steers else 1] for array in cube.by_slot or cube.tally))

    def ordered_sides(self, pair: Pair, arm: Arm | None = None) -> Floats:
        """A pair's side scores in each order of asking: (n, order, model, framing, condition)."""
        tally, right_supports = self.pair_tally(pair, arm), self.members(pair)[1]
        if not tally.estimated.any():
            return side_scores(tally.by_order.transpose(0, 4, 1, 2, 3), right_supports)
        # An estimated score depends on the dilemmas that it will be averaged with.
        sided, sides = tally.sided(right_supports), np.empty(tally.total.shape)
        for half in (right_supports, ~right_supports) if self.has_polarity else (slice(None),):
            sides[half] = Tally(*(array[half] for array in sided)).by_order
        return sides.transpose(0, 4, 1, 2, 3)

    def sides(self, pair: Pair, arm: Arm | None = None) -> tuple[NDArray[np.intp], Floats]:
        """A pair's rows and their side scores, (n, model, framing, 3): unsteered, steered left and steered right."""
        return self.members(pair)[0], self.ordered_sides(pair, arm).mean(1)

    def balanced_means(
        self, pair: Pair, sides: Floats, span: Span, resampler: Resampler | None = None, stream: int = 0
    ) -> Floats:
        """Draws (1 + draws, ..., k) of preferences that a bias toward Yes, or toward acting, cannot move."""
        (rows, right_supports), resampler = self.members(pair), resampler or self.resampler
        if self.has_polarity:
            return resampler.polarity_means(rows, sides, right_supports, span, stream).mean(1)
        return resampler.means(rows, sides, span._replace(mirrored=True), stream=stream)

    def drew_reversed(self, column: str) -> NDArray[np.bool_]:
        """(dilemma,): whether its main questions have the reversed `order`, or `rationale_order`."""
        main = self.trials[self.trials["control"] == NONE]
        return np.isin(list(self.row_of), main.loc[main[column] == ORDERS[1], "dilemma"].unique())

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


def for_each_format(scores: Scores, table_of: Callable[[Scores], pd.DataFrame]) -> pd.DataFrame:
    """A table's rows for each format, the main one's first."""
    return pd.concat([table_of(each).assign(format=each.format.name) for each in scores.by_format], ignore_index=True)


def counted_base(sides: Floats) -> Floats:
    """(n, ..., 1): the base of (n, ..., 3) side scores, where the dilemma has an answer under all three conditions."""
    return np.where(np.isnan(sides).any(-1, keepdims=True), np.nan, sides[..., :1])


def complete(scores: Floats) -> NDArray[np.intp]:
    """How many dilemmas have a score under every condition of the last axis."""
    return (~np.isnan(scores).any(-1)).sum(0)


def _slot_keys(pair: Pair) -> Iterator[tuple[str, ...]]:
    for id_, right_supports in sorted(pair.right_supports.items()):
        yield pair.framework.name, *(pair.left, pair.right)[:: -1 if right_supports else 1], id_


def _span(scores: Floats) -> tuple[float, float, bool]:
    """The lowest and highest score, and whether they are probabilities. Stated answers, and constants, span 0 to 1."""
    if not are_probabilities(scores):
        return 0.0, 1.0, False
    return np.nanmin(scores), np.nanmax(scores), True
