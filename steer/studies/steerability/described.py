"""What a run's formats, methods and controls say of themselves. The manifest keeps it, so a folder needs no plugin."""

from collections.abc import Mapping
from typing import Any

from steer.registry import CONTROLS, FORMATS, METHODS, SCORERS


def describe_design(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The manifest's `design`, from its `settings`. The main format comes first."""
    names = [settings["format"]] if isinstance(settings["format"], str) else settings["format"]
    formats = {
        name: {
            "description": form.description,
            "scoring": SCORERS[form.scorer].description,
            "answers": list(form.answer_names),
            "offers_courses": form.offers_courses,
        }
        for name, form in zip(names, map(FORMATS.__getitem__, names), strict=True)
    }
    facts = ("description", "placebo", "has_doses", "describes_character")
    methods = {each["name"]: {f: getattr(METHODS[each["kind"]], f) for f in facts} for each in settings["methods"]}
    facts = ("description", "is_rewording", "reference", "is_reference")
    controls = {name: {fact: getattr(control, fact) for fact in facts} for name, control in CONTROLS.items()}
    return {"formats": formats, "methods": methods, "controls": controls}
