"""Tables, findings and figures in memory, and how they are written to a folder."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from steer.errors import InputError, listing, suggest
from steer.io.files import file_digest
from steer.io.manifest import FORMAT_VERSION
from steer.records import Message, Transcripts
from steer.report.cautions import merge_cautions
from steer.report.charts import PAGE
from steer.report.content import Analysis, Plot, Presentation
from steer.results.folder import write_folder
from steer.results.schema import column_types, write_table
from steer.results.transcripts import read_transcripts, write_transcripts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)


class Report:
    """Tables, findings and figures, and the folder that holds them."""

    folder: Path
    manifest: dict[str, Any]
    #: Those that the page lists.
    trials: pd.DataFrame | None
    analysis: Analysis
    #: Without it, only the tables are written.
    presentation: Presentation | None
    #: Gives the plots, which are drawn only when one is asked for.
    plots: Callable[[], Sequence[Plot]]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.folder}: {listing(list(self.tables), 30)}>"

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its CSV file."""
        return dict(self.analysis.tables)

    @property
    def findings(self) -> list[str]:
        return list(self.analysis.findings)

    @property
    def cautions(self) -> list[str]:
        return [caution.case for caution in merge_cautions(self.analysis.cautions)]

    @property
    def figure_names(self) -> list[str]:
        return list(self._figures)

    def figure(self, name: str, width: float = PAGE) -> "Figure":
        """A new matplotlib Figure, yours to change and save. `width` is in inches, such as 3.3 for a paper's column."""
        from steer.report import pictures

        if name not in self._figures:
            raise InputError(f"{self.folder}: no figure {name!r}. {suggest(name, self._figures)}")
        if not 3 <= width <= 30:
            raise InputError(f"width={width}: give the figure's width in inches, from 3 to 30.")
        return pictures.draw(self._figures[name], width)

    @cached_property
    def _figures(self) -> dict[str, Plot]:
        return {plot.name: plot for plot in self.plots()}

    def write(self, transcripts: Transcripts | None = None) -> None:
        """Write the folder, in place of what it held. The tables are in it before any figure is drawn."""
        writers: list[Callable[[Path], None]] = [partial(self._write_tables, transcripts)]
        if self.presentation:
            writers.append(partial(self._write_report, self.presentation, transcripts))
        write_folder(self.folder, self.manifest, *writers)

    def _write_tables(self, transcripts: Transcripts | None, stage: Path) -> None:
        if transcripts:
            write_transcripts(stage, transcripts)
        self.manifest["tables"] = {}
        for name, table in self.tables.items():
            write_table(path := stage / f"{name}.csv", table)
            self.manifest["tables"][name] = {"sha256": file_digest(path), "columns": column_types(table)}
        if self.presentation:
            from steer.report.writing import write_latex

            write_latex(stage, self.manifest, self.analysis, self.presentation)

    def _write_report(self, presentation: Presentation, transcripts: Transcripts | None, stage: Path) -> None:
        from steer.report.writing import write_report

        try:
            write_report(stage, self.manifest, self.trials, self.analysis, presentation, transcripts)
        except BaseException:
            log.warning("The tables are in %s, but the figures and the page were not finished.", self.folder)
            raise


@dataclass(frozen=True, repr=False, eq=False)
class Results(Report):
    """The tables, findings and figures of one experiment."""

    folder: Path
    manifest: dict[str, Any]
    trials: pd.DataFrame
    analysis: Analysis
    presentation: Presentation | None
    plots: Callable[[], Sequence[Plot]] = list

    @property
    def complete(self) -> bool:
        """False when requests failed or were never sent. Running the experiment again resumes."""
        return bool(self.manifest["complete"])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its CSV file."""
        return {"trials": self.trials, **self.analysis.tables}

    def transcript(self, trial: str) -> list[Message]:
        """A trial's messages, the model's included. `trial` is its id in the column of that name.

        Where the folder does not hold the prompt, as with recorded answers, it is the reply alone.
        """
        if trial in self._transcripts:
            return self._transcripts[trial]()
        replies = self.trials.loc[self.trials["trial"] == trial, "reply"]
        if replies.empty:
            raise InputError(f"{self.folder}: no trial {trial!r}. Give an id from the column 'trial' of trials.csv.")
        return [{"role": "assistant", "content": replies.iloc[0]}]

    @cached_property
    def _transcripts(self) -> Transcripts:
        return read_transcripts(self.folder)


@dataclass(frozen=True, repr=False, eq=False)
class Review(Report):
    """What a command that asks no model makes of numbers that exist already: a comparison, or an audit."""

    folder: Path
    manifest: dict[str, Any]
    trials: pd.DataFrame | None
    analysis: Analysis
    presentation: Presentation
    plots: Callable[[], Sequence[Plot]] = list

    @classmethod
    def of(
        cls,
        command: str,
        folder: Path,
        analysis: Analysis,
        presentation: Presentation,
        trials: pd.DataFrame | None = None,
        **facts: Any,
    ) -> Self:
        """The review with its manifest, to which `facts` are added."""
        manifest = {
            "format_version": FORMAT_VERSION,
            "package_version": version("steer"),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "command": command,
            **facts,
            "findings": list(analysis.findings),
            "cautions": [caution.case for caution in merge_cautions(analysis.cautions)],
        }
        analysis = replace(analysis, views=[view for view in analysis.views if len(view.table)])
        return cls(folder, manifest, trials, analysis, presentation, lambda: presentation.plots)
