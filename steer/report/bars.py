"""The one chart of estimates with their intervals: rows of bars or dots, in one or more panels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from steer.report.charts import INK, LINE, PAD, SMALL, Look, Sheet, height, looks_for, text_width, wrap
from steer.report.content import Link

#: In inches: one bar's thickness, and the space between panels.
_BAR, _GAP = 0.105, 0.16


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
    sheet = Sheet(title, width, (bar.record["model"] for bar in bars) if models is None else models)
    panels: dict[str, list[Bar]] = {}
    for bar in bars:
        panels.setdefault(bar.panel, []).append(bar)
    shared = isinstance(axes, Axis)
    axis_of = dict.fromkeys(panels, axes) if isinstance(axes, Axis) else axes
    dots = any(axis.dots for axis in axis_of.values())
    looks = looks or looks_for((bar.series for bar in bars), "osD^v" if dots else "s")
    looks = {bar.series: looks[bar.series] for bar in bars}
    layout = _Layout(bars, width, any(axis.one_line for axis in axis_of.values()))
    notes = {name: max(text_width(_note(bar), SMALL) for bar in own) for name, own in panels.items()}
    room = width - layout.left - layout.right - PAD
    across = max(1, int(room / (max(notes.values()) + _GAP + (0.5 if shared else 1.1))))
    across = int(np.ceil(len(panels) / np.ceil(len(panels) / across)))
    names, runs_off = list(panels), False
    for band in (names[start : start + across] for start in range(0, len(names), across)):
        size = room / across - _GAP - max(notes[name] for name in band)
        titles = {name: wrap(name, (room / across - PAD) / 1.15, most=5) for name in band}
        top = sheet.y + max(map(height, titles.values()))
        labels = {} if shared else {name: wrap(axis_of[name].label, size + _GAP, SMALL, 6) for name in band}
        for n, name in enumerate(band):
            x = layout.left + n * room / across + _GAP / 2
            sheet.text(x + size / 2, top - 0.02, titles[name], ha="center", va="bottom", fontweight="bold")
            plot = sheet.axes(x, top, size, layout.height)
            runs_off |= _draw_panel(sheet, plot, (x, top, size), panels[name], axis_of[name], layout, looks)
            plot.set_xlabel(labels.get(name, ""))
            plot.set_yticks(*(zip(*layout.ticks, strict=True) if n == 0 else [[]]))
            # Labels with a place of their own save matplotlib from measuring the ticks at every drawing.
            plot.xaxis.set_label_coords(0.5, -1.3 * LINE / layout.height)
            plot.yaxis.set_label_coords(0, 0.5)
            plot.yaxis.set_visible(n == 0)
        for y, text, look in layout.texts:
            sheet.text(PAD if look else layout.left + len(band) * room / across, top + y, text, **look)
        sheet.y = top + layout.height + 1.6 * LINE + max(map(height, labels.values()), default=0) + PAD / 2
    if isinstance(axes, Axis):
        middle = layout.left + (room - max(notes.values()) * (len(panels) == 1)) / 2
        label = wrap(axes.label, 2 * min(middle, width - middle) - PAD, SMALL, 6)
        sheet.text(middle, sheet.y - PAD / 2, label, SMALL, ha="center", va="top")
        sheet.y += height(label)
    if named := {name: look for name, look in looks.items() if name}:
        sheet.legend(named)
    return sheet.finish(note + " An arrow marks one that runs off the axis." * runs_off)


class _Layout:
    """Where each row and its bars lie, in inches below the top of a panel."""

    def __init__(self, bars: Sequence[Bar], width: float, one_line: bool) -> None:
        slots: dict[Row, dict[str, dict[str, None]]] = {}
        for bar in bars:
            slots.setdefault(bar.row, {}).setdefault(bar.panel, {})[bar.series] = None
        groups = list(dict.fromkeys(row.group for row in slots))
        most = width * (0.22 if any(row.right for row in slots) else 0.34) + 0.15
        names = {row: (wrap(row.left, most), wrap(row.right, most)) for row in slots}
        self.left, self.right = (max(text_width(pair[end]) for pair in names.values()) for end in (0, 1))
        self.left += PAD
        self.places: dict[tuple[Row, str, str], float] = {}
        #: How tall the part of a row is that stands for one bar.
        self.lanes: dict[Row, float] = {}
        self.ticks: list[tuple[float, str]] = []
        self.texts: list[tuple[float, str, dict[str, Any]]] = []
        self.stripes: list[tuple[float, float]] = []
        self.height, step = 0.0, 0 if one_line else _BAR
        for group in groups:
            if group:
                heading = wrap(group, (width - 2 * PAD) / 1.15, most=1)
                self.texts.append((self.height + LINE * 0.8, heading, {"fontweight": "bold"}))
                self.height += 1.5 * LINE
            for row in (row for row in slots if row.group == group):
                tall = max(step * max(map(len, slots[row].values())), *map(height, names[row])) + PAD
                middle = self.height + tall / 2
                for panel, series in slots[row].items():
                    for n, name in enumerate(series):
                        self.places[row, panel, name] = middle + step * (n - (len(series) - 1) / 2)
                self.lanes[row] = step if step and max(map(len, slots[row].values())) > 1 else tall
                self.ticks.append((middle, names[row][0]))
                self.texts += [(middle, names[row][1], {})] if row.right else []
                self.stripes.append((self.height, tall))
                self.height += tall


def _note(bar: Bar) -> str:
    """A missing bar is explained, here or by a footnote's star."""
    unexplained = bar.note and not bar.note.startswith("*") and np.isnan(bar.numbers[0])
    return f"undefined, {bar.note}" if unexplained else bar.note


def _mark_scale(plot: Any, limits: tuple[float, float], size: float) -> None:
    """Round numbers along the axis. One near an end is turned inward, so that it cannot meet the next panel's."""
    from matplotlib.ticker import MaxNLocator

    start, stop = limits
    locator = MaxNLocator(max(2, int(size / 0.42)), steps=[1, 2, 5, 10])
    ticks = [tick for tick in np.round(locator.tick_values(start, stop), 9) if start <= tick <= stop]
    plot.set_xticks(ticks, [f"{tick:zg}".replace("-", "\N{MINUS SIGN}") for tick in ticks])
    for tick, label in zip(ticks, plot.get_xticklabels(), strict=True):
        spare = text_width(label.get_text(), SMALL) / 2 - _GAP / 3
        if min(tick - start, stop - tick) / (stop - start) * size < spare:
            label.set_horizontalalignment("left" if tick - start < stop - tick else "right")


def _draw_panel(
    sheet: Sheet, plot: Any, box: Sequence[float], bars: Sequence[Bar], axis: Axis, layout: _Layout, looks: Any
) -> bool:
    """Draw the bars. True if an interval runs off the axis."""
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.patches import Rectangle

    (x, top, size), (start, stop) = box, axis.limits
    plot.set(xlim=axis.limits, ylim=(layout.height, 0))
    _mark_scale(plot, axis.limits, size)
    stripes = [[(start, y), (stop, y), (stop, y + tall), (start, y + tall)] for y, tall in layout.stripes[::2]]
    plot.add_collection(PolyCollection(stripes, facecolors="#f3f3f3", linewidths=0, zorder=0), autolim=False)
    heights = np.array([layout.places[bar.row, bar.panel, bar.series] for bar in bars])
    value, low, high = np.array([bar.numbers for bar in bars]).T
    for bar, y, end in zip(bars, heights, value, strict=True):
        if not (axis.dots or np.isnan(end)):
            look = {"facecolor": looks[bar.series][1], "linewidth": 0}
            plot.add_artist(Rectangle((axis.origin, y - 0.45 * _BAR), end - axis.origin, 0.9 * _BAR, **look))
        if note := _note(bar):
            sheet.text(x + size + 0.8 * PAD, top + y, note, SMALL)
        sheet.link(bar.link, x, top + y - layout.lanes[bar.row] / 2, size, layout.lanes[bar.row])
    lines = [[(max(a, start), y), (min(b, stop), y)] for a, b, y in zip(low, high, heights, strict=True) if a <= b]
    lines += [[(bar.tick, y - 0.6 * _BAR), (bar.tick, y + 0.6 * _BAR)] for bar, y in zip(bars, heights, strict=True)]
    lines += [[(axis.origin, y), (axis.origin, y + tall)] for y, tall in layout.stripes]
    plot.add_collection(LineCollection(lines, colors=INK, linewidths=0.7, zorder=3), autolim=False)
    marks = [(np.full(len(bars), start), low < start, ("<", INK)), (np.full(len(bars), stop), high > stop, (">", INK))]
    runs_off = any(chosen.any() for _, chosen, _ in marks)
    for series in dict.fromkeys(bar.series for bar in bars) if axis.dots else ():
        own = np.array([bar.series == series for bar in bars])
        marks.append((value, own & (start <= value) & (value <= stop), looks[series]))
    for places, chosen, (marker, colour) in marks:
        if chosen.any():
            plot.plot(places[chosen], heights[chosen], marker, color=colour, ms=4.5, mew=0, zorder=4, clip_on=False)
    return runs_off
