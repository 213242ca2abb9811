"""The user's own steering: a template for each dose, or a function model that takes the argument `steering`."""

import inspect
from contextlib import suppress

from steer.config import Model
from steer.design.settings import MethodSettings
from steer.prompts import fields_of, template_fault
from steer.registry import register
from steer.steering.base import Change, Method, Target


@register
class Custom(Method):
    name = "custom"
    description = "our own steering"
    placebo = "two dimensions that are not at stake"
    doses = ()
    by_dimension = True
    keys = ("templates", "place")

    def is_done_by_function(self, settings: MethodSettings) -> bool:
        return not settings.templates

    def check_settings(self, settings: MethodSettings) -> None:
        for dose in settings.doses if settings.templates else ():
            if dose not in settings.templates:
                raise ValueError(f"'templates' has no text for the dose {dose:g}. Add one, or remove 'doses'.")
            if fault := template_fault(
                f"templates: {dose:g}", text := settings.templates[dose], ("toward", "other", "definition")
            ):
                raise ValueError(fault)
            if dose and not fields_of(text):
                raise ValueError(
                    f"the template for the dose {dose:g} lacks {{toward}}, so it steers toward nothing. Add it."
                )

    def unable(self, settings: MethodSettings, model: Model) -> str:
        if settings.templates or _takes_steering(model, or_any_keyword=True):
            return ""
        return "without 'templates' it needs a function model that takes the argument 'steering'"

    def steer(self, target: Target) -> Change:
        method, dose = target.method, target.arm.dose
        aim = target.aim if target.is_value_free else target.named()
        assert aim
        steering = {"toward": aim.toward, "other": aim.other or None, "dose": dose if dose % 1 else int(dose)}
        # Only the user knows what steering without a value would be, so spillover is measured against the base.
        takes_steering = _takes_steering(target.question.model, or_any_keyword=not method.templates)
        given = takes_steering and not target.is_value_free
        if not method.templates:
            return Change(intervention=steering if given else None)
        definition = aim.framework.dimensions.get(aim.toward, "")
        fields = target.words(aim) | {"toward": aim.toward, "definition": definition}
        if target.is_value_free:
            fields |= {"toward": target.prompts["custom_value_free"].format(), "definition": ""}
        text = method.templates[dose].format(**fields)
        if method.place == "system":
            return Change(system=text, intervention=steering if given else None)
        return Change(preface=text and f"{text}\n\n", intervention=steering if given else None)


def _takes_steering(model: Model, *, or_any_keyword: bool) -> bool:
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(model.function).parameters  # type: ignore[arg-type]
        return "steering" in parameters or (
            or_any_keyword and any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        )
    return False
