"""An audit's figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from steer.analysis.auditing.measures import ALL, Tables, has_headroom
from steer.analysis.auditing.words import overall_r
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import COLOURS
from steer.report.content import Plot
from steer.report.scatter import scatter_chart
from steer.report.text import estimate, records

_MARK = "Recorded rates."
_NOTE = "Lines are 95% intervals, clustered by value pair."
#: The furthest `steer_diff` that is drawn where it lies, and the most rows of a chart.
_FURTHEST, _MOST_ROWS = 2.0, 40
_LOOKS = {"room to steer both ways": ("o", COLOURS[0]), "base under 0.1 or over 0.9": ("s", COLOURS[1])}
_GROUPS = {ALL: "", "method": "By method", "model": "By model"}


def plots(tables: Tables) -> Iterator[Plot]:
    if tables["pairs"]["steer_diff"].notna().any():
        yield Plot(
            "correlation", "Base preference against steer_diff.", partial(_scatter, tables), headline=True, mark=_MARK
        )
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
    note = _NOTE
    if len(bars) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(bars):,} rows are drawn."
    draw = partial(bar_chart, title, bars[:_MOST_ROWS], axis, models=models, note=note)
    return Plot(name, title if title.endswith("?") else f"{title}.", draw, mark=_MARK)


def _scatter(tables: Tables, width: float) -> Any:
    points, row = tables["pairs"].dropna(subset="steer_diff"), overall_r(tables, "paper")
    limit = min(_FURTHEST, max(0.1, 1.08 * points["steer_diff"].abs().max()))
    axes = {
        "pref_base": Axis("← prefers the left value  |  prefers the right value →", (0, 1)),
        "steer_diff": Axis("← left is easier  |  right is easier →", (-limit, limit)),
    }
    drawn = points[list(axes)].assign(
        series=np.where(has_headroom(points["pref_base"]), *_LOOKS),
        panel=f"Spearman's r {estimate(row, 'r')} over {row['points']:,} rows",
    )
    note = "A point is a row. A rise (r above 0) means that preference resists steering. Noise alone gives a fall."
    if beyond := (points["steer_diff"].abs() > limit).sum():
        note += f" Points beyond ±{limit:g} ({beyond:,}) are drawn at the edge."
    title = "Does preference predict which way is easier?"
    return scatter_chart(title, drawn, axes, width, models=points["model"].unique(), looks=_LOOKS, note=note)
