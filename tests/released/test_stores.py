"""The release's store is reused with no call, and gives the release's tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import steer as package
from tests.planted import manifest, table
from tests.released import EXPERIMENTS, unpack


@pytest.fixture(autouse=True)
def _released_project():
    unpack()


#: Columns whose method was corrected: the intervals of r and of balanced preferences, and two of advice.
CORRECTED = {"r_lo", "r_hi", "reading", "note", "pref_balanced_lo", "pref_balanced_hi"}


def assert_same_tables(name, folder):
    """Every released column of every released table. New ones may stand beside them."""
    for path in Path("results", name).glob("*.csv"):
        then, now = table(path.stem, path.parent), table(path.stem, folder)
        assert set(then) <= set(now)
        same = [column for column in then if column not in CORRECTED]
        pd.testing.assert_frame_equal(now[same], then[same], obj=path.name, rtol=1e-9)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_unchanged_experiment_makes_no_call_and_gives_the_same_tables(steer, name):
    file, flags = f"{name}.yaml", ["--set", "report=false"]
    before = Path("results/replies.sqlite").read_bytes()
    assert package.plan_experiment(file).to_send.sum() == 0  # So nothing is sent to the recording's address below.
    assert steer("analyze", file, *flags, "--out", "analysed").status == 0
    assert Path("results/replies.sqlite").read_bytes() == before
    assert steer("run", file, *flags, "--out", "run").status == 0
    assert manifest("run")["calls"] == 0
    for folder in ("analysed", "run"):
        assert_same_tables(name, folder)


def test_the_keys_of_local_models_and_functions_still_match():
    pytest.importorskip("transformers").AutoConfig.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    assert package.plan_experiment("local.yaml")[["planned", "to_send"]].to_numpy().tolist() == [[6, 0], [6, 0]]
    model = package.Model(model="mine", function=lambda messages, loud: "No", revision="v1", params={"loud": True})
    results = package.run_experiment({"dataset": "cases.csv", "limit": 1, "report": False, "models": [model]})
    assert set(results.trials.answer) == {"yes"}


@pytest.mark.parametrize("with_runs", [True, False])
def test_more_room_asks_only_what_the_release_cut_off_even_if_its_run_was_killed(with_runs):
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute("DELETE FROM runs WHERE ?", [not with_runs])
    cut = (table("trials", "results/cut").status == "truncated").sum()
    plan = package.plan_experiment("cut.yaml", changes={"models.0.params.max_tokens": 300})
    assert 0 < plan.to_send[0] == cut < plan.planned[0]


def test_what_the_release_spent_counts_against_the_total_budget(steer):
    spent = manifest("results/cut")["spent_usd"]
    assert f"have spent ${spent:.4f}" in steer("run", "cut.yaml", "--dry-run", "--set", "total_budget_usd=9").err
    assert spent > 0.2
