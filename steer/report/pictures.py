"""Drawing a plot in the shared style, and saving it. Figures are made without pyplot, so no global state is touched."""

import io
import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from tqdm import tqdm

from steer.report.charts import COLUMN, INK, NORMAL, PAD, PAGE, SMALL
from steer.report.content import Link, Plot
from steer.report.fonts import WHOLE, slim_family

_STYLE: Any = {
    "figure.dpi": 170,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "font.family": WHOLE,
    "font.size": NORMAL,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",
    "axes.labelsize": SMALL,
    "axes.labelpad": 2,
    "axes.titley": 1.0,  # Saves measuring every axis to place a title.
    "axes.facecolor": "none",
    "axes.edgecolor": "#999999",
    "axes.linewidth": 0.6,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    **{"xtick.labelsize": SMALL, "xtick.major.size": 2, "xtick.major.pad": 2, "xtick.major.width": 0.6},
    **{"ytick.labelsize": NORMAL, "ytick.left": False, "ytick.major.size": 0, "ytick.major.pad": 5},
    "pdf.fonttype": 42,  # Embedded TrueType. Publishers refuse the default, Type 3.
}


class LinkedFigure(Figure):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        #: Each link with its box: x, y, width and height, in inches from the top left.
        self.links: list[tuple[Any, ...]] = []

    def savefig(self, *args: Any, **keys: Any) -> None:
        """In the shared style, which is what embeds a PDF's fonts as TrueType."""
        with _style():
            super().savefig(*args, **keys)

    def _repr_png_(self) -> bytes:
        """Without this, a notebook shows a figure only once pyplot has been used."""
        with _style():
            return _png(self)


@dataclass(frozen=True)
class Picture:
    png: bytes
    #: In inches, as are the links' boxes.
    width: float
    height: float
    links: Sequence[tuple[Link, float, float, float, float]]


@contextmanager
def _style() -> Iterator[None]:
    """Draw and save inside this. It also keeps a `$` in a label from being read as mathematics."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def draw(plot: Plot, width: float = PAGE) -> Figure:
    """The plot as a figure that can be shown or saved anywhere. `width` is in inches."""
    with _style():
        figure = _marked(plot, width)
        figure.draw_without_rendering()  # Tick labels are made on first use, and take the style of that moment.
    return figure


def publish(plot: Plot, path: Path, width: float = PAGE) -> Picture:
    """Draw a plot once, and write it as `path`.png and `path`.pdf."""
    path.parent.mkdir(exist_ok=True)
    with _style(), matplotlib.rc_context({"font.family": slim_family()}):
        figure = _marked(plot, width)
        png = _png(figure)
        Path(f"{path}.png").write_bytes(png)
        figure.savefig(f"{path}.pdf")
    return Picture(png, figure.get_figwidth(), figure.get_figheight(), figure.links)


def _marked(plot: Plot, width: float) -> Any:
    figure = plot.draw(width)
    if plot.mark:
        figure.text(PAD, PAD, plot.mark, transform=figure.dpi_scale_trans, fontsize=SMALL, fontweight="bold")
    return figure


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    FigureCanvasAgg(figure).print_png(buffer, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


def publish_all(plots: Sequence[Plot], folder: Path) -> dict[str, Picture]:
    """Each plot at a page's width, and the headline at a column's too, with a progress bar."""
    sizes = {plot.name: (plot, PAGE) for plot in plots}
    sizes |= {f"{plot.name}_column": (plot, COLUMN) for plot in plots if plot.headline}
    quiet, interval = logging.getLogger("steer").level > logging.INFO, 0.2 if sys.stderr.isatty() else 15
    progress = tqdm(sizes.items(), "Drawing", unit=" figures", leave=False, mininterval=interval, disable=quiet)
    return {name: publish(plot, folder / name, width) for name, (plot, width) in progress}
