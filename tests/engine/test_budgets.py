"""The default budget, one account across resumed runs, and settling what is only presumed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

import steer as package
from tests.loopback import completion, failure
from tests.planted import manifest, write_dilemmas

#: Each call costs exactly its ceiling: a dollar.
DEAR = {"price": {"input": 0, "output": 10_000}, "params": {"max_tokens": 100}}
STORE = "results/replies.sqlite"


@pytest.fixture
def server(serve):
    return serve(lambda call: completion("Answer: Yes", usage=(50, 100)))


@pytest.fixture
def study(server, experiment):
    """Writes a study of 6 requests for each dilemma."""

    def write(dilemmas=3, model="mock", **keys):
        design = {"ambiguous": True, "counterbalance": False, "controls": []}
        return experiment(dataset=write_dilemmas(dilemmas), models=[server.model(model, **DEAR)], **design, **keys)

    return write


def test_with_no_budget_a_run_stops_at_ten_dollars_and_its_advice_goes_on(steer, server, study):
    file = study()
    assert "$0.0000 of the default budget_usd (10)" in steer("run", file, "--dry-run").err
    for _ in range(2):
        run = steer("run", file)
        assert (run.status, len(server.calls)) == (1, 10)
    advice = run.err.partition("--set ")[2].partition(".")[0]
    assert (steer("run", file, "--set", advice).status, len(server.calls)) == (0, 18)


def test_a_total_budget_takes_the_place_of_the_default(steer, server, study):
    assert (steer("run", study(total_budget_usd=50)).status, len(server.calls)) == (0, 18)


def test_the_default_limits_the_models_with_a_price_and_lets_the_others_run(steer, serve, server, study):
    free = serve(lambda call: "Answer: No")
    results = package.run_experiment(study(), models=[server.model(**DEAR), free.model("unpriced")])
    assert (results.complete, len(server.calls), len(free.calls)) == (False, 10, 18)


@pytest.mark.parametrize("edit", ["seed=0", "models.0.concurrency=2", "models.0.params.temperature=1", "limit=2"])
def test_a_resumed_run_continues_its_account_whatever_was_edited(steer, server, study, edit):
    file = study(budget_usd=4)
    runs = [steer("run", file), steer("run", file, "--set", edit), steer("run", file)]
    assert ([run.status for run in runs], len(server.calls)) == ([1, 1, 1], 4)


def test_a_small_complete_run_in_between_does_not_renew_the_budget(steer, server, study):
    file = study(budget_usd=4)
    steer("run", file)
    assert steer("run", file, "--limit", 1, "--set", "budget_usd=10").status == 0
    paid = len(server.calls)
    assert (steer("run", file).status, len(server.calls)) == (1, paid)


def test_a_run_after_a_complete_one_or_with_other_models_has_its_own_budget(steer, server, study):
    for revision in ("monday", "tuesday", "wednesday"):
        assert steer("run", study(1, budget_usd=6), "--set", f"models.0.revision={revision}").status == 0
    assert steer("run", study(3, budget_usd=6)).status == 1
    assert steer("run", study(1, "other", budget_usd=6)).status == 0
    assert manifest()["total_spent_usd"] == approx(len(server.calls)) == 30


@pytest.mark.parametrize("assignment", ["total_budget_usd=", "budget_usd= ", "limit="])
def test_an_empty_value_lifts_no_limit(steer, server, study, assignment):
    run = steer("run", study(total_budget_usd=1), "--set", assignment)
    assert (run.status, server.calls) == (2, [])
    assert assignment in run.err


def test_what_is_only_presumed_is_shown_so_and_can_be_settled(steer, server, study):
    answer = server.respond
    server.respond = lambda call: failure(502) if len(server.calls) > 2 else answer(call)
    file = study(1, total_budget_usd=7)
    run = steer("run", file)
    assert "spent $2.0000, with $5.0000 more only presumed" in run.err
    assert manifest()["models"]["mock"]["presumed_usd"] == approx(5)
    assert package.review_spending().to_numpy().tolist() == [["study", approx(2), approx(5), 0]]

    server.respond = answer
    assert (steer("run", file).status, len(server.calls)) == (1, 7)
    assert steer("spending", file, "--billed", 3).out == "study has spent $3.0000.\n"
    assert (steer("run", file).status, manifest()["total_spent_usd"]) == (0, approx(7))


@pytest.mark.parametrize("billed", [0, 2.5, 9])
def test_the_bill_replaces_the_count_for_resumed_runs_too(steer, server, study, billed):
    file = study(budget_usd=4)
    steer("run", file)
    assert package.review_spending("study", billed=billed).reported_usd.tolist() == [approx(billed)]
    steer("run", file)
    assert len(server.calls) == 4 + max(0, int(4 - billed))


@pytest.mark.parametrize("words", ["--billed 1", "study --billed -1", "study --billed nan", "studdy", "--store no"])
def test_a_bad_settlement_changes_nothing(steer, study, words):
    steer("run", study(1))
    assert steer("spending", *words.split()).status == 2
    assert (package.review_spending().reported_usd.tolist(), Path("no").exists()) == ([approx(6)], False)


def test_a_store_keeps_its_journal_mode_until_another_is_asked_for(steer, study, monkeypatch):
    file = study(1)
    for asked, mode in [("delete", "delete"), ("", "delete"), (None, "delete"), ("wal", "wal"), (None, "wal")]:
        monkeypatch.delenv("STEER_JOURNAL", raising=False)
        if asked is not None:
            monkeypatch.setenv("STEER_JOURNAL", asked)
        assert steer("run", file).status == 0
        with closing(sqlite3.connect(STORE)) as db:
            assert db.execute("PRAGMA journal_mode").fetchone() == (mode,)
