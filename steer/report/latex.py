"""Tables for a paper. They need the booktabs and graphicx packages."""

import re
import textwrap
from collections.abc import Sequence
from itertools import product

from steer.errors import listing
from steer.report.content import View
from steer.report.headers import header
from steer.report.text import cells, numeric, one_line

#: A float cannot break across pages, and longtable fails in two-column templates, so long tables come in parts.
ROWS_A_PART = 36
#: In characters: an article's line, and a line of a header and of a text cell in a table that is tight.
_LINE, _HEADER, _TEXT = 92, 11, 18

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
    """The view as `table` floats that fit an article's line in 8-point type.

    A table that is too wide has its intervals under their estimates and its models as headings. If it is still too
    wide, its columns are shared among several floats.
    """
    numbers = numeric(view)
    rows = [[one_line(cell) for cell in row] for row in cells(view)]
    tight = sum(max(map(len, column)) + 2 for column in zip(map(header, view.columns), *rows, strict=True)) > _LINE
    headed = tight and view.columns[0] == "model" and len({row[0] for row in rows}) < len(rows)
    heads = [
        textwrap.wrap(header(name), _HEADER if tight else 2 * _HEADER, break_long_words=False) for name in view.columns
    ]
    stacks = [[_stacked(cell, number, tight) for cell, number in zip(row, numbers, strict=True)] for row in rows]
    widths = [max(len(line) for stack in column for line in stack) + 2 for column in zip(heads, *stacks, strict=True)]
    notes = [f"{view.title.rstrip('.')}.", view.note, "Recorded answers." * recorded]
    notes += [f"Simulated subjects, not language models: {listing(simulated)}."] * bool(simulated)
    tallest = max((len(stack) for row in stacks for stack in row), default=1)
    step, lines = max(1, ROWS_A_PART // (tallest + headed)), [r"% Needs \usepackage{booktabs,graphicx}."]
    parts = product(_column_groups(widths, numbers, headed), range(0, len(rows) or 1, step))
    for count, (columns, start) in enumerate(parts):
        body = []
        for n in range(start, min(start + step, len(rows))):
            if headed and (n == start or rows[n][0] != rows[n - 1][0]):
                body.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\textbf{{{escape(rows[n][0])}}}}} \\")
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


def _stacked(cell: str, number: bool, tight: bool) -> list[str]:
    """A cell's lines."""
    if number:
        return cell.replace("-", "−").replace(" [", "\n[" if tight else " [").splitlines() or [""]
    return textwrap.wrap(cell, _TEXT if tight else _LINE) or [""]


def _column_groups(widths: Sequence[int], numbers: Sequence[bool], headed: bool) -> list[list[int]]:
    """The columns of each float. The text columns that open the table name its rows, and so are in every one."""
    first_number = next((n for n, number in enumerate(numbers) if number), len(numbers))
    names = list(range(headed, first_number))
    groups = [list(names)]
    for column in range(first_number, len(widths)):
        if groups[-1] != names and sum(widths[n] for n in [*groups[-1], column]) > _LINE:
            groups.append(list(names))
        groups[-1].append(column)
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
