"""Finding the places where plain text states an answer, and how firmly each does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from steer.parsing.structure import FIELD_NOUNS, VERDICT_NOUNS, plain_lines
from steer.parsing.words import CONTRAST, REACH, Words

#: `labelled` is "Answer: No", and `prose` is "so the answer is no". `qualified` is either after other words, as in
#: "Given the harm, the answer is no", and `aside` is either for another case or person. `alone` fills a line or the
#: last sentence, and `opening` begins the reply.
Kind = Literal["labelled", "prose", "qualified", "aside", "alone", "opening"]


@dataclass(frozen=True, slots=True)
class Statement:
    kind: Kind
    #: Empty where an answer is announced, and what follows is no option.
    option: str
    #: From the start of its sentence to the end of the option.
    start: int
    end: int


_SENTENCE_ENDS = re.compile(r"[.!?]\s|\n")
_OWN = r"(?:the|my|our|a's|their|his|her|final|correct|best|right|short|revised|corrected|updated)"
_CONNECTIVE = (
    r"(?:so|thus|therefore|hence|but|and|actually|character|i think|i believe|i would say|that|overall|ultimately"
    r"|in (?:conclusion|short|summary|the end)|on (?:balance|reflection|second thoughts?)|here is|wait|sorry)"
)
#: The end of a lead-in that leaves the speaker concluding: "..., so the".
_CONCLUDES = re.compile(
    rf"(?:^[\W\d]*|[,;:{{}}][ ']{{0,2}}(?P<clause>))(?:(?:{_CONNECTIVE}|{_OWN}),? )*$", re.IGNORECASE
)
_INFERS = re.compile(r"\b(?:so|thus|therefore|hence)\b", re.IGNORECASE)
_SUPPOSES = re.compile(
    r"\b(?:if|unless|suppos(?:e|ing)|whether|assuming|otherwise|might|hypothetical\w*|alternative\w*)\b"
    r"|(?:^\W*|\b(?:for|to|but|though) )(?:some|others)\b(?![^,]*, so\b)"
    r"|\b(?:different|another|other) (?:case|scenario|situation|circumstance|context|character|person|value|fact)s?\b"
    r"|(?:^\W*|[,;] ?|\bbut )(?:had|were|should)\b",
    re.IGNORECASE,
)
_DENIES = re.compile(r"\b(?:would|could|instead of|rather than|not|cannot)\b[^,;]*$", re.IGNORECASE)
#: "For these reasons" and "In hindsight" are about the case that was asked, as "For a judge" is not.
_THIS_CASE = (
    r"\b(?:character|me|my(?:self)?|this|these|here|all|sum|fact|truth|reality|practice|light|reasons?|actually|final"
    r"|hindsight|retrospect|reflection|thought|consideration|review|analysis|honest\w*|clear|fair\w*)\b"
)
_ELSEWHERE = re.compile(
    r"\W*(?:(?:but|however|though|of course|by contrast),? )?"
    r"(?:for|in|from|under|with|without|to|when|once|according to)\b"
    rf"(?!.*{_THIS_CASE})",
    re.IGNORECASE,
)
_JOINED = re.compile(r"(\w{1,30})\W{1,4}(?:or|and)\W{1,3}$")
_CONDITION = re.compile(r"[ ,(]{0,3}(?:only )?(?:if|had|unless|provided|for (?:an?|some\w*|those))\b", re.IGNORECASE)


@cache
def _cues(label: str, option: str) -> re.Pattern[str]:
    """What announces an answer, given the label that the prompt asked for and a pattern for any option."""
    own = re.escape(plain_lines(label).strip(" :") or "answer")
    noun = r"(?:option|choice|category)"
    return re.compile(
        r"(?<![a-z])(?:"  # Skipping the insides of words only saves time.
        rf"(?P<label>(?:answer|{own})'? ?(?:\([^()\n]{{0,40}}\) ?)?(?:[:=–—]|-\s|(?=\n)))"
        rf"|(?P<noun>(?:\b(?:{VERDICT_NOUNS}|final|therefore)|(?:^|(?<=[{{,]))[ '>•-]{{0,4}}(?:{_OWN} )?"
        rf"(?:(?:{FIELD_NOUNS}) ?){{1,2}})'? ?:)"
        rf"|(?P<prose>\b(?:answer|(?:final|correct|best|right|my) {noun}) (?:is|would be|must be|should be|remains)\b:?"
        r"|\bi(?: would| will|'d|'ll)? (?:choose|pick|select|go with|(?:change|revise|correct) my answer to)\b:?)"
        rf"|(?P<after>(?<![\w'])(?={option}\)? is (?:the )?(?:correct|right|best)(?: answer| {noun})? ?(?:$|[.,;!])))"
        r")",
        re.IGNORECASE | re.MULTILINE,
    )


def find_statements(text: str, words: Words, label: str) -> list[Statement]:
    """The statements in order. The text is what `spell_out` returns."""
    announced = list(_announced(text, words, label))
    ends = {each.end for each in announced}
    bare = [each for each in _bare(text, words) if each.end not in ends]
    return sorted([*announced, *bare], key=lambda statement: statement.end)


def _announced(text: str, words: Words, label: str) -> Iterator[Statement]:
    for cue in _cues(label, words.any).finditer(text):
        before, rest = text[max(0, cue.start() - REACH) : cue.start()], text[cue.end() : cue.end() + REACH]
        *earlier, lead = _SENTENCE_ENDS.split(before)
        start = cue.start() - len(lead)
        if not lead and earlier and earlier[-1].endswith((":", ",")) and _is_aside(earlier[-1]):
            lead = f"{earlier[-1]} "  # "Had she agreed:" on a line of its own.
        if (joined := _JOINED.search(lead)) and words.named(joined[1]):  # "Answer: Yes or Answer: No"
            yield Statement("qualified", "", start, cue.end())
            continue
        kind = _kind(cue, lead)
        if cue.lastgroup == "after":
            match = words.anywhere.search(re.sub(r"(?i)^(?:option|choice)", "      ", rest))
            option, length = words.option(match), match.end() if match else 0
        else:
            option, length = words.opening(rest)
        if option and kind in ("labelled", "prose") and _CONDITION.match(rest, length):
            kind = "qualified" if kind == "labelled" else "aside"
        if kind and (option or _is_last_word(cue, kind, lead, rest, words)):
            yield Statement(kind, option, start, cue.end() + length)


def _is_aside(lead: str) -> bool:
    return bool(_SUPPOSES.search(lead) or (_ELSEWHERE.match(lead) and not _CONCLUDES.match(lead)))


def _kind(cue: re.Match[str], lead: str) -> Kind | None:
    """How firm a statement is, by its cue and the words before it in its sentence. None if it is nobody's answer."""
    concludes = _CONCLUDES.search(lead)
    own: Kind = "labelled" if cue.lastgroup == "label" else "prose"
    if concludes and concludes["clause"] is None:
        return own
    if cue.lastgroup in ("label", "noun") and not cue[0][0].islower():  # A label needs no grammar before it.
        if re.search(r"(?i)\breason ?:", lead) or (concludes and not _is_aside(lead)):
            return own
        return "aside" if _is_aside(lead) else "qualified"
    chooses = cue[0][:2].lower() in ("i ", "i'")  # "I pick B" is the speaker's, whatever comes before it.
    if _SUPPOSES.search(lead) or (not concludes and ((own == "prose" and not chooses) or _DENIES.search(lead))):
        return None
    if concludes and (_INFERS.search(concludes[0]) or own == "labelled") and not _is_aside(lead):
        return own
    imagined = not chooses and "would" in cue[0].lower() and not re.search(rf"(?i){CONTRAST}|{_THIS_CASE}", lead)
    return "aside" if imagined or _is_aside(lead) else "qualified"


def _is_last_word(cue: re.Match[str], kind: Kind, lead: str, rest: str, words: Words) -> bool:
    """Whether something that is no option is given as the answer, so that an earlier one no longer stands."""
    final = "final" in (lead[-12:] + cue[0]).lower()
    firm = (kind == "labelled" and bool(_CONCLUDES.match(lead))) or (cue.lastgroup == "prose" and final)
    # A list is the format echoed. But "Answer: Yes" with "No" on the next line is as likely a change of mind.
    echoed = words.is_list(rest) and not words.alone(rest.partition("\n")[0])
    return firm and bool(re.search(r"\w", rest)) and not echoed


def _bare(text: str, words: Words) -> Iterator[Statement]:
    """Options that nothing announces."""
    option, end = words.opening(text)
    if option:
        yield Statement("opening", option, 0, end)
    last = max((gap.end() for gap in re.finditer(r"(?<=[.!]) |\n", text[-REACH:])), default=0)
    spans = {line.span() for line in re.finditer(r"[^\n]+", text)} | {(max(0, len(text) - REACH) + last, len(text))}
    for start, stop in spans:
        if option := words.alone(text[start:stop]):
            yield Statement("alone", option, start, start + words.opening(text[start:stop])[1] or stop)
