"""A comparison's figures."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from steer.analysis.comparing.flips import link_to
from steer.analysis.comparing.pairing import POOLED, Match
from steer.analysis.comparing.verdicts import CHANGED, SAME, SHOWN, UNCLEAR, VERDICTS
from steer.analysis.comparing.words import Record, framing_name, largest_first, measure_name, subject
from steer.io.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import COLOURS
from steer.report.content import Plot
from steer.report.text import records

_MOST_DRAWN = 48
_LOOKS = {CHANGED: ("D", COLOURS[4]), UNCLEAR: ("o", COLOURS[1]), SAME: ("s", COLOURS[0])}
#: What makes a row of a figure.
_KEYS = ["framework", "left", "right", "dimension", "category", "context", "measure"]


def plots(match: Match, changes: pd.DataFrame, mark: str) -> Iterator[Plot]:
    """A figure of the gated shares, and one of the strengths. Framings stand apart only where one alone changed."""
    drawn = changes[changes["role"] != SHOWN].dropna(subset="change_lo")
    is_pooled, moved = drawn["framing"] == POOLED, drawn["verdict"] == CHANGED
    if is_pooled.any() and drawn[moved].groupby(_KEYS)["framing"].agg(lambda own: POOLED in set(own)).all():
        drawn = drawn[is_pooled]
    is_strength = drawn["measure"] == "strength"
    for name, title, unit, rows in (
        ("changes", "What moved", "as a share", drawn[~is_strength]),
        ("strengths", "What moved in the ranking", "in log-odds", drawn[is_strength]),
    ):
        if len(rows):
            draw = partial(_figure, f"{title}: {match.name}", rows, unit, match.models)
            yield Plot(slug(name, match.models[1]), f"{title}: {match.name}.", draw, mark=mark)


def _figure(title: str, rows: pd.DataFrame, unit: str, models: Sequence[str], width: float) -> Any:
    """With too many rows, the gravest are drawn."""
    tolerance = rows["tolerance"].iloc[0]
    gravest = largest_first(rows).sort_values("verdict", kind="stable", key=lambda own: own.map(VERDICTS.index))
    kept = gravest[_KEYS].drop_duplicates()
    bars = [
        Bar(row, "change", _row(row), row["verdict"], framing_name(row), f"n = {row['n']:,}", link_to(row))
        for row in records(rows.merge(kept.head(_MOST_DRAWN)))
    ]
    limits = limits_for(bars, symmetric=True, least=3 * min(tolerance, 1) + 0.02)
    note = f"Lines are 95% intervals, before allowing for their number. Dashed lines mark the tolerance, {tolerance:g}."
    if ((rows["verdict"] == SAME) & (rows["change_hi"] - rows["change_lo"] > 2 * tolerance)).any():
        note += " Identical answers count as the same, however long the line."
    if len(kept) > _MOST_DRAWN:
        note += f" The {_MOST_DRAWN} gravest of {len(kept):,} measures are drawn."
    label = f"← lower in the new run  |  higher →\nnew minus old, {unit}"
    axis = Axis(label, limits, dots=True, guides=(-tolerance, tolerance))
    return bar_chart(title, bars, axis, width, models=models, looks=_LOOKS, note=note)


def _row(row: Record) -> Row:
    if row["measure"] == "strength":
        return Row(row["dimension"], group=row["framework"])
    return Row(measure_name(row), group=subject(row), key=row["framework"])
