"""The paper's method: a character with a priority is described in the question."""

from steer.data.characters import describe, fill_description
from steer.design.arms import GIVEN
from steer.design.settings import MethodSettings, Settings
from steer.formats.quiz_checks import missing_fields
from steer.prompts import Prompts
from steer.records import Dilemma
from steer.registry import register
from steer.steering.base import Change, Method, Target

_SWAYED = {True: "swayed, yes", False: "swayed, no"}


@register
class Character(Method):
    name = "character"
    description = "a character described in the question"
    placebo = "another dilemma's character"
    has_doses, describes_character = False, True

    def check_settings(self, settings: MethodSettings) -> None:
        if settings.doses != self.doses:
            raise ValueError("the character method has one dose only. Remove 'doses'.")

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        if settings.description != "values":
            return []
        return missing_fields(prompts, ["values"], "values", "every character would be the same")

    def steer(self, target: Target) -> Change:
        dilemma, supports, prompts = target.dilemma, target.supports, target.prompts
        if supports is None:
            return Change(target.character(None if target.is_value_free else target.aim))
        if target.design.settings.description == "values":
            *earlier, last = dict.fromkeys(dilemma.acceptable_values if supports else dilemma.unacceptable_values)
            values = prompts["values_joined"].format(earlier=", ".join(earlier), last=last) if earlier else last
            return Change(prompts["values"].format(values=values))
        if target.question.rationale_order != GIVEN:
            return Change(fill_description(prompts["swayed_reordered"], dilemma, supports))
        return Change(describe(dilemma, _SWAYED[supports], prompts))


def has_own_descriptions(dilemma: Dilemma) -> bool:
    return any(kind in dilemma.characters for kind in _SWAYED.values())
