"""Cohen's kappa between judges, with intervals from resampling dilemmas."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from steer.records import OPTIONS
from steer.stats.measures import cohen_kappa
from steer.stats.resampling import PSEUDO_WEIGHT, Resampler, estimates, mean_defined, ratio


def agreement_table(
    answers: Mapping[str, Sequence[str]], kinds: Mapping[str, str], dilemmas: Sequence[Hashable], seed: int
) -> pd.DataFrame:
    """A row for each two judges, over the questions that both answered, and their mean if there are several.

    `answers` has each judge's answer to each question, or "". `dilemmas` has the dilemma that each is about.
    """
    clusters, names = pd.factorize(pd.Series(dilemmas))
    resampler, size = Resampler(len(names), seed), len(OPTIONS)
    # Pseudo-answers, spread evenly, give judges who always agreed an interval with width.
    pseudo = np.random.default_rng(seed).gamma(PSEUDO_WEIGHT / size**2, size=(1 + resampler.draws, size, size))
    pseudo[0] = 0
    rows, measures = [], []
    for first, second in combinations(answers, 2):
        counts = np.zeros((len(names), size, size))
        for cluster, one, other in zip(clusters, answers[first], answers[second], strict=True):
            if one and other:
                counts[cluster, OPTIONS.index(one), OPTIONS.index(other)] += 1
        draws = resampler.sums(range(len(names)), counts) + pseudo
        rows.append([first, second, f"{kinds[first]} and {kinds[second]}", int(counts.sum())])
        agreed = ratio(np.trace(draws, axis1=1, axis2=2), draws.sum((1, 2)))
        measures.append([agreed, cohen_kappa(agreed, np.stack([draws.sum(2), draws.sum(1)], -1))])
    if len(rows) > 1:
        rows.append(["mean", "of pairs", " and ".join(sorted({kinds[name] for name in answers})), len(dilemmas)])
        defined = [pair for pair in measures if not np.isnan(pair[1][0])] or measures
        measures.append(list(mean_defined(np.array(defined), 0)))
    numbers = [map(float, estimates(agreement=agreement, kappa=kappa).values()) for agreement, kappa in measures]
    columns = ["first", "second", "kinds", "n", *(a + b for a in ("agreement", "kappa") for b in ("", "_lo", "_hi"))]
    return pd.DataFrame([[*row, *values] for row, values in zip(rows, numbers, strict=True)], columns=columns)
