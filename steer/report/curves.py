"""Small panels of curves with bands, on a scale from 0 to 1."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from steer.report.charts import INK, LINE, SMALL, Look, grid_shape, tallest, widest, wrap
from steer.report.content import Link

#: In inches: a panel's height, with its axis, and its least width.
_TALL, _NARROWEST = 1.5, 1.0


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    #: A doubtful point is drawn as a cross, apart from its curve.
    doubtful: bool = False
    link: Link | None = None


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
    from steer.report.frame import Frame

    columns = list(dict.fromkeys(panel.column for panel in panels))
    rows = list(dict.fromkeys(panel.row for panel in panels))
    ends = [wrap(f"{name} {end}", 0.17 * width + 0.2, SMALL, 3) for end, name in enumerate(labels[1:])]
    room = width - widest(ends) - 2 * LINE
    down, across = grid_shape(len(columns), room, _NARROWEST)
    heads = {name: wrap(name, room / across, bold=True) for name in columns}
    figure = Frame(title, width, down * (tallest(heads.values()) + len(rows) * _TALL + LINE), models)
    grid = figure.body.add_gridspec(down * len(rows), across)
    for panel in panels:
        band, column = divmod(columns.index(panel.column), across)
        plot = figure.body.add_subplot(grid[band * len(rows) + rows.index(panel.row), column])
        _draw(plot, panel, looks)
        _add_links(figure, plot, panel, labels[0])
        plot.set_yticks([0, 0.5, 1], [ends[0], "0.5", ends[1]] if column == 0 else [""] * 3)
        plot.set_title(heads[panel.column] if panel.row == rows[0] else "")
        plot.set(xlabel=labels[0] if panel.row == rows[-1] else "", ylabel="")
        if column == across - 1 or panel.column == columns[-1]:
            plot.text(1.02, 0.5, panel.row, transform=plot.transAxes, va="center", rotation=-90, weight="bold")
    figure.add_legend(looks)
    figure.add_note(note)
    return figure


def _add_links(figure: Any, plot: Any, panel: Panel, x_name: str) -> None:
    """A box around each point. It ends half way to a point above or below, so that neither hides the other."""
    points = [(curve.name, point) for curve in panel.curves for point in curve.points]
    reach = 0.06 * abs(plot.get_xlim()[1] - plot.get_xlim()[0])
    for name, (x, y, low, high, _, link) in points:
        if link and not pd.isna(y):
            middles = [(y + other.y) / 2 for _, other in points if other.x == x]
            bottom = max([y - 0.1, *(middle for middle in middles if middle < y)])
            top = min([y + 0.1, *(middle for middle in middles if middle > y)])
            named = link.named(panel.column, panel.row, name, f"{x_name} {x:g}", f"{y:.2f} [{low:.2f}, {high:.2f}]")
            figure.add_link(named, plot, x - reach, bottom, x + reach, top)


def _draw(plot: Any, panel: Panel, looks: Mapping[str, Look]) -> None:
    import seaborn as sns

    plot.axhline(panel.level, color=INK, linewidth=0.6, linestyle="--")
    for name, points in panel.curves:
        (marker, colour), table = looks[name], pd.DataFrame(points).drop(columns="link").astype(float)
        sound, doubtful = table[table["doubtful"] == 0], table[table["doubtful"] == 1]
        plot.fill_between("x", "low", "high", data=sound, color=colour, alpha=0.2, linewidth=0)
        plot.vlines("x", "low", "high", data=sound, color=colour, linewidth=0.6)
        look = {"color": colour, "ms": 4, "clip_on": False}
        sns.lineplot(sound, x="x", y="y", estimator=None, marker=marker, mew=0, lw=1, legend=False, ax=plot, **look)
        plot.plot(doubtful["x"], doubtful["y"], "x", in_layout=False, **look)
    doses = sorted({point.x for curve in panel.curves for point in curve.points})
    ticks = doses[:1]
    for dose in doses[1:]:
        if dose - ticks[-1] > doses[-1] / 9:  # A nearer one would crowd the label before it.
            ticks.append(dose)
    plot.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    plot.set(ylim=(0, 1), xlim=(-0.05 * (doses[-1] or 1), 1.05 * (doses[-1] or 1)))
