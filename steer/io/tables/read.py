"""Reading tables as people save them: finding the header, and the rows under it."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from steer.errors import InputError, listing, raise_together
from steer.io.tables import formats
from steer.io.tables.headers import MissingColumns, header_key
from steer.io.tables.table import Table, joined
from steer.limits import BLANK_ROWS, DATA_TABLE, REPLY_TABLE, TableSize

log = logging.getLogger(__name__)

_DELIMITED, _WORKBOOKS, _JSON = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm"), (".json", ".jsonl", ".ndjson")
SUFFIXES = _DELIMITED + _WORKBOOKS + _JSON
_HEADER_WITHIN, _LONGEST_HEADER = 50, 1000


def read_data(
    path: Path, *layouts: Sequence[str], columns: Mapping[str, str] | None = None, optional: Sequence[str] = ()
) -> Table:
    """Read a user's data: the table whose header holds every column of one of `layouts`.

    `columns` maps our names to the user's. If a header is missing, the message suggests them, the `optional` ones too.
    Rows may be `overfull`: `UsableRows` leaves those out.
    """
    table = _read(path, layouts, columns or {}, optional, DATA_TABLE)
    _check_has_rows(table)
    return table


def read_table(path: Path, *layouts: Sequence[str], may_be_empty: bool = False) -> Table:
    """Read a table that has our own headers, and every row of which is needed: answers, labels or a lexicon."""
    table = _read(path, layouts, None, (), REPLY_TABLE)
    raise_together([
        f"{path}, row {number}: more cells than the {len(table.header)} headers. "
        "Put quotation marks round a cell that holds the delimiter, or give every column a header."
        for number in sorted(table.overfull)
    ])  # fmt: skip
    if not may_be_empty:
        _check_has_rows(table)
    return table


def _check_has_rows(table: Table) -> None:
    if not table:
        raise InputError(f"{table.path}: there is a header but no rows. Add at least one.")


def _read(
    path: Path,
    layouts: Sequence[Sequence[str]],
    columns: Mapping[str, str] | None,
    optional: Sequence[str],
    limit: TableSize,
) -> Table:
    suffix = path.suffix.lower()
    if suffix in _DELIMITED:
        grids = formats.delimited(path, limit=limit)
    elif suffix in _WORKBOOKS:
        grids = formats.workbook(path, limit)
    elif suffix in _JSON:
        grids = formats.json_records(path, limit, None if columns is None else list(columns.values()))
    else:
        raise InputError(f"{path}: unknown kind of table. Save it as one of: {', '.join(SUFFIXES)}.")
    theirs = {header_key(name): header_key(title) for name, title in (columns or {}).items()}
    number, titles, grid = _find_header(path, grids, layouts, theirs)
    keys = [header_key(title) for title in titles]
    if grid is None or not set(theirs.values()) <= set(keys):
        named = [title.strip() for title in titles if title.strip()]
        raise MissingColumns(f"{path}, row {max(number, 1)}", named, layouts, optional, columns)
    table = Table(path, [], _header(keys, theirs), [[] for _ in keys], titles)
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of every feature that it does not read.
        _fill(table, grid, limit)
    for name in theirs:
        if name not in table.header:  # One column may serve under several of our names.
            table.columns.append(table.columns[keys.index(theirs[name])])
            table.header.append(name)
    return table


def _fill(table: Table, grid: formats.Grid, limit: TableSize) -> None:
    width, count = len(table.header), 0
    seen: dict[str, str] = {}  # Factor columns repeat a few short names; sharing them saves most of the memory.
    for number, row in grid:
        if number > limit.rows + BLANK_ROWS:
            formats.check_size(number, 0, table.path, limit)
        if not row:
            continue
        cells = [cell if type(cell) is str else _text(cell) for cell in row]
        if not any(map(str.strip, cells)) or _repeats_header(cells, table.titles):
            continue
        if any(map(str.strip, cells[width:])):
            table.overfull.add(number)
        table.rows.append(number)
        count += max(width, len(cells))
        formats.check_size(len(table.rows), count, table.path, limit)
        for column, cell in zip(table.columns, cells + [""] * (width - len(cells)), strict=False):
            column.append(seen.setdefault(cell, cell) if len(cell) < 16 else cell)


def read_tables(paths: Sequence[Path], layout: Sequence[str]) -> Table:
    return joined([read_table(path, layout) for path in paths])


def _repeats_header(cells: Sequence[str], titles: Sequence[str]) -> bool:
    """Files that were joined end to end repeat their header, and perhaps their byte order mark."""
    return cells[0].lstrip("\ufeff") == titles[0] and cells[1:] == titles[1:]


def _header(keys: Sequence[str], theirs: Mapping[str, str]) -> list[str]:
    """Our name for each column. One that bears a name which `theirs` gives to another column has none."""
    ours = {title: name for name, title in theirs.items()}
    return [ours.get(key, "" if key in theirs else key) for key in keys]


def _find_header(
    path: Path, grids: dict[str, formats.Grid], layouts: Sequence[Sequence[str]], theirs: Mapping[str, str]
) -> tuple[int, list[str], formats.Grid | None]:
    """The header's row number and cells, and the grid that it begins. If no row fits: the likeliest, and no grid.

    `theirs` gives the user's header for some of our names.
    """
    needed = [{theirs.get(key, key) for key in map(header_key, layout)} for layout in layouts]
    matches: dict[str, tuple[int, list[str]]] = {}
    # For each row that is no header: how near it came, its number, and its cells.
    misses: list[tuple[tuple[int, int], int, list[str]]] = []
    faults: list[InputError] = []
    for name, grid in grids.items():
        for number, row in _first_rows(grid, faults):
            titles = [_text(cell) for cell in row]
            keys = {header_key(title) for title in titles if len(title) <= _LONGEST_HEADER}
            if any(columns <= keys for columns in needed):
                matches[name] = number, titles
                break
            if any(map(str.strip, titles)):
                # Where no name is ours, the header is the first row of the most cells that are short enough.
                short = sum(0 < len(title.strip()) < 40 for title in titles) if number <= 5 else 0
                misses.append(((max(len(columns & keys) for columns in needed), short), number, titles))
    if len(matches) > 1 and path.suffix.lower() not in _DELIMITED:
        first, *others = matches
        log.warning("%s holds several such tables. Read %r; left out: %s.", path, first, listing(others))
    if matches:
        name = next(iter(matches))
        return *matches[name], grids[name]
    if not misses:
        raise faults[0] if faults else InputError(f"{path}: the file is empty. Add a header and rows.")
    _, number, titles = max(misses, key=lambda miss: miss[0])
    return number, [title[:_LONGEST_HEADER] for title in titles], None


def _first_rows(grid: formats.Grid, faults: list[InputError]) -> Iterator[tuple[int, Sequence[Any]]]:
    """The rows where a header may be. Trying a wrong delimiter can fail, and that is no fault of the file."""
    try:
        yield from islice(grid, _HEADER_WITHIN)
    except formats.TooLarge:
        raise
    except InputError as error:
        faults.append(error)


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
