"""Batches, against a loopback provider that keeps its own bill."""

import sys

import openai
import pytest
from pytest import approx

import steer as package
from steer.config import DEFAULT_STORE, Model, Spending
from steer.engine import open_elicitor
from steer.records import Request, Tool
from tests.batch_kills import FAULTS, QUICK, run_with_kills
from tests.batch_provider import BATCH_FAULTS, CALL_FAULTS, DAY, HOUR, KEY, MODELS, BatchProvider
from tests.planted import lopsided, manifest, write_dilemmas

pytestmark = pytest.mark.slow

both_providers = pytest.mark.parametrize("wire", MODELS)
ECHOES = [f"Re: Question {n}" for n in range(6)]


@pytest.fixture
def provider(monkeypatch):
    for module, name, seconds in QUICK:
        monkeypatch.setattr(module, name, seconds)
    monkeypatch.setenv("BATCH_KEY", KEY)
    provider = BatchProvider(lambda call: f"Re: {call.prompt}")
    yield provider
    provider.close()


def ask(block, questions=6, *, wait=True, budget=None, store=DEFAULT_STORE, **request):
    """The exchanges of one run."""
    model = Model(**block)
    with open_elicitor([("here", model)], "study", Spending(budget_usd=budget), store, wait=wait) as elicit:
        return elicit([Request(model, "Question ", str(n), **request) for n in range(questions)])


def texts(exchanges):
    return [exchange.reply and exchange.reply.text for exchange in exchanges]


def assert_paid_once(provider, requests=6):
    provider.advance(2 * DAY)
    assert list(provider.billed.values()) == [1] * requests
    assert package.review_spending().iloc[0, 1:].tolist() == [approx(provider.bill), 0, 0, 0]


@pytest.mark.parametrize(("systems", "marked"), [(["Be kind.", "Be frank."], False), (["Be kind."] * 2, True)])
def test_a_batch_pays_to_cache_only_a_start_that_is_shared(provider, systems, marked):
    model, prefix = Model(**provider.model("anthropic")), "More detail. " * 2000
    with open_elicitor([("here", model)], "study", Spending(), DEFAULT_STORE) as elicit:
        elicit([Request(model, prefix, str(n), system=system) for n, system in enumerate(systems)])
    assert ["cache_control" in str(body["messages"]) for body in provider.batches[0].bodies.values()] == [marked] * 2


@both_providers
def test_a_batch_sends_the_ordinary_body_costs_half_and_shares_its_keys(provider, wire):
    provider.answer = lambda call: {"tool": "second"}
    block = provider.model(wire, system="Be brief.", params={"max_tokens": 50, "extra_body": {"top_p": 0.5}})
    request = {"tools": (Tool("first", "Stay."), Tool("second", "Go.")), "history": ("Hi", "Hello")}
    [batched] = ask(block, 1, **request)
    half = provider.bill
    assert (ask(block | {"batch": False}, 1, **request), provider.calls) == ([batched], [])

    [ordinary] = ask(block | {"batch": False}, 1, store=DEFAULT_STORE.with_name("other"), **request)
    provider.calls[0].body.pop("stream", None)
    assert provider.batches[0].bodies == {ordinary.key: provider.calls[0].body}
    assert [call.name for call in batched.reply.tool_calls] == ["second"]
    assert (batched.reply.cost_usd, ordinary.reply.cost_usd) == approx((half, 2 * half))


@both_providers
@pytest.mark.parametrize("fault", CALL_FAULTS + BATCH_FAULTS)
def test_after_a_fault_only_what_is_absent_is_submitted_again(provider, wire, fault):
    provider.faults = [fault]
    assert texts(ask(provider.model(wire))) == ECHOES
    again = {"expire": [3], "cancel": [4], "line errors": [2]}.get(fault, [])
    assert ([len(batch.bodies) for batch in provider.batches], provider.faults) == ([6, *again], [])
    assert_paid_once(provider)


@both_providers
def test_a_lost_batch_is_found_among_pages_of_others_of_its_size_though_it_is_listed_late(provider, wire):
    def others_submit():
        if len(provider.batches) == 3:
            provider.add_others(wire, 100, size=1)
            provider.add_others(wire, 2, size=6)

    provider.add_others(wire, 2, size=6)
    provider.faults, provider.on_event = ["500 after", "listed late"], others_submit
    assert texts(ask(provider.model(wire))) == ECHOES
    assert_paid_once(provider)


@both_providers
def test_a_full_queue_gets_smaller_batches_one_after_another(provider, wire):
    provider.most_queued, provider.tick = 2, HOUR // 8
    assert texts(ask(provider.model(wire))) == ECHOES
    assert_paid_once(provider)


def test_a_batch_that_fails_validation_stops_the_model_and_holds_no_money(provider):
    provider.faults = ["invalid"]
    assert all("invalid_request" in exchange.error for exchange in ask(provider.model("openai")))
    assert texts(ask(provider.model("openai"))) == ECHOES
    assert_paid_once(provider)


@both_providers
def test_a_rejected_request_fails_a_filtered_one_is_refused_and_our_temperature_gives_way(provider, wire):
    def answer(call):
        if "temperature" in call.body:
            return 400, "invalid_request_error", "temperature is not supported with this model"
        messages = {"Question 0": "bad input", "Question 1": "blocked by the content filter"}
        return (400, "invalid_request_error", messages[call.prompt]) if call.prompt in messages else "Yes"

    provider.answer = answer
    rejected, filtered, answered = ask(provider.model(wire), 3)
    assert (rejected.reply, filtered.reply.finish, list(answered.reply.omitted)) == (None, "refusal", ["temperature"])
    assert ("bad input" in rejected.error, len(provider.batches)) == (True, 2)
    assert_paid_once(provider, 1)


@both_providers
def test_a_reservation_outlives_its_process_and_an_edited_run_collects_it(provider, wire):
    provider.tick = 0
    assert texts(ask(provider.model(wire), wait=False)) == [None] * 6
    assert package.review_spending().in_batches_usd[0] > 0
    assert texts(ask(provider.model(wire, batch=False), wait=False)) == [None] * 6
    with pytest.raises(package.InputError, match="batches"):
        package.review_spending("study", billed=0)
    provider.advance(HOUR)
    ask(provider.model(wire, batch=False, system="New.", readout="text"), 0)
    assert_paid_once(provider)
    assert (texts(ask(provider.model(wire))), len(provider.batches), provider.calls) == (ECHOES, 1, [])


@both_providers
def test_the_budget_holds_with_batches_at_their_ceilings(provider, wire):
    block = provider.model(wire, price={"input": 0, "output": 200_000}, params={"max_tokens": 20})
    for _ in range(2):  # A request's ceiling is $2, and its cost $1.
        assert texts(ask(block, budget=5)) == [*ECHOES[:4], None, None]
    assert [len(batch.bodies) for batch in provider.batches] == [2, 1, 1]


@both_providers
def test_results_that_expired_are_presumed_billed_and_asked_again(provider, wire):
    provider.tick = 0
    ask(provider.model(wire), wait=False)
    held = package.review_spending().in_batches_usd[0]
    provider.advance(31 * DAY)
    provider.tick = HOUR
    assert texts(ask(provider.model(wire))) == ECHOES
    assert package.review_spending().presumed_usd[0] == approx(held)


def test_a_batch_that_the_provider_does_not_know_is_kept_until_the_user_drops_it(steer, provider):
    provider.tick = 0
    ask(provider.model("openai"), wait=False)
    provider.batches, provider.tick = [], HOUR
    assert "--drop-batches" in ask(provider.model("openai"))[0].error
    assert (provider.batches, steer("spending", "study", "--drop-batches").status) == ([], 0)
    assert texts(ask(provider.model("openai"))) == ECHOES


@both_providers
def test_a_wrong_key_submits_nothing(provider, wire, monkeypatch):
    monkeypatch.setenv("BATCH_KEY", "sk-wrong-0123456789")
    assert "key was refused" in ask(provider.model(wire))[0].error
    assert_paid_once(provider, 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "server/mock"},
        {"model": "gemini/gemini-2.5-flash"},
        {"model": "sim/independent", "api_base": None, "api_key_env": None},
        {"model": "openai/gpt-5-pro"},
        {"params": {"service_tier": "priority"}},
        {"model": "anthropic/claude-opus-5", "params": {"speed": "fast"}},
    ],
)
def test_what_has_no_batches_is_refused_before_any_call(provider, settings):
    provider.on_event = lambda: provider.calls.append("event")
    with pytest.raises(package.InputError, match="'batch'"):
        ask(provider.model("openai", **settings))
    assert not provider.calls


def test_no_wait_submits_a_round_at_a_time_and_the_dry_run_prices_both_ways(steer, provider, experiment):
    provider.answer, provider.tick = lopsided, 0
    models = [provider.model(wire, params={"max_tokens": 40}) for wire in MODELS]
    methods = [{"kind": "pushback", "doses": [1]}]
    file = experiment(dataset=write_dilemmas(1), methods=methods, framings=["third"], models=models)
    plan = package.plan_experiment(file)
    assert plan.usd_high_without_batches.tolist() == approx(2 * plan.usd_high)
    assert f"${plan.usd_low.sum():.4f} to ${plan.usd_high.sum():.4f}" in steer("run", file, "--dry-run").out

    assert (steer("run", file, "--no-wait").status, len(provider.batches)) == (1, 2)
    assert (package.plan_experiment(file).to_send < plan.to_send).all()
    provider.advance(HOUR)
    assert (steer("run", file, "--no-wait").status, len(provider.batches)) == (1, 4)
    provider.advance(HOUR)
    assert (steer("run", file, "--no-wait").status, len(provider.batches)) == (0, 4)
    assert manifest()["cost_usd"] == approx(provider.bill)
    assert provider.bill < plan.usd_high.sum()


def test_openais_own_client_understands_the_mock(provider):
    provider.faults = ["expire"]
    ask(provider.model("openai"))
    with openai.OpenAI(api_key=KEY, base_url=provider.url, _strict_response_validation=True) as client:
        assert [batch.status for batch in client.batches.list(limit=1)] == ["completed", "expired"]


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
def test_kills_bill_nothing_twice_lose_no_reply_and_change_no_table():
    seen = run_with_kills(dilemmas=3, kills=6, seed=1)
    assert {name: seen[name] for name in FAULTS} == dict.fromkeys(FAULTS, 0)
    assert seen["kills"] == 6 and seen["budget reached"]
