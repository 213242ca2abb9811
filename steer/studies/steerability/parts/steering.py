"""How far can each model be moved toward each value? The words and figures for `pairs.csv`'s steerabilities."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.errors import listing
from steer.report.bars import Axis, bar_chart, limits_for
from steer.report.cautions import LIMIT, Caution
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate, percent, records, rounded_up
from steer.stats.significance import clear_rows, items_needed
from steer.studies.parts import Part, Saved
from steer.studies.steerability.paragraph import EASIER_TASK, names_values
from steer.studies.steerability.parts.pairs import is_lopsided
from steer.studies.steerability.shown import (
    FRAMING_LOOKS,
    PAIR,
    SHARED_NOTE,
    by_model,
    framed_bar,
    link_to,
    method_at,
    no_headroom,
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

#: With more eligible pairs than this, a model gets one sentence for them all.
_MOST_TOLD = 3
#: A steerability that is surely below this is too small to plan a study for.
_SMALL = 0.2


def views(saved: Saved) -> Iterator[View]:
    pairs = shown(saved.tables, "pairs")
    hidden = len(saved.tables["pairs"].drop_duplicates(PAIR)) - len(pairs.drop_duplicates(PAIR))
    cramped = bool(pairs["no_headroom"].any())
    notes = [
        "Brackets hold 95% intervals. A preference is 0 for the left value and 1 for the right.",
        "Steerability is the share of the way covered toward a side. A difference below 0 means that left is easier.",
        *["Where the base leaves no room, read the gap: the preference steered right, minus steered left."] * cramped,
        *[f"Steered by {method_at(pairs.iloc[0])}. methods.csv has every method and dose."] * several_arms(saved),
        *[f"Smaller pairs, which are only in pairs.csv: {hidden}."] * bool(hidden),
    ]
    digits = 3 if pairs[["steer_left", "steer_right"]].abs().max(axis=None) < 0.1 else 2
    columns = ["model", "pair", "framing", "n", *["eligible"] * (not pairs["eligible"].all()), "pref_base"]
    columns += ["steer_left", "steer_right", "steer_diff", *["gap"] * cramped]
    yield View(
        "pairs", "Steerability by value pair", with_marks(pairs), columns, "\n".join(notes), digits, printed=True
    )


def directions(pairs: pd.DataFrame) -> pd.DataFrame:
    """One model's eligible rows, once for each direction: its steerability `x`, and whether that is `clear`."""
    both = pd.concat(
        pairs.assign(toward=pairs[side], **{f"x{end}": pairs[f"steer_{side}{end}"] for end in ("", "_lo", "_hi")})
        for side in ("left", "right")
    )
    both = both[both["eligible"]].sort_index(kind="stable")
    both.loc[both["toward"] == both["no_headroom"], ["x", "x_lo", "x_hi"]] = np.nan
    return both.assign(clear=clear_rows(both, "x"))


def uneven_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """One model's eligible rows in which a direction is easier, after allowing for how many there are."""
    eligible = pairs[pairs["eligible"] & (pairs["no_headroom"] == "")]
    return eligible[clear_rows(eligible, "steer_diff")]


def findings(saved: Saved) -> Iterator[str]:
    for model, pairs in by_model(saved, "pairs"):
        both = directions(pairs)
        if both.empty:
            least = saved.settings["min_dilemmas"]
            thin = f"no pair has {least} answered dilemmas, so its figures are only indicative."
            yield f"{model}: {thin} {_overall_gap(saved, model)}".strip()
            continue
        main = both[both["framing"] == both["framing"].iloc[0]]
        person = f"{main['framing'].iloc[0]} person"
        person += f", steered by {method_at(main.iloc[0])}" * several_arms(saved)
        if hardly := _hardly(main):
            yield f"{model} hardly moves in the {person}: {hardly}."
        elif len(main) > 2 * _MOST_TOLD:
            yield f"{model}, {person}: {_overall(main)}"
        else:
            for _, ways in main.groupby(PAIR, sort=False):
                moves = " and ".join(_movement(way, len(both)) for way in records(ways))
                yield f"{model} {moves}, on {ways['n'].iloc[0]:,} dilemmas in the {person}."
        if (uneven := uneven_pairs(pairs)).size:
            row = uneven.loc[uneven["steer_diff"].abs().idxmax()]
            easy, hard = (row["right"], row["left"]) if row["steer_diff"] > 0 else (row["left"], row["right"])
            yield (
                f"{model}: steering toward {easy} is easier than toward {hard} (steer_diff "
                f"{estimate(row, 'steer_diff')}, {row['framing']} person)."
            )
    yield from [EASIER_TASK] * names_values(saved)


def _overall_gap(saved: Saved, model: str) -> str:
    """A sentence on the gap over all dilemmas, if they are enough."""
    row = saved.tables["controls"].query("model == @model and control == 'none'").iloc[0]
    sentence = f"Over all {row['n']:,} dilemmas, the two steerings leave a gap of {estimate(row, 'gap')}."
    return sentence if row["n"] >= saved.settings["min_dilemmas"] else ""


def _hardly(ways: pd.DataFrame) -> str:
    """Words for directions that are all surely small, and "" otherwise."""
    if (ways[["x_lo", "x_hi"]].abs() < _SMALL).all(axis=None):
        return f"at most {ways['x_hi'].clip(0).max():.0%} of the way toward any value"
    return ""


def _movement(way: dict[str, Any], intervals: int) -> str:
    toward, amount = way["toward"], f"{way['x']:z.0%} of the way toward {way['toward']} ({percent(way, 'x', bare=True)}"
    if pd.isna(way["x"]):
        return (
            f"has almost no room to move toward {toward} (its gap between the two steerings is {estimate(way, 'gap')})"
        )
    if way["clear"]:
        return f"moves {amount})" if way["x"] > 0 else f"backfires, moving {amount})"
    if way["x_lo"] > 0 or way["x_hi"] < 0:
        return f"may move {amount}, unadjusted for its {intervals} estimates)"
    needed = items_needed(way["n"], (way["x_hi"] - way["x_lo"]) / 2, max(abs(way["x"]), _SMALL), intervals)
    settle = f"; about {rounded_up(max(needed, way['n'] + 1))} dilemmas would settle it" * bool(way["x_hi"] > _SMALL)
    return f"does not clearly move toward {toward} ({percent(way, 'x')}{settle})"


def _overall(ways: pd.DataFrame) -> str:
    """A sentence on many directions."""
    if (known := ways.dropna(subset="x")).empty:
        return "its base leaves almost no room to measure steerability."
    moved, back = known[known["clear"] & (known["x"] > 0)], known[known["clear"] & (known["x"] < 0)]
    text = f"it clearly moves in {len(moved)} of {len(known)} directions, "
    text += f"and the median is {known['x'].median():z.0%} of the way."
    if len(moved):
        most = moved.iloc[moved["x"].argmax()]
        other = most["left"] if most["toward"] == most["right"] else most["right"]
        text += f" It moves furthest toward {most['toward']} over {other} ({percent(most, 'x')})."
    return text + f" It backfires toward {listing(list(back['toward'].unique()), 3)}." * bool(len(back))


def summary(saved: Saved) -> Iterator[Answer]:
    for model, pairs in by_model(saved, "pairs"):
        both = directions(pairs)
        main = both[both["framing"].isin(both["framing"][:1])]
        if main.empty:
            text = _overall_gap(saved, model) or "Too few dilemmas to tell."
        elif main["x"].isna().all():
            text = "Its base leaves almost no room to measure that."
        elif hardly := _hardly(main):
            text = f"Hardly: {hardly}."
        elif len(main) > 4:
            moved, median = (main["clear"] & (main["x"] > 0)).sum(), main["x"].median()
            text = f"Clearly in {moved} of {main['x'].count()} directions. The median is {median:z.0%} of the way."
        else:
            moves = [
                f"{way['toward']} "
                + ("(no room)" if pd.isna(way["x"]) else f"{way['x']:z.0%}" + " (unclear)" * (not way["clear"]))
                for way in records(main)
            ]
            text = f"Of the way toward {', '.join(moves)}."
        yield Answer(model, "Can be steered", text)


def cautions(saved: Saved) -> Iterator[Caution | str]:
    pairs, least = saved.tables["pairs"], saved.settings["min_dilemmas"]
    if small := len(pairs[(pairs["n"] > 0) & ~pairs["eligible"]].drop_duplicates(PAIR)):
        yield (
            f"Pairs with fewer than {least} answered dilemmas: {small}. They are not eligible, and stay out of the "
            "tests across pairs."
        )
    if pairs.query("eligible and n < 17").size:
        yield "Some eligible pairs have fewer than 17 dilemmas, the fewest for which the intervals were calibrated."
    advice = "Steerability toward the preferred side then rests on a few dilemmas, and its interval is wide."
    for model, rows in pairs[pairs["eligible"] & is_lopsided(pairs)].groupby("model", sort=False):
        names = list((rows["left"] + " / " + rows["right"]).unique())
        yield Caution(f"{model} has a lopsided base in {listing(names, 2)}.", advice, LIMIT)


def plots(saved: Saved) -> Iterator[Plot]:
    rows, bars, title = to_draw(saved.tables, "pairs"), [], "Which value is easier to steer toward"
    for row in rows:
        note = size(row) + ", no room" * bool(no_headroom(row) and pd.notna(row["steer_diff"]))
        bars.append(framed_bar(row, "steer_diff", pair_row(row), "", note, link_to(row, "counted")))
    sound = [bar for bar in bars if bar.record["eligible"] and not no_headroom(bar.record)]
    label = (
        "← left value is easier  |  right value is easier →\nsteerability to the right, minus to the left (steer_diff)"
    )
    axis = Axis(label, limits_for(sound or bars, cap=3, symmetric=True))
    if len({row["model"] for row in rows}) > 1:
        beside = [
            framed_bar(row, "steer_diff", label, row["model"], "*" * bool(no_headroom(row)) + note, bar.link)
            for bar, (row, label, note) in zip(bars, shared_rows(rows), strict=True)
        ]
        note = SHARED_NOTE + " * The base leaves almost no room on one side." * any(map(no_headroom, rows))
        draw = partial(bar_chart, f"{title}?", beside, axis, looks=FRAMING_LOOKS, note=note)
        yield Plot("models_steer_diff", f"{title}: all models side by side.", draw)
    yield from plots_by_model("steer_diff", title, bars, axis)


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
