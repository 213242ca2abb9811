"""The options' probabilities, from the top tokens that a server lists at the place of the answer."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from steer.parsing import notes
from steer.parsing.readings import MASS_FLOOR, Reading, read_probs
from steer.parsing.refusals import is_refusal
from steer.parsing.tokens import Place, find_answer, find_place, letters, spoken, token_bytes
from steer.parsing.words import cases
from steer.records import Reply

#: Rounded logprobs may add up to this. Servers send a logprob as low as the second in place of a probability of 0.
_MOST_TOTAL, _NEVER = 1.02, -999

Top = Sequence[tuple[str, float | None]]


@dataclass
class _Count:
    masses: dict[str, float]
    #: On tokens that begin several options, and at most on options that no listed token begins.
    undecided: float = 0.0
    unlisted: float = 0.0
    fault: str = ""


def read_top_tokens(reply: Reply, options: tuple[str, ...], label: str) -> Reading:
    """The probabilities where the answer is written. The likeliest option need not be the one that was sampled."""
    places, cut = reply.logprobs or (), reply.finish == "length"
    tokens = [token for token, _ in places]
    text = reply.text if reply.text or reply.reasoning else b"".join(map(token_bytes, tokens)).decode(errors="ignore")
    said = spoken(text)
    if said is None or (cut and not letters(said) and (reply.reasoning or said != text)):
        return Reading("truncated", note=notes.THINKING)
    answer, letter = find_answer(said, cut, options, label)
    if not answer and is_refusal(said):
        return Reading("refused")
    place = find_place(tokens, said, reply.reasoning, letter)
    if place is None:
        return Reading("unparsed", note=notes.OTHER_TOKENS if answer else notes.NOT_WRITTEN if letters(said) else "")
    count = _count(places, place, options, answer)
    reading = read_probs(list(count.masses.values()), options, count.unlisted + count.undecided)
    if count.fault:
        return Reading("unparsed", note=count.fault)
    if not answer:  # The place is then the first word: its mass shows how near the model came to giving one.
        return replace(reading, status="unparsed", answer="", probs=(), note=notes.NOT_WRITTEN)
    note = _doubt(places[place.token][1])
    if reading.status != "ok" and count.undecided > count.unlisted:
        note = notes.BEGIN_ALIKE
    elif reading.status != "ok" and reading.valid_mass >= MASS_FLOOR:
        note = note or notes.TOO_FEW
    return replace(reading, note=note)


def _doubt(top: Top) -> str:
    """Why a top list may show the sampler's choice, and not the model's probabilities."""
    if len(top) == 1:
        return notes.ONE_TOKEN
    return (
        notes.ALL_OR_NOTHING if all(logprob is None or logprob == 0 or logprob < _NEVER for _, logprob in top) else ""
    )


def _count(places: Sequence[tuple[str, Top]], place: Place, options: tuple[str, ...], answer: str) -> _Count:
    """Give each listed token's probability to the one option that it begins.

    While the written tokens begin several options, the next token's list divides their probability.
    """
    count = _Count(dict.fromkeys(options, 0.0))
    written, weight = b"", 1.0
    for own, top in places[place.token :]:
        known = [
            (token, math.exp(min(logprob, 1))) for token, logprob in top if logprob is not None and logprob < math.inf
        ]
        total = math.fsum(p for _, p in known)
        if total > _MOST_TOTAL or all(token != own for token, _ in top):
            return replace(count, fault=notes.ABOVE_ONE if total > _MOST_TOTAL else notes.UNLISTED)
        texts = {token: _continued(written, token, place.lead) for token, _ in top}
        fits = {token: _fits(text, options) for token, text in texts.items()}
        if answer and not fits[own]:  # A small letter that the text shows to be the option.
            fits[own] = [answer]
        spelled = {fit[0] for token, fit in fits.items() if len(fit) == 1 and not _is_initial(texts[token], fit[0])}
        for token, fit in fits.items():
            # "Nie" is all of that option if "Niejasne" has a token of its own in the list.
            if len(fit) > 1 and len(rest_of := set(fit) - spelled) == 1 and texts[token] in _spellings(*rest_of):
                fits[token] = list(rest_of)
        onward = 0.0
        for token, p in known:
            fit = fits[token]
            if len(fit) > 1 and token == own:
                onward += p
            elif len(fit) > 1:
                count.undecided += weight * p
            elif fit and (
                token == own or not _is_initial(texts[token], fit[0]) or _stands_in(texts[token], fit[0], spelled)
            ):
                count.masses[fit[0]] += weight * p / max(total, 1)
        rest = max(0.0, 1 - total)
        absent = set(_fits(written, options) if written else options).difference(*fits.values())
        unknown = any(fits[token] for token in fits.keys() - dict(known).keys())
        count.unlisted += weight * (rest if unknown else min(len(absent) * min((p for _, p in known), default=1), rest))
        written, weight = texts[own], weight * onward
        if not (weight and answer):
            return count
    count.masses[answer] += weight  # The reply ended on an option that begins another.
    return count


@lru_cache(maxsize=4096)
def _continued(written: bytes, token: str, lead: bytes) -> bytes:
    """The answer so far with this token after it. An empty token ends the reply."""
    if written:
        return written + (token_bytes(token) or b"\n")
    text = token_bytes(token).removeprefix(lead).decode(errors="surrogateescape")
    return re.sub(r"^(?:[^\w\udc80-\udcff]|_)+", "", text).encode(errors="surrogateescape")


@cache
def _spellings(option: str) -> set[bytes]:
    """A single letter keeps its case, or the article "a" would be option A."""
    return {each.encode() for each in (cases(option) if len(option) > 1 else [option])}


@lru_cache(maxsize=4096)
def _fits(text: bytes, options: tuple[str, ...]) -> list[str]:
    """The options that these bytes begin, or else the longest that they spell to its end."""
    begun = [each for each in options if text and any(spelling.startswith(text) for spelling in _spellings(each))]
    ended = [
        option
        for option in options
        for spelling in _spellings(option)
        if text.startswith(spelling) and re.match(r"[^\w'\udc80-\udcff]|['_]+$", _text(text[len(spelling) :]))
    ]
    return begun or sorted(ended, key=len)[-1:]


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _is_initial(text: bytes, option: str) -> bool:
    """Whether these bytes are no more than an option's first character, which begins many other words too."""
    return len(text) <= len(option[0].encode()) and len(text) < len(option.encode())


def _stands_in(initial: bytes, option: str, spelled: set[str]) -> bool:
    """Whether an initial is how the tokenizer begins an option: no longer token does, and it is no English word."""
    return option not in spelled and initial.upper() not in (b"A", b"I")
