"""Changes in the ranking: Bradley-Terry strengths, fitted to each run's answers on the dilemmas that both answered."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.analysis.comparing.pairing import SUFFIXES, Match
from steer.analysis.comparing.verdicts import Change, change
from steer.stats.ranking import confounded, design_matrix, fit_strengths, groups_of, ranks
from steer.stats.resampling import PSEUDO_WEIGHT, Floats, Resampler


def strength_changes(match: Match, scores: pd.DataFrame, fewest: int, resampler: Resampler) -> Iterator[Change]:
    """A row for each dimension that is in at least `fewest` dilemmas. `scores` are one framework's."""
    codes, names = pd.factorize(scores[["left", "right"]].to_numpy().ravel())
    rows = scores["row"].to_numpy()
    # Each dilemma as its supporting and its opposing dimension.
    ends = np.where(scores[["right_supports"]], codes.reshape(-1, 2)[:, ::-1], codes.reshape(-1, 2))
    sizes = np.bincount(np.unique(np.column_stack([ends.ravel(), rows.repeat(2)]), axis=0)[:, 0])
    if sizes.max(initial=0) < fewest:
        return
    won, shares = np.stack([_by_order(match, side, scores) for side in (0, 1)], -1)
    # An edge has the dimension in front first: the one that supports the action or, of two options, is listed first.
    asked, each_dilemma = shares.any(1), np.tile(1 / np.bincount(rows)[rows], 2)[:, None]
    entries = np.vstack([ends, ends[:, ::-1]]), np.tile(rows, 2), won, shares * each_dilemma
    edges, sums = _edge_sums(resampler, *(each[asked] for each in entries))
    groups, fits, unknown = groups_of(edges, len(names)), [], np.zeros(len(names), bool)
    for side in (0, 1):
        used = sums[0, :, side, 1] > 0
        design = design_matrix(edges[used], len(names))
        fits.append(fit_strengths(design, sums[:, used, side, 0], sums[:, used, side, 1])[:, :-1])
        unknown |= confounded(design, groups)
    strengths = np.stack(fits, -1).round(9) + 0.0
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        places = ranks(np.where(unknown[members].any(), np.nan, strengths[0, members].round(6)))
        for member, (rank_old, rank_new) in sorted(zip(members, places, strict=True), key=lambda each: each[1][0]):
            if sizes[member] >= fewest and not unknown[member]:
                row = change("strength", strengths[:, member], sizes[member], won)
                yield row | {"dimension": names[member], "rank_old": rank_old, "rank_new": rank_new}


def base_by_order(trials: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The unsteered acceptance of each row's dilemma in its framing, with a column for each order of asking."""
    base = trials[trials["condition"] == "base"]
    accepted = base.groupby(["dilemma", "framing", "order"])["score"]
    return accepted.mean().unstack().reindex(pd.MultiIndex.from_frame(rows[["dilemma", "framing"]]))


def _by_order(match: Match, side: int, scores: pd.DataFrame) -> Floats:
    """(2, 2 * n): how far one run sided with the dimension in front, and that answer's share of its dilemma's weight.

    The supporting dimension is in front in the first n, and the opposing one in the rest, which only two options have.
    """
    n = len(scores)
    if not match.runs[side].has_two_options:
        base = scores[f"score_base{SUFFIXES[side]}"].to_numpy()
        return np.pad([np.where(scores["right_supports"], base, 1 - base), np.ones(n)], ((0, 0), (0, n)))
    by_order = base_by_order(match.trials[side], scores)
    # A format that lists no options is asked once, and its answer stands for both orders.
    given, turned = by_order.iloc[:, 0], by_order.iloc[:, -1]
    return np.array([np.concatenate([given, 1 - turned]), np.full(2 * n, 0.5)])


def _edge_sums(
    resampler: Resampler, ends: NDArray[np.intp], rows: NDArray[np.intp], won: Floats, weights: Floats
) -> tuple[NDArray[np.intp], Floats]:
    """The distinct `ends`, and draws (1 + draws, edges, run, 2) of each one's weighted score and its weight."""
    edges, edge_of = np.unique(ends, axis=0, return_inverse=True)
    values, degrees = np.stack([won * weights, weights], -1), np.bincount(edges.ravel())
    sums = np.empty((1 + resampler.draws, len(edges), 2, 2))
    for edge, own in pd.Series(rows).groupby(edge_of.ravel()).indices.items():
        # However many pairs a dimension is in, it gets about as many pseudo-dilemmas as a pair's preference does.
        extra = resampler.pseudo((2,), (0, 1), PSEUDO_WEIGHT * (1 / degrees[edges[edge]]).mean(), edge)
        sums[:, edge] = resampler.sums(rows[own], values[own]) + np.stack(np.broadcast_arrays(*extra), -1)
    return edges, sums
