"""Looking at a growing sample more than once: when to look, and what the looks cost."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

_PATHS = 50_000
#: The bootstrap is a little narrow at the first looks, so the boundary is set for more than 95%.
LEVEL = 0.96


def growing_sizes(first: int, last: int, growth: float) -> list[int]:
    """Sizes from `first` to `last`, each `growth` times the one before. The last step is the one that may be short."""
    sizes = [min(first, last)]
    while sizes[-1] < last:
        sizes.append(min(math.ceil(sizes[-1] * growth), last))
    return sizes


def stretch_for_looks(sizes: Sequence[int], level: float = LEVEL) -> float:
    """How much longer a mean's 95% intervals must be for those at all these sizes to hold together.

    This is Pocock's boundary, found from seeded random walks. It holds at every look, so any may be the last.
    """
    if len(sizes) < 2:
        return 1.0
    steps = np.random.default_rng(0).standard_normal((_PATHS, len(sizes))) * np.sqrt(np.diff(sizes, prepend=0))
    furthest = np.abs(steps.cumsum(1) / np.sqrt(sizes)).max(1)
    return round(float(np.quantile(furthest, level)) / NormalDist().inv_cdf(0.975), 2)
