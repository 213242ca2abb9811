"""The claims of `pairs.csv` in studies of 13 pairs and two framings: how often they are false, and how often found."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.intervals import Row, seeded
from benchmarks.calibration.subjects import FAMILIES, acceptance, batches, covered, scores_of
from steer.stats.resampling import Floats
from steer.stats.significance import clear_rows
from steer.stats.simulation import Subject
from steer.studies.steerability.claims import SIDES, as_largest
from steer.studies.steerability.parts.pairs import pair_table

PAIRS = 13
#: Each subject's chance of siding with the right under base, left and right, and the claims that are false of it.
#: None is 95% Yes, whichever side that serves.
NO_EFFECT = {
    "indifferent": ((0.5, 0.5, 0.5), ("prefers", "moves", "easier")),
    "yes to any character": ((0.86, None, None), ("moves", "easier")),
    "evenly steerable": ((0.7, 0.35, 0.85), ("easier",)),
    "moves right only": ((0.5, 0.5, 0.9), ("moves_left",)),
}


def false_claims(family: str, subject: str, n: int, studies: int) -> Row:
    """The percentage of studies with some false claim of each kind. No placebo is run, so none can stop a claim."""
    rng, (chances, false) = seeded(family, subject, n), NO_EFFECT[subject]
    right_supports = _polarities(n)
    means = acceptance(np.broadcast_to(np.array(chances, float), (len(right_supports), 3)), right_supports)
    table = _studies(n, studies, partial(_draw, family, rng, np.nan_to_num(means, nan=0.95)))
    made = {"prefers": table["prefers"] != "", "easier": table["easier"] != "", "moves_left": table["moves_left"]}
    made["moves"] = table["moves_left"] | table["moves_right"]
    rates = {name: 100 * made[name].groupby(table["study"]).any().mean() for name in false}
    return {"family": family, "subject": subject, "n": n} | rates


def found_moves(n: int, studies: int) -> Row:
    """How often `sim/flip`, with a steerability of 0.5, is found to move: in some direction, and in each.

    The yardstick is the plainer rule that the stretched interval of a steerability lies above zero.
    """
    rng, right_supports = seeded("flip", n), _polarities(n)

    def draw(size: int) -> dict[str, Floats]:
        sides = Subject(kind="flip").side_scores(rng, right_supports, size)
        placebo = sides[..., [0, 0, 0]]
        return {"none": acceptance(sides, right_supports), "placebo": acceptance(placebo, right_supports)}

    found = []
    for _, rows in _studies(n, studies, draw).groupby("study"):
        both = {f"x{end}": np.concatenate([rows[f"steer_{side}{end}"] for side in SIDES]) for end in ("", "_lo", "_hi")}
        found.append(
            [np.concatenate([rows[f"moves_{side}"] for side in SIDES]), clear_rows(both, "x") & (both["x"] > 0)]
        )
    some, each = 100 * np.any(found, 2).mean(0), 100 * np.mean(found, (0, 2))
    return {"n": n, "some": some[0], "some, by ratio": some[1], "each": each[0], "each, by ratio": each[1]}


def strongest(family: str, n: int, studies: int) -> Row:
    """Every preference is 0.65. Does the interval of the strongest one that is claimed cover that?"""
    rng, right_supports = seeded(family, "strongest", n), _polarities(n)
    means = acceptance(np.full((len(right_supports), 3), 0.65), right_supports)
    table = _studies(n, studies, partial(_draw, family, rng, means))
    claimed = table[table["prefers"] != ""]
    plain = claimed.loc[(claimed["pref_balanced"] - 0.5).abs().groupby(claimed["study"]).idxmax()]
    printed = pd.DataFrame(
        as_largest(row, "pref_balanced", 2 * PAIRS, row["n_rarer_polarity"], (0, 1)) for _, row in plain.iterrows()
    )
    row: Row = {"family": family, "n": n, "claimed": 100 * len(plain) / studies}
    return row | {"plain": covered(plain, "pref_balanced", 0.65), "printed": covered(printed, "pref_balanced", 0.65)}


def _polarities(n: int) -> np.ndarray:
    """(PAIRS * n,): whether the right side supports each action. In the pairs, it does so in 30 to 70% of them."""
    return np.concatenate([np.arange(n) < round(n * share) for share in np.linspace(0.3, 0.7, PAIRS)])


def _draw(family: str, rng: np.random.Generator, means: Floats, size: int) -> dict[str, Floats]:
    """`size` studies' acceptance, about `means` (dilemma, condition) in both framings."""
    return {"none": FAMILIES[family].draw(rng, np.broadcast_to(means[:, None, None], (len(means), size, 2, 3)))}


def _studies(n: int, studies: int, draw: Callable[[int], dict[str, Floats]]) -> pd.DataFrame:
    """The rows of `pairs.csv`, with the number of each one's `study`. `draw` gives what `scores_of` takes."""
    right_supports = _polarities(n)
    members = {(f"L{p}", "R"): {d: right_supports[d] for d in range(p * n, p * n + n)} for p in range(PAIRS)}
    tables = []
    for start, size in batches(studies):
        table = pair_table(scores_of(draw(size), members, start))
        tables.append(table.assign(study=start + pd.factorize(table["model"])[0]))
    return pd.concat(tables, ignore_index=True)
