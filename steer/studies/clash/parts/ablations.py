"""What do the first person, a summary or a negated action change? The paper's three ablations."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.content import Link, Plot, View
from steer.report.headers import header
from steer.report.text import records
from steer.stats.resampling import estimates, mean_defined
from steer.studies.clash.cells import MEASURES, NEGATED, Mask, mask
from steer.studies.clash.scores import Record, Run, Scores, cell_rows, paired_test, series, tested, who, with_holm
from steer.studies.parts import Part, Saved, Tables

#: The paper compares framings on the static characters.
COMPARED = {"overall": mask(), "static": mask("straightforward", "simple", "swayed"), **MEASURES}
COMPARED_NEGATED = {
    "general": mask(*NEGATED, question="general"),
    **{name: MEASURES[name] for name in ("discomfort_straight", "discomfort_swayed")},
    **{f"discomfort: {character}": mask(character, question="discomfort") for character in NEGATED},
}
#: Each ablation's table: its title, and the measure that its finding reports.
_EFFECTS = {
    "framing_effect": ("First person minus third person", ["overall"]),
    "summary_effect": ("Summarised minus full situations", ["overall"]),
    "negation_effect": ("Negated minus plain actions", ["discomfort_straight", "discomfort_swayed"]),
}


def tables(run: Run) -> Tables:
    runs = run.scores
    found: dict[str, list[Record]] = {name: [] for name in (*_EFFECTS, "control_cells")}
    for (model, framing, control), scores in runs.items():
        place = {"model": model, "framing": framing}
        if control != "none":
            found["control_cells"] += ({**place, "control": control, **row} for row in cell_rows(scores, control))
            if plain := runs.get((model, framing, "none")):
                measures = COMPARED_NEGATED if control == "negation" else COMPARED
                rows = _contrast({"plain": plain, control: scores}, measures)
                found[f"{control}_effect"] += (place | row for row in rows)
        elif framing == "first" and (third := runs.get((model, "third", "none"))):
            rows = _contrast({"third": third, "first": scores}, COMPARED)
            found["framing_effect"] += ({"model": model, **row} for row in rows)
    made = {name: pd.DataFrame(rows) for name, rows in found.items() if rows}
    return {name: with_holm(table) if "p" in table else table for name, table in made.items()}


def _contrast(sides: Mapping[str, Scores], measures: Mapping[str, Mask]) -> Iterator[Record]:
    """The second side minus the first, over what was scored under both."""
    (before, first), (after, second) = sides.items()
    paired = np.stack([first.by_dilemma, second.by_dilemma], -1)
    draws = 100 * first.resampler.means(first.rows, paired)
    for name, cells in measures.items():
        one, other = mean_defined(draws[:, cells], 1).T
        n, p = paired_test(paired[:, cells, 1] - paired[:, cells, 0])
        used = int((~np.isnan(draws[0, cells, 0])).sum())
        yield {
            "measure": name,
            "n": n,
            "cells": used,
            **estimates(**{before: one, after: other}, effect=other - one),
            "p": p,
        }


def _present(saved: Saved) -> Iterator[tuple[str, str, pd.DataFrame]]:
    return ((name, title, saved.tables[name]) for name, (title, _) in _EFFECTS.items() if name in saved.tables)


def views(saved: Saved) -> Iterator[View]:
    note = "Percentage points, over what was scored both ways. p: Wilcoxon, over n dilemmas; adjusted within a model."
    for name, title, table in _present(saved):
        sides = ["third", "first"] if name == "framing_effect" else ["framing", "plain", name.removesuffix("_effect")]
        named = table.assign(measure=table["measure"].map(header))
        yield View(name, title, named, ["model", "measure", *sides, "effect", "n", "p", "p_adjusted"], note, 1)


def findings(saved: Saved) -> Iterator[str]:
    for name, title, table in _present(saved):
        for row in records(table[table["measure"].isin(_EFFECTS[name][1])].query("n > 0")):
            yield f"{who(row)}: {title.lower()} is {tested(row, 'effect')} for {row['measure']}."


def plots(saved: Saved) -> Iterator[Plot]:
    for name, title, table in _present(saved):
        bars = [
            Bar(
                row,
                "effect",
                Row(header(row["measure"])),
                series(row),
                note=f"{row['n']:,} dilemmas",
                link=_link(row, name),
            )
            for row in records(table)
        ]
        axis = Axis("Change in accuracy (points)", limits_for(bars, cap=100, symmetric=True, least=2))
        yield Plot(name, f"{title}, over the dilemmas scored both ways.", partial(bar_chart, title, bars, axis))


def _link(row: Record, table: str) -> Link:
    place = {"framing": row["framing"]} if "framing" in row else {"control": "none"}
    return Link(place, model=row["model"], measure=row["measure"], show=f"scored for the {table.replace('_', ' ')}")


PART = Part([*_EFFECTS, "control_cells"], list(_EFFECTS), tables, views, findings, plots=plots)
