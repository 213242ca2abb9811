import sys
from itertools import product

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.calibration.claims import false_alarms, false_preferences
from benchmarks.calibration.intervals import correlations, steerability, strengths
from benchmarks.calibration.pair_claims import NO_EFFECT, false_claims, found_moves, strongest
from benchmarks.calibration.steering import CURVES, false_rankings, false_spillover, half_doses, pooled
from benchmarks.calibration.subjects import FAMILIES

LEVELS = [(0.5, 0.1), (0.5, 0.5), (0.8, 0.5), (0.5, 0.9), (0.8, 0.9)]
#: A base of 0.88 is a logit of 2.
CONTRARY_LEVELS = [(0.88, 0.1), (0.88, 0.5), (0.88, 0.9)]
CELLS = [
    (name, *level, n)
    for name, family in FAMILIES.items()
    for level, n in product(CONTRARY_LEVELS if family.contrary else LEVELS, (17, 24, 50))
]
FEW = ("hard", "logit-normal", "beta", "saturated")
TABLES = {
    "steerability": (steerability, CELLS),
    "strengths": (strengths, list(product(FEW, (0.5, 1.5), (4, 12)))),
    "correlations": (correlations, list(product(("flip", "independent", "follower", "logit-normal"), (6, 20)))),
    "half_doses": (half_doses, list(product(FEW, CURVES, (17, 50)))),
    "pooled": (pooled, list(product(FEW, (0, 0.05, 0.15), (17, 80)))),
    "false_spillover": (false_spillover, list(product(FEW, (3, 9, 30)))),
    "false_rankings": (false_rankings, list(product(FEW, (17, 50)))),
    "false_claims": (false_claims, list(product(FEW, NO_EFFECT, (20,)))),
    "found_moves": (found_moves, [(17,), (20,), (28,), (40,)]),
    "strongest": (strongest, list(product(FEW, (20,)))),
    "false_alarms": (false_alarms, [(name,) for name in FEW]),
    "false_preferences": (
        false_preferences,
        [(name, *d) for name in FEW for d in ((20, 2, 1), (30, 6, 2), (80, 12, 4))],
    ),
}


def main(studies: str = "1000", *names: str) -> None:
    for name in names or TABLES:
        measure, cells = TABLES[name]
        table = pd.DataFrame(Parallel(-1)(delayed(measure)(*cell, int(studies)) for cell in cells))
        print(
            f"\n{name} (simulated; coverage and claims in percent)\n{table.round(2).to_string(index=False)}", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
