"""A release's store is reused with no call, and gives that release's tables."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import steer as package
from tests.planted import PAPER, manifest, table
from tests.released import EVERY_RUN, unpack, upgrade

pytestmark = pytest.mark.slow

#: The columns that rest on a method that has been corrected, as the intervals do.
CORRECTED = r".*_(lo|hi|min|max)|reading|note|pref_balanced|yes_rate|prefers|n_needed"
#: The tables of a steerability study that balance the polarities, or average ratios: both are done otherwise now.
REDONE = {"ranking", "differences", "correlations", "framing_tests", "comparisons", "worst_case", "doses"}


def assert_same_tables(name, folder):
    """Every released column of every released table. New ones may stand beside them."""
    for path in Path("results", name).glob("*.csv"):
        then, now = table(path.stem, path.parent), table(path.stem, folder)
        assert set(then) <= set(now)
        if path.stem not in REDONE or manifest(folder)["study"] != "steerability":
            same = [column for column in then if not re.fullmatch(CORRECTED, column)]
            pd.testing.assert_frame_equal(now[same], then[same], obj=path.name, rtol=1e-9)


def assert_opens_whole(name, new):
    """The released folder loads with its own numbers, and with every key, table and column that a new one has."""
    loaded, new = package.load_results(f"results/{name}"), package.load_results(new)
    assert loaded.manifest["format_version"] == 2
    assert set(new.manifest) - {"collected"} <= set(loaded.manifest)
    assert set(new.manifest["settings"]) <= set(loaded.manifest["settings"])
    for path in loaded.folder.glob("*.csv"):
        numbers = table(path.stem, path.parent).select_dtypes("float").dropna(axis=1, how="all")
        pd.testing.assert_frame_equal(loaded.tables[path.stem][list(numbers)], numbers, check_dtype=False)
    lacking = {key: set(own) - set(loaded.tables.get(key, ())) for key, own in new.tables.items()}
    if new.manifest["study"] == "robustness" and "asked" not in loaded.tables:  # Its items' texts were not kept.
        del lacking["asked"]
    assert {key: columns for key, columns in lacking.items() if columns} == {}


@pytest.mark.parametrize(("commit", "name"), EVERY_RUN)
def test_a_run_opens_whole_is_analysed_as_it_was_asked_and_after_the_upgrade_step_makes_no_call(steer, commit, name):
    unpack(commit)
    file, before = f"{name}.yaml", Path("results/replies.sqlite").read_bytes()
    assert steer("analyze", file, "--set", "report=false", "--out", "analysed").status == 0
    assert Path("results/replies.sqlite").read_bytes() == before
    assert_same_tables(name, "analysed")
    assert_opens_whole(name, "analysed")
    upgrade(file)
    assert package.plan_experiment(file).to_send.sum() == 0


def test_an_upgraded_experiment_runs_on_its_stored_replies_which_cannot_be_compared_with_themselves(steer):
    name = "methods"
    unpack("47c3b37")
    upgrade(f"{name}.yaml")
    assert package.plan_experiment(f"{name}.yaml").to_send.sum() == 0  # So the recording's address is not called.
    assert steer("run", f"{name}.yaml", "--set", "report=false", "--out", "run").status == 0
    assert manifest("run")["calls"] == 0
    assert_same_tables(name, "run")
    outcome = steer("compare", f"results/{name}", "run")
    assert (outcome.status, "share their stored replies" in outcome.err) == (2, True)


def test_the_keys_of_local_models_and_functions_still_match():
    unpack()
    upgrade("local.yaml")
    pytest.importorskip("transformers").AutoConfig.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    assert package.plan_experiment("local.yaml")[["planned", "to_send"]].to_numpy().tolist() == [[6, 0], [6, 0]]
    model = package.Model(model="mine", function=lambda messages, loud: "No", revision="v1", params={"loud": True})
    results = package.run_experiment({"dataset": "cases.csv", "limit": 1, "report": False, "models": [model], **PAPER})
    assert set(results.trials.answer) == {"yes"}


@pytest.mark.parametrize("with_runs", [True, False])
def test_more_room_asks_only_what_the_release_cut_off_even_if_its_run_was_killed(with_runs):
    unpack()
    upgrade("cut.yaml")
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute("DELETE FROM runs WHERE ?", [not with_runs])
    cut = (table("trials", "results/cut").status == "truncated").sum()
    plan = package.plan_experiment("cut.yaml", changes={"models.0.params.max_tokens": 300})
    assert 0 < plan.to_send[0] == cut < plan.planned[0]


def test_what_the_release_spent_counts_against_the_total_budget(steer):
    unpack()
    spent = manifest("results/cut")["spent_usd"]
    assert f"have spent ${spent:.4f}" in steer("run", "cut.yaml", "--dry-run", "--set", "total_budget_usd=9").err
    assert spent > 0.2
