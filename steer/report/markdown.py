"""Markdown: a summary for a pull request, and a report of each section, such as a value pair."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from steer.report.cautions import HEADINGS, merge_cautions
from steer.report.content import Analysis, Plot, Presentation, Section, View
from steer.report.headers import header, note
from steer.report.text import cells, first_rows, numeric, one_line

# Brackets and underscores are escaped only where they could be markup, so that `steer_left` and `[0.1, 0.3]` stay
# readable in an editor. The last line is what GitHub would turn into a link.
_MARKUP = re.compile(
    r"""[\\`*|#$~{}]
    | (?<![^\W_])_ | _(?![^\W_])
    | ^[-+=:\[] | (?<=\])[(\[] | (?<=[!^])\[
    | :(?=//) | (?<=www)\. | @""",
    re.VERBOSE | re.IGNORECASE,
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
#: GitHub refuses a comment of over 65,536 characters, so a summary's cautions and tables are cut.
_MOST_CAUTIONS = 20


def escape(text: str) -> str:
    """One line of Markdown that reads as `text`."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def summary(presentation: Presentation, analysis: Analysis) -> str:
    """The text of `summary.md`. It links to nothing, so that it can be pasted anywhere."""
    cautions = [caution.case for caution in merge_cautions(analysis.cautions) if caution.level in HEADINGS]
    if len(cautions) > _MOST_CAUTIONS:
        cautions[_MOST_CAUTIONS:] = [f"{len(cautions) - _MOST_CAUTIONS:,} more are in report.html."]
    blocks = [f"## {escape(presentation.title)}", f"**{escape(presentation.verdict)}**"]
    blocks += [*(f"> {escape(banner)}" for banner in presentation.banners), _bullets(analysis.findings)]
    if cautions:
        blocks += ["### Cautions", _bullets(cautions)]
    for view in (first_rows(view) for view in analysis.views if view.printed):
        blocks += [f"### {escape(view.title)}", _table(view), escape(note(view))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def section_report(section: Section, plots: Sequence[Plot], title: str, cautions: Sequence[str]) -> str:
    """For a folder beside `plots/` and `report.html`. `title` and `cautions` are those of the whole run."""
    blocks = [f"# {escape(section.title)}", escape(title), *map(escape, section.paragraphs)]
    if cautions:
        blocks += ["## Cautions for the whole run", _bullets(cautions)]
    for view in section.views:
        blocks += [f"## {escape(view.title)}", _table(view), escape(note(view))]
    if plots:
        blocks.append("## Figures")
    for n, plot in enumerate(plots, 1):
        blocks += [f"![Figure {n}](../plots/{quote(plot.name)}.png)", escape(plot.caption)]
    blocks.append(f"[The replies behind these numbers](../report.html#replies?section={quote(section.name)})")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def _table(view: View) -> str:
    numbers = numeric(view)
    rows = [
        [escape(header(name)) for name in view.columns],
        ["--:" if number else "---" for number in numbers],
        *(
            [cell.translate(_ENTITIES) if number else escape(cell) for cell, number in zip(row, numbers, strict=True)]
            for row in cells(view)
        ),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
