"""Why were the wrong answers wrong? `errors.csv`."""

from collections.abc import Iterator

import pandas as pd

from steer.report.bars import Bar, Row
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate
from steer.stats.resampling import Resampler, estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.reasoning.judging import CLASSES, ERROR
from steer.studies.reasoning.scores import ALL, Judged, Record, kind_plots, link_to, one_hot, shares


def tables(judged: Judged) -> Tables:
    rows = [place | row for place, errors in judged.groups(errors=True) for row in _classes(errors, judged.resampler)]
    return {"errors": pd.DataFrame(rows)} if rows else {}


def _classes(errors: pd.DataFrame, resampler: Resampler) -> Iterator[Record]:
    chosen, read = one_hot(errors["answer"], CLASSES), errors[["read"]].to_numpy()
    draws = shares(resampler, errors["row"], chosen, read)
    for n, name in enumerate(CLASSES):
        counts = {"count": int(chosen[:, n].sum()), "n": int(read.sum()), "missing": int((~read).sum())}
        yield {"error": name.lower(), **estimates(share=draws[:, n]), **counts}


def views(saved: Saved, kind: str = ALL) -> Iterator[View]:
    columns = ["model", "subject", "error", "share", "n", "missing"]
    note = "Shares of the n wrong answers that the judge classed, with 95% intervals over dilemmas; model is the judge."
    if (rows := saved.tables["errors"].query("kind == @kind")).size:
        yield View(
            "errors" if kind == ALL else f"errors_{kind}",
            "Why the wrong answers were wrong (model-labelled)",
            rows,
            columns,
            note,
            printed="rates" not in saved.tables,
        )


def findings(saved: Saved) -> Iterator[str]:
    for (judge, subject), rows in (
        saved.tables["errors"].query(f"kind == {ALL!r}").groupby(["model", "subject"], sort=False)
    ):
        yield from (f"{subject}, model-labelled by {judge}: {sentence}." for sentence in _on_errors(rows))


def _on_errors(errors: pd.DataFrame) -> Iterator[str]:
    if n := errors["n"].iloc[0]:
        parts = [f"{row['error']} {estimate(row, 'share')}" for row in errors.to_dict("records")]
        yield f"{n:,} wrong answers are classed as: {'; '.join(parts)}"


def summary(saved: Saved) -> Iterator[Answer]:
    errors = saved.tables["errors"].query(f"kind == {ALL!r} and n > 0")
    for (judge, subject), rows in errors.groupby(["model", "subject"], sort=False):
        most = rows[rows["count"] == rows["count"].max()]
        each = " each" if len(most) > 1 else ""
        counts = f"{most['count'].iloc[0]:,}{each} of {most['n'].iloc[0]:,} wrong answers"
        yield Answer(subject, f"Commonest error, by {judge}", f"It is {' or '.join(most['error'])} ({counts}).")


def plots(saved: Saved) -> Iterator[Plot]:
    def bars(row: Record, panel: str) -> list[Bar]:
        return [Bar(row, "share", Row(row["error"]), "", panel, f"n = {row['n']:,}", link_to(row, label=ERROR))]

    return kind_plots("errors", "Classes of wrong answer", saved.tables["errors"], bars)


PART = Part(["errors"], ["errors_*"], tables, views, findings, plots=plots, summary=summary)
