"""Finding the values that a rationale entails most, while the entailment model scores only a few.

Nearness of embeddings alone misses broad values, such as "protection", that many rationales entail. So only the first
values are chosen by nearness. Each later one is the likeliest to be among the best, going by the scores of the values
that resemble it: a Gaussian process over the scores' logits.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import logit

from steer.stats.resampling import Floats

#: The values tried first, and in each later round. A round looks for those that would enter the best `_TOP`.
_FIRST, _STEP, _TOP = 15, 5, 10
# Logits are standardised. Their prior mean is _SLOPE times a value's standardised nearness, plus an unknown level.
_CENTRE, _SPREAD, _SLOPE = -4.4, 3.4, 0.36
# The variances of that level, of the slope, of what similar values share, and of what is each value's own.
_LEVEL, _TILT, _SHARED, _OWN = 0.3, 0.03, 0.5, 0.1


class Shortlist:
    """`embedded` and `encoded` hold a vector for each value: the sentence embedder's, and the entailment model's."""

    def __init__(self, embedded: Floats, encoded: Floats) -> None:
        self._mean = embedded.mean(0)
        self._embedded, encoded = _directions(embedded), _directions(encoded)
        self._likeness = (self._embedded @ self._embedded.T + encoded @ encoded.T) / 2

    def search(self, rationale: Floats, score: Callable[[list[int]], Floats], size: int) -> dict[int, float]:
        """The scores of `size` values, by their indices. `rationale` is its embedding; `score` gives probabilities."""
        nearness = self._embedded @ (rationale - self._mean)
        nearness = (nearness - nearness.mean()) / (nearness.std() or 1)
        size = min(size, len(nearness))
        chosen = np.argsort(-nearness, kind="stable")[: size if size == len(nearness) else min(size, _FIRST)].tolist()
        scores = score(chosen).tolist()
        while len(chosen) < size:
            more = self._ranked(nearness, chosen, scores)[: min(_STEP, size - len(chosen))]
            chosen, scores = chosen + more, scores + score(more).tolist()
        return dict(zip(chosen, scores, strict=True))

    def _ranked(self, nearness: Floats, chosen: list[int], scores: Sequence[float]) -> list[int]:
        """The untried values, by their chance of passing the lowest of the best scores so far."""
        seen = (logit(np.clip(scores, 1e-9, 1 - 1e-9)) - _CENTRE) / _SPREAD
        prior = _SLOPE * nearness
        covariance = _SHARED * self._likeness[chosen] + _LEVEL + _TILT * np.outer(nearness[chosen], nearness)
        weights = np.linalg.solve(covariance[:, chosen] + _OWN * np.eye(len(chosen)), covariance)
        mean = prior + (seen - prior[chosen]) @ weights
        variance = _SHARED + _LEVEL + _TILT * nearness**2 + _OWN - (weights * covariance).sum(0)
        promise = (mean - np.sort(seen)[-_TOP]) / np.sqrt(variance)
        promise[chosen] = -np.inf
        return np.argsort(-promise, kind="stable").tolist()


def _directions(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(0)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
