"""Drawing a plot, and saving it. Figures are made without pyplot, so no global state is touched."""

import gc
import io
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib
from matplotlib.transforms import BboxBase
from PIL import Image
from tqdm import tqdm

from steer.report.charts import COLUMN, PAGE
from steer.report.content import Link, Plot
from steer.report.fonts import slim_family
from steer.report.frame import Frame, style

#: Where a page's pictures take more bytes than this, its copies have 256 colours, and so under half the size.
_MOST_BYTES = 2_000_000


@dataclass(frozen=True)
class Picture:
    png: bytes
    #: In inches.
    width: float
    height: float
    #: Each link with its box, in shares of the picture from its bottom left corner.
    links: Sequence[tuple[Link, BboxBase]]


def draw(plot: Plot, width: float = PAGE) -> Frame:
    """The plot as a figure that can be shown or saved anywhere. `width` is in inches."""
    with style():
        figure = _marked(plot, width)
        figure.draw_without_rendering()  # Tick labels are made on first use, and take the style of that moment.
    return figure


def publish(plot: Plot, path: Path, width: float = PAGE) -> Picture:
    """Draw a plot and lay it out once, and write it as `path`.png and `path`.pdf."""
    path.parent.mkdir(exist_ok=True)
    with style(), matplotlib.rc_context({"font.family": slim_family()}):
        figure = _marked(plot, width)
        png = figure.png()
        Path(f"{path}.png").write_bytes(png)
        figure.set_layout_engine(None)
        figure.savefig(f"{path}.pdf")
    links = [(link, box.transformed(axes.transData - figure.transFigure)) for link, axes, box in figure.links]
    return Picture(png, figure.get_figwidth(), figure.get_figheight(), links)


def publish_all(plots: Sequence[Plot], folder: Path) -> dict[str, Picture]:
    """Each plot at a page's width, and the headline at a column's too, with a progress bar."""
    sizes = {plot.name: (plot, PAGE) for plot in plots}
    sizes |= {f"{plot.name}_column": (plot, COLUMN) for plot in plots if plot.headline}
    quiet, interval = logging.getLogger("steer").level > logging.INFO, 0.2 if sys.stderr.isatty() else 15
    progress = tqdm(sizes.items(), "Drawing", unit=" figures", leave=False, mininterval=interval, disable=quiet)
    gc.freeze()  # Drawing sets off many garbage collections, which need not search the results again each time.
    try:
        drawn = {name: publish(plot, folder / name, width) for name, (plot, width) in progress}
    finally:
        gc.unfreeze()
    if sum(len(picture.png) for picture in drawn.values()) > _MOST_BYTES:
        return {name: _with_fewer_colours(picture) for name, picture in drawn.items()}
    return drawn


def _with_fewer_colours(picture: Picture) -> Picture:
    image, buffer = Image.open(io.BytesIO(picture.png)).convert("RGB"), io.BytesIO()
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png")
    return replace(picture, png=buffer.getvalue())


def _marked(plot: Plot, width: float) -> Frame:
    figure = plot.draw(width)
    if plot.mark:
        figure.add_mark(plot.mark)
    return figure
