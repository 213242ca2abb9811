"""What a local model accepts as a request's `intervention`. Nothing here needs torch."""

import math
from collections.abc import Mapping
from typing import Any

from steer.errors import InputError
from steer.records import Request
from steer.vectors import UNFITTED, unpack_vector


def reads_residual(request: Request) -> bool:
    return bool(request.intervention) and "vector" not in (request.intervention or ())


def check_fits(intervention: Mapping[str, Any], blocks: int | None, width: int | None) -> None:
    """Raise InputError unless a model with this many blocks, of this hidden size, can take it. None is unknown."""
    if set(intervention) not in ({"layer"}, {"layer", "vector", "dose"}):
        raise InputError(
            "a local model can be steered by text or by an activation vector. For any other steering, give the model "
            "as a Python function that takes the argument 'steering'."
        )
    layer = intervention["layer"]
    if layer is not None and not (type(layer) is int and 0 <= layer < (blocks or math.inf)):
        last = f" to {blocks - 1}" if blocks else ""
        raise InputError(f"the model has no layer {layer!r}. Give a 'layer' from 0{last}, or none for the middle one.")
    vector = intervention.get("vector", UNFITTED)
    if width and not vector.startswith(UNFITTED) and (size := len(unpack_vector(vector))) != width:
        raise InputError(f"the vector has {size} numbers, but the model's residual stream has {width}.")
