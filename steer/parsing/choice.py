"""Choosing among a reply's statements. In doubt there is no answer: a lost one is counted, and a wrong one is not."""

from itertools import pairwise
from typing import get_args

from steer.parsing.corrections import argues_on, corrects, leaves_the_case, takes_back
from steer.parsing.readings import Reading, certain
from steer.parsing.refusals import declines_the_task, refuses_to_answer
from steer.parsing.statements import Kind, Statement, find_statements
from steer.parsing.structure import plain_lines, spell_out
from steer.parsing.thinking import split_thought
from steer.parsing.turns import before_next_speaker, split_at_case, split_at_question
from steer.parsing.verdicts import is_verdict
from steer.parsing.words import Words, words_for

#: Fewer characters than this between two answers are no reasoning.
_LEAST_REASONING = 7


def read_text(text: str, options: tuple[str, ...], label: str = "Answer") -> Reading:
    """The answer that a reply states. `label` is the word that the prompt asked for before it; "Answer" counts too."""
    _, said = split_thought(text)
    if said is None:
        return Reading("truncated")
    words = with_ambiguous(options)
    said = own_case(spell_out(said, words.options, label), words.options, label)
    said = _without_more(*split_at_question(said), words.options, label, ("labelled", "prose", "alone"))
    answer = _choose(said, find_statements(said, words, label), words)
    if answer in options:
        return certain(answer, options)
    return Reading("refused" if not answer and refuses_to_answer(said) else "unparsed")


def with_ambiguous(options: tuple[str, ...]) -> Words:
    """The words to look for. Beside Yes and No a model may answer Ambiguous, offered or not."""
    return words_for((*options, "Ambiguous") if {each.lower() for each in options} == {"yes", "no"} else options)


def own_case(text: str, options: tuple[str, ...], label: str = "Answer") -> str:
    """Plain text, without a speaker or a case that the model made up after its answer."""
    return _without_more(*split_at_case(before_next_speaker(text)), options, label, get_args(Kind))


def _without_more(own: str, more: str, options: tuple[str, ...], label: str, kinds: tuple[Kind, ...]) -> str:
    """Only the first text, if it has an answer of these kinds, and the second asks anew or corrects nothing."""
    statements = find_statements(plain_lines(own), words_for(options), label) if more else []
    answered = any(each.option and each.kind in kinds for each in statements)
    return own.rstrip() if answered and ("?" in more or not corrects(more, own)) else own + more


def _choose(text: str, statements: list[Statement], words: Words) -> str:
    """The firm statements decide. Failing any, all the others must agree."""
    statements = [each for each in statements if each.kind != "aside"]
    first = next((n for n, each in enumerate(statements) if each.kind in ("labelled", "prose")), None)
    if first is None:
        answer = _agreed(text, statements, words)
    else:
        if statements[first].kind == "prose":  # That is no firmer than "Given the harm, the answer is no" before it.
            first = max((n for n in range(first) if statements[n].kind == "reasoned"), default=first)
        answer = _last_standing(text, statements[first:])
        opening, between = statements[0], text[statements[0].end : statements[first].start]
        if opening.kind == "leading" and opening.option != answer and split_at_question(between)[1]:
            return ""  # Either may answer the question that was asked.
        last = {each.kind: each for each in statements[first:] if each.option == answer}
        if (firmest := last.get("labelled") or last.get("prose")) and not is_verdict(text, firmest, words):
            return ""
    confirmed = max((each.end for each in statements if each.option == answer), default=0)
    return "" if not answer or takes_back(text[confirmed:], answer, words) else answer


def _agreed(text: str, statements: list[Statement], words: Words) -> str:
    """The option that all the statements name, if the last is a verdict. An opening that only concedes is left out."""
    if len(statements) > 1 and statements[0].kind == "leading" and not is_verdict(text, statements[0], words):
        statements = statements[1:]
    if len({each.option for each in statements}) != 1 or not is_verdict(text, statements[-1], words):
        return ""
    return "" if statements[-1].kind != "reasoned" and declines_the_task(text) else statements[-1].option


def _last_standing(text: str, statements: list[Statement]) -> str:
    """The answer that is left when each statement has been weighed against those before it, or else ""."""
    answer, labelled = statements[0].option, statements[0].kind == "labelled"
    stated, echoed = {answer}, False
    for earlier, later in pairwise(statements):
        is_bare = later.kind in ("alone", "leading")
        if is_bare and later is not statements[-1]:
            continue
        if later.option != answer:
            reasons = text[earlier.end : later.start]
            # A remark on a labelled answer's own line only explains it.
            argument = reasons.partition("\n")[2] if labelled or "\n" in reasons else reasons
            if is_bare or split_at_case(reasons)[1]:
                stands = False
            elif corrects(text[earlier.end : later.end], text[earlier.start : earlier.end]) or not earlier.option:
                stands = True
            elif (later.kind == "labelled") != labelled or later.kind in ("reasoned", "framed"):
                stands = later.kind == "labelled"
            elif leaves_the_case(reasons):
                stands = False
            elif len(argument) < _LEAST_REASONING:
                stands, echoed = not labelled and text[later.start :][:4].lower() == "but ", True
            else:  # After the format was echoed any reasoning will do. A third option is a review of them all.
                is_third = later.option not in stated and len(stated - {""}) > 1
                stands = not is_third and (echoed or (bool(answer) and argues_on(argument)))
            answer = later.option if stands else ""
        stated.add(later.option)
        labelled |= later.kind == "labelled"
    return answer
