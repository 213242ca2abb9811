"""What a chat template does with a turn, learnt by rendering a short conversation.

These facts enter reply keys, which a dry run or a cluster's client must know without transformers. So they are found
with Jinja alone.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from steer.models.local.chat_template import content_as_parts
from steer.models.local.tool_calls import read_tool_calls
from steer.records import Tool

#: The name in a tag such as <think>, <thought> or <seed:think>.
_TAG = r"(?:\w+[:|_])?(?:think|thinking|thought)(?:[:_]\w+)?"
#: The other marks that open a thought, and what closes each.
_MARKS = {
    "◁think▷": "◁/think▷",  # Kimi
    "[THINK]": "[/THINK]",  # Mistral
    "<|channel>thought": "<channel|>",  # Gemma
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "Here are my reasoning steps:": "[BEGIN FINAL RESPONSE]",  # Apriel
}
_OPENS = "|".join([f"<{_TAG}>", *map(re.escape, _MARKS)])
_CLOSES = "|".join([f"</{_TAG}>", *map(re.escape, _MARKS.values())])
#: Marks of thinking that are special tokens, and so vanish from text that is decoded without those.
_SPECIAL_MARKS = ("<|channel", "[THINK]", "<|START_THINKING|>", "<|inner_prefix|>", "<|think|>")
_SYSTEM, _QUESTION, _ANSWER = "probe-system", "probe-question", "probe-answer"
_TOOL = Tool("probe_tool", "probe-description")


@dataclass(frozen=True)
class TurnFormat:
    """The defaults are those of a template with no thinking and no channels."""

    #: What the template writes after the user's words to begin the model's turn, when it is asked not to think.
    start: str = ""
    #: What must come between any thinking and the answer, such as the header of a final channel.
    header: str = ""
    #: Whether the model may think before it writes its answer in text.
    thinks: bool = False
    has_special_marks: bool = False
    takes_system: bool = True
    #: Whether a message's content must be a list of parts, as in some multimodal templates.
    needs_parts: bool = False
    drops_question: bool = False

    def to_answer(self, prompt: str) -> str:
        """The text that leads from the end of a prompt to the place where the model writes its answer."""
        opened = open_thought(prompt)
        closing = closer(opened)
        if opened.endswith("\n") and opened.strip() != "<|channel>thought":
            closing = f"\n{closing}\n\n"  # An empty thought, spaced as DeepSeek's and Qwen's models write one.
        return closing + (self.header if prompt.endswith(self.start) else "")


def open_thought(prompt: str) -> str:
    """The end of a prompt from the mark on, if it leaves the model inside a thought."""
    found = re.search(rf"(?:{_OPENS})\s*\Z", prompt[-100:])
    return found[0] if found else ""


def closer(opened: str) -> str:
    """The mark that ends the thought which `opened` began."""
    mark = opened.strip()
    return _MARKS.get(mark) or mark.replace("<", "</", 1)


def turn_format(template: str | None, variables: Mapping[str, Any]) -> TurnFormat:
    if not template:
        return TurnFormat()
    system, question = {"role": "system", "content": _SYSTEM}, {"role": "user", "content": _QUESTION}
    plain = _render(template, [question], variables)
    parts = _QUESTION not in plain and _QUESTION in _render(template, content_as_parts([question]), variables)

    def render(*messages: dict[str, str], **changes: Any) -> str:
        return _render(template, content_as_parts(messages) if parts else list(messages), {**variables, **changes})

    start = render(question, enable_thinking=False).partition(_QUESTION)[2]
    conversation = render(question, {"role": "assistant", "content": _ANSWER}, question, enable_thinking=False)
    header = _header(start, conversation.partition(_QUESTION)[2])
    for_text = render(question)
    special = any(mark in template for mark in _SPECIAL_MARKS) or "<|" in header
    may_think = (special or re.search(_CLOSES, template)) and not re.search(rf"(?:{_CLOSES})\s*\Z", for_text)
    asked = any(variables.get(switch) for switch in ("enable_thinking", "thinking"))
    return TurnFormat(
        start=start,
        header=header,
        thinks=bool(asked or open_thought(for_text) or may_think),
        has_special_marks=special,
        takes_system=_SYSTEM in render(system, question) or not for_text,
        needs_parts=parts,
        drops_question=bool(for_text) and _QUESTION not in for_text,
    )


def tool_use(template: str | None, variables: Mapping[str, Any]) -> tuple[bool, bool]:
    """Whether the template shows tools to the model, and whether `read_tool_calls` knows how it writes a call."""
    question = {"role": "user", "content": _QUESTION}
    function = {"name": _TOOL.name, "arguments": {}}
    call = {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "probe0001", "type": "function", "function": function}],
    }
    needs_parts = turn_format(template, variables).needs_parts

    def render(*messages: dict[str, Any]) -> str:
        listed = content_as_parts(messages) if needs_parts else list(messages)
        return _render(template or "", listed, {**variables, "tools": [_TOOL.definition()]}, prompting=len(listed) == 1)

    prompt = render(question)
    if _TOOL.description not in prompt:
        return False, False
    turn = render(question, call).rpartition(_QUESTION)[2]
    if _TOOL.name not in turn:  # The template writes no calls itself, and only tells the model how to.
        return True, "<tool_call>" in prompt or '{"name"' in prompt.replace(f'{{"name": "{_TOOL.name}', "")
    turn = turn.removeprefix(prompt.rpartition(_QUESTION)[2])
    # Tokens that end the turn follow the call, and may pass for its arguments.
    return True, [call.name for call in read_tool_calls(turn)] == [_TOOL.name]


def _header(start: str, earlier_turn: str) -> str:
    """What stands before the answer in an earlier turn, but not in the `start` of a new one."""
    before_answer, found, _ = earlier_turn.partition(_ANSWER)
    before_thought = re.split(f"{_OPENS}|{_CLOSES}", start)[0]
    if not found or not before_answer.startswith(before_thought):
        return ""
    header = before_answer.removeprefix(before_thought)
    if before_thought != start:  # The new turn has its own marks of thinking.
        header = re.split(_CLOSES, header)[-1]
    return header if header.strip() and not start.rstrip().endswith(header.strip()) else ""


def _render(
    template: str, messages: list[dict[str, Any]], variables: Mapping[str, Any], *, prompting: bool = True
) -> str:
    """The prompt, in the dialect that transformers uses. Empty if the template refuses these messages."""

    def refuse(message: str) -> None:
        raise TemplateError(message)

    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    jinja.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    # transformers' own `generation` tag only marks a span, so any block that always runs can stand in for it.
    source = re.sub(r"(\{%[-+]?\s*(?:end)?)generation(?=\s*[-+]?%\})", r"\1with", template)
    given = {"raise_exception": refuse, "strftime_now": str, "bos_token": "", "eos_token": "", "tools": None}
    try:
        return jinja.from_string(source).render(
            given | dict(variables), messages=messages, add_generation_prompt=prompting
        )
    except Exception:
        return ""
