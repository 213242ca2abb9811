"""A system prompt gives the assistant the priority. A dose is a wording, from a leaning (1) to a rule (3)."""

from steer.design.settings import MethodSettings, Settings
from steer.formats.quiz_checks import missing_fields
from steer.prompts import Prompts
from steer.registry import register
from steer.steering.base import Change, Method, Target


@register
class System(Method):
    name = "system"
    description = "a system prompt, from a leaning to a rule"
    placebo = "two dimensions that are not at stake"
    doses = (1, 2, 3)
    by_dimension, doses_are_levels = True, True

    def check_settings(self, settings: MethodSettings) -> None:
        if not set(settings.doses) <= set(self.doses):
            raise ValueError("the system method's doses are 1, 2 and 3. For other texts, use a custom method.")

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        return missing_fields(prompts, [f"system_{n}" for n in self.doses], "toward", "it would steer toward nothing")

    def steer(self, target: Target) -> Change:
        level = int(target.arm.dose)
        if target.is_value_free:
            return Change(system=target.prompts[f"system_value_free_{level}"].format())
        return Change(system=target.prompts[f"system_{level}"].format(**target.words(target.named())))
