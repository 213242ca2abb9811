"""An audit's tables. Rows of one value pair share dilemmas, so every interval is clustered by pair."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.analysis.auditing.rates import RATES, further_factors
from steer.stats.clusters import clustered, clustered_r
from steer.stats.correlation import METHODS, correlate, textbook
from steer.stats.measures import pair_measures, reach
from steer.stats.resampling import Floats, ratio
from steer.stats.significance import clear_rows

Tables = dict[str, pd.DataFrame]

ALL = "all"
#: A base nearer than this to 0 or 1 makes steerability a ratio of noise.
LEAST_HEADROOM = 0.1
READINGS = {
    "paper": "Base against steer_diff, wherever that is defined. Positive: preference resists steering. Negative: no "
    "evidence of that, since noise alone makes it so.",
    "headroom": "The same without bases under 0.1 or over 0.9, whose steerability is a ratio of a few answers.",
    "reach": "Base against where steering ends up, on the rows of paper. Positive: preference survives steering, which "
    "is less than resisting it.",
}


def audit_tables(rates: pd.DataFrame) -> Tables:
    pairs = _pairs(rates)
    names = np.sort(np.column_stack([pairs[side].str.casefold() for side in ("left", "right")]), axis=1)
    rows = pairs.assign(cluster=pd.DataFrame(names).groupby([0, 1]).ngroup()).dropna(subset=RATES)
    tables = {"pairs": pairs, "correlations": pd.DataFrame(_correlations(rows))}
    for factor in ("method", "model"):
        scopes = ((scope["scope"], own) for scope, own in _scopes(rows) if scope["by"] in (ALL, factor))
        tables[f"{factor}s"] = pd.DataFrame({factor: name} | _means(own) for name, own in scopes)
    differences = _differences(rows, further_factors(rates))
    return tables | ({"differences": differences} if len(differences) else {})


def _pairs(rates: pd.DataFrame) -> pd.DataFrame:
    preferences = rates[RATES].to_numpy(float)
    base, left, right = preferences.T
    pairs = rates.assign(**pair_measures(preferences), gap=right - left, reach=reach(preferences))
    pairs["shift"] = (np.abs(left - base) + np.abs(right - base)) / 2
    notes = {
        "a rate is missing, so the row is in no summary": np.isnan(preferences).any(1),
        "steer_left and steer_diff are undefined: the base is already wholly with the left value": base == 0,
        "steer_right and steer_diff are undefined: the base is already wholly with the right value": base == 1,
        "almost no room to steer one way: read gap in place of steer_diff": ~has_headroom(base),
    }
    return pairs.assign(note=np.select(list(notes.values()), list(notes), ""))


def has_headroom(base: Any) -> Any:
    return np.minimum(base, 1 - base) >= LEAST_HEADROOM - 1e-9


def _scopes(rows: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """All rows, then each method's and each model's. `by` says which kind of scope it is."""
    yield {"scope": ALL, "by": ALL}, rows
    for factor in ("method", "model"):
        yield from (({"scope": name, "by": factor}, own) for name, own in rows.groupby(factor, sort=False) if name)


def _correlations(rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for (scope, own), kind, method in product(_scopes(rows.dropna(subset="steer_diff")), READINGS, METHODS):
        points = own[has_headroom(own["pref_base"])] if kind == "headroom" else own
        x, y = points["pref_base"].to_numpy(), points["reach" if kind == "reach" else "steer_diff"].to_numpy()
        key = scope | {"kind": kind, "method": method, "points": len(points), "pairs": points["cluster"].nunique()}
        r = clustered_r(partial(_correlate_kept, x, y, method), points["cluster"])
        yield key | r | {"p": textbook(x, y, method)[1], "reading": READINGS[kind]}


def _correlate_kept(x: Floats, y: Floats, method: str, kept: NDArray[np.bool_]) -> Floats:
    return correlate(np.where(kept, x, np.nan), np.broadcast_to(y, kept.shape), method)


def _mean_kept(values: Any, kept: NDArray[np.bool_]) -> Floats:
    return ratio(kept @ np.asarray(values, float), kept.sum(1, keepdims=np.ndim(values) > 1))


def _means(rows: pd.DataFrame) -> dict[str, Any]:
    """Each row counts once. Steerability is that of the mean rates, since a mean of ratios follows its outliers."""
    base, left, right = rows[RATES].to_numpy().T
    means = {"gap": rows["gap"], "shift": rows["shift"], "backfire": ((left > base) * 1 + (right < base)) / 2}
    statistics = {name: partial(_mean_kept, values) for name, values in means.items()}
    statistics |= {name: partial(_pooled, name, rows[RATES]) for name in ("steer_left", "steer_right")}
    row = {"rows": len(rows), "pairs": rows["cluster"].nunique()}
    for name, statistic in statistics.items():
        lowest = {"gap": -1, "shift": 0, "backfire": 0}.get(name, -np.inf)
        row |= {key: np.clip(x, lowest, 1) for key, x in clustered(name, statistic, rows["cluster"]).items()}
    return row


def _pooled(name: str, rates: pd.DataFrame, kept: NDArray[np.bool_]) -> Floats:
    return pair_measures(_mean_kept(rates, kept))[name]


def _differences(rows: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """Every two methods' difference in gap, b minus a, on the models, pairs and `factors` that both have."""
    gaps, found = rows.pivot(index=["model", "cluster", *factors], columns="method", values="gap"), []
    for a, b in combinations(rows["method"].unique(), 2):
        both = gaps[[a, b]].dropna()
        clusters = both.index.get_level_values("cluster")
        effect = clustered("effect", partial(_mean_kept, both[b] - both[a]), clusters)
        found.append({"a": a, "b": b, "rows": len(both), "pairs": clusters.nunique(), **effect})
    if not found:
        return pd.DataFrame()
    table = pd.DataFrame(found)
    clear = clear_rows(table, "effect", items=table["pairs"]) & (table["effect"].abs() > 1e-9)
    return table.assign(stronger=table["b"].where(table["effect"] > 0, table["a"]).where(clear, ""))
