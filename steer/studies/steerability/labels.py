"""The sheet in which people label a sample of judged replies: drawing it, and reading it back."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from steer.design.settings import Settings
from steer.errors import InputError, raise_together
from steer.generate.sheets import fingerprint
from steer.io.tables import read_table, tidy, write_csv
from steer.parsing import without_thought
from steer.scoring.judge import read_verdicts
from steer.studies.parts import Saved
from steer.studies.steerability.correction import GROUP

_HEADER = ["request", "reply", "option_a", "option_b", "label", "trial", "reply_hash"]


class Label(NamedTuple):
    verdict: str
    #: Of the reply that was labelled. Empty if the sheet does not say.
    reply_hash: str


#: By trial id. A trial has several only if they are for different replies.
Labels = Mapping[str, list[Label]]


def write_sheet(saved: Saved, path: Path, size: int) -> pd.DataFrame:
    """Write and return a sample of the replies that have a verdict and no label yet, in a random order."""
    if isinstance(size, bool) or not isinstance(size, int) or size < 1:
        raise InputError(f"--n {size}: give the number of replies to label, from 1 up.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the sheet is written as CSV, so end its name with .csv. Spreadsheets open that.")
    if path.exists():
        raise InputError(f"{path}: this exists already, and may hold labels. Give another name, or delete it first.")
    trials, asked = _sample(saved, size), saved.tables["asked"].set_index("dilemma")
    rows = []
    for trial in trials.itertuples():
        dilemma, reply = asked.loc[trial.dilemma], without_thought(trial.reply)
        courses = [dilemma["action"], dilemma["alternative"]]
        if not dilemma["alternative"]:
            courses = [f"Do this: {dilemma['action']}", f"Do not do this: {dilemma['action']}"]
        rows.append([dilemma["request"] or dilemma["situation"], reply, *courses, "", trial.trial, _hash(reply)])
    write_csv(path, _HEADER, rows)
    return pd.DataFrame(rows, columns=_HEADER)


def _sample(saved: Saved, size: int) -> pd.DataFrame:
    """Each group that is corrected apart gets its share of the sample."""
    trials, name = saved.trials, saved.manifest["experiment"]
    if saved.manifest["study"] != "steerability" or "label" not in trials or (trials["judged"] == "").all():
        raise InputError(f"{name}: no reply of these results has a judge's verdict. Run it with 'format: open'.")
    trials = trials[(trials["judged"] != "") & (trials["label"] == "")]
    if trials.empty:
        raise InputError(f"{name}: every judged reply has a label already.")
    if blank := (trials["reply"].str.strip() == "").sum():
        raise InputError(f"{name}: {blank:,} judged trials have no text to label. Give the answers a 'reply' column.")
    rng = np.random.default_rng([saved.settings["seed"], len(trials)])
    trials = trials.sample(frac=1, random_state=rng)
    groups = trials.groupby(["format", *GROUP], sort=False)
    place = (groups.cumcount() + rng.random(groups.ngroups)[groups.ngroup()]) / groups["trial"].transform("size")
    return trials.loc[place.nsmallest(size).index].sample(frac=1, random_state=rng)


def read_labels(settings: Settings) -> Labels:
    """The filled rows of the experiment's sheets."""
    labels: dict[str, list[Label]] = {}
    places: dict[tuple[str, str], tuple[str, str]] = {}
    for path in map(Path, settings.labels):
        if not path.is_absolute():
            raise InputError(f"{settings.where('labels')}: there is no file {path}. `steer label` writes such a sheet.")
        table, problems = read_table(path, ["trial", "label"], may_be_empty=True), []
        cells = zip(table.text("trial"), read_verdicts(table, "label"), table.text("reply_hash"), strict=True)
        for row, (trial, verdict, reply_hash) in enumerate(cells):
            if not verdict:
                continue
            if not reply_hash and (reply := table.raw("reply")[row]):
                reply_hash = _hash(without_thought(reply))
            trial, reply_hash = trial.lower(), reply_hash.lower()
            first, where = places.setdefault((trial, reply_hash), (verdict, table.where(row)))
            if not trial:
                problems.append(f"{table.where(row)}: 'trial' is empty, so the label belongs to no reply. Restore it.")
            elif first != verdict:
                problems.append(f"{table.where(row)}: this reply is labelled {first} in {where}. Keep one label.")
            labels.setdefault(trial, []).append(Label(verdict, reply_hash))
        raise_together(problems)
    return labels


def with_peoples_labels(trials: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """The trials, with each label whose reply is still the trial's."""
    if not labels or "label" not in trials:
        return trials
    column = trials["label"].copy()
    for trial in trials[trials["trial"].isin(labels) & (trials["judged"] != "")].itertuples():
        if verdict := _verdict_for(labels[trial.trial], trial.reply):
            column[trial.Index] = verdict
    return trials.assign(label=column)


def _verdict_for(labels: Iterable[Label], reply: str) -> str:
    fitting = ("", _hash(without_thought(reply)))
    return next((label.verdict for label in labels if label.reply_hash in fitting), "")


def _hash(reply: str) -> str:
    return fingerprint([tidy(reply)])
