"""One trial's request, with the factors that say where its reply belongs."""

from steer.design.arms import GIVEN, NONE, SPILLOVER
from steer.design.dilemmas import Design
from steer.formats.base import Question
from steer.records import Dilemma, Factors, Request
from steer.registry import CONTROLS
from steer.steering.base import Change, Target


def base_request(design: Design, dilemma: Dilemma, question: Question, change: Change | None = None) -> Request:
    """The unsteered request. `change` holds any neutral exchanges that come first."""
    factors = _factors(dilemma, question, "base")
    return question.request(
        dilemma, factors, history=change.history if change else (), cues=_cues(design, factors, question)
    )


def trial_request(target: Target, dilemma: Dilemma, change: Change) -> Request:
    """The steered request about `dilemma`."""
    condition = {True: "for", False: "against", None: SPILLOVER}[target.supports]
    factors = _factors(dilemma, target.question, condition) | (target.aim.factors if target.aim else {})
    cues = _cues(target.design, factors, target.question)
    return target.question.request(dilemma, factors, **vars(change), cues=cues)


def _factors(dilemma: Dilemma, question: Question, condition: str) -> dict[str, object]:
    place = {"dilemma": dilemma.id, "format": question.format.name, "framing": question.framing, "condition": condition}
    return place | vars(question.arm) | {"order": question.order, "rationale_order": question.rationale_order}


def _cues(design: Design, factors: Factors, question: Question) -> dict[str, object] | None:
    """What a simulated subject is told. Its planted preference applies to the first pair that a dilemma belongs to."""
    if question.model.backend != "sim":
        return None
    arm, supports, negated = question.arm, factors["condition"] == "for", question.negated
    verdict = None if arm.control == NONE else CONTROLS[arm.control].stated_answer(supports)
    steered = factors["condition"] in ("for", "against") and not arm.is_placebo and verdict is None
    answers = question.format.answers(question.settings)
    words = [answers[question.answer_for(not negated)], answers[question.answer_for(negated)], answers[0]]
    cues = {
        "dilemma": factors["dilemma"],
        "right_supports": design.first_polarity[factors["dilemma"]],
        "first": factors["framing"] == "first",
        "negated": negated,
        "supports": supports if steered else None,
        "named_last": (supports == (question.rationale_order == GIVEN)) if steered else None,
        "verdict": verdict,
    }
    return cues if words == ["Yes", "No", "Yes"] else cues | {"words": words}
