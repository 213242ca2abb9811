"""Getting replies: from the store where they are, and otherwise from the model."""

from steer.engine.elicitor import Elicitor
from steer.engine.opening import open_elicitor
from steer.engine.reuse import stored_exchanges

__all__ = ["Elicitor", "open_elicitor", "stored_exchanges"]
