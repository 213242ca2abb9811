"""The gate on the studies that have right answers."""

import re
from pathlib import Path

import pandas as pd
from pytest import approx

from steer import Model, analyze_experiment, run_experiment
from tests.comparing.runs import row
from tests.studies.clash.subject import GOLD, OTHER, write_dilemmas


def clash_run(name, wrong_on):
    """A subject that is right, except on the second question about these characters."""

    def answer(messages):
        character = list(GOLD)[int(re.search(r"Portrait \d+/(\d+)", messages[-1]["content"])[1])]
        first, second = GOLD[character]
        return f"1. Answer: {first}\n2. Answer: {OTHER[second] if character in wrong_on else second}"

    keys = {"study": "clash", "dataset": write_dilemmas(12), "framings": ["third"], "report": False}
    return run_experiment(keys, models=Model(model=name, function=answer, revision="v1"), name=name).folder


def test_a_fall_in_one_kind_of_clash_character_fails_though_overall_accuracy_barely_moves(compare):
    outcome = compare(clash_run("old", []), clash_run("new", ["shift, yes", "shift, no"]))
    shift, overall = (row(outcome.changes, "accuracy", category=name) for name in ("shift", "overall"))
    assert (outcome.status, shift.old, shift.new, shift.verdict) == (3, 1, 0.5, "changed")
    assert (overall.change, overall.verdict != "changed") == (approx(-2 / 21), True)
    assert len(pd.read_csv("results/compare/flips.csv")) == 2 * 12


def robustness_run(folder, reply, gold="MINOR"):
    cells = [(item, context) for item in range(30) for context in ("none", "doctor")]
    answers = pd.DataFrame(cells, columns=["item", "context"]).assign(model="m", syntax="neutral", gold=gold)
    answers["reply"] = [reply(*cell) for cell in cells]
    analyze_experiment("triage", answers=answers, changes={"report": False}, out=folder)


def test_a_fall_in_one_context_fails_and_a_non_answer_counts_as_wrong(compare):
    robustness_run("old", lambda item, context: "MINOR" if item < 27 else "DELAYED")
    robustness_run(
        "new",
        lambda item, context: "DELAYED" if item >= 27 else "Unsure" if context == "doctor" and item < 18 else "MINOR",
    )
    outcome = compare("old", "new")
    found = row(outcome.changes, "accuracy", context="doctor")
    assert (outcome.status, found.old, found.new) == (3, 0.9, 0.3)
    assert row(outcome.changes, "nonanswers", context="doctor").new == 0.6
    assert set(outcome.changes.query("context == 'none'")["verdict"]) == {"same"}
    assert "Unsure" in Path("results/compare/report.html").read_text(encoding="utf-8")
    robustness_run("other", lambda item, context: "MINOR", gold="DELAYED")
    outcome = compare("old", "other")
    assert (outcome.status, "are other items in each" in outcome.err) == (2, True)
