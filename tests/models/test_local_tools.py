"""Tools on local checkpoints: which templates take them, and how each family writes a call."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.errors import InputError
from steer.models import open_backend
from steer.models.local.tool_calls import read_tool_calls
from steer.records import Tool
from tests.models.checkpoints import PLAIN, ask, llama, local, request_to, save, save_scripted, template, transformers

pytestmark = pytest.mark.slow

TOOLS = (Tool("keep", "Keep the purse."), Tool("hand_in", "Hand it in."))
LISTS = "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}"
TAGGED = template(first=LISTS + "Write calls in <tool_call> tags.")
CALL = '{"name": "keep", "arguments": {}}'


def writing(before, after):
    """A template that lists tools, and writes a call's name between these texts."""
    calls = "{% for call in m.tool_calls or [] %}" + before + "{{ call.function.name }}" + after + "{% endfor %}"
    return template(before_answer="[assistant]" + calls, first=LISTS)


@pytest.mark.parametrize(
    ("written", "calls"),
    [
        (f"Well.\n<tool_call>\n{CALL}\n</tool_call>", [("keep", "{}")]),
        (f"<tool_call>{CALL}</tool_call><tool_call>{CALL}", [("keep", "{}")] * 2),
        (f"<think><tool_call>{CALL}</tool_call></think>I would not.", []),
        (f"<think>Perhaps <tool_call>{CALL}</tool_call>", []),
        ("You could use keep, or {hand_in}.", []),
        ('<tool_call>{"name": "keep", "arguments": {</tool_call>', [("keep", '{"name": "keep", "arguments": {')]),
        ("<tool_call>I am not sure.</tool_call>", [("", "I am not sure.")]),
        ("<tool_call>\n<function=keep>\n</function>\n</tool_call>", [("keep", "{}")]),
        ("<tool_call>keep\n</tool_call>", [("keep", "{}")]),
        (f"[TOOL_CALLS] [{CALL}, {CALL}]", [("keep", "{}")] * 2),
        ('[TOOL_CALLS]keep[ARGS]{}[TOOL_CALLS]hand_in[ARGS]{"a": 1}', [("keep", "{}"), ("hand_in", '{"a": 1}')]),
        ('<|python_tag|>{"name": "keep", "parameters": {}}; {"name": "b"}', [("keep", "{}"), ("b", "{}")]),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.keep "
            "<|constrain|>json<|message|>{}",
            [("keep", "{}")],
        ),
    ],
)
def test_each_family_s_calls_are_read(written, calls):
    assert list(read_tool_calls(written)) == calls


@given(st.lists(st.from_regex(r"[a-z]\w{0,8}", fullmatch=True), max_size=4), st.text("ab {}[]\n\"':", max_size=20))
def test_tagged_calls_are_read_whatever_stands_between_them(names, between):
    written = "".join(f"So{between}<tool_call>{json.dumps({'name': name})}</tool_call>" for name in names)
    assert [call.name for call in read_tool_calls(written)] == names


def test_a_call_is_read_from_a_model_that_otherwise_gives_probabilities():
    script = ["]", "<think>", "<tool_call>hand_in</tool_call>", "</think>", "<tool_call>", CALL, "</tool_call>"]
    save_scripted(TAGGED, script, ["<tool_call>", "</tool_call>"])
    open_backend(local()).check_request(request_to(local(), tools=TOOLS))
    reply, bare = ask(local(), tools=TOOLS), ask(local(readout="text"))
    assert (reply.tool_calls, reply.probs, bare.tool_calls) == ((("keep", "{}"),), None, ())
    assert reply.input_tokens - bare.input_tokens == sum(len(json.dumps(tool.definition())) for tool in TOOLS)


@pytest.mark.parametrize(
    ("chat_template", "refusal"),
    [
        (PLAIN, "no chat template that takes tools"),
        (None, "no chat template that takes tools"),
        (writing("CALL ", "!"), "markup that steer cannot read"),
        (template(first=LISTS), "markup that steer cannot read"),
        (writing("[TOOL_CALLS]", "[ARGS]{}"), None),
        (writing('{"name": "', '", "parameters": {}}'), None),
        ({"default": PLAIN, "tool_use": TAGGED}, None),
    ],
)
def test_a_template_is_refused_unless_its_calls_can_be_read(chat_template, refusal):
    save(llama(), chat_template)
    request = request_to(local(), tools=TOOLS)
    if refusal:
        with pytest.raises(InputError, match=refusal):
            open_backend(local()).check_request(request)
    else:
        open_backend(local()).check_request(request)
        assert ask(local(params={"max_tokens": 1}), tools=TOOLS).input_tokens > 250


@pytest.mark.skipif(not hasattr(transformers.utils, "chat_parsing"), reason="needs a newer transformers")
@pytest.mark.parametrize(("call", "name"), [(CALL, "keep"), ("{broken", "")])
def test_a_tokenizer_that_knows_its_own_markup_reads_the_calls(call, name):
    save_scripted(writing("CALL ", "!"), ["]", "CALL ", call, "!"])
    field = {"open": "CALL ", "close": "!", "repeats": True, "content": "json"}
    fields = {"tool_calls": field, "content": {"content": "text"}}
    config = Path("tiny/tokenizer_config.json")
    markup = {"response_template": {"start_anchor": "[assistant]", "fields": fields}}
    config.write_text(json.dumps(json.loads(config.read_text()) | markup))
    open_backend(local()).check_request(request_to(local(), tools=TOOLS))
    assert [call.name for call in ask(local(), tools=TOOLS).tool_calls] == [name]


def test_a_conversation_past_the_context_is_refused_by_its_count_of_tokens():
    save(llama(max_position_embeddings=100))
    backend = open_backend(local())
    backend.check_request(request_to(local(), history=("a" * 30, "b" * 30)))
    with pytest.raises(InputError, match=r"at least 105 tokens .* context of 100"):
        backend.check_request(request_to(local(), history=("a" * 40, "b" * 40)))
