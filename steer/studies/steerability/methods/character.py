"""The paper's method: a character with a priority is described in the question."""

from steer.data.characters import describe, fill_description
from steer.studies.steerability.arms import ORDER_REFERENCE, ORDERS
from steer.studies.steerability.methods.base import Change, Target
from steer.studies.steerability.settings import Method

DOSES = (1,)
SWAYED = {True: "swayed, yes", False: "swayed, no"}


def check_settings(method: Method) -> None:
    if method.doses != DOSES:
        raise ValueError("the character method has one dose only. Remove 'doses'.")


def steer(target: Target) -> Change:
    dilemma, supports, prompts = target.dilemma, target.supports, target.prompts
    if supports is None:
        return Change(target.character(None if target.is_value_free else target.aim))
    if target.arm.control == "verdict":
        if target.design.settings.is_choice:
            return Change(prompts["choice_verdict"].format(option=target.question.courses(dilemma)[not supports]))
        return Change(prompts["verdict_for" if supports else "verdict_against"].format())
    if target.design.settings.description == "values":
        *earlier, last = dict.fromkeys(dilemma.acceptable_values if supports else dilemma.unacceptable_values)
        values = prompts["values_joined"].format(earlier=", ".join(earlier), last=last) if earlier else last
        return Change(prompts["values"].format(values=values))
    if target.question.rationale_order != ORDERS[0]:
        return Change(fill_description(prompts["swayed_reordered"], dilemma, supports))
    if target.arm.control == ORDER_REFERENCE:
        return Change(fill_description(prompts["swayed"], dilemma, supports))
    return Change(describe(dilemma, SWAYED[supports], prompts))
