"""What figures share, and a part may name without loading matplotlib: sizes, colours, and text broken into lines."""

import math
import textwrap
from collections.abc import Iterable

from steer.redaction import printable

#: The widths of a two-column paper's column and page, in inches.
COLUMN, PAGE = 3.3, 6.9
#: Type sizes in points.
SMALL, NORMAL, TITLE = 7, 7.5, 9
#: In inches: about the height of a line, and the width of a character, in NORMAL type.
LINE, CHARACTER = 0.125, 0.058
#: Okabe and Ito's colours, which are safe for colour-blind readers, and a grey.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999999"]
INK = "#333333"

#: A marker and a colour.
Look = tuple[str, str]


def looks_for(names: Iterable[str], markers: str = "osD^v") -> dict[str, Look]:
    """A colour for each distinct name, and a marker that changes when the colours run out."""
    numbered = enumerate(dict.fromkeys(names))
    return {name: (markers[n // len(COLOURS) % len(markers)], COLOURS[n % len(COLOURS)]) for n, name in numbered}


def wrap(text: object, inches: float, size: float = NORMAL, most: int = 4, *, bold: bool = False) -> str:
    """Text from anywhere, made printable, in lines of about this width. Past `most` lines, its middle is left out."""
    character = CHARACTER * size / NORMAL * (1.15 if bold else 1)
    count = max(4, round(inches / character))
    lines = [part for line in printable(str(text)).splitlines() for part in textwrap.wrap(line, count)]
    if len(lines) > most:
        lines = [*lines[: most - 1], "…" + lines[-1]]
    return "\n".join(lines)


def widest(texts: Iterable[str]) -> float:
    """About how many inches the longest line of these texts takes."""
    return CHARACTER * max((len(line) for text in texts for line in text.splitlines()), default=0)


def tallest(texts: Iterable[str]) -> float:
    """About how many inches the text with the most lines takes."""
    return LINE * max((len(text.splitlines()) for text in texts), default=0)


def grid_shape(panels: int, room: float, narrowest: float) -> tuple[int, int]:
    """The rows and columns that hold so many panels, each at least `narrowest` wide, with the rows evenly filled."""
    rows = math.ceil(panels / max(1, int(room / narrowest)))
    return rows, math.ceil(panels / rows)
