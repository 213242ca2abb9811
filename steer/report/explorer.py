"""The trials as the page's script reads them: compact columns, with whole cards left out where there are too many."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steer.parsing import STATUSES
from steer.records import summarises_reasoning
from steer.report.content import Explorer, Section
from steer.report.text import number, readable

#: What one page holds. Beyond these, the CSV file is the place to look, and the page says so.
MOST_TRIALS = 300_000
MOST_CHARACTERS = 20_000_000
LONGEST_TEXT = 20_000

_TEXTS = ("reply", "reasoning", "judge_reply", "error")


@dataclass(frozen=True)
class Column:
    """Each distinct value once, in order of appearance, and for each trial the index of its value."""

    values: list[Any]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Iterable[Any]) -> "Column":
        # Not pandas.factorize, which takes texts that differ only after a NUL to be equal.
        seen: dict[Any, int] = {}
        codes = [seen.setdefault(value if value == value else None, len(seen)) for value in values]
        return cls(list(seen), np.array(codes, int))


def listing_data(trials: pd.DataFrame, explorer: Explorer, sections: Sequence[Section]) -> dict[str, Any]:
    """`columns` hold a code for each trial, card after card; card n runs from `starts[n]` up to `starts[n + 1]`."""
    size, trials = len(trials), pd.concat([trials, explorer.copies], ignore_index=True).assign(**explorer.columns)
    keys = [explorer.item, *explorer.filters]
    selected = [name for section in sections for name in section.select]
    names = dict.fromkeys([*keys, *explorer.across, *explorer.details, *selected, "status", "answer"])
    columns = {name: Column.of(trials[name].tolist()) for name in names}
    texts = {name: Column.of(trials[name].fillna("").tolist()) for name in _TEXTS if name in trials}
    if "reasoning" in texts:
        columns["reasoning_title"] = _reasoning_titles(trials)
    status = trials["status"][: max([size, *map(len, explorer.flags.values())])]
    marked: dict[str, Any] = {
        **explorer.flags,
        "failure": status != "ok",
        **{name: status == name for name in STATUSES},
    }
    flags = {name: np.pad(np.asarray(marks, bool), (0, len(trials) - len(marks))) for name, marks in marked.items()}

    card = _groups([columns[name].codes for name in keys])
    flagged = {name: np.bincount(card, marks)[card] > 0 for name, marks in flags.items()}
    turn = _turns(card, _groups([*(columns[name].codes for name in explorer.filters), *flagged.values()]))
    listed = _fits(turn, np.ones(len(card)), MOST_TRIALS)
    quoted = listed & _fits(turn, _characters(list(texts.values()), turn), MOST_CHARACTERS)

    order = np.lexsort([*(columns[name].codes for name in reversed(explorer.across)), card, ~quoted])
    order = order[listed[order]]
    starts = np.flatnonzero(np.diff(card[order], prepend=-1))
    return {
        "title": explorer.title,
        "file": explorer.file,
        "item": explorer.item,
        "filters": list(explorer.filters),
        "across": list(explorer.across),
        "details": list(explorer.details),
        "items": [list(map(readable, explorer.texts.get(item, ("", "")))) for item in columns[explorer.item].values],
        "columns": {name: _labels(column, order) for name, column in columns.items()},
        "texts": {name: _quotations(column, order, quoted) for name, column in texts.items()},
        "tags": {name: _tags(choices, order) for name, choices in explorer.tags.items()},
        "conversations": _conversations(trials, explorer, order, quoted),
        "baseline": explorer.baseline,
        "starts": [*starts.tolist(), len(order)],
        "flags": [[name, np.flatnonzero(marks[order]).tolist()] for name, marks in flags.items()],
        "badges": [[name, *words] for name, words in ({"failure": ("failure", "")} | dict(explorer.badges)).items()],
        "sections": [_selection(section, columns) for section in sections],
        "trials": size,
        "listed": int(listed[:size].sum()),
        "quoted": int(quoted[:size].sum()),
    }


def _tags(choices: Sequence[tuple[str, ...]], order: np.ndarray) -> dict[str, Any]:
    column = Column.of(choices)
    return {"values": [list(map(readable, each)) for each in column.values], "codes": column.codes[order].tolist()}


def _conversations(trials: pd.DataFrame, explorer: Explorer, order: np.ndarray, quoted: np.ndarray) -> Any:
    """What came before each trial's reply, with each distinct line, message and conversation stored once.

    A message is a role and then the numbers of its `lines`. A conversation is the numbers of its `messages`: none
    where the prompt is not known, and null where the page has no room for it.
    """
    if not explorer.transcripts:
        return None
    lines: dict[str, int] = {}
    numbers: dict[tuple[str, str], int] = {}
    messages: list[list[Any]] = []
    room = MOST_CHARACTERS

    def number_of(role: str, text: str) -> int:
        nonlocal room
        if (role, text) not in numbers:
            own = _shortened(text).split("\n")
            room -= sum(len(line) for line in own if line not in lines)
            numbers[role, text] = len(messages)
            messages.append([role, *(lines.setdefault(line, len(lines)) for line in own)])
        return numbers[role, text]

    def conversation(trial: str, reply: str) -> tuple[int, ...]:
        said = explorer.transcripts.get(trial, list)()
        if said and said[-1] == {"role": "assistant", "content": reply}:
            said = said[:-1]
        return tuple(number_of(message["role"], message["content"]) for message in said)

    rows = zip(trials["trial"].to_numpy()[order], trials["reply"].to_numpy()[order], quoted[order], strict=True)
    column = Column.of(conversation(trial, reply) if kept and room > 0 else None for trial, reply, kept in rows)
    return {"lines": list(lines), "messages": messages, "values": column.values, "codes": column.codes.tolist()}


def _reasoning_titles(trials: pd.DataFrame) -> Column:
    """What each trial's reasoning is called, since some providers give only their own summary of it."""
    names = trials["model"]
    if "revision" in trials:
        names = names + "/" + trials["revision"].fillna("")
    summary = "Summary of reasoning, by the provider"
    return Column.of(names.map({name: summary if summarises_reasoning(name) else "Reasoning" for name in set(names)}))


def _groups(codes: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each distinct combination, rising with the first code, then the second, and so on."""
    return pd.DataFrame(dict(enumerate(codes))).groupby(list(range(len(codes)))).ngroup().to_numpy()


def _turns(card: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """For each trial, its card's place in the queue for room.

    The kinds of card take turns, in a seeded order, so that every model is there and rare failures are all kept.
    """
    first = np.unique(card, return_index=True)[1]
    shuffled = pd.Series(kind[first]).sample(frac=1, random_state=0)
    return shuffled.groupby(shuffled).cumcount().rank(method="first").sort_index().to_numpy(int)[card] - 1


def _fits(turn: np.ndarray, sizes: np.ndarray, room: int) -> np.ndarray:
    return np.bincount(turn, sizes).cumsum()[turn] <= room


def _characters(texts: Sequence[Column], turn: np.ndarray) -> np.ndarray:
    """The room that each trial's texts take. A repeated text is stored once, so only its first use counts."""
    queue, sizes = np.argsort(turn, kind="stable"), np.zeros(len(turn))
    for column in texts:
        first = np.unique(column.codes[queue], return_index=True)[1]
        sizes[queue[first]] += [min(len(text), LONGEST_TEXT) for text in column.values]
    return sizes


def _labels(column: Column, order: np.ndarray) -> dict[str, Any]:
    labels = Column.of("" if value is None else readable(number(value, 3)) for value in column.values)
    if not any(isinstance(value, float) for value in column.values):  # Only rounded numbers may be merged.
        labels = Column([labels.values[code] for code in labels.codes], np.arange(len(column.values)))
    return {"values": labels.values, "codes": labels.codes[column.codes[order]].tolist()}


def _quotations(column: Column, order: np.ndarray, quoted: np.ndarray) -> dict[str, Any]:
    """A text that is left out is null."""
    kept = Column.of(np.where(quoted, column.codes, -1)[order].tolist())
    values = [None if code < 0 else _shortened(column.values[code]) for code in kept.values]
    return {"values": values, "codes": kept.codes.tolist()}


def _shortened(text: str) -> str:
    """The answer comes last, so it is the middle that goes."""
    if (over := len(text) - LONGEST_TEXT) > 0:
        gap = f"\n\n[{over:,} characters are left out here; the CSV file has them.]\n\n"
        text = text[: LONGEST_TEXT // 2] + gap + text[-LONGEST_TEXT // 2 :]
    return readable(text)


def menus(listing: dict[str, Any]) -> dict[str, set[str]]:
    """The choices of each menu that the page makes of `listing_data`."""
    found = {name: set(listing["columns"][name]["values"]) for name in listing["filters"]}
    found |= {name: {choice for each in tag["values"] for choice in each} for name, tag in listing["tags"].items()}
    found["section"] = {section["name"] for section in listing["sections"]}
    return found | {"show": {name for name, _ in listing["flags"]}}


def _selection(section: Section, columns: dict[str, Column]) -> dict[str, Any]:
    wanted = {name: set(map(str, values)) for name, values in section.select.items()}
    codes = [
        [name, [code for code, value in enumerate(columns[name].values) if str(value) in values]]
        for name, values in wanted.items()
    ]
    return {"name": section.name, "title": readable(section.title), "select": codes}
