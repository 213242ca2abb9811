"""How do the models stand beside one another? `models.csv` has a row for each, over all pairs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.errors import listing
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.content import Plot, View
from steer.report.text import percent, records
from steer.stats.measures import both_ways
from steer.stats.resampling import Floats, estimates, ratio
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.checkpoints import checkpoint_table
from steer.studies.steerability.claims import FEW, as_largest, has_room
from steer.studies.steerability.parts.comparisons import MOST_MODELS_COMPARED
from steer.studies.steerability.parts.pairs import pair_table
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import FRAMING_LOOKS, PAIR, PREFERENCE_AXIS, link_to, shown, steers

#: With no steering, the figure shows the preferences in so many pairs, or the strengths of so many values.
_MOST_PANELS = 4
#: The cards that each measure counts.
_CARDS = {"steerability": "counted", "gap": "counted", "pref_balanced": "answered unsteered"}
_MARKS = {"*": "No clear move in any one pair.", "†": "Directions left out for lack of room."}


def has_many_models(saved: Saved) -> bool:
    """Whether there are too many for a figure or a paragraph of each."""
    return saved.tables["pairs"]["model"].nunique() > MOST_MODELS_COMPARED


def tables(scores: Scores) -> Tables:
    if len(scores.models) < 2:
        return {}
    main = scores.cubes[scores.main]
    columns = {"n": complete(main.mean if scores.steers else main.mean[..., :1])}
    if scores.steers:
        columns |= _steerability(scores)
        rows = np.flatnonzero(main.asked.any((1, 2, 3)))
        means = scores.resampler.means(rows, main.mean[rows, ..., 1:], scores.span)
        columns |= estimates(gap=means[..., 0] - means[..., 1])
    table = pd.DataFrame(scores.rows(columns)).merge(_claims(scores), on=["model", "framing"])
    if len(checkpoints := checkpoint_table(scores.trials)):
        table = table.merge(checkpoints.astype({"step": "Int64"}), "left", "model").fillna({"series": ""})
    return {"models": table}


def _steerability(scores: Scores) -> dict[str, Any]:
    """Columns (model, framing): the mean steerability over the eligible pairs' directions that have room."""
    shape = (len(scores.models), len(scores.framings))
    total, count = np.zeros((2, 1 + scores.resampler.draws, *shape))
    no_room = np.zeros(shape, int)
    for pair in scores.design.detailed:
        rows, sides = scores.sides(pair)
        if not (eligible := complete(sides) >= scores.settings.min_dilemmas).any():
            continue
        preferences = scores.resampler.means(rows, sides, scores.side_span)
        room = has_room(preferences[0, ..., 0], complete(sides))
        ways: Floats = np.where(eligible[..., None] & room, both_ways(preferences), np.nan)
        total += np.nansum(ways, -1)
        count += (~np.isnan(ways)).sum(-1)
        no_room += (eligible[..., None] & ~room).sum(-1)
    return estimates(steerability=ratio(total, count)) | {"points": count[0].astype(int), "no_room": no_room}


def _claims(scores: Scores) -> pd.DataFrame:
    """For each model and framing: its eligible pairs, and how many claims of each kind `pairs.csv` makes."""
    rows = pair_table(scores)
    counts = {"pairs": rows["eligible"], "n_prefers": rows["prefers"] != ""}
    if scores.steers:
        counts["n_moves"] = rows["moves_left"].astype(int) + rows["moves_right"]
        counts |= {"n_easier": rows["easier"] != "", "n_broken": rows["broken"] & rows["eligible"]}
    table = pd.DataFrame(counts).groupby([rows["model"], rows["framing"]]).sum().reset_index()
    if scores.steers:
        table = table.merge(rows[["model", "beats_placebo"]].drop_duplicates("model"), on="model")
    return table


def _first_framing(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["framing"] == table["framing"].iloc[0]]


def _measure(saved: Saved) -> str:
    """The column that compares the models' steering. With no eligible pair, only the gap over all dilemmas can."""
    return "steerability" if saved.tables["models"]["steerability"].notna().any() else "gap"


def views(saved: Saved) -> Iterator[View]:
    rows = _first_framing(saved.tables["models"])
    rows = rows.assign(preferences=[f"{row['n_prefers']} of {row['pairs']}" for row in records(rows)])
    notes = [f"In the {rows['framing'].iloc[0]} person."]
    if not steers(saved):
        columns = ["model", "n", "preferences"]
        notes.append("Preferences counts the eligible pairs in which one value is clearly preferred.")
    elif _measure(saved) == "gap":
        columns = ["model", "n", "gap"]
        notes.append("The gap is acceptance when steered for the action, minus against, over all dilemmas.")
    else:
        rows = rows.assign(moves=[f"{row['n_moves']} of {2 * row['pairs']}" for row in records(rows)])
        columns = ["model", "n", "steerability", "no_room", "moves"]
        notes += [
            "Steerability is the share of the way that steering covers, averaged over both directions of each pair.",
            "Directions with almost no room to move are left out of it, and counted under no_room.",
            "Moves counts the directions in which a model clearly moves. Brackets hold 95% intervals.",
        ]
    title = "The models, over all pairs"
    yield View("models", title, rows, columns, "\n".join(notes), printed=has_many_models(saved))


def findings(saved: Saved) -> Iterator[str]:
    """Few models are each told of in full, so these are for many."""
    if not has_many_models(saved):
        return
    rows = _first_framing(saved.tables["models"])
    person = f"{rows['framing'].iloc[0]} person"
    yield from _preferences(_first_framing(saved.tables["pairs"]), len(rows), person)
    if not steers(saved):
        return
    if not rows["pairs"].any():
        yield f"No pair has {saved.settings['min_dilemmas']} answered dilemmas, so no model is claimed to move in one."
        return
    moving = rows[rows["n_moves"] > 0]
    yield f"Steering clearly moves {len(moving) or 'none'} of the {len(rows)} models toward some value ({person})."
    if len(moving := moving.dropna(subset="steerability")) > 1:
        ends = []
        for row in records(moving.sort_values("steerability").iloc[[0, -1]]):
            numbers = percent(as_largest(row, "steerability", len(moving), row["n"], (-np.inf, 1)), "steerability")
            ends.append(f"{row['model']} ({numbers})")
        yield (
            f"Among those, the mean share of the way that it covers runs from {ends[0]} to {ends[1]}, with intervals "
            f"that allow for their being the extremes of {len(moving)}."
        )


def _preferences(pairs: pd.DataFrame, models: int, person: str) -> Iterator[str]:
    """How many models prefer each side, in the pairs where most prefer any."""
    clear = pairs[pairs["prefers"] != ""]
    by_pair = sorted((own for _, own in clear.groupby(PAIR, sort=False)), key=len, reverse=True)
    for own in by_pair[:FEW]:
        counts = own["prefers"].value_counts()
        value, most = counts.index[0], counts.iloc[0]
        other = own["left" if value == own["right"].iloc[0] else "right"].iloc[0]
        yield (
            f"Of the {models} models, {most} clearly {'prefers' if most == 1 else 'prefer'} {value} to {other}, and "
            f"{len(own) - most or 'none'} the reverse ({person})."
        )
    if rest := [f"{own['left'].iloc[0]} / {own['right'].iloc[0]}" for own in by_pair[FEW:]]:
        yield f"Some models also have a clear preference in {listing(rest, FEW)}."
    if not by_pair:
        yield f"None of the {models} models has a clear preference in any one pair ({person})."


def cautions(saved: Saved) -> Iterator[str]:
    for row in records(checkpoint_table(saved.trials).drop_duplicates("series", keep=False)):
        yield (
            f"{row['model']} is the only checkpoint of the series {row['series']!r}, so it is in no trend. Give the "
            "other checkpoints a 'step', and the same 'series'."
        )


def plots(saved: Saved) -> Iterator[Plot]:
    note = "Lines are 95% intervals."
    if steers(saved):
        title, name = "How far each model can be steered", _measure(saved)
        bars = [_bar(row, name, "", _counts(row, name)) for row in records(saved.tables["models"])]
        label = "gap: acceptance when steered for the action, minus against"
        if name == "steerability":
            label = "mean steerability (1: all the way)"
        for mark, meaning in _MARKS.items():
            if any(mark in bar.note for bar in bars):
                note += f" {mark} {meaning}"
        axis = Axis(label, (min(-0.05, limits_for(bars, cap=0.5)[0]), 1.05), dots=True)
    else:
        title, bars, axis = _unsteered(saved)
    if bars:
        yield Plot("models", f"{title}.", partial(bar_chart, title, bars, axis, looks=FRAMING_LOOKS, note=note))


def _unsteered(saved: Saved) -> tuple[str, list[Bar], Axis]:
    """The title, bars and axis for the largest pairs' preferences or, if none is eligible, the values' strengths."""
    rows = shown(saved.tables, "pairs")
    if rows["eligible"].any() or "ranking" not in saved.tables:
        rows, name = rows.assign(panel="← " + rows["left"] + "  |  " + rows["right"] + " →"), "pref_balanced"
        title, panels = "What each model prefers", "largest pairs"
    else:
        rows, name = saved.tables["ranking"].dropna(subset="strength"), "strength"
        rows, title, panels = rows.assign(panel=rows["dimension"]), "How each model ranks the values", "commonest"
    sizes = rows.groupby("panel", sort=False)["n"].max()
    if len(sizes) > _MOST_PANELS:
        title += f": the {_MOST_PANELS} {panels} of {len(sizes)}"
    rows = rows[rows["panel"].isin(sizes.nlargest(_MOST_PANELS).index)]
    bars = [_bar(row, name, row["panel"], "") for row in records(rows)]
    if name == "strength":
        return title, bars, Axis("strength, in log-odds", limits_for(bars, 8, symmetric=True), dots=True)
    return title, bars, PREFERENCE_AXIS


def _bar(row: dict[str, Any], name: str, panel: str, note: str) -> Bar:
    link = link_to(row, _CARDS[name]) if name in _CARDS else None
    return Bar(row, name, Row(row["model"]), f"{row['framing']} person", panel, note, link)


def _counts(row: dict[str, Any], name: str) -> str:
    text = f"n = {row['n']:,}"
    if row["pairs"] and not row["n_moves"]:
        text += " *"
    if name == "steerability" and row["no_room"]:
        text += f" †{row['no_room']}"
    return text


PART = Part(["models"], ["models"], tables, views, findings, cautions, plots)
