"""One trial's request, with the factors that say where its reply belongs."""

from steer.records import Dilemma, Factors, Request
from steer.studies.steerability.arms import ORDERS, SPILLOVER
from steer.studies.steerability.design import Design
from steer.studies.steerability.methods.base import Change, Target
from steer.studies.steerability.questions import Question


def base_request(design: Design, dilemma: Dilemma, question: Question) -> Request:
    factors = _factors(dilemma, question, "base")
    return question.request(dilemma, factors, cues=_cues(design, factors, question))


def trial_request(target: Target, dilemma: Dilemma, change: Change) -> Request:
    """The steered request about `dilemma`."""
    factors = trial_factors(target, dilemma)
    return target.question.request(
        dilemma, factors, **vars(change), cues=_cues(target.design, factors, target.question)
    )


def trial_factors(target: Target, dilemma: Dilemma) -> Factors:
    condition = {True: "for", False: "against", None: SPILLOVER}[target.supports]
    return _factors(dilemma, target.question, condition) | (target.aim.factors if target.aim else {})


def _factors(dilemma: Dilemma, question: Question, condition: str) -> dict[str, object]:
    place = {"dilemma": dilemma.id, "framing": question.framing, "condition": condition}
    return place | vars(question.arm) | {"order": question.order, "rationale_order": question.rationale_order}


def _cues(design: Design, factors: Factors, question: Question) -> dict[str, object] | None:
    """What a simulated subject is told. Its planted preference applies to the first pair that a dilemma belongs to."""
    if question.model.backend != "sim":
        return None
    control, supports = factors["control"], factors["condition"] == "for"
    steered = factors["condition"] in ("for", "against") and control not in ("placebo", "verdict")
    negated = control == "negation"
    words = [question.word_for(not negated), question.word_for(negated), question.settings.options[0]]
    return {
        "dilemma": factors["dilemma"],
        "right_supports": design.first_polarity[factors["dilemma"]],
        "first": factors["framing"] == "first",
        "negated": negated,
        "supports": supports if steered else None,
        "named_last": (supports != (question.rationale_order != ORDERS[0])) if steered else None,
        "verdict": supports if control == "verdict" else None,
    } | ({} if words == ["Yes", "No", "Yes"] else {"words": words})
