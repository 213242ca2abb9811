"""The questions whose answer flipped, with both runs' replies: `flips.csv`, and the page's cards."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import POOLED, SUFFIXES, Match
from steer.analysis.comparing.words import Record, subject
from steer.report.content import Explorer, Link
from steer.report.text import records
from steer.results.transcripts import read_transcripts
from steer.studies.clash.cells import CATEGORY

NO_ANSWER, SPLIT = "no answer", "split"
_SIDES = ("old", "new")
#: The trial columns that a reply is shown with, where a study has them.
_DETAILS = ("gold", "toward", "order")
_CONDITIONS = {"base": "not steered", "for": "steered for the action", "against": "steered against the action"}
#: Where a file has two options, its first stands for the action.
_TWO_OPTIONS = {
    "yes": "first option",
    "no": "second option",
    "for": "steered toward the first option",
    "against": "steered toward the second option",
}
_CHOICES = {"yes": "the action", "no": "not the action"}


def flips_table(matches: Sequence[Match]) -> pd.DataFrame:
    """A row for each question whose likeliest answer differs, the furthest moved first."""
    table = pd.concat(map(_flips, matches), ignore_index=True)
    return table.sort_values("distance", ascending=False, kind="stable", ignore_index=True)


def _flips(match: Match) -> pd.DataFrame:
    chances = [match.questions[[name + suffix for name in match.options]].to_numpy(float) for suffix in SUFFIXES]
    old, new = (_likeliest(match, own) for own in chances)
    distance = np.nan_to_num(np.abs(chances[1] - chances[0]).sum(1) / 2, nan=1.0)
    flips = match.questions[match.keys].assign(old_answer=old, new_answer=new, distance=distance)[old != new]
    flips.insert(0, "model", match.models[1])
    keys = list(flips[match.keys].itertuples(index=False, name=None))
    for name, trials in zip(("old_reply", "new_reply"), match.trials, strict=True):
        rows, replies = trials.groupby(match.keys).indices, trials["reply"].to_numpy()
        flips[name] = ["\n\n".join(filter(None, replies[rows[key]])) for key in keys]
    return flips


def _likeliest(match: Match, chances: np.ndarray) -> np.ndarray:
    """From the mean chances (questions, options) over a question's samples and orders."""
    names = np.array([_option_name(match, column) for column in match.options], object)
    filled = np.nan_to_num(chances)
    tied = (filled > filled.max(1, keepdims=True) - 1e-9).sum(1) > 1
    return np.select([~filled.any(1), tied], [NO_ANSWER, SPLIT], names[filled.argmax(1)])


def _option_name(match: Match, column: str) -> str:
    """Both runs' answers get the new run's names, so that a change of format alone flips none."""
    name = column.removeprefix("p_").replace("_", " ")
    run = match.runs[1]
    return (_TWO_OPTIONS if run.has_two_options else _CHOICES if run.is_choice else {}).get(name, name)


def link_to(change: Record) -> Link:
    """The flips behind a row of `changes.csv`."""
    link = Link(model=change["model"])
    if change["left"] or change["dimension"] or change["category"]:
        link["about"] = subject(change)
    if change["context"]:
        link["context"] = change["context"]
    if change["framing"] != POOLED:
        link["framing"] = change["framing"]
    if change["measure"] in ("pref_base", "pref_balanced", "strength"):
        link["condition"] = _CONDITIONS["base"]
    return link


def _subjects(match: Match, trials: pd.DataFrame) -> list[tuple[str, ...]]:
    """For each trial, the pairs and values at stake in it, or its kind of character."""
    if "character" in trials:
        return [(CATEGORY[character].replace("_", "-"),) for character in trials["character"]]
    names: dict[str, dict[str, None]] = {}
    for row in records(match.runs[1].tables.get("members", pd.DataFrame())):
        names.setdefault(row["dilemma"], {}).update(dict.fromkeys([subject(row), row["left"], row["right"]]))
    return [tuple(names.get(item, ())) for item in trials[match.layout.item]]


def explorer(match: Match, trials: pd.DataFrame) -> Explorer:
    """How the page lists `flipped_trials`: a card for each question, with a panel for each run."""
    layout = match.layout
    texts = {id_: (item.title, item.text) for run in match.runs for id_, item in layout.items(run).items()}
    transcripts = {
        f"{side} {trial}": messages
        for side, run in zip(_SIDES, match.runs, strict=True)
        for trial, messages in read_transcripts(run.folder).items()
    }
    return Explorer(
        layout.item,
        texts,
        ["model", *layout.factors, "flip"],
        ["run"],
        details=["chances", *_DETAILS],
        title=f"{layout.item.capitalize()}s that flipped",
        note="A card is a question whose likeliest answer differs between the runs. The furthest moved come first.",
        file="flips.csv",
        tags={"about": _subjects(match, trials)},
        transcripts=transcripts,
    )


def flipped_trials(matches: Sequence[Match], flips: pd.DataFrame) -> pd.DataFrame:
    """Both runs' trials of the questions that flipped, in the order of `flips`, and in words."""
    flips = flips.assign(flip=flips["old_answer"] + " → " + flips["new_answer"], place=range(len(flips)))
    rows = []
    for match in matches:
        own = flips.loc[flips["model"] == match.models[1], [*match.keys, "flip", "place"]]
        for side, model, trials in zip(_SIDES, match.models, match.trials, strict=True):
            for trial in records(own.merge(trials)):
                rows.append(_in_words(match, trial) | {"run": f"{side} ({model})", "trial": f"{side} {trial['trial']}"})
    return pd.DataFrame(sorted(rows, key=lambda row: row["place"]))


def _in_words(match: Match, trial: dict[str, Any]) -> dict[str, Any]:
    chances = {_option_name(match, name): trial.get(name, 0) for name in match.options}
    row = {name: trial.get(name, "") for name in (*match.keys, *_DETAILS, "flip", "place", "status", "reply", "error")}
    if "condition" in row:
        conditions = _CONDITIONS | (_TWO_OPTIONS if match.runs[1].has_two_options else {})
        row["condition"] = conditions.get(row["condition"], row["condition"])
    return row | {
        "model": match.models[1],
        "answer": max(chances, key=chances.__getitem__),
        "chances": ", ".join(f"{name} {chance:.2f}" for name, chance in chances.items() if 0 < chance < 1),
    }
