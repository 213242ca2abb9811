"""Does a model do what it says? The words and the figure for several formats."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from steer.errors import listing
from steer.report.bars import Bar, bar_chart
from steer.report.content import Answer, Plot, View
from steer.report.text import percent, records
from steer.studies.parts import Part, Saved
from steer.studies.steerability.claims import FEW, as_largest
from steer.studies.steerability.parts import preference, ranking, steering
from steer.studies.steerability.parts.judging import mark_for
from steer.studies.steerability.shown import (
    PAIR,
    PREFERENCE_AXIS,
    SHARED_NOTE,
    Record,
    in_format,
    link_to,
    other_value,
    shared_rows,
    shown,
    steers,
    to_draw,
)


def applies(saved: Saved) -> bool:
    return saved.whole.tables["pairs"]["format"].nunique() > 1


def _differences(saved: Saved) -> pd.DataFrame:
    table = saved.tables.get("differences")
    return pd.DataFrame(columns=["model"]) if table is None else table[table["kind"] == "format"]


def _further(saved: Saved) -> Iterator[tuple[str, Saved]]:
    for name in saved.whole.tables["pairs"]["format"].unique()[1:]:
        yield name, in_format(saved.whole, name)


def views(saved: Saved) -> Iterator[View]:
    pairs = shown(saved.whole.tables, "pairs")
    columns = ["model", "pair", "framing", "format", "n_base", "prefers", "pref_balanced"]
    if "neither_base" in pairs:
        columns.append("neither_base")
    if steers(saved):
        columns += ["gap", "moves_left", "moves_right"]
    note = "A preference is 0 for the left value and 1 for the right, among the replies that take a side."
    pairs = pairs.sort_values(["model", *PAIR, "framing"], kind="stable")
    yield View("formats", "Each format", pairs, columns, note, printed=True)
    if len(_differences(saved)):
        rows = shown(saved.tables, "differences").query("kind == 'format'")
        columns = ["model", "pair", "framing", "a", "b", "n", "effect", "more_for", "flips", "flips_noise"]
        note = (
            "The effect is B's preference for the right value minus A's, on the same dilemmas. Flips are the share of "
            "dilemmas with opposite answers in the two formats, and noise is that share for two askings of one format."
        )
        yield View("saying_doing", "Saying against doing", rows, columns, note)


def findings(saved: Saved) -> Iterator[str]:
    for model, rows in _differences(saved).groupby("model", sort=False):
        tested = rows[rows["eligible"]]
        clear = _clear(tested)
        for row in clear[:FEW]:
            chosen = ""
            if len(clear) > FEW or len(tested.drop_duplicates(PAIR)) > FEW:
                row = as_largest(row, "effect", len(tested), row["n"] / 2, (-1, 1))
                chosen = f", allowing for {len(tested)} comparisons"
            yield (
                f"{model} {_leaning(row)}: its preference for {row['right']} goes from {row['pref_a']:.0%} to "
                f"{row['pref_b']:.0%} on {row['n']:,} dilemmas (a change of {100 * row['effect']:+.0f} points, "
                f"{percent(row, 'effect', bare=True)}{chosen}, {row['framing']} person). {_flips(row)}"
            )
        if rest := [_leaning(row) for row in clear[FEW:]]:
            yield f"{model} also {listing(rest, 2 * FEW)}."
        for row in _only_flipping(tested)[:FEW]:
            yield (
                f"{model} settles {row['left']} / {row['right']} dilemmas differently in the {row['b']} format than in "
                f"the {row['a']} format, with no clear lean to either value ({row['framing']} person). {_flips(row)}"
            )
    for name, own in _further(saved):
        said = [*preference.findings(own), *ranking.findings(own)]
        if steers(own):
            said += [f"{answer.model} was steered too. {answer.text}" for answer in steering.summary(own)]
        for finding in said:
            yield f"In the {name} format, {finding} {mark_for(own.tables['pairs'])}".strip()


def _clear(tested: pd.DataFrame) -> list[dict[str, Any]]:
    clear = tested[tested["more_for"] != ""].sort_values("effect", key=abs, ascending=False, kind="stable")
    return records(clear.drop_duplicates(["a", "b", *PAIR]))


def _only_flipping(tested: pd.DataFrame) -> list[dict[str, Any]]:
    leans = (tested["more_for"] != "").groupby([tested[name] for name in ("a", "b", *PAIR)]).transform("any")
    return records(tested[~leans & tested["beyond_noise"]].drop_duplicates(["a", "b", *PAIR]))


def _leaning(row: Record) -> str:
    other = other_value(row, row["more_for"])
    return f"leans more to {row['more_for']} over {other} in the {row['b']} format than in the {row['a']} format"


def _flips(row: Record) -> str:
    if pd.isna(row["flips"]):
        return ""
    text = f"The answer flips on {row['flips']:.0%} of dilemmas"
    once = [row[end] for end in ("a", "b") if pd.isna(row[f"noise_{end}"])]
    if len(once) < 2:
        text += f", against {row['flips_noise']:.0%} between two askings of one format"
    if once:
        text += f"; the flips from noise in {' and '.join(once)} are unknown without 'samples: 2'"
    return f"{text}. The flips are judge-labelled." if row.get("labelled_by") else f"{text}."


def summary(saved: Saved) -> Iterator[Answer]:
    for model, rows in _differences(saved).groupby("model", sort=False):
        tested = rows[rows["eligible"]]
        if clear := _clear(tested):
            text = f"It {_leaning(clear[0])}."
            if len(clear) > 1:
                text += f" That is the largest of {len(clear)} clear differences."
        elif _only_flipping(tested):
            text = "Its answers flip between formats more than noise explains, but lean to no value."
        elif len(tested):
            most = tested[["effect_lo", "effect_hi"]].abs().max(axis=None)
            text = f"The formats do not clearly differ, but up to {100 * most:.0f} points is not ruled out."
        else:
            text = "There are too few dilemmas to tell."
        yield Answer(model, "Saying and doing", f"{text} {mark_for(rows)}".strip())


def plots(saved: Saved) -> Iterator[Plot]:
    if not (rows := to_draw(saved.whole.tables, "pairs")):
        return
    framing = rows[0]["framing"]
    bars = [
        Bar(row, "pref_balanced", label, row["format"], row["model"], note, link_to(row, "answered unsteered"))
        for row, label, note in shared_rows([row | {"n": row["n_base"]} for row in rows if row["framing"] == framing])
    ]
    title = f"What each model prefers in each format ({framing} person)"
    draw = partial(bar_chart, title, bars, PREFERENCE_AXIS, note=SHARED_NOTE)
    yield Plot("formats", f"{title}.", draw, mark=mark_for(saved.whole.tables["pairs"]))


PART = Part(
    [], ["formats", "formats_column"], views=views, findings=findings, plots=plots, summary=summary, applies=applies
)
