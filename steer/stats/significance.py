"""P-values."""

import warnings
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
        adjusted[defined] = multipletests(adjusted[defined], method="holm")[1]
    return adjusted


def clear_of_zero(estimate: ArrayLike, low: ArrayLike, high: ArrayLike) -> NDArray[np.bool_]:
    """Which 95% intervals still exclude zero once they are stretched, as Bonferroni's rule asks, for their number.

    The stretch is a ratio of normal quantiles: 2,000 resamples are too few to read such far tails from.
    """
    estimate, low, high = np.array([estimate, low, high], float)
    quantile = NormalDist().inv_cdf
    stretch = quantile(0.025 / max(int((high > low).sum()), 1)) / quantile(0.025)
    return (estimate > stretch * (estimate - low)) | (estimate < stretch * (estimate - high))


def wilcoxon_p(differences: Floats) -> float:
    """The signed-rank test as SciPy gives it, over the defined differences. NaN if none differs from zero."""
    from scipy.stats import wilcoxon

    differences = differences[~np.isnan(differences)]
    if not differences.any():
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        return float(wilcoxon(differences).pvalue)
