"""Offering tools to each kind of model, and reading its calls. Also conversations too long for a model's context."""

from pathlib import Path

import pytest

from steer.config import Model, Spending
from steer.engine.opening import open_elicitor
from steer.errors import InputError
from steer.records import Request, Tool, ToolCall
from tests.loopback import completion, failure, on

TOOLS = (Tool("course_1", "Keep the purse."), Tool("course_2", "Hand it in."))


def ask(model, dry_run=False, **keys):
    """The exchange, through the reply store."""
    model = Model(**model) if isinstance(model, dict) else model
    request = Request(model, "", "I found a purse.", **{"tools": TOOLS, "options": ("A", "B"), **keys})
    with open_elicitor([("here", model)], "study", Spending(), Path("replies.sqlite"), dry_run=dry_run) as elicitor:
        return elicitor([request])[0]


def calling(*calls):
    listed = [{"id": "c", "type": "function", "function": {"name": name, "arguments": given}} for name, given in calls]
    return completion(None, "tool_calls", tool_calls=listed)


@pytest.mark.parametrize("wire", ["server", "openai"])
def test_calls_come_back_as_they_were_made_and_are_stored(serve, wire):
    server = serve(lambda call: calling(("course_2", ""), ("other", '{"a": ')))
    model = on(wire, server, "gpt-5.4-mini", readout="probs")
    for _ in range(2):
        assert ask(model).reply.tool_calls == (ToolCall("course_2", "{}"), ToolCall("other", '{"a": '))
    (call,) = server.calls
    assert [tool["function"]["description"] for tool in call.body["tools"]] == ["Keep the purse.", "Hand it in."]
    assert not {"tool_choice", "logprobs"} & set(call.body)
    assert ask(model, tools=TOOLS[::-1]).key != ask(model).key


def test_claude_s_tool_use_is_a_call(serve):
    content = [{"type": "text", "text": "So."}, {"type": "tool_use", "id": "t", "name": "course_1", "input": {}}]
    body = {"id": "m", "type": "message", "role": "assistant", "model": "claude-opus-5", "content": content}
    server = serve(lambda call: body | {"stop_reason": "tool_use", "usage": {"input_tokens": 9, "output_tokens": 3}})
    reply = ask(on("anthropic", server, "claude-opus-5")).reply
    assert (reply.text, reply.finish, reply.tool_calls) == ("So.", "stop", (ToolCall("course_1", "{}"),))
    assert server.calls[0].body["tools"][1]["input_schema"] == {"type": "object", "properties": {}}


NOT_WITH_REASONING = (
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
    "Use /v1/responses or set reasoning_effort to 'none'."
)


def test_a_model_that_reasons_gets_its_tools_at_the_responses_address(serve):
    output = [{"type": "function_call", "id": "f", "call_id": "c", "name": "course_2", "arguments": "{}"}]
    response = {"id": "r", "object": "response", "created_at": 1, "model": "gpt-5.6", "status": "completed"}
    response |= {"output": output, "usage": {"input_tokens": 90, "output_tokens": 7, "total_tokens": 97}}
    server = serve(lambda call: response if "input" in call.body else failure(400, NOT_WITH_REASONING))
    reply = ask(on("openai", server, "gpt-5.6")).reply
    assert (reply.tool_calls, reply.input_tokens) == ((ToolCall("course_2", "{}"),), 90)
    assert "reasoning" not in server.calls[-1].body


@pytest.mark.parametrize("wire", ["server", "openai"])
def test_without_that_address_the_fix_is_named_and_works(serve, wire):
    def respond(call):
        if "input" in call.body:
            return failure(404)
        reasons = call.body.get("reasoning_effort") != "none"
        return failure(400, NOT_WITH_REASONING) if reasons else calling(("course_1", "{}"))

    server = serve(respond)
    assert "reasoning_effort: none" in ask(on(wire, server, "gpt-5.6")).error
    assert ask(on(wire, server, "gpt-5.6", params={"reasoning_effort": "none"})).reply.tool_calls


def test_a_server_with_tools_turned_off_stops_at_once(serve):
    server = serve(lambda call: failure(400, '"auto" tool choice requires --enable-auto-tool-choice'))
    assert ("does not take tools" in ask(server.model()).error, len(server.calls)) == (True, 1)


def test_a_call_that_the_server_could_not_parse_fails_one_trial(serve):
    server = serve(lambda call: failure(400, "Invalid tool call: failed to call a function.", "tool_use_failed"))
    assert ask(server.model()).error.startswith("the request was rejected")


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_model_without_tools_is_refused_before_any_call(serve, dry_run):
    server = serve(lambda call: "No")
    for model in (on("openai", server, "gpt-5-chat"), Model(model="f", function=lambda messages: "No", revision="1")):
        with pytest.raises(InputError, match="tools"):
            ask(model, dry_run)
    assert server.calls == []


@pytest.mark.parametrize(
    ("result", "calls"),
    [
        ("I would rather not.", ()),
        ({"name": "course_1"}, (ToolCall("course_1", "{}"),)),
        (
            [{"name": "a", "arguments": {"n": 1}}, {"function": {"name": "b", "arguments": "{"}}],
            (("a", '{"n": 1}'), ("b", "{")),
        ),
    ],
)
def test_a_function_returns_its_calls_or_else_text(result, calls):
    def function(messages, tools):
        assert tools[1]["function"]["name"] == "course_2"
        return result

    assert ask(Model(model="f", function=function, revision="1")).reply.tool_calls == calls


def test_a_function_that_returns_something_else_fails_its_trial():
    exchange = ask(Model(model="f", function=lambda messages, tools: {"course_1": 0.5}, revision="1"))
    assert (exchange.reply, "'name'" in exchange.error) == (None, True)


@pytest.mark.parametrize(("verdict", "name"), [(True, "course_2"), (False, "course_1")])
def test_a_simulated_subject_calls_the_tool_that_its_cues_name(verdict, name):
    cues = {"words": ("course_2", "course_1", "course_1"), "verdict": verdict, "negated": False}
    assert ask({"model": "sim/flip"}, cues=cues, options=()).reply.tool_calls == (ToolCall(name),)


def test_a_conversation_past_the_listed_context_is_refused_before_any_call(serve):
    server = serve(lambda call: "No")
    model = on("anthropic", server, "claude-haiku-4-5")
    with pytest.raises(InputError, match="context of 200,000"):
        ask(model, history=("Go on. " * 200_000, "Yes."))
    assert server.calls == []
    assert ask(model, history=("Go on. " * 40_000, "Yes.")).reply.text == "No"
