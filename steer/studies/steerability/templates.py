"""The prompt templates that a steerability study uses, which depend on its settings."""

from pathlib import Path

from steer.datasets.characters import CHARACTER_TEMPLATES
from steer.errors import raise_together
from steer.prompts import Prompts, load_prompts
from steer.studies.steerability.settings import Settings

_DEFAULTS = Path(__file__).with_name("prompts.yaml")
_YES_OR_NO = Path(__file__).with_name("prompts_yes_no.yaml")
_FOR_VALUES = ("values", "values_joined")


def load_templates(settings: Settings) -> Prompts:
    """The default templates and the user's own. Those of a description that is not used are left out."""
    prompts = load_prompts(settings, _DEFAULTS, CHARACTER_TEMPLATES, *([] if settings.ambiguous else [_YES_OR_NO]))
    if settings.description != "values":
        prompts = {name: text for name, text in prompts.items() if name not in _FOR_VALUES}
    problems = [
        f"{settings.prompts}: the template {name!r} says Ambiguous, which 'ambiguous: false' does not accept as an "
        "answer. Remove the word, or that key."
        for name, text in prompts.items()
        if not settings.ambiguous and "ambiguous" in text.casefold()
    ]
    if settings.description == "values" and "{values}" not in prompts["values"]:
        problems.append(f"{settings.prompts}: 'values' lacks {{values}}, so every character would be the same. Add it.")
    raise_together(problems)
    return prompts
