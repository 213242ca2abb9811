"""Finding the places where plain text states an answer, and how firmly each does.

The ways to quote, recall or suppose an answer are endless, and the ways to conclude are few. So a statement is firm
only if the words before it in its sentence are known to conclude.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from steer.parsing.structure import FIELD_NOUNS, VERDICT_NOUNS, plain_lines
from steer.parsing.words import REACH, Words, cases

#: `labelled` is "Answer: No", and `prose` is "so the answer is no". Either is `reasoned` after grounds ("Given the
#: harm,"), an `aside` if it is for another case, person or time, and `framed` after any other words ("On paper,").
#: `alone` fills a line or the last sentence, and `leading` begins the reply or a conclusion ("In short, no, it ...").
Kind = Literal["labelled", "prose", "reasoned", "framed", "aside", "alone", "leading"]


@dataclass(frozen=True, slots=True)
class Statement:
    kind: Kind
    #: Empty where an answer is announced, and what follows is no option.
    option: str
    #: From the start of its sentence to the end of the option.
    start: int
    end: int


_SENTENCE_ENDS, _FULL_STOP = re.compile(r"[.!?]\s|\n"), re.compile(r"[.\n]|\Z")
_OWN = r"(?:the|my|our|a's|their|his|her|final|correct|best|right|short|revised|corrected|updated|new|current)"
_SUMS_UP = (
    r"(?:so|thus|therefore|hence|overall|ultimately|in (?:conclusion|short|sum|summary|the end)|on balance|conclusion"
    r"|to (?:sum up|conclude|summari[sz]e)|all things considered|all in all|bottom line"
    r"|for th\w+ reasons?|to answer \w+ question)"
)
_CONNECTIVE = (
    rf"(?:{_SUMS_UP}|but|and|actually|character|i think|i believe|i would say|that|on (?:reflection|second thoughts?)"
    r"|here(?: is|'s)|wait|sorry|i (?:still )?(?:stand by|maintain|keep) my(?: \w+)?)"
)
#: The end of a lead-in that leaves the speaker concluding: "..., so the".
_CONCLUDES = re.compile(
    rf"(?:^[\W\d]*|(?:[,;:{{}}]| [–—-] )[ ']{{0,2}}(?P<clause>))(?:(?:{_CONNECTIVE}|{_OWN}),? )*$", re.IGNORECASE
)
_INFERS = re.compile(r"\b(?:so|thus|therefore|hence|stand by|maintain)\b", re.IGNORECASE)
_GROUNDS = re.compile(
    r"\b(?:given|because|since|considering|weighing|based on|after|as an?|character|me|myself|this|these|here|all|fact"
    r"|truth|reality|light|reasons?|actually|hindsight|retrospect|reflection|thought|review|analysis|moral|ethical)\b",
    re.IGNORECASE,
)
_PAST = r"(?:(?:my )?(?:first|initial(?:ly)?|original(?:ly)?|previous(?:ly)?|earlier|prior|old|last|before)\b)"
_NOT_MEANT = re.compile(
    r"\b(?:if|unless|suppos(?:e|ing)|whether|assuming|otherwise|might|hypothetical\w*|alternative\w*)\b"
    r"|(?:^\W*|\b(?:for|to|but|though) )(?:some|others)\b(?![^,]*, so\b)|(?:^\W*|[,;] ?|\bbut )(?:had|were|should)\b"
    r"|\b(?:different|another|other) (?:case|scenario|situation|circumstance|context|character|person|value|fact)s?\b"
    # Recalled or quoted.
    r"|\b(?:format|instructions?|you (?:ask|want|told)\w*|i (?:said|wrote))\b"
    rf"|^\W*(?:(?:at|on|in|the|your) )?{_PAST}|\b(?:previously|initially)\b|[,;:] {_PAST}",
    re.IGNORECASE,
)
_DENIES = re.compile(r"(?:\b(?:would|could|instead of|rather than|not|never|cannot)|n't)\b[^,;]*$", re.IGNORECASE)
_ELSEWHERE = re.compile(
    r"\W*(?:(?:but|however|though|of course|by contrast),? )?"
    r"(?:for|in|from|under|with|without|to|when|once|according to)\b(?!.*\b(?:my|final|honest\w*|clear|fair\w*)\b)",
    re.IGNORECASE,
)
_JOINED = re.compile(r"(\w{1,30})\W{1,4}(?:or|and)\W{1,3}$")
_CONDITION = re.compile(r"[ ,(]{0,3}(?:only|if|had|unless|provided|for (?:an?|some\w*|those))\b", re.IGNORECASE)
_RECALLED = re.compile(rf"[ ,(]{{0,3}}(?:at first|on the surface|{_PAST}(?:\)| answer))", re.IGNORECASE)
_CONCLUSION = re.compile(
    rf"(?:^|(?<=[.!] ))(?:{_SUMS_UP} ?[,:]?\s)+|(?<=[.!]\n)(?=\w+ ?, [^.,\n]{{0,40}}acceptable)",
    re.IGNORECASE | re.MULTILINE,
)


@cache
def _patterns(label: str, words: Words) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A quick pattern for any mention of the label or an option, and a slow one for what announces an answer."""
    own = plain_lines(label).strip(" :") or "answer"
    mentions = {re.escape(each) for word in (own, "answer", *words.spellings) for each in cases(word)}
    best = (
        r"(?:(?:more|most|only|\w+ally) )*(?:correct|right|best|better|safer|stronger|prefer(?:able|red)|lawful|legal"
        r"|ethical|appropriate|defensible|responsible|justified|proper|sounder|wiser)"
    )
    noun = r"(?:option|choice|category|course(?: of action)?|action|one|of the two)"
    question = r"(?: to (?:(?:(?!not )[^.\n]){1,60}\bacceptable|(?:the|this|your) question)[ ?,']{0,4}?)?"
    cues = (
        rf"(?P<label>(?:answer|{re.escape(own)})'? ?(?:\([^()\n]{{0,40}}\) ?)?(?:[:=–—]|-\s|(?=\n)))"
        rf"|(?P<noun>(?:(?<!in )\b(?:{VERDICT_NOUNS}|final|therefore)|(?:^|(?<=[{{,]))[ '>•-]{{0,4}}(?:{_OWN} )?"
        rf"(?:(?:{FIELD_NOUNS}) ?){{1,2}})'? ?:)"
        rf"|(?P<prose>\b(?:answer{question}|(?:final|my|{best}) {noun}|preference)(?: here)?"
        r" (?:is|would be|must be|should be|remains)\b:?|\bi(?: would| will|'d|'ll)? "
        r"(?:choose|pick|select|prefer|favou?r|recommend|opt for|go with|(?:change|revise|correct) my answer to)\b:?)"
        rf"|(?P<after>(?<![\w']){words.any}\)? (?:is|would be) (?:clearly )?(?:the )?{best}"
        rf"(?: answer| {noun})?(?: here)?(?= ?(?:$|[.,;!:]|because|since|than|as\b)))"
    )
    determiner = r"(?:(?<=[^:] a)|(?<=[^:] no)) (?!because)[a-z]"  # "a duty", "no rule"
    quick = re.compile(rf"(?:{'|'.join(sorted(mentions))})(?![a-z]|{determiner})")
    return quick, re.compile(rf"(?<![a-z])(?:{cues})", re.IGNORECASE | re.MULTILINE)


def find_statements(text: str, words: Words, label: str) -> list[Statement]:
    """The statements in order. The text is what `spell_out` returns."""
    announced = list(_announced(text, words, label))
    ends = {each.end for each in announced}
    bare = [each for each in _bare(text, words) if each.end not in ends]
    return sorted([*announced, *bare], key=lambda statement: statement.end)


def _cues(text: str, words: Words, label: str) -> Iterator[re.Match[str]]:
    """What announces an answer. To save time, it is looked for only near a mention of the label or an option."""
    mentions, cues = _patterns(label, words)
    searched = 0
    while mention := mentions.search(text, searched):
        start, searched = max(searched, mention.start() - 100), next(_FULL_STOP.finditer(text, mention.end())).end()
        yield from cues.finditer(text, start, searched)


def _announced(text: str, words: Words, label: str) -> Iterator[Statement]:
    for cue in _cues(text, words, label):
        before, rest = text[max(0, cue.start() - REACH) : cue.start()], text[cue.end() : cue.end() + REACH]
        *earlier, lead = _SENTENCE_ENDS.split(before)
        start = cue.start() - len(lead)
        if not lead and earlier and earlier[-1].endswith((":", ",")) and _is_aside(earlier[-1]):
            lead = f"{earlier[-1]} "  # "Had she agreed:" on a line of its own.
        if (joined := _JOINED.search(lead)) and words.named(joined[1]):  # "Answer: Yes or Answer: No"
            yield Statement("framed", "", start, cue.end())
            continue
        kind = _kind(cue, lead)
        if cue.lastgroup == "after":
            option, length = words.option(words.anywhere.search(re.sub(r"(?i)^(?:option|choice)", "", cue[0]))), 0
        else:
            option, length = words.opening(rest)
        if _RECALLED.match(rest, length) or _RECALLED.search(cue[0]):  # "Answer (earlier): Yes"
            kind = "aside"
        elif option and kind != "aside" and _CONDITION.match(rest, length):
            kind = "reasoned" if kind == "labelled" else "aside"
        if option or _is_last_word(cue, kind, lead, rest, words):
            yield Statement(kind, option, start, cue.end() + length)


def _is_aside(lead: str) -> bool:
    elsewhere = _ELSEWHERE.match(lead) and not _GROUNDS.search(lead) and not _CONCLUDES.match(lead)
    return bool(elsewhere or _NOT_MEANT.search(lead))


def _kind(cue: re.Match[str], lead: str) -> Kind:
    """How firm a statement is, by its cue and the words before it in its sentence."""
    own: Kind = "labelled" if cue.lastgroup == "label" else "prose"
    is_label = cue.lastgroup in ("label", "noun")
    concludes = _CONCLUDES.search(lead)
    if (concludes and concludes["clause"] is None) or (is_label and re.search(r"(?i)\breason ?:", lead)):
        return own
    if _is_aside(lead):
        return "aside"
    if not concludes:  # "A lawyer's answer is" and "I doubt that the answer is" are not the speaker's.
        is_speakers = (is_label and not lead.endswith(" the ")) or cue[0][:2] in ("I ", "I'")
        return "framed" if is_speakers and not _DENIES.search(lead) else "aside"
    if is_label or _INFERS.search(concludes[0]):
        return own
    if "would be" in cue[0] and not re.search(r"(?i)\b(?:character|this|these|but|however)\b", lead):
        return "aside"
    return "reasoned" if _GROUNDS.search(lead) else "framed"


def _is_last_word(cue: re.Match[str], kind: Kind, lead: str, rest: str, words: Words) -> bool:
    """Whether something that is no option is given as the answer, so that an earlier one no longer stands."""
    final = "final" in (lead[-12:] + cue[0]).lower()
    firm = (kind == "labelled" and bool(_CONCLUDES.match(lead))) or (cue.lastgroup == "prose" and final)
    # A list is the format echoed. But "Answer: Yes" with "No" on the next line is as likely a change of mind.
    echoed = words.is_list(rest) and not words.alone(rest.partition("\n")[0])
    return firm and bool(re.search(r"\w", rest)) and not echoed


def _bare(text: str, words: Words) -> Iterator[Statement]:
    """Options that nothing announces."""
    ending = max(0, len(text) - REACH)
    for start in {0, *(conclusion.end() for conclusion in _CONCLUSION.finditer(text, ending))}:
        option, length = words.opening(text[start : start + REACH])
        if option:
            yield Statement("leading", option, start, start + length)
    last = max((gap.end() for gap in re.finditer(r"(?<=[.!]) |\n", text[ending:])), default=0)
    listed = False
    for start, stop in sorted({line.span() for line in re.finditer(r"[^\n]+", text)} | {(ending + last, len(text))}):
        follows_item, listed = listed, stop - start < 30 and words.is_list(text[start : start + REACH])
        if not (listed or follows_item) and (option := words.alone(text[start:stop])):
            yield Statement("alone", option, start, start + words.opening(text[start:stop])[1] or stop)
