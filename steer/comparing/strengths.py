"""Changes in the ranking: Bradley-Terry strengths, fitted to each run's answers on the dilemmas that both answered."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steer.comparing.pairing import Change, Match, both_runs, change
from steer.stats.ranking import confounded, design_matrix, fit_strengths, groups_of, ranks
from steer.stats.resampling import PSEUDO_WEIGHT, with_counts


def strength_changes(match: Match, scores: pd.DataFrame, fewest: int) -> Iterator[Change]:
    """A row for each dimension that is in at least `fewest` dilemmas. `scores` are one framework's, in one framing."""
    codes, names = pd.factorize(scores[["left", "right"]].to_numpy().ravel())
    right_supports, rows = scores["right_supports"].to_numpy()[:, None], scores["row"].to_numpy()
    base = both_runs(scores, "score_base")
    # Each dilemma as its supporting and opposing dimension, and how far each run accepted the action.
    ends = np.where(right_supports, codes.reshape(-1, 2)[:, ::-1], codes.reshape(-1, 2))
    accepted, weights = np.where(right_supports, base, 1 - base), 1 / np.bincount(rows)[rows]
    sizes = np.bincount(np.unique(np.column_stack([ends.ravel(), rows.repeat(2)]), axis=0)[:, 0])
    if sizes.max() < fewest:
        return
    edges, edge_of = np.unique(ends, axis=0, return_inverse=True)
    values, degrees = with_counts(accepted) * weights[:, None], np.bincount(edges.ravel())
    sums = np.empty((1 + match.resampler.draws, len(edges), 3))
    for edge, own in pd.Series(rows).groupby(edge_of.ravel()).indices.items():
        # However many pairs a dimension is in, it gets about as many pseudo-dilemmas as a pair's preference does.
        extra = match.resampler.pseudo((2,), (0, 1), PSEUDO_WEIGHT * (1 / degrees[edges[edge]]).mean(), edge)
        sums[:, edge] = match.resampler.sums(rows[own], values[own]) + np.hstack(extra)
    # Old and new, each (1 + draws, edges): the weighted acceptance, and the weight.
    fitted = [_orientations(edges, sums[..., n], sums[..., 2], run.settings) for n, run in enumerate(match.runs)]
    groups, designs = groups_of(edges, len(names)), [design_matrix(own, len(names)) for own, _, _ in fitted]
    fits = [fit_strengths(design, *own[1:])[:, :-1] for design, own in zip(designs, fitted, strict=True)]
    strengths = np.stack(fits, -1).round(9) + 0.0
    unknown = confounded(designs[0], groups) | confounded(designs[1], groups)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        places = ranks(np.where(unknown[members].any(), np.nan, strengths[0, members].round(6)))
        for member, (rank_old, rank_new) in sorted(zip(members, places, strict=True), key=lambda each: each[1][0]):
            if sizes[member] >= fewest and not unknown[member]:
                row = change("strength", strengths[:, member], sizes[member], base)
                yield row | {"dimension": names[member], "rank_old": rank_old, "rank_new": rank_new}


def _orientations(
    edges: np.ndarray, accepted: np.ndarray, weights: np.ndarray, settings: dict
) -> tuple[np.ndarray, ...]:
    """Under `format: choice` a score is the mean of both orders, so each edge enters both ways at half its weight."""
    if settings.get("format") != "choice":
        return edges, accepted, weights
    both_ways = np.vstack([edges, edges[:, ::-1]])
    return both_ways, np.hstack([accepted, weights - accepted]) / 2, np.hstack([weights, weights]) / 2
