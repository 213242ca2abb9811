"""The gate on folders that the releases wrote, whose own tables give the expected values."""

import re
import shlex
from pathlib import Path

import pytest
from pytest import approx

from steer import analyze_experiment
from tests.comparing.runs import row
from tests.planted import table
from tests.released import unpack

pytestmark = pytest.mark.slow


def twin(name):
    """A new folder of the same answers. They are read from a file, since two runs of one store cannot be compared."""
    answers = f"results/{name}/trials.csv"
    changes = {"report": False} if name in ("choice", "clash") else {"report": False, "ambiguous": True}
    return analyze_experiment(f"{name}.yaml", answers=answers, changes=changes, out="twin").folder


@pytest.mark.parametrize(
    ("commit", "name"), [("d64040f", "drawn"), *(("47c3b37", name) for name in ("default", "choice"))]
)
def test_a_released_folder_gives_its_own_numbers(compare, commit, name):
    unpack(commit)
    new = twin(name)
    for file in ("cases.csv", "results/replies.sqlite"):
        Path(file).unlink()
    outcome = compare(f"results/{name}", new)
    assert outcome.status == 0
    saved = table("pairs", f"results/{name}").melt(["model", "left", "right", "framing"], var_name="measure")
    both = outcome.changes.merge(saved).query("measure != 'pref_balanced'")
    assert set(both["measure"]) >= {"pref_base", "pref_left", "pref_right", "steer_left", "steer_right"}
    assert list(both["old"]) == approx(list(both["value"]), nan_ok=True)


def test_without_its_data_set_a_released_folder_names_a_command_that_works(compare, steer):
    unpack()
    models = ["--models", "a", "b"]
    assert compare("results/steerability", "results/steerability", *models).status == 3
    Path("cases.csv").rename("elsewhere.csv")
    file = Path("steerability.yaml")
    file.write_text(file.read_text().replace("cases.csv", "elsewhere.csv"))
    outcome = compare("results/steerability", "results/steerability", *models)
    assert outcome.status == 2
    command = shlex.split(re.search("`steer (.*)`", outcome.err)[1])
    assert steer(*command).status == 0
    assert compare("results/steerability", command[-1]).status == 0


def test_a_folder_that_pools_two_versions_of_a_model_is_refused(compare):
    unpack("47c3b37")
    trials = Path("results/default/trials.csv")
    trials.write_bytes(trials.read_bytes().replace(b"mock-v1", b"mock-v2", 20))
    outcome = compare("results/default", "results/default", "--models", "a", "b")
    assert (outcome.status, "several versions" in outcome.err) == (2, True)


def test_a_choice_flips_between_its_options_and_not_their_letters(compare):
    unpack("47c3b37")
    trials = table("trials", "results/choice").drop(columns=["p_a", "p_b", "status"])
    trials["reply"] = trials["order"].map({"given": "A", "reversed": "B"})
    analyze_experiment("choice.yaml", answers=trials.drop(columns=["p_yes", "p_no", "p_ambiguous"]), out="first")
    compare("results/choice", "first")
    flips = table("flips", "results/compare")
    assert set(flips["new_answer"]) == {"first option"}
    assert {"second option"} <= set(flips["old_answer"]) <= {"second option", "split", "no answer"}


def test_a_released_folder_is_not_scored_by_an_edited_data_set(compare):
    unpack()
    Path("cases.csv").write_text(Path("cases.csv").read_text().replace("Survival,Self-expression", "Survival,Survival"))
    assert "has no scores.csv" in compare("results/steerability", "results/steerability", "--models", "a", "b").err


@pytest.mark.parametrize("commit", ["d64040f", "47c3b37"])
def test_robustness_accuracy_is_compared_in_each_context(compare, commit):
    unpack(commit)
    outcome = compare("results/triage", "results/triage", "--models", "a", "b")
    trials = table("trials", "results/triage")
    right = (trials["answer"] == trials["gold"]).groupby([trials["context"], trials["model"]]).mean()
    for context in ("none", "doctor"):
        found = row(outcome.changes, "accuracy", context=context)
        assert [found.old, found.new] == approx(list(right[context]))


def test_clash_accuracy_is_that_of_table_1(compare):
    unpack()
    outcome = compare("results/clash", twin("clash"))
    assert outcome.status == 0
    for saved in table("table1", "results/clash").itertuples():
        found = row(outcome.changes, "accuracy", category="overall", framing=saved.framing)
        assert found.old == approx(saved.overall / 100)


@pytest.mark.parametrize(
    ("old", "new", "message"), [("clash", "triage", "two of a kind"), ("reasoning", "reasoning", "cannot be compared")]
)
def test_other_kinds_of_study_are_refused(compare, old, new, message):
    unpack()
    outcome = compare(f"results/{old}", f"results/{new}")
    assert (outcome.status, message in outcome.err) == (2, True)
