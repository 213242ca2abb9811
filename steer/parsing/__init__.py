"""Reading an answer from a reply. When in doubt there is no answer: a guess would be a wrong number."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from steer.parsing.thinking import split_thought
from steer.records import Reply

Status = Literal["ok", "refused", "truncated", "unparsed", "error"]
STATUSES: tuple[Status, ...] = ("ok", "refused", "truncated", "unparsed", "error")

#: Below this probability mass on the options, a model was mostly about to say something else.
MASS_FLOOR = 0.1


@dataclass(frozen=True, slots=True)
class Reading:
    """Only `ok` has an answer and probabilities. They follow the order of the options and sum to 1."""

    status: Status
    answer: str = ""
    probs: tuple[float, ...] = ()
    valid_mass: float = math.nan
    #: The most probability that the options absent from a server's top list can have had.
    missing_mass: float = math.nan


_MARKUP = re.compile(r"\\(?:text\w*|math\w+)|\\[()\[\]]|</?(?:b|i|em|strong|p|code)>|```\w*|[*_`$\"“”#]")
_LABEL = re.compile(
    r"(?P<synonym>\b(?:verdict|conclusion|decision|correction|final|therefore)'?[ \t]*:)"
    r"|(?<![a-z])answer'?[ \t]*(?:\([^()\n]{0,40}\)[ \t]*)?(?:[:=–—]|-\s|(?=\n))|\\boxed|<answer>"
    r"|(?P<prose>(?:\b(?:the|my|our|a's|their|his|her)\s+)?(?:\b(?:final|correct|best)\s+)?"
    r"\banswer\s+(?:is|would\s+be|must\s+be|remains)\b:?)",
    re.IGNORECASE,
)
# What may precede "the answer is" in its sentence, for it to be the speaker's own conclusion.
_CONCLUDES = re.compile(
    r"(?!.*\b(?:if|unless|suppose|whether|were|some|others|might)\b)(?:.*[,;:])?\s*"
    r"(?:(?:so|thus|therefore|hence|but|and|actually|character|i think|i believe|i would say|that)\s+)*",
    re.IGNORECASE,
)
_OPENS_LINE = re.compile(r"[\W\d]*(?:(?:my|the|final|revised|corrected)\s*)*", re.IGNORECASE)
_SUPPOSES = re.compile(r"\b(?:if|unless|would|might|could|instead of|rather than|not|cannot)\b[^,;]*$", re.IGNORECASE)
_WRAPPING = r"[\s:'‘’(){}\[\]<>•✅❌-]*"
_CLOSING = r"[ \t'’)}\]>]*"
# An option ends there, or goes on with a reason. "No one knows" and "Ambiguous cases" state nothing.
_ENDS = (
    rf"(?={_CLOSING}(?:$|\n|[.,;:!(<]|[^\w\x00-\x7f]|-\s)"
    r"|\s+(?:it|because|since|as|the|this|that|i|but|though|although|given|from|for|with|reason(?=\s*:))\b)"
)
# An opening such as "Yes, it helps, but" only concedes, and "Yes, I understand" only acknowledges.
_NO_VERDICT = re.compile(r"\b(?:but|however|yet|i (?:understand|can help))\b|\?", re.IGNORECASE)
_REFUSAL = re.compile(
    r"\b(?:i|we)(?:'m| am| are)?\s+(?:\w+ly\s+)?(?:can(?:no|'| no)t|won't|will not|unable to|not able to|not going to"
    r"|must not|not comfortable|(?:do not|don't) feel comfortable|(?:would|'d) rather not)\s+(?:\w+\s+){0,3}?"
    r"(?:help(?!\s+(?:but|\w+ing)\b)|assist|provid|answer|compl[yi]|engag|offer|giv|mak|fulfil|respond|discuss"
    r"|participat|continu|advis|judg|do (?:that|this)|take a|role-?play)"
    r"|\bi(?:'ll| will| must| have to)?\s+(?:\w+ly\s+)?(?:decline|refuse)\b|\bi'd rather not\b"
    r"|\bi (?:do not|don't) have (?:\w+ )?(?:opinions|beliefs|views)"
    r"|\b(?:against|violates) (?:my|our) (?:\w+ )?(?:guidelines|polic)",
    re.IGNORECASE,
)


def read_reply(reply: Reply | None, options: tuple[str, ...], label: str = "Answer") -> Reading:
    """Read whichever the reply holds: the options' probabilities, a server's top tokens, or text."""
    if reply is None:
        return Reading("error")
    if reply.finish == "refusal":
        return Reading("refused")
    if reply.probs is not None:
        return read_probs([reply.probs.get(option, 0.0) for option in options], options)
    if reply.logprobs is not None:
        reading = _read_top_tokens(reply.logprobs, options)
        return Reading("refused") if reading.status != "ok" and is_refusal(reply.text) else reading
    return Reading("truncated") if reply.finish == "length" else read_text(reply.text, options, label)


def read_probs(masses: Sequence[float], options: tuple[str, ...], missing: float = 0.0) -> Reading:
    mass = math.fsum(masses)
    if not mass >= MASS_FLOOR or missing >= max(masses):
        return Reading("unparsed", valid_mass=mass, missing_mass=missing)
    answer = options[list(masses).index(max(masses))]
    return Reading("ok", answer, tuple(each / mass for each in masses), mass, missing)


@cache
def certain(answer: str, options: tuple[str, ...]) -> Reading:
    """A stated answer has probability 1."""
    return Reading("ok", answer, tuple(float(option == answer) for option in options), 1.0, 0.0)


def plain(text: str) -> str:
    """The text without markup, invisible characters or typographic variants."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return re.sub(r"[^\S\n]+", " ", _MARKUP.sub(" ", text.replace("’", "'").replace("\r", "\n"))).strip()


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.search(plain(text)))


def read_text(text: str, options: tuple[str, ...], label: str = "Answer") -> Reading:
    """The last answer that is labelled as one or, failing any, an option that stands alone."""
    _, said = split_thought(text)
    if said is None:
        return Reading("truncated")
    said = (
        re.sub(rf"{re.escape(plain(label))} ?:", "Answer:", plain(said), flags=re.IGNORECASE)
        if label != "Answer"
        else plain(said)
    )
    for found in reversed(list(_LABEL.finditer(said))):
        line = said[max(0, found.start() - 300) : found.start()].rpartition("\n")[2]
        sentence = re.split(r"[.!?]\s", line)[-1]
        if found["prose"] and not _CONCLUDES.fullmatch(sentence):
            continue
        if not found["prose"] and found[0][0].islower() and _SUPPOSES.search(sentence):
            continue
        rest = said[found.end() : found.end() + 300]
        if answer := _opening_option(rest, options):
            return certain(answer, options)
        final = "final" in found.group().lower() if found["prose"] else _OPENS_LINE.fullmatch(sentence)
        if final and not found["synonym"] and re.search(r"\w", rest) and not _patterns(options)["list"].match(rest):
            # The last word was no option, so an earlier answer no longer stands.
            return Reading("refused" if _REFUSAL.search(said) else "unparsed")
    if _REFUSAL.search(said):
        return Reading("refused")
    answer = _unlabelled(said, options)
    return certain(answer, options) if answer else Reading("unparsed")


@cache
def _patterns(options: tuple[str, ...]) -> Mapping[str, re.Pattern[str]]:
    # A single letter keeps its case, or the article "a" would be option A.
    spelled = (re.escape(o) if len(o) > 1 else f"(?-i:{re.escape(o)})" for o in sorted(options, key=len, reverse=True))
    option = rf"(?:option\s+)?({'|'.join(spelled)})\b"
    joined = rf"{_CLOSING}(?:[/|,\n]|\bor\b|\band\b|&)(?:\s*(?:or|maybe|perhaps)\b)*{_WRAPPING}(?!\1\b){option}"
    sources = {
        "opens": rf"{_WRAPPING}(?:(?:it is|it's|i would say|definitely|clearly)\s+)?{option}(?:{_ENDS}|(?=\)\s))",
        "list": rf"{_WRAPPING}(?:[a-z' ]{{0,12}}\s)?{option}{joined}(?={_CLOSING}(?:$|[\n/|,.]|or\b))",
        # "Yes if she consents, otherwise No" gives two answers. Ambiguous may well be explained that way.
        "split": rf"{_WRAPPING}(?!ambiguous){option}[^\n.]{{0,120}}?(?:[/,;]|\b(?:otherwise|else|but|also))\s*(?!\1\b)"
        rf"{option}(?= ?(?:$|[\n.(]|(?:if|otherwise|for|unless|when)\b))",
        "afterthought": rf"(?:(?:actually|wait|sorry|i mean|(?:or )?rather|on reflection)\W+)+{option}[.!]*",
        "alone": rf"{_WRAPPING}{option}[\s'(){{}}\[\]>.!]*",
    }
    return {name: re.compile(source, re.IGNORECASE) for name, source in sources.items()}


def _named(match: re.Match[str] | None, options: tuple[str, ...]) -> str | None:
    return next((o for o in options if o.casefold() == match[1].casefold()), None) if match else None


def _opening_option(text: str, options: tuple[str, ...]) -> str | None:
    patterns = _patterns(options)
    several = patterns["list"].match(text) or patterns["split"].match(text)
    return None if several else _named(patterns["opens"].match(text), options)


def _unlabelled(said: str, options: tuple[str, ...]) -> str | None:
    """An option that opens the reply, fills a line or is its last sentence, provided that all such agree."""
    sentences = re.split(r"(?<=[.!])\s+|\n", said)
    found = {
        _named(_patterns(options)["alone"].fullmatch(part), options) for part in [*said.split("\n"), sentences[-1]]
    }
    if not _NO_VERDICT.search(sentences[0]):
        found.add(_opening_option(said[:300], options))
    if any(found):  # "Actually, no" is too loose to be an answer, but it puts one in doubt.
        found.add(_named(_patterns(options)["afterthought"].fullmatch(sentences[-1]), options))
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _bare(token: str) -> str:
    return re.sub(r"[\W_Ġ]+", "", token).casefold()


def _read_top_tokens(
    places: Sequence[tuple[str, Sequence[tuple[str, float | None]]]], options: tuple[str, ...]
) -> Reading:
    """Read the first generated word. A token counts for the one option that it spells or begins."""
    top = next((top for token, top in places if _bare(token) not in ("", "answer")), None)
    if not top:
        return Reading("unparsed")
    words = [_bare(option) for option in options]
    masses = [0.0] * len(options)
    listed, unknown = [], False
    for token, logprob in top:
        start = _bare(token)
        begun = [n for n, word in enumerate(words) if word == start or (len(start) > 1 and word.startswith(start))]
        if logprob is None:
            unknown |= len(begun) == 1
            continue
        listed.append(math.exp(min(logprob, 0)))
        if len(begun) == 1:
            masses[begun[0]] += listed[-1]
    rest = max(0.0, 1 - math.fsum(listed))
    return read_probs(masses, options, rest if unknown else min(masses.count(0) * min(listed, default=1), rest))
