"""The chart style that every study shares. Figures are made without pyplot, so no global state is touched."""

import io
import textwrap
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import matplotlib
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.transforms import Bbox

from steer.config import is_simulated
from steer.files import replacing
from steer.redaction import printable
from steer.report.content import Plot

DPI = 130
#: Safe for colour-blind readers.
COLOURS = [sns.color_palette("colorblind")[n] for n in (0, 1, 2, 4, 3, 9, 5, 7, 8, 6)]
INK = "#333333"

_TITLE: dict[str, Any] = {"fontsize": 12, "fontweight": "bold"}
_SETTINGS = {
    "grid.color": "#e8e8e8",
    "font.size": 10,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}


@dataclass(frozen=True)
class Link:
    """A part of a picture that leads to a section's trials. The box is in pixels, from the top left."""

    section: str
    #: The explorer's filters to set, as a URL query.
    filters: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Picture:
    png: bytes
    width: int
    height: int
    links: Sequence[Link]


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Without this, a notebook shows a figure only once pyplot has been used."""
        return _png(self)


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this. It also keeps a `$` in a label from being read as mathematics."""
    with matplotlib.rc_context({**sns.axes_style("whitegrid"), **_SETTINGS}), warnings.catch_warnings():  # type: ignore[dict-item]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def label(text: object, width: int = 28) -> str:
    """A name from the user's data, wrapped to fit."""
    return textwrap.fill(printable(str(text)), width, max_lines=4, placeholder="…")


def new_figure(title: str, width: float, height: float, models: Iterable[str] = ()) -> Figure:
    """A titled figure, in inches, that says so if any of `models` is simulated."""
    figure = _Figure(figsize=(width, min(height, 200)), dpi=DPI, layout="constrained")
    mark = "\nSIMULATED: subjects named sim/... are not language models" if any(map(is_simulated, models)) else ""
    figure.suptitle(label(title, int(width * 9.5)) + mark, **_TITLE)
    return figure


def whiskers(axes: Any, positions: Any, table: pd.DataFrame, name: str, *, vertical: bool = False, **look: Any) -> None:
    """Draw the interval `name_lo` to `name_hi` of each row at its position."""
    draw = axes.vlines if vertical else axes.hlines
    draw(np.asarray(positions), table[f"{name}_lo"], table[f"{name}_hi"], **{"color": INK, "linewidth": 1.2, **look})


def offsets(count: int, spread: float = 0.8) -> Sequence[float]:
    """Where seaborn puts each of `count` dodged bars, relative to its category."""
    return [spread * ((n + 0.5) / count - 0.5) for n in range(count)]


def link(artist: Artist, section: str, **filters: object) -> None:
    """In the page, make `artist` list a section's trials, narrowed by the explorer's `filters`, such as `model`."""
    artist.set_gid(section)
    artist.set_url("#" + urlencode(filters, errors="backslashreplace"))


def save(figure: Figure, path: Path) -> None:
    """Write `path` as PNG or PDF, by its suffix."""
    with style(), replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:], dpi=DPI)


def draw(plot: Plot) -> Figure:
    """The plot as a figure that can be shown or saved outside `style`."""
    with style():
        figure = _marked(plot)
        figure.draw_without_rendering()  # Tick labels are made on first use, and take the style of that moment.
    return figure


def from_png(path: Path) -> Figure:
    """A figure that shows a saved picture, pixel for pixel."""
    pixels = imread(path)
    figure = _Figure(figsize=(pixels.shape[1] / DPI, pixels.shape[0] / DPI), dpi=DPI)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(pixels)
    axes.set_axis_off()
    return figure


def publish(plot: Plot, png: Path, pdf: Path, sections: Collection[str]) -> Picture:
    """Draw and lay out a plot once, write both files, and find the artists whose gid is one of `sections`."""
    with style():
        figure = _marked(plot)
        figure.set_dpi(DPI)
        data = _png(figure)
        width, height = figure.canvas.get_width_height()
        links = [
            Link(gid, (artist.get_url() or "").removeprefix("#"), box.xmin, height - box.ymax, *np.abs(box.size))
            for artist in figure.findobj()
            if (gid := artist.get_gid() or "") in sections and artist.get_visible()
            for box in _boxes(artist)
        ]
    with replacing(png) as scratch:
        scratch.write_bytes(data)
    figure.set_layout_engine(None)
    save(figure, pdf)
    return Picture(data, width, height, links)


def _marked(plot: Plot) -> Figure:
    figure = plot.draw()
    if plot.mark:
        figure.suptitle(f"{figure.get_suptitle()}\n{plot.mark}".strip(), **_TITLE)
    return figure


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with style():
        FigureCanvasAgg(figure).print_png(buffer)
    return buffer.getvalue()


def _boxes(artist: Artist) -> list[Bbox]:
    """Where an artist can be seen. Each point of a scatter and each line of a set has a box of its own."""
    if isinstance(artist, PathCollection):
        points = artist.get_offset_transform().transform(np.ma.filled(artist.get_offsets(), np.nan))
        boxes = [Bbox([point, point]) for point in points]
    elif isinstance(artist, LineCollection):
        boxes = [path.get_extents(artist.get_transform()) for path in artist.get_paths()]
    else:
        boxes = [artist.get_window_extent()]
    boxes = [box for box in boxes if np.isfinite(box.get_points()).all()]
    if artist.get_clip_on() and (clip := artist.get_clip_box()):
        return [seen for box in boxes if (seen := Bbox.intersection(box, clip))]
    return boxes
