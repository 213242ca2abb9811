"""Tables for a paper. They need the booktabs and graphicx packages."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby, product

from steer.errors import listing
from steer.report.content import View
from steer.report.headers import header, note
from steer.report.text import cells, numeric, one_line

#: A float cannot break across pages, and longtable fails in two-column templates, so long tables come in parts.
LINES_A_PART = 36
#: In points: the widest table that an article's line of 345 holds in type of over 7, and the space between columns.
_LINE, _GAP = 385, 6
#: In characters: a line of a heading, and of a header and a text cell in a table that is tight.
_HEADING, _HEADER, _TEXT = 64, 11, 18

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


def table(view: View, simulated: Sequence[str] = (), recorded: bool = False) -> str:
    """The view as `table` floats that fit an article's line in type of 7 to 8 points.

    A table that is too wide has its intervals under their estimates, and its first columns as headings. If it is still
    too wide, its columns are shared among several floats.
    """
    numbers, titles = numeric(view), [header(name) for name in view.columns]
    rows = [[one_line(cell) for cell in row] for row in cells(view)]
    for tight in (False, True):
        heads = [textwrap.wrap(title, _HEADER if tight else 2 * _HEADER, break_long_words=False) for title in titles]
        stacks = [[_stacked(cell, number, tight) for cell, number in zip(row, numbers, strict=True)] for row in rows]
        widths = [
            max(_width(line) for stack in own for line in stack) + _GAP for own in zip(heads, *stacks, strict=True)
        ]
        if sum(widths) <= _LINE:
            break
    names = next((n for n, number in enumerate(numbers) if number), len(numbers))
    least = int(tight and names > 0 and view.columns[0] == "model" and len({row[0] for row in rows}) < len(rows))
    lifted = min(range(least, max(least + 1, names)), key=lambda count: len(_column_groups(widths, count, names)))
    headings = [_heading(view.columns[:lifted], row[:lifted]) for row in rows]
    notes = [f"{view.title.rstrip('.')}.", note(view), "Recorded answers." * recorded]
    notes += [f"Simulated subjects, not language models: {listing(simulated)}."] * bool(simulated)
    heights = [max(map(len, row[lifted:])) for row in stacks]
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    parts = product(_column_groups(widths, lifted, names), _row_groups(heights, headings))
    for count, (columns, part) in enumerate(parts):
        body = []
        for n in part:
            body += [r"\addlinespace[2pt]"] * (n != part[0] and (max(heights) > 1 or headings[n] != headings[n - 1]))
            if n == part[0] or headings[n] != headings[n - 1]:
                body += [
                    rf"\multicolumn{{{len(columns)}}}{{l}}{{\textbf{{{escape(line)}}}}} \\" for line in headings[n]
                ]
            body.append(_row([stacks[n][c] for c in columns], [numbers[c] for c in columns], "t"))
        lines += [
            *[r"\clearpage"] * (count % 10 == 0 < count),  # LaTeX holds only so many floats at once.
            r"\begin{table}[tbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escape(f'{view.title} (continued).' if count else ' '.join(notes))}}}\smallskip",
            *([] if count else [rf"\label{{tab:{view.name}}}"]),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('r' if numbers[c] else 'l' for c in columns)}}}",
            r"\toprule",
            _row([heads[c] for c in columns], [numbers[c] for c in columns], "b"),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _width(text: str) -> float:
    """About how many points the text takes in 8-point Computer Modern."""
    return sum(2.5 if c in " .,:;[]()-fijlt" else 6.6 if c.isupper() or c in "−<%mw" else 4.25 for c in text)


def _stacked(cell: str, number: bool, tight: bool) -> list[str]:
    """A cell's lines."""
    if number:
        return cell.replace("-", "−").replace(" [", "\n[" if tight else " [").splitlines() or [""]
    longest = max(map(len, re.split("[ -]", cell)))  # A word is broken only if it is far too long.
    return textwrap.wrap(cell, min(max(_TEXT, longest + 1), 2 * _TEXT) if tight else _HEADING) or [""]


def _heading(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The lines that stand above a run of rows, in place of their first columns."""
    pairs = zip(columns, names, strict=True)
    named = [name if column in ("model", "pair") else f"{header(column)}: {name}" for column, name in pairs if name]
    return textwrap.wrap("; ".join(named), _HEADING)


def _column_groups(widths: Sequence[float], start: int, names: int) -> list[list[int]]:
    """The columns of each float. Those from `start` up to `names` name the rows, and so are in every one."""
    shared = list(range(start, names))
    groups = [list(shared)]
    for column in range(names, len(widths)):
        if groups[-1] != shared and sum(widths[n] for n in [*groups[-1], column]) > _LINE:
            groups.append(list(shared))
        groups[-1].append(column)
    return groups


def _row_groups(heights: Sequence[int], headings: Sequence[Sequence[str]]) -> list[list[int]]:
    """The rows of each float. Those under one heading stay together if a float can hold them."""
    groups: list[list[int]] = [[]]
    room = LINES_A_PART
    for heading, run in groupby(range(len(heights)), headings.__getitem__):
        rows = list(run)
        room -= len(heading)
        if room < sum(heights[n] for n in rows) <= LINES_A_PART - len(heading):
            room = 0
        for n in rows:
            if heights[n] > room and groups[-1]:
                groups.append([])
                room = LINES_A_PART - len(heading)
            groups[-1].append(n)
            room -= heights[n]
    return groups


def _row(stacks: Sequence[Sequence[str]], numbers: Sequence[bool], anchor: str) -> str:
    def cell(lines: Sequence[str], number: bool) -> str:
        if len(lines) < 2:
            return escape("".join(lines))
        inner = r"\\{}".join(map(escape, lines))
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{'r' if number else 'l'}@{{}}}}{inner}\end{{tabular}}"

    line = " & ".join(map(cell, stacks, numbers)) + r" \\"
    # The command that ends the row above would take a leading [ or * for its own option.
    return "{}" + line if line.startswith(("[", "*")) else line
