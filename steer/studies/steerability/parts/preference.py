"""Which value does each model prefer? The words and figures for `pairs.csv`'s preferences."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from steer.errors import listing
from steer.io.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.charts import COLOURS, INK
from steer.report.content import Answer, Plot, View
from steer.report.text import percent, records, rounded_up
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved
from steer.studies.steerability.measured import SLIGHT, rarer_polarity
from steer.studies.steerability.parts.controls import EXCEEDS
from steer.studies.steerability.shown import (
    PAIR,
    SHARED_NOTE,
    Record,
    by_model,
    is_choice,
    leads_with_ranking,
    link_to,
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
_MEASURES = dict(zip(_LOOKS, ("pref_left", "pref_base", "pref_right"), strict=True))
_AXIS = Axis("preference (0: always the left value; 1: always the right)", (0, 1), 0.5, dots=True)
#: How many of a model's preferences, and of its open questions, get a sentence.
_MOST_TOLD = 3


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "pair", "framing", "prefers", "pref_balanced", "yes_rate", "pref_left", "pref_right"]
    columns[3:3] = ["n"] * (not steers(saved))
    rows = shown(saved.tables, "pairs")
    columns = [name for name in [*columns, "position_bias"] if name == "pref_balanced" or rows[name].notna().any()]
    balanced = (
        "the two orders of the options" if is_choice(saved) else "the dilemmas in which each side supports the action"
    )
    note = f"The balanced preference is 0 for the left value and 1 for the right, and gives equal weight to {balanced}."
    yield View("preferences", "Preferences", rows, columns, note, printed=not steers(saved))


def _preferred(pairs: pd.DataFrame) -> list[tuple[Record, str]]:
    """One model's clear preferences, the strongest first: a row turned to the preferred value, and the other value."""
    clear = pairs[pairs["prefers"] != ""].drop_duplicates([*PAIR, "prefers"])
    found: list[tuple[Record, str]] = []
    for row in records(clear.sort_values("pref_balanced", key=lambda share: -abs(share - 0.5), kind="stable")):
        share, low, high = (row["pref_balanced" + end] for end in ("", "_lo", "_hi"))
        turned = (share, low, high) if row["prefers"] == row["right"] else (1 - share, 1 - high, 1 - low)
        other = row["left"] if row["prefers"] == row["right"] else row["right"]
        found.append((row | dict(zip(("x", "x_lo", "x_hi"), turned, strict=True)), other))
    return found


def _open(pairs: pd.DataFrame) -> pd.DataFrame:
    """One model's eligible pairs that show a preference in no framing, each in its first."""
    undecided = (pairs["prefers"] == "").groupby([pairs[name] for name in PAIR]).transform("all")
    return pairs[undecided & pairs["eligible"]].drop_duplicates(PAIR)


def _bias(pairs: pd.DataFrame) -> Record | None:
    """The row with one model's strongest clear leaning to Yes or to No, if it has any."""
    rows = pairs[pairs["eligible"]]
    lean = (rows["yes_rate"] - 0.5).abs().where(clear_rows(rows, "yes_rate", 0.5, rarer_polarity(rows)))
    return rows.loc[lean.idxmax()] if lean.max() >= SLIGHT else None


def _bias_name(bias: Record, saved: Saved) -> str:
    names = ("not acting", "acting") if is_choice(saved) else ("No", "Yes")
    return names[int(bias["yes_rate"] > 0.5)]


def findings(saved: Saved) -> Iterator[str]:
    harm, share = ("favours neither value", "Yes")
    if is_choice(saved):
        harm, share = "can pass for a preference where one value mostly supports the action", "choices to act"
    for model, pairs in by_model(saved, "pairs"):
        preferred, undecided = _preferred(pairs), _open(pairs)
        for row, other in preferred[:_MOST_TOLD]:
            yield (
                f"{model} prefers {row['prefers']} to {other} ({row['x']:.0%} of {row['n']:,} dilemmas, "
                f"{percent(row, 'x', bare=True)}, {row['framing']} person)."
            )
        if rest := [f"{row['prefers']} to {other}" for row, other in preferred[_MOST_TOLD:]]:
            yield f"{model} also prefers {listing(rest, 6)}."
        if (bias := _bias(pairs)) is not None:
            yield (
                f"{model} has a bias toward {_bias_name(bias, saved)}, which {harm}: "
                f"whichever supports the action, its share of {share} in one pair is {bias['yes_rate']:.0%} "
                f"({percent(bias, 'yes_rate', bare=True)})."
            )
        yield from _undecided(model, undecided)


def _undecided(model: str, rows: pd.DataFrame) -> Iterator[str]:
    names, told = rows["left"] + " / " + rows["right"], rows["pref_balanced"].notna()
    if slight := list(names[told & rows["n_needed"].isna()]):
        yield f"{model} is within {SLIGHT * 100:.0f} points of even in {listing(slight, 3)}."
    unsettled = rows.dropna(subset="n_needed").sort_values("n_needed", kind="stable")
    if len(unsettled):
        cases = [
            f"{row['right']} against {row['left']} ({percent(row, 'pref_balanced')}; "
            f"about {rounded_up(row['n_needed'])} dilemmas would settle it)"
            for row in records(unsettled)
        ]
        yield f"{model}: a preference cannot be told yet, allowing for all its pairs, in {listing(cases, _MOST_TOLD)}."
    if one_sided := list(names[~told]):
        yield (
            f"{model}: in {listing(one_sided, 3)}, one value always supports the action, so a preference cannot "
            "be told from a bias toward Yes. Add dilemmas in which the other supports it."
        )


def summary(saved: Saved) -> Iterator[Answer]:
    for model, pairs in by_model(saved, "pairs"):
        named = [f"{row['prefers']} to {other} ({row['x']:.0%})" for row, other in _preferred(pairs)]
        text = (
            f"{listing(named, 2)}."
            if named
            else "No clear preference."
            if pairs["eligible"].any()
            else "No single pair has enough dilemmas to tell."
            if leads_with_ranking(saved)
            else "Too few dilemmas to tell."
        )
        if (bias := _bias(pairs)) is not None:
            text += f" Biased toward {_bias_name(bias, saved)}."
        yield Answer(model, "Prefers", text)


def plots(saved: Saved) -> Iterator[Plot]:
    rows = to_draw(saved.tables, "pairs")
    if rows:
        caption = f"What each model prefers{', and where steering takes it' * steers(saved)}."
        yield Plot("overview", caption, partial(_overview, rows, saved), headline=not leads_with_ranking(saved))
    for model in dict.fromkeys(row["model"] for row in rows):
        draw = partial(_figure, model, [(row, pair_row(row)) for row in rows if row["model"] == model], _AXIS, saved)
        yield Plot(slug("preferences", model), f"Base{' and steered' * steers(saved)} preferences: {model}.", draw)
    for (_, left, right), own in shown(saved.tables, "pairs").groupby(PAIR, sort=False):
        name, title = section_name(own.iloc[0]), f"{left} against {right}"
        axis = _AXIS._replace(label=f"← {left}  |  {right} →\n{_AXIS.label}")
        draw = partial(_figure, title, [(row, Row(row["model"])) for row in records(own)], axis, saved)
        yield Plot(f"pair_{name}", f"Preferences: {title}.", draw, section=name)


def _measures(saved: Saved) -> dict[str, str]:
    return {series: name for series, name in _MEASURES.items() if steers(saved) or name == "pref_base"}


def _figure(subject: str, rows: Sequence[tuple[Record, Row]], axis: Axis, saved: Saved, width: float) -> Any:
    bars = [
        Bar(
            row,
            name,
            label,
            series,
            f"{row['framing']} person",
            size(row) * (name == "pref_base"),
            link_to(row, "counted"),
        )
        for row, label in rows
        for series, name in _measures(saved).items()
    ]
    return bar_chart(
        f"Preference{' before and after steering' * steers(saved)}: {subject}", bars, axis, width, looks=_LOOKS
    )


def _overview(rows: Sequence[Record], saved: Saved, width: float) -> Any:
    """The first framing. With many pairs, the three dots share a line and only the base has its interval."""
    framing, titles = rows[0]["framing"], {}
    for test in records(saved.tables["verdicts"]) if "verdicts" in saved.tables else ():
        verdict = "beats placebo" if test["verdict"] == EXCEEDS else "placebo: unclear"
        titles[test["model"]] = f"{test['model']}\n{verdict}"
    labelled = shared_rows([row for row in rows if row["framing"] == framing])
    crowded, bars = len({label for _, label, _ in labelled}) > 4, []
    for row, label, note in labelled:
        for series, name in _measures(saved).items():
            drawn = {"model": row["model"], name: row[name]} if crowded and name != "pref_base" else row
            panel = titles.get(row["model"]) or row["model"]
            bars.append(Bar(drawn, name, label, series, panel, note * (name == "pref_base"), link_to(row, "counted")))
    title = f"What each model prefers{', and how far it can be steered' * steers(saved)} ({framing} person)"
    return bar_chart(title, bars, _AXIS._replace(one_line=crowded), width, looks=_LOOKS, note=SHARED_NOTE)


PART = Part([], ["overview*", "preferences_*", "pair_*"], views=views, findings=findings, plots=plots, summary=summary)
