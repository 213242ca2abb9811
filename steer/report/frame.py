"""The matplotlib Figure that every chart is drawn in, and its style. Importing this loads matplotlib."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from steer.config import is_simulated
from steer.report.charts import INK, LINE, NORMAL, SMALL, TITLE, Look, grid_shape, tallest, widest, wrap
from steer.report.content import Link
from steer.report.fonts import WHOLE

_STYLE: Any = {
    "figure.dpi": 170,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.labelsize": SMALL,
    "savefig.bbox": None,
    "font.family": WHOLE,
    "font.size": NORMAL,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",
    "axes.grid": False,
    "axes.labelsize": SMALL,
    "axes.labelpad": 2,
    "axes.titlesize": NORMAL,
    "axes.titleweight": "bold",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # Saves measuring every axis to place a title.
    "axes.facecolor": "none",
    "axes.edgecolor": "#999999",
    "axes.linewidth": 0.6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "xtick.labelsize": SMALL,
    "xtick.major.size": 2,
    "xtick.major.pad": 2,
    "xtick.major.width": 0.6,
    "ytick.labelsize": NORMAL,
    "ytick.left": False,
    "ytick.major.size": 0,
    "ytick.major.pad": 5,
    "legend.fontsize": NORMAL,
    "legend.frameon": False,
    "legend.borderaxespad": 0.1,
    "legend.handlelength": 1,
    "legend.handletextpad": 0.3,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.25,
    "pdf.fonttype": 42,  # Embedded TrueType. Publishers refuse the default, Type 3.
}
#: In inches.
_MARGIN = 0.06


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this. It also keeps a `$` in a label from being read as mathematics."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class Frame(Figure):
    """A title, a legend, a `body` to draw in, a note, and marks that say where the answers came from.

    matplotlib's constrained layout places them. The figure starts as tall as its body, and grows with each text.
    """

    def __init__(self, title: str, width: float, height: float, models: Iterable[str]) -> None:
        super().__init__(figsize=(width, height), layout="constrained")
        # A figure or subfigure has room for one text above and one below, so there are three, one inside another.
        self._middle = self.add_subfigure(self.add_gridspec()[0])
        self.body = self._middle.add_subfigure(self._middle.add_gridspec()[0])
        self._left = {"x": _MARGIN / width, "ha": "left"}
        #: Each link with the axes, and the box of their data, that it covers.
        self.links: list[tuple[Link, Any, Bbox]] = []
        self.suptitle(self._paragraph(title, TITLE, bold=True), size=TITLE, weight="bold", **self._left)
        if any(map(is_simulated, models)):
            self.add_mark("SIMULATED: subjects named sim/... are not language models.")

    def add_legend(self, looks: Mapping[str, Look]) -> None:
        """A legend of the series that have a name."""
        looks = {name: look for name, look in looks.items() if name}
        if looks:
            names = [wrap(name, self.get_figwidth() - 0.5, most=1) for name in looks]
            rows, columns = grid_shape(len(names), self.get_figwidth(), widest(names) + 0.25)
            marks = [
                Line2D([], [], marker=marker, color=colour, ls="", ms=5, mew=0) for marker, colour in looks.values()
            ]
            self._middle.legend(marks, names, loc="outside upper left", ncols=columns)
            self._grow((rows + 1.2) * LINE)

    def add_note(self, note: str) -> None:
        self._middle.supxlabel(self._paragraph(note, SMALL), color="#555555", **self._left)

    def add_mark(self, mark: str) -> None:
        marks = f"{self.get_supxlabel()}\n{self._paragraph(mark, SMALL, bold=True)}"
        self.supxlabel(marks.strip(), weight="bold", **self._left)

    def add_link(self, link: Link | None, axes: Any, left: float, bottom: float, right: float, top: float) -> None:
        """In the page, make this box of the axes' data list the trials of `link`."""
        if link:
            self.links.append((link, axes, Bbox.from_extents(left, bottom, right, top)))

    def panels(self, count: int, columns: int, heights: list[float]) -> list[Any]:
        """So many axes, filled in by rows, which have these relative heights."""
        grid = self.body.add_gridspec(len(heights), columns, height_ratios=heights, wspace=0, hspace=0)
        return [self.body.add_subplot(grid[n]) for n in range(count)]

    def savefig(self, *args: Any, **keys: Any) -> None:
        """In the shared style, which is what embeds a PDF's fonts as TrueType."""
        with style():
            super().savefig(*args, **keys)

    def png(self) -> bytes:
        buffer = io.BytesIO()
        FigureCanvasAgg(self).print_png(buffer, pil_kwargs={"compress_level": 3})
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        """Without this, a notebook shows a figure only once pyplot has been used."""
        with style():
            return self.png()

    def _paragraph(self, text: str, size: float, *, bold: bool = False) -> str:
        lines = wrap(text, self.get_figwidth() - 2 * _MARGIN, size, most=12, bold=bold)
        self._grow(tallest([lines]) * size / NORMAL + _MARGIN)
        return lines

    def _grow(self, inches: float) -> None:
        self.set_figheight(self.get_figheight() + inches)
