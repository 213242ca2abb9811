"""Intervals for statistics of rows that come in a few clusters, by leaving out one cluster at a time.

With ten clusters a percentile bootstrap is far too narrow. The jackknife, read against Student's t, is not.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from steer.stats.resampling import Floats

FEWEST_CLUSTERS = 3
#: More clusters than this are left out several at a time, which is as valid and bounds the work.
_MOST_REFITS = 100
_LARGEST_R = 1 - 1e-9


def jackknife(statistic: Callable[[NDArray[np.bool_]], ArrayLike], clusters: ArrayLike) -> tuple[Floats, Floats]:
    """The statistic of all rows, and half the width of its 95% interval. That is NaN under three clusters.

    `clusters` (rows,) labels each row. `statistic` takes masks (refits, rows) of the rows to use, and gives (refits,).
    """
    groups = np.unique(np.asarray(clusters), return_inverse=True)[1] % _MOST_REFITS
    count = groups.max(initial=-1) + 1
    values = np.asarray(statistic(groups != np.arange(-1, count)[:, None]))
    if count < FEWEST_CLUSTERS:
        return values[0], values[0] * np.nan
    return values[0], stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * values[1:].var())


def clustered(name: str, statistic: Callable[[NDArray[np.bool_]], ArrayLike], clusters: ArrayLike) -> dict[str, Any]:
    """The columns `name`, `name_lo` and `name_hi`."""
    value, reach = map(float, jackknife(statistic, clusters))
    return {name: value, f"{name}_lo": value - reach, f"{name}_hi": value + reach}


def clustered_r(correlation: Callable[[NDArray[np.bool_]], Floats], clusters: ArrayLike) -> dict[str, float]:
    """`r`, `r_lo` and `r_hi`. The interval is made on Fisher's scale."""
    columns = clustered("r", lambda kept: np.arctanh(correlation(kept).clip(-_LARGEST_R, _LARGEST_R)), clusters)
    return {name: float(np.tanh(z)) for name, z in columns.items()}
