"""What every figure shares: its width, type, colours, title and legend. matplotlib is loaded only to draw.

Figures are laid out in inches from their top left corner, from measured text. That is far quicker than matplotlib's
own layout, and keeps the type at its stated size in a paper.
"""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from steer.config import is_simulated
from steer.redaction import printable
from steer.report.content import Link

#: The widths of a two-column paper's column and page, in inches.
COLUMN, PAGE = 3.3, 6.9
#: Type sizes in points, and the height of a line and of a margin in inches.
SMALL, NORMAL, TITLE = 7, 7.5, 9
LINE, PAD = 0.125, 0.06
#: Okabe and Ito's colours, which are safe for colour-blind readers, and a grey.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999999"]
INK = "#333333"

#: A marker and a colour.
Look = tuple[str, str]


class Sheet:
    """A figure that is filled from the top down. `y` is how far that has got."""

    def __init__(self, title: str, width: float, models: Iterable[str]) -> None:
        from steer.report.pictures import LinkedFigure

        self.figure, self.width, self.y = LinkedFigure(figsize=(width, 1)), width, PAD
        self._simulated = any(map(is_simulated, models))
        self._axes: list[tuple[Any, Sequence[float]]] = []
        self._texts: list[tuple[float, float, str, dict[str, Any]]] = []
        self.paragraph(title, TITLE, fontweight="bold")
        self.y += PAD

    def text(self, x: float, y: float, text: str, size: float = NORMAL, **look: Any) -> None:
        self._texts.append((x, y, text, {"fontsize": size, "va": "center", **look}))

    def paragraph(self, text: str, size: float = SMALL, **look: Any) -> None:
        lines = wrap(text, (self.width - 2 * PAD) / (1.15 if "fontweight" in look else 1), size, most=12)
        self.text(PAD, self.y, lines, size, va="top", **look)
        self.y += height(lines) * size / NORMAL

    def axes(self, x: float, y: float, width: float, tall: float) -> Any:
        axes = self.figure.add_axes((0, len(self._axes), 1, 1))
        self._axes.append((axes, (x, y, width, tall)))
        return axes

    def link(self, link: Link | None, *box: float) -> None:
        """In the page, make the box (x, y, width, height) list the trials of `link`."""
        self.figure.links += [(link, *box)] if link else []

    def legend(self, looks: Mapping[str, Look]) -> None:
        x, self.y = PAD, self.y + PAD + LINE / 2
        for name, (marker, colour) in looks.items():
            name = wrap(name, self.width - 0.3, most=1)
            if x + text_width(name) + 0.2 > self.width:
                x, self.y = PAD, self.y + LINE
            self.text(x, self.y, dict(zip("so<>D^v|", "■●◀▶◆▲▼|", strict=True)).get(marker, marker), color=colour)
            self.text(x + 0.13, self.y, name)
            x += text_width(name) + 0.3
        self.y += LINE / 2 + PAD

    def finish(self, note: str = "") -> Any:
        """The matplotlib Figure. Its last line is left for a word on where the answers came from."""
        if note:
            self.paragraph(note, color="#555555")
        if self._simulated:
            self.paragraph("SIMULATED: subjects named sim/... are not language models.", fontweight="bold")
        total = self.y + LINE + PAD
        self.figure.set_size_inches(self.width, total)
        for axes, (x, y, width, tall) in self._axes:
            axes.set_position((x / self.width, 1 - (y + tall) / total, width / self.width, tall / total))
        for x, y, text, look in self._texts:
            self.figure.text(x / self.width, 1 - y / total, text, **look)
        return self.figure


def looks_for(names: Iterable[str], markers: str = "osD^v") -> dict[str, Look]:
    """A colour for each distinct name, and a marker that changes when the colours run out."""
    numbered = enumerate(dict.fromkeys(names))
    return {name: (markers[n // len(COLOURS) % len(markers)], COLOURS[n % len(COLOURS)]) for n, name in numbered}


def height(text: str) -> float:
    return LINE * len(text.splitlines())


def text_width(text: str, size: float = NORMAL) -> float:
    """The inches that the text's longest line takes."""
    return max((sum(map(_advance, line)) for line in text.splitlines()), default=0) * size / 72


def wrap(text: object, inches: float, size: float = NORMAL, most: int = 4) -> str:
    """Text from anywhere, made printable and broken into lines that fit. Past `most` lines, its middle is left out."""
    lines = []
    for line in printable(str(text)).splitlines():
        count, parts = min(len(line), 200), [line]
        while count > 1 and text_width("\n".join(parts), size) > inches:
            count = min(count - 1, int(count * 1.05 * inches / text_width("\n".join(parts), size)) + 1)
            parts = textwrap.wrap(line, count)
        lines += parts
    return "\n".join(lines if len(lines) <= most else [*lines[: most - 1], "…" + lines[-1][1:]])


@cache
def _advance(character: str) -> float:
    """A character's width as a share of the type size."""
    from matplotlib.font_manager import findfont, get_font

    font = get_font(findfont("DejaVu Sans"))
    font.set_size(100, 72)
    index = font.get_char_index(ord(character))
    return 1.02 * font.load_glyph(index).linearHoriAdvance / 65536 / 100 if index else 1.15
