"""Which figures the report draws when there are many models, and which of them leads the page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from steer.report.content import Plot
from steer.studies.parts import Saved
from steer.studies.steerability.opening import opening
from steer.studies.steerability.parts import PARTS
from steer.studies.steerability.shown import shown_pairs

#: The most that a figure's height may be, as a multiple of its width. It then fits a printed page.
TALLEST = 1.4
#: These have a panel for each model and a row for each pair, so they are drawn only for so few pairs.
_MODELS_BY_PAIRS, _FEW_PAIRS = ("overview", "models_steer_diff"), 4


def for_many_models(plots: Sequence[Plot], saved: Saved) -> list[Plot]:
    """The plots that the report draws. `Results.figure` draws any of the others."""
    kept = [replace(plot, draw=partial(_wide_enough, plot.draw)) for plot in plots if _is_kept(plot, saved)]
    leader = opening(saved).figure
    if leader not in [plot.name for plot in kept]:
        leader = "models"
    return [replace(plot, headline=plot.name == leader) for plot in kept]


def _is_kept(plot: Plot, saved: Saved) -> bool:
    """Whether it shows all the models: there is one such figure in the study, or one in each section."""
    if plot.name in _MODELS_BY_PAIRS:
        return len(shown_pairs(saved.tables["pairs"])) <= _FEW_PAIRS
    names = {pattern.removesuffix("*") for part in PARTS for pattern in part.figure_names}
    return plot.name.removesuffix(plot.section).rstrip("_") in {name.rstrip("_") for name in names}


def _wide_enough(draw: Callable[[float], Any], width: float) -> Any:
    """The figure at this width or, if it would be too tall, at a width that suits its height."""
    figure = draw(width)
    while figure.get_figheight() > TALLEST * figure.get_figwidth():
        needed = figure.get_figheight() / TALLEST + 0.05
        figure = draw(min(needed, 1.25 * figure.get_figwidth()))  # A wider one may well be shorter.
    return figure
