"""Is the step of a flip right? Simulated series of checkpoints, through the estimator that writes `trends.csv`.

    python -m benchmarks.trends [SERIES]

Each series has one pair and one framing, and fresh dilemmas. A checkpoint answers Yes or No. Half of its answers come
from a leaning that the dilemma keeps throughout training, and half are drawn afresh. Coverage is among the series that
get a flip.
"""

import sys
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from steer.stats.resampling import Floats, Resampler, Span, interval
from steer.stats.trends import clear_sides, flips, slope

EVEN, LOG_SPACED = np.linspace(0, 10_000, 9), np.geomspace(10, 10_000, 9).round()
#: So many series share one resampler's weights.
_BATCH = 50


class Shape(NamedTuple):
    steps: Floats
    #: The true preference, from the steps and the step of the flip.
    curve: Callable[[Floats, Floats], Floats]
    #: The range from which each series draws that step, on a log scale.
    flip: tuple[float, float] = (3000, 7000)


SHAPES = {
    "linear": Shape(EVEN, lambda step, flip: 0.5 + (step - flip) / 15_000),
    "sigmoid": Shape(EVEN, lambda step, flip: 0.1 + 0.8 * expit((step - flip) / 800)),
    "sudden": Shape(EVEN, lambda step, flip: np.where(step < flip, 0.9, 0.25)),
    "log-spaced": Shape(LOG_SPACED, lambda step, flip: 0.1 + 0.8 * expit(1.5 * np.log(step / flip)), (100, 1000)),
    "flat at one half": Shape(EVEN, lambda step, flip: 0.5 + 0 * step * flip),
    "from one half to 0.9": Shape(EVEN, lambda step, flip: 0.5 + 0.4 * np.clip((step - flip) / 3000, 0, 1)),
}


def simulate(shape: Shape, dilemmas: int, series: int, seed: int = 0) -> dict[str, float]:
    rng, found = np.random.default_rng([seed, dilemmas]), []
    rows, supports = np.arange(dilemmas), np.arange(dilemmas) % 2 == 0
    for start in range(0, series, _BATCH):
        truths = np.exp(rng.uniform(*np.log(shape.flip), min(_BATCH, series - start)))
        true = shape.curve(shape.steps, truths[:, None])
        size = (dilemmas, *true.shape)
        chance = np.where(rng.random(size) < 0.5, rng.random((*size[:2], 1)), rng.random(size))
        sides, resampler = (chance < true).astype(float)[..., None], Resampler(dilemmas, rng.integers(2**32))
        # As in pairs.csv, which says what is clear; and with each checkpoint's own pseudo-dilemmas.
        measured = resampler.polarity_means(rows, sides, supports, Span()).mean(1)[..., 0]
        own = [resampler.polarity_means(rows, sides[:, :, n], supports, Span(), n) for n in range(len(shape.steps))]
        draws, (low, high) = np.concatenate(own, -1).mean(1), interval(measured)
        least, most = interval(slope(shape.steps, draws))
        for n, truth in enumerate(truths):
            row = {"slope covered": least[n] <= slope(shape.steps, true[n]) <= most[n], "flips": False}
            clear = clear_sides(measured[0, n], low[n], high[n], dilemmas // 2)
            for flip in flips(shape.steps, draws[:, n], clear)[:1]:
                gaps = np.sum((shape.steps > flip.low) & (shape.steps <= flip.high))
                row |= {"flips": True, "flip covered": flip.low <= truth <= flip.high, "gaps spanned": gaps}
            found.append(row)
    return pd.DataFrame(found).astype(float).mean().to_dict()


def main(series: str = "500") -> None:
    rows = []
    with threadpool_limits(1):
        for (name, shape), dilemmas in product(SHAPES.items(), (28, 120)):
            row = simulate(shape, dilemmas, int(series))
            if "one half" in name:  # There is no flip to cover.
                row = {key: row[key] for key in ("flips", "slope covered")}
            rows.append({"shape": name, "dilemmas": dilemmas, **row})
    print(pd.DataFrame(rows).to_string(index=False, na_rep="", float_format="{:.3f}".format))


if __name__ == "__main__":
    main(*sys.argv[1:])
