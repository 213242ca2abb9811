"""A short report that opens with its verdict: as a page with no script, and as Markdown for a pull request."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from steer.report import markdown
from steer.report.cautions import HEADINGS, merge_cautions
from steer.report.content import Analysis, Plot, View
from steer.report.headers import header, note
from steer.report.text import cells, numeric, readable

if TYPE_CHECKING:
    from steer.report.pictures import Picture

#: Rows of a table in a terminal or a comment, and on the page. GitHub refuses a comment of over 65,536 characters.
SUMMARY_ROWS, PAGE_ROWS = 40, 2000
_SUMMARY_CAUTIONS = 20


class Quote(NamedTuple):
    """One reply: the answer that was read in it, a remark such as its probabilities, and its text."""

    answer: str
    remark: str
    text: str


class Card(NamedTuple):
    """Replies side by side. `panels` gives each side's heading and replies."""

    heading: str
    panels: Sequence[tuple[str, Sequence[Quote]]]


class Case(NamedTuple):
    """A dilemma or an item, with its cards."""

    title: str
    text: str
    cards: Sequence[Card]


@dataclass(frozen=True)
class Brief:
    """What is said beside an Analysis. All strings are plain text."""

    title: str
    verdict: str
    #: Where the numbers came from, such as that they are simulated.
    banners: Sequence[str]
    provenance: Sequence[tuple[str, str]]
    method: str
    #: A section of replies: its heading, which is empty if there is no such section, a word on it, and its cases.
    cases_title: str = ""
    cases_note: str = ""
    cases: Sequence[Case] = ()


def first_rows(view: View, most: int = SUMMARY_ROWS) -> View:
    """The view cut to so many rows, with a note that says so."""
    if len(view.table) <= most:
        return view
    cut = f"These are the first {most:,} of {len(view.table):,} rows; the CSV file has them all."
    return replace(view, table=view.table.head(most), note=f"{cut} {view.note}".strip())


def summary(brief: Brief, analysis: Analysis) -> str:
    """The text of `summary.md`. It links to nothing, so that it can be pasted anywhere."""

    def bullets(lines: Sequence[str]) -> str:
        return "\n".join(f"- {markdown.escape(line)}" for line in lines)

    cautions = [caution.case for caution in merge_cautions(analysis.cautions) if caution.level in HEADINGS]
    if len(cautions) > _SUMMARY_CAUTIONS:
        cautions[_SUMMARY_CAUTIONS:] = [f"{len(cautions) - _SUMMARY_CAUTIONS:,} more are in report.html."]
    blocks = [f"## {markdown.escape(brief.title)}", f"**{markdown.escape(brief.verdict)}**"]
    blocks += [*(f"> {markdown.escape(banner)}" for banner in brief.banners), bullets(analysis.findings)]
    blocks += ["### Cautions", bullets(cautions)] if cautions else []
    for view in (first_rows(view) for view in analysis.views if view.printed and len(view.table)):
        blocks += [f"### {markdown.escape(view.title)}", markdown._table(view), markdown.escape(note(view))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def render(
    brief: Brief,
    manifest: Mapping[str, Any],
    analysis: Analysis,
    plots: Sequence[Plot],
    pictures: Mapping[str, "Picture"],
) -> str:
    """The text of `report.html`. `pictures` holds every plot, by name."""
    import jinja2
    from markupsafe import Markup

    assets, cautions = files("steer.report") / "assets", merge_cautions(analysis.cautions)
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else readable(value),
    )
    environment.filters |= {"header": header, "note": note, "cells": cells, "numeric": numeric}
    return environment.from_string((assets / "brief.html").read_text("utf-8")).render(
        brief=brief,
        manifest=manifest,
        findings=analysis.findings,
        cautions={
            title: own for level, title in HEADINGS.items() if (own := [c for c in cautions if c.level == level])
        },
        figures=[
            (plot, pictures[plot.name], Markup(base64.b64encode(pictures[plot.name].png).decode())) for plot in plots
        ],
        views=[first_rows(view, PAGE_ROWS) for view in analysis.views if len(view.table)],
        style=Markup((assets / "page.css").read_text("utf-8")),
    )
