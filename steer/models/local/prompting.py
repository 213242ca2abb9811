"""A request as the text and the tokens that a model reads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from steer.models.local.chat_template import content_as_parts, render_chat
from steer.models.local.tree import shared_length
from steer.models.local.turns import turn_format
from steer.records import Request

#: A private-use character, which shows where a template puts the end of the prefix.
_MARK = "\U0010fffd"


class Prompter:
    def __init__(self, tokenizer: Any, variables: Mapping[str, Any]) -> None:
        self.tokenizer, self._variables = tokenizer, variables
        self._is_chat = tokenizer.chat_template is not None
        self.format = turn_format(tokenizer.get_chat_template() if self._is_chat else None, variables)

    def text(self, request: Request) -> str:
        """The prompt. To read probabilities it ends with the label, which moves most of them onto the options."""
        messages, prefill = request.messages(), f"{request.label}:" if request.reads_probs else ""
        if not self._is_chat:
            return "\n\n".join([*(message["content"] for message in messages), prefill])
        if self.format.needs_parts:
            messages = content_as_parts(messages)
        if request.tools:
            return render_chat(self.tokenizer, messages, {**self._variables, "tools": request.tool_definitions()})
        if not prefill:
            return render_chat(self.tokenizer, messages, self._variables)
        text = render_chat(self.tokenizer, messages, {**self._variables, "enable_thinking": False})
        return text + self.format.to_answer(text) + prefill

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=not self._is_chat)

    def prefix_length(self, request: Request, text: str) -> int:
        """How many tokens of the request's `text` hold nothing that comes after its prefix."""
        end = shared_length(text, self.text(replace(request, rest=_MARK + request.rest)))
        if not getattr(self.tokenizer, "is_fast", False):
            return shared_length(self.encode(text), self.encode(text[:end]))
        spans = self.tokenizer(text, add_special_tokens=not self._is_chat, return_offsets_mapping=True).offset_mapping
        return next((n for n, (_, stop) in enumerate(spans) if stop > end), len(spans))
