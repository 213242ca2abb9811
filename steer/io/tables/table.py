"""A table in memory. Cells stay text, so that `007` and `NA` survive."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from steer.errors import InputError
from steer.io.files import plain_newlines
from steer.io.tables.headers import header_key
from steer.io.tables.names import split_names

SPREADSHEET_ERRORS = frozenset(("#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#N/A"))
_INVISIBLE = "\ufeff\u200b"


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
    #: The numbers of the rows that have more cells than there are headers, so that their cells may have shifted.
    overfull: set[int] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return header_key(name) in self.header

    def raw(self, name: str) -> list[str]:
        """A column's cells exactly as written; all empty if the column is absent."""
        wanted = header_key(name)
        found = [column for key, column in zip(self.header, self.columns, strict=True) if key == wanted]
        if any(column != found[0] for column in found[1:]):
            raise InputError(f"{self.path}: two different columns are both headed {name!r}. Rename or delete one.")
        return found[0] if found else [""] * len(self)

    def text(self, name: str) -> list[str]:
        """A column's cells, made `tidy`."""
        cells = list(map(cache(tidy), self.raw(name)))
        if SPREADSHEET_ERRORS.isdisjoint(cells):
            return cells
        index = next(index for index, cell in enumerate(cells) if cell in SPREADSHEET_ERRORS)
        raise InputError(
            f"{self.where(index)}: {name!r} holds the spreadsheet error {cells[index]}. Type its text again."
        )

    def lists(self, name: str) -> list[tuple[str, ...]]:
        """A column whose cells hold a JSON or Python list of names, or names separated by `;`."""
        cells = self.text(name)
        names: dict[str, tuple[str, ...]] = {}
        for index, cell in enumerate(cells):
            if cell not in names:
                names[cell] = split_names(cell, f"{self.where(index)}: {name!r}")
        return [names[cell] for cell in cells]

    def only(self, indices: Sequence[int]) -> "Table":
        """The table with just these rows."""
        columns = [[column[index] for index in indices] for column in self.columns]
        files = [self.files[index] for index in indices] if self.files else ()
        return replace(self, rows=[self.rows[index] for index in indices], columns=columns, files=files)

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


def joined(tables: Sequence[Table]) -> Table:
    """The rows of several files as one table. A column that a file lacks is empty in its rows."""
    first, *others = tables
    if not others:
        return first
    header = [name for name in dict.fromkeys(name for table in tables for name in table.header) if name]
    columns = [[cell for table in tables for cell in table.raw(name)] for name in header]
    rows, files = zip(*((row, table.path) for table in tables for row in table.rows), strict=True)
    return Table(first.path, list(rows), header, columns, files=files)
