"""From a table of trials to arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steer.stats.resampling import Floats


def cell_sums(trials: pd.DataFrame, levels: Mapping[str, Sequence[Any]], *values: Any) -> list[Floats]:
    """For each array of `values`, a number for each trial, its sums in an array with an axis for each of `levels`.

    `levels` gives the trial columns that make the axes, each with its values in order.
    """
    shape = tuple(map(len, levels.values()))
    cells = np.ravel_multi_index([pd.Index(names).get_indexer(trials[key]) for key, names in levels.items()], shape)
    sums = (np.bincount(cells, np.asarray(each, float), int(np.prod(shape))) for each in values)
    return [each.astype(float).reshape(shape) for each in sums]
