import io
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.collections import PathCollection

from steer.report import pictures
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import COLUMN, PAGE, looks_for, wrap
from steer.report.content import Plot
from steer.report.curves import Curve, Panel, Point, curve_chart
from steer.report.grids import Cell, heat_maps
from steer.report.scatter import scatter_chart
from tests.report.paper import misplaced_texts
from tests.report.toy import bars

LONG = "Respect for the Autonomy of Whole Communities "


def estimate(value, low, high):
    return Bar({"x": value, "x_lo": low, "x_hi": high, "model": "m"}, "x", Row(f"$\\frac{{$ {low}"))


def chart(drawn, limits):
    return pictures.draw(Plot("chart", "", lambda width: bar_chart("Prices", drawn, Axis("x", limits), width)))


def test_a_dollar_label_is_not_mathematics_even_when_saved_later():
    figure = chart([estimate(1, 0, 2)], (0, 2))
    figure.savefig(io.BytesIO())
    assert [text.get_parse_math() for text in figure.axes[0].get_yticklabels()] == [False]


def test_a_figure_shows_itself_in_a_notebook():
    assert pictures.draw(Plot("bars", "", bars))._repr_png_().startswith(b"\x89PNG")


def test_one_wild_interval_runs_off_with_an_arrow_and_does_not_flatten_the_rest():
    drawn = [estimate(0.2, 0.1, 0.3), estimate(-0.1, -0.3, 0.1), estimate(-0.4, -32, 0.23)]
    low, high = limits_for(drawn, cap=3, symmetric=True)
    assert -1 < low == -high < -0.4
    axes = chart(drawn, (low, high)).axes[0]
    assert [patch.get_width() for patch in axes.patches] == pytest.approx([0.2, -0.1, -0.4])
    arrows = [each for each in axes.collections if isinstance(each, PathCollection)]
    assert [x for each in arrows for x, _ in each.get_offsets()] == [low]
    assert limits_for([estimate(-9, -40, np.nan)], cap=3, symmetric=True) == (-3, 3)


@given(st.text("iW é中-", max_size=120), st.floats(0.3, 3))
def test_wrapped_text_keeps_its_characters(text, inches):
    assert "".join(wrap(text, inches, most=200).split()) == "".join(text.split())


def long_bars(width):
    drawn = [
        Bar({"x": x, "x_lo": x - 0.2, "x_hi": 2}, "x", Row(f"{LONG} {x}", LONG, "Group"), series, panel, "n = 1,000")
        for x, series, panel in product((0.3, 0.6), (LONG, "other"), (LONG, "b", "c"))
    ]
    return bar_chart(LONG * 2, drawn, Axis(LONG, (0, 1), dots=True), width, models=["sim/flip"], note=LONG * 3)


def long_curves(width):
    curves = [Curve(LONG, [Point(0, 0.5, 0.4, 0.6), Point(1, 0.7, 0.6, 0.8), Point(2, 0.9, 0.8, 1, doubtful=True)])]
    panels = [Panel(column, row, curves, 0.5) for column, row in product((LONG, "b", "c"), ("steering", "placebo"))]
    return curve_chart(LONG, panels, ("dose", LONG, LONG), looks_for([LONG]), width, ["sim/flip"], LONG)


def long_maps(width):
    grid = {(f"{LONG} {r}", f"{c} Self-expression"): Cell(c / 7, "0.50\n[0.25, 0.75]") for r, c in np.ndindex(2, 7)}
    return heat_maps(LONG, {LONG: grid}, width, ["sim/flip"], LONG)


def long_scatter(width):
    points = pd.DataFrame({"x": [0.2, 0.7], "y": [-5, 0.3], "series": [LONG, "b"], "panel": [LONG, "b"]})
    axes = {"x": Axis(LONG, (0, 1)), "y": Axis("height", (-1, 1))}
    return scatter_chart(LONG, points, axes, width, models=["sim/flip"], looks=looks_for([LONG, "b"]), note=LONG)


@pytest.mark.parametrize("width", [COLUMN, PAGE])
@pytest.mark.parametrize("draw", [long_bars, long_curves, long_maps, long_scatter])
def test_long_names_are_neither_clipped_nor_overlapped_and_the_marks_are_there(draw, width):
    figure = pictures.draw(Plot("chart", "", draw, mark="Recorded answers."), width)
    assert misplaced_texts(figure) == []
    assert figure.get_supxlabel().startswith("SIMULATED") and figure.get_supxlabel().endswith("Recorded answers.")


@pytest.mark.filterwarnings("error:constrained_layout")
@pytest.mark.parametrize("width", [3, PAGE])
def test_one_row_without_a_number_leaves_room_for_its_axis(width):
    drawn = [Bar({"x": np.nan}, "x", Row("Traditional", "Secular-rational"), note="n = 28")]
    draw = partial(bar_chart, "T", drawn, Axis("left | right\nsteerability to the right", (-1, 1)), models=[])
    figure = pictures.draw(Plot("chart", "", draw), width)
    assert misplaced_texts(figure) == [] and figure.axes[0].bbox.width / figure.dpi > 0.5


def test_a_heat_map_writes_in_a_cell_that_has_no_number():
    grid = {("a", "x"): Cell(0.9, "dark"), ("a", "y"): Cell(np.nan, "n/a")}
    figure = pictures.draw(Plot("map", "", lambda width: heat_maps("T", {"": grid}, width, [], "")))
    assert {text.get_text(): text.get_position() for text in figure.axes[0].texts} == {
        "dark": (0.5, 0.5),
        "n/a": (1.5, 0.5),
    }
