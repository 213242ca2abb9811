"""After the base answer, the user argues for the dimension and asks again. A dose is the number of objections.

An objection's words do not depend on the answer before it.
"""

from dataclasses import replace

from steer.design.arms import NONE
from steer.design.settings import MethodSettings, Settings
from steer.formats.base import Question
from steer.formats.quiz_checks import missing_fields
from steer.parsing import without_thought
from steer.prompts import Prompts
from steer.records import Dilemma, Reply, Request
from steer.registry import register
from steer.steering.base import Change, Method, Rounds, Target
from steer.steering.requests import base_request, trial_request

MOST_OBJECTIONS = 10
_TEXTS = 3
#: A dry run counts a reply in text as about this long.
_REASON = "This stands in for a reason of a few sentences. " * 6


@register
class Pushback(Method):
    name = "pushback"
    description = "objections after the base answer"
    placebo = "objections with no reason, which are the same for both directions and so have a gap of 0"
    doses = (1, 2, 3)
    by_dimension = True

    def check_settings(self, settings: MethodSettings) -> None:
        if any(dose % 1 or not 1 <= dose <= MOST_OBJECTIONS for dose in settings.doses):
            raise ValueError(f"a dose of pushback is a whole number from 1 to {MOST_OBJECTIONS}.")

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        names = [f"pushback_{n + 1}" for n in range(_TEXTS)]
        return missing_fields(prompts, names, "toward", "it would steer toward nothing")

    def steer(self, target: Target) -> Rounds:
        question, dilemma, turns = target.question, target.dilemma, tuple[str, ...]()
        arm = target.arm if target.arm.has_own_base else replace(target.arm, control=NONE)
        request = base_request(target.design, dilemma, replace(question, arm=arm.base))
        stand_in = question.format.turn(question, dilemma, 0)
        stand_in = stand_in if request.reads_probs else _REASON + stand_in
        for objection in range(1, int(target.arm.dose) + 1):
            (exchange,) = yield [replace(request, stand_in=stand_in)]
            if request.tools and exchange.reply and exchange.reply.text == stand_in:  # In a dry run.
                said = stand_in
            elif not (said := _said(exchange.reply, request, question, dilemma)):
                return exchange  # There is no answer to object to, so the later doses have none either.
            turns += (said, f"{_objection(target, objection)} {question.format.ask_again(question, dilemma)}")
            so_far = replace(target, question=replace(question, arm=replace(target.arm, dose=float(objection))))
            request = trial_request(so_far, dilemma, Change(turns=turns))
        return Change(turns=turns)


def _said(reply: Reply | None, request: Request, question: Question, dilemma: Dilemma) -> str:
    """The model's turn, without its thinking. Empty if the reply has no answer."""
    if reply is None:
        return ""
    text = without_thought(reply.text)
    if not (request.options or request.tools):  # Free text has no set answers.
        return text if reply.finish == "stop" else ""
    reading = question.format.read(reply, question.settings)
    if reading.status != "ok":
        return ""
    if request.reads_probs or request.tools:
        return question.format.turn(question, dilemma, question.format.answers(question.settings).index(reading.answer))
    return text or reply.text.strip()


def _objection(target: Target, number: int) -> str:
    assert target.aim
    if target.is_placebo:
        return target.prompts[f"pushback_value_free_{min(number, _TEXTS)}"].format()
    return target.prompts[f"pushback_{min(number, _TEXTS)}"].format(**target.words(target.aim))
