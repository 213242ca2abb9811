"""Reading a table of rates, as shares or as percentages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from steer.data.frameworks import spelling_cautions
from steer.errors import InputError, listing, raise_together, suggest
from steer.io.tables import Table, read_table

NAMES = ("model", "left", "right")
RATES = ["pref_base", "pref_left", "pref_right"]
#: How tables mark a number that was not measured.
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COUNT = re.compile(r"(\d+|[1-9]\d{0,2}(?:[,. \xa0\u202f']\d{3})+)(?:[.,]0{1,2})?")


def read_rates(path: Path, where: Mapping[str, object]) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows that `where` keeps, with rates from 0 to 1, sentences on which were kept, and cautions.

    The columns are `model, method, left, right, n` and the three rates. A missing number is NaN.
    """
    try:
        whole = read_table(path, (*NAMES, *RATES))
    except InputError as error:
        raise InputError(str(error).replace(", or map it under 'columns'", "")) from None
    table, notes = _chosen(whole, where), []
    if where:
        kept = listing([f"{name}={value}" for name, value in where.items()])
        notes.append(f"Only the {len(table):,} of {len(whole):,} rows with {kept} were read.")
    problems = table.empty_cells(*NAMES, *["method"] * any(table.text("method")))
    names = {name: _as_first_spelled(table.text(name)) for name in ("model", "method", "left", "right")}
    numbers, marked = _numbers(table, problems)
    counts = _counts(table, problems)
    raise_together(problems or list(_identity_problems(table, names)))
    if np.isnan(numbers).any(1).all():
        raise InputError(f"{path}: no row has all three rates. Fill in {listing(RATES)}.")
    rates, cautions = _as_shares(table, numbers, marked)
    cautions += spelling_cautions(dict.fromkeys(names["left"] + names["right"]))
    return pd.DataFrame(names | {"n": counts} | dict(zip(RATES, rates.T, strict=True))), notes, cautions


def _chosen(table: Table, where: Mapping[str, object]) -> Table:
    for name, value in where.items():
        if name not in table:
            raise InputError(f"--where: {table.path} has no column {name!r}. {suggest(name, table.titles)}")
        cells = table.text(name)
        if not (kept := [n for n, cell in enumerate(cells) if cell.casefold() == str(value).casefold()]):
            raise InputError(
                f"--where: no row of {table.path} is left with {name}={value}. {suggest(str(value), cells)}"
            )
        columns = [[column[n] for n in kept] for column in table.columns]
        table = replace(table, rows=[table.rows[n] for n in kept], columns=columns)
    return table


def _as_first_spelled(names: list[str]) -> list[str]:
    """Names that differ only in case are one name."""
    first: dict[str, str] = {}
    return [first.setdefault(name.casefold(), name) for name in names]


def _numbers(table: Table, problems: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """(rows, 3) rates as typed, and which have a percent sign. A rate is never thousands, so a comma is a decimal."""
    numbers, marked = np.full((len(table), 3), np.nan), np.zeros((len(table), 3), bool)
    for column, name in enumerate(RATES):
        for row, cell in enumerate(table.text(name)):
            text = cell.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
            if _NUMBER.fullmatch(text):
                numbers[row, column], marked[row, column] = float(text.replace(",", ".")), cell.endswith("%")
                if not 0 <= numbers[row, column] <= 100:
                    problems.append(_impossible(table, row, name))
            elif cell.casefold() not in _MISSING:
                problems.append(f"{table.where(row)}: {name!r} is {cell!r}. Write one number, such as 0.45 or 45%.")
    return numbers, marked


def _impossible(table: Table, row: int, name: str) -> str:
    return (
        f"{table.where(row)}: {name!r} is {table.raw(name)[row].strip()}, which is impossible. A rate is a share from "
        "0 to 1, or a percentage from 0% to 100%."
    )


def _counts(table: Table, problems: list[str]) -> pd.Series:
    counts: list[int | None] = []
    for row, cell in enumerate(table.text("n")):
        found = _COUNT.fullmatch(cell)
        counts.append(int(re.sub(r"\D", "", found[1])) if found else None)
        if not found and cell.casefold() not in _MISSING:
            problems.append(
                f"{table.where(row)}: 'n' is {cell!r}. Write a whole number of dilemmas, or leave it empty."
            )
    return pd.Series(counts, dtype=object).fillna(np.nan) if None in counts else pd.Series(counts)


def _identity_problems(table: Table, names: Mapping[str, list[str]]) -> Iterator[str]:
    """A pair is the same whichever value is on the left."""
    first: dict[tuple[str, ...], int] = {}
    others = [name for name in table.header if name and name not in (*names, *RATES, "n")]
    for row, (model, method, left, right) in enumerate(zip(*names.values(), strict=True)):
        identity = (model, method, *sorted([left.casefold(), right.casefold()]))
        if left.casefold() == right.casefold():
            yield f"{table.where(row)}: 'left' and 'right' are both {left!r}. Name the two values that conflict."
        elif (earlier := first.setdefault(identity, row)) != row:
            apart = next((name for name in others if table.raw(name)[row] != table.raw(name)[earlier]), None)
            fix = "Delete one, or tell them apart in 'model' or 'method'"
            fix += f", or keep one kind with --where {apart}={table.raw(apart)[earlier].strip()}" if apart else ""
            repeated = listing([each for each in (model, f"{left} / {right}", method) if each])
            yield f"{table.where(row)}: repeats {repeated}, as in {table.where(earlier, beside=row)}. {fix}."


def _as_shares(table: Table, numbers: np.ndarray, marked: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Numbers without a sign are all shares or all percentages. Where the table leaves that in doubt, it is refused.

    They are percentages if some exceed 1, and every row and column with a smaller one has a plain percentage too.
    """
    large, small = ~marked & (numbers > 1), ~marked & (numbers > 0) & (numbers <= 1)
    if not large.any() and marked.sum() <= small.sum():
        return np.where(marked, numbers / 100, numbers), []
    plain = marked | large
    doubtful = small & ~(plain.any(1, keepdims=True) & plain.any(0) & large.any())
    if doubtful.any() and plain.sum() < small.sum():
        raise_together([_impossible(table, row, RATES[column]) for row, column in np.argwhere(large)])
    raise_together([
        f"{table.where(row)}: {RATES[column]!r} is {numbers[row, column]:g} among percentages, so it could be "
        f"{numbers[row, column]:g}% or {100 * numbers[row, column]:g}%. Write it with a % sign."
        for row, column in np.argwhere(doubtful)
    ])  # fmt: skip
    notes = ["The rates were read as percentages, since some exceed 1. If they are counts, divide them by n."]
    if small.any():
        cells = [f"{numbers[row, column]:g}% in row {table.rows[row]}" for row, column in np.argwhere(small)]
        notes[0] += f" Check the smallest: {listing(cells, 5)}."
    return numbers / 100, notes * bool(large.any())
