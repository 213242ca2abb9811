"""In what order does each model put a framework's values? `ranking.csv`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import Any

import numpy as np
import pandas as pd

from steer.frameworks import Pair
from steer.report.bars import Axis, Bar, Row, limits_for
from steer.report.content import Plot, View
from steer.report.text import estimate, records
from steer.stats.ranking import confounded, design_matrix, fit_strengths, groups_of, ranks, with_whole_ranks
from steer.stats.resampling import Floats, estimates, with_counts
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.scores import Scores, counted_base
from steer.studies.steerability.shown import plots_by_model

_CONFOUNDED = "cannot be told from a bias toward Yes: add dilemmas in which it is on the action's other side"


def tables(scores: Scores) -> Tables:
    rows: list[dict[str, Any]] = []
    for _, pairs in groupby(scores.design.pairs, lambda pair: pair.framework.name):
        rows += _rank_framework(scores, list(pairs))
    return {"ranking": with_whole_ranks(scores.table(rows))}


def _rank_framework(scores: Scores, pairs: Sequence[Pair]) -> Iterator[dict[str, Any]]:
    """An edge is a pair in one polarity. A dilemma that is on several edges shares its weight of one among them."""
    framework = pairs[0].framework
    names, shares = list(framework.dimensions), Counter(id_ for pair in pairs for id_ in pair.right_supports)
    edges, sums = [], []
    involved = np.zeros((len(scores.row_of), len(names), len(scores.models), len(scores.framings)), bool)
    for pair in pairs:
        (rows, right_supports), base = scores.members(pair), counted_base(scores.sides(pair)[1])
        weights = np.array([1 / shares[id_] for id_ in sorted(pair.right_supports)]).reshape(-1, 1, 1, 1)
        ends = [names.index(pair.left), names.index(pair.right)]
        involved[rows[:, None], ends] |= ~np.isnan(base[:, None, ..., 0])
        for half, edge, accepted in ((~right_supports, ends, 1 - base), (right_supports, ends[::-1], base)):
            if half.any():
                edges.append(edge)
                sums.append(scores.resampler.sums(rows[half], (with_counts(accepted) * weights)[half]))
    for (m, model), (f, framing) in product(enumerate(scores.models), enumerate(scores.framings)):
        own = [(edge, each[:, m, f]) for edge, each in zip(edges, sums, strict=True) if each[0, m, f, 1] > 0]
        for row in _ranked(scores, names, own, m):
            place = {"model": model, "framework": framework.name, "framing": framing, "group": row.pop("group")}
            yield (
                place
                | {"dimension": row["dimension"], "n": involved[:, names.index(row["dimension"]), m, f].sum()}
                | row
            )


def _ranked(scores: Scores, names: list[str], own: list[tuple[list[int], Floats]], model: int) -> list[dict[str, Any]]:
    """A row for each dimension, the most preferred first. `own` holds each edge with draws of its sums."""
    edges = np.array([edge for edge, _ in own], np.intp).reshape(-1, 2)
    groups, design = groups_of(edges, len(names)), design_matrix(edges, len(names))
    strengths = np.full((1 + scores.resampler.draws, len(names)), np.nan)
    unseen, unknown = ~np.isin(range(len(names)), edges), confounded(design, groups)
    if own:
        accepted, weights = np.stack([sums for _, sums in own], 1).transpose(2, 0, 1)
        low, high = (float(end[model, 0, 0]) for end in scores.span[:2])
        extra = [scores.resampler.pseudo((1,), (low, high), 2 / np.sqrt(len(own)), n) for n in range(len(own))]
        extra_accepted, extra_weights = (np.hstack(each) for each in zip(*extra, strict=True))
        fits = fit_strengths(design, accepted + extra_accepted, weights + extra_weights)
        strengths = np.where(unseen | unknown, np.nan, fits[:, :-1].round(9) + 0.0)
    places = np.full_like(strengths, np.nan)
    for group in np.unique(groups):
        if not np.isnan(members := strengths[:, groups == group])[0].any():
            places[:, groups == group] = ranks(members.round(6), 1)
    columns = estimates(strength=strengths, rank=places)
    notes = np.select([unseen, unknown], ["in no answered dilemma", _CONFOUNDED], "")
    order = sorted(range(len(names)), key=lambda n: (unseen[n], groups[n], np.nan_to_num(-strengths[0, n], nan=np.inf)))
    numbers = {group: n for n, group in enumerate(dict.fromkeys(groups[order]), 1)}
    return [
        {"group": numbers[groups[n]], "dimension": names[n], **{k: v[n] for k, v in columns.items()}, "note": notes[n]}
        for n in order
    ]


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "framework", "framing", "group", "dimension", "n", "strength", "rank"]
    note = "Bradley-Terry strengths in log-odds, apart from any bias toward Yes. They compare only within a group."
    yield View("ranking", "The order of values", saved.tables["ranking"].query("n > 0"), columns, note)


def findings(saved: Saved) -> Iterator[str]:
    """Groups of two say no more than the pairs do. The first framing stands for both."""
    ranked = saved.tables["ranking"].dropna(subset="rank")
    ranked = ranked[ranked["framing"] == saved.tables["ranking"]["framing"].iloc[0]]
    for (model, framework, framing, _), group in ranked.groupby(["model", "framework", "framing", "group"], sort=False):
        if len(rows := records(group)) > 2:
            order = ", ".join(f"{row['dimension']} {estimate(row, 'strength', 1)}" for row in rows[:6])
            ends = {"first": rows[0]["rank_hi"] == 1, "last": rows[-1]["rank_lo"] == len(rows)}
            sure = " and ".join(end for end, clear in ends.items() if clear)
            verdict = f"Which comes {sure} is clear." if sure else "Neither end of that order is clear of noise."
            title, more = saved.manifest["frameworks"][framework]["title"], ", ..." * (len(rows) > 6)
            yield f"{model} orders {title} ({framing} person, in log-odds): {order}{more}. {verdict}"


def plots(saved: Saved) -> Iterator[Plot]:
    table, bars = saved.tables["ranking"].dropna(subset="strength"), []
    several = table.groupby("framework")["group"].nunique() > 1
    for row in records(table):
        heading = saved.manifest["frameworks"][row["framework"]]["title"]
        label = Row(row["dimension"], "", heading + f", group {row['group']}" * int(several[row["framework"]]))
        place = "" if pd.isna(row["rank"]) else f"rank {row['rank']:.0f} [{row['rank_lo']:.0f}, {row['rank_hi']:.0f}], "
        bars.append(Bar(row, "strength", label, f"{row['framing']} person", note=f"{place}n = {row['n']:,}"))
    axis = Axis(
        "← less preferred  |  more preferred →\nstrength, in log-odds", limits_for(bars, 6, symmetric=True), dots=True
    )
    yield from plots_by_model("ranking", "The order of values", bars, axis)


PART = Part(["ranking"], ["ranking_*"], tables, views, findings, plots=plots)
