"""Scatter plots of one estimate against another."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from steer.report.bars import Axis
from steer.report.charts import INK, LINE, SMALL, Look, grid_shape, tallest, wrap

#: In inches: a panel's height and its least width, each with its axis.
_TALL, _NARROWEST = 2.8, 3.2


def scatter_chart(
    title: str,
    points: pd.DataFrame,
    axes: Mapping[str, Axis],
    width: float,
    *,
    models: Iterable[str],
    looks: Mapping[str, Look],
    note: str,
) -> Any:
    """A matplotlib Figure. A point beyond an axis is drawn at its edge.

    `axes` has the name of the x column and then of the y column, each with its axis. `points` has those columns, with
    their intervals if they are to be drawn, the columns `series` and `panel`, and perhaps `link`.
    """
    import seaborn as sns

    from steer.report.frame import Frame

    (x, x_axis), (y, y_axis) = axes.items()
    points = points.assign(**{name: points[name].clip(*axis.limits) for name, axis in axes.items()})
    panels = list(points.groupby("panel", sort=False))
    down, across = grid_shape(len(panels), width, _NARROWEST)
    titles = [wrap(name, width / across - 0.5) for name, _ in panels]
    markers = {name: marker for name, (marker, _) in looks.items()}
    colours = {name: colour for name, (_, colour) in looks.items()}
    series = {"hue": "series", "palette": colours, "style": "series", "markers": markers}
    figure = Frame(title, width, down * (_TALL + tallest(titles)) + LINE, models)
    for plot, heading, (_, own) in zip(figure.panels(len(panels), across, [1] * down), titles, panels, strict=True):
        if f"{x}_lo" in own and f"{y}_lo" in own:
            faint = {"colors": list(own["series"].map(colours)), "alpha": 0.3, "linewidth": 0.6}
            plot.hlines(own[y], own[f"{x}_lo"], own[f"{x}_hi"], **faint)
            plot.vlines(own[x], own[f"{y}_lo"], own[f"{y}_hi"], **faint)
        sns.scatterplot(own, x=x, y=y, **series, s=14, alpha=0.8, linewidth=0, clip_on=False, legend=False, ax=plot)
        plot.axhline(y_axis.origin, color=INK, linewidth=0.7)
        wide, tall = (0.015 * (axis.limits[1] - axis.limits[0]) for axis in axes.values())
        if "link" in own:
            for link, at_x, at_y in zip(own["link"], own[x], own[y], strict=True):
                figure.add_link(link, plot, at_x - wide, at_y - 2 * tall, at_x + wide, at_y + 2 * tall)
        plot.set_title(heading, weight="normal")
        plot.set(xlim=x_axis.limits, ylim=y_axis.limits, ylabel=y_axis.label)
        plot.set_xlabel(wrap(x_axis.label, width / across - 0.3, SMALL))
    figure.add_legend({name: looks[name] for name in points["series"]})
    figure.add_note(note)
    return figure
