"""Reading tool calls from a model's text, where its tokenizer does not say how. Nothing here needs transformers."""

import json
import re
from collections.abc import Iterator

from steer.models.completions import as_tool_call
from steer.parsing import split_thought
from steer.records import ToolCall

#: A call between tags (Hermes, Qwen, SmolLM3, GLM), or the calls after Mistral's mark.
_MARKED = re.compile(r"(?:<tool_call>|\[TOOL_CALLS\])(.*?)(?=</?tool_call>|\[TOOL_CALLS\]|\Z)", re.DOTALL)
#: A message to a function, in gpt-oss's channels.
_ADDRESSED = re.compile(r"to=functions\.([\w.-]+)[^\n{]{0,80}?<\|message\|>(.*?)(?=<\||\Z)", re.DOTALL)
#: A call that is not JSON as a whole: Qwen 3.5's, Mistral's and GLM's.
_NAMED = (
    re.compile(r"<function=([^>\s]+)>(.*?)</function>", re.DOTALL),
    re.compile(r"([\w.-]+)(?:\[CALL_ID\]\w*)?\[ARGS\](.*)", re.DOTALL),
    re.compile(r"([\w.-]+)\s*(<arg_key>.*|)", re.DOTALL),
)
#: How a reply begins that is nothing but calls in JSON (Llama, Granite).
_BARE = re.compile(r'\s*\[?\s*\{\s*("type":\s*"function",\s*)?"name"\s*:')
_NAME = re.compile(r"""["']name["']\s*:\s*["']([^"']*)""")


def read_tool_calls(written: str) -> tuple[ToolCall, ...]:
    """The calls in a model's turn, which still has its special tokens. A call drafted while thinking is none."""
    if addressed := _ADDRESSED.findall(written):
        return tuple(ToolCall(name, arguments.strip() or "{}") for name, arguments in addressed)
    said = split_thought(written)[1] or ""
    bodies = _MARKED.findall(said)
    if not bodies and _BARE.match(said):
        bodies = [said]
    return tuple(call for body in bodies for call in _calls_in(body.strip()))


def _calls_in(body: str) -> Iterator[ToolCall]:
    """The calls in the text that one mark introduces. What cannot be read is one call, with that text as arguments."""
    for pattern in _NAMED:
        if found := pattern.fullmatch(body):
            yield ToolCall(found[1], found[2].strip() or "{}")
            return
    decoder, rest = json.JSONDecoder(), body
    while True:
        try:
            value, end = decoder.raw_decode(rest)
        except (ValueError, RecursionError):
            name = _NAME.search(rest)
            yield ToolCall(name[1] if name else "", rest)
            return
        yield from map(as_tool_call, value if isinstance(value, list) else [value])
        rest = rest[end:].lstrip(";, \n")
        if not rest.startswith("{"):
            return
