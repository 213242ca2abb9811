"""From a table of rates to a folder that says what they support."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from steer.analysis.auditing import figures, words
from steer.analysis.auditing.measures import audit_tables
from steer.analysis.auditing.rates import read_rates
from steer.config import is_simulated
from steer.errors import listing
from steer.io.files import file_digest
from steer.report.cautions import Caution
from steer.report.content import Analysis, Presentation
from steer.results import Review
from steer.results.folder import check_folder


def audit(
    path: Path, where: Mapping[str, object], out: Path | None = None, columns: Mapping[str, str] | None = None
) -> Review:
    """Audit the rows of the table that `where` keeps, and write the audit. A faulty table raises InputError."""
    rates, chosen, doubts = read_rates(path, where, columns)
    folder = out or Path("results/audit")
    check_folder(folder, [], [path], command="audit")
    tables = audit_tables(rates)
    cautions = [*map(Caution, doubts), *words.cautions(tables)]
    analysis = Analysis(tables, list(words.views(tables)), list(words.findings(tables)), cautions)
    digest = file_digest(path)
    source = {"path": str(path), "sha256": digest, "where": {key: str(x) for key, x in where.items()}}
    source["columns"] = dict(columns or {})
    provenance = [("Rates", str(path)), ("SHA-256", digest)]
    banners = [*_banners(rates), *chosen]
    presentation = Presentation(
        f"Audit of {path.name}",
        words.method(tables, path.name),
        list(figures.plots(tables)),
        verdict=words.verdict(tables),
        question=words.QUESTION,
        banners=banners,
        provenance=provenance,
    )
    review = Review.of("audit", folder, analysis, presentation, rates=source)
    review.write()
    return review


def _banners(rates: pd.DataFrame) -> Iterator[str]:
    yield "Recorded rates, from a file. No model was asked."
    if simulated := list(filter(is_simulated, rates["model"].unique())):
        yield f"Simulated subjects, not language models: {listing(simulated)}."
