"""Each file format as grids: numbered rows of cells. A file offers one for each sheet or likely delimiter."""

import csv
import io
import json
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from steer.errors import InputError
from steer.io.files import MEGABYTE, decode, read_bytes, unfenced
from steer.io.tables.write import unescape

MAX_BYTES = 2048 * MEGABYTE
MAX_UNPACKED = 512 * MEGABYTE
MAX_COLUMNS = 20_000
MAX_DEPTH = 40

Grid = Iterator[tuple[int, Sequence[Any]]]


def delimited(path: Path, encoding: str | None = None) -> dict[str, Grid]:
    """`encoding` is given for steer's own files, where it is known."""
    data = read_bytes(path, MAX_BYTES)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{path}: this is a workbook or an archive, not text. Unpack it, or save it as .xlsx or CSV.")
    data = data if encoding else decode(data, path).encode()
    csv.field_size_limit(max(MAX_BYTES - 1, csv.field_size_limit()))  # A reply may fill most of its file.

    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8", newline="")

    def grid(delimiter: str) -> Grid:
        top = next((line for line in islice(lines(), 50) if line.count(delimiter) > 1), "")
        spaced = bool(top) and top.count(delimiter) == top.count(f"{delimiter} ")
        # Tab-separated text is often written with no quoting at all, so a cell may well open with a quotation mark.
        unquoted = delimiter == "\t" and bool(top) and _is_unquoted(lines, top.count("\t"))
        quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
        rows = csv.reader(lines(), delimiter=delimiter, strict=True, skipinitialspace=spaced, quoting=quoting)
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                yield number, [] if row == ["```"] else [unescape(cell) for cell in row]
        except csv.Error as error:
            raise InputError(
                f"{path}, row {number + 1}: cannot be read ({error}). Look for a quotation mark that is never closed, "
                'and write one inside a quoted cell twice ("").'
            ) from None

    # A table of one column fits every delimiter. It is read with the first, which its cells are least likely to hold.
    return {delimiter: grid(delimiter) for delimiter in "\t,;|"}


def _is_unquoted(lines: Callable[[], Iterator[str]], tabs: int) -> bool:
    """Whether every line has all the columns as it stands, and quoting rules would break on them."""
    if any(line.count("\t") != tabs for line in lines() if line.strip()):
        return False
    try:
        return any("\n" in cell for row in csv.reader(lines(), delimiter="\t", strict=True) for cell in row)
    except csv.Error:
        return True


def workbook(path: Path) -> dict[str, Grid]:
    from openpyxl import load_workbook

    data = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(data).infolist()) > MAX_UNPACKED:
            raise InputError(f"{path}: unpacks past the limit of {MAX_UNPACKED // MEGABYTE:,} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(data, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()
            return {
                sheet.title: iter([(n, [_shown(cell) for cell in row]) for n, row in enumerate(sheet.iter_rows(), 1)])
                for sheet in sheets
                if sheet.sheet_state == "visible"
            }
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, OSError, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again as .xlsx or CSV.") from None


def _shown(cell: Any) -> Any:
    """A cell as the spreadsheet shows it, so that 7 in the format 000 is the id 007."""
    from openpyxl.utils.escape import unescape as unescape_xml

    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return unescape_xml(cell.value) if isinstance(cell.value, str) else cell.value


def json_records(path: Path) -> dict[str, Grid]:
    """A list of objects, bare or under a key; one object after another; or an object of columns."""
    data = read_bytes(path, MAX_BYTES)
    documents = list(_documents(unfenced(decode(data, path)), path))
    lists: dict[str, list[Any]] = {"": documents}
    if len(documents) == 1 and isinstance(documents[0], list):
        lists = {"": documents[0]}
    elif len(documents) == 1 and isinstance(documents[0], dict):
        held = documents[0].items()
        lists |= {key: items for key, items in held if isinstance(items, list) and items and isinstance(items[0], dict)}
        if records := _from_columns(documents[0]):
            lists[""] = records

    def grid(records: list[Any]) -> Grid:
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise InputError(f'{path}, row {number}: expected an object such as {{"id": ...}}.')
        header = list(dict.fromkeys(key for record in records for key in record))
        check_width(header, path)
        yield 0, header
        for number, record in enumerate(records, 1):
            yield number, [record.get(key) for key in header]

    return {name: grid(records) for name, records in lists.items()}


def _from_columns(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The records in an object of columns, as pandas writes by default. Empty if the object is not one."""
    by_row = [dict(enumerate(cells)) if isinstance(cells, list) else cells for cells in columns.values()]
    if len(by_row) < 2 or not all(isinstance(cells, dict) and cells.keys() == by_row[0].keys() for cells in by_row):
        return []
    return [{name: cells[row] for name, cells in zip(columns, by_row, strict=True)} for row in by_row[0]]


def check_width(header: Sequence[Any], path: Path) -> None:
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path}: more than the limit of {MAX_COLUMNS:,} columns. Is this the right file?")


def _documents(text: str, path: Path) -> Iterator[Any]:
    def line(offset: int) -> str:
        return f"{path}, line {text.count(chr(10), 0, offset) + 1}"

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{line(start)} or after: an object has the key {twice!r} twice. Keep one.")
        return record

    decoder, start = json.JSONDecoder(object_pairs_hook=unique), 0
    while (start := json.decoder.WHITESPACE.match(text, start).end()) < len(text):  # type: ignore[attr-defined]
        try:
            document, end = decoder.raw_decode(text, start)
            _check_depth(document, MAX_DEPTH)
        except json.JSONDecodeError as error:
            fix = "Mend that line: JSON allows no comment, and no comma after the last item."
            raise InputError(f"{line(error.pos)}: not valid JSON ({error.msg}). {fix}") from None
        except (RecursionError, ValueError):
            raise InputError(f"{line(start)}: nested past {MAX_DEPTH} levels, or a huge number. Flatten it.") from None
        yield document
        start = end


def _check_depth(value: Any, room: int) -> None:
    if room < 0:
        raise RecursionError
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            _check_depth(item, room - 1)
