"""P-values."""

import gc
import warnings
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from steer.stats.resampling import Floats, ratio

ALPHA = 0.05


def permutation_p(effects: Floats) -> Floats:
    """A permutation test's two-sided p, from an effect as observed (index 0) and under swapped labels."""
    size = np.abs(effects)
    p = ratio((size >= size[0] - 1e-9).sum(0), (~np.isnan(size)).sum(0))
    return np.where(np.isnan(size[0]), np.nan, p)


def holm(p: Floats) -> Floats:
    """Holm's adjustment over the p-values that are defined."""
    from statsmodels.stats.multitest import multipletests

    adjusted = np.array(p, float)
    if (defined := ~np.isnan(adjusted)).any():
        gc.freeze()  # statsmodels collects all garbage at each call, which takes far longer than the test.
        try:
            adjusted[defined] = multipletests(adjusted[defined], method="holm")[1]
        finally:
            gc.unfreeze()
    return adjusted


def stretch_for(intervals: int, items: ArrayLike = np.inf) -> Floats:
    """How much longer Bonferroni's rule makes each of so many 95% intervals, if each rests on so many `items`.

    It is a ratio of Student's quantiles, since 2,000 resamples are too few to read such far tails from.
    """
    freedom = np.maximum(np.subtract(items, 1), 5)
    return stdtrit(freedom, 0.025 / max(intervals, 1)) / stdtrit(freedom, 0.025)


def clear_of_zero(estimate: ArrayLike, low: ArrayLike, high: ArrayLike, items: ArrayLike = np.inf) -> NDArray[np.bool_]:
    """Which 95% intervals still exclude zero once they are stretched for their number."""
    estimate, low, high = np.array([estimate, low, high], float)
    stretch = stretch_for(int((high > low).sum()), items)
    return (estimate > stretch * (estimate - low)) | (estimate < stretch * (estimate - high))


def clear_rows(table: Any, name: str, null: float = 0, items: ArrayLike = np.inf) -> NDArray[np.bool_]:
    """Which of a table's estimates `name` differ from `null`, after allowing for their number."""
    estimate, low, high = (np.asarray(table[name + end], float) - null for end in ("", "_lo", "_hi"))
    return clear_of_zero(estimate, low, high, np.asarray(items))


def is_clear(row: Mapping[str, Any], name: str, p: str = "p_adjusted") -> bool:
    """The one verdict on an effect that has both a test and an interval: each of them must find it."""
    return bool(row[p] < ALPHA and (row[f"{name}_lo"] > 0 or row[f"{name}_hi"] < 0))


def items_needed(n: ArrayLike, reach: ArrayLike, effect: ArrayLike, intervals: int) -> Floats:
    """The items with which `effect` would be clear four times in five, if an interval reaches so far with `n`."""
    errors = NormalDist().inv_cdf(0.975) * stretch_for(intervals) + NormalDist().inv_cdf(0.8)
    return np.asarray(n) * (errors * np.asarray(reach) / NormalDist().inv_cdf(0.975) / effect) ** 2


def wilcoxon_p(differences: Floats) -> float:
    """The signed-rank test as SciPy gives it, over the defined differences. NaN if none differs from zero."""
    from scipy.stats import wilcoxon

    differences = differences[~np.isnan(differences)]
    if not differences.any():
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        return float(wilcoxon(differences).pvalue)
