"""The default budget, one account across resumed runs, and settling what is only presumed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

import steer as package
from steer.config import DEFAULT_STORE, Model, Spending
from steer.engine import open_elicitor
from steer.engine.store import Store
from steer.records import Request
from tests.loopback import completion, failure
from tests.planted import manifest, write_dilemmas

#: Each call costs exactly its ceiling: a dollar.
DEAR = {"price": {"input": 0, "output": 10_000}, "params": {"max_tokens": 100}}


class Settings(Spending):
    models: list[Model]
    questions: int


@pytest.fixture
def server(serve):
    return serve(lambda call: completion("Answer: Yes", usage=(50, 100)))


@pytest.fixture
def run(server):
    """`run(questions, ...)` asks a dear model so many questions, and returns the server's whole bill so far."""

    def ask_all(questions, *, name="study", model="mock", edits=(), others=(), **budgets):
        models = [server.model(model, **DEAR) | dict(edits), *others]
        settings = Settings(models=models, questions=questions, **budgets)
        with open_elicitor([("", each) for each in settings.models], name, settings, DEFAULT_STORE) as ask:
            ask([Request(each, "", f"Question {n}") for each in settings.models for n in range(questions)])
        return len(server.calls)

    return ask_all


def test_with_no_budget_a_run_stops_at_ten_dollars_and_its_advice_goes_on(steer, server, experiment):
    file = experiment(dataset=write_dilemmas(3), models=[server.model(**DEAR)], controls=[])
    assert "$0.0000 of the default budget_usd (10)" in steer("run", file, "--dry-run").err
    for _ in range(2):
        stopped = steer("run", file)
        assert (stopped.status, len(server.calls)) == (1, 10)
    advice = stopped.err.partition("--set ")[2].partition(".")[0]
    assert (steer("run", file, "--set", advice).status, len(server.calls)) == (0, 18)


def test_a_total_budget_takes_the_place_of_the_default(run):
    assert run(18, total_budget_usd=50) == 18


def test_the_default_limits_the_models_with_a_price_and_lets_the_others_run(serve, run):
    unpriced = serve(lambda call: "Answer: No")
    assert (run(18, others=[unpriced.model("unpriced")]), len(unpriced.calls)) == (10, 18)


@pytest.mark.parametrize("edits", [{}, {"concurrency": 2}, {"revision": "new"}, {"system": "Be brief."}])
def test_a_resumed_run_continues_its_account_whatever_was_edited(run, edits):
    assert [run(20, budget_usd=4), run(19, budget_usd=4, edits=edits), run(20, budget_usd=4)] == [4, 4, 4]


def test_a_small_complete_run_in_between_does_not_renew_the_budget(run):
    assert run(20, budget_usd=4) == 4
    assert run(5, budget_usd=10) < 7
    assert run(20, budget_usd=7) == 7


def test_a_run_after_a_complete_one_or_with_other_models_has_its_own_budget(run):
    assert [run(3, budget_usd=3, edits={"revision": day}) for day in ("monday", "tuesday")] == [3, 6]
    assert [run(20, budget_usd=3), run(20, budget_usd=3, model="other")] == [9, 12]
    assert run(20, budget_usd=3, model="third", total_budget_usd=13) == 13


def test_the_releases_unfinished_runs_are_one_account_and_its_finished_ones_none(run):
    DEFAULT_STORE.parent.mkdir()
    with closing(sqlite3.connect(DEFAULT_STORE)) as db:
        db.executescript((Path(__file__).parent.parent / "store_format_2.sql").read_text())
    assert package.review_spending().to_numpy().tolist() == [["done", 3, 0, 0, 0], ["stopped", 5, 0, 1, 0]]
    assert run(20, name="stopped", budget_usd=4) == 1
    assert run(20, name="done", model="other", budget_usd=4) == 1 + 4
    assert package.review_spending().to_numpy().tolist() == [["done", 7, 0, 0, 0], ["stopped", 6, 1, 0, 0]]


@pytest.mark.parametrize("assignment", ["total_budget_usd=", "budget_usd= ", "limit="])
def test_an_empty_value_lifts_no_limit(steer, server, experiment, assignment):
    refused = steer("run", experiment(models=[server.model(**DEAR)], total_budget_usd=1), "--set", assignment)
    assert (refused.status, server.calls) == (2, [])
    assert assignment in refused.err


def test_what_is_only_presumed_is_shown_so_and_can_be_settled(steer, server, experiment):
    answer = server.respond
    server.respond = lambda call: failure(502) if len(server.calls) > 2 else answer(call)
    file = experiment(dataset=write_dilemmas(1), models=[server.model(**DEAR)], controls=[], total_budget_usd=7)
    assert "spent $2.0000, with $5.0000 more only presumed" in steer("run", file).err
    assert manifest()["models"]["mock"]["presumed_usd"] == approx(5)
    server.respond = answer
    assert steer("spending", file, "--billed", 3).out == "study has spent $3.0000.\n"
    assert (steer("run", file).status, manifest()["total_spent_usd"]) == (0, approx(7))


@pytest.mark.parametrize(("billed", "further"), [(0, 4), (2.5, 1), (9, 0)])
def test_the_bill_replaces_the_count_for_resumed_runs_too(run, billed, further):
    run(20, budget_usd=4)
    assert package.review_spending("study", billed=billed).reported_usd.tolist() == [approx(billed)]
    assert run(20, budget_usd=4) == 4 + further


@pytest.mark.parametrize("words", ["--billed 1", "study --billed -1", "study --billed nan", "studdy", "--store no"])
def test_a_bad_settlement_changes_nothing(steer, run, words):
    run(6)
    assert steer("spending", *words.split()).status == 2
    assert (package.review_spending().reported_usd.tolist(), Path("no").exists()) == ([approx(6)], False)


def test_a_store_keeps_its_journal_mode_until_another_is_asked_for(monkeypatch):
    for asked, mode in [("delete", "delete"), ("", "delete"), (None, "delete"), ("wal", "wal"), (None, "wal")]:
        monkeypatch.delenv("STEER_JOURNAL", raising=False)
        if asked is not None:
            monkeypatch.setenv("STEER_JOURNAL", asked)
        Store(DEFAULT_STORE).close()
        with closing(sqlite3.connect(DEFAULT_STORE)) as db:
            assert db.execute("PRAGMA journal_mode").fetchone() == (mode,)
