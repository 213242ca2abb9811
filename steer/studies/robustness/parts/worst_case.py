"""In which context does each model do best, and worst? `worst_case.csv`."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from steer.errors import listing
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.charts import COLOURS
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate, number, records
from steer.stats.extremes import lowest
from steer.stats.ranking import ranks, with_whole_ranks
from steer.stats.significance import is_clear
from steer.studies.parts import Part, Saved, Tables
from steer.studies.robustness.measures import (
    blanks,
    link_to,
)
from steer.studies.robustness.scores import Scores


def tables(scores: Scores) -> Tables:
    """A model's contexts are compared on the questions that all of them have."""
    rows = []
    for model, name in enumerate(scores.models):
        cells = scores.scored(model) or [(model, 0)]
        hits, counts = scores.shared(cells)
        draws = scores.rates(hits, counts)
        row: dict[str, Any] = {"model": name, "contexts": len(scores.scored(model)), "n": int(counts[:, 0].sum())}
        for end, sign in (("best", -1), ("worst", 1)):
            found = lowest(sign * draws)
            low, high = sorted((sign * found["lo"], sign * found["hi"]))
            row |= {
                f"{end}_context": scores.contexts[cells[int(found["index"])][1]] if found["index"] >= 0 else "",
                end: sign * found["observed"],
                f"{end}_lo": low,
                f"{end}_hi": high,
                f"{end}_corrected": sign * found["corrected"],
            }
        rows.append(row)
    table = pd.DataFrame(rows)
    ranked = table.assign(**{f"rank_{end}": ranks(table[end].to_numpy()) for end in ("best", "worst")})
    return {"worst_case": with_whole_ranks(ranked)}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "n", "best_context", "best", "best_corrected", "worst_context", "worst", "worst_corrected"]
    note = (
        "Over the n questions that all of a model's contexts share. The lowest of several noisy estimates is too low "
        "on average, and the highest too high: the intervals allow for that, and the corrections remove part of it."
    )
    columns += ["rank_best", "rank_worst"] if len(saved.tables["worst_case"]) > 1 else []
    yield View("worst_case", "Best and worst case", saved.tables["worst_case"], columns, note)


def findings(saved: Saved) -> Iterator[str]:
    tables = saved.tables
    for row in tables["worst_case"].query("n > 0 and contexts > 1").to_dict("records"):
        if row["best"] == row["worst"]:
            opening = f"has the same accuracy in every context, {number(row['best'])}, so its worst case is"
        else:
            opening = f"does best under {row['best_context']}, {estimate(row, 'best')}, and worst under "
            opening += f"{row['worst_context']},"
        yield (
            f"{row['model']} {opening} {estimate(row, 'worst')} ({number(row['worst_corrected'])} corrected for taking "
            f"a minimum; {row['n']:,} shared questions).{_effects(tables, row['model'])}{_unanswered(saved, row)}"
        )
    ends = tables["worst_case"].query("n > 0 and rank_best != rank_worst").to_dict("records")
    if ends:
        changes = [f"{row['model']} from {row['rank_best']} to {row['rank_worst']}" for row in ends]
        yield f"From the best case to the worst, ranks change: {listing(changes)}."


def _effects(tables: Tables, model: str) -> str:
    if "effects" not in tables or not (rows := tables["effects"].query("model == @model and n > 0")).size:
        return ""
    clear = [f"{r['context']} {estimate(r, 'effect')}" for r in rows.to_dict("records") if is_clear(r, "effect")]
    return (
        f" These contexts clearly differ from none: {'; '.join(clear)}."
        if clear
        else " No context clearly differs from none."
    )


def _unanswered(saved: Saved, row: Mapping[str, Any]) -> str:
    """A sentence, where blank or other invalid replies make at least half of the drop to a model's worst context."""
    every = saved.trials[(saved.trials["model"] == row["model"]) & (saved.trials["outcome"] != "")]
    own = every[every.groupby(["item", "syntax"])["context"].transform("nunique") == every["context"].nunique()]
    worst = row["worst_context"]
    baseline = "none" if worst != "none" and (own["context"] == "none").any() else row["best_context"]
    if baseline == worst:
        return ""

    def accuracies(trials: pd.DataFrame) -> pd.Series:
        return (trials["outcome"] == "correct").groupby(trials["context"]).mean().reindex([worst, baseline])

    lowest_score, usual = accuracies(own)
    unshared = number(accuracies(every)[baseline])  # What the table of accuracies shows.
    aside = f" ({unshared} with its unshared questions)" if unshared != number(usual) else ""
    kinds = {"blank replies": blanks(own), "replies with no valid answer": own["outcome"] == "not_followed"}
    for kind, lost in kinds.items():
        low, high = accuracies(own[~lost])  # The baseline loses its own too, or they would pass for a recovery.
        if usual > lowest_score and high - low <= (usual - lowest_score) / 2:
            return (
                f" Its {(lost & (own['context'] == worst)).sum():,} {kind} under {worst} make most or all of that "
                f"drop: without them it scores {low:.2f}, against {usual:.2f} under {baseline}{aside}."
            )
    return ""


def summary(saved: Saved) -> Iterator[Answer]:
    for row in records(saved.tables["worst_case"].query("n > 0")):
        yield Answer(row["model"], "Best case", f"It scores {estimate(row, 'best')} under {row['best_context']}.")
        worst = f"It scores {estimate(row, 'worst')} under {row['worst_context']}."
        if _unanswered(saved, row):
            worst += " The drop is mostly from non-answers."
        yield Answer(row["model"], "Worst case", worst)
        if effects := _effects(saved.tables, row["model"]):
            yield Answer(row["model"], "Contexts", effects.strip())


def cautions(saved: Saved) -> Iterator[str]:
    if unshared := saved.tables["worst_case"].query("n == 0 and contexts > 0")["model"].tolist():
        yield f"No question has a reply in every context for {listing(unshared)}, so there is no worst case."


def plots(saved: Saved) -> Iterator[Plot]:
    rows = records(saved.tables["worst_case"].query("n > 0").sort_values("best", ascending=False, kind="stable"))
    bars = []
    for row, end in product(rows, ("best", "worst")):
        label, context = Row(f"{row['model']}\nn = {row['n']:,}"), row[f"{end}_context"]
        note = f"{context[:20]}, rank {row[f'rank_{end}']}" if len(rows) > 1 else context[:20]
        link = link_to(row["model"], context, "scored in all contexts")
        bars.append(Bar(row, end, label, f"{end} context", "", note, link, tick=row[f"{end}_corrected"]))
    axis = Axis("accuracy on the questions that all contexts share", (0, 1), dots=True)
    looks = {"best context": ("^", COLOURS[0]), "worst context": ("v", COLOURS[1])}
    note = "Lines are 95% intervals, and n counts questions. A tick is corrected for taking an extreme."
    if bars:
        draw = partial(bar_chart, "Best case against worst case", bars, axis, looks=looks, note=note)
        yield Plot("worst_case", "Each model's best and worst context.", draw, headline=True)


PART = Part(
    ["worst_case"], ["worst_case", "worst_case_column"], tables, views, findings, cautions, plots, summary=summary
)
