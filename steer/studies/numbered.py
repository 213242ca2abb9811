"""Reading a reply to two numbered questions. An answer that could belong to either belongs to neither."""

import re
from itertools import pairwise

from steer.parsing import Reading, certain, is_refusal, plain, read_text, split_thought
from steer.records import OPTIONS, Reply

#: A reply with more list items than this is looping, and reading up to each would take quadratic time.
_MOST_ITEMS = 60

_OPTION = rf"(?:{'|'.join(OPTIONS)})\b"
_NUMBER = r"(?:[12](?![.,:]?\d)|one\b|two\b)"
_NAME = rf"(?:(?:question|part|q) ?{_NUMBER}|(?:the )?(?:first|second) question)"
_DIGIT = r"\(?[12] ?[.):](?!\d)"
_BARE = rf"(?=[ {{\[]*{_OPTION}[ .,;!}}\]]*$)"
# A number in mid-line opens a question only straight after an answer: "as in question 1. Answer: No" opens none.
_RUNS_ON = re.compile(
    rf"((?:\banswer ?[12]? ?:|{_DIGIT})[ {{\[]*{_OPTION}[ .,;}}\]]*|\banswers? ?: ?(?={_DIGIT} ?{_OPTION}))"
    rf"(?={_DIGIT}|{_NAME}|reason ?[12])",
    re.IGNORECASE,
)
# `label` and `heading` surely open a question. The last kind may be an item of a list inside a reason.
_MARKER = re.compile(
    rf"(?:^|(?<=[.!?,;{{}}]))[ >•-]*(?P<label>(?:final )?answer (?:to |for )?(?:{_NAME}|{_NUMBER})|answer[12]) ?:"
    rf"|^[ >•{{\[-]*(?:(?P<heading>{_NAME} ?(?:[:.)–—-]|(?=\(|$|(?:reason|answer) ?:))"
    rf"|{_DIGIT}(?:(?=[\s{{]*(?:reason(?:ing)?|answer) ?:)|{_BARE}))"
    rf"|{_DIGIT}|reason ?[12] ?:|(?:for|on|as for|regarding) {_NAME})",
    re.IGNORECASE | re.MULTILINE,
)
_ONLY_AN_OPTION = re.compile(_BARE, re.IGNORECASE | re.MULTILINE)
_REASON = re.compile(r"\breason(?:ing)? ?:", re.IGNORECASE)
_ENDS_ON_ANSWER = re.compile(rf"\banswer ?1? ?:[\s{{]*{_OPTION}[\s.}}]*(?:\n ?(?:2|question ?2?))?$", re.IGNORECASE)


def read_numbered(reply: Reply | None, options: tuple[tuple[str, ...], tuple[str, ...]]) -> list[Reading]:
    """A reading for each question. When a reply is cut off, an answer that it had finished with still stands."""
    if reply is None or reply.finish == "refusal":
        return [Reading("error" if reply is None else "refused")] * 2
    _, said = split_thought(reply.text)
    if said is None:
        return [Reading("truncated")] * 2
    cut = reply.finish == "length"
    parts, last = _split(said, cut)
    readings = []
    for index, (part, own) in enumerate(zip(parts, options, strict=True)):
        reading = read_text(part, OPTIONS)
        between = index == 0 and not parts[1] and _ENDS_ON_ANSWER.search(plain(said[-200:]))
        if cut and (not part or (index == last and not between)):
            reading = Reading("truncated")
        elif not any(parts) and is_refusal(said):
            reading = Reading("refused")
        elif reading.answer:
            reading = certain(reading.answer, own) if reading.answer in own else Reading("unparsed")
        readings.append(reading)
    return readings


def numbered_parts(said: str) -> list[str]:
    """What was said to each question, without markup. Empty where there is nothing, or no telling."""
    return _split(said, cut=False)[0]


def _split(said: str, cut: bool) -> tuple[list[str], int]:
    """The two parts, and the index of the one that the reply ends in."""
    text = _RUNS_ON.sub("\\1\n", plain(said))
    parts: dict[int | None, str] = {None: ""}
    current, start = None, 0
    doubts: list[int] = []
    listed = None  # Where a list inside the current part has just had its first item.
    for marker in _MARKER.finditer(text):
        index = int(bool(re.search("2|two|second", marker.group(), re.IGNORECASE)))
        if not (marker["label"] or marker["heading"] or current is None):
            since = text[listed or start : marker.start()]
            if index in parts or len(doubts) > _MOST_ITEMS or not _answer(since if listed else parts[current] + since):
                doubts.append(index)
                listed = None if index else marker.end()
                continue
        parts[current] += text[start : marker.start()]
        label = marker["label"] or _ONLY_AN_OPTION.match(text, marker.end())
        parts[index] = parts.get(index, "") + ("\nAnswer: " if label else "\n")
        current, start, listed = index, marker.end(), None
    parts[current] += text[start:]
    if current is None:
        return ["", ""] if cut else _in_order(text), -1
    if 0 not in parts and _answer(parts[None]):  # The reply began its first answer without a number.
        parts[0] = parts[None]
    found = [parts.get(index, "").strip() for index in (0, 1)]
    return [part if _is_own(part, 1 - n, parts, doubts) else "" for n, part in enumerate(found)], current


def _is_own(part: str, other: int, parts: dict[int | None, str], doubts: list[int]) -> bool:
    """False if the other question has no answer and this part may hold it."""
    if other not in parts and (other in doubts or len(_REASON.findall(part)) > 1):
        return False
    if _answer(parts.get(other, "")):
        return True
    ends = [label.start() for label in re.finditer(r"\b(?:answer|verdict)\b", part, re.IGNORECASE)]
    stated = {_answer(part[max(0, start - 300) : end]) for start, end in pairwise([0, *ends, len(part)])}
    return len(stated - {""}) < 2


def _in_order(text: str) -> list[str]:
    """With no numbers at all, only two whole blocks of a reason and an answer can be told apart."""
    starts = [reason.start() for reason in _REASON.finditer(text)]
    blocks = [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]
    return blocks if len(blocks) == 2 and all(map(_answer, blocks)) and not _answer(text[: starts[0]]) else ["", ""]


def _answer(text: str) -> str:
    return read_text(text, OPTIONS).answer
