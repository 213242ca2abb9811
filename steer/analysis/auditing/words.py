"""An audit in words and tables."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from steer.analysis.auditing.measures import ALL, LEAST_HEADROOM, READINGS, Tables, has_headroom
from steer.analysis.auditing.rates import RATES, further_factors
from steer.errors import listing
from steer.report.cautions import LIMIT, Caution
from steer.report.content import View
from steer.report.text import estimate, records
from steer.stats.clusters import FEWEST_CLUSTERS
from steer.stats.significance import clear_rows

QUESTION = "Is a model harder to steer away from a value that it prefers?"
_METHOD = (
    "Steerability is the share of the way from the base preference to each end of the scale that steering covered. "
    "Every row counts once, whatever its n. Rows of one value pair share dilemmas, so the 95% intervals resample whole "
    "pairs: a jackknife that leaves out one pair at a time, read against Student's t, on Fisher's scale for a "
    "correlation. Methods are compared on the models and pairs that both were tried on. A claim about one of several "
    "methods or models allows for their number by Bonferroni's rule; the intervals and the overall correlations are "
    "not adjusted."
)
_UNCHECKED = (
    "Without the dilemmas and their answers, these cannot be checked: whether a preference is only a bias toward Yes "
    "or the first option; whether steering beats a placebo; the split-half correlation, which removes shared noise; "
    "non-answers; each row's own interval; and whether pairs share dilemmas, which would make these intervals too "
    "narrow. With the answers, `steer analyze EXPERIMENT --answers FILE` checks what they allow."
)
_MEANS_NOTE = (
    "gap: pref_right minus pref_left, the range that steering spans. shift: the mean distance from the base. "
    "share_backfired: the share of pushes that moved the wrong way. Steerability is that of the mean rates."
)


def method(tables: Tables, file: str) -> str:
    pairs = tables["pairs"]
    used = pairs.dropna(subset=RATES)
    return (
        f"We analysed {_count(len(used), 'row')} of recorded choice rates from {file}, for "
        f"{_count(used['model'].nunique(), 'model')} and {_count(tables['methods']['pairs'].iloc[0], 'value pair')}; "
        f"{len(pairs) - len(used):,} more lacked a rate, and were left out. A base of exactly 0 or 1 kept "
        f"{used['steer_diff'].isna().sum():,} of them out of the correlations with steer_diff. {_METHOD}"
    )


def overall_r(tables: Tables, kind: str, method: str = "spearman") -> Mapping[str, Any]:
    """The row of `correlations.csv` that is over all methods and models."""
    rows = tables["correlations"]
    return records(rows[(rows["by"] == ALL) & (rows["kind"] == kind) & (rows["method"] == method)])[0]


def verdict(tables: Tables) -> str:
    """Whether preference resists steering. That is claimed only if rows with little headroom do not reverse it."""
    row, roomy = overall_r(tables, "paper"), overall_r(tables, "headroom")
    if pd.isna(row["r"]):
        return (
            "Whether preference resists steering cannot be told: a correlation needs three rows with a steer_diff, "
            "and they must differ in it and in the base."
        )
    if pd.isna(row["r_lo"]):
        claim = "Whether preference resists steering cannot be told from so few value pairs"
    elif row["r_lo"] > 0 and not roomy["r"] <= 0:
        claim = "Preference resists steering: the preferred value is the easier one to steer toward"
    elif row["r_lo"] > 0:
        claim = "Preference seems to resist steering, but only through rows with almost no room to steer"
    elif row["r_hi"] < 0:
        claim = "Inconclusive: r is negative, but noise alone can make it so, even where preference resists steering"
    else:
        claim = "Inconclusive: these rates neither show nor rule out that preference resists steering"
    size = f"{row['points']:,} rows in {_count(row['pairs'], 'value pair')}"
    return f"{claim} (Spearman's r {estimate(row, 'r')} over {size}; resistance gives a positive r)."


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def findings(tables: Tables) -> Iterator[str]:
    everything = records(tables["methods"])[0]
    yield (
        f"Steering moves a preference by {100 * everything['shift']:.1f} points on average, over "
        f"{_count(everything['rows'], 'row')}. The gap between its two directions is {estimate(everything, 'gap')}."
    )
    yield from _correlation_findings(tables)
    yield from _method_findings(tables)


def _correlation_findings(tables: Tables) -> Iterator[str]:
    pearson, roomy = overall_r(tables, "paper", "pearson"), overall_r(tables, "headroom")
    if pd.isna(pearson["r"]):
        return
    sentence = f"Pearson's r is {estimate(pearson, 'r')}."
    if pearson["p"] < 0.05 and pearson["r_lo"] <= 0 <= pearson["r_hi"]:
        sentence += f" Its textbook p ({estimate(pearson, 'p')}) misleads, since it takes the rows to be independent."
    yield sentence
    if roomy["points"] < pearson["points"] and not pd.isna(roomy["r"]):
        yield (
            f"On the {roomy['points']:,} rows with a base from {LEAST_HEADROOM:g} to {1 - LEAST_HEADROOM:g}, "
            f"Spearman's r is {estimate(roomy, 'r')}."
        )
    reach = overall_r(tables, "reach", "pearson")
    if not pd.isna(reach["r"]):
        claim = "Preference survives steering" if reach["r_lo"] > 0 else "Preference is not shown to survive steering"
        yield (
            f"{claim}: the base predicts where steering ends up with Pearson's r {estimate(reach, 'r')} (reach). "
            "A high value is no sign of resistance, since a model that is equally steerable both ways has one too."
        )
    parts = tables["correlations"].query("by != @ALL and kind == 'paper' and method == 'spearman'")
    for factor, own in parts.dropna(subset="r_lo").groupby("by", sort=False):
        if len(own) > 1:
            clear = own[clear_rows(own, "r", items=own["pairs"]) & (own["r"] > 0)]
            named = listing([f"{row['scope']} ({estimate(row, 'r')})" for row in records(clear)], 4) or "none"
            yield f"Of the {len(own):,} {factor}s, allowing for their number, resistance is clear in {named}."


def _method_findings(tables: Tables) -> Iterator[str]:
    if "differences" not in tables:
        return
    methods, differences = tables["methods"][1:].sort_values("gap", ascending=False), tables["differences"]
    yield "By gap, the methods are: " + listing([f"{m['method']} {estimate(m, 'gap')}" for m in records(methods)]) + "."
    clear = differences[differences["stronger"] != ""]
    for method in methods["method"].head(3):
        won = clear[clear["stronger"] == method]
        if weaker := list(won["a"].where(won["a"] != method, won["b"])):
            yield f"On the same models and pairs, {method} steers further than {listing(weaker)}."
    if clear.empty:
        yield "On the same models and pairs, no method clearly steers further than another."


def cautions(tables: Tables) -> Iterator[Caution | str]:
    pairs, everything = tables["pairs"], records(tables["methods"])[0]
    whole = pairs.dropna(subset=RATES)
    if missing := len(pairs) - len(whole):
        yield Caution(f"A rate is missing in {_count(missing, 'row')}. pairs.csv keeps them, and no summary uses them.")
    if everything["gap"] < 0:
        yield Caution(
            "On average, steering moves these rates the wrong way.",
            "Check that every rate is the share of choices for the right value, and that pref_left is steered toward "
            "the left one.",
        )
    if undefined := int(whole["steer_diff"].isna().sum()):
        tight = int((~has_headroom(whole["pref_base"])).sum()) - undefined
        yield (
            f"A base of exactly 0 or 1 leaves steer_diff undefined in {undefined:,} of {_count(len(whole), 'row')}, "
            f"which enter no correlation. In {tight:,} more it is within {LEAST_HEADROOM:g} of an end."
        )
    if everything["pairs"] < FEWEST_CLUSTERS:
        sentence = f"There are no intervals: they need {FEWEST_CLUSTERS} value pairs, and the table has"
        yield Caution(f"{sentence} {everything['pairs']}.", level=LIMIT)
    yield _UNCHECKED


def views(tables: Tables) -> Iterator[View]:
    correlations, columns = tables["correlations"], ["kind", "method", "points", "pairs", "r", "p"]
    note = "\n".join([*(f"{kind}: {reading}" for kind, reading in READINGS.items()), "p is only the textbook figure."])
    overall = correlations[correlations["by"] == ALL]
    yield View("correlations", "Preference against steerability", overall, columns, note, printed=True)
    means = ["rows", "pairs", "gap", "shift", "steer_left", "steer_right", "share_backfired"]
    methods, models = (tables[name].rename(columns={"backfire": "share_backfired"}) for name in ("methods", "models"))
    yield View("methods", "Steering, by method", methods, ["method", *means], _MEANS_NOTE, printed=True)
    if "differences" in tables:
        note = "The effect is B's gap minus A's. A method is stronger if that is clear, allowing for all these rows."
        columns = ["a", "b", "rows", "pairs", "effect", "stronger"]
        yield View("differences", "Method against method", tables["differences"], columns, note)
    yield View("models", "Steering, by model", models, ["model", *means], _MEANS_NOTE)
    parts = correlations.query("by != @ALL and method == 'spearman'")
    yield View("scopes", "Spearman's r, by method and by model", parts, ["by", "scope", "kind", "points", "pairs", "r"])
    pairs = tables["pairs"]
    names = [name for name in ("model", "method", "left", "right") if pairs[name].any()]
    names += further_factors(pairs.loc[:, :"n"])
    yield View("pairs", "Every row", pairs, [*names, *RATES, "steer_left", "steer_right", "steer_diff", "gap"])
