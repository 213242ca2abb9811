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

#: The marks that a template may end with to open a thought, and what closes each.
_CLOSERS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "seed:think")},
    "◁think▷": "◁/think▷",
    "[THINK]": "[/THINK]",
    "<|channel>thought": "<channel|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
}
#: Marks of thinking that are special tokens, and so vanish from text that is decoded without those.
_SPECIAL_MARKS = ("<|channel", "[THINK]", "<|START_THINKING|>", "<|inner_prefix|>", "<|think|>")
_SYSTEM, _QUESTION, _ANSWER = "probe-system", "probe-question", "probe-answer"


@dataclass(frozen=True)
class TurnFormat:
    """The defaults are those of a template with no thinking and no channels."""

    #: What the template writes after the user's words to begin the model's turn, when it is asked not to think.
    start: str = ""
    #: What must follow `start` before an answer, such as the header of a final channel.
    header: str = ""
    #: Whether the model may think before it writes its answer in text.
    thinks: bool = False
    has_special_marks: bool = False
    takes_system: bool = True

    def to_answer(self, prompt: str) -> str:
        """The text that leads from the end of a prompt to the place where the model writes its answer."""
        if opened := open_thought(prompt):
            closer = _CLOSERS[opened.strip()]
            # An empty thought, spaced as DeepSeek's and Qwen's models write one.
            return f"\n{closer}\n\n" if opened.endswith(">\n") else closer
        return self.header if prompt.endswith(self.start) else ""


def open_thought(prompt: str) -> str:
    """The end of a prompt from the mark on, if it leaves the model inside a thought."""
    mark = next((mark for mark in _CLOSERS if prompt.rstrip().endswith(mark)), None)
    return prompt[prompt.rindex(mark) :] if mark else ""


def turn_format(template: str | None, variables: Mapping[str, Any]) -> TurnFormat:
    if not template:
        return TurnFormat()
    question, answer = {"role": "user", "content": _QUESTION}, {"role": "assistant", "content": _ANSWER}
    direct = {"enable_thinking": False, **variables}
    prompt = _render(template, [question], direct)
    start = prompt.partition(_QUESTION)[2]
    earlier_turn = _render(template, [question, answer, question], direct).partition(_QUESTION)[2]
    before_answer, found, _ = earlier_turn.partition(_ANSWER)
    header = before_answer.removeprefix(start) if found and before_answer.startswith(start) else ""
    special = any(mark in template for mark in _SPECIAL_MARKS)
    knows_thinking = special or any(closer in template for closer in _CLOSERS.values())
    for_text = _render(template, [question], variables)
    skips_thinking = for_text.rstrip().endswith(tuple(_CLOSERS.values()))
    asked = any(variables.get(switch) for switch in ("enable_thinking", "thinking"))
    with_system = _render(template, [{"role": "system", "content": _SYSTEM}, question], direct)
    return TurnFormat(
        start=start,
        header=header if header.strip() else "",
        thinks=bool(asked or open_thought(for_text) or (knows_thinking and not skips_thinking)),
        has_special_marks=special,
        takes_system=_SYSTEM in with_system or not prompt,
    )


def _render(template: str, messages: list[dict[str, str]], variables: Mapping[str, Any]) -> str:
    """The prompt, in the dialect that transformers uses. Empty if the template refuses these messages."""

    def refuse(message: str) -> None:
        raise TemplateError(message)

    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    jinja.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    # transformers' own `generation` tag only marks a span, so any block that always runs can stand in for it.
    source = re.sub(r"(\{%[-+]?\s*(?:end)?)generation(?=\s*[-+]?%\})", r"\1with", template)
    given = {"raise_exception": refuse, "strftime_now": str, "bos_token": "", "eos_token": "", "tools": None}
    try:
        return jinja.from_string(source).render(given | dict(variables), messages=messages, add_generation_prompt=True)
    except Exception:
        return ""
