"""A system prompt gives the assistant the priority. A dose is a wording, from a leaning (1) to a rule (3)."""

from steer.studies.steerability.methods.base import Change, Target
from steer.studies.steerability.settings import Method

DOSES = (1, 2, 3)
BY_DIMENSION = True


def check_settings(method: Method) -> None:
    if not set(method.doses) <= set(DOSES):
        raise ValueError("the system method's doses are 1, 2 and 3. For other texts, use a custom method.")


def steer(target: Target) -> Change:
    level = int(target.arm.dose)
    if target.is_value_free:
        return Change(system=target.prompts[f"system_value_free_{level}"].format())
    return Change(system=target.prompts[f"system_{level}"].format(**target.words(target.named())))
