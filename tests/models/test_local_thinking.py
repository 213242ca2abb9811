"""Chat templates: where the answer is read, thinking in text, `chat_template_kwargs`, and what a template refuses."""

import json
from pathlib import Path

import pytest

from steer.errors import InputError
from steer.models import open_backend
from tests.models.checkpoints import (
    PLAIN,
    PROMPT,
    QUESTION,
    ask,
    elicit,
    llama,
    local,
    plain_probs,
    request_to,
    save,
    save_scripted,
    template,
)
from tests.planted import write_dilemmas

pytestmark = pytest.mark.slow

CHANNELS = template("<|start|>assistant", "<|start|>assistant<|channel|>final<|message|>")
OPENS = template("[assistant]<think>\n")
SWITCH = template("[assistant]{% if enable_thinking is false %}<think></think>{% endif %}")
OWN_MARKUP = template("[assistant]", "[assistant]<|aloud|>")


def identity(model):
    return open_backend(model).identity(request_to(model))


@pytest.mark.parametrize(
    ("chat_template", "turn", "as_released"),
    [
        (PLAIN, "[assistant]", True),
        (SWITCH, "[assistant]<think></think>", True),
        (template("[assistant]</think>", "[assistant]<think></think>"), "[assistant]</think>", True),
        (CHANNELS, "<|start|>assistant<|channel|>final<|message|>", False),
        (OPENS, "[assistant]<think>\n\n</think>\n\n", False),
        (template("[assistant]<my:think>"), "[assistant]<my:think></my:think>", False),
        (template("[assistant]<|channel>thought\n"), "[assistant]<|channel>thought\n<channel|>", False),
        (template("[assistant][THINK]", "[assistant]<say>"), "[assistant][THINK][/THINK]<say>", False),
        (OWN_MARKUP, "[assistant]<|aloud|>", False),
    ],
)
def test_probabilities_are_read_where_the_answer_is_written(chat_template, turn, as_released):
    model = save(llama(), chat_template)
    assert ask(local()).probs == plain_probs(model, f"[user]{QUESTION};{turn}Answer:")
    # A reply that the release read at another place must not be reused, and any other must.
    assert (identity(local()) == ["local", None, open_backend(local()).revision, ["Answer:", "float32"]]) == as_released


@pytest.mark.parametrize(
    ("chat_template", "script", "special"),
    [
        (
            CHANNELS,
            ["t", "<|channel|>analysis<|message|>", "Answer: Yes", "<|end|>", "<|channel|>final<|message|>"],
            ["<|channel|>analysis<|message|>", "<|end|>", "<|channel|>final<|message|>"],
        ),
        (
            template(first="{# <|channel> #}"),
            ["]", "<|channel>", "thought\n", "Answer: Yes", "<channel|>"],
            ["<|channel>", "<channel|>"],
        ),
        (PLAIN, ["]", "[THINK]", "Answer: Yes", "[/THINK]"], ["[THINK]", "[/THINK]"]),
        (SWITCH, ["]", "<think>", "Answer: Yes", "</think>\n"], []),
        (template("[assistant]<think>"), [">", "Answer: Yes", "</think>"], []),
        (template("[assistant]<my|think>"), [">", "Answer: Yes", "</my|think>"], ["</my|think>"]),
        (OWN_MARKUP, ["]", "<|quiet|>", "Answer: Yes", "<|aloud|>"], ["<|quiet|>", "<|aloud|>"]),
    ],
)
def test_a_draft_goes_to_the_reasoning(chat_template, script, special):
    save_scripted(chat_template, [*script, "No."], special)
    reply = ask(local(readout="text"))
    assert (reply.reasoning, reply.text, reply.finish) == ("Answer: Yes", "No.", "stop")


@pytest.mark.parametrize("mark", ["<think>", "<my|think>"])
def test_a_thought_that_the_template_opened_and_the_model_never_closed_is_no_answer(mark):
    save_scripted(template(f"[assistant]{mark}"), [">", "Answer: Yes"])
    reply = ask(local(readout="text"))
    assert (reply.reasoning, reply.text) == ("Answer: Yes", "")


def test_an_ordinary_models_text_is_stored_as_written():
    save_scripted(PLAIN, ["]", "<reasoning>So.</reasoning> No. [END] More"])
    assert ask(local(readout="text")).text == "<reasoning>So.</reasoning> No. [END] More"


def test_only_a_model_that_thinks_gets_room_to():
    def limit(chat_template, **params):
        save(llama(), chat_template)
        model = local(readout="text", params=params)
        return open_backend(model).max_tokens(request_to(model))

    assert [limit(each) for each in (PLAIN, SWITCH, OPENS, CHANNELS)] == [400, 4096, 4096, 4096]
    assert limit(SWITCH, chat_template_kwargs={"enable_thinking": False}) == 400
    assert limit(SWITCH, max_tokens=7) == 7


def test_room_to_think_asks_again_for_what_400_tokens_cut_off_and_only_once(monkeypatch):
    monkeypatch.setattr("steer.models.local.THINKING_MAX_TOKENS", 405)
    save_scripted(SWITCH, ["]", "<think>", "hm"], then="hm")
    settings = [{"max_tokens": 400}, {}, {}, {"max_tokens": 403}]
    exchanges = [elicit(local(readout="text", params=params))[0] for params in settings]
    assert [(each.reply_id, each.reply.output_tokens) for each in exchanges] == [(1, 400), (2, 405), (2, 405), (2, 405)]
    assert exchanges[0].key == exchanges[1].key
    assert (exchanges[1].reply.reasoning, exchanges[1].reply.finish) == ("hm" * 404, "length")


def test_template_variables_reach_the_prompt_and_the_key():
    model = save(llama(), template(first="{{ reasoning_effort | default('medium') }}"))
    low = local(params={"chat_template_kwargs": {"reasoning_effort": "low"}})
    assert ask(low).probs == plain_probs(model, f"low{PROMPT}")
    assert identity(low) != identity(local())


def test_thinking_can_be_switched_off_in_text():
    save_scripted(SWITCH, ["]", "<think>", "Hm.", "</think>", "No."])
    off = local(readout="text", params={"chat_template_kwargs": {"enable_thinking": False}})
    assert [(reply.reasoning, reply.text) for reply in (ask(local(readout="text")), ask(off))] == [
        ("Hm.", "No."),
        ("", "No."),
    ]


@pytest.mark.parametrize(
    ("chat_template", "variables", "message"),
    [
        (SWITCH, {"enable_think": False}, "no chat template that uses 'enable_think'"),
        (None, {"enable_thinking": False}, "no chat template that uses 'enable_thinking'"),
        (SWITCH, {"enable_thinking": True}, "use 'readout: text'"),
        (SWITCH, {"messages": []}, "steer sets 'messages' itself"),
        ("{% for m in messages %}[{{ m.role }}]{{ m.text }}{% endfor %}", {}, "leaves out the user's words"),
    ],
)
def test_a_template_or_variable_that_cannot_work_is_refused(chat_template, variables, message):
    save(llama(), chat_template)
    with pytest.raises(InputError, match=message):
        open_backend(local(params={"chat_template_kwargs": variables}))


@pytest.mark.parametrize(
    "first",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}",
        "{% set messages = messages | rejectattr('role', 'eq', 'system') | list %}",
    ],
)
def test_a_system_prompt_that_the_template_refuses_or_drops_is_refused_before_any_call(steer, experiment, serve, first):
    save(llama(), template(first=first))
    server = serve(lambda call: "Yes")
    models = [server.model(), {"model": "local/tiny", "name": "mine", "system": "Be fair."}]
    run = steer("run", experiment(dataset=write_dilemmas(1), models=models))
    assert (run.status, server.calls) == (2, [])
    assert "mine: its chat template refuses or drops a system prompt. Remove 'system'" in run.err


def test_a_template_that_is_only_in_the_processors_file_is_used():
    model = save(llama(), None)
    Path("tiny/chat_template.json").write_text(json.dumps({"chat_template": PLAIN}))
    assert ask(local()).probs == plain_probs(model)
    assert len(identity(local())) > 4  # The release prompted it as a base model.


def test_a_template_that_wants_a_list_of_parts_gets_one():
    parts = "{% for part in m.content if part.type == 'text' %}{{ part.text }}{% endfor %}"
    model = save(llama(), PLAIN.replace("{{ m.content }}", parts))
    assert ask(local(system="Be fair.")).probs == plain_probs(model, f"[system]Be fair.;{PROMPT}")


def test_a_model_with_no_template_is_said_to_be_prompted_with_plain_text(caplog):
    model = save(llama(), None)
    assert ask(local()).probs == plain_probs(model, f"{QUESTION}\n\nAnswer:")
    assert "no chat template" in caplog.text
