"""Ranks, and Bradley-Terry strengths: P(accept) = logistic(supporting strength - opposing strength + intercept)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from steer.stats.resampling import Floats

#: Times the squared strengths. It keeps a dimension that always wins finite, and makes each group's strengths sum to 0.
PENALTY = 0.01
_MOST_STEPS, _LONGEST_STEP = 60, 3.0
#: The most numbers in the curvatures that are held at once, and the most dimensions for which dense arrays are quicker.
_MOST_NUMBERS, _MOST_DENSE = 4_000_000, 24


def design_matrix(edges: NDArray[np.intp], size: int) -> Floats:
    """(edges, size + 1), from each edge's supporting and opposing dimension. The last column is the intercept's."""
    return np.column_stack([np.eye(size)[edges[:, 0]] - np.eye(size)[edges[:, 1]], np.ones(len(edges))])


def fit_strengths(design: Floats, accepted: Floats, weights: Floats) -> Floats:
    """Draws (1 + draws, size + 1) of the strengths and the intercept.

    `weights` (1 + draws, edges) holds each edge's summed weight, and `accepted` its weighted sum of scores.
    """
    first = _newton(design, accepted[:1], weights[:1], np.zeros((1, design.shape[1])), 1e-9)
    step = max(1, _MOST_NUMBERS // design.shape[1] ** 2)
    blocks = (slice(start, start + step) for start in range(1, len(weights), step))
    return np.concatenate([first, *(_newton(design, accepted[b], weights[b], first.clip(-4, 4), 1e-3) for b in blocks)])


def _newton(design: Floats, accepted: Floats, weights: Floats, start: Floats, tolerance: float) -> Floats:
    size = design.shape[1]
    fits, live = np.repeat(start, len(weights), 0), np.arange(len(weights))
    penalty = np.append(np.full(size - 1, 2 * PENALTY), 0)
    products = _outer_products(design)
    for _ in range(_MOST_STEPS):
        chance = expit(fits[live] @ design.T)
        slope = (accepted[live] - weights[live] * chance) @ design - penalty * fits[live]
        curvature = ((weights[live] * chance * (1 - chance)) @ products).reshape(-1, size, size)
        # The small constant keeps the step defined when every answer is Yes, and the intercept has no finite best.
        step = np.linalg.solve(curvature + np.diag(penalty + 1e-9), slope[..., None])[..., 0]
        longest = np.abs(step).max(1)
        # Far from the best, whole steps can overshoot back and forth. Shortening them by their own length cannot.
        fits[live] += step / (1 + longest / _LONGEST_STEP)[:, None]
        if not len(live := live[np.abs(step[:, :-1]).max(1) + np.abs(slope[:, -1]) > tolerance]):
            break
    return fits


def _outer_products(design: Floats) -> Any:
    """(edges, size * size): each row times itself. With many dimensions it is a sparse array."""
    size = design.shape[1]
    if size <= _MOST_DENSE:
        return (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    columns = np.nonzero(design)[1].reshape(len(design), 3)  # Two dimensions and the intercept.
    signs = np.take_along_axis(design, columns, 1)
    places = (columns[:, :, None] * size + columns[:, None, :]).ravel()
    values = (signs[:, :, None] * signs[:, None, :]).ravel()
    return coo_array((values, (np.arange(len(design)).repeat(9), places)), (len(design), size**2)).tocsr()


def groups_of(edges: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """A number for each dimension, shared by those that dilemmas connect."""
    return connected_components(coo_array((np.ones(len(edges)), edges.T), (size, size)), directed=False)[1]


def confounded(design: Floats, groups: NDArray[np.intp]) -> NDArray[np.bool_]:
    """For each dimension, whether a change of its strength could be made up for by a change of the intercept."""
    same_group = (groups[:, None] == np.unique(groups)).T
    constraints = np.vstack([design, np.column_stack([same_group, np.zeros(len(same_group))])])
    _, sizes, directions = np.linalg.svd(constraints.T @ constraints, hermitian=True)
    return (np.abs(directions[sizes < 1e-9, :-1]) > 1e-6).any(0)


def ranks(values: Floats, axis: int = 0) -> Floats:
    """1 for the highest along `axis`. Equal values share the better rank, and NaN has none."""
    values = values.round(12)
    higher = sum(np.take(values, [other], axis) > values for other in range(values.shape[axis]))
    return np.where(np.isnan(values), np.nan, 1 + higher)


def with_whole_ranks(table: pd.DataFrame) -> pd.DataFrame:
    """Ranks as integers, even beside an empty cell."""
    names = [name for name in table if name.startswith("rank")]
    whole = {name: pd.Series([int(x) if x == x else x for x in table[name]], dtype=object) for name in names}
    return table.assign(**whole).astype({name: int for name in names if table[name].notna().all()})
