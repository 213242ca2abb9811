"""Each file format as grids: numbered rows of cells. A file offers one for each sheet or likely delimiter."""

import csv
import io
import json
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from steer.errors import InputError
from steer.io.files import decode, read_bytes, unfenced
from steer.io.tables.headers import header_key
from steer.io.tables.write import unescape
from steer.limits import MEGABYTE, NESTING, REPLY_TABLE, TABLE_COLUMNS, TableSize

_DAMAGED = (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, OSError, zlib.error, EOFError)
#: How many of a record's nested fields are offered as columns, and how many items of a list.
_MOST_PATHS, _MOST_ITEMS = 200, 8

Grid = Iterator[tuple[int, Sequence[Any]]]


class TooLarge(InputError):
    """A table is past a limit, whichever sheet or delimiter is the right one."""


def delimited(path: Path, encoding: str | None = None, limit: TableSize = REPLY_TABLE) -> dict[str, Grid]:
    """`encoding` is given for steer's own files, where it is known."""
    data = read_bytes(path, limit.bytes)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{path}: this is a workbook or an archive, not text. Unpack it, or save it as .xlsx or CSV.")
    data = data if encoding else decode(data, path).encode()
    csv.field_size_limit(max(REPLY_TABLE.bytes - 1, csv.field_size_limit()))  # A reply may fill most of its file.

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
                check_width(row, path)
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


def workbook(path: Path, limit: TableSize) -> dict[str, Grid]:
    from openpyxl import load_workbook

    def grid(sheet: Any) -> Grid:
        sheet.reset_dimensions()
        with _opening(path):
            for number, row in enumerate(sheet.iter_rows(), 1):
                yield number, [_shown(cell) for cell in row]

    data = io.BytesIO(read_bytes(path, limit.bytes))
    with _opening(path), warnings.catch_warnings(action="ignore"):
        _check_unpacked(zipfile.ZipFile(data), path, limit)
        sheets = load_workbook(data, read_only=True, data_only=True).worksheets
    return {sheet.title: grid(sheet) for sheet in sheets if sheet.sheet_state == "visible"}


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGED as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again as .xlsx or CSV.") from None


def _check_unpacked(archive: zipfile.ZipFile, path: Path, limit: TableSize) -> None:
    """Parsing a workbook is slow, so its size is taken from the bytes first."""
    if sum(entry.file_size for entry in archive.infolist()) > limit.bytes:
        raise InputError(f"{path}: unpacks past the limit of {limit.bytes // MEGABYTE:,} MB. Save it as CSV.")
    for name in archive.namelist():
        xml = archive.read(name)
        check_size(xml.count(b"</row>") - 1, xml.count(b"<c ") + xml.count(b"<c>"), path, limit)


def _shown(cell: Any) -> Any:
    """A cell as the spreadsheet shows it, so that 7 in the format 000 is the id 007."""
    from openpyxl.utils.escape import unescape as unescape_xml

    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return unescape_xml(cell.value) if isinstance(cell.value, str) else cell.value


def json_records(path: Path, limit: TableSize, paths: Sequence[str] | None = None) -> dict[str, Grid]:
    """A list of objects, bare or under a key; one object after another; or an object of columns.

    Given `paths`, such as `options.0.text`, nested fields are columns too: those, and the first record's.
    """
    text = unfenced(decode(read_bytes(path, limit.bytes), path))
    check_size(0, text.count(",") + text.count("["), path, limit)  # Parsed, each item takes many times its bytes.
    documents = list(islice(_documents(text, path), limit.rows + 1))
    lists: dict[str, list[Any]] = {"": documents}
    if len(documents) == 1 and isinstance(documents[0], list):
        lists = {"": documents[0]}
    elif len(documents) == 1 and isinstance(documents[0], dict):
        held = documents[0].items()
        lists |= {key: items for key, items in held if isinstance(items, list) and items and isinstance(items[0], dict)}
        if records := _from_columns(documents[0]):
            lists[""] = records

    def grid(records: list[Any]) -> Grid:
        check_size(len(records), 0, path, limit)
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise InputError(f'{path}, row {number}: expected an object such as {{"id": ...}}.')
        header = list(dict.fromkeys(key for record in records for key in record))
        check_width(header, path)
        nested: list[str] = []
        if paths is not None and records:
            # An object is no text for a prompt. Its fields are columns, and it is one only if `paths` names it.
            header = [key for key in header if not isinstance(records[0].get(key), dict)]
            found = [name for name in paths if any(_at(record, name) is not None for record in records)]
            offered = islice(_paths_in(records[0]), _MOST_PATHS)
            named = {header_key(name): name for name in (*offered, *found)}
            taken = set(map(header_key, header))
            nested = [name for key, name in named.items() if key not in taken]
        yield 0, header + nested
        for number, record in enumerate(records, 1):
            yield number, [record.get(key) for key in header] + [_at(record, name) for name in nested]

    return {name: grid(records) for name, records in lists.items()}


def _paths_in(value: Any, path: str = "") -> Iterator[str]:
    """The dotted path of each field within `value` that holds no further object."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths_in(item, f"{path}{key}.")
    elif isinstance(value, list):
        is_names = path.count(".") > 1 and not any(isinstance(item, dict) for item in value)
        if is_names:
            yield path[:-1]
        else:
            yield from _paths_in(dict(enumerate(value[:_MOST_ITEMS])), path)
    else:
        yield path[:-1]


def _at(value: Any, path: str) -> Any:
    """What lies at a path such as `options.0.text` or `options[0].text`, or None."""
    for step in re.findall(r"[^.\[\]]+", path):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _from_columns(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The records in an object of columns, as pandas writes by default. Empty if the object is not one."""
    by_row = [dict(enumerate(cells)) if isinstance(cells, list) else cells for cells in columns.values()]
    if len(by_row) < 2 or not all(isinstance(cells, dict) and cells.keys() == by_row[0].keys() for cells in by_row):
        return []
    return [{name: cells[row] for name, cells in zip(columns, by_row, strict=True)} for row in by_row[0]]


def check_width(row: Sequence[Any], path: Path) -> None:
    if len(row) > TABLE_COLUMNS:
        raise TooLarge(f"{path}: more than the limit of {TABLE_COLUMNS:,} columns. Is this the right file?")


def check_size(rows: int, cells: int, path: Path, limit: TableSize) -> None:
    if rows > limit.rows or cells > limit.cells:
        passed = f"{limit.rows:,} rows" if rows > limit.rows else f"{limit.cells:,} cells"
        raise TooLarge(f"{path}: more than the limit of {passed}. Use a part of it, or split it.")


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
            _check_depth(document, NESTING)
        except json.JSONDecodeError as error:
            fix = "Mend that line: JSON allows no comment, and no comma after the last item."
            raise InputError(f"{line(error.pos)}: not valid JSON ({error.msg}). {fix}") from None
        except (RecursionError, ValueError):
            raise InputError(f"{line(start)}: nested past {NESTING} levels, or a huge number. Flatten it.") from None
        yield document
        start = end


def _check_depth(value: Any, room: int) -> None:
    if room < 0:
        raise RecursionError
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            _check_depth(item, room - 1)
