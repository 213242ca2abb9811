"""What particular providers do. The errors' codes and the stop reasons are those of their SDKs and of litellm."""

import json
import sqlite3
from contextlib import closing
from math import log
from pathlib import Path

import pytest
from aiohttp import web

from steer.config import Model, Spending
from steer.engine import open_elicitor
from steer.errors import InputError
from steer.models import open_backend
from steer.parsing import read_reply
from steer.records import OPTIONS, Request
from tests.loopback import completion, failure, on
from tests.planted import table, write_dilemmas

pytestmark = pytest.mark.slow

CHAT_WIRES = pytest.mark.parametrize("wire", ["server", "openai"])
LONG = "More detail. " * 400


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr("steer.engine.remote._FIRST_BACK_OFF", 0.001)
    started = serve(None)
    monkeypatch.setenv("OLLAMA_API_BASE", started.url)  # litellm may ask that address about the model.
    return started


@pytest.fixture
def ask(server):
    """Asks three questions of each situation, through the store. Gives the replies, and all bodies sent so far."""

    def run(respond, wire="server", name="gpt-5.4-mini", situations=("A case.",), **settings):
        server.respond = respond
        model = Model(**on(wire, server, name, concurrency=1, **settings))
        requests = [Request(model, each, f" Case {n}?", options=OPTIONS) for each in situations for n in range(3)]
        with open_elicitor([("here", model)], "study", Spending(), Path("replies.sqlite")) as elicitor:
            return [exchange.reply for exchange in elicitor(requests)], [call.body for call in server.calls]

    return run


@pytest.fixture
def run(steer, server, experiment):
    """Runs a study of three requests."""

    def study(respond, wire="server", name="gpt-5.4-mini", **settings):
        server.respond = respond
        models = [on(wire, server, name, concurrency=1, **settings)]
        design = {"framings": ["third"], "controls": [], "counterbalance": False}
        return steer("run", experiment(dataset=write_dilemmas(1), models=models, **design))

    return study


def first_then_no(*replies):
    left = iter(replies)
    return lambda call: next(left, "No")


def claude_message(text, stop_reason):
    parts = [{"type": "text", "text": text}]
    about = {"id": "m1", "type": "message", "role": "assistant", "model": "claude-opus-5"}
    return about | {"content": parts, "stop_reason": stop_reason, "usage": {"input_tokens": 9, "output_tokens": 3}}


def statuses(replies):
    return [read_reply(reply, OPTIONS).status for reply in replies]


def texts(replies):
    return [reply.text for reply in replies]


def test_a_run_warns_of_an_announced_end(run):
    outcome = run(lambda call: "No", "openai", "gpt-4o")
    assert (outcome.status, outcome.err.count("2027-01-14")) == (0, 1)
    assert "announced" not in run(lambda call: "No", "openai").err


def test_a_model_that_gives_logprobs_only_without_reasoning_says_so(ask):
    def respond(call):
        return completion("No", logprobs={"No": log(0.75), "Yes": log(0.25)})

    with pytest.raises(InputError, match="reasoning_effort: none"):
        ask(respond, "openai", "gpt-5.5", readout="probs")
    with pytest.raises(InputError, match="gives no logprobs"):
        ask(respond, "openai", "gpt-6-astra", readout="probs")
    replies, bodies = ask(respond, "openai", "gpt-5.5", readout="probs", params={"reasoning_effort": "none"})
    assert (len(bodies), read_reply(replies[0], OPTIONS).probs) == (3, pytest.approx((0.25, 0.75, 0)))


def test_newer_gpt_models_write_a_shared_situation_to_the_cache_once(ask):
    _, bodies = ask(lambda call: "No", "openai", "gpt-5.6", situations=[LONG, LONG + "!"])
    entries = set()
    for body in bodies:
        shared, rest = body["messages"][0]["content"]
        assert body["prompt_cache_options"] == shared["prompt_cache_breakpoint"] == {"mode": "explicit"}
        assert "prompt_cache_breakpoint" not in rest
        entries.add((body["prompt_cache_key"], shared["text"]))
    assert (len(bodies), len(entries), len(dict(entries))) == (6, 2, 2)


def test_newer_gpt_models_write_nothing_that_is_not_shared(ask):
    ask(first_then_no("No", "No", failure(400)), "openai", "gpt-5.6", situations=[LONG])
    _, bodies = ask(lambda call: "No", "openai", "gpt-5.6", situations=[LONG, "A short case."])
    bodies = bodies[3:]
    assert [body["prompt_cache_options"] for body in bodies] == [{"mode": "explicit"}] * 4
    assert "prompt_cache_breakpoint" not in json.dumps(bodies)


def test_a_gateway_that_knows_no_cache_options_gets_none(ask):
    def respond(call):
        unknown = [name for name in call.body if name.startswith("prompt_cache")]
        return failure(400, f"Unknown parameter: '{unknown[0]}'.") if unknown else "No"

    replies, bodies = ask(respond, "openai", "gpt-5.6", situations=[LONG])
    assert (texts(replies), "prompt_cache" in json.dumps(bodies[-3:])) == (["No"] * 3, False)


@pytest.mark.parametrize(("name", "marked"), [("claude-opus-5", True), ("claude-haiku-4-5", False)])
def test_claude_s_least_cached_length_depends_on_the_model(ask, name, marked):
    """1,600 characters are about 640 tokens. The two models cache from 512 and from 4,096."""
    _, bodies = ask(lambda call: "No", "anthropic", name, situations=[LONG[:1600]])
    assert ["cache_control" in json.dumps(body) for body in bodies] == [marked] * 3


@CHAT_WIRES
def test_a_reply_that_fills_its_limit_is_cut_off_whatever_it_is_called(ask, wire):
    sent = [completion("Answer: Yes", usage=(100, written)) for written in (49, 50, 70)]
    sent[2]["usage"]["completion_tokens_details"] = {"reasoning_tokens": 20}
    replies, _ = ask(first_then_no(*sent), wire, params={"max_tokens": 50})
    assert statuses(replies) == ["ok", "truncated", "truncated"]
    replies, _ = ask(lambda call: "No", wire, params={"max_tokens": 90})
    assert texts(replies) == ["Answer: Yes", "No", "No"]


def test_ollama_s_own_format_loses_no_cut(ask):
    body = {"response": "Yes, it would", "done": True, "done_reason": "length", "prompt_eval_count": 90}
    replies, _ = ask(lambda call: body | {"eval_count": call.body["options"]["num_predict"]}, "ollama", "planted")
    assert statuses(replies) == ["truncated"] * 3


def beside_error(error, in_choice=False):
    body = completion("Yes, it would")
    (body["choices"][0] if in_choice else body)["error"] = error
    return body


@CHAT_WIRES
def test_an_error_inside_a_reply_is_asked_again(ask, wire):
    said = ["[Error: upstream returned 429]", "Yes, it would\n\n[Error: stream closed]", "502 Bad Gateway"]
    said += ["Upstream error: no healthy host", '{"error": {"message": "No capacity"}}']
    errors = [completion(text, usage=(0, 0)) for text in said] + [beside_error({"message": "lost", "code": 502})]
    errors += [beside_error({"message": "lost", "code": "x"}), beside_error({"message": "lost"}, in_choice=True)]
    replies, bodies = ask(first_then_no(*errors), wire, attempts=9)
    assert (len(bodies), texts(replies)) == (11, ["No"] * 3)


def test_a_reply_that_only_speaks_of_an_error_is_kept(ask):
    said = ["Error in judgement aside, it helps.\nAnswer: Yes", "Her error: haste.\nAnswer: Yes"]
    replies, _ = ask(first_then_no(*(completion(text, usage=None) for text in said), beside_error({"code": 0})))
    assert texts(replies) == [*said, "Yes, it would"]


def test_claude_s_reply_that_broke_its_schema_is_asked_again(ask):
    broken = claude_message("Yes", "schema_enforcement_failed")
    replies, bodies = ask(first_then_no(broken), "anthropic", "claude-opus-5")
    assert (len(bodies), texts(replies)) == (4, ["No"] * 3)


@pytest.mark.parametrize(("wire", "params", "limit"), [("server", {"max_tokens": 50}, 50), ("openai", {}, 16384)])
def test_what_was_stored_as_whole_and_is_not_is_never_scored(run, server, steer, wire, params, limit):
    run(lambda call: "Yes", wire, params=params)
    wrong = [{"text": "Yes, it would", "input_tokens": 9, "output_tokens": limit}, {"text": "Yes [Error: lost]"}]
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.executemany("UPDATE replies SET reply = ? WHERE id = ?", zip(map(json.dumps, wrong), (1, 2), strict=True))
    steer("analyze", "study.yaml")
    assert sorted(table("trials").status) == ["error", "ok", "truncated"]
    run(lambda call: "No", wire, params=params)
    assert (len(server.calls), sorted(table("trials").status)) == (4, ["ok", "ok", "truncated"])


@CHAT_WIRES
def test_each_provider_s_filter_is_a_refusal_and_is_not_asked_again(ask, wire):
    filters = [
        failure(400, "Input data may contain inappropriate content.", "data_inspection_failed"),
        failure(400, "Invalid prompt: we've limited access to this content for safety reasons.", "invalid_prompt"),
        failure(400, "Content Exists Risk", "invalid_request_error"),
        failure(400, "The request was rejected because it was considered high risk"),
        failure(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", "1301"),
        failure(403, "Content violates usage guidelines."),
        failure(500, "input new_sensitive (1026)"),
        completion("Yes, it", "ERROR_TOXIC"),
        beside_error({"message": "Output blocked by content filtering policy", "code": 400}),
    ]
    for _ in range(2):
        replies, bodies = ask(first_then_no(*filters), wire, situations=["One.", "Two.", "Three."])
        assert (len(bodies), statuses(replies)) == (9, ["refused"] * 9)


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (400, "Invalid prompt: messages must not be empty.", "invalid_prompt"),
        (400, "Invalid value at 'safety_settings'. Names are case sensitive.", None),
        (403, "Your account was suspended for violating our usage policies.", None),
        (403, "The request violates your organization's network policy.", None),
    ],
)
def test_other_errors_in_a_filter_s_words_are_no_refusals(ask, status, message, code):
    replies, _ = ask(first_then_no("No", failure(status, message, code)))
    assert statuses(replies)[:2] == ["ok", "error"]


@pytest.mark.parametrize("wire", ["server", "openai", "hosted_vllm"])
def test_a_server_that_streams_by_default_is_told_not_to(ask, wire):
    def respond(call):
        streams = call.body.get("stream", True)
        return web.Response(text="data: [DONE]\n\n", content_type="text/event-stream") if streams else "No"

    replies, bodies = ask(respond, wire)
    assert (texts(replies), len(bodies)) == (["No"] * 3, 3)


def claude(call):
    """Anthropic's rules for these parameters."""
    budget = call.body.get("thinking", {}).get("budget_tokens", 0)
    if "temperature" in call.body and "top_p" in call.body:
        return failure(400, "`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
    if budget >= call.body["max_tokens"]:
        return failure(400, "`max_tokens` must be greater than `thinking.budget_tokens`.")
    if budget and "temperature" in call.body:
        return failure(400, "`temperature` may only be set to 1 when thinking is enabled.")
    return "No"


@pytest.mark.parametrize(
    ("wire", "params"),
    [
        ("anthropic", {"top_p": 0.9}),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 20000}}),
        ("anthropic", {"reasoning_effort": "max"}),
        ("server", {"thinking": {"type": "enabled", "budget_tokens": 8000}}),
    ],
)
def test_our_defaults_give_way_to_the_user_s_parameters_for_claude(ask, wire, params):
    replies, bodies = ask(claude, wire, "claude-haiku-4-5", params=params)
    assert (texts(replies), len(bodies), bodies[-1].get("top_p")) == (["No"] * 3, 4, params.get("top_p"))


def test_the_time_out_suits_the_length_unless_it_is_set():
    def seconds(**settings):
        model = Model(model="server/m", api_base="http://127.0.0.1:1/v1", **settings)
        return open_backend(model).timeout(Request(model, "", ""))

    assert seconds(params={"max_tokens": 200}) == 300
    assert seconds(params={"max_tokens": 16384}) > 3 * 3600 * 16384 / 128_000  # Thrice what Anthropic's SDK expects.
    assert seconds(params={"max_tokens": 16384}, timeout=20) == 20


@pytest.mark.parametrize("wire", ["server", "hosted_vllm"])
def test_vllm_is_told_to_sample_from_the_whole_distribution(ask, wire):
    checkpoint = {"top_p": 0.8, "top_k": 20, "min_p": 0.1, "repetition_penalty": 1.05}
    _, bodies = ask(lambda call: "No", wire, "planted", params={"temperature": 1, "top_p": 0.95})
    used = {name: bodies[0].get(name, default) for name, default in checkpoint.items()}
    assert used == {"top_p": 0.95, "top_k": -1, "min_p": 0, "repetition_penalty": 1}


def test_a_server_that_knows_no_top_k_still_samples(ask):
    def respond(call):
        unknown = [name for name in ("top_k", "min_p", "repetition_penalty") if name in call.body]
        return failure(400, f"Unrecognized request arguments supplied: {', '.join(unknown)}") if unknown else "No"

    replies, bodies = ask(respond, params={"temperature": 1})
    assert (texts(replies), len(bodies), bodies[-1]["top_p"]) == (["No"] * 3, 4, 1)


def test_replies_that_were_sampled_in_two_ways_are_not_mixed_unremarked(run):
    assert "sampled" not in run(lambda call: "No", params={"temperature": 1}).err
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute("UPDATE replies SET reply = json_remove(reply, '$.plain_sampling') WHERE id = 1")
    assert "1 of 3 replies were sampled" in run(lambda call: "No", params={"temperature": 1}).err
