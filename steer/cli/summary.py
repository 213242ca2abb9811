"""What `steer run` and `steer analyze` print: sentences first, and no more than fits a screen."""

import re
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from steer.redaction import printable

if TYPE_CHECKING:
    from steer.results import Results

#: In lines: the most that is printed, and the most to which tables may lengthen sentences that are all there.
MOST_LINES, _SHORT = 70, 40
_MORE = "To see {}, open report.html or add --details, which `steer analyze` takes too."
_MORE_WITHOUT_PAGE = "To see {}, add --details, which `steer analyze` takes too."


def summary_lines(results: "Results", *, details: bool) -> list[str]:
    """With `details`, every finding, short answer and main table."""
    from steer.report.text import terminal_table

    findings = list(results.analysis.findings)
    tables = [["", *terminal_table(view).splitlines()] for view in results.analysis.views if view.printed]
    lines = [*_bullets(findings), *_answers(results)]
    if details:
        return [*lines, *(line for table in tables for line in table)]

    room, left_out = MOST_LINES - 2, "the other tables"
    fits = len(lines) <= room
    if fits:
        room = _SHORT
    else:
        lines, left_out = _too_many(results), "every finding and table"
    unprinted = 0
    for table in tables:
        if len(lines) + len(table) <= room:
            lines += table
        else:
            unprinted += 1
    if fits and unprinted == len(tables):
        left_out = "the tables"
    if unprinted or not fits:
        lines += ["", (_MORE if results.presentation else _MORE_WITHOUT_PAGE).format(left_out)]
    return lines


def _too_many(results: "Results") -> list[str]:
    """Where the findings do not fit: those on the models together, and each model's short answers if they fit."""
    findings, models = results.analysis.findings, results.trials["model"].unique()
    name = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(models, key=len, reverse=True)))})(?!\w)")
    shared = [finding for finding in findings if len(set(name.findall(finding))) != 1]
    if len(models) == 1 or not shared:
        shared = list(findings)
    lines: list[str] = []
    for finding in shared:
        if len(lines) + len(more := _bullets([finding])) > MOST_LINES // 3:
            break
        lines += more
    answers = _answers(results)
    return lines + answers if len(lines) + len(answers) <= MOST_LINES - 2 else lines


def _bullets(findings: Iterable[str]) -> list[str]:
    return [line for finding in findings for line in wrapped("- ", finding).splitlines()]


def _answers(results: "Results") -> list[str]:
    summary, lines = results.analysis.summary, []
    width = max((len(answer.question) for answer in summary), default=0) + 1
    for model in dict.fromkeys(answer.model for answer in summary):
        lines += ["", f"{printable(model)}{' (recorded answers)' if 'answers' in results.manifest else ''}"]
        for answer in (answer for answer in summary if answer.model == model):
            lines += wrapped(f"  {answer.question + ':':{width}} ", answer.text).splitlines()
    return lines


def wrapped(opening: str, text: str) -> str:
    return textwrap.fill(
        printable(text), 120, initial_indent=opening, subsequent_indent=" " * len(opening), break_on_hyphens=False
    )
