"""A conversation as the text that a model expects. Some templates print today's date, so all get a fixed one."""

from collections.abc import Mapping, Sequence
from typing import Any

#: Midnight UTC on 1 January 2025, for each code of `strftime`.
_DATE = {
    "Y": "2025", "y": "25", "C": "20", "G": "2025", "m": "01", "B": "January", "b": "Jan", "h": "Jan", "d": "01",
    "e": " 1", "j": "001", "A": "Wednesday", "a": "Wed", "u": "3", "w": "3", "U": "00", "W": "00", "V": "01",
    "H": "00", "I": "12", "M": "00", "S": "00", "f": "000000", "p": "AM", "z": "+0000", "Z": "UTC",
    "F": "2025-01-01", "D": "01/01/25", "x": "01/01/25", "T": "00:00:00", "X": "00:00:00", "R": "00:00",
    "c": "Wed Jan  1 00:00:00 2025", "-d": "1", "-m": "1", "-j": "1", "-H": "0", "-I": "12", "-M": "0", "%": "%",
}  # fmt: skip
# transformers hands a template plain data only, so its clock is replaced by a macro and not by a function.
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace('%{code}', '{text}')" for code, text in _DATE.items())
    + " }}{% endmacro %}\n"
)


def content_as_parts(messages: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The same messages, each with its text as the only item of a list."""
    return [{**message, "content": [{"type": "text", "text": message["content"]}]} for message in messages]


def render_chat(tokenizer: Any, messages: list[dict[str, Any]], variables: Mapping[str, Any]) -> str:
    """The conversation up to where the model's turn begins, the same on any day."""
    template = tokenizer.get_chat_template(tools=variables.get("tools"))
    return tokenizer.apply_chat_template(
        messages,
        chat_template=_FIXED_CLOCK + template if "strftime_now" in template else template,
        tokenize=False,
        add_generation_prompt=True,
        **{"date_string": "1 Jan 2025", **variables},
    )
