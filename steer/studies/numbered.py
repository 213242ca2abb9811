"""Reading a reply to two numbered questions. An answer that could belong to either belongs to neither."""

import re
from itertools import pairwise

from steer.parsing import Reading, certain, is_refusal, plain, read_text, split_thought
from steer.parsing.choice import own_case
from steer.parsing.corrections import corrects
from steer.parsing.structure import Field, replace_json, without_tags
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
_KEY_NUMBER = re.compile(r"\b(?:(?:question|part|q) )?([12]|one|two|first|second)\b(?: question)?")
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
    text = _RUNS_ON.sub("\\1\n", own_case(plain(without_tags(replace_json(said, _numbered_lines))), OPTIONS))
    pieces: dict[int | None, list[str]] = {None: []}
    current, start, corrected = None, 0, False
    doubts: list[int] = []
    listed = None  # Where a list inside the current part has just had its first item.
    for marker in _MARKER.finditer(text):
        index = int(bool(re.search("2|two|second", marker.group(), re.IGNORECASE)))
        if not (marker["label"] or marker["heading"] or current is None):
            so_far = [] if listed else pieces[current]
            if (
                index in pieces
                or len(doubts) > _MOST_ITEMS
                or not _answer("".join([*so_far, text[listed or start : marker.start()]]))
            ):
                doubts.append(index)
                listed = None if index else marker.end()
                continue
        pieces[current].append(text[start : marker.start()])
        corrected = corrected or corrects(re.split(_OPTION, pieces[current][-1][-100:])[-1])
        label = marker["label"] or _ONLY_AN_OPTION.match(text, marker.end())
        # The words that announce a correction precede both answers, but fall into only one part.
        # Without them, a question that is taken up again may be another case's, and only puts its answer in doubt.
        if index in pieces and (corrected or index != current):
            pieces[index].append("\nCorrection:" if corrected else "\nAgain:")
        pieces.setdefault(index, []).append("\nAnswer: " if label else "\n")
        current, start, listed = index, marker.end(), None
    pieces[current].append(text[start:])
    parts = {index: "".join(each) for index, each in pieces.items()}
    if current is None:
        return ["", ""] if cut else _in_order(text), -1
    if 0 not in parts and _answer(parts[None]):  # The reply began its first answer without a number.
        parts[0] = parts[None]
    found = [parts.get(index, "").strip() for index in (0, 1)]
    return [part if _is_own(part, 1 - n, parts, doubts) else "" for n, part in enumerate(found)], current


def _numbered_lines(fields: list[Field]) -> list[str] | None:
    """A JSON object as lines under each question's heading. None if it does not say which question a field is for."""
    lines, current = [], ""
    for keys, value in fields:
        in_keys = _KEY_NUMBER.search(" ".join(keys))
        in_value = keys[-1] in ("question", "q", "part", "number", "id") and _KEY_NUMBER.fullmatch(value)
        if (named := in_keys or in_value) and named[1] != current:
            current = named[1]
            lines.append(f"Question {'2' if current in ('2', 'two', 'second') else '1'}:")
        if not current:
            return None
        if not in_value:
            lines.append(f"{_KEY_NUMBER.sub('', keys[-1]).strip().capitalize() or 'Answer'}: {value}")
    return lines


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
