"""Resampling of dilemmas, or of any other independent items.

Results are *draws*: arrays whose first axis holds the estimate at index 0 and then its resamples. Any formula applied
to draws gives draws, and `interval` turns those into a 95% interval.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammainc, gammaincinv

from steer.stats.lookalikes import lookalikes

Floats = NDArray[np.float64]

DRAWS = 2000
SWAPS = 10_000
#: The pseudo-dilemmas' total weight. Without them intervals fail where answers mostly agree; twice as much fails too.
PSEUDO_WEIGHT = 2.0

#: Fewer probabilities than this say too little of their own spread, and are treated as stated answers are.
FEWEST_TO_FIT = 8

#: Where pseudo-items have more patterns of extremes than this, each resample takes so many of them at random.
_MOST_PATTERNS = 64
_BLOCK = 256


class Span(NamedTuple):
    """What pseudo-items are like. They take the scores `low` and `high`; if `mirrored`, half take the complements.

    Where `soft`, the scores are probabilities, and pseudo-items are instead drawn to resemble the real ones.
    """

    low: Any = 0
    high: Any = 1
    mirrored: bool = False
    soft: Any = False

    def at(self, *index: Any) -> "Span":
        return Span(self.low[index], self.high[index], self.mirrored, self.soft[index])

    def beside(self, other: "Span", conditions: int) -> "Span":
        """For scores whose last axis holds so many conditions of this span, and then as many of the other."""
        low, high = (np.concatenate([self[end], other[end]], -1).repeat(conditions, -1) for end in (0, 1))
        return Span(low, high, self.mirrored, self.soft & other.soft)

    def complement(self) -> "Span":
        return self._replace(low=1 - self.low, high=1 - self.high)


def are_probabilities(scores: Floats) -> bool:
    """Whether the scores, apart from any NaN, are neither stated answers nor all the same."""
    seen = scores[~np.isnan(scores)]
    return bool(not np.isin(seen, (0, 0.5, 1)).all() and np.ptp(seen) > 1e-9)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """NaN, and no warning, where the denominator is zero."""
    return np.asarray(numerator) / np.where(np.equal(denominator, 0), np.nan, denominator)


def _weight_levels(stretch: float) -> Floats:
    """The means of 256 equally likely slices of the gamma distribution with mean 1 and standard deviation `stretch`.

    Normalised gamma weights are Dirichlet weights. Each is kept as one byte, so that a large data set's fit in memory.
    """
    shape = 1 / stretch**2
    return 256 * np.diff(gammainc(shape + 1, gammaincinv(shape, np.linspace(0, 1, 257))))


class Resampler:
    """One seeded draw of weights over `size` items, which keeps all conditions, models and pairs paired.

    With a `stretch`, resamples and swaps spread so many times as far, as they would with fewer items. That is how every
    interval and test allows for a sample that was looked at more than once.
    """

    def __init__(self, size: int, seed: Any, draws: int = DRAWS, swaps: int = SWAPS, stretch: float = 1) -> None:
        self._stretch, self._levels = stretch, _weight_levels(stretch)
        self._size, self.draws, self._swaps = size, draws, swaps
        self._entropy = np.random.default_rng(seed).integers(2**62)
        self._codes = self._rng(0).integers(256, size=(size, draws), dtype=np.uint8)
        self._pseudo: dict[tuple[int, int, float, int], tuple[Floats, Floats]] = {}

    def sums(self, rows: ArrayLike, values: Floats) -> Floats:
        """Draws of the sum over items. `values` is (n, ...), for the n items whose indices are `rows`; no NaN."""
        resampled = self._weighted(rows, values, self.draws, lambda block: self._levels[self._codes[block]])
        return np.concatenate([values.sum(0)[None], resampled])

    def means(
        self,
        rows: ArrayLike,
        scores: Floats,
        span: tuple[Any, ...] = (0, 1),
        *,
        pseudo_weight: float = PSEUDO_WEIGHT,
        stream: int = 0,
    ) -> Floats:
        """Draws (1 + draws, ..., k) of the mean of `scores` (n, ..., k), where k counts the conditions to be combined.

        An item counts only where it has all k scores. Resamples add pseudo-items, so that answers that all agree still
        get an interval with width. Calls with different `stream`s have independent pseudo-items.
        """
        sums = self.sums(rows, with_counts(scores))
        totals, counts = sums[..., :-1], sums[..., -1:]
        pseudo_totals, pseudo_count = self.pseudo_for(scores, span, pseudo_weight, stream)
        means = np.where(counts[0] > 0, ratio(totals + pseudo_totals, counts + pseudo_count), np.nan)
        if np.any(soft := Span(*span).soft):
            # A bootstrap of few items is too narrow, by about as much as a normal is narrower than Student's t.
            means = np.clip(means + (means - means[0]) * soft * 2 / np.maximum(counts[0], FEWEST_TO_FIT), 0, 1)
        return means

    def polarity_means(
        self, rows: NDArray[np.intp], sides: Floats, supports: NDArray[np.bool_], span: Span, stream: int = 0
    ) -> Floats:
        """Draws (1 + draws, 2, ..., k) of a side's mean score, where it opposes the action and where it supports it.

        `sides` is (n, ..., k), and `span` that of acceptance. A bias toward Yes cannot move the mean of the two.
        """
        halves = enumerate([(~supports, span.complement()), (supports, span)], start=2 * stream)
        means = [self.means(rows[half], sides[half], own, pseudo_weight=1.25, stream=n) for n, (half, own) in halves]
        return np.stack(means, 1)

    def rates(self, rows: ArrayLike, hits: Floats, counts: Floats) -> Floats:
        """Draws (1 + draws, ..., k) of sum(hits) / sum(counts), both (n, ..., k), where items hold unequal counts.

        A pseudo-item holds as many trials as the mean item that has any.
        """
        size = ratio(counts.sum(0), (counts > 0).sum(0))
        high, count = self.pseudo(hits.shape[1:], (0, 1))
        return ratio(self.sums(rows, hits) + size * high, self.sums(rows, counts) + size * count)

    def pseudo_for(self, scores: Floats, span: tuple[Any, ...], weight: float, stream: int) -> tuple[Floats, Floats]:
        """What pseudo-items add to draws of the sums of `scores` (n, ..., k), and to their counts.

        Stated answers get pseudo-items at the extremes, and probabilities get ones like themselves. Probabilities
        that are nearly all close to 0 or 1, or all well to one side of a half, get both kinds.
        """
        totals, count = self.pseudo(scores.shape[1:], span, weight, stream)
        complete = with_counts(scores)[..., -1:] > 0
        if not np.any(soft := Span(*span).soft & (complete.sum(0) >= FEWEST_TO_FIT)):
            return totals, count
        rng, used = self._rng(3, scores.shape[-1], stream), np.arange(1 + self.draws) % 3 > 0
        like_totals, like_count, share = lookalikes(rng, scores, complete, weight * self._stretch**2, used)
        # Mirrored, so that they reach the other side of a half even where no real score does.
        far_totals, far_count = self.pseudo(scores.shape[1:], Span(*span)._replace(mirrored=True), weight, stream)
        return (
            np.where(soft, like_totals + share * far_totals, totals),
            np.where(soft, like_count + share * far_count, count),
        )

    def pseudo(
        self, shape: tuple[int, ...], span: tuple[Any, ...], weight: float = PSEUDO_WEIGHT, stream: int = 0
    ) -> tuple[Floats, Floats]:
        """The same for sums of shape (..., k), from pseudo-items spread evenly over the 2**k patterns of extremes."""
        low, high, mirrored, _ = Span(*span)
        ends = [(low, high), (1 - low, 1 - high)] if mirrored else [(low, high)]
        k, middle = shape[-1], (1,) * (len(shape) - 1)
        if (key := (k, len(ends), weight, stream)) not in self._pseudo:
            self._pseudo[key] = self._pseudo_weights(*key)
        at_high, counts = (each.reshape(len(ends), 1 + self.draws, *middle, -1) for each in self._pseudo[key])
        totals: Any = sum((counts[n] - at_high[n]) * low + at_high[n] * high for n, (low, high) in enumerate(ends))
        return totals, counts.sum(0)

    def _pseudo_weights(self, k: int, sides: int, weight: float, stream: int) -> tuple[Floats, Floats]:
        """For each side and draw: the pseudo-items' weight that is high in each of k conditions, and their total."""
        count, rng = min(2**k, _MOST_PATTERNS), self._rng(1, k, stream)
        weights = np.zeros((sides, 1 + self.draws, count))
        weights[:, 1:] = rng.gamma(weight / count / sides, self._stretch**2, size=weights[:, 1:].shape)
        # Pseudo-items pull toward the middle. Where real scores vary little, that would drag every resample past the
        # truth, so one resample in three goes without them.
        weights[:, ::3] = 0
        if count == 2**k:
            return weights @ np.array(list(product((0, 1), repeat=k))), weights.sum(-1)
        patterns = rng.integers(2, size=(1 + self.draws, count, k), dtype=np.uint8)
        return np.einsum("sdp,dpk->sdk", weights, patterns), weights.sum(-1)

    def swapped_means(self, rows: ArrayLike, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """The means of two (n, ..., k) arrays as observed, then with their labels swapped at random within items."""
        k = first.shape[-1]
        both = with_counts(np.concatenate([first, second], -1))
        first, second, counts = both[..., :k], both[..., k:-1], both[..., -1:].sum(0)
        moved = self._weighted(rows, second - first, self._swaps, lambda block: self._flips(block, self._swaps))
        moved += (self._stretch - 1) * (moved - (second - first).sum(0) / 2)
        moved = np.concatenate([np.zeros_like(moved[:1]), moved])
        # Rounding keeps a mean that should be exactly 0 or 1 from missing it.
        return ratio(first.sum(0) + moved, counts).round(12), ratio(second.sum(0) - moved, counts).round(12)

    def half_sums(self, rows: ArrayLike, values: Floats, splits: int) -> tuple[Floats, Floats]:
        """Sums over random halves of the items: for `splits` plain splits, and for one split of each resample."""
        plain = self._weighted(rows, values, splits, lambda block: self._flips(block, splits))
        weighted = self._weighted(
            rows, values, self.draws, lambda block: self._levels[self._codes[block]] * self._flips(block, self.draws)
        )
        return plain, weighted

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([int(self._entropy), *purpose])

    @cached_property
    def _coins(self) -> NDArray[np.uint8]:
        return self._rng(2).integers(256, size=(self._size, max(self._swaps, self.draws) // 8 + 1), dtype=np.uint8)

    def _flips(self, block: NDArray[np.intp], count: int) -> Floats:
        return np.unpackbits(self._coins[block], axis=1, count=count).astype(float)

    @staticmethod
    def _weighted(rows: ArrayLike, values: Floats, count: int, weights: Callable[[NDArray[np.intp]], Floats]) -> Floats:
        rows, flat = np.asarray(rows, np.intp), values.reshape(len(values), int(np.prod(values.shape[1:])))
        total = np.zeros((flat.shape[1], count))
        for start in range(0, len(rows), _BLOCK):
            total += flat[start : start + _BLOCK].T @ weights(rows[start : start + _BLOCK])
        return total.T.reshape(count, *values.shape[1:])


def with_counts(scores: Floats) -> Floats:
    """(..., k) scores as (..., k + 1): a 1 is added to each complete set, and an incomplete one becomes all zeros."""
    complete = ~np.isnan(scores).any(-1, keepdims=True)
    return np.concatenate([np.where(complete, scores, 0), complete], -1)


def quantiles(samples: Floats, *shares: float) -> Iterator[Floats]:
    """Quantiles along the first axis, over the samples that are not NaN."""
    ordered = np.sort(samples, axis=0)
    if len(samples) and not np.isnan(ordered[-1]).any():  # NaN sorts last.
        yield from (ordered[round(share * (len(samples) - 1))] for share in shares)
        return
    last = np.maximum((~np.isnan(samples)).sum(0) - 1, 0)
    for share in shares:
        yield np.take_along_axis(ordered, np.rint(share * last).astype(int)[None], 0)[0]


def interval(draws: Floats, level: float = 0.95) -> tuple[Floats, Floats]:
    """The central share of the resamples, stretched to hold the estimate. NaN where the estimate is."""
    low, high = quantiles(draws[1:], (1 - level) / 2, (1 + level) / 2)
    return np.minimum(low, draws[0]), np.maximum(high, draws[0])


def estimates(**named: Floats) -> dict[str, Any]:
    """The columns `x`, `x_lo` and `x_hi` for each array of draws. Draws of one number give plain floats."""
    columns = {}
    for name, draws in named.items():
        values = [draws[0]] * 3 if np.isnan(draws[0]).all() else [draws[0], *interval(draws)]
        for end, value in zip(("", "_lo", "_hi"), values, strict=True):
            columns[name + end] = float(value) if draws.ndim == 1 else value.copy()
    return columns


def mean_defined(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    """The mean of the values that are not NaN; NaN, and no warning, where there is none."""
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis))
