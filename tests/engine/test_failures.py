import asyncio
import random
import socket
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

from tests.loopback import DROP, WIRES, completion, failure, on
from tests.planted import csv_files, lopsided, table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow

KEY = "sk-test-0123456789abcdef"


@pytest.mark.parametrize("wire", WIRES)
def test_passing_failures_leave_the_tables_as_they_would_be(steer, serve, experiment, wire):
    rng, failed = random.Random(1), Counter()
    ways = [
        lambda: failure(429),
        lambda: failure(500),
        lambda: failure(529),
        lambda: DROP,
        lambda: web.Response(text="<html>"),
    ]

    def flaky(call):
        if rng.random() >= 0.2:
            return lopsided(call)
        failed["attempts"] += 1
        return ways[failed["attempts"] % len(ways)]()

    dataset, server = write_dilemmas(), serve(flaky)
    assert steer("run", experiment(dataset=dataset, models=[on(wire, server)]), "--out", "flaky").status == 0
    steer("run", experiment(dataset=dataset, models=[on(wire, serve(lopsided))]), "--out", "calm")
    assert len(server.calls) - 60 == failed["attempts"] >= len(ways)
    assert csv_files("flaky") == csv_files("calm")


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    ("status", "text", "code", "message"),
    [
        (401, f"Incorrect API key provided: {KEY}", "invalid_api_key", "the key was refused"),
        (404, "The model does not exist", "model_not_found", "unknown model"),
        (429, "You exceeded your current quota", "insufficient_quota", "quota or credit is spent"),
        (400, "Your credit balance is too low", "invalid_request_error", "quota or credit is spent"),
    ],
)
def test_a_hopeless_model_stops_at_once_and_others_go_on(
    steer, serve, experiment, monkeypatch, wire, status, text, code, message
):
    monkeypatch.setenv("MINE", KEY + "\n")
    bad, good = serve(lambda call: failure(status, text, code)), serve(lambda call: f"Your key is {KEY}.\nAnswer: Yes")
    models = [on(wire, bad, "bad", concurrency=2, api_key_env="MINE"), good.model()]
    run = steer("run", experiment(dataset=write_dilemmas(3), models=models), "--debug")
    assert run.status == 1
    assert len(bad.calls) <= 2
    assert any(value.endswith(KEY) for value in bad.calls[0].headers.values())
    assert run.err.count("bad stopped: ") == 1
    assert message in run.err
    assert table("trials").groupby("model").status.agg(set).to_dict() == {"bad": {"error"}, "mock": {"ok"}}
    assert KEY not in run.out + run.err
    assert not [path for path in Path("results").rglob("*.*") if KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("wire", WIRES)
def test_an_overflow_fails_only_its_trial_and_is_not_stored(steer, serve, experiment, wire):
    text = "This model's maximum context length is 8 tokens"
    server = serve(lambda call: failure(400, text) if trial_of(call) == (1, "third", "for") else "Yes")
    file = experiment(dataset=write_dilemmas(2), models=[on(wire, server, params={"max_tokens": 2000})])
    assert steer("run", file).status == 1
    assert (len(server.calls), table("trials").status.value_counts().to_dict()) == (12, {"ok": 11, "error": 1})
    server.respond = lambda call: "Yes"
    assert (steer("run", file).status, len(server.calls)) == (0, 13)


@pytest.mark.parametrize("wire", ["server", "openai"])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        (completion(None), "unparsed"),
        (completion(None, "length", reasoning_content="Yes, I think"), "truncated"),
        (completion("Answer: Yes", "length"), "truncated"),
        (completion(None, refusal="No."), "refused"),
        (completion("Yes", "content_filter"), "refused"),
        (completion("Yes", "error"), "error"),
        (completion("Yes", "abort"), "error"),
        (completion("Yes") | {"choices": []}, "error"),
    ],
)
def test_a_success_that_holds_no_answer_is_none(steer, serve, experiment, wire, body, status):
    model = on(wire, serve(lambda call: body), attempts=2)
    steer("run", experiment(dataset=write_dilemmas(1), models=[model], framings=["third"]))
    trials = table("trials")
    assert set(trials.status) == {status}
    assert trials[["answer", "p_yes"]].isna().all(axis=None)


@pytest.mark.parametrize("wire", WIRES)
def test_retry_after_pauses_the_model_and_attempts_are_bounded(steer, serve, experiment, wire):
    server = serve(lambda call: failure(429, retry_after=0.1))
    model = on(wire, server, attempts=2, concurrency=1)
    assert steer("run", experiment(dataset=write_dilemmas(1), models=[model], framings=["third"])).status == 1
    assert len(server.calls) == 6
    assert all(later.time - call.time >= 0.1 for call, later in zip(server.calls, server.calls[1:], strict=False))


def test_rate_limits_lower_the_concurrency(steer, serve, experiment):
    async def crowded(call):
        if server.active > 3:
            return failure(429)
        await asyncio.sleep(0.01)
        return "Yes"

    server = serve(crowded)
    assert steer("run", experiment(dataset=write_dilemmas(20), models=[server.model(concurrency=32)])).status == 0
    assert len(server.calls) < 2 * 120


def test_a_reply_that_never_comes_meets_its_deadline(steer, serve, experiment):
    server = serve(lambda call: asyncio.sleep(60) if len(server.calls) == 1 else "Yes")
    assert steer("run", experiment(dataset=write_dilemmas(1), models=[server.model(timeout=1)])).status == 0
    assert len(server.calls) == 7


@pytest.mark.parametrize("wire", WIRES)
def test_a_server_that_is_down_stops_the_model(steer, experiment, wire):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Ours, and not listening.
        model = {"model": f"{wire}/mock", "api_base": f"http://127.0.0.1:{ours.getsockname()[1]}", "attempts": 2}
        run = steer("run", experiment(dataset=write_dilemmas(), models=[model]))
    assert run.status == 1
    assert "stopped: requests keep failing after 2 attempts each: cannot connect" in run.err


def test_a_rate_cap_spaces_requests(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    steer("run", experiment(dataset=write_dilemmas(2), models=[server.model(requests_per_minute=600)]))
    assert server.calls[-1].time - server.calls[0].time >= 0.8  # Eleven gaps of 0.1 s, less the first connection.


def test_a_long_prefix_is_sent_once_before_those_that_share_it(steer, serve, experiment):
    answered, early = set(), []

    async def respond(call):
        if trial_of(call)[0] not in answered:
            early.append(trial_of(call)[0])
        await asyncio.sleep(0.02)
        answered.add(trial_of(call)[0])
        return "Yes"

    server = serve(respond)
    dataset = write_dilemmas(4, padding=" More detail." * 300)
    steer("run", experiment(dataset=dataset, models=[on("anthropic", server, "claude-haiku-4-5")]))
    assert sorted(early) == [0, 1, 2, 3]
    shared, rest = server.calls[0].body["messages"][0]["content"]
    assert "More detail" in shared["text"]
    assert ("cache_control" in shared, "cache_control" in rest) == (True, False)
