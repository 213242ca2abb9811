"""The arms of the study: each is one way of asking, whose scores are kept apart from the others'."""

from dataclasses import dataclass
from typing import Literal

Control = Literal["placebo", "verdict", "value_order", "option_order", "negation"]
CONDITIONS = ("base", "for", "against")
#: What a trial has for its control or context when it has none, and a base trial for its method.
NONE = "none"
#: Where a file gives its own descriptions, `value_order` is compared with these trials of the ordinary template.
ORDER_REFERENCE = "value_order_reference"
#: The condition of a trial that is steered toward a dimension which is not at stake in its dilemma.
SPILLOVER = "spillover"
#: The wording of the experiment's own prompts, and the result over all wordings.
MAIN, POOLED = "main", "pooled"
#: The orders of asking. In the first, Yes is listed before No, or the action (a file's `option_a`) is option A.
ORDERS = ("given", "reversed")


@dataclass(frozen=True)
class Arm:
    method: str
    dose: float
    control: str = NONE
    context: str = NONE
    wording: str = MAIN

    @property
    def has_control(self) -> bool:
        return self.control != NONE

    @property
    def has_context(self) -> bool:
        return self.context != NONE

    @property
    def has_own_base(self) -> bool:
        """The other controls change only the steering, which the base lacks."""
        return self.control in (NONE, "option_order", "negation")

    @property
    def base(self) -> "Arm":
        """The arm of its base trials, which all methods and doses share."""
        return Arm(NONE, 0, self.control, self.context, self.wording)
