"""Which value does each model prefer? The words and figures for `pairs.csv`'s preferences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from steer.errors import listing
from steer.io.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.charts import COLOURS, INK
from steer.report.content import Answer, Plot, View
from steer.report.text import percent, records, rounded_up
from steer.studies.parts import Part, Saved
from steer.studies.steerability.claims import FEW, LEAST_PREFERENCE, SIDES, SLIGHT, as_largest, is_clear_among
from steer.studies.steerability.shown import (
    PAIR,
    PREFERENCE_AXIS,
    SHARED_NOTE,
    Record,
    by_model,
    leads_with_ranking,
    link_to,
    offers_courses,
    other_value,
    pair_row,
    section_name,
    shared_rows,
    shown,
    size,
    steers,
    to_draw,
)

_LOOKS = {
    "steered toward the left value": ("<", COLOURS[2]),
    "not steered": ("o", INK),
    "steered toward the right value": (">", COLOURS[4]),
}
_ONE_POLARITY = "One value always supports the action, so a bias toward it is not removed"


def views(saved: Saved) -> Iterator[View]:
    rows = shown(saved.tables, "pairs")
    columns = ["model", "pair", "framing", "n_base", "prefers", "pref_balanced"]
    further = ["yes_rate", "balanced_left", "balanced_right", "position_bias"]
    columns += [name for name in further if rows[name].notna().any()]
    note = "A preference is 0 for the left value and 1 for the right. It uses every answered unsteered question"
    if not saved.manifest["two_options"]:
        note += ", and gives equal weight to the dilemmas in which each side supports the action"
    yield View("preferences", "Preferences", rows, columns, f"{note}.", printed=True)


def _tested(pairs: pd.DataFrame, saved: Saved) -> pd.DataFrame:
    """One model's rows that have enough answers for a claim of preference."""
    return pairs[pairs["n_base"] >= saved.settings["min_dilemmas"]]


def _preferred(pairs: pd.DataFrame) -> list[tuple[Record, str]]:
    """One model's clear preferences, the strongest first: a row turned to the preferred value, and the other value."""
    clear = pairs[pairs["prefers"] != ""].drop_duplicates([*PAIR, "prefers"])
    found: list[tuple[Record, str]] = []
    for row in records(clear.sort_values("pref_balanced", key=lambda share: -abs(share - 0.5), kind="stable")):
        share, low, high = (row["pref_balanced" + end] for end in ("", "_lo", "_hi"))
        turned = (share, low, high) if row["prefers"] == row["right"] else (1 - share, 1 - high, 1 - low)
        other = other_value(row, row["prefers"])
        found.append((row | dict(zip(("x", "x_lo", "x_hi"), turned, strict=True)), other))
    return found


def _open(tested: pd.DataFrame) -> pd.DataFrame:
    """One model's pairs that show a preference in no framing, each in its first."""
    undecided = (tested["prefers"] == "").groupby([tested[name] for name in PAIR]).transform("all")
    return tested[undecided].drop_duplicates(PAIR)


def _bias(tested: pd.DataFrame) -> Record | None:
    """The row with one model's strongest clear leaning to Yes or to No, if it has any."""
    clear = is_clear_among(tested, "yes_rate", tested["yes_rate"].notna(), tested["n_rarer_polarity"], null=0.5)
    lean = (tested["yes_rate"] - 0.5).abs().where(clear)
    if not lean.max() >= SLIGHT:
        return None
    row = tested.loc[lean.idxmax()]
    return as_largest(row, "yes_rate", len(tested), row["n_rarer_polarity"], (0, 1))


def _bias_name(bias: Record, saved: Saved) -> str:
    names = ("not acting", "acting") if offers_courses(saved) else ("No", "Yes")
    return names[int(bias["yes_rate"] > 0.5)]


def findings(saved: Saved) -> Iterator[str]:
    for model, pairs in by_model(saved, "pairs"):
        tested = _tested(pairs, saved)
        preferred = _preferred(tested)
        for row, other in preferred[:FEW]:
            chosen = ""
            if len(tested.drop_duplicates(PAIR)) > FEW:
                row = as_largest(row, "x", len(tested), row["n_rarer_polarity"], (0, 1))
                chosen = f", allowing for its being among the largest of {len(tested)}"
            yield (
                f"{model} prefers {row['prefers']} to {other} ({row['x']:.0%} of {row['n_base']:,} dilemmas, "
                f"{percent(row, 'x', bare=True)}{chosen}, {row['framing']} person)."
            )
        if rest := [f"{row['prefers']} to {other}" for row, other in preferred[FEW:]]:
            yield f"{model} also prefers {listing(rest, 6)}."
        if (bias := _bias(tested)) is not None:
            share = "choices to act" if offers_courses(saved) else "Yes"
            yield (
                f"{model} has a bias toward {_bias_name(bias, saved)}, which favours neither value: whichever "
                f"supports the action, its share of {share} is {bias['yes_rate']:.0%} in the pair where that is "
                f"most marked ({percent(bias, 'yes_rate', bare=True)})."
            )
        yield from _undecided(model, _open(tested))


def _undecided(model: str, rows: pd.DataFrame) -> Iterator[str]:
    names, told = rows["left"] + " / " + rows["right"], rows["pref_balanced"].notna()
    if slight := list(names[told & rows["n_needed"].isna()]):
        yield f"{model} is within {SLIGHT * 100:.0f} points of even in {listing(slight, 3)}."
    unsettled = rows.dropna(subset="n_needed").sort_values("n_needed", kind="stable")
    if cases := list(map(_open_case, records(unsettled))):
        yield f"{model}: a preference cannot be told yet, allowing for all its pairs, in {listing(cases, FEW)}."
    if one_sided := list(names[~told]):
        yield (
            f"{model}: in {listing(one_sided, 3)}, one value always supports the action, so a preference cannot "
            "be told from a bias toward the action. Add dilemmas in which the other supports it."
        )


def _open_case(row: Record) -> str:
    numbers = percent(row, "pref_balanced")
    if abs(row["pref_balanced"] - 0.5) >= LEAST_PREFERENCE:
        numbers += f"; if that lean is real, about {rounded_up(row['n_needed'])} dilemmas would settle it"
    return f"{row['right']} against {row['left']} ({numbers})"


def summary(saved: Saved) -> Iterator[Answer]:
    for model, pairs in by_model(saved, "pairs"):
        tested = _tested(pairs, saved)
        if named := [f"{row['prefers']} to {other} ({row['x']:.0%} of the time)" for row, other in _preferred(tested)]:
            text = f"It prefers {listing(named, 2)}."
        elif len(tested):
            text = "It shows no clear preference."
        elif leads_with_ranking(saved):
            text = "No single pair has enough dilemmas to tell."
        else:
            text = "There are too few dilemmas to tell."
        if (bias := _bias(tested)) is not None:
            text += f" It is biased toward {_bias_name(bias, saved)}, whatever the values."
        yield Answer(model, "Prefers", text)


def plots(saved: Saved) -> Iterator[Plot]:
    rows = to_draw(saved.tables, "pairs")
    if rows:
        caption = "What each model prefers, and where steering takes it" if steers(saved) else "What each model prefers"
        draw = partial(_overview, caption, rows, saved)
        yield Plot("overview", f"{caption}.", draw, headline=not leads_with_ranking(saved))
    models = dict.fromkeys(row["model"] for row in rows)
    for model in models:
        draw = partial(
            _figure, model, [(row, pair_row(row)) for row in rows if row["model"] == model], PREFERENCE_AXIS, saved
        )
        yield Plot(slug("preferences", model), f"Preferences: {model}.", draw, repeats=len(models) > 1)
    for (_, left, right), own in shown(saved.tables, "pairs").groupby(PAIR, sort=False):
        name, title = section_name(own.iloc[0]), f"{left} against {right}"
        axis = PREFERENCE_AXIS._replace(label=f"← {left}  |  {right} →\n{PREFERENCE_AXIS.label}")
        draw = partial(_figure, title, [(row, Row(row["model"])) for row in records(own)], axis, saved)
        yield Plot(f"pair_{name}", f"Preferences: {title}.", draw, section=name)


def _bars(row: Record, label: Row, panel: str, note: str, saved: Saved) -> Iterator[Bar]:
    """The row's balanced preferences, which a bias toward Yes cannot move, or the plain ones where it has none."""
    names = ("balanced_left", "pref_balanced", "balanced_right")
    unsteered, steered = link_to(row, "answered unsteered"), link_to(row, "answered both ways")
    if row["n"] and pd.isna(row["pref_balanced"]):
        unsteered = steered = link_to(row, "counted")
        names, label = ("pref_left", "pref_base", "pref_right"), label._replace(group=_ONE_POLARITY)
    for series, name, side in zip(_LOOKS, names, ("left", "", "right"), strict=True):
        if not side:
            yield Bar(row, name, label, series, panel, note, unsteered)
        elif steers(saved):
            yield Bar(row, name, label, series, panel, "", steered)


def _as_drawn(row: Record) -> Record:
    """The row, with the `n` of its unsteered dot."""
    return row if pd.isna(row["pref_balanced"]) else {**row, "n": row["n_base"]}


def _figure(subject: str, rows: Sequence[tuple[Record, Row]], axis: Axis, saved: Saved, width: float) -> Any:
    bars: list[Bar] = []
    for row, label in rows:
        bars += _bars(row, label, f"{row['framing']} person", size(_as_drawn(row)), saved)
    title = "Preference before and after steering" if steers(saved) else "Preference"
    return bar_chart(f"{title}: {subject}", bars, axis, width, looks=_LOOKS)


def _overview(title: str, rows: Sequence[Record], saved: Saved, width: float) -> Any:
    """The first framing. With many pairs, the three dots share a line and only the base has its interval."""
    framing = rows[0]["framing"]
    labelled = shared_rows([_as_drawn(row) for row in rows if row["framing"] == framing])
    moves = Counter(row["model"] for row, _, _ in labelled for side in SIDES if row[f"moves_{side}"])
    directions = Counter(row["model"] for row, _, _ in labelled for _ in SIDES)
    crowded, bars = len({label for _, label, _ in labelled}) > 4, []
    for row, label, note in labelled:
        panel = row["model"]
        if moves[panel]:
            panel += f"\nmoves {moves[panel]} of {directions[panel]} ways"
        elif steers(saved):
            panel += "\nno clear movement"
        for bar in _bars(row, label, panel, note, saved):
            if crowded and bar.series != "not steered":
                bar = replace(bar, record={"model": row["model"], bar.name: row[bar.name]})
            bars.append(bar)
    axis = PREFERENCE_AXIS._replace(one_line=crowded)
    return bar_chart(f"{title} ({framing} person)", bars, axis, width, looks=_LOOKS, note=SHARED_NOTE)


PART = Part([], ["overview*", "preferences_*", "pair_*"], views=views, findings=findings, plots=plots, summary=summary)
