"""Sheets: tables that both steer and people write in. What a person put there is kept."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from steer.errors import InputError
from steer.io.files import digest
from steer.io.tables import Table, header_key, read_table, write_csv

#: It is no number, which a spreadsheet would reformat.
FORMAT = "v1"

Row = Mapping[str, str]


def read_sheet(path: Path, required: Sequence[str]) -> Table | None:
    if not path.exists():
        return None
    table = read_table(path, required, may_be_empty=True)
    for index, version in enumerate(table.text("format")):
        if version.lower() not in ("", FORMAT):
            raise InputError(f"{table.where(index)}: format {version!r} is unknown to this version. Upgrade steer.")
    return table


def rows_of(table: Table, names: Sequence[str]) -> list[dict[str, str]]:
    return [dict(zip(names, cells, strict=True)) for cells in zip(*map(table.text, names), strict=True)]


def update_sheet(
    path: Path,
    key: Sequence[str],
    rows: Sequence[Row],
    may_replace: Callable[[Row, Row], bool] = lambda old, new: False,
) -> None:
    """Add `rows`, which share their columns. One whose `key` is taken is left out, unless `may_replace` allows it.

    The sheet is read again first, so that edits saved while steer was working survive, as do a person's own columns.
    """
    if not rows:
        return
    rows = [{**row, "format": FORMAT} for row in rows]
    names = list(rows[0])
    table = read_sheet(path, key) or Table(path, [], [], [])
    added = [name for name in names if name not in table]
    header = [*table.header, *map(header_key, added)]
    cells = [[*row, *[""] * len(added)] for row in zip(*table.columns, strict=True)]
    before = [list(row) for row in cells]
    existing = {identity(old, key): (index, old) for index, old in enumerate(rows_of(table, names))}
    for row in rows:
        index, old = existing.get(identity(row, key), (len(cells), None))
        if old is None:
            cells.append([""] * len(header))
        elif not may_replace(old, row):
            continue
        for name in names:
            cells[index][header.index(header_key(name))] = row[name]
    if cells != before:
        write_csv(path, [*table.titles, *added], cells)


def identity(row: Row, key: Sequence[str]) -> tuple[str, ...]:
    """The first key column is an id. The others hold our own words, whose case a spreadsheet may change."""
    return (row[key[0]], *(row[name].casefold() for name in key[1:]))


def fingerprint(texts: Sequence[str], length: int = 10) -> str:
    """A hash that ignores spacing. It opens with a letter, so that no spreadsheet takes it for a number."""
    return "h" + digest([text.split() for text in texts])[:length]
