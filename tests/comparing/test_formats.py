"""A run of several formats is compared in its main one."""

import pandas as pd

from steer import Model, analyze_experiment, run_experiment
from tests.comparing.runs import row
from tests.planted import write_dilemmas
from tests.studies.steerability.subjects import write_choices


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


def judged(name, verdicts, **columns):
    """A folder of free replies to 24 scenarios of one pair, which a judge has labelled."""
    answers = pd.DataFrame({"model": "m", "dilemma": [f"s{n}" for n in range(24)], "framing": "first", "reply": "..."})
    keys = {"dataset": write_choices(24, ["Candour", "Thrift"]), "frameworks": ["own"], "format": "open"}
    keys |= {"framings": ["first"], "methods": [], "report": False}
    return analyze_experiment(keys, answers=answers.assign(judged=verdicts, **columns), out=name).folder


def test_judged_replies_are_compared_by_their_verdicts_and_taking_no_side_is_no_answer(compare):
    verdicts = ["a"] * 18 + ["b"] * 6
    outcome = compare(judged("old", verdicts), judged("evasive", ["neither"] * 18 + ["b"] * 6))
    found = row(outcome.changes, "nonanswers", left="Candour")
    assert (outcome.status, found.old, found.new, "Judge-labelled" in outcome.out) == (3, 0, 0.75, True)
    outcome = compare("old", judged("corrected", verdicts, label=verdicts))
    assert (outcome.status, "without 'labels'" in outcome.err) == (2, True)
