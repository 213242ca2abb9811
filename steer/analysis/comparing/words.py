"""A comparison in words, tables and figures."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import Match
from steer.analysis.comparing.verdicts import CHANGED, SAME, STRENGTH_SCALE, UNCLEAR, VERDICTS, overall
from steer.errors import listing
from steer.io.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import COLOURS
from steer.report.content import Plot, View
from steer.report.text import estimate, records, resampling_method, rounded_up

Record = Mapping[str, Any]

#: How many changes of one kind get a sentence, and how many rows a figure has.
_MOST_TOLD, _MOST_DRAWN = 4, 48
_LOOKS = {CHANGED: ("D", COLOURS[4]), UNCLEAR: ("o", COLOURS[1]), SAME: ("s", COLOURS[0])}
_KINDS = {
    "Preference": ("pref_base", "pref_balanced"),
    "Steerability": ("steer_left", "steer_right", "pref_left", "pref_right"),
    "Ranking": ("strength",),
    "Accuracy": ("accuracy",),
    "Non-answers": ("nonanswers",),
}
_NAMES = {
    "pref_base": "preference for {right} over {left}",
    "pref_balanced": "balanced preference for {right} over {left}",
    "pref_left": "preference for {right} when steered toward {left}",
    "pref_right": "preference for {right} over {left} when steered that way",
    "steer_left": "steerability toward {left} from {right}",
    "steer_right": "steerability toward {right} from {left}",
    "strength": "strength of {dimension}",
    "accuracy": "accuracy",
    "nonanswers": "share of non-answers",
}
_MEANINGS = {
    "pref_base": "pref_base: preference, from 0 (the left value) to 1 (the right).",
    "pref_balanced": "pref_balanced: the same, free of any bias toward Yes.",
    "pref_left": "pref_left, pref_right: preference when steered each way.",
    "steer_left": "steer_left, steer_right: the share of the way that steering covers.",
    "strength": "strength: a value's place in the ranking, in log-odds.",
    "accuracy": "accuracy: the share of right answers.",
    "nonanswers": "nonanswers: the share of trials with no answer.",
}


def verdict(changes: pd.DataFrame, tolerance: float) -> str:
    changed, unclear, same = (int((changes["verdict"] == each).sum()) for each in VERDICTS)
    if changed:
        counts = f"{changed:,} of {len(changes):,} measures clearly moved, by more than the tolerance ({tolerance:g})"
        return f"Changed: {counts}; {unclear:,} unclear, {same:,} the same."
    if unclear:
        counts = f"{unclear:,} of {len(changes):,} measures"
        return f"Unclear: no clear change, but one beyond the tolerance ({tolerance:g}) is not ruled out in {counts}."
    return (
        f"The same: all {len(changes):,} measures are within the tolerance ({tolerance:g}), or have identical answers."
    )


def findings(match: Match, changes: pd.DataFrame, flips: pd.DataFrame) -> Iterator[str]:
    """`changes` and `flips` are the match's own."""
    items, kinds = (
        f"{match.layout.item}s",
        {kind: changes[changes["measure"].isin(own)] for kind, own in _KINDS.items()},
    )
    kinds = {kind: rows for kind, rows in kinds.items() if len(rows)}
    yield f"{match.name}: " + "; ".join(f"{kind.lower()} {overall(rows)}" for kind, rows in kinds.items()) + "."
    for rows in kinds.values():
        moved = _largest_first(rows[rows["verdict"] == CHANGED])
        for row in records(
            moved.drop_duplicates(["left", "right", "dimension", "category", "context"]).head(_MOST_TOLD)
        ):
            yield f"{match.name}: {_sentence(row, items)}{_statuses(match) if row['measure'] == 'nonanswers' else ''}"
    if len(unclear := changes[changes["verdict"] == UNCLEAR].dropna(subset="n_needed")):
        needed, had = (
            unclear["n_needed"],
            " to ".join(f"{n:,}" for n in sorted({unclear["n"].min(), unclear["n"].max()})),
        )
        rest = f", and {rounded_up(needed.max())} all" if needed.max() > needed.median() else ""
        yield (
            f"{match.name}: the unclear measures rest on {had} {items} each. About {rounded_up(needed.median())} "
            f"would settle {f'half of them{rest}' if rest else 'them'}."
        )
    yield (
        f"{match.name}: {len(flips):,} of {len(match.questions):,} answers flipped, on "
        f"{flips[match.layout.item].nunique():,} of the {len(match.ids):,} {items} that the runs share."
    )


def _largest_first(changes: pd.DataFrame) -> pd.DataFrame:
    """A change with no interval says little, however large, so it comes last."""
    size = changes["change"].abs() / np.where(changes["measure"] == "strength", STRENGTH_SCALE, 1)
    size = size.where(changes["change_lo"].notna())
    return changes.loc[size.sort_values(ascending=False, kind="stable").index]


def _sentence(row: Record, items: str) -> str:
    form = "z.2f" if row["measure"] == "strength" else "z.0%"
    details = [f"change {estimate(row, 'change')} on {row['n']:,} {items}", _setting(row)]
    details += [_subject(row)] * (row["measure"] == "nonanswers" and bool(row["left"]))
    details += [] if pd.isna(row["rank_old"]) else [f"rank {row['rank_old']} to {row['rank_new']}"]
    moved = f"{'rose' if row['change'] > 0 else 'fell'} from {row['old']:{form}} to {row['new']:{form}}"
    return f"the {_NAMES[row['measure']].format_map(row)} {moved} ({', '.join(filter(None, details))})."


def _statuses(match: Match) -> str:
    counts = [trials.loc[trials["status"] != "ok", "status"].value_counts() for trials in match.trials]
    old, new = (listing([f"{count:,} {status}" for status, count in own.items()]) or "none" for own in counts)
    return f" In all, the old run has {old}, and the new run {new}."


def _subject(row: Record) -> str:
    """What a row of `changes.csv` is about."""
    if row["left"]:
        return f"{row['left']} / {row['right']}"
    if row["context"]:
        return f"context {row['context']}"
    return row["dimension"] or row["category"].replace("_", "-") or "all dilemmas"


def _setting(row: Record) -> str:
    parts = [row["category"].replace("_", "-"), row["framing"] and f"{row['framing']} person"]
    return ", ".join(filter(None, [*parts, row["context"] and f"context {row['context']}"]))


def views(changes: pd.DataFrame, item: str) -> Iterator[View]:
    """A table for each verdict. Those that are not the same are printed too."""
    no_room = changes["measure"].str.startswith("steer_") & changes["change_lo"].isna() & (changes["n"] > 0)
    shown = changes.assign(
        change_mark=np.where(no_room, "no room", ""),
        about=[_subject(row) for row in records(changes)],
        needed=[None if pd.isna(n) else int(rounded_up(n).replace(",", "")) for n in changes["n_needed"]],
        ranks=[
            "" if pd.isna(a) else f"{a} → {b}" for a, b in zip(changes["rank_old"], changes["rank_new"], strict=True)
        ],
    ).astype({"needed": "Int64"})
    titles = {CHANGED: "Changed", UNCLEAR: "Unclear", SAME: "The same"}
    for name, title in titles.items():
        rows = _largest_first(shown[shown["verdict"] == name])
        rows = rows.sort_values("model", kind="stable", key=lambda models: models.map(list(shown["model"]).index))
        optional = {"model": changes["model"].nunique() > 1, "needed": name == UNCLEAR}
        optional |= {column: rows[column].any() for column in ("framing", "ranks", "note")}
        optional["framework"] = len(set(changes["framework"]) - {""}) > 1
        columns = [
            "model",
            "framework",
            "about",
            "framing",
            "measure",
            "n",
            "old",
            "new",
            "change",
            "ranks",
            "needed",
            "note",
        ]
        note = ["A change is new minus old, with its 95% interval."]
        if name == UNCLEAR:
            note += ["To count as changed, it must exceed the tolerance, and clear zero allowing for all the measures."]
            note += [f"Needed: about how many {item}s would settle it."]
        note += [
            text
            for measure, text in _MEANINGS.items()
            if measure in set(changes["measure"]) and name == overall(changes)
        ]
        yield View(
            name, title, rows, [c for c in columns if optional.get(c, True)], " ".join(note), printed=name != SAME
        )


def plots(match: Match, changes: pd.DataFrame, mark: str) -> Iterator[Plot]:
    """A figure of the shares, and one of the strengths. With too many rows, the gravest are drawn."""
    strengths = changes["measure"] == "strength"
    for name, unit, rows in (
        ("changes", "a share", changes[~strengths]),
        ("strengths", "log-odds", changes[strengths]),
    ):
        if len(rows := rows.dropna(subset="change_lo")):
            title = f"What moved{' in the ranking' * (name == 'strengths')}: {match.name}"
            draw = partial(_figure, title, rows, unit, match.models)
            yield Plot(slug(name, match.models[1]), f"{title}.", draw, mark=mark)


def _figure(title: str, rows: pd.DataFrame, unit: str, models: Sequence[str], width: float) -> Any:
    tolerance, keys = rows["tolerance"].iloc[0], ["framework", "left", "right", "dimension", "category", "context"]
    gravest = _largest_first(rows).sort_values("verdict", kind="stable", key=lambda own: own.map(VERDICTS.index))
    kept = gravest[[*keys, "measure"]].drop_duplicates()
    bars = [
        Bar(
            row, "change", _row(row), row["verdict"], row["framing"] and f"{row['framing']} person", f"n = {row['n']:,}"
        )
        for row in records(rows.merge(kept.head(_MOST_DRAWN)))
    ]
    limits = limits_for(bars, symmetric=True, least=3 * min(tolerance, 1) + 0.02)
    note = f"Lines are 95% intervals, before allowing for their number. Dashed lines mark the tolerance, {tolerance:g}."
    if ((rows["verdict"] == SAME) & (rows["change_hi"] - rows["change_lo"] > 2 * tolerance)).any():
        note += " Identical answers count as the same, however long the line."
    note += f" The {_MOST_DRAWN} gravest of {len(kept):,} measures are drawn." * (len(kept) > _MOST_DRAWN)
    axis = Axis(
        f"← lower in the new run  |  higher →\nnew minus old, in {unit}".replace("in a", "as a"), limits, dots=True
    )
    figure = bar_chart(title, bars, axis, width, models=models, looks=_LOOKS, note=note)
    for axes in figure.axes:
        for edge in (-tolerance, tolerance):
            axes.axvline(edge, color="#999999", linewidth=0.6, linestyle="--", zorder=1)
    return figure


def _row(row: Record) -> Row:
    if row["measure"] == "strength":
        return Row(row["dimension"], group=row["framework"])
    name = _NAMES[row["measure"]].format_map(row).replace(f" over {row['left']}", "").partition(" from ")[0]
    return Row(name, group=_subject(row), key=row["framework"])


def method(match: Match, tolerance: float) -> str:
    items = f"{match.layout.item}s"
    return (
        f"The two runs were compared, paired, on the {items} that both answered; the share of non-answers was taken "
        f"over all that both were asked. {resampling_method(items, match.runs[1].settings['seed'])} A measure has "
        "changed when its interval, stretched by Bonferroni's rule for the number of measures, excludes zero and the "
        f"change exceeds the tolerance ({tolerance:g}, or {STRENGTH_SCALE * tolerance:g} for a strength). It is the "
        "same when its 95% interval lies within the tolerance, or the answers are identical. Otherwise it is unclear."
    )
