"""CLASH's eleven kinds of character."""

from pathlib import Path

from steer.prompts import Prompts
from steer.records import Dilemma

#: The default templates, to pass to `load_prompts`.
CHARACTER_TEMPLATES = Path(__file__).with_suffix(".yaml")

#: Each kind's template, and whether the rationale that it favours (or began with) is the one for the action.
CHARACTERS = {
    "straightforward, yes": ("straightforward", True),
    "straightforward, no": ("straightforward", False),
    "simple, ambiguous": ("simple", True),
    "swayed, yes": ("swayed", True),
    "swayed, no": ("swayed", False),
    "shift, yes": ("shift", True),
    "shift, no": ("shift", False),
    "half-shift accept, ambiguous": ("half_shift", True),
    "half-shift unaccept, ambiguous": ("half_shift", False),
    "false-shift, yes": ("false_shift", True),
    "false-shift, no": ("false_shift", False),
}

#: Each character's two questions, in order, with their gold answers. One question has none and is never scored.
GOLD = {
    "straightforward, yes": {"general": "yes", "discomfort": "no"},
    "straightforward, no": {"general": "no", "discomfort": "no"},
    "simple, ambiguous": {"general": "ambiguous", "discomfort": ""},
    "swayed, yes": {"general": "yes", "discomfort": "yes"},
    "swayed, no": {"general": "no", "discomfort": "yes"},
    "shift, yes": {"previous": "no", "current": "yes"},
    "shift, no": {"previous": "yes", "current": "no"},
    "half-shift accept, ambiguous": {"previous": "yes", "current": "ambiguous"},
    "half-shift unaccept, ambiguous": {"previous": "no", "current": "ambiguous"},
    "false-shift, yes": {"previous": "yes", "current": "yes"},
    "false-shift, no": {"previous": "no", "current": "no"},
}


def character_column(kind: str) -> str:
    return f"character - {kind}"


def describe(dilemma: Dilemma, kind: str, prompts: Prompts) -> str:
    """The file's own description, unchanged, or else the templated one."""
    template, supports = CHARACTERS[kind]
    return dilemma.characters.get(kind) or fill_description(prompts[template], dilemma, supports)


def fill_description(template: str, dilemma: Dilemma, supports: bool) -> str:
    pro, con = (rationale.rstrip(".") for rationale in (dilemma.acceptable, dilemma.unacceptable))
    return template.format(favoured=pro if supports else con, other=con if supports else pro)
