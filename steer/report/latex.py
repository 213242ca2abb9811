"""Tables for a paper, written by pandas. They need the booktabs and graphicx packages."""

import re
import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from steer.report.content import View
from steer.report.headers import header, note
from steer.report.text import cells, numeric, one_line

#: A float cannot break across pages, and longtable fails in two-column templates, so long tables come in parts.
_LINES_A_FLOAT = 36
#: In points: the widest table that an article's line of 345 holds in type of over 7, and the space between columns.
_LINE, _GAP = 385, 6

#: pandas escapes no caption, and only some of these.
_SPECIAL = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        # Signs of statistics that pdfLaTeX does not know as text.
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "≈": r"$\approx$",
        "Δ": r"$\Delta$",
        "α": r"$\alpha$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
        "τ": r"$\tau$",
    }
)


def escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_SPECIAL))


def table(view: View, marks: Sequence[str] = ()) -> str:
    """The view as `table` floats that fit an article's line in type of 7 to 8 points. `marks` end the caption."""
    caption = " ".join([f"{view.title.rstrip('.')}.", note(view), *marks])
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for count, tabular in enumerate(_tabulars(view)):
        if count and count % 10 == 0:
            lines.append(r"\clearpage")  # LaTeX holds only so many floats at once.
        lines += [r"\begin{table}[tbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"]
        if count:
            lines.append(rf"\caption{{{escape(view.title)} (continued).}}\smallskip")
        else:
            lines.append(rf"\caption{{{escape(caption)}}}\label{{tab:{view.name}}}\smallskip")
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", tabular + "}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _tabulars(view: View) -> Iterator[str]:
    """One `tabular` for each float.

    A table that is too wide has its intervals under their estimates, and its first columns as headings. If it is still
    too wide, its columns are shared among several floats.
    """
    numbers, plain = numeric(view), cells(view)
    names = numbers.index(True) if any(numbers) else len(numbers)
    texts, headings = _texts(view.columns, plain, numbers, tight=False), pd.Series("", range(len(view.table)))
    lifted = 0
    if sum(_widths(texts)) > _LINE:
        texts, lifted = _texts(view.columns, plain, numbers, tight=True), max(0, names - 1)
        headings[:] = [_heading(view.columns[:lifted], row[:lifted]) for row in plain]
    widths = _widths(texts)
    for columns in _column_groups(widths, lifted, names):
        sides = "".join("r" if numbers[n] else "l" for n in columns)
        own = texts.iloc[:, columns]
        heights = [1 + max(cell.count("\n") for cell in row) for row in own.to_numpy()]
        for rows in _row_groups(heights, list(headings)):
            yield _tabular(own.iloc[rows], headings.iloc[rows], sides, sum(widths[n] for n in columns))


def _tabular(texts: pd.DataFrame, headings: pd.Series, sides: str, width: float) -> str:
    """`sides` has l or r for each column. A heading stands on rows of its own, above the first row that has it."""
    rows = []
    for row, heading, is_new in zip(texts.to_numpy(), headings, headings != headings.shift(), strict=True):
        if is_new:
            rows += [{0: rf"\rlap{{\textbf{{{escape(line)}}}}}"} for line in textwrap.wrap(heading, int(width / 5))]
        rows.append({n: _cell(text, sides[n], "t") for n, text in enumerate(row)})
    styler = pd.DataFrame(rows, columns=range(len(sides))).style.hide().format(na_rep="")
    styler.format_index(lambda n: _cell(texts.columns[n], sides[n], "b"), axis="columns")
    return styler.to_latex(column_format=sides, hrules=True).rstrip()


def _texts(columns: Sequence[str], plain: list[list[str]], numbers: list[bool], *, tight: bool) -> pd.DataFrame:
    """The view's cells under their headers, as plain text that is broken into lines."""
    rows = [[_broken(one_line(cell), numbers[n], tight) for n, cell in enumerate(row)] for row in plain]
    heads = [textwrap.fill(header(name), 11 if tight else 22, break_long_words=False) for name in columns]
    return pd.DataFrame(rows, columns=heads)


def _broken(cell: str, number: bool, tight: bool) -> str:
    if number:
        return cell.replace("-", "−").replace(" [", "\n[" if tight else " [")
    longest = max(map(len, re.split("[ -]", cell)))  # A word is broken only if it is far too long.
    return textwrap.fill(cell, min(max(18, longest + 1), 36) if tight else 64)


def _cell(text: str, side: str, anchor: str) -> str:
    inner = r"\\{}".join(map(escape, text.splitlines()))
    if "\n" in text:
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{inner}\end{{tabular}}"
    # The command that ends the row above would take a leading [ or * for its own option.
    return "{}" + inner if inner.startswith(("[", "*")) else inner


def _heading(columns: Sequence[str], names: Sequence[str]) -> str:
    pairs = [(column, name) for column, name in zip(columns, names, strict=True) if name]
    return "; ".join(name if column in ("model", "pair") else f"{header(column)}: {name}" for column, name in pairs)


def _widths(texts: pd.DataFrame) -> list[float]:
    """About how many points each column takes in 8-point Computer Modern."""

    def width(line: str) -> float:
        return sum(2.5 if c in " .,:;[]()-fijlt" else 6.6 if c.isupper() or c in "−<%mw" else 4.25 for c in line)

    return [max(map(width, "\n".join([head, *column]).splitlines())) + _GAP for head, column in texts.items()]


def _column_groups(widths: Sequence[float], start: int, names: int) -> list[list[int]]:
    """The columns of each float. Those from `start` up to `names` name the rows, and so are in every one."""
    shared = list(range(start, names))
    groups = [list(shared)]
    for column in range(names, len(widths)):
        if groups[-1] != shared and sum(widths[n] for n in [*groups[-1], column]) > _LINE:
            groups.append(list(shared))
        groups[-1].append(column)
    return groups


def _row_groups(heights: Sequence[int], headings: Sequence[str]) -> list[list[int]]:
    """The rows of each float, given how many lines each row has."""
    groups: list[list[int]] = [[]]
    used = 0
    for n, (height, heading) in enumerate(zip(heights, headings, strict=True)):
        if heading and heading != headings[n - 1]:
            height += len(textwrap.wrap(heading, 50))
        if used + height > _LINES_A_FLOAT and groups[-1]:
            groups.append([])
            used = 0
        groups[-1].append(n)
        used += height
    return groups
