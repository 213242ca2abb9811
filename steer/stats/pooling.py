"""Pooling over a few things, such as wordings, that stand for many more."""

import numpy as np
from scipy.special import stdtrit

from steer.stats.resampling import Floats


def with_spread_between(draws: Floats, left_out: Floats, seed: int) -> Floats:
    """Draws (1 + draws, ...) of a pooled estimate, widened as if the things pooled were a random sample too.

    `left_out` (things, ...) holds the estimate without each of them. That gives the jackknife's standard error, and
    each resample gains so many times a value of Student's t. Where it is undefined, so is the interval.
    """
    things, count = len(left_out), len(draws) - 1
    error = np.sqrt((things - 1) * left_out.var(0))
    t = np.random.default_rng(seed).permutation(stdtrit(things - 1, (np.arange(count) + 0.5) / count))
    return np.concatenate([draws[:1], draws[1:] + t.reshape(-1, *[1] * error.ndim) * error])
