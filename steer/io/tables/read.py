"""Tables as people save them. Cells stay text, so that `007` and `NA` survive."""

import ast
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from steer.errors import InputError, listing, raise_together, suggest
from steer.io.files import plain_newlines
from steer.io.tables import formats

log = logging.getLogger(__name__)

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), formats.delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), formats.workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), formats.json_records),
}
SUFFIXES = tuple(_FORMATS)
_HEADER_WITHIN = 50
_INVISIBLE = "\ufeff\u200b"
_ERRORS = frozenset(("#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#N/A"))
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def header_key(name: str) -> str:
    """Headers match regardless of case, and of spaces for underscores."""
    return "_".join(re.sub("[\ufeff\u200b_]", " ", name).casefold().split())


def tidy(cell: str) -> str:
    """A cell without surrounding space, with plain newlines, and with its accents composed."""
    return unicodedata.normalize("NFC", plain_newlines(cell)).strip().strip(_INVISIBLE).strip()


@dataclass(frozen=True)
class Table:
    """Columns of text, looked up by `header_key`. `rows` holds each row's number as a spreadsheet shows it."""

    path: Path
    rows: list[int]
    header: list[str]
    columns: list[list[str]]
    #: The header as it is written.
    titles: Sequence[str] = ()
    #: Each row's file, where the table joins several.
    files: Sequence[Path] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return header_key(name) in self.header

    def raw(self, name: str) -> list[str]:
        """A column's cells exactly as written; all empty if the column is absent."""
        found = [column for key, column in zip(self.header, self.columns, strict=True) if key == header_key(name)]
        if any(column != found[0] for column in found[1:]):
            raise InputError(f"{self.path}: two different columns are both headed {name!r}. Rename or delete one.")
        return found[0] if found else [""] * len(self)

    def text(self, name: str) -> list[str]:
        """A column's cells, made `tidy`."""
        cells = list(map(tidy, self.raw(name)))
        raise_together([
            f"{self.where(index)}: {name!r} holds the spreadsheet error {cell}. Type its text again."
            for index, cell in enumerate(cells)
            if cell in _ERRORS
        ])  # fmt: skip
        return cells

    def lists(self, name: str) -> list[tuple[str, ...]]:
        """A column whose cells hold a JSON or Python list of names, or names separated by `;`."""
        return [split_names(cell, f"{self.where(index)}: {name!r}") for index, cell in enumerate(self.text(name))]

    def where(self, index: int, beside: int | None = None) -> str:
        """A row's file and number. The file is left out if it is that of the row `beside`."""
        file = self.files[index] if self.files else self.path
        same = beside is not None and (not self.files or self.files[beside] == file)
        return f"row {self.rows[index]}" if same else f"{file}, row {self.rows[index]}"

    def empty_cells(self, *names: str) -> list[str]:
        """A message for each empty cell in these columns."""
        cells = ((index, name, cell) for name in names for index, cell in enumerate(self.raw(name)))
        empty = sorted((index, name) for index, name, cell in cells if not cell.strip().strip(_INVISIBLE))
        return [f"{self.where(index)}: {name!r} is empty. Fill it in, or delete the row." for index, name in empty]

    def repeats(self, identities: Iterable[Hashable], what: str) -> list[str]:
        """A message for each row whose identity an earlier row has."""
        first: dict[Hashable, int] = {}
        return [
            f"{self.where(index)}: duplicate {what} {identity!r}, as in {self.where(first[identity], beside=index)}. "
            "Change one of them, or delete one."
            for index, identity in enumerate(identities)
            if identity != "" and first.setdefault(identity, index) != index
        ]


def read_table(
    path: Path, *layouts: Sequence[str], columns: Mapping[str, str] | None = None, may_be_empty: bool = False
) -> Table:
    """Read the table whose header holds every column of one of `layouts`. `columns` maps our names to the user's."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: unknown kind of table. Save it as one of: {', '.join(SUFFIXES)}.")
    grids = _FORMATS[path.suffix.lower()](path)
    theirs = {header_key(name): header_key(title) for name, title in (columns or {}).items()}
    titles, grid = _find_header(path, grids, layouts, theirs)
    keys = [header_key(title) for title in titles]
    for name, title in (columns or {}).items():
        if header_key(title) not in keys:
            raise InputError(
                f"{path}: no column {title!r}, which 'columns' gives for {name!r}. "
                f"Its columns are: {listing(titles, 30)}."
            )
    header = _header(keys, theirs)
    table = Table(path, [], header, [[] for _ in header], titles)
    seen: dict[str, str] = {}  # Factor columns repeat a few short names; sharing them saves most of the memory.
    for number, row in grid:
        cells = [cell if type(cell) is str else _text(cell) for cell in row]
        if not any(map(str.strip, cells)) or _repeats_header(cells, titles):
            continue
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{path}, row {number}: {len(cells)} cells under {len(header)} headers. "
                "Put quotation marks round a cell that holds the delimiter, or give every column a header."
            )
        table.rows.append(number)
        for column, cell in zip(table.columns, cells + [""] * (len(header) - len(cells)), strict=False):
            column.append(seen.setdefault(cell, cell) if len(cell) < 16 else cell)
    if not (table or may_be_empty):
        raise InputError(f"{path}: there is a header but no rows. Add at least one.")
    for name in (name for name in theirs if name not in header):  # One column may serve under several of our names.
        table.columns.append(table.columns[keys.index(theirs[name])])
        header.append(name)
    return table


def check_columns(columns: Iterable[str], known: Sequence[str], where: Callable[..., str]) -> None:
    """Refuse a name under the setting `columns` that is not `known`. `where` gives a setting's place."""
    for name in columns:
        if header_key(name) not in map(header_key, known):
            raise InputError(f"{where('columns', name)}: unknown column {name!r}. {suggest(name, known)}")


def read_tables(paths: Sequence[Path], layout: Sequence[str]) -> Table:
    """The rows of several files as one table. A column that a file lacks is empty in its rows."""
    first, *others = tables = [read_table(path, layout) for path in paths]
    if not others:
        return first
    header = [name for name in dict.fromkeys(name for table in tables for name in table.header) if name]
    columns = [[cell for table in tables for cell in table.raw(name)] for name in header]
    rows, files = zip(*((row, table.path) for table in tables for row in table.rows), strict=True)
    return Table(first.path, list(rows), header, columns, files=files)


def _repeats_header(cells: Sequence[str], titles: Sequence[str]) -> bool:
    """Files that were joined end to end repeat their header, and perhaps their byte order mark."""
    return cells[0].lstrip("\ufeff") == titles[0] and cells[1:] == titles[1:]


def _header(keys: Sequence[str], theirs: Mapping[str, str]) -> list[str]:
    """Our name for each column. One that bears a name which `theirs` gives to another column has none."""
    ours = {title: name for name, title in theirs.items()}
    return [ours.get(key, "" if key in theirs else key) for key in keys]


def _find_header(
    path: Path, grids: dict[str, formats.Grid], layouts: Sequence[Sequence[str]], theirs: Mapping[str, str]
) -> tuple[list[str], formats.Grid]:
    """The header, and the grid that it begins. `theirs` gives the user's header for some of our names."""
    matches: dict[str, list[str]] = {}
    # For each row that is no header: how near it came, its number, what it lacks, and its cells.
    misses: list[tuple[tuple[int, int], int, list[str], list[str]]] = []
    faults: list[InputError] = []
    for name, grid in grids.items():
        for number, row in _first_rows(grid, faults):
            formats.check_width(row, path)
            titles = [_text(cell) for cell in row]
            keys = set(map(header_key, titles))
            for layout in layouts:
                missing = [
                    column for column in layout if theirs.get(header_key(column), header_key(column)) not in keys
                ]
                if not missing:
                    matches[name] = titles
                elif cells := [title.strip()[:40] for title in titles if title.strip()]:
                    # Where no name is ours, the header is the first row of the most cells that are short enough.
                    names = sum(len(cell) < 40 for cell in cells) * (number <= 5)
                    misses.append(((len(layout) - len(missing), names), number, missing, cells))
            if name in matches:
                break
    if len(matches) > 1 and _FORMATS[path.suffix.lower()] is not formats.delimited:
        first, *others = matches
        log.warning("%s holds several such tables. Read %r; left out: %s.", path, first, listing(others))
    if matches:
        name = next(iter(matches))
        return matches[name], grids[name]
    if not misses:
        raise faults[0] if faults else InputError(f"{path}: the file is empty. Add a header and rows.")
    _, number, missing, cells = max(misses, key=lambda miss: miss[0])
    wanted = theirs.get(header_key(missing[0]))
    lacks = (
        f"no column {wanted!r}, which 'columns' gives for {missing[0]!r}"
        if wanted
        else f"the header lacks {listing([repr(name) for name in missing])}"
    )
    hint = suggest(wanted or missing[0], cells)
    raise InputError(
        f"{path}, row {max(number, 1)}: {lacks}. {hint + ' ' if hint.startswith('Did') else ''}"
        f"Its columns are: {listing(cells, 30)}. Rename the column, or map it under 'columns'."
    )


def _first_rows(grid: formats.Grid, faults: list[InputError]) -> Iterator[tuple[int, Sequence[Any]]]:
    """The rows where a header may be. Trying a wrong delimiter can fail, and that is no fault of the file."""
    try:
        yield from islice(grid, _HEADER_WITHIN)
    except InputError as error:
        faults.append(error)


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def split_names(cell: str, place: str) -> tuple[str, ...]:
    """The names in a list as JSON, Python or NumPy prints one, or names separated by `;` or by lines."""
    names = _listed(cell) if cell.startswith(("[", "{", "('", '("')) else re.split("[;\n]", cell)
    if names is None:
        raise InputError(f"{place} is not a list of names. Write it as: honesty; loyalty")
    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))


def _listed(cell: str) -> list[str] | None:
    inner = cell[1:-1]
    if cell[0] + cell[-1] not in ("[]", "()"):
        return None
    if not re.search(r"""["\[{]|(?<!\w)'""", inner):
        return re.split("[,;]", inner)
    if _QUOTED.sub("", inner).strip(", \n"):
        return None
    try:
        return [json.loads(name) if name[0] == '"' else ast.literal_eval(name) for name in _QUOTED.findall(inner)]
    except (ValueError, SyntaxError):
        return None
