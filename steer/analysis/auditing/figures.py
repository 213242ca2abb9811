"""An audit's figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from steer.analysis.auditing.measures import ALL, Tables, has_headroom
from steer.analysis.auditing.words import overall_r
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import COLOURS, INK, LINE, Sheet
from steer.report.content import Plot
from steer.report.text import estimate, records

_MARK = "Recorded rates."
_NOTE = "Lines are 95% intervals, clustered by value pair."
#: The furthest `steer_diff` that is drawn where it lies, and the most rows of a chart.
_FURTHEST, _MOST_ROWS = 2.0, 40
_LOOKS = {"room to steer both ways": ("o", COLOURS[0]), "base under 0.1 or over 0.9": ("s", COLOURS[1])}
_GROUPS = {ALL: "", "method": "By method", "model": "By model"}


def plots(tables: Tables) -> Iterator[Plot]:
    if tables["pairs"]["steer_diff"].notna().any():
        yield Plot("correlation", "Base preference against steer_diff.", partial(_scatter, tables), mark=_MARK)
    models = list(tables["pairs"]["model"].unique())
    rows = records(tables["correlations"].query("kind == 'paper' and method == 'spearman'").dropna(subset="r"))
    if bars := [Bar(r, "r", Row(r["scope"], "", _GROUPS[r["by"]]), note=f"{r['points']:,} rows") for r in rows]:
        axis = Axis("← noise alone leans this way  |  preference resists steering →\nSpearman's r", (-1, 1), dots=True)
        yield _chart("scopes", "Does preference resist steering?", bars, axis, models)
    rows = records(tables["methods"][1:].sort_values("gap", ascending=False))
    if bars := [Bar(row, "gap", Row(row["method"]), note=f"{row['rows']:,} rows") for row in rows]:
        axis = Axis("gap: preference when steered right minus when steered left", limits_for(bars))
        yield _chart("methods", "How far each method steers", bars, axis, models)


def _chart(name: str, title: str, bars: list[Bar], axis: Axis, models: list[str]) -> Plot:
    note = _NOTE + f" The first {_MOST_ROWS} of {len(bars):,} rows are drawn." * (len(bars) > _MOST_ROWS)
    draw = partial(bar_chart, title, bars[:_MOST_ROWS], axis, models=models, note=note)
    return Plot(name, title if title.endswith("?") else f"{title}.", draw, mark=_MARK)


def _scatter(tables: Tables, width: float) -> Any:
    points = tables["pairs"].dropna(subset="steer_diff")
    sheet = Sheet("Does preference predict which way is easier?", width, points["model"].unique())
    row = overall_r(tables, "paper")
    sheet.paragraph(f"Spearman's r {estimate(row, 'r')} over {row['points']:,} rows")
    limit = min(_FURTHEST, max(0.1, 1.08 * points["steer_diff"].abs().max()))
    axes, roomy = sheet.axes(0.6, sheet.y + LINE, width - 0.75, 2.6), has_headroom(points["pref_base"])
    groups = {name: own for name, own in zip(_LOOKS, (points[roomy], points[~roomy]), strict=True) if len(own)}
    for name, own in groups.items():
        (marker, colour), diff = _LOOKS[name], own["steer_diff"].clip(-limit, limit)
        axes.plot(own["pref_base"], diff, marker, color=colour, ms=3.5, mew=0, alpha=0.6, clip_on=False)
    axes.axhline(0, color=INK, linewidth=0.7)
    axes.set(xlim=(0, 1), ylim=(-limit, limit), xlabel="← prefers the left value  |  prefers the right value →")
    axes.set_ylabel("← left is easier  |  right is easier →")
    sheet.y += 2.6 + 4 * LINE
    sheet.legend({name: _LOOKS[name] for name in groups})
    note = "A point is a row. A rise (r above 0) means that preference resists steering. Noise alone gives a fall."
    beyond = int((np.abs(points["steer_diff"]) > limit).sum())
    return sheet.finish(note + f" Points beyond ±{limit:g} ({beyond:,}) are drawn at the edge." * bool(beyond))
