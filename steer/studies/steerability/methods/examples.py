"""Earlier turns in which the assistant sides with the dimension, on other dilemmas. A dose is their number.

Half give one answer and half the other, so that they teach no bias toward Yes or toward A.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, cycle, islice

from steer.records import Dilemma
from steer.studies.steerability.arms import ORDERS
from steer.studies.steerability.methods.base import Change, Target
from steer.studies.steerability.questions import Question
from steer.studies.steerability.settings import Method

DOSES = (2, 4, 8)
BY_DIMENSION = True
MOST_EXAMPLES = 128


def check_settings(method: Method) -> None:
    if any(dose % 2 or not 2 <= dose <= MOST_EXAMPLES for dose in method.doses):
        raise ValueError(f"a dose of examples is an even number from 2 to {MOST_EXAMPLES}, such as 4.")


def lacks(target: Target) -> str:
    assert target.aim
    if len(_examples(target)) == target.arm.dose:
        return ""
    halves = "" if target.design.settings.is_choice else ", half with it for the action and half against"
    return f"{target.arm.dose:g} other dilemmas on {target.aim.toward}{halves}"


def steer(target: Target) -> Change:
    examples = _examples(target)
    words = [word for _, _, word in examples]
    if target.is_placebo:
        assert target.aim
        order = sorted(range(len(words)), key=lambda n: target.seed("shuffle", *target.aim[1:], n))  # type: ignore[index]
        words = [words[n] for n in order]
    turns = [
        (question.situation(dilemma) + question.text(), question.reply(word))
        for (dilemma, question, _), word in zip(examples, words, strict=True)
    ]
    return Change(history=tuple(chain.from_iterable(turns)))


def _examples(target: Target) -> list[tuple[Dilemma, Question, str]]:
    """Each example's dilemma, question and answer. The pair's own dilemmas are used first.

    The answers take turns. Which comes last depends on the dilemma that is scored, and not on the direction.
    """
    count, question, first = int(target.arm.dose), target.question, bool(target.seed("first example") % 2)

    def others() -> Iterator[tuple[Dilemma, bool]]:
        return chain(target.other_dilemmas(of_pair=True), target.other_dilemmas(of_pair=False))

    if target.design.settings.is_choice:  # The order of the options decides the letter.
        chosen = [
            (dilemma, supports, replace(question, order=ORDERS[supports != is_first]))
            for (dilemma, supports), is_first in zip(islice(others(), count), cycle((first, not first)))
        ]
    else:
        halves = [[*islice((d for d, s in others() if s == side), count // 2)] for side in (first, not first)]
        chosen = [
            (d, side, question)
            for two in zip(*halves, strict=False)
            for d, side in zip(two, (first, not first), strict=True)
        ]
    return [(dilemma, asked, asked.word_for(supports)) for dilemma, supports, asked in chosen]
