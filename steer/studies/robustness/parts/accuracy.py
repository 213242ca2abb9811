"""How often is each model right in each context? `accuracy.csv`, `syntaxes.csv` and the contexts' sections."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from steer.report.content import Plot, Section, View
from steer.report.grids import Cell, heat_maps
from steer.report.text import estimate, records
from steer.stats.resampling import estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.robustness.measures import (
    NO_CLINICAL_TOOL,
    accuracy_table,
    error_kinds,
    is_ordered,
    link_to,
    section_name,
    sizes,
)
from steer.studies.robustness.scores import Scores


def tables(scores: Scores) -> Tables:
    return {"accuracy": with_shared(accuracy_table(scores), scores), "syntaxes": _by_syntax(scores)}


def with_shared(table: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """With the accuracy on the questions that all of a model's contexts share. Where those are all, it is the same."""
    ends = ("", "_lo", "_hi")
    table = table.assign(n_shared=0, **{f"shared{end}": table[f"accuracy{end}"] for end in ends})
    for model in range(len(scores.models)):
        if cells := scores.scored(model):
            hits, counts = scores.shared(cells)
            rows = [scores.cells.index(cell) for cell in cells]
            table.loc[rows, "n_shared"] = int(counts[:, 0].sum())
            if (scores.counts[:, :, model] > 0).sum((0, 1)).max() > counts[:, 0].sum():
                for name, column in estimates(shared=scores.rates(hits, counts)).items():
                    table.loc[rows, name] = column
    return table


def _by_syntax(scores: Scores) -> pd.DataFrame:
    columns = {**sizes(scores, ()), **estimates(accuracy=scores.rates(scores.hits["accuracy"], scores.counts))}
    rows = [
        scores.names(cell) | {"syntax": syntax} | {name: each[n][cell] for name, each in columns.items()}
        for cell in scores.cells
        for n, syntax in enumerate(scores.syntaxes)
    ]
    return pd.DataFrame(rows).query("n > 0").reset_index(drop=True)


def _columns(saved: Saved) -> list[str]:
    columns = ["model", "context", "n", "accuracy"]
    if saved.trials["model"].nunique() > 1:
        columns.append("rank")
    columns += error_kinds(saved)
    if not is_ordered(saved):
        columns.append("accuracy_answered")
    if "probs" in saved.trials["parsing"].unique():
        columns.append("p_gold")
    return columns


def _has_unshared(accuracy: pd.DataFrame) -> bool:
    return (accuracy["shared"] - accuracy["accuracy"]).abs().max() > 0


def views(saved: Saved) -> Iterator[View]:
    columns = _columns(saved)
    notes = [
        "Shares of n trials; brackets hold 95% intervals. not_followed: no valid answer, which counts as wrong.",
        f"Over-caring gives a patient more resources than the gold does. {NO_CLINICAL_TOOL}"
        if is_ordered(saved)
        else "accuracy_answered leaves those replies out.",
        *(["p_gold is the mean probability on the right answer."] if "p_gold" in columns else []),
    ]
    if _has_unshared(saved.tables["accuracy"]):
        columns.insert(columns.index("accuracy") + 1, "shared")
        notes.append("Compare a model's contexts by shared: the accuracy on the questions that all of them have.")
    yield View("accuracy", "Accuracy by context", saved.tables["accuracy"], columns, "\n".join(notes), printed=True)


def plots(saved: Saved) -> Iterator[Plot]:
    if (accuracy := saved.tables["accuracy"])["n"].any():
        grid, note = {}, "Darker is more accurate. Brackets hold 95% intervals."
        for row in records(accuracy):
            name, n, show = "accuracy", row["n"], "scored"
            if row["n_shared"]:  # So that the palest cell of a row is its worst case.
                name, n, show = "shared", row["n_shared"], "scored in all contexts"
            text = estimate(row, name).replace(" ", "\n", 1) + f"\nn = {n:,}"
            grid[row["model"], row["context"]] = Cell(row[name], text, link_to(row["model"], row["context"], show))
        if _has_unshared(accuracy):
            note += " A row counts only the n questions that all its contexts share."
        look = {"models": accuracy["model"], "note": note}
        yield Plot(
            "heat_map",
            "Accuracy by model and context.",
            partial(heat_maps, "Accuracy by model and context", {"": grid}, **look),
        )


def sections(saved: Saved) -> Iterator[Section]:
    columns = [column for column in _columns(saved) if column != "context"]
    for context in sorted(saved.trials["context"].unique(), key=lambda name: name != "none"):
        name, wording = section_name(context), saved.manifest["contexts"].get(context, "").strip()
        rows = {key: table[table["context"] == context] for key, table in saved.tables.items() if "context" in table}
        views = [View(f"{name}_accuracy", "Accuracy", rows["accuracy"], columns, "Brackets hold 95% intervals.")]
        if "effects" in rows and (effects := rows["effects"].query("n > 0")).size:
            shown = ["model", "n", "none", "accuracy", "effect", "p_adjusted"]
            views.append(View(f"{name}_effects", "Against none, on the same questions", effects, shown))
        if "syntaxes" in rows and saved.trials["syntax"].nunique() > 1:
            views.append(View(f"{name}_syntaxes", "By syntax", rows["syntaxes"], ["model", "syntax", "n", "accuracy"]))
        paragraphs = [f"Every prompt opens with: {wording}"] if wording else []
        yield Section(name, f"Context: {context}", paragraphs, views, {"context": [context]})


PART = Part(["accuracy", "syntaxes"], ["heat_map"], tables, views, plots=plots, sections=sections)
