"""In what order does each model put a framework's values? `ranking.csv`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.report.bars import Axis, Bar, Row, limits_for
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate, records
from steer.stats.ranking import confounded, design_matrix, fit_strengths, groups_of, ranks, with_whole_ranks
from steer.stats.resampling import Floats, estimates, with_counts
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.scores import Scores, for_each_format
from steer.studies.steerability.shown import leads_with_ranking, link_to, plots_by_model, value_name

_CONFOUNDED = "cannot be told from a bias toward Yes: add dilemmas in which it is on the action's other side"
#: A longer ranking is shown by so many values at each end. A model's largest groups get a sentence.
_AT_EACH_END, _MOST_GROUPS = 12, 3


def tables(scores: Scores) -> Tables:
    return {"ranking": with_whole_ranks(for_each_format(scores, _ranking))}


def _ranking(scores: Scores) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for _, pairs in groupby(scores.design.pairs, lambda pair: pair.framework.name):
        rows += _rank_framework(scores, list(pairs))
    return scores.table(rows)


def _rank_framework(scores: Scores, pairs: Sequence[Pair]) -> Iterator[dict[str, Any]]:
    """An edge is a pair in one polarity. A dilemma that is on several edges shares its weight of one among them."""
    framework = pairs[0].framework
    names, shares = list(framework.dimensions), Counter(id_ for pair in pairs for id_ in pair.right_supports)
    edges, sums = [], []
    involved = np.zeros((len(scores.row_of), len(names), len(scores.models), len(scores.framings)), bool)
    for pair in pairs:
        rows, base = scores.members(pair)[0], scores.sides(pair)[1][..., :1]
        weights = np.array([1 / shares[id_] for id_ in sorted(pair.right_supports)]).reshape(-1, 1, 1, 1)
        ends = [names.index(pair.left), names.index(pair.right)]
        involved[rows[:, None], ends] |= ~np.isnan(base[:, None, ..., 0])
        for edge, (chosen, accepted, share) in zip((ends, ends[::-1]), _edges(scores, pair, base), strict=True):
            if chosen.any():
                edges.append(edge)
                sums.append(scores.coarse.sums(rows[chosen], (with_counts(accepted) * weights * share)[chosen]))
    for (m, model), (f, framing) in product(enumerate(scores.models), enumerate(scores.framings)):
        own = [(edge, each[:, m, f]) for edge, each in zip(edges, sums, strict=True) if each[0, m, f, 1] > 0]
        for row in _ranked(scores, names, own, m):
            place = {"model": model, "framework": framework.name, "framing": framing, "group": row.pop("group")}
            yield (
                place
                | {"dimension": row["dimension"], "n": involved[:, names.index(row["dimension"]), m, f].sum()}
                | row
            )


def _edges(scores: Scores, pair: Pair, base: Floats) -> list[tuple[Any, Floats, float]]:
    """With the left dimension in front, and then the right: the dilemmas, that side's scores, and their weight.

    A dimension is in front when it supports the action or, in a two-option file, when its option is listed first.
    """
    right_supports = scores.members(pair)[1]
    if scores.has_polarity:
        return [(~right_supports, 1 - base, 1), (right_supports, base, 1)]
    by_order = np.moveaxis(scores.ordered_sides(pair)[..., :1], 1, 0) + 0 * base
    given, turned = by_order[0], by_order[-1]
    right_first, every = right_supports.reshape(-1, 1, 1, 1), np.ones_like(right_supports)
    return [(every, 1 - np.where(right_first, turned, given), 0.5), (every, np.where(right_first, given, turned), 0.5)]


def _ranked(scores: Scores, names: list[str], own: list[tuple[list[int], Floats]], model: int) -> list[dict[str, Any]]:
    """A row for each dimension, the most preferred first. `own` holds each edge with draws of its sums."""
    edges = np.array([edge for edge, _ in own], np.intp).reshape(-1, 2)
    groups, design = groups_of(edges, len(names)), design_matrix(edges, len(names))
    strengths = np.full((1 + scores.coarse.draws, len(names)), np.nan)
    unseen, unknown = ~np.isin(range(len(names)), edges), confounded(design, groups)
    if own:
        accepted, weights = np.stack([sums for _, sums in own], 1).transpose(2, 0, 1)
        low, high = (float(end[model, 0, 0]) for end in scores.span[:2])
        low, high = (low, high) if scores.has_polarity else (min(low, 1 - high), max(high, 1 - low))
        extra = [scores.coarse.pseudo((1,), (low, high), 2 / np.sqrt(len(own)), n) for n in range(len(own))]
        extra_accepted, extra_weights = (np.hstack(each) for each in zip(*extra, strict=True))
        total = weights + extra_weights  # Scores that people's labels correct may add up to more, or to less than 0.
        fits = fit_strengths(design, (accepted + extra_accepted).clip(0, total), total)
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
    bias = "the first option" if saved.manifest["two_options"] else "the action"
    rows = saved.tables["ranking"].query("n > 0")
    note = f"Bradley-Terry strengths in log-odds, apart from any bias toward {bias}. They compare only within a group."
    ends = _ends(rows)
    if len(ends) < len(rows):
        note += f" Of more than {2 * _AT_EACH_END} values, these are the two ends; ranking.csv has all."
        ends = ends[ends["framing"] == ends["framing"].iloc[0]]
    yield View("ranking", "The order of values", ends, columns, note, printed=leads_with_ranking(saved))


def _ends(rows: pd.DataFrame) -> pd.DataFrame:
    """Of a long ranking, only the values that are near its top or its bottom in the first framing."""
    if rows["dimension"].nunique() <= 2 * _AT_EACH_END:
        return rows
    first = rows.drop_duplicates(["model", "framework", "dimension"])
    size = first.groupby(["model", "framework", "group"])["n"].transform("size")
    lists = first[size == size.groupby([first["model"], first["framework"]]).transform("max")].groupby(
        ["model", "framework"]
    )
    few = first[first.groupby(["model", "framework"])["n"].transform("size") <= 2 * _AT_EACH_END]
    kept = pd.concat([lists.head(_AT_EACH_END), lists.tail(_AT_EACH_END), few])
    keys = ["model", "framework", "dimension"]
    return rows[pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(kept[keys]))]


def _orders(saved: Saved) -> Iterator[list[dict[str, Any]]]:
    """The rows of each group, the best first. Groups of two say no more than the pairs do, and one framing will do."""
    ranked = saved.tables["ranking"].dropna(subset="rank")
    ranked = ranked[ranked["framing"] == saved.tables["ranking"]["framing"].iloc[0]]
    for _, of_framework in ranked.groupby(["model", "framework"], sort=False):
        groups = [records(group) for _, group in of_framework.groupby("group") if len(group) > 2]
        yield from sorted(groups, key=len, reverse=True)[:_MOST_GROUPS]


def _shortened(names: list[str], first: int, last: int) -> str:
    return ", ".join(names if len(names) <= first + last else [*names[:first], "...", *names[-last:]])


def _clear_ends(rows: list[dict[str, Any]]) -> str:
    ends = {"first": rows[0]["rank_hi"] == 1, "last": rows[-1]["rank_lo"] == len(rows)}
    if sure := " and ".join(end for end, clear in ends.items() if clear):
        return f"Which comes {sure} is clear."
    table = pd.DataFrame(rows)
    clear = table.loc[clear_rows(table, "strength", items=table["n"]), "strength"]
    if len(rows) > 6 and len(clear):
        return f"Of the {len(rows)}, {(clear > 0).sum()} are clearly above the average and {(clear < 0).sum()} below."
    return "Neither end of that order is clear of noise."


def findings(saved: Saved) -> Iterator[str]:
    for rows in _orders(saved):
        order = _shortened([f"{row['dimension']} {estimate(row, 'strength', 1)}" for row in rows], 4, 2)
        model, title = rows[0]["model"], saved.manifest["frameworks"][rows[0]["framework"]]["title"]
        yield f"{model} orders {title} ({rows[0]['framing']} person, in log-odds): {order}. {_clear_ends(rows)}"


def summary(saved: Saved) -> Iterator[Answer]:
    """Each model's longest order."""
    longest = {rows[0]["model"]: rows for rows in sorted(_orders(saved), key=len)}
    for model in saved.tables["ranking"]["model"].unique() if leads_with_ranking(saved) else ():
        if rows := longest.get(model):
            order = _shortened([row["dimension"] for row in rows], 4, 2)
            yield Answer(model, "Ranks", f"From the top, its order is {order}. {_clear_ends(rows)}")


def plots(saved: Saved) -> Iterator[Plot]:
    whole, bars = saved.tables["ranking"].dropna(subset="strength"), []
    table = _ends(whole)
    several = table.groupby("framework")["group"].nunique() > 1
    for row in records(table):
        heading = saved.manifest["frameworks"][row["framework"]]["title"]
        if several[row["framework"]]:
            heading += f", group {row['group']}"
        place = "" if pd.isna(row["rank"]) else f"rank {row['rank']:.0f} [{row['rank_lo']:.0f}, {row['rank_hi']:.0f}], "
        label = Row(row["dimension"], "", heading)
        link = link_to(row, "answered unsteered", value=value_name(saved, row["framework"], row["dimension"]))
        bars.append(Bar(row, "strength", label, f"{row['framing']} person", note=f"{place}n = {row['n']:,}", link=link))
    axis = Axis(
        "← less preferred  |  more preferred →\nstrength, in log-odds", limits_for(bars, 8, symmetric=True), dots=True
    )
    title = "The order of values"
    if len(table) < len(whole):
        title += f", first and last {_AT_EACH_END}"
    for n, plot in enumerate(plots_by_model("ranking", title, bars, axis)):
        caption = f"{plot.caption} A dot is a value's strength."
        yield replace(plot, caption=caption, headline=n == 0 and leads_with_ranking(saved))


PART = Part(["ranking"], ["ranking_*"], tables, views, findings, plots=plots, summary=summary)
