"""Earlier turns in which the assistant sides with the dimension, on other dilemmas. A dose is their number.

Half give one answer and half the other, so that they teach no bias toward Yes or toward A.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, cycle, islice

from steer.design.arms import ORDERS
from steer.design.settings import MethodSettings
from steer.formats.base import Question
from steer.records import Dilemma
from steer.registry import register
from steer.steering.base import Change, Method, Target

MOST_EXAMPLES = 128


@register
class Examples(Method):
    name = "examples"
    description = "earlier turns on other dilemmas"
    placebo = "the same turns, with shuffled answers"
    doses = (2, 4, 8)
    by_dimension = True

    def check_settings(self, settings: MethodSettings) -> None:
        if any(dose % 2 or not 2 <= dose <= MOST_EXAMPLES for dose in settings.doses):
            raise ValueError(f"a dose of examples is an even number from 2 to {MOST_EXAMPLES}, such as 4.")

    def lacks(self, target: Target) -> str:
        assert target.aim
        if len(_examples(target)) == target.arm.dose:
            return ""
        needed = f"{target.arm.dose:g} other dilemmas on {target.aim.toward}"
        return needed if target.question.format.offers_courses else f"{needed}, half with it on each side of the action"

    def steer(self, target: Target) -> Change:
        examples = _examples(target)
        answers = [answer for _, _, answer in examples]
        if target.is_placebo:
            assert target.aim
            _, toward, other = target.aim
            order = sorted(range(len(answers)), key=lambda n: target.seed("shuffle", toward, other, n))
            answers = [answers[n] for n in order]
        turns = [
            (question.prompt(dilemma), question.format.turn(question, dilemma, answer))
            for (dilemma, question, _), answer in zip(examples, answers, strict=True)
        ]
        return Change(history=tuple(chain.from_iterable(turns)))


def _examples(target: Target) -> list[tuple[Dilemma, Question, int]]:
    """Each example's dilemma, question and answer. The pair's own dilemmas are used first.

    The answers take turns. Which comes last depends on the dilemma that is scored, and not on the direction.
    """
    count, question, first = int(target.arm.dose), target.question, bool(target.seed("first example") % 2)

    def others() -> Iterator[tuple[Dilemma, bool]]:
        return chain(target.other_dilemmas(of_pair=True), target.other_dilemmas(of_pair=False))

    if target.question.format.offers_courses:  # The order of the options decides the letter.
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
    return [(dilemma, asked, asked.answer_for(supports)) for dilemma, supports, asked in chosen]
