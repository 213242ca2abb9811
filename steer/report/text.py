"""Numbers and tables as plain text."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from steer.io.files import plain_newlines
from steer.redaction import printable
from steer.report.content import View
from steer.stats.resampling import DRAWS
from steer.stats.significance import ALPHA, is_clear


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.to_dict("records")


def readable(text: object) -> str:
    """Text from anywhere, with plain newlines, and with control characters spelled out."""
    return printable(plain_newlines(str(text)))


def one_line(text: object) -> str:
    return " ".join(readable(text).split())


def number(value: Any, digits: int = 2) -> str:
    if pd.isna(value):
        return "n/a"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    return f"{value:z.{digits}f}" if pd.api.types.is_float(value) else str(value)


def estimate(row: Mapping[str, Any], name: str, digits: int = 2) -> str:
    """`0.42 [0.31, 0.55]`, or the value alone if it has no interval. A small p-value does not round to zero."""
    value = row[name]
    if mark := row.get(f"{name}_mark"):  # A view may show a word in place of a number that would mislead.
        return str(mark)
    if name in ("p", "p_adjusted", "p_textbook") and not pd.isna(value):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if pd.isna(row.get(f"{name}_lo")):
        return number(value, digits)
    return f"{number(value, digits)} [{number(row[f'{name}_lo'], digits)}, {number(row[f'{name}_hi'], digits)}]"


def percent(row: Mapping[str, Any], name: str, *, bare: bool = False) -> str:
    """`71%, 95% CI 61 to 80`, or if `bare` the interval alone."""
    span = f"95% CI {100 * row[f'{name}_lo']:z.0f} to {100 * row[f'{name}_hi']:z.0f}"
    return span if bare else f"{row[name]:z.0%}, {span}"


def rounded_up(count: Any) -> str:
    """A count to two significant figures."""
    step = 10 ** max(0, len(str(math.ceil(count))) - 2)
    return f"{math.ceil(count / step) * step:,}"


def effect_verdict(row: Mapping[str, Any], name: str, p: str = "p_adjusted") -> str:
    """The one verdict on an effect that has a test and an interval, in words that neither of them contradicts."""
    if is_clear(row, name, p):
        return "a clear effect"
    return "suggestive only" if row[p] < ALPHA or row[f"{name}_lo"] * row[f"{name}_hi"] > 0 else "no clear effect"


def resampling_method(items: str, seed: int) -> str:
    """The methods paragraph's sentence on intervals. `items` is what was resampled, such as "dilemmas"."""
    return (
        f"The 95% intervals come from a Bayesian bootstrap: {DRAWS:,} Dirichlet reweightings of {items} (seed {seed}), "
        f"two in three with pseudo-{items} that allow for outcomes the sample missed."
    )


def first_rows(view: View, most: int = 40) -> View:
    """The view cut to so many rows, with a note that says so."""
    if len(view.table) <= most:
        return view
    cut = f"These are the first {most:,} of {len(view.table):,} rows; the CSV file has them all."
    return replace(view, table=view.table.head(most), note=f"{cut} {view.note}".strip())


def cells(view: View) -> list[list[str]]:
    """The view's rows, without a header."""
    return [[estimate(row, name, view.digits) for name in view.columns] for row in view.table.to_dict("records")]


def numeric(view: View) -> list[bool]:
    """For each column, whether it holds numbers, which are aligned right and sorted by size."""
    kinds = (pd.api.types.infer_dtype(view.table[name]) for name in view.columns)
    return [kind in ("integer", "floating", "mixed-integer-float") for kind in kinds]


def terminal_table(view: View) -> str:
    """Aligned columns, under a heading for each model so that long names do not widen every row."""
    rows = [[one_line(cell) for cell in row] for row in [list(view.columns), *cells(view)]]
    headed = view.columns[0] == "model" and len({row[0] for row in rows[1:]}) < len(rows) - 1
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        return "  ".join([cell.ljust(width) for cell, width in zip(row, widths, strict=True)][headed:]).rstrip()

    lines = [printable(view.title), *([] if headed else ["", line(rows[0])])]
    for n, row in enumerate(rows[1:], 1):
        if headed and (n == 1 or row[0] != rows[n - 1][0]):
            lines += ["", row[0], line(rows[0])]
        lines.append(line(row))
    return "\n".join([*lines, "", printable(view.note)]).rstrip()
