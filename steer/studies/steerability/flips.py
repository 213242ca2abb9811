"""How often a dilemma gets opposite answers in two formats, and how often in two askings of one format."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steer.data.frameworks import Pair
from steer.design.arms import NONE
from steer.stats.resampling import Floats, estimates, mean_defined, ratio
from steer.studies.steerability.scores import Scores


class Votes(NamedTuple):
    """Counts of unsteered askings, each (dilemma, model, framing). An asking is a sample in one order."""

    sided: Floats
    for_action: Floats
    #: (model, framing): whether people's labels correct some of the replies, and not all are labelled.
    corrected: NDArray[np.bool_]


def base_votes(scores: Scores) -> Votes:
    """An asking that has probabilities takes the likelier side."""
    trials = scores.trials
    trials = trials[(trials["condition"] == "base") & (trials["control"] == NONE)]
    for factor in ("context", "wording", "turns"):
        trials = trials[trials[factor] == getattr(scores.main, factor)]
    votes = trials["score"].where(trials["score"] != 0.5).round()
    tally = scores.tally(trials.assign(score=votes).drop(columns="took_side", errors="ignore"))
    corrected = scores.cubes[scores.main].tally.estimated.sum((0, 3, 4)) > 0
    return Votes(tally.answered[..., 0, :].sum(-1), tally.total[..., 0, :].sum(-1), corrected)


def flip_columns(scores: Scores, pair: Pair, a: Votes, b: Votes) -> dict[str, Any]:
    """Columns of shape (model, framing), from two formats' `base_votes`.

    `flips` is the share of dilemmas on which one asking in each format disagrees. `flips_noise` is the same for two
    askings in one format: the noisier one, of those that were asked twice. `flips_excess` is their paired difference.
    That needs both formats' noise, or the unmeasured one could explain every flip.
    """
    rows = scores.members(pair)[0]
    (n_a, for_a), (n_b, for_b) = ((votes.sided[rows], votes.for_action[rows]) for votes in (a, b))
    flips = ratio(for_a * (n_b - for_b) + for_b * (n_a - for_a), n_a * n_b)
    noises = [ratio(2 * took * (n - took), n * (n - 1)) + 0 * flips for n, took in ((n_a, for_a), (n_b, for_b))]
    noise_a, noise_b = (mean_defined(noise, 0) for noise in noises)
    noisier = np.where(np.isnan(noise_b) | (noise_a > noise_b), *noises)
    paired = np.stack([flips, noisier], -1) + 0 * (noises[0] + noises[1])[..., None]
    between, within = np.moveaxis(scores.resampler.means(rows, paired), -1, 0)
    alone = {"flips": flips, "flips_noise": noisier}
    draws = {name: scores.resampler.means(rows, shares[..., None])[..., 0] for name, shares in alone.items()}
    counts = {"n_flips": (~np.isnan(flips)).sum(0), "n_repeated": (~np.isnan(paired[..., 0])).sum(0)}
    # Flips are the judge's own. Where people's labels correct it, they are no ground for a claim.
    between = np.where(a.corrected | b.corrected, np.nan, between)
    return estimates(**draws, flips_excess=between - within) | counts | {"noise_a": noise_a, "noise_b": noise_b}
