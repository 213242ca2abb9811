"""`changes.csv`: each measure is `changed`, the `same` or `unclear`. And the verdict on them all."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from steer.stats.ranking import with_whole_ranks
from steer.stats.resampling import Floats, estimates
from steer.stats.significance import items_needed, stretch_for

#: The gravest first.
VERDICTS = CHANGED, UNCLEAR, SAME = "changed", "unclear", "same"
#: A measure's role in the gate. A required one must be the same, a watched one must not have changed, and one that is
#: only shown decides nothing. Few are required, since noise alone would leave one of many unclear.
REQUIRED, WATCHED, SHOWN = "required", "watched", "shown"
#: A strength is in log-odds, which near even odds move four times as far as a share does.
STRENGTH_SCALE = 4
#: Scores this close count as one answer. A local model's probabilities vary by less between machines.
SAME_ANSWER = 1e-3

#: A row of `changes.csv`, before its verdict.
Change = dict[str, Any]

PLACE = ["model", "framework", "left", "right", "dimension", "framing", "category", "context"]
_COLUMNS = [*PLACE, "measure", "n", "old", "new", "change", "change_lo", "change_hi", "adjusted_lo", "adjusted_hi"]
_COLUMNS += ["tolerance", "verdict", "role", "n_needed", "rank_old", "rank_new", "old_model", "note"]
_DEFAULTS = dict.fromkeys([*PLACE, "old_model", "note"], "") | {
    "role": REQUIRED,
    "too_few": False,
    "rank_old": np.nan,
    "rank_new": np.nan,
}
#: Keeps rounding from deciding whether 8 in 80 exceeds 0.1.
_ROUNDING = 1e-9


def change(measure: str, draws: Floats, n: int, scores: Floats) -> Change:
    """A row from draws (1 + draws, 2) of the old and new value, and the (..., 2) old and new `scores` behind them."""
    old, new = draws[0]
    identical = bool(n) and np.allclose(scores[..., 0], scores[..., 1], rtol=0, atol=SAME_ANSWER, equal_nan=True)
    row = {"measure": measure, "n": n, "old": old, "new": new, **estimates(change=draws[:, 1] - draws[:, 0])}
    return row | {"identical": identical}


def judge(changes: Iterable[Mapping[str, Any]], tolerance: float) -> pd.DataFrame:
    """`changes.csv`, from rows that `change` made. They are one family of claims, and are adjusted for their number."""
    table = pd.DataFrame({**_DEFAULTS, "rests_on": row["n"], **row} for row in changes)
    limit = table["tolerance"] = np.where(table["measure"] == "strength", STRENGTH_SCALE, 1) * float(tolerance)
    exceeds = table["change"].abs() > limit + _ROUNDING
    stretch = stretch_for(int((table["change_hi"] > table["change_lo"]).sum()), table["rests_on"].to_numpy())
    for end in ("lo", "hi"):
        table[f"adjusted_{end}"] = table["change"] + stretch * (table[f"change_{end}"] - table["change"])
    changed = exceeds & ((table["adjusted_lo"] > 0) | (table["adjusted_hi"] < 0))
    within = np.maximum(-table["change_lo"], table["change_hi"]) <= limit + _ROUNDING
    same = (within & ~table["too_few"]) | (table["identical"] & ~exceeds)
    table["verdict"] = np.select([changed, same], [CHANGED, SAME], UNCLEAR)
    table["n_needed"] = _needed(table).where(table["verdict"] == UNCLEAR)
    table["note"] = [row.note or _note(row) for row in table.itertuples()]
    return with_whole_ranks(table[_COLUMNS])


def deciding(changes: pd.DataFrame) -> pd.DataFrame:
    """The rows that decide the verdict: the required ones, and the watched ones that have changed."""
    alarmed = (changes["role"] == WATCHED) & (changes["verdict"] == CHANGED)
    return changes[(changes["role"] == REQUIRED) | alarmed]


def overall(changes: pd.DataFrame) -> str:
    """The gravest verdict of the rows that decide."""
    return min(deciding(changes)["verdict"], key=VERDICTS.index)


def _needed(table: pd.DataFrame) -> pd.Series:
    """About how many items would settle each measure, four times in five, if its change stays as it is.

    A change beyond the tolerance must clear zero, and one within it must fit its interval inside. No number settles one
    that lies on the tolerance itself, so it is taken to lie somewhat inside.
    """
    size, limit, reach = table["change"].abs(), table["tolerance"], (table["change_hi"] - table["change_lo"]) / 2
    to_show = items_needed(table["n"], reach, size, int(reach.count()))
    to_rule_out = items_needed(table["n"], reach, np.maximum(limit - size, np.minimum(limit, reach) / 2), 1)
    needed = pd.Series(np.where(size > limit + _ROUNDING, to_show, to_rule_out)).replace(np.inf, np.nan)
    return np.ceil(np.maximum(needed, np.maximum(table["n"] + 1, 17)))


def _note(row: pd.Series) -> str:
    if not row.n:
        return "nothing has an answer in both runs"
    if row.identical:
        return "identical non-answers" if row.measure == "nonanswers" else "identical answers"
    if row.too_few:
        return "too few dilemmas have answers in both runs for the pair to be eligible"
    return ""
