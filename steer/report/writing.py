"""A report's files, written the same way for a study, a comparison and an audit. This loads matplotlib."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from steer.errors import listing
from steer.io.files import write_text
from steer.records import Transcripts
from steer.report import latex, markdown, page, pictures
from steer.report.cautions import merge_cautions
from steer.report.content import Analysis, Presentation
from steer.report.text import first_rows

#: Of a table on the page or in LaTeX.
_MOST_ROWS = 2000


def write_latex(folder: Path, manifest: Mapping[str, Any], analysis: Analysis, presentation: Presentation) -> None:
    """Write each view as a LaTeX table."""
    marks = list(presentation.banners)
    if "answers" in manifest:
        marks.append("Recorded answers.")
    if manifest.get("simulated"):
        marks.append(f"Simulated subjects, not language models: {listing(manifest['simulated'])}.")
    for view in analysis.views:
        write_text(folder / f"tables/{view.name}.tex", latex.table(first_rows(view, _MOST_ROWS), marks))


def write_report(
    folder: Path,
    manifest: Mapping[str, Any],
    trials: pd.DataFrame | None,
    analysis: Analysis,
    presentation: Presentation,
    transcripts: Transcripts | None = None,
) -> None:
    """Write the figures, the Markdown and the page, which lists `trials`."""
    presentation = replace(presentation, plots=[plot for plot in presentation.plots if not plot.repeats])
    if transcripts and presentation.explorer:
        presentation = replace(presentation, explorer=replace(presentation.explorer, transcripts=transcripts))
    drawn = pictures.publish_all(presentation.plots, folder / "plots")
    views = [first_rows(view, _MOST_ROWS) for view in analysis.views]
    if presentation.section_folder:
        cautions = [caution.case for caution in merge_cautions(analysis.cautions)]
        for section in presentation.sections:
            plots = [plot for plot in presentation.plots if plot.section == section.name]
            report = markdown.section_report(section, plots, presentation.title, cautions)
            write_text(folder / presentation.section_folder / f"{section.name}.md", report)
    for each in presentation.texts:
        write_text(folder / each.file, f"{each.text}\n")
    if "command" in manifest:
        write_text(folder / "summary.md", markdown.summary(presentation, analysis))
    html = page.render(manifest, trials, replace(analysis, views=views), presentation, drawn)
    write_text(folder / "report.html", html)
