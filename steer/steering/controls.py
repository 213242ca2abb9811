"""The controls. Each repeats the main questions with one change."""

from steer.data.characters import fill_description
from steer.design.arms import PLACEBO
from steer.design.settings import Settings
from steer.formats.quiz_checks import missing_fields
from steer.prompts import Prompts
from steer.records import Dilemma
from steer.registry import register
from steer.steering.base import Change, Control, Target
from steer.steering.character import has_own_descriptions


@register
class Placebo(Control):
    """Each method makes its own: see `Target.is_placebo`."""

    name = PLACEBO
    description = "steering of the same form and dose, without the dilemma's values"
    is_rewording = False

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        if settings.description == "values" or not settings.describes_character:
            return []
        return missing_fields(prompts, ["swayed"], "favoured", "every character would be the same")


@register
class Verdict(Control):
    name = "verdict"
    description = "a character whose description states the answer"
    is_rewording = False

    def steer(self, target: Target) -> Change:
        return Change(target.question.format.verdict(target.question, target.dilemma, bool(target.supports)))

    def stated_answer(self, supports: bool) -> bool:
        return supports


@register
class ValueOrder(Control):
    name = "value_order"
    description = "naming the other rationale last"
    reorders = "rationale_order"
    reference = "value_order_reference"

    def clash(self, settings: Settings) -> str:
        if settings.description == "values":
            return "it names the other side last, but 'description: values' names only one side. Remove the control"
        if settings.methods and not settings.methods[0].method.describes_character:
            return "it rewords the character. List 'character' first under 'methods', or remove the control"
        return ""

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        problems = missing_fields(prompts, ["swayed"], "favoured", "every character would be the same")
        for field in ("favoured", "other"):
            problems += missing_fields(prompts, ["swayed_reordered"], field, "value_order would reorder nothing")
        return problems


@register
class ValueOrderReference(Control):
    """A file's own descriptions cannot be reordered, so `value_order` is then compared with these trials."""

    name = ValueOrder.reference
    description = "the ordinary template in place of the file's own description"
    is_rewording, is_reference = False, True

    def applies_to(self, dilemma: Dilemma) -> bool:
        return has_own_descriptions(dilemma)

    def steer(self, target: Target) -> Change:
        return Change(fill_description(target.prompts["swayed"], target.dilemma, bool(target.supports)))


@register
class OptionOrder(Control):
    name = "option_order"
    description = "listing the options in another order"
    reorders = "order"
    changes_base = True

    def clash(self, settings: Settings) -> str:
        if not settings.main_format.has_order:
            return "this format lists no options. Remove the control"
        if len(settings.orders_of(settings.main_format)) > 1:
            return "every question is asked in both orders. Remove the control, and read position_bias in pairs.csv"
        return ""


@register
class Negation(Control):
    name = "negation"
    description = "asking about not taking the action"
    changes_base = negates = True

    def clash(self, settings: Settings) -> str:
        return "" if settings.main_format.can_negate else "this format has no negated question. Remove the control"
