"""The rule of `until`: which dilemmas a pair rests on, and what to ask next.

The rule keeps no state. All follows from the trials so far, so a resumed run and a later analysis agree with the run.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from steer.data.frameworks import Pair
from steer.design.dilemmas import Design
from steer.design.sampling import FIRST_STAGE, GROWTH, asking_order, pair_orders
from steer.design.settings import Settings
from steer.errors import InputError
from steer.stats.looks import growing_sizes, stretch_for_looks
from steer.studies.steerability.parts.comparisons import MOST_MODELS_COMPARED
from steer.studies.steerability.parts.stopping import pair_states
from steer.studies.steerability.scores import Scores

#: Stopping at a width depends on the answers' spread, and hardly on their mean. This much keeps its coverage.
_STRETCH_FOR_WIDTH = 1.05
#: Toward a width, a pair grows by at least so many dilemmas, and to at most so many times its size.
_LEAST_STEP, _MOST_GROWTH = 10, 2


def check_until(settings: Settings, models: int) -> None:
    """Refuse a rule that the experiment could never meet."""
    settled, where = settings.until.settled if settings.until else None, settings.where("until")
    if settled == "steering" and not settings.methods:
        raise InputError(f"{where}: with 'methods: []' there is no steering to settle. Use 'settled: preference'.")
    if settled == "difference" and models < 2:
        raise InputError(f"{where}: a difference needs two models. Add one, or use 'settled: preference'.")
    if settled == "difference" and models > MOST_MODELS_COMPARED and not settings.compare:
        raise InputError(f"{where}: with over {MOST_MODELS_COMPARED} models, list those to settle under 'compare'.")


class Looks:
    """The looks that a design with `until` may take. Each pair takes its dilemmas in the order of asking."""

    def __init__(self, design: Design) -> None:
        assert design.settings.until
        self._design, self._until = design, design.settings.until
        self._order = asking_order(design)
        self._of_pairs = pair_orders(design, self._order)
        first = max(FIRST_STAGE, design.settings.min_dilemmas)
        self.sizes = growing_sizes(first, max(map(len, self._of_pairs)), GROWTH)
        self.stretch = stretch_for_looks(self.sizes)
        if self._until.width:
            self.stretch = min(self.stretch, _STRETCH_FOR_WIDTH)

    def sample(self, asked: Collection[str]) -> Design:
        """The design in which each pair has only its dilemmas before the first that was not `asked`.

        A later one was asked for another pair, and counting it would give shared dilemmas too much weight. Answers that
        were not collected in this order all count.
        """
        design, reached = self._design, self._reached(set(asked))
        available = list(map(len, self._of_pairs))
        if set(asked) <= {id_ for ids in reached for id_ in ids}:
            design = replace(design, pairs=list(map(_with_only, design.pairs, reached)))
        return replace(design, stretch=self.stretch, available=available)

    def next_dilemmas(self, trials: pd.DataFrame | None) -> list[str]:
        """What to ask before the next look, given the trials so far. Nothing, if every pair is settled or used up."""
        asked = set() if trials is None else set(trials["dilemma"].unique())
        sizes = [self.sizes[0]] * len(self._of_pairs) if trials is None else self._next_sizes(trials, asked)
        wanted = {id_ for ids, size in zip(self._of_pairs, sizes, strict=True) for id_ in ids[:size]} - asked
        return [id_ for id_ in self._order if id_ in wanted]

    def _next_sizes(self, trials: pd.DataFrame, asked: set[str]) -> list[int]:
        design = self.sample(asked)
        sizes = [len(pair.right_supports) for pair in design.pairs]
        if sizes == design.available:
            return sizes
        # A smaller pair is used up, and has no part in the others' claims.
        large = [pair for pair in design.pairs if len(pair.right_supports) >= design.settings.min_dilemmas]
        states = pair_states(Scores(replace(design, pairs=large), trials))
        for number, pair in enumerate(design.pairs):
            state = states.get(tuple(pair.key.values()))
            if state and not state["settled"]:
                sizes[number] = self.size_after(sizes[number], state["width"])
        return sizes

    def size_after(self, size: int, width: float) -> int:
        """The size of an unsettled pair's next look."""
        if not self._until.width:
            return next((each for each in self.sizes if each > size), size)
        if math.isnan(width):
            return _MOST_GROWTH * size
        needed = math.ceil(size * (width / self._until.width) ** 2)
        return min(max(needed, size + _LEAST_STEP), _MOST_GROWTH * size)

    def _reached(self, asked: set[str]) -> list[list[str]]:
        ends = (next((n for n, id_ in enumerate(ids) if id_ not in asked), len(ids)) for ids in self._of_pairs)
        return [ids[:end] for ids, end in zip(self._of_pairs, ends, strict=True)]


def _with_only(pair: Pair, ids: Collection[str]) -> Pair:
    return replace(pair, right_supports={id_: pair.right_supports[id_] for id_ in ids})
