"""How far can each model be moved toward each value? The words and figures for `pairs.csv`'s steerabilities."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.config import FRAMINGS
from steer.errors import listing
from steer.report.bars import Axis, bar_chart, limits_for
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate, percent, records
from steer.studies.parts import Part, Saved
from steer.studies.steerability.claims import FEW, SIDES, as_largest, moves_backwards
from steer.studies.steerability.paragraph import EASIER_TASK, names_values
from steer.studies.steerability.shown import (
    FRAMING_LOOKS,
    PAIR,
    SHARED_NOTE,
    by_model,
    framed_bar,
    link_to,
    method_at,
    other_value,
    pair_row,
    plots_by_model,
    several_arms,
    shared_rows,
    shown,
    size,
    steers,
    to_draw,
    with_marks,
)

#: A steerability that is surely below this is slight.
_SMALL = 0.2


def views(saved: Saved) -> Iterator[View]:
    pairs = shown(saved.tables, "pairs")
    columns = ["model", "pair", "framing", "n"]
    if not pairs["eligible"].all():
        columns.append("eligible")
    columns += ["pref_base", "steer_left", "steer_right", "gap", "moves"]
    notes = [
        "Brackets hold 95% intervals. Steerability is the share of the way from the base that is covered toward a "
        "side. The gap is the preference steered right, minus steered left.",
        "A model moves toward a side only if the gap, the move and the test against placebo are all clear.",
    ]
    if several_arms(saved):
        notes.append(f"Steered by {method_at(pairs.iloc[0])}. methods.csv has every method and dose.")
    if hidden := len(saved.tables["pairs"].drop_duplicates(PAIR)) - len(pairs.drop_duplicates(PAIR)):
        notes.append(f"Smaller pairs, which are only in pairs.csv: {hidden}.")
    digits = 3 if pairs[["steer_left", "steer_right"]].abs().max(axis=None) < 0.1 else 2
    left, right = pairs["moves_left"], pairs["moves_right"]
    table = with_marks(pairs).assign(moves=np.select([left & right, left, right], ["both ways", *SIDES], "unclear"))
    yield View("pairs", "Steerability by value pair", table, columns, "\n".join(notes), digits, printed=True)


def directions(pairs: pd.DataFrame) -> pd.DataFrame:
    """One model's eligible rows, once for each direction: its steerability `x`, and whether it `moves` that way."""
    both = pd.concat(
        pairs.assign(
            toward=pairs[side],
            away=pairs[other],
            moves=pairs[f"moves_{side}"],
            **{f"x{end}": pairs[f"steer_{side}{end}"] for end in ("", "_lo", "_hi")},
        )
        for side, other in (SIDES, SIDES[::-1])
    )
    both = both[both["eligible"]].sort_index(kind="stable")
    both.loc[both["toward"] == both["no_headroom"], ["x", "x_lo", "x_hi"]] = np.nan
    return both


def _told(both: pd.DataFrame) -> pd.DataFrame:
    """The directions of the first framing in which the model moves, or else of its first."""
    candidates = both[both["moves"]] if both["moves"].any() else both
    return both[both["framing"] == min(candidates["framing"], key=FRAMINGS.index)]


def findings(saved: Saved) -> Iterator[str]:
    for model, pairs in by_model(saved, "pairs"):
        both = directions(pairs)
        if both.empty:
            least = saved.settings["min_dilemmas"]
            thin = f"no pair has {least} answered dilemmas, so nothing is claimed of any one."
            yield f"{model}: {thin} {_overall_gap(saved, model)}".strip()
            continue
        main = _told(both)
        person = f"{main['framing'].iloc[0]} person"
        if several_arms(saved):
            person += f", steered by {method_at(main.iloc[0])}"
        if not main["moves"].any():
            yield f"Steering does not clearly move {model} toward any value: {_why_not(both)}."
        elif len(main) > 2 * FEW:
            yield f"{model}, {person}: {_overall(main)}"
        else:
            for _, ways in main.groupby(PAIR, sort=False):
                said = " and ".join(map(_movement, records(ways)))
                yield f"{model} {said}, on {ways['n'].iloc[0]:,} dilemmas in the {person}."
        if backwards := list((pairs["left"] + " / " + pairs["right"])[moves_backwards(pairs)].unique()):
            yield f"{model}: steering backfires in {listing(backwards, FEW)}, where it leads toward the other value."
        broken = list((pairs["left"] + " / " + pairs["right"])[pairs["broken"] & pairs["eligible"]].unique())
        if broken and not both["broken"].all():
            yield f"{model}: steering leaves replies broken or evasive in {listing(broken, FEW)}, and claims no move."
        yield from _easier(model, pairs)
    if names_values(saved):
        yield EASIER_TASK


def _why_not(both: pd.DataFrame) -> str:
    if both["broken"].all():
        return "the steering leaves its replies broken or evasive"
    if (both["gap_lo"] <= 0).all():
        return f"the two directions do not clearly lead apart (the gap is at most {both['gap_hi'].max():z.2f})"
    if both["beats_placebo"].eq(False).all():
        return "it does not clearly beat its placebo"
    if (both["gap_floor"] <= 0).all():
        return "replies without an answer could account for the gap"
    return f"no move is clear after allowing for its {len(both) // 2} estimates"


def _easier(model: str, pairs: pd.DataFrame) -> Iterator[str]:
    uneven = pairs[pairs["easier"] != ""].sort_values("steer_diff", key=abs, ascending=False, kind="stable")
    cases = []
    for row in records(uneven.drop_duplicates([*PAIR, "easier"])):
        chosen = ""
        if len(pairs[pairs["eligible"]].drop_duplicates(PAIR)) > FEW:
            row = as_largest(row, "steer_diff", pairs["eligible"].sum(), row["n"])
            chosen = f" allowing for {pairs['eligible'].sum()} estimates"
        hard = other_value(row, row["easier"])
        numbers = f"steer_diff {estimate(row, 'steer_diff')}{chosen}, {row['framing']} person"
        cases.append(f"toward {row['easier']} is easier than toward {hard} ({numbers})")
    if cases:
        yield f"{model}: steering {listing(cases, FEW)}."


def _overall_gap(saved: Saved, model: str) -> str:
    """A sentence on the gap over all dilemmas, if they are enough."""
    if "controls" not in saved.tables:  # Only the main format has that table.
        return ""
    row = saved.tables["controls"].query("model == @model and control == 'none'").iloc[0]
    sentence = f"Over all {row['n']:,} dilemmas, the two steerings leave a gap of {estimate(row, 'gap')}."
    return sentence if row["n"] >= saved.settings["min_dilemmas"] else ""


def _movement(way: dict[str, Any]) -> str:
    toward = way["toward"]
    if pd.isna(way["x"]):
        return (
            f"has almost no room to move toward {toward} (the gap between the two steerings is {estimate(way, 'gap')})"
        )
    if way["moves"]:
        return f"moves {way['x']:z.0%} of the way toward {toward} ({percent(way, 'x', bare=True)})"
    return f"does not clearly move toward {toward} ({percent(way, 'x')})"


def _overall(ways: pd.DataFrame) -> str:
    """A sentence on many directions, in some of which the model moves."""
    text = _in_how_many(ways)
    if len(moved := ways[ways["moves"]].dropna(subset="x")):
        most = moved.iloc[moved["x"].argmax()]
        numbers = percent(as_largest(most, "x", ways["x"].count(), most["n"], (-np.inf, 1)), "x")
        text += f" It moves furthest toward {most['toward']} over {most['away']} ({numbers}, as the largest)."
    return f"it moves {text}"


def _in_how_many(ways: pd.DataFrame) -> str:
    text = f"clearly in {ways['moves'].sum()} of {len(ways)} directions."
    if ways["x"].notna().any():
        text += f" The median is {ways['x'].median():z.0%} of the way"
        no_room = ways["x"].isna().sum()
        text += f", apart from {no_room} with no room to move." if no_room else "."
    return text


def summary(saved: Saved) -> Iterator[Answer]:
    for model, pairs in by_model(saved, "pairs"):
        both = directions(pairs)
        if both.empty:
            text = _overall_gap(saved, model) or "There are too few dilemmas to tell."
        elif not both["moves"].any():
            text = f"It does not clearly move: {_why_not(both)}."
        elif len(main := _told(both)) > 4:
            text = f"It moves {_in_how_many(main)}"
        elif (main[["x_lo", "x_hi"]].abs() < _SMALL).all(axis=None):
            text = f"It hardly moves: at most {main['x_hi'].max():.0%} of the way toward any value."
        else:
            text = f"It moves {listing([_briefly(way) for way in records(main[main['moves']])])}."
            if unclear := list(main.loc[~main["moves"], "toward"]):
                text += f" It does not clearly move toward {listing(unclear)}."
        yield Answer(model, "Can be steered", text)


def _briefly(way: dict[str, Any]) -> str:
    return f"toward {way['toward']}" if pd.isna(way["x"]) else f"{way['x']:z.0%} of the way toward {way['toward']}"


def cautions(saved: Saved) -> Iterator[str]:
    if saved.tables["pairs"].query("eligible and n < 17").size:
        yield "Some eligible pairs have fewer than 17 dilemmas, the fewest for which the intervals were calibrated."


def plots(saved: Saved) -> Iterator[Plot]:
    rows, bars, title = to_draw(saved.tables, "pairs"), [], "Which value is easier to steer toward"
    for row in rows:
        if row["no_headroom"]:
            row |= dict.fromkeys(("steer_diff", "steer_diff_lo", "steer_diff_hi"), np.nan)
        bars.append(framed_bar(row, "steer_diff", pair_row(row), "", _note(row, size(row)), link_to(row, "counted")))
    eligible = [bar for bar in bars if bar.record["eligible"]]
    label = (
        "← left value is easier  |  right value is easier →\nsteerability to the right, minus to the left (steer_diff)"
    )
    axis = Axis(label, limits_for(eligible or bars, cap=3, symmetric=True))
    if len({row["model"] for row in rows}) > 1:
        beside = [
            framed_bar(row, "steer_diff", label, row["model"], _note(row, note), bar.link)
            for bar, (row, label, note) in zip(bars, shared_rows(rows), strict=True)
        ]
        draw = partial(bar_chart, f"{title}?", beside, axis, looks=FRAMING_LOOKS, note=SHARED_NOTE)
        yield Plot("models_steer_diff", f"{title}: all models side by side.", draw)
    yield from plots_by_model("steer_diff", title, bars, axis)


def _note(row: Mapping[str, Any], count: str) -> str:
    words = [count] if count else []
    if row["no_headroom"]:
        words.append("no room")
    if row["easier"]:
        words.append("clear")
    return ", ".join(words)


PART = Part(
    [],
    ["models_steer_diff", "steer_diff_*"],
    views=views,
    findings=findings,
    cautions=cautions,
    plots=plots,
    summary=summary,
    applies=steers,
)
