"""Correlations between a base preference and steerability, over points that are a model and a pair each."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from steer.stats.measures import pair_measures
from steer.stats.resampling import Floats, Resampler, Span, mean_defined, quantiles, ratio, with_counts

METHODS = ("pearson", "spearman")
SPLITS = 200
FEWEST_POINTS = 3
_LARGEST = 0.99


def correlate(x: Floats, y: Floats, method: str) -> Floats:
    """Along the last axis, over the points where both are defined. NaN under three points, or if either is constant."""
    defined = ~(np.isnan(x) | np.isnan(y))
    deviations = []
    for values in (x, y):
        if method == "spearman":
            values = stats.rankdata(np.where(defined, values, np.inf), axis=-1)
        values = np.where(defined, values, np.nan)
        deviations.append(np.nan_to_num(values - mean_defined(values, -1)[..., None]).round(14))
    a, b = deviations
    r = ratio((a * b).sum(-1), np.sqrt((a * a).sum(-1) * (b * b).sum(-1)))
    return np.where(defined.sum(-1) >= FEWEST_POINTS, np.clip(r, -1, 1), np.nan)


def textbook(x: Floats, y: Floats, method: str) -> tuple[float, float]:
    """SciPy's r and p, which take the points to be independent."""
    if np.isnan(correlate(x, y, "pearson")):
        return np.nan, np.nan
    with warnings.catch_warnings(action="ignore"):
        result = (stats.pearsonr if method == "pearson" else stats.spearmanr)(x, y)
    return float(result.statistic), float(result.pvalue)


def textbook_p(r: float, points: int) -> float:
    """The usual t test, for an r that is a mean over splits."""
    return float(stats.beta.cdf(-abs(r), points / 2 - 1, points / 2 - 1, loc=-1, scale=2) * 2)


def split_halves(resampler: Resampler, rows: ArrayLike, sides: Floats, span: Span) -> tuple[Floats, Floats]:
    """The base from a random half of (n, ..., 3) side scores, and `steer_diff` from the other half.

    The first axis holds SPLITS plain splits, whose correlations are to be averaged, then one split of each resample.
    """
    values = with_counts(sides)
    plain, resampled = resampler.half_sums(rows, values, SPLITS)
    whole = resampler.sums(rows, values)
    halves = []
    for stream, (estimate, draws) in enumerate([(plain, resampled), (whole[0] - plain, whole[1:] - resampled)]):
        totals, count = resampler.pseudo_for(sides, span, 1, stream)
        estimate = ratio(estimate[..., :-1], estimate[..., -1:]).round(12)
        halves.append(np.concatenate([estimate, ratio(draws[..., :-1] + totals[1:], draws[..., -1:] + count[1:])]))
    return halves[0][..., 0], pair_measures(halves[1])["steer_diff"]


def split_half_r(base: Floats, steer_diff: Floats, method: str) -> dict[str, float]:
    """The split-half correlation and its interval, from the results of `split_halves` with points on the last axis."""
    r = correlate(base, steer_diff, method)
    return r_interval(np.concatenate([mean_defined(r[:SPLITS], 0)[None], r[SPLITS:]]), base.shape[-1], r[:SPLITS])


def r_interval(draws: Floats, points: int, splits: Floats | None = None) -> dict[str, float]:
    """`r`, `r_lo` and `r_hi` from draws (1 + draws,) of a correlation over so many points.

    Resampling adds noise to points that are already noisy, which pulls every resampled r one way. So only the draws'
    spread is used, on Fisher's scale and about the estimate, widened by what simulation shows that coverage needs.
    `splits` are the values of r whose mean is the estimate. Each draw has one split's noise, which that mean lacks.
    """
    z = np.arctanh(np.clip(draws, -_LARGEST, _LARGEST))
    if np.isnan(z[0]) or np.isnan(z[1:]).all():
        return {"r": draws[0], "r_lo": np.nan, "r_hi": np.nan}
    reach = np.ptp(list(quantiles(z[1:], 0.025, 0.975))) / 2 * (1.15 + 2 / points)
    if splits is not None and reach:
        noise = np.nanvar(np.arctanh(np.clip(splits, -_LARGEST, _LARGEST))) / np.nanvar(z[1:])
        reach *= np.sqrt(max(1 - noise, 0.4))
    low, high = np.tanh([z[0] - reach, z[0] + reach])
    return {
        "r": draws[0],
        "r_lo": -1.0 if low <= -_LARGEST + 1e-9 else low,
        "r_hi": 1.0 if high >= _LARGEST - 1e-9 else high,
    }
