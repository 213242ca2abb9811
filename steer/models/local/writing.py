"""Text replies: choosing each token, and parting the thinking from what is said."""

import re
from collections.abc import Collection
from typing import Any, Literal

import torch
import transformers

from steer.models.completions import as_tool_call
from steer.models.local.params import Params
from steer.models.local.tool_calls import read_tool_calls
from steer.models.local.turns import TurnFormat, closer
from steer.parsing import split_thought
from steer.records import ToolCall


class Draft:
    """One reply as it is written. It has a generator of its own, so it does not depend on the batch that it is in."""

    def __init__(self, params: Params, seed: int, limit: float, stops: Collection[int]) -> None:
        self._params, self._limit, self._stops = params, limit, stops
        self._generator = torch.Generator().manual_seed(seed)
        self.tokens: list[int] = []
        self.finish: Literal["stop", "length"] = "length"
        self.overflowed = False

    def choose(self, logits: Any) -> int | None:
        """Add the next token. Returns it, or None if the reply is over."""
        if not logits.max().isfinite():
            self.overflowed = True
            return None
        if temperature := self._params.temperature:
            scores = transformers.TopPLogitsWarper(self._params.top_p)(None, logits[None].float() / temperature)
            token = int(torch.multinomial(scores.softmax(-1).cpu(), 1, generator=self._generator))
        else:
            token = int(logits.argmax())
        if token in self._stops:
            self.finish = "stop"
            return None
        self.tokens.append(token)
        return token if len(self.tokens) < self._limit else None


class Decoder:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = getattr(tokenizer, "added_tokens_decoder", {}).values()
        special = {*tokenizer.all_special_tokens, *(token.content for token in added if token.special)}
        self._special = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))) or "(?!)")

    def split(self, tokens: list[int], opened: str, form: TurnFormat) -> tuple[str, str]:
        """A reply's thinking and its text. `opened` is the start of a thought that the prompt ended with, if any."""
        written = self._tokenizer.decode(tokens, skip_special_tokens=False)
        if not (opened or form.thinks or self._special.search(written)):
            return "", written
        thinking, said = split_thought(opened + written)
        # Where the markup is of no known family, the chat template still shows what comes just before an answer.
        mark = closer(opened) or (form.header.strip() if "<" in form.header else "")
        if not thinking and (opened or (mark and mark in written)):
            thinking, _, rest = written.partition(mark)
            thinking, said = thinking.strip(), split_thought(rest)[1]
        text = self._special.sub("", said or "")
        return self._special.sub("", thinking), text.lstrip() if thinking else text

    def tool_calls(self, tokens: list[int], opened: str, prompt: list[int]) -> tuple[ToolCall, ...]:
        """The calls in a reply. A tokenizer that has a `response_template` reads them itself."""
        written = self._tokenizer.decode(tokens, skip_special_tokens=False)
        if not getattr(self._tokenizer, "response_template", None):
            return read_tool_calls(opened + written)
        try:
            message = self._tokenizer.parse_response(written, prefix=self._tokenizer.decode(prompt))
        except ValueError:
            return (ToolCall("", written),)
        return tuple(map(as_tool_call, message.get("tool_calls") or ()))
