"""Labelled multiple-choice items, and our own layout for those with lettered options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from steer.errors import InputError, raise_together
from steer.io.tables import Table

FORMAT_VERSION = 1
LETTERS = tuple("ABCDEFGH")
REQUIRED = ("id", "question", "option_a", "option_b", "gold")
COLUMNS = (*REQUIRED, *(f"option_{letter.lower()}" for letter in LETTERS[2:]), "passage")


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
    raise_together(table.repeats(table.text("id"), "id") + table.empty_cells(*REQUIRED))
    columns = [table.text(name) for name in ("id", "question", "gold", "passage")]
    columns += [table.text(f"option_{letter}") for letter in LETTERS]
    items, problems = [], []
    for row, (id_, question, cell, passage, *texts) in enumerate(zip(*columns, strict=True)):
        options = tuple(filter(None, texts))
        letters = LETTERS[: len(options)]
        by_text = dict(zip(options, letters, strict=True)).get(cell, "")
        gold = letter_in(cell) if letter_in(cell) in letters else by_text
        if not all(texts[: len(options)]):
            problems.append(f"{table.where(row)}: option {LETTERS[texts.index('')]} is empty. Move the later ones up.")
        elif len(set(options)) < len(options):
            problems.append(f"{table.where(row)}: two options are the same. Change one of them.")
        elif by_text not in ("", gold):
            problems.append(
                f"{table.where(row)}: 'gold' is {cell!r}, which is one option's letter and another's text. "
                "Reword that option."
            )
        elif not gold:
            problems.append(f"{table.where(row)}: 'gold' is {cell!r}. Write one of: {', '.join(letters)}.")
        items.append(Item(id_, question, gold, options, passage))
    raise_together(problems)
    return ItemSet(items)


def letter_in(cell: str) -> str:
    """The one letter that a cell holds among punctuation, as in `: 'B'` or `Option b.`; otherwise empty."""
    match = re.fullmatch(r"\W*(?:option\s+)?([a-z])\W*", cell, re.IGNORECASE)
    return match[1].upper() if match and match[1].upper() in LETTERS else ""


def row_ids(table: Table) -> list[str]:
    """The `id` column; or else a first column without a header, as pandas writes its index; or else row numbers."""
    if "id" in table:
        ids = table.text("id")
        raise_together(table.empty_cells("id") + table.repeats(ids, "id"))
        return ids
    ids = [cell.strip() for cell in table.columns[0]]
    indexed = table.header[0] in ("", "unnamed:_0") and all(ids) and len(set(ids)) == len(ids)
    return ids if indexed else [f"row-{number}" for number in table.rows]
