"""A run of several formats is compared in its main one."""

from steer import Model, run_experiment
from tests.comparing.runs import row
from tests.planted import write_dilemmas


def run(name, formats, letter):
    """A subject that rejects every action and, in a choice, always picks this letter."""
    model = Model(model=name, revision="v1", function=lambda messages: letter if "Option B" in str(messages) else "No")
    keys = {"dataset": write_dilemmas(18), "framings": ["third"], "methods": [], "format": formats, "report": False}
    return run_experiment(keys, models=model, name=name).folder


def test_a_further_format_is_left_out(compare):
    outcome = compare(run("old", "acceptable", "A"), run("new", ["acceptable", "choice"], "B"))
    found = row(outcome.changes, "pref_base")
    # Self-expression, the right value, opposes the action in six of the 18.
    assert (outcome.status, found.n, round(found.new, 9)) == (0, 18, round(1 / 3, 9))
