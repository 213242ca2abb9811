"""CSV that spreadsheets open safely and `read_table` reads back unchanged."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace

from steer.io.files import replacing

# Leading apostrophes belong to the pattern, so that text which only looks escaped survives the round trip too.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
# Control codes are spelled as in Excel's own files: ESC is _x001B_. Text that looks like that has its _ spelled too.
_CODE = r"x00(?:0[0-8BCEF]|[189][0-9A-F]|[57]F)"
_TO_SPELL = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|_(?={_CODE})")
_SPELLED = re.compile(rf"_({_CODE})_")


def unescape(cell: str) -> str:
    """The text that was given to `write_csv` for this cell."""
    if "_x00" in cell:
        cell = _SPELLED.sub(lambda match: chr(int(match[1][1:], 16)), cell)
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, str):
        if not value or value.isalnum():  # Most cells, and nothing in them needs escaping.
            return value
        text = "'" + value if _FORMULA.match(value) else value
        return _TO_SPELL.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value != value else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Replace `path` atomically. Numbers keep full precision, and None and NaN become empty cells."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        # The writer quotes a lone carriage return only if rows end in CRLF, so the ending is changed afterwards.
        writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n")))
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
