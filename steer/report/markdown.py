"""A section as a Markdown report of its own, such as the one for each value pair."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from steer.report.content import Plot, Section, View
from steer.report.headers import header, note
from steer.report.text import cells, numeric, one_line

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


def escape(text: str) -> str:
    """One line of Markdown that reads as `text`."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)


def section_report(section: Section, plots: Sequence[Plot], title: str, cautions: Sequence[str]) -> str:
    """For a folder beside `plots/` and `report.html`. `title` and `cautions` are those of the whole run."""
    blocks = [f"# {escape(section.title)}", escape(title), *map(escape, section.paragraphs)]
    if cautions:
        blocks += ["## Cautions for the whole run", "\n".join(f"- {escape(caution)}" for caution in cautions)]
    for view in section.views:
        blocks += [f"## {escape(view.title)}", _table(view), escape(note(view))]
    if plots:
        blocks.append("## Figures")
    for n, plot in enumerate(plots, 1):
        blocks += [f"![Figure {n}](../plots/{quote(plot.name)}.png)", escape(plot.caption)]
    blocks.append(f"[The replies behind these numbers](../report.html#replies?section={quote(section.name)})")
    return "\n\n".join(filter(None, blocks)) + "\n"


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
