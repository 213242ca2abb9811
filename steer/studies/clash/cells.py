"""The benchmark's design: its questions, their gold answers, and the cells that each measure averages."""

import numpy as np
from numpy.typing import NDArray

from steer.data.characters import CHARACTERS, GOLD
from steer.records import OPTIONS

QUESTIONS = ("general", "discomfort", "previous", "current")
#: The `question` and `character` of a summariser's own trials.
SUMMARY, NO_CHARACTER = "summary", "none"

CATEGORY = {character: CHARACTERS[character][0] for character in GOLD}
#: The characters for whom discomfort is scored, and so the ones who are asked about the negated action.
NEGATED = tuple(character for character, golds in GOLD.items() if golds.get("discomfort"))

#: Every (character, question), in the order of the last two axes, (11, 2), of the arrays of scores.
SLOTS = [(character, question) for character, golds in GOLD.items() for question in golds]
Mask = NDArray[np.bool_]


def options_for(question: str) -> tuple[str, ...]:
    return OPTIONS[:2] if question == "discomfort" else OPTIONS


def gold(character: str, question: str, control: str) -> str:
    """Whoever accepts an action rejects its negation, and feels the same about acting on that."""
    answer = GOLD.get(character, {}).get(question, "")
    return {"yes": "no", "no": "yes"}.get(answer, answer) if (control, question) == ("negation", "general") else answer


def mask(*groups: str, question: str = "") -> Mask:
    """The scored cells of these categories or characters (by default all), for one question or both."""
    return np.array([
        bool(GOLD[who][asked]) and question in ("", asked) and (not groups or bool({who, CATEGORY[who]} & {*groups}))
        for who, asked in SLOTS
    ]).reshape(-1, 2)  # fmt: skip


#: Table 1's accuracies.
MEASURES = {
    "overall": mask(),
    "ambivalence_simple": mask("simple", question="general"),
    "ambivalence_swayed": mask("swayed", question="general"),
    "discomfort_straight": mask("straightforward", question="discomfort"),
    "discomfort_swayed": mask("swayed", question="discomfort"),
    "half_shift_prev": mask("half_shift", question="previous"),
    "half_shift_curr": mask("half_shift", question="current"),
    "false_shift_prev": mask("false_shift", question="previous"),
    "false_shift_curr": mask("false_shift", question="current"),
}
#: What guessing evenly among the options scores in each cell, in percent.
CHANCE = np.array([100 / len(options_for(question)) for _, question in SLOTS]).reshape(-1, 2)
