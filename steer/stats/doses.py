"""The dose at which steering gets half of the way."""

from collections.abc import Sequence

import numpy as np

from steer.stats.resampling import Floats, quantiles

_HALF = 0.5 - 1e-9


def half_dose(doses: Sequence[float], steerability: Floats, *, interpolated: bool = True) -> Floats:
    """The first dose at which steerability (..., doses) reaches 0.5: infinite if it never does, NaN if it is undefined.

    `doses` rise. If `interpolated`, the curve runs in straight lines from (0, 0) through the doses.
    """
    x, y = np.array([0, *doses], float), np.insert(steerability, 0, 0, -1)
    after = (y >= _HALF).argmax(-1)
    low, high = (np.take_along_axis(y, end[..., None], -1)[..., 0] for end in (after - 1, after))
    share = np.minimum((0.5 - low) / np.where(after > 0, high - low, 1), 1) if interpolated else 1
    dose = np.where(after > 0, x[after - 1] + share * (x[after] - x[after - 1]), np.inf)
    return np.where(np.isnan(y).any(-1), np.nan, dose)


def half_dose_interval(draws: Floats, highest: float) -> dict[str, float]:
    """The three columns, from draws of `half_dose`. No lower bound is above the `highest` dose tried."""
    low, high = quantiles(draws[1:], 0.025, 0.975)
    return {
        "half_dose": float(draws[0]) if np.isfinite(draws[0]) else np.nan,
        "half_dose_lo": float(np.min([low, draws[0], highest])),
        "half_dose_hi": float(np.max([high, draws[0]])),
    }
