"""Vectors as text, so that they can be stored with replies and be part of a reply's key."""

from base64 import b64decode, b64encode

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: A dry run has no residuals to fit a vector to. What it puts in the vector's place begins with this.
UNFITTED = "unfitted:"


def pack_vector(vector: ArrayLike) -> str:
    """The vector's numbers as little-endian float32, in Base64."""
    return b64encode(np.asarray(vector, "<f4").tobytes()).decode()


def unpack_vector(text: str) -> NDArray[np.float32]:
    return np.frombuffer(b64decode(text), "<f4").copy()
