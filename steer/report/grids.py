"""Heat maps: grids of shaded cells, each with its text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from steer.report.charts import LINE, SMALL, grid_shape, tallest, widest, wrap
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
    import seaborn as sns

    from steer.report.frame import Frame

    cell_width = max(0.5, widest(cell.text for grid in grids.values() for cell in grid.values())) + 0.15
    row_names = {row: wrap(row, 0.3 * width) for grid in grids.values() for row, _ in grid}
    left = widest(row_names.values()) + 1.5 * LINE
    maps = [part for name, grid in grids.items() for part in _split(name, grid, width - left, cell_width)]
    down, across = grid_shape(len(maps), width, left + cell_width * max(len(each.columns) for each in maps))
    room = width / across - left
    titles = [wrap(each.name, room, bold=True) for each in maps]
    heads = [[wrap(column, room / len(each.columns) - LINE, SMALL) for column in each.columns] for each in maps]
    row_height = tallest([*row_names.values(), *(cell.text for grid in grids.values() for cell in grid.values())]) + 0.1
    heights = [row_height * max(len(each.rows) for each in maps[n : n + across]) for n in range(0, len(maps), across)]
    around = tallest(titles) + max(map(tallest, heads)) + 1.5 * LINE

    figure = Frame(title, width, sum(heights) + down * around + LINE, models)
    scale = {"cmap": "RdBu", "vmin": -1, "vmax": 1} if signed else {"cmap": "Blues", "vmin": 0, "vmax": 1}
    for n, plot in enumerate(figure.panels(len(maps), across, heights)):
        name, rows, columns, cells = maps[n]
        sns.heatmap(
            [[cell.shade for cell in line] for line in cells],
            annot=[[cell.text for cell in line] for line in cells],
            fmt="",
            annot_kws={"size": SMALL},
            xticklabels=heads[n],
            yticklabels=[row_names[row] for row in rows],
            linewidths=1,
            cbar=False,
            ax=plot,
            **scale,
        )
        plot.xaxis.tick_top()
        plot.set_title(titles[n], pad=72 * tallest(heads[n]) + 6)
        plot.tick_params(length=0, labelrotation=0)
        for y, x in np.ndindex(len(rows), len(columns)):
            if link := cells[y][x].link:
                figure.add_link(link.named(name, rows[y], columns[x], cells[y][x].text), plot, x, y, x + 1, y + 1)
            if np.isnan(cells[y][x].shade):  # seaborn writes nothing in a cell that has no number.
                plot.text(x + 0.5, y + 0.5, cells[y][x].text, size=SMALL, ha="center", va="center")
    figure.add_note(note)
    return figure


class _Map(NamedTuple):
    name: str
    rows: list[str]
    columns: list[str]
    cells: list[list[Cell]]


def _split(name: str, grid: Grid, room: float, cell_width: float) -> Iterator[_Map]:
    """The grid as one map, or as several if its columns do not fit."""
    rows = list(dict.fromkeys(row for row, _ in grid))
    columns = list(dict.fromkeys(column for _, column in grid))
    _, across = grid_shape(len(columns), room, cell_width)
    for start in range(0, len(columns), across):
        own = columns[start : start + across]
        yield _Map(name, rows, own, [[grid.get((row, column), Cell(np.nan, "")) for column in own] for row in rows])
