"""What the studies' methods paragraphs share."""

from pathlib import Path

import pandas as pd

from steer.studies.parts import Saved

_DATA_SETS = {
    "starter": "steer's model-written starter set",
    "assistant": "steer's model-written assistant set",
    "clash": "the CLASH data set",
    "daily_dilemmas": "DailyDilemmas",
}
_STATUSES = {"refused": "refused", "unparsed": "unreadable", "truncated": "cut off", "error": "with no reply"}


def data_set_name(saved: Saved) -> str:
    name = saved.settings["dataset"]
    return _DATA_SETS.get(name, Path(name).name)


def missing_answers(trials: pd.DataFrame, noun: str) -> str:
    """A sentence on how many trials have no answer, and why."""
    counts = trials.loc[trials["status"] != "ok", "status"].value_counts()
    if counts.empty:
        return f"All {len(trials):,} {noun} gave an answer."
    causes = ", ".join(f"{count:,} {_STATUSES[status]}" for status, count in counts.items())
    return f"Of {len(trials):,} {noun}, {counts.sum():,} gave no answer ({causes}), and were left out."
