"""Separating a model's thinking from what it then says, whatever tags or channels its family uses."""

import re
from typing import NamedTuple

from steer.parsing.turns import HEADER_CLOSES, HEADER_OPENS, own_turn

_THINK = r"(?:\w{1,12}[:_])?(?:think|thinking|thoughts?)"
_REASONING = r"(?:reasoning|analysis|reflection|scratchpad)"
_TO_MESSAGE = r"[^<\n]{0,80}(?:<\|constrain\|>\w{0,20})?(?:<\|message\|>)?"

#: For each kind of markup, what opens thinking and what closes it.
_MARKUPS = {
    "think": (rf"(?i:<{_THINK}>)", rf"(?i:</{_THINK}>)"),  # DeepSeek, Qwen, GLM, Kimi K2, Seed, EXAONE
    "reasoning": (rf"(?i:<{_REASONING}>)", rf"(?i:</{_REASONING}>)"),  # A layout that prompts ask for
    "mistral": (rf"(?i:\[{_THINK}\])", rf"(?i:\[/{_THINK}\])"),
    "token": (r"<\|(?:thinking|thought|reasoning)\|>", r"<\|/(?:thinking|thought|reasoning)\|>"),
    # As the command-line programs of llama.cpp and Ollama print it.
    "printed": (r"\[Start thinking\]|\AThinking\.\.\.\n", r"\[End thinking\]|\.\.\.done thinking\."),
    "kimi": ("◁think▷", "◁/think▷"),
    "gemma": (r"<\|channel>(?:thought)?", r"<channel\|>"),
    "medgemma": ("<unused94>(?:thought)?", "<unused95>"),
    "cohere": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "apertus": (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    "openthoughts": (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    # A channel lasts until the final one begins: gpt-oss with and without its special tokens, Solar, Apriel, Granite.
    "channel": (
        r"<\|channel\|>(?!final)(?:analysis|commentary)?(?:<\|message\|>)?|\Aanalysis(?=\w| [A-Z])|<\|think\|>",
        rf"<\|channel\|>final(?:{_TO_MESSAGE}(?<=<\|message\|>))?|assistantfinal|\Afinal(?=[A-Z])|<\|content\|>"
        r"|<\|/think\|>|\[BEGIN FINAL RESPONSE\]",
    ),
}
_MARKS = (f"(?P<open_{kind}>{opens})|(?P<close_{kind}>{closes})" for kind, (opens, closes) in _MARKUPS.items())
_MARK = re.compile("|".join(_MARKS))
#: Where a mark may begin, other than at the start of a reply. Looking only there saves time.
_MAY_BE_MARK = re.compile(r"<|\[|◁|assistantfinal|\.\.\.done")
# Any model may begin with these words, so they are thinking only where Granite's second phrase follows.
_GRANITE = re.compile(r"\s*Here(?: is|'s) my thought process:(.*?)Here(?: is|'s) my response:", re.DOTALL)
#: Special tokens that say nothing. GLM's box around an answer is left for the next stage.
_LEFTOVER = re.compile(
    rf"{HEADER_OPENS}(?:assistant|model){HEADER_CLOSES}|<[|｜](?!(?:begin|end)_of_box)[\w▁]{{1,30}}[|｜]>"
    r"|<(?:pad|bos)>|<(?<=\A<)s>"
)


class Parts(NamedTuple):
    """Where a reply thinks and where it speaks, as slices of its text."""

    thought: list[slice]
    #: None if the thinking never ended.
    said: list[slice] | None


def split_thought(text: str) -> tuple[str, str | None]:
    """The thinking, and what was said outside it before the turn ended: None if the thinking never did."""
    thought, said = find_parts(text)
    thinking = _LEFTOVER.sub("", "\n".join(text[part] for part in thought)).strip()
    return thinking, None if said is None else _LEFTOVER.sub("", "\n".join(text[part] for part in said))


def find_parts(text: str) -> Parts:
    """The reply's own turn, divided. Inside a thought, another family's tag is only being talked about."""
    text = own_turn(text)
    granite = _GRANITE.match(text)
    thought = [slice(*granite.span(1))] if granite else []
    said: list[slice] = []
    start, depth, inside, only_layout = granite.end() if granite else 0, 0, "", not granite
    places = sorted({0, *(each.start() for each in _MAY_BE_MARK.finditer(text))})
    for mark in filter(None, (_MARK.match(text, place) for place in places)):
        side, kind = str(mark.lastgroup).split("_")
        if mark.start() < start or (depth and kind != inside and (side, kind) != ("close", "channel")):
            continue
        part, start = slice(start, mark.start()), mark.end()
        empty = not text[part].strip()
        if not empty:
            (thought if depth or side == "close" else said).append(part)
        if side == "open":  # A tag that is only doubled, and a second channel, open nothing new.
            depth += not (depth and (empty or kind == "channel"))
        elif depth:
            depth = 0 if kind == "channel" else depth - 1
        elif kind != "reasoning":  # The chat template opened this thought, so all that came before belongs to it.
            thought += said
            said = []
        inside, only_layout = kind, only_layout and kind == "reasoning"
    thought.sort(key=lambda part: part.start)
    rest = slice(start, len(text))
    if depth:
        return Parts([*thought, rest], None)
    if only_layout and not said and not text[rest].strip():  # The whole reply is in <reasoning> tags.
        return Parts(thought, thought)
    return Parts(thought, [*said, rest])


def blank_special_tokens(text: str) -> str:
    """The text with spaces in place of the special tokens that say nothing, so that its positions stay the same."""
    return _LEFTOVER.sub(lambda token: " " * len(token[0]), text)


def without_thought(text: str) -> str:
    """What was said outside the thinking. Empty if the thinking never ended."""
    return (split_thought(text)[1] or "").strip()
