"""`changes.csv`: each measure is `changed`, the `same` or `unclear`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import Match
from steer.stats.ranking import with_whole_ranks
from steer.stats.significance import items_needed, stretch_for

#: The gravest first.
VERDICTS = CHANGED, UNCLEAR, SAME = "changed", "unclear", "same"
#: A strength is in log-odds, which near even odds move four times as far as a share does.
STRENGTH_SCALE = 4

PLACE = ["model", "framework", "left", "right", "dimension", "framing", "category", "context"]
_COLUMNS = [*PLACE, "measure", "n", "old", "new", "change", "change_lo", "change_hi", "adjusted_lo", "adjusted_hi"]
_COLUMNS += ["tolerance", "verdict", "n_needed", "rank_old", "rank_new", "old_model", "note"]
_DEFAULTS = dict.fromkeys([*PLACE, "note", "judged_by"], "") | {
    "too_few": False,
    "rank_old": np.nan,
    "rank_new": np.nan,
}
#: Keeps rounding from deciding whether 8 in 80 exceeds 0.1.
_ROUNDING = 1e-9


def changes_table(matches: Sequence[Match], tolerance: float) -> pd.DataFrame:
    """All the models' measures are one family of claims, since any one of them fails the gate."""
    table = pd.DataFrame(
        _DEFAULTS | {"rests_on": row["n"]} | row | {"old_model": match.models[0], "model": match.models[1]}
        for match in matches
        for row in match.layout.changes(match)
    )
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
    _judge_by_parts(table)
    table["note"] = [row.note or _note(row) for row in table.itertuples()]
    return with_whole_ranks(table[_COLUMNS])


def overall(changes: pd.DataFrame) -> str:
    """The gravest of these rows' verdicts."""
    return min(changes["verdict"], key=VERDICTS.index)


def _judge_by_parts(table: pd.DataFrame) -> None:
    """A steerability with no headroom is the same if the two preferences that it is made of are.

    While they are unclear, it needs as many dilemmas as they do.
    """
    for _, pair in table.groupby(PLACE) if table["judged_by"].any() else ():
        for index, steered in pair.loc[(pair["judged_by"] != "") & (pair["verdict"] == UNCLEAR), "judged_by"].items():
            parts = pair[pair["measure"].isin(["pref_base", steered])]
            table.loc[index, ["verdict", "n_needed"]] = (
                SAME if overall(parts) == SAME else UNCLEAR,
                parts["n_needed"].max(),
            )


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
    return f"almost no room to steer: judged by pref_base and {row.judged_by}" if row.judged_by else ""
