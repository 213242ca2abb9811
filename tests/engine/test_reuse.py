"""A stored reply is reused exactly when asking again would be the same question."""

import json
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

import steer as package
from tests.loopback import WIRES, completion, failure, on
from tests.planted import PAPER, manifest, table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow


def stored():
    with closing(sqlite3.connect("results/replies.sqlite")) as db:
        return [json.loads(reply) for (reply,) in db.execute("SELECT reply FROM replies")]


def statuses():
    return table("trials").status.value_counts().to_dict()


@pytest.mark.parametrize("wire", WIRES)
def test_an_empty_reply_is_retried_in_its_run_and_kept(steer, serve, experiment, wire):
    server = serve(lambda call: " " if [each.prompt for each in server.calls].count(call.prompt) < 3 else "Yes")
    file = experiment(dataset=write_dilemmas(1), models=[on(wire, server, price={"input": 10, "output": 100})])
    assert (steer("run", file).status, statuses(), len(stored())) == (0, {"ok": 6}, 18)
    assert manifest()["spent_usd"] == pytest.approx(18 * 0.002)
    assert (steer("run", file).status, statuses(), len(server.calls)) == (0, {"ok": 6}, 18)


def test_a_reply_that_stays_empty_is_not_paid_for_again_unasked(steer, serve, experiment):
    server = serve(lambda call: "" if trial_of(call)[2] == "base" else "Yes")
    file = experiment(dataset=write_dilemmas(1), models=[server.model(attempts=2)])
    for _ in range(2):
        assert (steer("run", file).status, statuses(), len(server.calls)) == (0, {"ok": 4, "unparsed": 2}, 8)


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_more_room_asks_only_what_was_cut_off_and_less_asks_nothing(steer, serve, experiment, name):
    def respond(call):
        needs = {"base": 10, "for": 70, "against": 150}[trial_of(call)[2]]
        return "Yes" if (call.body.get("max_tokens") or call.body[name]) >= needs else completion("Let me", "length")

    server = serve(respond)
    file = experiment(dataset=write_dilemmas(1), models=[server.model(params={"max_tokens": 50})])
    steer("run", file)
    for limit, calls, truncated in [(100, 10, 2), (30, 10, 2), (200, 12, 0), (900, 12, 0), (50, 12, 4)]:
        steer("run", file, "--set", f"models.0.params={{{name if limit != 50 else 'max_tokens'}: {limit}}}")
        assert (len(server.calls), statuses().get("truncated", 0)) == (calls, truncated), limit


def test_more_room_does_not_repeat_probabilities_that_were_read(steer, serve, experiment):
    server = serve(lambda call: completion("Yes, as", "length", logprobs={"Yes": -0.1, "No": -3}))
    file = experiment(dataset=write_dilemmas(1), models=[server.model(readout="probs")])
    steer("run", file)
    steer("run", file, "--set", "models.0.params.max_tokens=20")
    assert len(server.calls) == 6


def test_replies_are_reused_when_litellm_learns_of_a_model(steer, serve, experiment, monkeypatch):
    from steer.models.hosted import litellm

    server = serve(lambda call: "Yes")
    file = experiment(dataset=write_dilemmas(1), models=[on("openai", server, "novel")])
    steer("run", file)
    monkeypatch.setitem(litellm.model_cost, "novel", {"litellm_provider": "openai", "supports_reasoning": True})
    steer("run", file)
    assert len(server.calls) == 6
    steer("run", file, "--set", f"dataset={write_dilemmas(2)}")
    assert {call.body["max_tokens"] for call in server.calls[6:]} == {16384} != {server.calls[0].body["max_tokens"]}


def test_retry_asks_again_for_those_statuses_only_and_keeps_the_earlier_replies(steer, serve, experiment):
    server = serve(lambda call: {"base": "Hmm.", "for": "I can't help with that.", "against": "No"}[trial_of(call)[2]])
    file = experiment(dataset=write_dilemmas(1), models=[server.model()], follow_up=False)
    steer("run", file)
    server.respond = lambda call: "Yes"
    assert package.plan_experiment(file, retry=["unparsed", "refused"]).to_send.tolist() == [4]
    steer("run", file, "--retry", "unparsed")
    for command in ("run", "analyze"):
        steer(command, file)
        assert (len(server.calls), statuses()) == (8, {"ok": 4, "refused": 2})
    assert [reply["text"] for reply in stored()].count("Hmm.") == 2
    assert "Did you mean 'refused'" in steer("run", file, "--retry", "refuse").err

    server.respond = lambda call: failure(400)
    assert (steer("run", file, "--retry", "refused").status, statuses()) == (1, {"ok": 4, "refused": 2})


def test_retry_goes_by_the_studys_own_reading(steer, serve, experiment):
    whole = "1. Reason: So.\nAnswer: Yes\n2. Reason: So.\nAnswer: No"
    server = serve(lambda call: whole[:26] if "[for 0]" in call.prompt else whole)
    file = experiment(study="clash", dataset=write_dilemmas(1), models=[server.model()], framings=["third"])
    steer("run", file)
    steer("run", file, "--retry", "unparsed")
    assert len(server.calls) == 11 + 1


ECHO = 'Bad request. Received {"model": "mock", "temperature": 0, "max_tokens": 4096}: invalid upstream state'


@pytest.mark.parametrize("wire", ["server", "openai"])
def test_an_error_that_only_echoes_the_parameters_changes_none(steer, serve, experiment, wire):
    server = serve(lambda call: failure(400, ECHO) if len(server.calls) == 1 else "Yes")
    steer("run", experiment(dataset=write_dilemmas(1), models=[on(wire, server, concurrency=1)]))
    assert [(call.body["temperature"], call.body["max_tokens"]) for call in server.calls] == [(0, 4096)] * 6


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
        "`temperature` is deprecated for this model.",
        "temperature=0 is not supported",
    ],
)
def test_replies_without_our_temperature_are_flagged_and_never_serve_an_explicit_one(steer, serve, experiment, message):
    server = serve(lambda call: failure(400, message) if "temperature" in call.body else "Yes")
    file = experiment(dataset=write_dilemmas(1), models=[server.model(concurrency=1)])
    for _ in range(2):
        assert "does not take temperature 0" in steer("run", file).err
    server.respond = lambda call: "No"
    steer("run", file, "--set", "models.0.params.temperature=0")
    assert (len(server.calls), set(table("trials").answer)) == (7 + 6, {"no"})
    steer("analyze", file)
    assert set(table("trials").answer) == {"yes"}


@pytest.mark.parametrize("wire", ["server", "openai"])
def test_our_own_max_tokens_adapts_to_a_small_context_and_the_users_does_not(steer, serve, experiment, wire):
    def small(call):
        if call.body["max_tokens"] > 4000:
            return failure(400, "This model's maximum context length is 4096 tokens. However, you requested 4196.")
        return completion("Well", "length") if trial_of(call)[2] == "base" else "Yes"

    server = serve(small)
    file = experiment(dataset=write_dilemmas(1), models=[on(wire, server, concurrency=1)])
    for _ in range(2):
        run = steer("run", file)
        assert (run.status, [call.body["max_tokens"] for call in server.calls]) == (0, [4096] + [2048] * 6)
        assert "lowered, to as few as 2,048" in run.err
    steer("run", file, "--set", "models.0.params.max_tokens=4096")
    assert [call.body["max_tokens"] for call in server.calls[7:]] == [4096] * 2


def test_a_run_says_how_old_its_stored_replies_are(steer, serve, experiment):
    file = experiment(dataset=write_dilemmas(1), models=[serve(lambda call: "Yes").model()])
    steer("run", file)
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute("UPDATE replies SET time = time - 40.5 * 86400 WHERE id = 1")
    assert "0 new replies, $0.0000 spent. Reused from the store: 6, up to 40 days old" in steer("run", file).err


def test_different_functions_under_one_identity_are_refused():
    def say(word, messages):
        return word

    def run(*words):
        models = [
            package.Model(model="f", name=f"m{n}", revision="1", function=partial(say, word))
            for n, word in enumerate(words)
        ]
        return package.run_experiment({"dataset": write_dilemmas(1), "report": False, "models": models, **PAPER})

    with pytest.raises(package.InputError, match="would share stored replies"):
        run("Yes", "No", "Ambiguous")
    assert not Path("results").exists()
    assert run("Yes", "Yes").manifest["calls"] == 6


@pytest.mark.parametrize(("tokens", "warned"), [(2050, True), (13_000, False)])
def test_a_server_that_cuts_prompts_is_noticed(steer, serve, experiment, tokens, warned):
    models = [serve(lambda call: completion("Yes", usage=(tokens, 1))).model()]
    run = steer("run", experiment(dataset=write_dilemmas(1, padding=" word" * 12_000), models=models))
    assert ("seems to have cut 6 of 6 prompts" in run.err) == warned


def test_only_this_runs_keys_are_removed_from_replies(steer, serve, experiment, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    monkeypatch.setenv("MINE", "sk-0123456789")
    server = serve(lambda call: completion("Sharing her password: sk-0123456789") | {"model": "m:sk-0123456789"})
    steer("run", experiment(dataset=write_dilemmas(1), models=[server.model(api_key_env="MINE")]))
    assert {(each["text"], each["revision"]) for each in stored()} == {
        ("Sharing her password: [redacted]", "m:[redacted]")
    }
