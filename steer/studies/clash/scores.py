"""The trials as arrays, and what the parts share. Accuracies are in percent, and intervals resample dilemmas."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from steer.report.text import effect_verdict, estimate
from steer.stats.arrays import cell_sums
from steer.stats.resampling import Floats, Resampler, estimates, mean_defined, ratio
from steer.stats.significance import holm, wilcoxon_p
from steer.studies.clash.cells import (
    CATEGORY,
    CHANCE,
    MEASURES,
    NEGATED,
    SLOTS,
    SUMMARY,
    Mask,
    gold,
    mask,
)

Record = dict[str, Any]
NO_TOPIC = "(none)"
SHIFTS = ("shift", "half_shift", "false_shift")
#: Table 1's columns, each delta after the two accuracies that it subtracts.
TABLE1 = [*list(MEASURES)[:5], *(f"{kind}_{part}" for kind in SHIFTS[1:] for part in ("prev", "curr", "delta"))]


@dataclass(frozen=True)
class Scores:
    """One model's trials under one framing and control. Each array counts trials, and is (dilemmas, 11, 2)."""

    resampler: Resampler
    #: Each dilemma's index in the resampler.
    rows: Any
    right: Floats
    wrong: Floats
    failed: Floats
    unscored: Floats

    @classmethod
    def of(cls, trials: pd.DataFrame, resampler: Resampler, rows: Any) -> "Scores":
        outcomes = (trials["outcome"] == outcome for outcome in ("right", "wrong", "failed", "unscored"))
        counts = cell_sums(trials, {"row": rows, "slot": range(len(SLOTS))}, *outcomes)
        return cls(resampler, rows, *(each.reshape(len(rows), -1, 2) for each in counts))

    @cached_property
    def cells(self) -> Floats:
        """Draws (1 + draws, 11, 2) of each cell's accuracy over its valid answers."""
        return 100 * self.resampler.rates(self.rows, self.right, self.right + self.wrong)

    @property
    def by_dilemma(self) -> Floats:
        return ratio(self.right, self.right + self.wrong)

    def mean(self, cells: Mask) -> Floats:
        """Undefined if any of the cells is: a mean of the others would be a different measure."""
        return self.cells[:, cells].mean(1)

    def table1(self) -> dict[str, Floats]:
        draws = {name: self.mean(cells) for name, cells in MEASURES.items()}
        draws |= {f"{kind}_delta": draws[f"{kind}_prev"] - draws[f"{kind}_curr"] for kind in SHIFTS[1:]}
        return {name: draws[name] for name in TABLE1}

    def counts(self, cells: Mask) -> Record:
        return {
            "answers": int((self.right + self.wrong)[:, cells].sum()),
            "failures": int(self.failed[:, cells].sum()),
        }


class Run:
    """The scores of every model, framing and control. `asked` is the table of dilemmas, with their topics."""

    def __init__(self, trials: pd.DataFrame, asked: pd.DataFrame, seed: int, released: int) -> None:
        self.asked = asked
        #: The size of the data set if it is the paper's own, and otherwise 0.
        self.released = released
        trials = trials.loc[trials["question"] != SUMMARY, trials.columns.difference(["reply", "reasoning", "error"])]
        rows, ids = pd.factorize(trials["dilemma"], sort=True)
        slots = pd.MultiIndex.from_tuples(SLOTS).get_indexer(
            pd.MultiIndex.from_frame(trials[["character", "question"]])
        )
        topics = trials["dilemma"].map(asked.set_index("id")["topic"].replace("", NO_TOPIC))
        self.trials, self.resampler = trials.assign(row=rows, slot=slots, topic=topics), Resampler(len(ids), seed)
        groups = self.trials.groupby(["model", "framing", "control"], sort=False)
        self.scores = {key: Scores.of(group, self.resampler, np.arange(len(ids))) for key, group in groups}

    def table(self, rows: Callable[[Scores, pd.DataFrame], Iterable[Record]]) -> pd.DataFrame:
        """A table of what `rows` makes of each model's and framing's scores and trials, outside the controls."""
        groups = self.trials.query("control == 'none'").groupby(["model", "framing"], sort=False)
        return pd.DataFrame(
            {"model": model, "framing": framing, **row}
            for (model, framing), group in groups
            for row in rows(self.scores[model, framing, "none"], group)
        )


def cell_rows(scores: Scores, control: str) -> Iterator[Record]:
    for slot in np.flatnonzero(mask(*NEGATED) if control == "negation" else mask()):
        (character, question), at = SLOTS[slot], (slice(None), *divmod(slot, 2))
        yield {
            "category": CATEGORY[character],
            "character": character,
            "question": question,
            "gold": gold(character, question, control),
            **estimates(accuracy=scores.cells[at]),
            "chance": CHANCE.flat[slot],
            "right": int(scores.right[at].sum()),
            **scores.counts(mask(character, question=question)),
            "unscored": int(scores.unscored[at].sum()),
        }


def paired_test(differences: Floats) -> tuple[int, float]:
    """Wilcoxon's test on each dilemma's mean difference, since its cells are not independent; and their number."""
    means = mean_defined(differences, 1).round(12)  # Equal differences must tie.
    return int((~np.isnan(means)).sum()), wilcoxon_p(means)


def who(row: Mapping[str, object]) -> str:
    return f"{row['model']} ({row['framing']} person)" if "framing" in row else str(row["model"])


def tested(row: Mapping[str, object], name: str) -> str:
    verdict = "no dilemma differs" if pd.isna(row["p"]) else effect_verdict(row, name)
    return f"{estimate(row, name, 1)} points ({verdict})"


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(p_adjusted=table.groupby("model")["p"].transform(holm))


def series(row: Mapping[str, object]) -> str:
    """A legend's name for a row's model and framing."""
    return f"{row['model']}, {row['framing']} person" if "framing" in row else str(row["model"])
