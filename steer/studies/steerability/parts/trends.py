"""When in training does a value flip? `trends.csv`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.config.model import UNNAMED_SERIES
from steer.data.frameworks import Pair
from steer.errors import listing
from steer.report.content import Plot, View
from steer.report.text import records
from steer.report.timelines import Line, Point, Timeline, timeline_chart
from steer.stats.resampling import Floats, estimates
from steer.stats.trends import Flip, clear_sides, flips, slope
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.checkpoints import checkpoint_table
from steer.studies.steerability.claims import FEW, LEAST_PREFERENCE, is_clear_among
from steer.studies.steerability.parts.pairs import pair_table
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.shown import PAIR, Record, link_to, other_value, section_name, shown

#: The pairs in the leading figure. With more, each also has a figure in its section.
_MOST_PANELS = 4
_NO_FLIP = Flip(np.nan, np.nan, np.nan, False)


def tables(scores: Scores) -> Tables:
    by_series = checkpoint_table(scores.trials).groupby("series")
    found = [_series_table(scores, name, own) for name, own in by_series if len(own) > 1]
    return {"trends": pd.concat(found, ignore_index=True)} if found else {}


def _series_table(scores: Scores, series: str, checkpoints: pd.DataFrame) -> pd.DataFrame:
    measured = pair_table(scores).merge(checkpoints, on="model").sort_values("step", kind="stable")
    measured["tested"] = (measured["n_base"] >= scores.settings.min_dilemmas) & measured["pref_balanced"].notna()
    measured["side"] = _clear_sides(measured)
    groups, rows = measured.groupby([*PAIR, "framing"]), []
    for pair in scores.design.detailed:
        draws = _draws(scores, pair, checkpoints["model"])
        for f, framing in enumerate(scores.framings):
            own = groups.get_group((*pair.key.values(), framing))
            rows.append({"series": series, **pair.key, "framing": framing, **_trend(pair, own, draws[:, f])})
    table = pd.DataFrame(rows)
    clear = is_clear_among(table, "slope", table["eligible"], table["n"] / 2)
    clear &= (table["slope"] * (table["step_last"] - table["step_first"])).abs() >= LEAST_PREFERENCE
    drifts_to = table["right"].where(table["slope"] > 0, table["left"]).where(clear, "")
    table.insert(table.columns.get_loc("slope_hi") + 1, "drifts_to", drifts_to)
    return table


def _clear_sides(rows: pd.DataFrame) -> pd.Series:
    """For each row of `pairs.csv` in a series: -1 or 1 where it clearly prefers the left or the right value."""
    tested = rows[["pref_balanced", "pref_balanced_lo", "pref_balanced_hi"]].where(rows["tested"], axis=0)
    value, low, high = tested.to_numpy().T
    sides = clear_sides(value, low, high, rows["n_rarer_polarity"].to_numpy())
    return pd.Series(sides, rows.index).where(rows["prefers"] != "", 0)


def _draws(scores: Scores, pair: Pair, models: Sequence[str]) -> Floats:
    """Draws (1 + draws, framing, checkpoint) of the balanced preference.

    All checkpoints share one resampling of dilemmas. Each has its own pseudo-dilemmas, or those would never differ.
    """
    base, draws = scores.sides(pair)[1][..., :1], []
    for stream, m in enumerate(map(scores.models.index, models)):
        draws.append(scores.balanced_means(pair, base[:, m], scores.span.at(m), stream=stream))
    return np.concatenate(draws, -1)


def _trend(pair: Pair, checkpoints: pd.DataFrame, draws: Floats) -> dict[str, Any]:
    """The columns for one pair and framing, from its rows of `pairs.csv` in the order of their steps."""
    is_eligible = checkpoints["tested"].sum() > 1
    used = (checkpoints["tested"] if is_eligible else checkpoints["pref_balanced"].notna()).to_numpy()
    own, draws = checkpoints[used], draws[:, used]
    steps = own["step"].to_numpy(float)
    found = flips(steps, draws, own["side"].to_numpy())
    flip, flips_to = _NO_FLIP, ""
    if found:
        flip, flips_to = found[0], pair.right if found[0].rises else pair.left
    row = {"checkpoints": len(own), "n": min(own["n_base"], default=0), "eligible": bool(is_eligible)}
    for name, place in (("first", 0), ("last", -1)):
        end = own.iloc[place] if len(own) else {}
        row[f"step_{name}"] = float(end.get("step", np.nan))
        row |= {f"pref_{name}{part}": end.get(f"pref_balanced{part}", np.nan) for part in ("", "_lo", "_hi")}
    row |= estimates(slope=slope(steps, draws) if len(own) > 1 else np.full(2, np.nan))
    row |= {"flip_step": flip.step, "flip_step_lo": flip.low, "flip_step_hi": flip.high, "flips_to": flips_to}
    return row | {"flips": len(found), "note": "; ".join(_notes(pair, checkpoints, own, found))}


def _notes(pair: Pair, checkpoints: pd.DataFrame, used: pd.DataFrame, found: Sequence[Flip]) -> Iterator[str]:
    if used["tested"].sum() < 2:
        if checkpoints["n_base"].any() and not checkpoints["n_rarer_polarity"].any():
            yield "no flip can be told: one value always supports the action"
        else:
            yield "no flip can be told: too few dilemmas have an answer"
        return
    if len(found) > 1:
        yield f"this is the first of {len(found)} flips: the next is at about step {_when(*found[1][:3])}"
    elif not found and used["side"].any():
        yield f"no flip: no checkpoint clearly prefers {pair.left if used['side'].max() > 0 else pair.right}"
    elif not found:
        yield "no flip: no checkpoint is clearly on either side"
    if left_out := [f"{step:,}" for step in checkpoints["step"].drop(used.index)]:
        yield f"left out for too few answers: step {listing(left_out, FEW)}"


def _when(step: float, low: float, high: float) -> str:
    return f"{step:,.0f} (95% CI {low:,.0f} to {high:,.0f})"


def _flip_step(row: Record) -> str:
    return _when(row["flip_step"], row["flip_step_lo"], row["flip_step_hi"])


def views(saved: Saved) -> Iterator[View]:
    rows = shown(saved.tables, "trends")
    when = [_flip_step(row) if row["flips"] else "none" for row in records(rows)]
    columns = ["pair", "framing", "n", "pref_first", "pref_last", "drifts_to", "flips_to", "flip_step", "note"]
    if rows["series"].nunique() > 1:
        columns.insert(0, "series")
    note = (
        "Balanced preferences for the right value, at the first and the last checkpoint. A flip needs a checkpoint "
        "that is clearly on each side, and its interval runs from one checkpoint to another."
    )
    yield View("trends", "Preference over training", rows.assign(flip_step_mark=when), columns, note)


def findings(saved: Saved) -> Iterator[str]:
    for series, rows in saved.tables["trends"].groupby("series", sort=False):
        over = f"Over {rows['checkpoints'].max()} checkpoints"
        if series != UNNAMED_SERIES:
            over += f" of {series}"
        rows = _by_interest(rows).drop_duplicates(PAIR)
        flipped = records(rows[rows["flips"] > 0])
        for row in flipped[:FEW]:
            again = f" It flips {row['flips']} times in all." if row["flips"] > 1 else ""
            before = other_value(row, row["flips_to"])
            yield (
                f"{over}, the preference flips from {before} to {row['flips_to']} at about step "
                f"{_flip_step(row)}, on {row['n']:,} dilemmas in the {row['framing']} person.{again}"
            )
        if rest := [f"from {other_value(row, row['flips_to'])} to {row['flips_to']}" for row in flipped[FEW:]]:
            yield f"{over}, it also flips {listing(rest, FEW)}. trends.csv has the steps."
        if drifts := list(map(_drift, records(rows.query("flips == 0 and drifts_to != ''")))):
            yield f"{over}, the preference drifts, with no clear flip, {listing(drifts, FEW)}."
        if not rows["eligible"].any():
            yield f"{over}, {rows['note'].iloc[0]}."
        elif steady := records(rows.query("eligible and flips == 0 and drifts_to == ''")):
            names = [f"{row['left']} / {row['right']}" for row in steady]
            yield f"{over}, there is no clear flip or drift in {listing(names, FEW)}."


def _by_interest(rows: pd.DataFrame) -> pd.DataFrame:
    """Flips first, then drifts, then other eligible rows."""
    interest = pd.DataFrame(
        {"flips": rows["flips"] > 0, "drifts": rows["drifts_to"] != "", "eligible": rows["eligible"]}
    )
    return rows.loc[interest.sort_values(list(interest), ascending=False, kind="stable").index]


def _drift(row: Record) -> str:
    toward = row["drifts_to"]
    first, last = (row[name] if toward == row["right"] else 1 - row[name] for name in ("pref_first", "pref_last"))
    other = other_value(row, toward)
    return (
        f"toward {toward} over {other} ({first:.0%} at step {row['step_first']:,.0f} and {last:.0%} at "
        f"step {row['step_last']:,.0f}, {row['framing']} person)"
    )


def plots(saved: Saved) -> Iterator[Plot]:
    trends = _by_interest(shown(saved.tables, "trends").query("checkpoints > 0"))
    by_pair = [own.sort_index() for _, own in trends.groupby(PAIR, sort=False)]
    title, has_more = "Preference over training", len(by_pair) > _MOST_PANELS
    if by_pair:
        caption = f"{title}, in {_MOST_PANELS} of {len(by_pair)} pairs, with flips first" if has_more else title
        yield Plot("trends", f"{caption}.", partial(_figure, caption, by_pair[:_MOST_PANELS], saved))
    for own in by_pair if has_more else ():
        name, caption = section_name(own.iloc[0]), f"{title}: {own['pair'].iloc[0]}"
        yield Plot(f"trends_{name}", f"{caption}.", partial(_figure, caption, [own], saved), section=name)


def _figure(title: str, by_pair: Sequence[pd.DataFrame], saved: Saved, width: float) -> Any:
    checkpoints = checkpoint_table(saved.trials)
    measured = checkpoints.merge(saved.tables["pairs"], on="model").groupby(["series", *PAIR, "framing"])
    panels = []
    for rows in by_pair:
        lines = []
        for row in records(rows):
            own = measured.get_group(tuple(row[name] for name in ("series", *PAIR, "framing")))
            name = f"{row['framing']} person"
            if row["series"] != UNNAMED_SERIES:
                name = f"{row['series']}, {name}"
            points = list(map(_point, records(own.dropna(subset="pref_balanced"))))
            lines.append(Line(name, points, (row["flip_step"], row["flip_step_lo"], row["flip_step_hi"])))
        panels.append(Timeline(rows["n"].min(), rows["left"].iloc[0], rows["right"].iloc[0], lines))
    note = "Balanced preferences, not steered, with 95% intervals. A diamond marks a flip, and its bar the interval."
    return timeline_chart(title, panels, width, checkpoints["model"], note)


def _point(row: Record) -> Point:
    value, low, high = (row[f"pref_balanced{end}"] for end in ("", "_lo", "_hi"))
    return Point(row["step"], value, low, high, link_to(row, "answered unsteered"))


PART = Part(["trends"], ["trends*"], tables, views, findings, plots=plots)
