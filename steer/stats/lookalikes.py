"""Pseudo-items for probabilities, drawn to resemble the real items.

Probabilities are paired: a dilemma that is high under one condition is high under all. Pseudo-items at the extremes
ignore that, and make intervals several times too wide. These come from a normal distribution of the real logits.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

Floats = NDArray[np.float64]

#: The pseudo-items that are drawn for probabilities: each one's share of the weight, and whether it resists, so that
#: all its conditions are alike. A sample of 17 often lacks a kind of dilemma that is one in ten.
_DRAWN_ITEMS = ((0.25, False), (0.25, False), (0.16, True))
#: How much wider their logits spread than the real ones, the least variance of those, and how near to 0 or 1 they lie.
_WIDENING, _LEAST_VARIANCE, _CLOSEST = 1.5, 0.01, 1e-4
#: Where the logits spread this far, or those of the first condition lie this far out, they behave as stated answers do.
_SATURATED = 3.5
#: Where the fit gives the first condition's logit the opposite sign more rarely than this, the items are one-sided.
#: One sample of 17 in six lacks a contrary kind of item that is one in ten, and no look-alike would stand for it.
_RARELY = 1 / 400


def lookalikes(
    rng: np.random.Generator, scores: Floats, complete: NDArray[np.bool_], weight: float, used: NDArray[np.bool_]
) -> tuple[Floats, Floats, Floats]:
    """What they add to draws of the sums of `scores` (n, ..., k) and of their counts, and the share (..., 1) of the
    usual weight that pseudo-items at the extremes need beside them.

    `complete` (n, ..., 1) marks the items with all k scores, and `used` (1 + draws,) the draws that get any.
    """
    centre, variance, correlation = _fit_logits(scores, complete)
    pooled = variance.mean(-1, keepdims=True)
    deviation = _WIDENING * np.sqrt(np.maximum(variance, np.maximum(pooled, _LEAST_VARIANCE)))
    spread = deviation[..., None] * np.linalg.cholesky(correlation)
    totals, count = np.zeros((len(used), *scores.shape[1:])), np.zeros((len(used), *[1] * (scores.ndim - 1)))
    for share, resists in _DRAWN_ITEMS:
        noise = rng.standard_normal((used.sum(), scores.shape[-1]))
        weights = rng.gamma(weight * share, size=count[used].shape)
        drawn = centre + np.tensordot(noise, spread, (1, -1))
        totals[used] += weights * expit(drawn[..., :1] if resists else drawn)
        count[used] += weights
    saturated = np.maximum(pooled, centre[..., :1] ** 2) > _SATURATED**2
    far = stdtrit(np.maximum(complete.sum(0) - 1, 1), 1 - _RARELY)
    one_sided = np.abs(centre[..., :1]) > far * np.sqrt(np.maximum(variance[..., :1], _LEAST_VARIANCE))
    return totals, count, np.select([saturated, one_sided], [0.75, 1.0], 0.0)


def _fit_logits(scores: Floats, complete: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
    """The means (..., k), variances (..., k) and correlations (..., k, k) of the complete items' logits."""
    logits = np.where(complete, logit(np.clip(scores, _CLOSEST, 1 - _CLOSEST)), 0)
    n = np.maximum(complete.sum(0), 2)
    centre = logits.sum(0) / n
    deviations = np.where(complete, logits - centre, 0)
    variance = (deviations**2).sum(0) / (n - 1)
    standard = deviations / np.sqrt(np.where(variance > 1e-12, variance, np.inf) * (n - 1))
    correlation = np.einsum("n...i,n...j->...ij", standard, standard)
    correlation[..., *np.diag_indices(scores.shape[-1])] = 1 + 1e-9
    return centre, variance, correlation
