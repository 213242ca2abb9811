"""Compiling LaTeX and reading PDF files, as an author's tools would."""

import shutil
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.text import Text


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]} on PATH")
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def compiled(body):
    """pdfLaTeX's log, having written paper.pdf."""
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="utf-8")
    return tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper")


def type_sizes(pdf):
    """The sizes of its text, to a third of a point."""
    layout = ElementTree.fromstring(tool("pdftohtml", "-xml", "-i", "-stdout", "-zoom", "3", pdf))
    return {int(font.get("size")) / 3 for font in layout.iter("fontspec")}


def fonts(pdf):
    """Each font's kind, and whether it is embedded."""
    return {(" ".join(row[1:-6]), row[-5] == "yes") for row in map(str.split, tool("pdffonts", pdf).splitlines()[2:])}


def misplaced_texts(figure):
    """The texts of a drawn figure that cross its edge, and the pairs that overlap by more than their line spacing."""
    ticks = [tick for axes in figure.axes for axis in (axes.xaxis, axes.yaxis) for tick in axis.majorTicks]
    unseen = {tick.label1 for tick in ticks if not tick.axes.viewLim.contains(*_place(tick))}
    texts = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible() and text not in unseen]
    boxes = [(text.get_text(), text.get_window_extent().padded(-2)) for text in texts]
    clipped = [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    return clipped + [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def _place(tick):
    x, y = tick.axes.viewLim.get_points().mean(0)
    return (tick.get_loc(), y) if tick.__name__ == "xtick" else (x, tick.get_loc())
