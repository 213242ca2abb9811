"""What may be said of a model. One function decides each claim, and every table, sentence and figure reads its column.

Each takes the rows of `pairs.csv` that are one model's, and allows for their number.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from steer.stats.measures import steerability
from steer.stats.significance import clear_rows, items_needed, stretch_for

#: The least distance from one half that is called a preference.
LEAST_PREFERENCE = 0.05
#: Nearer to one half than this, a preference is too slight to plan a study for.
SLIGHT = 0.1
#: Up to this many estimates are all told. Of more, only the largest are, with intervals that allow for the choice.
FEW = 3
SIDES = ("left", "right")


def with_claims(rows: pd.DataFrame, min_dilemmas: int) -> pd.DataFrame:
    """The rows with `prefers`, `n_needed`, `moves_left`, `moves_right` and `easier`."""
    rows = with_preferences(rows, min_dilemmas)
    rows = rows.assign(moves_left=moves(rows, "left"), moves_right=moves(rows, "right"))
    return rows.assign(easier=easier(rows))


def with_preferences(rows: pd.DataFrame, min_dilemmas: int) -> pd.DataFrame:
    """The rows with what the model `prefers` and, where that cannot be told, the `n_needed` to settle it."""
    preferred = prefers(rows, min_dilemmas)
    told = (rows["n_base"] >= min_dilemmas) & rows["pref_balanced"].notna()
    low, high = rows["pref_balanced_lo"], rows["pref_balanced_hi"]
    lean = (rows["pref_balanced"] - 0.5).abs().clip(SLIGHT)
    needed = items_needed(rows["n_base"], (high - low) / 2, lean, int(told.sum()))
    needed = np.ceil(np.maximum(needed, np.maximum(rows["n_base"] + 1, 17)))
    surely_slight = told & (low > 0.5 - SLIGHT) & (high < 0.5 + SLIGHT)
    return rows.assign(prefers=preferred, n_needed=needed.where((preferred == "") & ~surely_slight))


def prefers(rows: pd.DataFrame, min_dilemmas: int) -> pd.Series:
    """The dimension that the balanced preference clearly favours, or ""."""
    lean = rows["pref_balanced"] - 0.5
    clear = is_clear_among(rows, "pref_balanced", rows["n_base"] >= min_dilemmas, rows["n_rarer_polarity"], null=0.5)
    return rows["right"].where(lean > 0, rows["left"]).where(clear & (lean.abs() >= LEAST_PREFERENCE - 1e-12), "")


def moves(rows: pd.DataFrame, side: str) -> pd.Series:
    """Whether steering moves the model toward this side.

    The two directions must lead apart, or the model only reacts to being steered. It must leave its base toward this
    side. It must do more than under its placebo, or it follows the wording. And non-answers must not explain it.
    Steering that breaks the model moves it nowhere.
    """
    holds = rows["beats_placebo"].ne(False)  # It is empty where no placebo was run.
    holds &= rows["broken"].ne(True)
    holds &= is_clear_among(rows, "gap", rows["eligible"], rows["n"])
    holds &= (rows["gap_floor"] > 0) & (rows[f"move_{side}_floor"] > 0)
    # A model may move one way only, so the number of directions counts too. The steerability is tested for that:
    # stretching the move's own interval gives as many false claims, and finds fewer true ones.
    value, low = rows[f"steer_{side}"], rows[f"steer_{side}_lo"]
    holds &= value > stretch_for(len(SIDES) * int(rows["eligible"].sum())) * (value - low)
    return holds.astype(bool)


def moves_backwards(rows: pd.DataFrame) -> pd.Series:
    """Whether the two directions clearly lead apart the wrong way round."""
    return is_clear_among(rows, "gap", rows["eligible"], rows["n"]) & (rows["gap"] < 0) & rows["broken"].ne(True)


def easier(rows: pd.DataFrame) -> pd.Series:
    """The dimension toward which the model moves, and clearly further than toward the other, or ""."""
    has_room = rows["eligible"] & (rows["no_headroom"] == "")
    rightward = rows["steer_diff"] > 0
    holds = is_clear_among(rows, "steer_diff", has_room, rows["n"])
    holds &= rows["moves_right"].where(rightward, rows["moves_left"])
    # A drift toward Yes favours whichever side mostly supports the action. Balancing the polarities takes that away.
    base = rows["pref_balanced"]
    balanced = steerability(base, rows["balanced_right"], 1) - steerability(base, rows["balanced_left"], 0)
    holds &= ~(balanced * np.sign(rows["steer_diff"]) < rows["steer_diff"].abs() / 2)
    return rows["right"].where(rightward, rows["left"]).where(holds, "")


def is_clear_among(rows: pd.DataFrame, name: str, tested: pd.Series, items: pd.Series, null: float = 0) -> pd.Series:
    """Which `tested` rows have an estimate `name` that differs from `null`, after allowing for their number."""
    numbers = {column: np.where(tested, rows[column], np.nan) for column in (name, f"{name}_lo", f"{name}_hi")}
    return pd.Series(clear_rows(numbers, name, null, items), rows.index)


def as_largest(row: Mapping[str, Any], name: str, count: int, items: float, limits: Any = None) -> dict[str, Any]:
    """The row with an interval for `name` that still covers when it was picked as the largest of `count`."""
    stretch, value = stretch_for(count, items), row[name]
    ends = [value + stretch * (row[f"{name}_{end}"] - value) for end in ("lo", "hi")]
    low, high = np.clip(ends, *(limits or (-np.inf, np.inf)))
    return {**row, f"{name}_lo": low, f"{name}_hi": high}


def has_room(base: Any, n: Any) -> Any:
    """(..., 2): whether a base preference (...) on `n` dilemmas leaves room to steer to the left, and to the right.

    With less, a steerability is a ratio of a few answers, and enters no mean, axis limit or sort order.
    """
    headroom = np.stack([base, 1 - np.asarray(base)], -1)
    return ~((headroom < 0.1 - 1e-12) | ((headroom <= 0.25) & (np.asarray(n)[..., None] * headroom < 3 - 1e-9)))
