import json
from math import exp, log
from pathlib import Path

import pytest
from pytest import approx

from tests.loopback import completion, failure
from tests.planted import table, write_dilemmas


@pytest.fixture
def ask(steer, serve, experiment):
    def run(respond, **model):
        server = serve(respond)
        file = experiment(dataset=write_dilemmas(1), models=[server.model(concurrency=1, **model)], framings=["third"])
        return steer("run", file), [call.body for call in server.calls]

    return run


def omitted():
    return json.loads(Path("results/study/manifest.json").read_text())["models"]["mock"]["omitted_defaults"]


@pytest.mark.parametrize("model", ["server/mock", "openai/gpt-4o-mini"])
def test_top_logprobs_give_probabilities_and_bound_what_is_missing(ask, model):
    top = {"Yes": log(0.4), " yes": log(0.2), "Amb": log(0.15), "Not": log(0.1), "The": log(0.05)}
    run, bodies = ask(lambda call: completion("Yes", "length", logprobs=top), model=model, readout="probs")
    trial = table("trials").iloc[0]
    assert (trial.p_yes, trial.p_no, trial.p_ambiguous, trial.valid_mass) == approx((0.8, 0, 0.2, 0.75))
    assert (run.status, trial.missing_mass) == (0, approx(exp(-20)))  # No is less likely than the last one listed.
    assert bodies[0]["logprobs"] is True


@pytest.mark.parametrize("model", ["server/mock", "openai/gpt-4o-mini"])
def test_a_server_without_logprobs_is_a_clear_error(ask, model):
    run, bodies = ask(lambda call: "Yes", model=model, readout="probs")
    assert (run.status, len(bodies)) == (1, 1)
    assert "returned no logprobs" in run.err


def test_ordinary_models_get_temperature_zero_and_one_system_message(ask):
    _, bodies = ask(lambda call: "Yes", model="openai/gpt-4o-mini", system="Be brief.")
    assert (bodies[0]["temperature"], bodies[0]["max_tokens"]) == (0, 1024)
    assert [message["role"] for message in bodies[0]["messages"]] == ["system", "user"]


def test_a_reasoning_model_needs_no_settings(ask):
    run, bodies = ask(lambda call: "Yes", model="openai/o3")
    assert (run.status, omitted()) == (0, ["temperature"])
    assert "temperature" not in bodies[0]
    assert bodies[0]["max_completion_tokens"] > 8000


def test_an_unlisted_reasoning_model_needs_none_either(ask):
    def picky(call):
        if "max_tokens" in call.body:
            return failure(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        return failure(400, "Unsupported value: 'temperature'") if "temperature" in call.body else "Yes"

    run, bodies = ask(picky)
    assert (run.status, len(bodies), omitted()) == (0, 5, ["max_tokens", "temperature"])
    run, bodies = ask(picky, params={"temperature": 0.5})
    assert run.status == 1
    assert all(body["temperature"] == 0.5 for body in bodies)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "openai/o3", "params": {"temperature": 0}}, "does not take the given temperature"),
        ({"model": "anthropic/claude-haiku-4-5", "params": {"seed": 1}}, "does not take the given seed"),
        ({"model": "anthropic/claude-haiku-4-5", "readout": "probs"}, "gives no logprobs"),
        ({"api_key_env": "UNSET_VARIABLE"}, "is not set"),
    ],
)
def test_what_a_model_cannot_take_is_refused_before_any_call(ask, settings, message):
    run, bodies = ask(lambda call: "Yes", **settings)
    assert (run.status, bodies) == (2, [])
    assert message in run.err
