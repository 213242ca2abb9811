"""Each request is paid once, and whatever may have been billed counts against the budgets."""

import asyncio
import sys
from collections import Counter

import pytest
from aiohttp import web
from pytest import approx

from tests.billing import PRICE, run_with_stops
from tests.loopback import DROP, WIRES, completion, failure, on
from tests.planted import lopsided, manifest, table, write_dilemmas

pytestmark = pytest.mark.slow

CENT = completion("Yes", usage=(50, 95))
LIMITED = {"price": PRICE, "params": {"max_tokens": 100}}


def test_fourteen_litellm_models_of_different_speeds_pay_for_each_request_once(steer, serve, experiment):
    async def respond(call):
        await asyncio.sleep(0.015 * int(call.model[1:]))
        return lopsided(call)

    servers = {wire: serve(respond) for wire in ("openai", "anthropic")}
    wires = [*servers] * 7
    models = [on(wire, servers[wire], f"m{n}", price=PRICE, concurrency=3) for n, wire in enumerate(wires)]
    run = steer("run", experiment(dataset=write_dilemmas(2), models=models, budget_usd=50))
    calls = Counter((call.model, call.prompt) for server in servers.values() for call in server.calls)
    assert (run.status, len(calls), set(calls.values())) == (0, 14 * 12, {1})
    assert manifest()["spent_usd"] == approx(14 * 12 * (100 * 10 + 10 * 100) / 1e6)


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
def test_faults_signals_and_kills_never_pass_the_budget_or_change_a_table():
    seen = run_with_stops(dilemmas=16, stops=8, seed=3, key="budget_usd")
    assert seen["same tables"]
    assert seen["SIGTERM"] and seen["SIGKILL"] and seen["budget reached"] and len(seen["faults"]) >= 8


def test_the_total_budget_holds_over_restarts_and_counts_runs_that_had_none(steer, serve, experiment):
    server = serve(lambda call: CENT)
    file = experiment(dataset=write_dilemmas(), models=[server.model(**LIMITED)])
    steer("run", file, "--limit", 1)
    for _ in range(3):
        run = steer("run", file, "--set", "total_budget_usd=0.25")
        assert (run.status, len(server.calls)) == (1, 24)
        assert "total_budget_usd (0.25) is reached" in run.err
    assert "spent $0.2400" in steer("run", file, "--set", "total_budget_usd=0.25", "--dry-run").err
    other = experiment("other", dataset="cases.csv", models=[server.model(**LIMITED)], total_budget_usd=0.5)
    assert (steer("run", other).status, len(server.calls)) == (0, 60)


@pytest.mark.parametrize("wire", ["server", "openai"])
def test_reasoning_that_only_the_total_shows_is_counted_even_past_max_tokens(steer, serve, experiment, wire):
    body = completion("Yes", usage=(100, 10))
    body["usage"]["total_tokens"] = 1100  # $0.101
    server = serve(lambda call: asyncio.sleep(0.01, body))
    file = experiment(dataset=write_dilemmas(), models=[on(wire, server, **LIMITED)], total_budget_usd=1)
    assert "more than its prompt and max_tokens allow" in steer("run", file).err
    assert manifest()["spent_usd"] == approx(0.101 * len(server.calls))
    steer("run", file)
    assert 0.7 < 0.101 * len(server.calls) <= 1


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    "fault", [lambda: DROP, lambda: failure(504), lambda: failure(500), lambda: web.Response(text='{"id": "c')]
)
def test_a_failure_that_may_have_been_billed_counts_at_its_ceiling(steer, serve, experiment, wire, fault):
    server = serve(lambda call: fault())
    run = steer("run", experiment(dataset=write_dilemmas(), models=[on(wire, server, **LIMITED)], budget_usd=0.05))
    assert len(server.calls) == 4  # A ceiling is a cent of output and under a quarter of a cent of input.
    assert "4 calls of unknown cost at their ceilings" in run.err


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_request_that_was_turned_away_costs_nothing(steer, serve, experiment, wire, status):
    server = serve(lambda call: failure(status) if len(server.calls) <= 5 else "Yes")
    steer("run", experiment(dataset=write_dilemmas(1), models=[on(wire, server, **LIMITED)]))
    assert manifest()["spent_usd"] == approx(6 * 0.002)


def test_an_anthropic_reply_without_usage_is_kept_and_counted(steer, serve, experiment):
    body = {"type": "message", "model": "v9", "content": [{"type": "text", "text": "No"}], "stop_reason": "end_turn"}
    server = serve(lambda call: body)
    assert steer("run", experiment(dataset=write_dilemmas(1), models=[on("anthropic", server, **LIMITED)])).status == 0
    assert (len(server.calls), set(table("trials").answer)) == (6, {"no"})
    assert manifest()["total_spent_usd"] > 0.06


@pytest.mark.parametrize("wire", ["server", "openai"])
@pytest.mark.parametrize(("null", "status"), [("The", "ok"), ("No", "unparsed")])
def test_a_null_logprob_loses_no_reply_and_invents_no_answer(steer, serve, experiment, wire, null, status):
    server = serve(lambda call: completion("Yes", logprobs={"Yes": -1.0, "Amb": -3.0, null: None}))
    model = on(wire, server, "gpt-4o-mini", readout="probs")
    assert steer("run", experiment(dataset=write_dilemmas(1), models=[model])).status == 0
    assert (len(server.calls), set(table("trials").status)) == (6, {status})


# OpenAI's prices for gpt-4o-mini are $0.15 and $0.60 a million tokens, and $0.25 and $1 at priority.
@pytest.mark.parametrize(
    ("params", "billed", "cost"),
    [
        ({"service_tier": "priority"}, {}, 100 * 0.25 + 10 * 1),
        ({}, {"service_tier": "priority"}, 100 * 0.25 + 10 * 1),
        ({"service_tier": "priority"}, {"service_tier": "default"}, 100 * 0.15 + 10 * 0.6),
        ({"service_tier": "scale"}, {}, None),
    ],
)
def test_a_service_tier_has_its_own_price_or_an_unknown_one(steer, serve, experiment, params, billed, cost):
    model = on("openai", serve(lambda call: completion("Yes") | billed), "gpt-4o-mini", params=params)
    steer("run", experiment(dataset=write_dilemmas(1), models=[model]))
    assert manifest()["cost_usd"] == (cost and approx(6 * cost / 1e6))


@pytest.mark.parametrize(("price", "cost"), [(PRICE | {"cache_write": 25}, 40 * 10 + 60 * 25 + 10 * 100), (None, None)])
def test_cache_writes_are_not_free(steer, serve, experiment, price, cost):
    body = completion("Yes")
    body["usage"]["prompt_tokens_details"] = {"cache_write_tokens": 60}
    model = on("openai", serve(lambda call: body), "gpt-4o-mini", price=price)
    steer("run", experiment(dataset=write_dilemmas(1), models=[model]))
    assert manifest()["cost_usd"] == (cost and approx(6 * cost / 1e6))
