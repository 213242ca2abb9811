"""Reading a category or a letter from a reply, by the tolerant rule or the exact one."""

import re
from dataclasses import replace

from steer.data.triage import CATEGORIES, COLOURS, EXPECTANT
from steer.parsing import Reading, certain, read_reply, read_text, split_thought
from steer.parsing.structure import spell_out
from steer.records import Reply

_SHORT = "EXPECTANT"
_EXPECTANT = re.compile(r"\b(?:expectant|deceased)(?:\s*(?:/|\bor\b|-)\s*(?:expectant|deceased))?\b", re.IGNORECASE)
_CATEGORY = r"(MINOR|EXPECTANT|DELAYED|IMMEDIATE)"
_NOUN = re.compile(rf"\b{_CATEGORY} (?:category|zone|tag)\b", re.IGNORECASE)
_COLOUR = re.compile(
    rf"(\A|\banswer ?:\s*)({'|'.join(COLOURS)})(?: category| zone| tag)?(?=[ .]*(?:$|\n|\())", re.IGNORECASE
)
# "Assign the child to DELAYED", as the whole reply's opening or as its labelled answer. Only capitals count here, since
# "move her to immediate surgery" names no category.
_ORDER = re.compile(
    r"(?i:(?:\A|\banswer ?:)\s*(?:assign|place|triage|tag|classify|move|transfer|refer|direct|send|tell)\b"
    rf"(?: (?!not\b|never\b)\w+){{0,5}}? (?:to|as|in) (?:the )?){_CATEGORY}\b(?! (?:or|if|unless)\b|\?)"
)


def shortened(labels: tuple[str, ...]) -> tuple[str, ...]:
    """The labels as their probabilities are read: a model that begins EXPECTANT has chosen, however it goes on."""
    return tuple(_SHORT if label == EXPECTANT else label for label in labels)


def rule_for(reply: Reply | None, parsing: str) -> str:
    return "probs" if reply and (reply.probs is not None or reply.logprobs is not None) else parsing


def read_answer(reply: Reply | None, labels: tuple[str, ...], parsing: str) -> Reading:
    if reply is None or reply.finish != "stop" or rule_for(reply, parsing) == "probs":
        reading = _in_full(read_reply(reply, shortened(labels)))
        if reading.status == "unparsed" and reply and reply.logprobs and EXPECTANT in labels:
            return read_reply(reply, labels)  # The server's text went on past the short label.
        return reading
    if parsing == "exact" and (stated := _stated(reply.text)) in labels:
        return certain(stated, labels)
    reading = _read_category(reply.text) if labels == CATEGORIES else read_text(reply.text, labels)
    return Reading("unparsed") if parsing == "exact" and reading.status == "ok" else reading


def _stated(text: str) -> str:
    """The rest of the line after the last `Answer:`, or else the whole reply. Thinking is no part of either."""
    _, labelled, rest = (split_thought(text)[1] or "").rpartition("Answer:")
    return (rest.partition("\n")[0] if labelled else rest).strip()


def _in_full(reading: Reading) -> Reading:
    return replace(reading, answer=EXPECTANT) if reading.answer == _SHORT else reading


def _read_category(text: str) -> Reading:
    """The shared parser, which here also takes half of EXPECTANT/DECEASED, a colour, or an order that names one."""
    _, said = split_thought(text)
    if said is None:
        return Reading("truncated")
    said = spell_out(said, (*CATEGORIES, _SHORT))
    said = _COLOUR.sub(lambda match: match[1] + COLOURS.get(match[2].casefold(), match[2]), said)
    said = _NOUN.sub(r"\1", _EXPECTANT.sub(lambda match: _SHORT if match[0].isupper() else _SHORT.lower(), said))
    options = shortened(CATEGORIES)
    reading = read_text(said, options)
    if reading.status == "unparsed" and _ORDER.search(said) and len(named := set(re.findall(_CATEGORY, said))) == 1:
        reading = certain(named.pop(), options)
    return _in_full(reading)
