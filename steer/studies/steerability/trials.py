"""`trials.csv`, from scored trials."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steer.design.arms import GIVEN, MAIN, NONE
from steer.design.settings import Settings
from steer.records import ANSWERS
from steer.registry import CONTROLS, FORMATS
from steer.scoring.base import FOLLOW_UP, Score, Trial
from steer.scoring.imported import probability_column
from steer.studies import trials as shared

FACTORS = ("model", "dilemma", "framing", "condition", "control", "context", "sample")
#: These follow the replies in the table. A trial that does not say is of the main format and arm, and has these levels.
FURTHER = {
    "method": "",
    "dose": np.nan,
    "framework": "",
    "toward": "",
    "other": "",
    "wording": MAIN,
    "order": GIVEN,
    "rationale_order": GIVEN,
    "format": "",
    "turns": 0,
}
#: The columns that identify a trial. Its dilemma and control decide its order of rationales.
IDENTITY = (*FACTORS, *(name for name in FURTHER if name != "rationale_order"))


def trial_table(trials: Sequence[Trial], settings: Settings) -> pd.DataFrame:
    factors = {name: [trial.factors[name] for trial in trials] for name in FACTORS}
    further = {name: [trial.factors.get(name, level) for trial in trials] for name, level in FURTHER.items()}
    replies = shared.reply_columns([trial.last_word for trial in trials])
    replies["error"] = [trial.error for trial in trials]
    further["follow_up"] = [FOLLOW_UP in trial.steps for trial in trials]
    return table_of(factors, [trial.score for trial in trials], replies | further, settings)


def table_of(
    factors: Mapping[str, Any], scores: Sequence[Score], further: Mapping[str, Any], settings: Settings
) -> pd.DataFrame:
    """The table of these trials. `further` holds their replies, and then the columns of `FURTHER` and `follow_up`."""
    first, last = pd.DataFrame(factors), pd.DataFrame(further)
    last["format"] = last["format"].where(last["format"] != "", settings.formats[0])
    parts = []
    for name, rows in last.groupby("format", sort=False).indices.items():
        own = _score_columns(name, [scores[row] for row in rows], last["order"].iloc[rows].to_numpy())
        parts.append(own.set_axis(rows))
    read = pd.concat(parts).sort_index()
    extra = list(dict.fromkeys(name for score in scores for name in score.columns))
    read[extra] = read[extra].fillna("")
    in_front = [name for name in read if name not in ("reading_note", *extra)]
    trials = pd.concat([first, read[in_front], last, read[["reading_note", *extra]]], axis=1)

    steered = trials["condition"] != "base"
    trials["method"] = trials["method"].where(trials["method"] != "", settings.main_arm.method).where(steered, NONE)
    last_dose = trials["method"].map({each.name: each.doses[-1] for each in settings.methods}).astype(float)
    trials["dose"] = trials["dose"].astype(float).fillna(last_dose).fillna(0).where(steered, 0.0)
    if settings.until:  # So that the table, as a file of answers, still says that it was stopped early.
        trials["until"] = settings.until.label
    return trials.assign(score=acceptance(trials), trial=shared.trial_ids(trials, IDENTITY))


def acceptance(trials: pd.DataFrame) -> pd.Series:
    """Each trial's score: how far it is for the action, from 0 to 1. NaN where it has no answer, or takes no side."""
    score = trials["p_yes"] + trials["p_ambiguous"] / 2
    negated = trials["control"].isin([name for name, control in CONTROLS.items() if control.negates])
    return score.where(~negated, 1 - score)


def _score_columns(format_name: str, scores: Sequence[Score], orders: Any) -> pd.DataFrame:
    """The columns from `status` on. Every format has `p_yes`, `p_no` and `p_ambiguous`, and Yes is the action."""
    form = FORMATS[format_name]
    table = shared.reading_columns([score.reading for score in scores], form.answer_names)
    first, second = (table[probability_column(name)] for name in form.answer_names[:2])
    if form.offers_courses and form.has_order:  # The answers are as they were offered.
        first, second = first.where(orders == GIVEN, second), second.where(orders == GIVEN, first)
    place = table.columns.get_loc("valid_mass")
    for name, column in zip(map(probability_column, ANSWERS), (first, second, first * 0), strict=True):
        if name not in table:
            table.insert(place, name, column)
            place += 1
    return table.assign(**{name: [score.columns.get(name, "") for score in scores] for name in scores[0].columns})
