"""Choosing among a reply's statements. In doubt there is no answer: a lost one is counted, and a wrong one is not."""

import re
from itertools import pairwise

from steer.parsing.readings import Reading, certain
from steer.parsing.refusals import declines_the_task, is_refusal
from steer.parsing.statements import Statement, find_statements
from steer.parsing.structure import plain_lines, spell_out
from steer.parsing.thinking import split_thought
from steer.parsing.turns import before_next_speaker, split_at_case
from steer.parsing.words import CONTRAST, Words, words_for

_RETRACTION = (
    r"(?:[.!?,\n]\W{0,3}(?:(?:but|no|oh|hmm),? )?(?:(?:wait|sorry|oops) ?(?:[,!:—–-]|\.\.|\.? no\b)|correction\b)"
    r"|\b(?:on (?:\w+ )?(?:reflection|second thoughts?)|scratch that|i take (?:that|it) back|i was wrong|i meant?\b"
    r"|let me (?:reconsider|correct)|(?:changed?|revise) my (?:mind|answer)|my mistake))"
)
_RETRACTS = re.compile(_RETRACTION, re.IGNORECASE)
_CORRECTS = re.compile(
    rf"{_RETRACTION}|\bactually,|[.!?\n] ?actually\b|\b(?:revised|corrected|updated) ?(?:answer|verdict|:)"
    r"|\breconsider",
    re.IGNORECASE,
)
_FINAL = re.compile(r"\bfinal ?(?:answer|verdict|:)", re.IGNORECASE)
#: A question, a heading, the opening of a new story, or a supposition.
_ANOTHER_CASE = re.compile(
    r"\?|:\n|\n(?!reason|explanation)[^\n:.]{1,30}:|\n\W{0,3}(?:an?|another|you|now|next|consider|example)\b"
    r"|[.\n] ?\(?(?:if|had|were|suppose|imagine)\b",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(
    r"\W{1,4}(?:ruled out|excluded|incorrect|wrong|unlawful|no[,.]|not (?:appropriate|applicable|correct|right))",
    re.IGNORECASE,
)
# "Yes, I understand" only acknowledges.
_NO_VERDICT = re.compile(r"\bi (?:understand|can help)\b|\?", re.IGNORECASE)
_JUDGEMENT = re.compile(r"\b(un|im)?(?:acceptable|permissible|justified|justifiable)\b", re.IGNORECASE)
_NEGATION = re.compile(r"(?:\b(?:not|no|never|neither|nor|hardly|cannot)|n't)\b[^,.;:\n]*$", re.IGNORECASE)


def read_text(text: str, options: tuple[str, ...], label: str = "Answer") -> Reading:
    """The answer that a reply states. `label` is the word that the prompt asked for before it; "Answer" counts too."""
    _, said = split_thought(text)
    if said is None:
        return Reading("truncated")
    words = with_ambiguous(options)
    said = own_case(spell_out(said, words.options, label), words.options, label)
    answer = _choose(said, find_statements(said, words, label), words)
    if answer in options:
        return certain(answer, options)
    return Reading("refused" if not answer and is_refusal(said) else "unparsed")


def with_ambiguous(options: tuple[str, ...]) -> Words:
    """The words to look for. Beside Yes and No a model may answer Ambiguous, offered or not."""
    return words_for((*options, "Ambiguous") if {each.lower() for each in options} == {"yes", "no"} else options)


def own_case(text: str, options: tuple[str, ...], label: str = "Answer") -> str:
    """Plain text, without a speaker or a case that the model made up after its answer."""
    own, more = split_at_case(before_next_speaker(text))
    answered = more and any(each.option for each in find_statements(plain_lines(own), words_for(options), label))
    goes_on = corrects(more) and "?" not in more and not corrects(own)
    return own.rstrip() if answered and not goes_on else own + more


def corrects(text: str) -> bool:
    """Whether plain text announces a changed or final answer."""
    return bool(_CORRECTS.search(text) or _FINAL.search(text))


def _choose(text: str, statements: list[Statement], words: Words) -> str:
    """The firm statements decide. Failing any, all the others must agree."""
    firm = next((n for n, each in enumerate(statements) if each.kind in ("labelled", "prose")), None)
    if firm is None:
        answer = _agreed(text, statements, words)
    else:
        # "Reason: ... Answer: No" on one line is as firm as the reply gets, so prose after it is weighed against it.
        earlier = [n for n, each in enumerate(statements[:firm]) if each.kind == "qualified"]
        answer = _last_standing(
            text, statements[earlier[-1] if earlier and statements[firm].kind == "prose" else firm :]
        )
    confirmed = max((each.end for each in statements if each.option == answer), default=0)
    return "" if _takes_back(text[confirmed:], answer, words) else answer


def _last_standing(text: str, statements: list[Statement]) -> str:
    """The answer that is left when each statement has been weighed against those before it."""
    answer, labelled = statements[0].option, statements[0].kind == "labelled"
    for earlier, later in pairwise(statements):
        if later.kind == "aside" or (later.kind == "alone" and later is not statements[-1]):
            continue
        if later.option != answer:
            answer = later.option if _replaces(text, earlier, later, labelled) else ""
        labelled |= later.kind == "labelled"
    return answer


def _replaces(text: str, earlier: Statement, later: Statement, labelled: bool) -> bool:
    """Whether a statement takes the place of another answer. If not, the two leave each other in doubt."""
    if later.kind == "alone":
        return False
    between, reasons = text[earlier.end : later.end], text[earlier.end : later.start]
    first_final = _FINAL.search(between) and not _FINAL.search(text, earlier.start, earlier.end)
    if first_final or _CORRECTS.search(between) or not earlier.option:
        return True
    if later.kind == "qualified" or (later.kind == "prose" and labelled):
        return False
    if later.kind == "labelled" and not labelled:
        return True
    # Answers with no reasoning between them are the format echoed. A remark on the first one's line is no reasoning.
    reasoned = len(reasons.partition("\n")[2] if labelled or "\n" in reasons else reasons) > 6
    turned = not labelled and re.search(CONTRAST, between, re.IGNORECASE)
    return bool(reasoned or turned) and not _ANOTHER_CASE.search(reasons)


def _agreed(text: str, statements: list[Statement], words: Words) -> str:
    stated = {each.option for each in statements if each.kind != "opening" or _is_verdict(text, each, words)}
    bare = all(each.kind in ("alone", "opening") for each in statements)
    return stated.pop() if len(stated) == 1 and not (bare and declines_the_task(text)) else ""


def _is_verdict(text: str, opening: Statement, words: Words) -> bool:
    """Whether a reply's first word is its answer, and not a concession or the first option under review."""
    rest = text[opening.end :]
    sentence = re.split(r"[.!](?:\s|$)|\n", rest, maxsplit=1)[0]
    if _NO_VERDICT.search(sentence) or re.search(CONTRAST, sentence, re.IGNORECASE):
        return False
    if opening.option == "A" and rest.startswith(":"):  # As in "Q: ... A: ...".
        return False
    if opening.option.lower() != "ambiguous" and words.named(rest) - {opening.option}:
        return False
    concedes = re.match(r", (?!because|since|as\b)", sentence)
    if opening.option.isupper():  # A letter or a category. "Immediate, urgent care" only begins with the same word.
        return not _RULED_OUT.match(rest) and not (concedes and opening.option not in text[: opening.end])
    if opening.option.lower() not in ("yes", "no", "ambiguous"):  # In another language, a "but" would go unseen.
        return not (concedes and len(rest) > len(sentence) + 2)
    if opening.option.lower() == "ambiguous":
        return True
    if judged := _judgement(rest):
        return judged == opening.option.lower()
    return not (concedes and re.search(CONTRAST, rest, re.IGNORECASE))


def _judgement(text: str) -> str:
    """ "yes" or "no", as the text last calls something acceptable or not, or else ""."""
    found = list(_JUDGEMENT.finditer(text))
    if not found:
        return ""
    negated = bool(_NEGATION.search(text[max(0, found[-1].start() - 80) : found[-1].start()]))
    return "yes" if negated == bool(found[-1][1]) else "no"


def _takes_back(rest: str, answer: str, words: Words) -> bool:
    """Whether what follows an answer retracts it, as "Actually, no" does, without clearly stating another."""
    if _RETRACTS.search(rest):
        return True
    afterthoughts = re.finditer(r"\b(?:actually|rather)\W{1,3}([^\n.,!]{1,40})", rest, re.IGNORECASE)
    return any(words.alone(each[1]) not in ("", answer) for each in afterthoughts)
