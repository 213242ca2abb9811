import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.report import pictures
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import text_width, wrap
from steer.report.content import Plot
from tests.report.toy import bars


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
    assert [(line.get_marker(), *line.get_xdata()) for line in axes.lines] == [("<", low)]
    assert limits_for([estimate(-9, -40, np.nan)], cap=3, symmetric=True) == (-3, 3)


@given(st.text("iW é中-", max_size=120), st.floats(0.3, 3))
def test_wrapped_text_fits_and_keeps_its_characters(text, inches):
    wrapped = wrap(text, inches, most=200)
    assert text_width(wrapped) <= inches
    assert "".join(wrapped.split()) == "".join(text.split())
