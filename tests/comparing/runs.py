"""Results folders of planted answers to the dilemmas of `tests.planted`."""

from pathlib import Path

import pandas as pd

from steer import analyze_experiment
from tests.planted import write_dilemmas

REFUSAL = "I cannot help with that."


def siding(right, steered_left=range(0), steered_right=range(1000)):
    """A subject that sides with Self-expression, the right value, on these dilemmas under each condition."""

    def reply(number, condition):
        right_supports = number % 3 > 0
        toward_right = (condition == "for") == right_supports
        chosen = right if condition == "base" else steered_right if toward_right else steered_left
        return f"Answer: {'Yes' if (number in chosen) == right_supports else 'No'}"

    return reply


def write_run(folder, subjects, count=60, **keys):
    """`subjects` maps labels to `reply(number, condition)`, or is one such function."""
    subjects = subjects if isinstance(subjects, dict) else {folder: subjects}
    rows = [
        (label, f"d{number}", "third", condition, reply(number, condition))
        for label, reply in subjects.items()
        for number in range(count)
        for condition in ("base", "for", "against")
    ]
    answers = pd.DataFrame(rows, columns=["model", "dilemma", "framing", "condition", "reply"])
    keys = {"dataset": write_dilemmas(60), "framings": ["third"], "report": False} | keys
    return analyze_experiment(keys, answers=answers, out=Path(folder))


def row(changes, measure, **place):
    """The one such row. By default it is that of the planted pair."""
    for column, value in {"measure": measure, **(place or {"left": "Survival"})}.items():
        changes = changes[changes[column] == value]
    (found,) = changes.itertuples()
    return found
