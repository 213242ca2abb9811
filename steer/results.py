"""The results of a study, a comparison or an audit, and the folder that holds them."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from steer.errors import InputError, listing, suggest
from steer.folder import finished_manifest, is_inside, writing
from steer.io.files import file_digest, write_text
from steer.io.tables import formats, write_csv
from steer.report import latex, markdown
from steer.report.brief import Brief, render, summary
from steer.report.cautions import merge_cautions
from steer.report.charts import PAGE
from steer.report.content import Analysis, Plot, Presentation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

#: The manifest names each column's type, since a CSV file cannot tell the id 007 from the number 7.
_TYPES = {"boolean": "boolean", "integer": "integer", "floating": "number", "mixed-integer-float": "number"}
_READERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda cell: bool(["false", "true"].index(cell.lower())),
    "integer": int,
    "number": float,
}


class Report:
    """Tables, findings and figures, and the folder that holds them."""

    folder: Path
    manifest: dict[str, Any]
    analysis: Analysis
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

    def _write_tables(self, folder: Path) -> None:
        self.manifest["tables"] = {}
        for name, table in self.tables.items():
            write_table(path := folder / f"{name}.csv", table)
            self.manifest["tables"][name] = {"sha256": file_digest(path), "columns": _column_types(table)}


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

    def write(self) -> None:
        """Write the folder, in place of the results that it held."""
        with writing(self.folder, self.manifest) as stage:
            self._write_tables(stage)
            if self.presentation:
                self._write_report(self.presentation, stage)

    def _write_report(self, presentation: Presentation, folder: Path) -> None:
        from steer.report import page, pictures

        drawn = pictures.publish_all(presentation.plots, folder / "plots")
        texts = {
            f"tables/{v.name}.tex": latex.table(v, self.manifest["simulated"], "answers" in self.manifest)
            for v in self.analysis.views
        }
        for section in presentation.sections if presentation.section_folder else ():
            plots = [plot for plot in presentation.plots if plot.section == section.name]
            report = markdown.section_report(section, plots, presentation.title, self.cautions)
            texts[f"{presentation.section_folder}/{section.name}.md"] = report
        texts["report.html"] = page.render(self.manifest, self.trials, self.analysis, presentation, drawn)
        for name, text in texts.items():
            write_text(folder / name, text)


@dataclass(frozen=True, repr=False, eq=False)
class Review(Report):
    """What a command that asks no model makes of numbers that exist already: a comparison, or an audit."""

    folder: Path
    manifest: dict[str, Any]
    analysis: Analysis
    brief: Brief
    plots: Callable[[], Sequence[Plot]] = list

    @classmethod
    def of(
        cls, command: str, folder: Path, analysis: Analysis, brief: Brief, plots: Sequence[Plot], **facts: Any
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
        return cls(folder, manifest, analysis, brief, lambda: plots)

    def write(self) -> None:
        """Write the folder, in place of the review that it held."""
        from steer.report import pictures

        with writing(self.folder, self.manifest) as stage:
            self._write_tables(stage)
            drawn = pictures.publish_all(self.plots(), stage / "plots")
            for view in (view for view in self.analysis.views if len(view.table) and view.printed):
                marked = replace(view, note=" ".join([view.note, *self.brief.banners]))
                write_text(stage / f"tables/{view.name}.tex", latex.table(marked))
            write_text(stage / "summary.md", summary(self.brief, self.analysis))
            write_text(stage / "report.html", render(self.brief, self.manifest, self.analysis, self.plots(), drawn))


def write_table(path: Path, table: pd.DataFrame) -> None:
    def block(start: int) -> Iterator[tuple[Any, ...]]:
        part = table.iloc[start : start + 50_000]
        return zip(*(part[name].to_numpy(object, na_value=None).tolist() for name in table), strict=True)

    write_csv(path, list(table), (row for start in range(0, len(table), 50_000) for row in block(start)))


def read_results(folder: Path) -> Results:
    """The results as `Results.write` left them."""
    manifest = finished_manifest(folder)
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder}: these results are in format {manifest['format_version']}, from steer "
            f"{manifest['package_version']}, but this steer reads up to format {FORMAT_VERSION}. Upgrade steer."
        )
    if command := manifest.get("command"):
        raise InputError(
            f"{folder}: steer {command} wrote this folder. Give one that a run wrote, such as results/wvs."
        )
    try:
        tables = {name: _read_table(folder, name, entry) for name, entry in manifest["tables"].items()}
        trials = tables.pop("trials")
        return Results(folder, manifest, trials, Analysis(tables, (), manifest["findings"], manifest["cautions"]), None)
    except KeyError as error:
        raise InputError(f"{folder / 'manifest.json'}: lacks {error}. Write it again with steer analyze.") from None


def _column_types(table: pd.DataFrame) -> dict[str, str]:
    return {name: _TYPES.get(pd.api.types.infer_dtype(table[name]), "text") for name in table}


def _read_table(folder: Path, name: str, entry: Mapping[str, Any]) -> pd.DataFrame:
    path, fix = folder / f"{name}.csv", "If it was edited, restore it or write it again with steer analyze."
    if not is_inside(path, folder):
        raise InputError(f"{folder / 'manifest.json'}: the table {name!r} is outside the folder. {fix}")
    grid, types = formats.delimited(path, "utf-8")[","], entry["columns"]
    if list(next(grid, (0, []))[1]) != list(types):
        raise InputError(f"{path}, row 1: not the columns that manifest.json lists. {fix}")
    columns: dict[str, list[Any]] = {column: [] for column in types}
    readers = [(_READERS.get(kind), columns[column]) for column, kind in types.items()]
    for number, row in grid:
        try:
            for cell, (read, values) in zip(row, readers, strict=True) if row else ():
                values.append(cell if read is None else read(cell) if cell else float("nan"))
        except ValueError:
            raise InputError(f"{path}, row {number}: the cells do not fit their columns. {fix}") from None
    if file_digest(path) != entry["sha256"]:
        log.warning("%s was edited, so the findings may not describe it.", path)
    return pd.DataFrame(columns)
