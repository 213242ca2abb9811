"""Heat maps: grids of shaded cells, each with its text."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from steer.report.charts import LINE, PAD, SMALL, Sheet, height, text_width, wrap
from steer.report.content import Link


class Cell(NamedTuple):
    #: From 0, which is white, to 1. In a signed map, from -1.
    shade: float
    text: str
    link: Link | None = None


#: Cells by the names of their row and column.
Grid = Mapping[tuple[str, str], Cell]


def heat_maps(
    title: str, grids: Mapping[str, Grid], width: float, models: Iterable[str], note: str, *, signed: bool = False
) -> Any:
    """A matplotlib Figure of these grids, each under its name. Columns that do not fit go below."""
    from matplotlib import colormaps

    sheet, x, top = Sheet(title, width, models), PAD, 0.0
    cell_width = max([0.5, *(text_width(cell.text, SMALL) for grid in grids.values() for cell in grid.values())]) + 0.2
    for name, grid in grids.items():
        rows = {row: wrap(row, 0.3 * width) for row, _ in grid}
        columns = list(dict.fromkeys(column for _, column in grid))
        left = max(map(text_width, rows.values())) + 2 * PAD
        tall = max(map(height, [*rows.values(), *(cell.text for cell in grid.values())])) + PAD
        fit = max(1, int((width - left - PAD) / cell_width))
        for shown in (columns[start : start + fit] for start in range(0, len(columns), fit)):
            heads = [wrap(column, cell_width - 0.02, SMALL) for column in shown]
            if x == PAD or x + left + len(shown) * cell_width > width:
                x, top = PAD, sheet.y
            sheet.text(x + left, top, name, va="top", fontweight="bold")
            y = top + LINE * bool(name) + max(map(height, heads)) + PAD / 2
            plot = sheet.axes(x + left, y, len(shown) * cell_width, len(rows) * tall)
            cells = [[grid.get((row, column), Cell(np.nan, "")) for column in shown] for row in rows]
            shades = [[cell.shade for cell in line] for line in cells]
            plot.pcolormesh(
                shades,
                cmap=colormaps["RdBu" if signed else "Blues"],
                vmin=-signed,
                vmax=1,
                edgecolors="white",
                linewidth=1,
            )
            plot.set(xticks=[], ylim=(len(rows), 0), frame_on=False)
            plot.set_yticks(np.arange(len(rows)) + 0.5, rows.values())
            for c, head in enumerate(heads):
                start = x + left + c * cell_width
                sheet.text(start + cell_width / 2, y - PAD / 2, head, SMALL, ha="center", va="bottom")
                for r, cell in enumerate(line[c] for line in cells):
                    look = {"ha": "center", "color": "white" if abs(cell.shade) > 0.6 else "black"}
                    sheet.text(start + cell_width / 2, y + (r + 0.5) * tall, cell.text, SMALL, **look)
                    sheet.link(cell.link, start, y + r * tall, cell_width, tall)
            x, sheet.y = x + left + len(shown) * cell_width + 0.2, max(sheet.y, y + len(rows) * tall + 2 * PAD)
    return sheet.finish(note)
