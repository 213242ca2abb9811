"""Getting replies: from the store where they are, and otherwise from the model."""

from steer.elicit.elicitor import Elicitor
from steer.elicit.opening import open_elicitor

__all__ = ["Elicitor", "open_elicitor"]
