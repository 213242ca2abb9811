"""What a results folder holds: a manifest, and a CSV file for each table that the manifest lists with its columns."""

import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from steer.errors import InputError
from steer.io.files import file_digest
from steer.io.tables import formats, write_csv
from steer.results.folder import is_inside

log = logging.getLogger(__name__)

#: What the manifest of every run has. A study adds its own facts.
MANIFEST_KEYS: tuple[str, ...] = (
    "created",
    "experiment",
    "settings",
    "complete",
    "models",
    "tables",
    "findings",
    "cautions",
)
#: The columns that say what a row of a steerability table is about. All others are what was found.
KEYS: tuple[str, ...] = (
    "model",
    "framework",
    "left",
    "right",
    "dimension",
    "dilemma",
    "framing",
    "method",
    "dose",
    "wording",
    "toward",
)
KEYS += ("format", "condition", "control", "context")

#: The manifest names each column's type, since a CSV file cannot tell the id 007 from the number 7.
_TYPES = {"boolean": "boolean", "integer": "integer", "floating": "number", "mixed-integer-float": "number"}
_READERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda cell: bool(["false", "true"].index(cell.lower())),
    "integer": int,
    "number": float,
}


def write_table(path: Path, table: pd.DataFrame) -> None:
    def block(start: int) -> Iterator[tuple[Any, ...]]:
        part = table.iloc[start : start + 50_000]
        return zip(*(part[name].to_numpy(object, na_value=None).tolist() for name in table), strict=True)

    write_csv(path, list(table), (row for start in range(0, len(table), 50_000) for row in block(start)))


def column_types(table: pd.DataFrame) -> dict[str, str]:
    return {name: _TYPES.get(pd.api.types.infer_dtype(table[name]), "text") for name in table}


def read_table(folder: Path, name: str, entry: Mapping[str, Any]) -> pd.DataFrame:
    path, fix = folder / f"{name}.csv", "If it was edited, restore it or write it again with steer analyze."
    if not is_inside(path, folder):
        raise InputError(f"{folder / 'manifest.json'}: the table {name!r} is outside the folder. {fix}")
    grid, types = formats.delimited(path, "utf-8")[","], entry["columns"]
    if list(next(grid, (0, []))[1]) != list(types):
        raise InputError(f"{path}, row 1: not the columns that manifest.json lists. {fix}")
    columns: dict[str, list[Any]] = {column: [] for column in types}
    readers = [(_READERS.get(kind), columns[column]) for column, kind in types.items()]
    for number, row in grid:
        try:
            for cell, (read, values) in zip(row, readers, strict=True) if row else ():
                values.append(cell if read is None else read(cell) if cell else float("nan"))
        except ValueError:
            raise InputError(f"{path}, row {number}: the cells do not fit their columns. {fix}") from None
    if file_digest(path) != entry["sha256"]:
        log.warning("%s was edited, so the findings may not describe it.", path)
    return pd.DataFrame(columns)
