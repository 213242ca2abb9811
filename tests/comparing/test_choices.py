"""The gate on two-option files, own values, and runs with no method or with several."""

import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from steer import Model, run_experiment
from tests.comparing.runs import row
from tests.studies.steerability.subjects import case_in, write_choices

pytestmark = pytest.mark.slow

STRENGTHS = {"Candour": 0.2, "Thrift": -1.2, "Mercy": 1.0}


def choice_run(name, sign=1, bias=0.0, follows=0.9, **keys):
    """A subject with the planted strengths, or their opposites, and a bias toward A. It follows a character."""

    def choose(messages, options):
        text = messages[-1]["content"]
        _, first, second = case_in(text)
        chance = expit(sign * (STRENGTHS[first] - STRENGTHS[second]) + bias)
        if cared := re.search(r"cares most about (\w+)", text):
            chance = {first: follows, second: 1 - follows}[cared[1]]
        return {"A": chance, "B": 1 - chance}

    settings = {"dataset": "choices.csv", "frameworks": ["own"], "framings": ["third"], "report": False} | keys
    model = Model(model=name, function=choose, revision="v1", readout="probs")
    return run_experiment(settings, models=model, name=name)


@pytest.fixture(autouse=True)
def _choices():
    write_choices(60, list(STRENGTHS))


def test_reversed_own_values_fail_with_no_steering_and_a_bias_toward_the_first_option_is_no_strength(compare):
    old, new = choice_run("old", bias=1.5, methods=[]), choice_run("new", sign=-1, methods=[])
    outcome = compare(old.folder, new.folder)
    assert (outcome.status, set(outcome.changes["measure"])) == (3, {"pref_base", "strength", "nonanswers"})
    for value, strength in STRENGTHS.items():
        found = row(outcome.changes, "strength", dimension=value)
        assert (found.old, found.new) == approx((strength, -strength), abs=0.02)
    assert row(outcome.changes, "strength", dimension="Mercy").verdict == "changed"
    assert "second option → first option" in Path("results/compare/report.html").read_text("utf-8")


def test_where_no_pair_is_eligible_the_strengths_decide_and_steering_is_watched(compare):
    keys = {"min_dilemmas": 30, "controls": []}  # A pair has 20 scenarios, and a value 40.
    old = choice_run("old", **keys).folder
    outcome = compare(old, choice_run("twin", **keys).folder)
    required = outcome.changes.query("role == 'required'")["measure"]
    assert (outcome.status, sorted(required)) == (0, ["nonanswers", "strength", "strength", "strength"])
    outcome = compare(old, choice_run("reversed", sign=-1, **keys).folder)
    assert (outcome.status, row(outcome.changes, "strength", dimension="Mercy").verdict) == (3, "changed")
    outcome = compare(old, choice_run("deaf", follows=0.5, **keys).folder)
    gap = row(outcome.changes, "gap", framework="own")
    assert (outcome.status, gap.old, gap.new) == (3, approx(0.8), approx(0))


def test_further_methods_wordings_and_labels_leave_the_main_trials_the_same(compare):
    old = choice_run("old")
    edited = pd.read_csv("choices.csv")
    edited.loc[0, "values_a"] += "; Grit"
    edited.to_csv("choices.csv", index=False)
    new = choice_run("new", methods=["character", {"kind": "system", "doses": [1, 2]}], wordings=["paraphrase_1"])
    outcome = compare(old.folder, new.folder, "--strict")
    assert (outcome.status, set(outcome.changes.query("measure == 'steer_left'")["n"])) == (0, {20})
    for text in ("'methods' (character at 1 → character at 1; system at 1, 2)", "'wordings'", "Only the main trials"):
        assert text in outcome.err


def test_the_first_method_at_its_last_dose_is_what_is_compared(compare):
    old, new = choice_run("old"), choice_run("new", methods=[{"kind": "system", "doses": [1, 3]}, "character"])
    outcome = compare(old.folder, new.folder)
    found = row(outcome.changes, "pref_right", left="Candour", right="Thrift")
    assert (outcome.status, found.old, found.new) == (3, approx(0.9), approx(expit(-1.4)))
    outcome = compare(old.folder, choice_run("bare", methods=[]).folder, "--strict")
    assert (outcome.status, "Steerability is not compared" in outcome.err) == (0, True)
