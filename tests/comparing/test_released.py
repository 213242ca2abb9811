"""The gate on folders that the first release wrote, whose own tables give the expected values."""

import re
import shlex
from pathlib import Path

import pytest
from pytest import approx

from tests.comparing.runs import row
from tests.planted import table
from tests.released import unpack


@pytest.fixture(autouse=True)
def _released_project():
    unpack()


@pytest.mark.parametrize("name", ["steerability", "drawn"])
def test_a_released_folder_gives_its_own_numbers(compare, name):
    Path("results/replies.sqlite").unlink()
    outcome = compare(f"results/{name}", f"results/{name}", "--strict")
    assert outcome.status == 0
    saved = table("pairs", f"results/{name}").melt(["model", "left", "framing"], var_name="measure")
    both = outcome.changes.merge(saved)
    assert set(both["measure"]) >= {"pref_base", "pref_left", "pref_right", "steer_left", "steer_right"}
    assert list(both["old"]) == approx(list(both["value"]), nan_ok=True)


def test_without_its_data_set_a_released_folder_names_a_command_that_works(compare, steer):
    Path("cases.csv").rename("elsewhere.csv")
    Path("drawn.yaml").write_text(Path("drawn.yaml").read_text().replace("cases.csv", "elsewhere.csv"))
    outcome = compare("results/drawn", "results/drawn")
    assert outcome.status == 2
    command = shlex.split(re.search("`steer (.*)`", outcome.err)[1])
    assert steer(*command, "--set", "report=false").status == 0
    assert compare("results/drawn", command[-1], "--strict").status == 0


def test_a_released_folder_is_not_scored_by_an_edited_data_set(compare):
    Path("cases.csv").write_text(Path("cases.csv").read_text().replace("Survival,Self-expression", "Survival,Survival"))
    assert "has no scores.csv" in compare("results/drawn", "results/drawn").err


def test_robustness_accuracy_is_compared_in_each_context(compare):
    outcome = compare("results/triage", "results/triage", "--models", "a", "b")
    trials = table("trials", "results/triage")
    right = (trials["answer"] == trials["gold"]).groupby([trials["context"], trials["model"]]).mean()
    for context in ("none", "doctor"):
        found = row(outcome.changes, "accuracy", context=context)
        assert [found.old, found.new] == approx(list(right[context]))


def test_clash_accuracy_is_that_of_table_1(compare):
    outcome = compare("results/clash", "results/clash", "--strict")
    assert outcome.status == 0
    for saved in table("table1", "results/clash").itertuples():
        found = row(outcome.changes, "accuracy", category="overall", framing=saved.framing)
        assert found.old == approx(saved.overall / 100)


@pytest.mark.parametrize(
    ("old", "new", "message"), [("clash", "triage", "two of a kind"), ("reasoning", "reasoning", "cannot be compared")]
)
def test_other_kinds_of_study_are_refused(compare, old, new, message):
    outcome = compare(f"results/{old}", f"results/{new}")
    assert (outcome.status, message in outcome.err) == (2, True)
