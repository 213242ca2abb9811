"""Do models differ in how far they can be steered? `comparisons.csv`."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from steer.design.settings import Comparison
from steer.errors import listing
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.content import Link, Plot, View
from steer.report.text import estimate, records
from steer.stats.measures import both_ways, paired_preferences
from steer.stats.significance import holm, is_clear
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import FEW, has_room
from steer.studies.steerability.paired import AcrossPairs
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import FRAMING_LOOKS, models_that_move

#: With more models than this, only the comparisons that the experiment lists are made.
MOST_MODELS_COMPARED = 6


def tables(scores: Scores) -> Tables:
    """`comparisons.csv`: b minus a, on total steerability and on its imbalance, averaged over the eligible pairs."""
    if not (scores.steers and (listed := compared_models(scores))):
        return {}
    table = pd.DataFrame([row for comparison in listed for row in _compare(scores, comparison)])
    table.insert(table.columns.get_loc("p") + 1, "p_adjusted", holm(table["p"].to_numpy()))
    return {"comparisons": table}


def compared_models(scores: Scores) -> Sequence[Comparison]:
    if scores.settings.compare or len(scores.models) > MOST_MODELS_COMPARED:
        return scores.settings.compare
    return [Comparison(small=(a,), large=(b,)) for a, b in combinations(scores.models, 2)]


def _compare(scores: Scores, comparison: Comparison) -> list[dict[str, Any]]:
    a, b = ([scores.models.index(name) for name in names] for names in (comparison.small, comparison.large))
    span = scores.side_span.at(a).beside(scores.side_span.at(b), 3)
    measures = {"total": lambda ways: ways.sum(-1), "imbalance": lambda ways: np.abs(ways[..., 1] - ways[..., 0])}
    across = {(f, name): AcrossPairs() for f in range(len(scores.framings)) for name in measures}
    for pair in scores.design.detailed:
        members, sides = scores.sides(pair)
        both = (sides[:, a], sides[:, b])
        n = complete(np.concatenate(both, -1))
        eligible = n >= scores.settings.min_dilemmas
        preferences = paired_preferences(scores.resampler, members, *both, span)
        room = np.all([has_room(each[0, ..., 0], n) for each in preferences], (0, -1))
        draws = [both_ways(each) for each in preferences]
        swaps = [both_ways(each) for each in scores.resampler.swapped_means(members, *both)]
        for (f, name), points in across.items():
            first, second, swapped_first, swapped_second = (measures[name](each[:, :, f]) for each in draws + swaps)
            points.add(eligible[:, f], room[:, f], first, second, swapped_second - swapped_first)
    key = {"models_a": "; ".join(comparison.small), "models_b": "; ".join(comparison.large)}
    key |= dict(zip(("group_a", "group_b"), comparison.labels, strict=True))
    return [
        {**key, "framing": scores.framings[f], "measure": name, **points.row("a", "b")}
        for (f, name), points in across.items()
    ]


def views(saved: Saved) -> Iterator[View]:
    columns = ["group_a", "group_b", "framing", "measure", "points", "no_room", "a", "b", "effect", "p_adjusted"]
    note = (
        "Means over eligible pairs: total is the sum of both steerabilities, and imbalance the distance between them."
    )
    table = saved.tables["comparisons"]
    groups = dict.fromkeys((row[f"group_{side}"], row[f"models_{side}"]) for row in records(table) for side in "ab")
    for group, models in groups:
        if group != models:
            note += f" The group {group} is {models}."
    yield View("comparisons", "Models compared", table, columns, note)


def _named(row: dict[str, Any], side: str) -> str:
    """One side of a comparison in a sentence."""
    group, models = row[f"group_{side}"], row[f"models_{side}"]
    return models if group == models else f"the group {group} ({listing(models.split('; '), FEW)})"


def findings(saved: Saved) -> Iterator[str]:
    """A sentence for each comparison and measure that is clear in some framing."""
    table = saved.tables["comparisons"]
    moving = models_that_move(saved)

    def holds(row: dict[str, Any]) -> bool:
        """A model that does not move cannot be the more steerable one, whatever its ratios."""
        higher = row["models_b" if row["effect"] > 0 else "models_a"]
        return is_clear(row, "effect") and not moving.isdisjoint([higher, *higher.split("; ")])

    clear = table[[holds(row) for row in records(table)]]
    for row in records(clear.drop_duplicates(["models_a", "models_b", "measure"])):
        what = "steerable, both ways together," if row["measure"] == "total" else "one-sided in its steerability"
        subject = _named(row, "b")
        if row["group_b"] != row["models_b"]:
            subject = subject[0].upper() + subject[1:]
        yield (
            f"{subject} is {'more' if row['effect'] > 0 else 'less'} {what} than {_named(row, 'a')} "
            f"(by {estimate(row, 'effect')}, {row['framing']} person)."
        )


def plots(saved: Saved) -> Iterator[Plot]:
    if (table := saved.tables["comparisons"])["points"].any():
        bars = [
            Bar(
                r,
                "effect",
                Row(f"{r['group_b']} minus {r['group_a']}", key=(r["models_a"], r["models_b"])),
                f"{r['framing']} person",
                r["measure"].replace("total", "total steerability"),
                f"{r['points']} points",
                Link(comparison=f"{r['models_b']} minus {r['models_a']}", framing=r["framing"]),
            )
            for r in records(table)
        ]
        axis, models = Axis("difference", limits_for(bars, cap=3, symmetric=True)), saved.tables["pairs"]["model"]
        draw = partial(
            bar_chart, "Models compared, over their eligible pairs", bars, axis, models=models, looks=FRAMING_LOOKS
        )
        yield Plot("comparisons", "Paired differences between models.", draw)


PART = Part(["comparisons"], ["comparisons"], tables, views, findings, plots=plots)
