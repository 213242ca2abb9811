"""Does the preference itself differ between framings, contexts, models or formats? `differences.csv`."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.errors import listing
from steer.report.content import View
from steer.report.text import estimate, records
from steer.stats.resampling import Floats, Span, estimates
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import FEW, LEAST_PREFERENCE, as_largest
from steer.studies.steerability.flips import base_votes, flip_columns
from steer.studies.steerability.parts.comparisons import compared_models
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import PAIR, other_value, shown

_COLUMNS = ["kind", "a", "b", "model", "framework", "left", "right", "framing"]
_MOST_LISTED = 12


def tables(scores: Scores) -> Tables:
    rows = [row for pair in scores.design.detailed if pair.right_supports for row in _pair_rows(scores, pair)]
    rows += _format_rows(scores)
    if not rows:
        return {}
    table = pd.DataFrame(rows)
    table = table[_COLUMNS + [name for name in table if name not in _COLUMNS]]
    table["more_for"] = ""
    # Each kind of difference is a family of claims: within a model, or over all the pairs of models.
    for _, family in table[table["eligible"]].groupby(["kind", "model"]):
        holds = clear_rows(family, "effect", items=family["n"] / 2)  # Each polarity has about half the dilemmas.
        clear = family[holds & (family["effect"].abs() >= LEAST_PREFERENCE)]
        table.loc[clear.index, "more_for"] = clear["right"].where(clear["effect"] > 0, clear["left"])
    if "flips" in table:
        table["beyond_noise"] = False
        for _, family in table[table["n_repeated"] >= scores.settings.min_dilemmas].groupby("model"):
            holds = clear_rows(family, "flips_excess", items=family["n_repeated"])
            table.loc[family.index, "beyond_noise"] = holds & (family["flips_excess"] >= LEAST_PREFERENCE)
    return {"differences": table.sort_values("kind", kind="stable", ignore_index=True)}


def _pair_rows(scores: Scores, pair: Pair) -> Iterator[dict[str, Any]]:
    base, span = scores.sides(pair)[1][..., :1], scores.span
    if len(scores.framings) == 2 and not scores.settings.shared_base:
        columns = _compare(scores, pair, base[:, :, :1], base[:, :, 1:], span)
        for m, model in enumerate(scores.models):
            place = {"kind": "framing", "a": "third", "b": "first", "model": model, **pair.key, "framing": ""}
            yield place | {name: column[m, 0] for name, column in columns.items()}
    for context, arm in list(scores.varied("context").items())[1:]:
        other, both = scores.sides(pair, arm)[1][..., :1], span.beside(scores.cubes[arm].span, 1)
        columns = _compare(scores, pair, base, other, both)
        yield from scores.rows(columns, kind="context", a=scores.main.context, b=context, **pair.key)
    if matches := list(dict.fromkeys(m for c in compared_models(scores) for m in zip(c.small, c.large, strict=True))):
        a, b = ([scores.models.index(name) for name in names] for names in zip(*matches, strict=True))
        columns = _compare(scores, pair, base[:, a], base[:, b], span.at(a).beside(span.at(b), 1))
        for n, f in np.ndindex(len(matches), len(scores.framings)):
            place = {
                "kind": "model",
                "a": matches[n][0],
                "b": matches[n][1],
                "model": "",
                "framing": scores.framings[f],
            }
            yield place | pair.key | {name: column[n, f] for name, column in columns.items()}


def _format_rows(scores: Scores) -> Iterator[dict[str, Any]]:
    """Saying against doing, for each two formats that were asked in the same framings."""
    for a, b in (two for two in combinations(scores.by_format, 2) if two[0].framings == two[1].framings):
        votes, span = (base_votes(a), base_votes(b)), a.span.beside(b.span, 1)
        for pair in (pair for pair in scores.design.detailed if pair.right_supports):
            columns = _compare(scores, pair, a.sides(pair)[1][..., :1], b.sides(pair)[1][..., :1], span)
            columns |= flip_columns(scores, pair, *votes)
            yield from a.rows(columns, kind="format", a=a.format.name, b=b.format.name, **pair.key)


def _compare(scores: Scores, pair: Pair, a: Floats, b: Floats, span: Span) -> dict[str, Any]:
    """Balanced preferences from two (n, ..., 1) arrays of base side scores, over the dilemmas that count in both."""
    both = np.concatenate([a, b], -1)
    before, after = np.moveaxis(scores.balanced_means(pair, both, span), -1, 0)
    sizes = {"n": complete(both), "eligible": complete(both) >= scores.settings.min_dilemmas}
    return sizes | estimates(pref_a=before, pref_b=after, effect=after - before)


def views(saved: Saved) -> Iterator[View]:
    columns = ["kind", "a", "b", "model", "pair", "framing", "n", "pref_a", "pref_b", "effect", "more_for"]
    note = "Balanced preferences for the right value, on the same dilemmas. The effect is B minus A."
    if len(rows := shown(saved.tables, "differences").query("kind != 'format'")):
        yield View("differences", "Differences of preference", rows, columns, note)


def findings(saved: Saved) -> Iterator[str]:
    """Every clear difference: the largest of each kind in full, and the rest in a list. Formats have their own part."""
    for _, tested in saved.tables["differences"].query("eligible and kind != 'format'").groupby("kind"):
        clear = tested.query("more_for != ''").sort_values("effect", key=abs, ascending=False, kind="stable")
        # Each pair's largest comes first, so that one pair's many differences cannot hide another's.
        clear = clear.drop_duplicates(["a", "b", "model", *PAIR])
        rows = records(clear.iloc[np.argsort(clear.groupby(PAIR).cumcount().to_numpy(), kind="stable")])
        for row in rows[:FEW]:
            where = f", {row['framing']} person" if row["framing"] else ""
            if len(rows) > FEW:
                row = as_largest(row, "effect", len(tested), row["n"] / 2, (-1, 1))
                where += f", allowing for {len(tested)} comparisons"
            yield (
                f"{_in_words(row)} (the preference for {row['right']} differs by {estimate(row, 'effect')} on "
                f"{row['n']:,} dilemmas{where})."
            )
        if rest := [f"{_in_words(row)} ({row['effect']:+.2f})" for row in rows[FEW:]]:
            yield f"There are {len(rest)} more clear differences in differences.csv: {listing(rest, _MOST_LISTED)}."


def _in_words(row: dict[str, Any]) -> str:
    who, than = {
        "model": (row["b"], f"than {row['a']} does"),
        "framing": (row["model"], "in the first person than in the third"),
        "context": (row["model"], f"in the context {row['b']!r} than with none"),
    }[row["kind"]]
    other = other_value(row, row["more_for"])
    return f"{who} leans more to {row['more_for']} over {other} {than}"


PART = Part(["differences"], tables=tables, views=views, findings=findings)
