"""Compiling LaTeX and reading PDF files, as an author's tools would."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest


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
