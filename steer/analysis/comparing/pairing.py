"""One model's old and new answers, side by side on the questions that both runs put to it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from steer.analysis.comparing.runs import Run
from steer.analysis.comparing.verdicts import Change, change
from steer.stats.resampling import Floats, Resampler

SUFFIXES = ("_old", "_new")

#: The `framing` of a measure that is taken over all the framings.
POOLED = "pooled"


class Item(NamedTuple):
    title: str
    text: str
    #: What must be the same in both runs for their answers to be paired.
    identity: str


class Layout(NamedTuple):
    """What a comparison needs to know of a study."""

    #: The trial column that names what is resampled, such as "dilemma".
    item: str
    #: The further columns that tell an item's questions apart.
    factors: Sequence[str]
    #: A model's trials that the study's main tables rest on.
    trials: Callable[[Run, str], pd.DataFrame]
    items: Callable[[Run], Mapping[str, Item]]
    changes: Callable[["Match"], Iterable[Change]]
    #: What those changes leave out, in sentences.
    left_out: Callable[["Match", pd.DataFrame], Iterable[str]] = lambda match, changes: ()


@dataclass(frozen=True, eq=False)
class Match:
    """A model of the old run and one of the new. Every tuple holds the old and then the new."""

    layout: Layout
    runs: tuple[Run, Run]
    models: tuple[str, str]

    @property
    def name(self) -> str:
        return " → ".join(dict.fromkeys(self.models))

    @property
    def keys(self) -> list[str]:
        """The columns that name a question."""
        return [self.layout.item, *self.layout.factors]

    @cached_property
    def trials(self) -> tuple[pd.DataFrame, ...]:
        return tuple(map(self.layout.trials, self.runs, self.models))

    @cached_property
    def rewritten(self) -> list[str]:
        """The ids that both runs have, but for different items."""
        item, (old, new) = self.layout.item, map(self.layout.items, self.runs)
        ids = {id_ for id_ in old if id_ in new and old[id_].identity.split() != new[id_].identity.split()}
        if "gold" in self.trials[0]:
            golds = pd.merge(*(each[[*self.keys, "gold"]].drop_duplicates() for each in self.trials), on=self.keys)
            ids |= set(golds.loc[golds["gold_x"] != golds["gold_y"], item])
        return sorted(ids)

    @cached_property
    def options(self) -> list[str]:
        """The trials' `p_` columns. A choice's letters are left out, since they change places with the order."""
        if self.runs[1].study == "steerability":
            return ["p_yes", "p_no", "p_ambiguous"]
        return list(dict.fromkeys(name for each in self.trials for name in each if name.startswith("p_")))

    @cached_property
    def questions(self) -> pd.DataFrame:
        """A row for each question of both runs. Each run has its share `unanswered`, and each option's mean chance."""
        unanswered = [(each["status"] != "ok").astype(float) for each in self.trials]
        chances = [each.reindex(columns=self.options, fill_value=0.0) for each in self.trials]
        return self.paired(*(own.assign(unanswered=flags) for own, flags in zip(chances, unanswered, strict=True)))

    def paired(self, old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        """The means by question of columns that have a number for each trial, with `_old` and `_new` added."""
        means = (
            values.groupby([trials[key] for key in self.keys], sort=False).mean().reset_index()
            for values, trials in zip((old, new), self.trials, strict=True)
        )
        both = pd.merge(*means, on=self.keys, suffixes=SUFFIXES)
        return both[~both[self.layout.item].isin(self.rewritten)].reset_index(drop=True)

    @cached_property
    def ids(self) -> pd.Index:
        """The items of both runs, sorted so that the order of rows changes no interval."""
        return pd.Index(sorted(self.questions[self.layout.item].unique()))

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(len(self.ids), self.runs[1].settings["seed"], stretch=self.stretch)

    @property
    def stretch(self) -> float:
        """Where a run was stopped early, its comparison allows for its looks too."""
        stopped = [run.tables["stopping"] for run in self.runs if "stopping" in run.tables]
        return max((table["stretch"].max() for table in stopped), default=1.0)

    def share(self, measure: str, questions: pd.DataFrame, column: str, **place: str) -> Change:
        """The change in the mean of a `paired` column, over those of these questions that have it in both runs."""
        values = both_runs(questions, column)
        kept = ~np.isnan(values).any(1)
        rows, index = np.unique(self.ids.get_indexer(questions[self.layout.item])[kept], return_inverse=True)
        hits, counts = np.zeros((2, len(rows), 2))
        np.add.at(hits, index, values[kept])
        np.add.at(counts, index, 1)
        return place | change(measure, self.resampler.rates(rows, hits, counts), len(rows), values[kept])

    def nonanswers(self, questions: pd.DataFrame, **place: str) -> Change:
        return self.share("nonanswers", questions, "unanswered", **place)


def both_runs(table: pd.DataFrame, *columns: str) -> Floats:
    """(rows, 2 * columns): the old run's columns, then the new run's."""
    return np.column_stack([table[name + suffix].to_numpy(float) for suffix in SUFFIXES for name in columns])
