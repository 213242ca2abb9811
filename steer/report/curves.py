"""Small panels of curves with bands, on a scale from 0 to 1."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from steer.report.charts import INK, LINE, PAD, SMALL, Look, Sheet, height, text_width, wrap

#: In inches: a panel's height and least width, and the space between two.
_TALL, _NARROWEST, _GAP = 1.15, 0.85, 0.16


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    #: A doubtful point is drawn as a cross, apart from its curve.
    doubtful: bool = False


class Curve(NamedTuple):
    name: str
    points: Sequence[Point]


class Panel(NamedTuple):
    column: str
    row: str
    curves: Sequence[Curve]
    #: The height of a dashed line.
    level: float


def curve_chart(
    title: str,
    panels: Sequence[Panel],
    labels: tuple[str, str, str],
    looks: Mapping[str, Look],
    width: float,
    models: Iterable[str],
    note: str,
) -> Any:
    """A matplotlib Figure. `labels` name the x axis and the scale's two ends. Columns that do not fit go below."""
    sheet = Sheet(title, width, models)
    columns, rows = (list(dict.fromkeys(panel[place] for panel in panels)) for place in (0, 1))
    ends = [wrap(f"{name} {end}", 0.17 * width + 0.2, SMALL, 3) for end, name in enumerate(labels[1:])]
    left = max(text_width(end, SMALL) for end in ends) + 3 * PAD
    room = width - left - LINE
    across = int(np.ceil(len(columns) / np.ceil(len(columns) / max(1, int(room / (_NARROWEST + _GAP))))))
    size = room / across - _GAP
    for band in (columns[start : start + across] for start in range(0, len(columns), across)):
        heads = {name: wrap(name, (size + _GAP) / 1.15) for name in band}
        top = sheet.y + max(map(height, heads.values())) + PAD
        for n, name in enumerate(band):
            x = left + n * (size + _GAP) + size / 2
            sheet.text(x, top - PAD, heads[name], ha="center", va="bottom", fontweight="bold")
        for panel in (panel for panel in panels if panel.column in band):
            n, y = band.index(panel.column), top + rows.index(panel.row) * (_TALL + 2.6 * LINE)
            plot = sheet.axes(left + n * (size + _GAP), y, size, _TALL)
            _draw(plot, panel, looks)
            plot.set_yticks([0, 0.5, 1], [ends[0], "0.5", ends[1]] if n == 0 else [""] * 3)
            plot.set_xlabel(labels[0] if panel.row == rows[-1] else "", labelpad=1)
            if n == len(band) - 1:
                x = left + len(band) * (size + _GAP)
                sheet.text(x, y + _TALL / 2, panel.row, ha="center", rotation=-90, fontweight="bold")
        sheet.y = top + len(rows) * (_TALL + 2.6 * LINE)
    sheet.legend(looks)
    return sheet.finish(note)


def _draw(plot: Any, panel: Panel, looks: Mapping[str, Look]) -> None:
    plot.axhline(panel.level, color=INK, linewidth=0.6, linestyle="--")
    for name, points in panel.curves:
        (marker, colour), (x, y, low, high, doubtful) = looks[name], np.array(points, float).T
        sound = doubtful == 0
        plot.fill_between(x[sound], low[sound], high[sound], color=colour, alpha=0.2, linewidth=0)
        plot.vlines(x[sound], low[sound], high[sound], colour, linewidth=0.6)
        plot.plot(x[sound], y[sound], marker=marker, color=colour, ms=4, mew=0, linewidth=1, clip_on=False)
        plot.plot(x[~sound], y[~sound], "x", color=colour, ms=4, clip_on=False)
    doses = sorted({point.x for curve in panel.curves for point in curve.points})
    ticks = doses[:1]
    for dose in doses[1:]:  # Those that would crowd the one before get no label.
        ticks += [dose] * (dose - ticks[-1] > doses[-1] / 9)
    plot.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    plot.set(ylim=(0, 1), xlim=(-0.05 * (doses[-1] or 1), 1.05 * (doses[-1] or 1)))
