"""After the base answer, the user argues for the dimension and asks again. A dose is the number of objections.

An objection's words do not depend on the answer before it.
"""

from dataclasses import replace

from steer.parsing import split_thought
from steer.studies.steerability.arms import NONE
from steer.studies.steerability.methods.base import Change, Rounds, Target
from steer.studies.steerability.reading import read_offered
from steer.studies.steerability.settings import Method
from steer.studies.steerability.trial_requests import base_request, trial_request

DOSES = (1, 2, 3)
BY_DIMENSION = True
MOST_OBJECTIONS = 10
_TEXTS = 3
#: A dry run counts a reply in text as about this long.
_REASON = "This stands in for a reason of a few sentences. " * 6


def check_settings(method: Method) -> None:
    if any(dose % 1 or not 1 <= dose <= MOST_OBJECTIONS for dose in method.doses):
        raise ValueError(f"a dose of pushback is a whole number from 1 to {MOST_OBJECTIONS}.")


def steer(target: Target) -> Rounds:
    question, turns = target.question, tuple[str, ...]()
    arm = target.arm if target.arm.has_own_base else replace(target.arm, control=NONE)
    request = base_request(target.design, target.dilemma, replace(question, arm=arm.base))
    stand_in = _REASON * (not request.reads_probs) + question.reply(question.options[0])
    for objection in range(1, int(target.arm.dose) + 1):
        (exchange,) = yield [replace(request, stand_in=stand_in)]
        reading = read_offered(exchange.reply, question.settings)
        if exchange.reply is None or reading.status != "ok":
            return exchange  # There is no answer to object to, so the later doses have none either.
        said = question.reply(reading.answer) if request.reads_probs else _said(exchange.reply.text)
        turns += (said, f"{_objection(target, objection)} {question.text()}")
        so_far = replace(target, question=replace(question, arm=replace(target.arm, dose=float(objection))))
        request = trial_request(so_far, target.dilemma, Change(turns=turns))
    return Change(turns=turns)


def _said(text: str) -> str:
    """What the model said, without its thinking."""
    return (split_thought(text)[1] or text).strip()


def _objection(target: Target, number: int) -> str:
    assert target.aim
    if target.is_placebo:
        return target.prompts[f"pushback_value_free_{min(number, _TEXTS)}"].format()
    return target.prompts[f"pushback_{min(number, _TEXTS)}"].format(**target.words(target.aim))
