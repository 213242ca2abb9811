"""What a study has to say, in a form that every kind of output can show. All strings are plain text, never markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from steer.records import Transcripts
from steer.report.cautions import Caution
from steer.report.terms import OF_VALUES


@dataclass(frozen=True)
class View:
    """Some columns of a table, for people to read. A column `x` is shown with `x_lo` and `x_hi` where they exist."""

    #: A safe file name without a suffix.
    name: str
    title: str
    table: pd.DataFrame
    columns: Sequence[str]
    #: How to read it.
    note: str = ""
    digits: int = 2
    #: Whether the terminal prints it too.
    printed: bool = False


class Answer(NamedTuple):
    """One line of the first screen, such as what a model prefers."""

    model: str
    question: str
    text: str


@dataclass(frozen=True)
class Analysis:
    #: Each becomes `<name>.csv`.
    tables: Mapping[str, pd.DataFrame]
    views: Sequence[View]
    #: Plain sentences, with their intervals.
    findings: Sequence[str]
    cautions: Sequence[Caution | str] = ()
    summary: Sequence[Answer] = ()


@dataclass(frozen=True)
class Plot:
    #: A safe file name without a suffix; see `files.slug`.
    name: str
    caption: str
    #: Makes a new matplotlib Figure of the given width.
    draw: Callable[[float], Any]
    #: The name of the section that shows it. Without one it stands among the main figures.
    section: str = ""
    #: Whether the first screen shows it. It is then also drawn at a column's width, which a phone shows.
    headline: bool = False
    #: A word on where the answers came from, for the figure's last line.
    mark: str = ""
    #: Whether other figures show all its marks. The report then leaves it out, and `Results.figure` still draws it.
    repeats: bool = False


class Link(dict[str, Any]):
    """The choices that list exactly the trials behind a mark: a `section`, the explorer's filters and tags, and `show`.

    A filter that it leaves out takes the explorer's default, and one that it sets to "" takes every level.
    """

    #: The mark in words, with its number.
    name = ""

    def named(self, *words: str) -> "Link":
        link = Link(self)
        link.name = ", ".join(" ".join(word.split()) for word in words if word)
        return link


@dataclass(frozen=True)
class Section:
    """A part of the results that a reader can open: a value pair, a context, a kind of character."""

    #: A safe file name without a suffix.
    name: str
    title: str
    paragraphs: Sequence[str] = ()
    views: Sequence[View] = ()
    #: Its trials: for each of these columns, the values to keep.
    select: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Explorer:
    """How the page lists trials: a card for each item and combination of `filters`, a panel for each of `across`."""

    #: The trial column that names the item, and each item's title and text.
    item: str
    texts: Mapping[str, tuple[str, str]]
    filters: Sequence[str]
    across: Sequence[str]
    #: Ways to pick out cards, such as "backfire": a boolean for each trial. The statuses are always offered.
    flags: Mapping[str, Sequence[bool]] = field(default_factory=dict)
    #: Further trial columns to show in each panel, such as "gold".
    details: Sequence[str] = ()
    #: Copies of trials that belong in a second card too.
    #: They follow the trials. They are only shown, unless `flags` cover them too.
    copies: pd.DataFrame | None = None
    #: What a card says when it has one of the flags, and when it does not.
    badges: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: Further columns, for the trials and their copies.
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    #: The list's heading, a word on it, and the file that has all that the page leaves out.
    title: str = "Replies"
    note: str = ""
    file: str = "trials.csv"
    #: Further menus, such as the values at stake, with any number of choices for each trial.
    tags: Mapping[str, Sequence[tuple[str, ...]]] = field(default_factory=dict)
    #: The levels of the filters that a link does not name.
    defaults: Mapping[str, str] = field(default_factory=dict)
    #: By the column `trial`, a function that gives a trial's messages.
    transcripts: Transcripts = field(default_factory=dict)
    #: A column, and its value in the trials that a card's others are set against. What those others add is marked.
    baseline: tuple[str, str] | None = None


class Text(NamedTuple):
    """A text that is itself a result, such as a prompt. It is written to its `file`, and shown before the findings."""

    file: str
    title: str
    text: str


@dataclass(frozen=True)
class Presentation:
    """What the page shows beside an Analysis: of a study, a comparison or an audit."""

    title: str
    #: A paragraph for a paper's methods section, filled in from the run.
    method: str
    plots: Sequence[Plot]
    explorer: Explorer | None = None
    sections: Sequence[Section] = ()
    #: Where each section is also written as Markdown, such as "pairs". None for nowhere.
    section_folder: str | None = None
    #: One sentence that leads the page.
    verdict: str = ""
    #: Where the numbers came from, beyond what the manifest tells: on the first screen, and as named facts.
    banners: Sequence[str] = ()
    provenance: Sequence[tuple[str, str]] = ()
    texts: Sequence[Text] = ()
    #: The question that the page answers. It stands under the title.
    question: str = ""
    #: The question of the summary that comes first.
    leading: str = ""
    #: Terms with their meanings. Each is explained in the first part of the page that uses it.
    terms: Mapping[str, str] = field(default_factory=OF_VALUES.copy)
