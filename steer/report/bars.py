"""The one chart of estimates with their intervals: rows of bars or dots, in one or more panels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.report.charts import INK, LINE, SMALL, Look, grid_shape, looks_for, tallest, widest, wrap
from steer.report.content import Link
from steer.report.text import estimate

#: In inches: one bar's thickness, the space between rows and between panels, and a lone panel's least width.
_BAR, _SPACE, _GAP, _NARROWEST = 0.11, 0.06, 0.2, 0.9


class Row(NamedTuple):
    """The names at a row's two ends. Rows stand under the heading of their `group`. `key` tells like rows apart."""

    left: str
    right: str = ""
    group: str = ""
    key: Any = None


@dataclass(frozen=True)
class Bar:
    """The estimate `name` of a table's row, with its interval `name_lo` to `name_hi` if it has one."""

    record: Mapping[str, Any]
    name: str
    row: Row
    series: str = ""
    panel: str = ""
    #: Written beside the panel, such as "n = 28".
    note: str = ""
    link: Link | None = None
    #: A value to mark with a tick, such as what guessing would score.
    tick: float = np.nan

    @property
    def numbers(self) -> list[float]:
        return [float(self.record.get(self.name + end, np.nan)) for end in ("", "_lo", "_hi")]


class Axis(NamedTuple):
    label: str
    limits: tuple[float, float]
    #: Where the line is that bars start from.
    origin: float = 0
    dots: bool = False
    #: Whether a row's dots share one line.
    one_line: bool = False
    #: Where dashed lines are drawn, such as at a tolerance.
    guides: Sequence[float] = ()


def limits_for(bars: Iterable[Bar], cap: float = np.inf, *, symmetric: bool = False, least: float = 0.1) -> Any:
    """Limits within ±`cap` that hold zero and the estimates. Unusually long intervals are left to run off."""
    numbers = np.nan_to_num(np.array([bar.numbers for bar in bars] or [[0, 0, 0]]))
    usual = max(3 * np.median(np.abs(numbers).max(1)), 2 * np.abs(numbers[:, 0]).max())
    ends = [min(cap, 1.08 * max(least / 2, min((sign * numbers).max(), usual))) for sign in (-1, 1)]
    return (-max(ends), max(ends)) if symmetric else (-ends[0], ends[1])


def bar_chart(
    title: str,
    bars: Sequence[Bar],
    axes: Axis | Mapping[str, Axis],
    width: float,
    *,
    models: Iterable[str] | None = None,
    looks: Mapping[str, Look] | None = None,
    note: str = "Lines are 95% intervals.",
) -> Any:
    """A matplotlib Figure. `axes` is one axis for all panels, or each panel's own. Panels that do not fit go below."""
    from steer.report.frame import Frame

    axis_of = {bar.panel: axes if isinstance(axes, Axis) else axes[bar.panel] for bar in bars}
    dots = any(axis.dots for axis in axis_of.values())
    looks = looks or looks_for((bar.series for bar in bars), "osD^v" if dots else "s")
    rows, marks = _tables(bars, axis_of, width)

    room = width - widest(rows["left"]) - widest(rows["right"]) - _SPACE
    notes = widest(marks["note"])
    down, across = grid_shape(len(axis_of), room, notes + _GAP + (0.5 if isinstance(axes, Axis) else 1.1))
    size = room / across - notes - _GAP
    titles = [wrap(name, size + _GAP, most=5, bold=True) for name in axis_of]
    labels = [wrap(axis.label, size + 2 * _GAP, SMALL, 8) for axis in axis_of.values()]
    shared = ""
    if isinstance(axes, Axis) and across > 1:
        labels, shared = [""] * len(labels), wrap(axes.label, width - _GAP, SMALL, 6)
    band = tallest(titles) + rows["bottom"].max() + 2 * LINE + tallest(labels)

    models = [bar.record["model"] for bar in bars] if models is None else models
    figure = Frame(title, width, down * band + tallest([shared]) + _GAP, models)
    for n, (plot, name) in enumerate(zip(figure.panels(len(axis_of), across, [1] * down), axis_of, strict=True)):
        own, axis = marks[marks["panel"] == name], axis_of[name]
        _draw_scale(plot, rows, axis, size)
        if n % across == 0:
            _name_rows(plot, rows)
        if n % across == across - 1 or n == len(axis_of) - 1:
            for y, text in zip(rows["y"], rows["right"], strict=True):
                _write_beside(plot, text, y, notes + 1.5 * _SPACE)
        _draw_marks(plot, own, axis, looks)
        plot.set(title=titles[n], xlabel=labels[n], ylabel="")
        for mark in own.to_dict("records"):
            left, right = _reach(mark, own, axis)
            figure.add_link(mark["link"], plot, left, mark["top"], right, mark["bottom"])
            _write_beside(plot, mark["note"], mark["y"], _SPACE, size=SMALL)
    if shared:
        figure.body.supxlabel(shared)
    figure.add_legend({bar.series: looks[bar.series] for bar in bars})
    if (marks["off_left"] | marks["off_right"]).any():
        note += " An arrow marks one that runs off the axis."
    figure.add_note(note)
    return figure


def _tables(bars: Sequence[Bar], axis_of: Mapping[str, Axis], width: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of the rows and one of the bars. `top`, `y` and `bottom` are on the y axis, which counts inches down."""
    by_group: dict[str, dict[Row, dict[str, list[Bar]]]] = {}
    for bar in bars:
        by_group.setdefault(bar.row.group, {}).setdefault(bar.row, {}).setdefault(bar.panel, []).append(bar)
    step = 0 if any(axis.one_line for axis in axis_of.values()) else _BAR
    spare = width - widest(map(_note, bars)) - _NARROWEST - _GAP
    name_width = min(0.22 * width, spare / 2) if any(bar.row.right for bar in bars) else min(0.34 * width, spare)
    name_width += 0.15
    rows, marks, bottom = [], [], 0.0
    for group, members in by_group.items():
        heading = wrap(group, width - _GAP, most=1, bold=True)
        for row, panels in members.items():
            left, right = wrap(row.left, name_width), wrap(row.right, name_width)
            lanes = max(map(len, panels.values()))
            top = bottom + 1.5 * tallest([heading])
            bottom = top + max(step * lanes, tallest([left, right])) + _SPACE
            middle, lane = (top + bottom) / 2, step if step and lanes > 1 else bottom - top
            rows.append({"heading": heading, "left": left, "right": right, "top": top, "y": middle, "bottom": bottom})
            for name, own in panels.items():
                marks += [
                    _mark(bar, axis_of[name], middle + step * (n - (len(own) - 1) / 2), lane)
                    for n, bar in enumerate(own)
                ]
            heading = ""
    return pd.DataFrame(rows), pd.DataFrame(marks)


def _note(bar: Bar) -> str:
    """A missing bar is explained, here or by a footnote's star."""
    unexplained = bar.note and not bar.note.startswith("*") and np.isnan(bar.numbers[0])
    return f"undefined, {bar.note}" if unexplained else bar.note


def _names(bar: Bar) -> list[str]:
    row = f"{bar.row.left} / {bar.row.right}" if bar.row.right else bar.row.left
    return [bar.row.group, row, bar.panel, bar.series]


def _mark(bar: Bar, axis: Axis, y: float, lane: float) -> dict[str, Any]:
    (value, low, high), (start, stop) = bar.numbers, axis.limits
    return {
        "panel": bar.panel,
        "series": bar.series,
        "note": _note(bar),
        "link": bar.link
        and bar.link.named(*_names(bar), estimate(bar.record, bar.name) if not np.isnan(value) else "n/a"),
        "value": value,
        "low": low,
        "high": high,
        "tick": bar.tick,
        "off_left": low < start,
        "off_right": high > stop,
        "top": y - lane / 2,
        "y": y,
        "bottom": y + lane / 2,
    }


def _reach(mark: Mapping[str, Any], marks: pd.DataFrame, axis: Axis) -> tuple[float, float]:
    """The part of the axis that opens a mark. Dots on one line each get the part that is nearest to them."""
    (start, stop), value = axis.limits, mark["value"]
    if not axis.one_line or np.isnan(value):
        return start, stop
    beside = marks["value"].to_numpy()[marks["y"].to_numpy() == mark["y"]]
    middles = (beside + value) / 2
    return max([start, *middles[beside < value]]), min([stop, *middles[beside > value]])


def _draw_marks(plot: Any, marks: pd.DataFrame, axis: Axis, looks: Mapping[str, Look]) -> None:
    import seaborn as sns

    start, stop = axis.limits
    markers = {name: marker for name, (marker, _) in looks.items()}
    colours = {name: colour for name, (_, colour) in looks.items()}
    dot = {"s": 22, "linewidth": 0, "zorder": 4, "clip_on": False, "in_layout": False}
    if axis.dots:
        shown = marks[marks["value"].between(start, stop)]
        if len(shown):
            series = {"hue": "series", "palette": colours, "style": "series", "markers": markers}
            sns.scatterplot(shown, x="value", y="y", **series, legend=False, ax=plot, **dot)
    else:
        shown = marks.dropna(subset="value")
        lengths = shown["value"] - axis.origin
        plot.barh(shown["y"], lengths, 0.9 * _BAR, axis.origin, color=list(shown["series"].map(colours)))
    plot.hlines(marks["y"], marks["low"].clip(start, stop), marks["high"].clip(start, stop), INK, lw=0.7, zorder=3)
    if len(ticks := marks.dropna(subset="tick")):
        plot.vlines(ticks["tick"], ticks["y"] - 0.6 * _BAR, ticks["y"] + 0.6 * _BAR, INK, lw=0.7, zorder=3)
    for side, end, arrow in (("off_left", start, "<"), ("off_right", stop, ">")):
        if len(heights := marks["y"][marks[side]]):
            plot.scatter([end] * len(heights), heights, marker=arrow, color=INK, **dot)


def _draw_scale(plot: Any, rows: pd.DataFrame, axis: Axis, size: float) -> None:
    """Stripes behind the rows, the origin, the guides, and round numbers along an axis that is `size` inches long."""
    from matplotlib.collections import PolyCollection
    from matplotlib.ticker import MaxNLocator
    from matplotlib.transforms import offset_copy

    start, stop = axis.limits
    stripes = [[(start, a), (stop, a), (stop, b), (start, b)] for a, b in rows[["top", "bottom"]].to_numpy()[::2]]
    plot.add_collection(PolyCollection(stripes, facecolors="#f3f3f3", linewidths=0, zorder=0), autolim=False)
    plot.vlines([axis.origin] * len(rows), rows["top"], rows["bottom"], INK, lw=0.7, zorder=3)
    for guide in axis.guides:
        plot.axvline(guide, color="#999999", linewidth=0.6, linestyle="--", zorder=1)
    locator = MaxNLocator(max(2, int(size / 0.42)), steps=[1, 2, 5, 10])
    ticks = [tick for tick in np.round(locator.tick_values(start, stop), 9) if start <= tick <= stop]
    plot.set_xticks(ticks, [f"{tick:zg}".replace("-", "\N{MINUS SIGN}") for tick in ticks])
    plot.set(xlim=axis.limits, ylim=(rows["bottom"].max(), 0), yticks=[])
    # A label with a place of its own saves matplotlib from measuring the ticks at every drawing.
    plot.yaxis.set_label_coords(0, 0.5)
    plot.xaxis.set_label_coords(0.5, 0, offset_copy(plot.transAxes, plot.figure, y=-12, units="points"))


def _name_rows(plot: Any, rows: pd.DataFrame) -> None:
    plot.set_yticks(rows["y"], rows["left"])
    margin = ("figure points", "data")
    for heading, top in zip(rows["heading"], rows["top"], strict=True):
        if heading:
            plot.annotate(heading, (4, top - 0.4 * LINE), xycoords=margin, weight="bold", in_layout=False)


def _write_beside(plot: Any, text: str, y: float, inches: float, **look: Any) -> None:
    """Write the text so many inches to the right of the axes."""
    from matplotlib.transforms import offset_copy

    if text:
        beside = offset_copy(plot.get_yaxis_transform(), plot.figure, x=72 * inches, units="points")
        plot.text(1, y, text, transform=beside, va="center", **look)
