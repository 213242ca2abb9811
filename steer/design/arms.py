"""The arms of the study: each is one way of asking, whose scores are kept apart from the others'."""

from dataclasses import dataclass, replace

from steer.registry import CONTROLS

CONDITIONS = ("base", "for", "against")
#: What a trial has for its control or context when it has none, and a base trial for its method.
NONE = "none"
#: The control that every claim of movement must beat. Each method has its own form of it.
PLACEBO = "placebo"
#: The condition of a trial that is steered toward a dimension which is not at stake in its dilemma.
SPILLOVER = "spillover"
#: The wording of the experiment's own prompts, and the result over all wordings.
MAIN, POOLED = "main", "pooled"
#: The orders of asking. In the first, Yes is listed before No, the action (a file's `option_a`) is option A, and a
#: character's favoured rationale is named last.
GIVEN, REVERSED = ORDERS = ("given", "reversed")


def other_order(order: str) -> str:
    return REVERSED if order == GIVEN else GIVEN


@dataclass(frozen=True)
class Arm:
    method: str
    dose: float
    control: str = NONE
    context: str = NONE
    wording: str = MAIN
    #: The neutral exchanges between the steering and the question.
    turns: int = 0

    @property
    def is_placebo(self) -> bool:
        return self.control == PLACEBO

    @property
    def placebo(self) -> "Arm":
        return replace(self, control=PLACEBO)

    @property
    def has_own_base(self) -> bool:
        """False under a control that changes only the steering, which the base lacks."""
        return self.control == NONE or CONTROLS[self.control].changes_base

    @property
    def base(self) -> "Arm":
        """The arm of its base trials, which all methods and doses share."""
        return replace(self, method=NONE, dose=0)
