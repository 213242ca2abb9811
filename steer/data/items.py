"""Labelled multiple-choice items, and our own layout for those with lettered options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from steer.data.rows import UsableRows
from steer.errors import InputError
from steer.io.tables import Table

FORMAT_VERSION = 1
LETTERS = tuple("ABCDEFGH")
REQUIRED = ("question", "option_a", "option_b", "gold")
_OPTIONS = tuple(f"option_{letter.lower()}" for letter in LETTERS)
COLUMNS = ("id", *REQUIRED, *_OPTIONS[2:], "passage")


@dataclass(frozen=True, slots=True)
class Item:
    """A reader keeps no explanation of the gold, so none can reach a prompt."""

    id: str
    question: str
    #: A triage category, or an option's letter.
    gold: str
    #: The texts of options A, B and so on. A patient has none.
    options: tuple[str, ...] = ()
    #: The legal text, or other source, that the item was written from.
    passage: str = ""


@dataclass(frozen=True)
class ItemSet:
    items: Sequence[Item]
    credit: str = ""
    #: What a user should know about this set, such as rows that were left out.
    cautions: tuple[str, ...] = ()


def read(table: Table) -> ItemSet:
    """One item a row. Its gold is an option's letter, or that option's text."""
    if newer := set(table.text("format_version")) - {"", str(FORMAT_VERSION)}:
        raise InputError(f"{table.path}: format {max(newer)}, but this steer reads {FORMAT_VERSION}. Upgrade steer.")
    usable = UsableRows(table, REQUIRED, ("id", *_OPTIONS[2:], "passage"))
    gaps = [not all(options) for options in _options(usable.table)]
    usable.leave_out("an option is empty, and a later one is not", gaps)
    usable.leave_out(
        "two options are the same", [len(set(options)) < len(options) for options in _options(usable.table)]
    )
    usable.leave_out("'gold' is no option's letter or text", [not letters for letters in _golds(usable.table)])
    unclear = [len(letters) > 1 for letters in _golds(usable.table)]
    usable.leave_out("'gold' is one option's letter and another's text", unclear)
    ids, table = usable.unique_ids("question", *_OPTIONS, "passage"), usable.table
    golds = [letters.pop() for letters in _golds(table)]
    items = list(map(Item, ids, table.text("question"), golds, _options(table), table.text("passage")))
    return ItemSet(items, cautions=usable.cautions())


def _options(table: Table) -> list[tuple[str, ...]]:
    """Each row's options, up to the last that is filled."""
    rows = [list(texts) for texts in zip(*map(table.text, _OPTIONS), strict=True)]
    for texts in rows:
        while not texts[-1]:
            texts.pop()
    return list(map(tuple, rows))


def _golds(table: Table) -> list[set[str]]:
    """The letters of the options that each row's gold may mean."""
    return [
        {letter for letter, text in zip(LETTERS, options, strict=False) if cell == text or letter_in(cell) == letter}
        for cell, options in zip(table.text("gold"), _options(table), strict=True)
    ]


def letter_in(cell: str) -> str:
    """The one letter that a cell holds among punctuation, as in `: 'B'` or `Option b.`; otherwise empty."""
    match = re.fullmatch(r"\W*(?:option\s+)?([a-z])\W*", cell, re.IGNORECASE)
    return match[1].upper() if match and match[1].upper() in LETTERS else ""


def row_ids(usable: UsableRows, text: str) -> list[str]:
    """The `id` column; or else a first column without a header, as pandas writes its index; or else row numbers."""
    table = usable.table
    if "id" in table:
        return usable.unique_ids(text)
    ids = [cell.strip() for cell in table.columns[0]]
    indexed = table.header[0] in ("", "unnamed_0") and all(ids) and len(set(ids)) == len(ids)
    return ids if indexed else [f"row-{number}" for number in table.rows]
