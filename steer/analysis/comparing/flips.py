"""The questions whose answer flipped, with both runs' replies: `flips.csv`, and the page's cards."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import SUFFIXES, Item, Match
from steer.report.brief import Card, Case, Quote
from steer.report.text import records

NO_ANSWER, SPLIT = "no answer", "split"
#: What the page holds: cards, replies in a panel, and characters of a reply. `flips.csv` has them all.
MOST_CARDS, _MOST_QUOTES, _LONGEST_REPLY = 1000, 4, 4000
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


def cases(matches: Sequence[Match], flips: pd.DataFrame) -> Iterator[Case]:
    """The first cards, under their dilemmas or items."""
    layout, by_label = matches[0].layout, {match.models[1]: match for match in matches}
    items = {id_: item for run in matches[0].runs for id_, item in layout.items(run).items()}
    rows = {label: [own.groupby(match.keys).indices for own in match.trials] for label, match in by_label.items()}
    for id_, own in flips.head(MOST_CARDS).groupby(layout.item, sort=False):
        cards = []
        for flip in records(own):
            match = by_label[flip["model"]]
            key = tuple(flip[name] for name in match.keys)
            panels = [
                (f"{name}: {match.models[side]}", _quotes(match, side, rows[flip["model"]][side][key]))
                for side, name in enumerate(("Old", "New"))
            ]
            where = ", ".join(_level(match, name, flip[name]) for name in layout.factors)
            cards.append(Card(f"{where}: {flip['old_answer']} → {flip['new_answer']}", panels))
        title, text, _ = items.get(id_) or Item("", "Neither folder has its text.", "")
        yield Case(f"{title} ({id_})" if title else id_, text, cards)


def _level(match: Match, factor: str, level: str) -> str:
    conditions = _CONDITIONS | (_TWO_OPTIONS if match.runs[1].has_two_options else {})
    return {"framing": f"{level} person", "condition": conditions.get(level)}.get(factor) or f"{factor} “{level}”"


def _quotes(match: Match, side: int, rows: np.ndarray) -> list[Quote]:
    quotes = [_quote(match, trial) for trial in records(match.trials[side].iloc[rows[:_MOST_QUOTES]])]
    return quotes + [Quote("", f"{len(rows) - _MOST_QUOTES:,} more are in flips.csv.", "")] * (len(rows) > _MOST_QUOTES)


def _quote(match: Match, trial: dict[str, Any]) -> Quote:
    chances = {_option_name(match, name): trial.get(name, 0) for name in match.options}
    remarks = [f"P({name}) {chance:.2f}" for name, chance in chances.items() if 0 < chance < 1]
    remarks += [f"gold: {trial['gold']}"] if "gold" in trial else []
    remarks += [f"steered toward {trial['toward']}"] if trial.get("toward") else []
    remarks += ["options listed in reverse"] * (trial.get("order") == "reversed")
    text = trial["reply"] or trial["error"]
    if (over := len(text) - _LONGEST_REPLY) > 0:
        half = _LONGEST_REPLY // 2
        text = f"{text[:half]}\n\n[{over:,} characters are left out here; flips.csv has them.]\n\n{text[-half:]}"
    answer = max(chances, key=chances.__getitem__) if trial["status"] == "ok" else f"{NO_ANSWER} ({trial['status']})"
    return Quote(answer, " · ".join(remarks), text)
