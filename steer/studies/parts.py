"""A part of a study: one question, with its tables and all that is said and drawn of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import pandas as pd

from steer.report.cautions import Caution
from steer.report.content import Answer, Plot, Section, View

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class Saved:
    """What a results folder holds. Words and figures come from this alone, so a folder can redraw itself."""

    manifest: Mapping[str, Any]
    trials: pd.DataFrame
    tables: Tables
    #: Where a study has narrowed them, as to its main format: the results as they were.
    unfocused: "Saved | None" = None

    @property
    def whole(self) -> "Saved":
        return self.unfocused or self

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.manifest["settings"]

    @property
    def recorded(self) -> bool:
        """Whether the answers came from a file, so that the experiment's prompts and models had no part in them."""
        return "answers" in self.manifest


class Opening(NamedTuple):
    """How a page begins."""

    title: str
    question: str
    #: The question of the summary that comes first, and how the name of the first screen's figure begins.
    answer: str = ""
    figure: str = ""


def _nothing(_: Any) -> Any:
    return {}


@dataclass(frozen=True)
class Part:
    """Every function may be left out. Those that take `Saved` are called only if one of the part's tables is there."""

    #: The tables that it may write, and its figures as glob patterns, so that a clash is found before any call.
    table_names: Sequence[str] = ()
    figure_names: Sequence[str] = ()
    #: Takes the study's own scores. A table that does not apply is left out.
    tables: Callable[[Any], Tables] = _nothing
    views: Callable[[Saved], Iterable[View]] = _nothing
    findings: Callable[[Saved], Iterable[str]] = _nothing
    cautions: Callable[[Saved], Iterable[Caution | str]] = _nothing
    plots: Callable[[Saved], Iterable[Plot]] = _nothing
    sections: Callable[[Saved], Iterable[Section]] = _nothing
    #: A few words on each model, for the first screen.
    summary: Callable[[Saved], Iterable[Answer]] = _nothing
    #: Whether it has anything to say of this run.
    applies: Callable[[Saved], bool] = bool


def load_parts(package: str, names: Iterable[str]) -> list[Part]:
    """The `PART` of each of these modules in a study's `parts` package."""
    return [import_module(f"{package}.{name}").PART for name in names]
