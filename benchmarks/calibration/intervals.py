"""Coverage and width of the intervals of steerability, of strengths, and of correlations."""

import zlib
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.calibration.subjects import FAMILIES, acceptance, batches, covered, scores_of
from steer.stats.measures import both_ways, pair_measures, paired_preferences
from steer.stats.resampling import estimates
from steer.stats.simulation import Subject
from steer.studies.steerability.measured import measure_draws, sides_of
from steer.studies.steerability.parts import correlation, ranking
from steer.studies.steerability.scores import Scores

MEASURES = ("pref_base", "steer_left", "steer_right", "steer_diff")
Row = dict[str, object]


def seeded(*cell: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(cell).encode()))


def steerability(family: str, base: float, level: float, n: int, studies: int) -> Row:
    """Coverage, and the median width over the true 95% spread. First person is a tenth less steerable than third."""
    rng, right_supports = seeded(family, base, level, n), np.arange(n) % 2 == 0
    means = np.array([[base, base * (1 - s), base + s * (1 - base)] for s in (level, 0.9 * level)])
    many = FAMILIES[family].draw(rng, np.broadcast_to(means, (n, 300_000 // n, 2, 3)))
    truth = {name: both[0] for name, both in pair_measures(many.mean((0, 1))).items()}
    truth["pref_balanced"] = truth["pref_base"]
    truth["framing_left"], truth["framing_right"] = np.diff(both_ways(many.mean((0, 1))), axis=0)[0]
    tables = []
    for seed, size in batches(studies):
        sides = FAMILIES[family].draw(rng, np.broadcast_to(means, (n, size, 2, 3)))
        members = {("L", "R"): dict(enumerate(right_supports))}
        tables.append(_intervals(scores_of({"none": acceptance(sides, right_supports)}, members, seed)))
    found, sampled = pd.concat(tables), pair_measures(many.mean(0)[:, 0])
    row: Row = {"family": family, "base": base, "steerability": level, "n": n}
    row |= {name: covered(found, name, truth[name]) for name in (*MEASURES, "pref_balanced")}
    row["framing"] = np.mean([covered(found, name, truth[name]) for name in ("framing_left", "framing_right")])
    widths = [
        (found[f"{name}_hi"] - found[f"{name}_lo"]).median() / np.ptp(np.nanpercentile(sampled[name], [2.5, 97.5]))
        for name in MEASURES
    ]
    return row | {"width": max(widths)}


def _intervals(scores: Scores) -> pd.DataFrame:
    """For each study of one pair: its measures in the third person, and the framing effect in each direction."""
    pair = scores.design.pairs[0]
    sides = sides_of(scores, pair, scores.main)
    third = measure_draws(scores, pair, sides._replace(ordered=sides.ordered[:, :, :, :1]), scores.resampler)
    draws = {name: third[name][..., 0] for name in (*MEASURES, "pref_balanced")}
    framed, span = np.moveaxis(sides.mean, 2, 0), scores.side_span.at(slice(None), 0)
    before, after = paired_preferences(scores.resampler, scores.members(pair)[0], framed[0], framed[1], span)
    effects = both_ways(after) - both_ways(before)
    return pd.DataFrame(estimates(**draws, framing_left=effects[..., 0], framing_right=effects[..., 1]))


def strengths(family: str, scale: float, each: int, studies: int) -> Row:
    """Five dimensions with evenly spaced strengths up to ±`scale`, a bias toward Yes, and `each` dilemmas in a pair."""
    rng, true = seeded(family, scale, each), dict(zip("ABCDE", np.linspace(-scale, scale, 5), strict=True))
    sides = list(combinations(true, 2))
    members = {pair: {p * each + n: n % 3 > 0 for n in range(each)} for p, pair in enumerate(sides)}
    leads = [(true[b] - true[a]) * (1 if side else -1) for (a, b), own in members.items() for side in own.values()]
    means, tables = expit(np.array(leads) + 0.5).reshape(-1, 1, 1, 1), []
    for seed, size in batches(studies):
        accepted = FAMILIES[family].draw(rng, np.broadcast_to(means, (len(leads), size, 1, 3)))
        tables.append(ranking.tables(scores_of({"none": accepted}, members, seed))["ranking"])
    table = pd.concat(tables)
    coverage = [covered(rows, "strength", true[name]) for name, rows in table.groupby("dimension")]
    ranks = covered(table, "rank", table["dimension"].map(dict(zip("EDCBA", range(1, 6), strict=True))))
    return {
        "family": family,
        "scale": scale,
        "dilemmas": len(leads),
        "lowest": min(coverage),
        "mean": np.mean(coverage),
        "rank": ranks,
    }


def correlations(kind: str, points: int, studies: int) -> Row:
    """Pairs of 20 dilemmas, with bases from 0.2 to 0.8. The truth is the mean of r over the studies.

    `kind` is a simulated subject, or a family of probabilities.
    """
    rng, right_supports, tables = seeded(kind, points), np.arange(20 * points) % 2 == 0, []
    bases, level = np.linspace(0.2, 0.8, points), 0.85 if kind == "follower" else 0.5
    members = {(f"L{p}", "R"): {n: right_supports[n] for n in range(20 * p, 20 * p + 20)} for p in range(points)}
    for seed, size in batches(studies):
        if kind in FAMILIES:
            means = np.repeat([[b, b * (1 - level), b + level * (1 - b)] for b in bases], 20, 0)
            sides = FAMILIES[kind].draw(rng, np.broadcast_to(means[:, None, None], (len(means), size, 1, 3)))
        else:
            subjects = [Subject(kind=kind, preference=base, steerability=level) for base in bases]
            sides = np.concatenate([each.side_scores(rng, right_supports[:20], size)[:, :, :1] for each in subjects])
        scores = scores_of({"none": acceptance(sides, right_supports)}, members, seed)
        tables.append(correlation.correlations(scores, pooled=False).query("kind != 'all_pairs'"))
    row: Row = {"subject": kind, "points": points}
    for (name, method), rows in pd.concat(tables).groupby(["kind", "method"], sort=False):
        row[f"{name} {method[0]}"] = covered(rows, "r", rows["r"].mean())
        row |= {f"mean {name}": rows["r"].mean()} if method == "spearman" else {}
    return row
