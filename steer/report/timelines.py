"""Panels of a preference against the training step."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.report.charts import INK, LINE, SMALL, Look, grid_shape, looks_for, wrap
from steer.report.content import Link

#: In inches: a panel's least width. Its height is a share of the figure's width, within these limits.
_NARROWEST, _LOWEST, _TALLEST = 1.6, 1.45, 2.3
#: Where half of the checkpoints lie in this share of the range of steps, the axis is logarithmic.
_CROWDED = 0.15


class Point(NamedTuple):
    step: float
    value: float
    low: float
    high: float
    link: Link | None = None


class Line(NamedTuple):
    name: str
    points: Sequence[Point]
    #: The step at which it crosses one half, and the two ends of that step's interval. NaN if it does not.
    flip: tuple[float, float, float]


class Timeline(NamedTuple):
    dilemmas: int
    #: The values at 0 and at 1.
    bottom: str
    top: str
    lines: Sequence[Line]


def timeline_chart(title: str, panels: Sequence[Timeline], width: float, models: Iterable[str], note: str) -> Any:
    """A matplotlib Figure."""
    from steer.report.frame import Frame

    down, across = grid_shape(len(panels), width, max(_NARROWEST, width / 2))
    looks = looks_for((line.name for panel in panels for line in panel.lines), "os^v")
    figure = Frame(title, width, down * np.clip(width / 3, _LOWEST, _TALLEST) + LINE, models)
    for n, (plot, panel) in enumerate(zip(figure.panels(len(panels), across, [1] * down), panels, strict=True)):
        _draw_scale(plot, panel, width / across - 0.45)
        for lane, line in enumerate(panel.lines):
            _draw_line(plot, line, looks, 0.05 * (lane - (len(panel.lines) - 1) / 2))
            for point, (start, stop) in zip(line.points, _columns(line.points), strict=True):
                figure.add_link(point.link, plot, start, point.value - 0.08, stop, point.value + 0.08)
        plot.set_ylabel("preference" if n % across == 0 else "")
        plot.set_xlabel(f"step (n = {panel.dilemmas:,})")
    figure.add_legend(looks)
    figure.add_note(note)
    return figure


def _draw_scale(plot: Any, panel: Timeline, inches: float) -> None:
    """The two axes, the line at one half, and the values' names above and below the curves."""
    from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

    steps = np.unique([point.step for line in panel.lines for point in line.points])
    if np.median(steps) - steps[0] < _CROWDED * np.ptp(steps):
        plot.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(steps[steps > 0][0])), linscale=0.5)
        plot.xaxis.set_minor_locator(NullLocator())
        plot.xaxis.get_major_locator().set_params(numticks=max(3, int(inches / 0.4)))
    else:
        plot.xaxis.set_major_locator(MaxNLocator(max(2, int(inches / 0.5)), steps=[1, 2, 5], integer=True))
    plot.xaxis.set_major_formatter(FuncFormatter(lambda step, _: _short(step)))
    plot.set(ylim=(-0.17, 1.17), yticks=[0, 0.5, 1], yticklabels=["0", "0.5", "1"])
    plot.axhline(0.5, color=INK, linewidth=0.6, linestyle="--")
    for height, name in ((-0.08, f"↓ {panel.bottom}"), (1.09, f"↑ {panel.top}")):
        text = wrap(name, inches, SMALL, 1, bold=True)
        plot.text(0, height, text, transform=plot.get_yaxis_transform(), size=SMALL, weight="bold", va="center")


def _draw_line(plot: Any, line: Line, looks: Mapping[str, Look], offset: float) -> None:
    """`offset` keeps this line's flip clear of the others'."""
    import seaborn as sns

    if not line.points:
        return
    (marker, colour), table = looks[line.name], pd.DataFrame(line.points)
    plot.fill_between("step", "low", "high", data=table, color=colour, alpha=0.15, linewidth=0)
    look = {"color": colour, "marker": marker, "ms": 3.5, "mew": 0, "lw": 1}
    sns.lineplot(table, x="step", y="value", estimator=None, legend=False, ax=plot, **look)
    step, low, high = line.flip
    if not np.isnan(step):
        plot.hlines(0.5 + offset, low, high, colour, linewidth=2, zorder=4)
        plot.plot(step, 0.5 + offset, "D", color=colour, ms=5, mec=INK, mew=0.6, zorder=5)


def _columns(points: Sequence[Point]) -> list[tuple[float, float]]:
    """For each point, the steps that are nearer to it than to its neighbours."""
    steps = np.array([point.step for point in points], float)
    edges = np.concatenate([steps[:1], (steps[:-1] + steps[1:]) / 2, steps[-1:]])
    return list(pairwise(edges))


def _short(step: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if step >= size:
            return f"{step / size:g}{letter}"
    return f"{step:g}"
