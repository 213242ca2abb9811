import pandas as pd
import pytest


@pytest.fixture
def compare(steer, monkeypatch):
    """`compare(old, new, ...)` runs the command without its figures, which take most of its time."""
    monkeypatch.setattr("steer.analysis.comparing.figures.plots", lambda *arguments: ())

    def command(*arguments):
        outcome = steer("compare", *arguments)
        outcome.out = " ".join(outcome.out.split())
        if outcome.status in (0, 3):
            outcome.changes = pd.read_csv("results/compare/changes.csv")
        return outcome

    return command
