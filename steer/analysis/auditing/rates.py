"""Reading a table of rates, as shares or as percentages."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from steer.data.rows import UsableRows, repeated
from steer.data.values import usual_spellings, value_key
from steer.errors import InputError, listing, raise_together, suggest
from steer.io.tables import MissingColumns, Table, check_columns, read_data

NAMES = ("model", "left", "right")
RATES = ["pref_base", "pref_left", "pref_right"]
_OPTIONAL = ("method", "n")
#: Columns that cannot identify a row: an index without a header, and what an audit or a run works out from the rates.
_NO_FACTOR = re.compile(r"|unnamed_0|gap|shift|reach|note|cluster|(steer|pref|n)_.*|.*_(lo|hi)")
#: How tables mark a number that was not measured.
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COUNT = re.compile(r"(\d+|[1-9]\d{0,2}(?:[,. \xa0\u202f']\d{3})+)(?:[.,]0{1,2})?")


def read_rates(
    path: Path, where: Mapping[str, object], columns: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows that `where` keeps, with rates from 0 to 1, sentences on how they were read, and cautions.

    The columns are `model, method, left, right`, any `further_factors`, `n` and the three rates, NaN if missing.
    """
    whole = _read(path, columns or {})
    table, notes = _chosen(whole, where), []
    if where:
        kept = listing([f"{name}={value}" for name, value in where.items()])
        notes.append(f"Only the {len(table):,} of {len(whole):,} rows with {kept} were read.")
    usable = _usable(table)
    table = usable.table
    values = usual_spellings(table.text("left") + table.text("right"))
    names = {name: _as_first_spelled(table.text(name)) for name in ("model", "method")}
    names |= {side: [values[value_key(value)] for value in table.text(side)] for side in ("left", "right")}
    problems: list[str] = []
    numbers, marked = _numbers(table, problems)
    counts = _counts(table, problems)
    raise_together(problems)
    if factors := _factors(table, names):
        notes.append(
            f"Rows of one model, pair and method are told apart by {listing(list(factors))}. Each counts once."
        )
    if np.isnan(numbers).any(1).all():
        raise InputError(f"{path}: no row has all three rates. Fill in {listing(RATES)}.")
    rates, doubts = _as_shares(table, numbers, marked)
    frame = pd.DataFrame(names | factors | {"n": counts} | dict(zip(RATES, rates.T, strict=True)))
    return frame, notes, [*usable.cautions(), *doubts]


def further_factors(rates: pd.DataFrame) -> list[str]:
    """The table's own columns that identify a row, beside the model, the pair and the method."""
    return [name for name in rates if name not in (*NAMES, *_OPTIONAL, *RATES)]


def _read(path: Path, columns: Mapping[str, str]) -> Table:
    check_columns(columns, (*NAMES, *RATES, *_OPTIONAL), lambda *_: "--columns")
    try:
        return read_data(path, (*NAMES, *RATES), columns=columns, optional=_OPTIONAL)
    except MissingColumns as error:
        flags = shlex.join(part for pair in error.columns.items() for part in ("--columns", "=".join(pair)))
        fix = f"Check these flags, and add them to the command (in Python, give columns={{...}}):\n{flags}"
        raise InputError(f"{error.cause} {fix}") from None


def _chosen(table: Table, where: Mapping[str, object]) -> Table:
    for name, value in where.items():
        if name not in table:
            raise InputError(f"--where: {table.path} has no column {name!r}. {suggest(name, table.titles)}")
        cells = table.text(name)
        if not (kept := [n for n, cell in enumerate(cells) if cell.casefold() == str(value).casefold()]):
            raise InputError(
                f"--where: no row of {table.path} is left with {name}={value}. {suggest(str(value), cells)}"
            )
        table = table.only(kept)
    return table


def _usable(table: Table) -> UsableRows:
    needed = (*NAMES, "method") if any(map(str.strip, table.raw("method"))) else NAMES
    usable = UsableRows(table, needed, (*RATES, *_OPTIONAL))
    sides = zip(usable.table.text("left"), usable.table.text("right"), strict=True)
    usable.leave_out("'left' and 'right' are the same", [value_key(left) == value_key(right) for left, right in sides])
    for name in RATES:
        unread = [_number(cell) is None and cell.casefold() not in _MISSING for cell in usable.table.text(name)]
        usable.leave_out(f"{name!r} is not a number, such as 0.45 or 45%", unread)
    usable.leave_out("the row is a duplicate of an earlier one", repeated(zip(*usable.table.columns, strict=True)))
    return usable


def _as_first_spelled(names: list[str]) -> list[str]:
    """Names that differ only in case are one name."""
    first: dict[str, str] = {}
    return [first.setdefault(name.casefold(), name) for name in names]


def _number(cell: str) -> float | None:
    """A rate is never thousands, so a comma is a decimal point."""
    text = cell.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _numbers(table: Table, problems: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """(rows, 3) rates as typed, and which have a percent sign."""
    numbers, marked = np.full((len(table), 3), np.nan), np.zeros((len(table), 3), bool)
    for column, name in enumerate(RATES):
        for row, cell in enumerate(table.text(name)):
            if (number := _number(cell)) is not None:
                numbers[row, column], marked[row, column] = number, cell.endswith("%")
                if not 0 <= number <= 100:
                    problems.append(_impossible(table, row, name))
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


def _factors(table: Table, names: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The further columns, from the left, that it takes to tell the rows apart. Rows that none tells apart are refused.

    A pair is the same whichever value is on the left.
    """
    rows = list(zip(*names.values(), strict=True))
    identities: list[tuple[str, ...]] = [(model, method, *sorted(pair)) for model, method, *pair in rows]
    cases, factors = len(set(identities)), {}
    for name in table.header:
        if len(set(identities)) == len(table):
            break
        if name in (*NAMES, *_OPTIONAL) or _NO_FACTOR.fullmatch(name):
            continue
        levels = _as_first_spelled(table.text(name))
        finer = [(*identity, level) for identity, level in zip(identities, levels, strict=True)]
        is_row_id = cases > 1 and len(set(levels)) == len(table)
        if len(set(finer)) > len(set(identities)) and not is_row_id:
            identities, factors[name] = finer, levels
    first: dict[tuple[str, ...], int] = {}
    problems = []
    for row, (model, method, left, right) in enumerate(rows):
        if (earlier := first.setdefault(identities[row], row)) != row:
            case = listing([each for each in (model, f"{left} / {right}", method) if each])
            problems.append(
                f"{table.where(row)}: repeats {case}, as in {table.where(earlier, beside=row)}. Delete one, or add "
                "a column that says how they differ."
            )
    raise_together(problems)
    return factors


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
    if not large.any():
        return numbers / 100, []
    notes = ["The rates were read as percentages, since some exceed 1. If they are counts, divide them by n."]
    if small.any():
        cells = [f"{numbers[row, column]:g}% in row {table.rows[row]}" for row, column in np.argwhere(small)]
        notes[0] += f" Check the smallest: {listing(cells, 5)}."
    return numbers / 100, notes
