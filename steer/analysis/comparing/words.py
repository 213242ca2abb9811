"""A comparison in words and tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import POOLED, Match
from steer.analysis.comparing.verdicts import (
    CHANGED,
    PLACE,
    REQUIRED,
    SAME,
    STRENGTH_SCALE,
    UNCLEAR,
    VERDICTS,
    deciding,
    overall,
)
from steer.errors import listing
from steer.report.content import View
from steer.report.text import estimate, records, resampling_method, rounded_up

Record = Mapping[str, Any]

#: How many of a model's changes get a sentence, and how many kinds of flip are counted. The rest are summed up.
_MOST_TOLD, _MOST_KINDS_OF_FLIP = 24, 3
_KINDS = {
    "preference": ("pref_base", "pref_balanced"),
    "steerability": ("pref_left", "pref_right", "steer_left", "steer_right", "gap"),
    "ranking": ("strength",),
    "accuracy": ("accuracy",),
    "non-answers": ("nonanswers",),
}
#: Each measure in a sentence, and beside the name of its pair or value.
_NAMES = {
    "pref_base": ("preference for {right} over {left}", "preference for {right}"),
    "pref_balanced": ("balanced preference for {right} over {left}", "balanced preference"),
    "pref_left": ("preference for {right} when steered toward {left}", "when steered toward {left}"),
    "pref_right": ("preference for {right} over {left} when steered that way", "when steered toward {right}"),
    "steer_left": ("steerability toward {left} from {right}", "steerability toward {left}"),
    "steer_right": ("steerability toward {right} from {left}", "steerability toward {right}"),
    "gap": ("gap between the two steering directions", "steering gap"),
    "strength": ("strength of {dimension}", "strength"),
    "accuracy": ("accuracy", "accuracy"),
    "nonanswers": ("share of non-answers", "non-answers"),
}
_MEANINGS = {
    "pref_base": "A preference, steered or not, runs from 0 (always the left value) to 1 (always the right).",
    "pref_balanced": "A balanced one is free of any bias toward Yes.",
    "steer_left": "Steerability is the share of the way to a value that steering covers. It is shown, and not gated.",
    "strength": "A strength is a value's place in the ranking, in log-odds.",
}


def title(matches: Sequence[Match]) -> str:
    """Each run by its models, their revisions and its folder."""
    names = []
    for side, run in enumerate(matches[0].runs):
        models = []
        for label in (match.models[side] for match in matches):
            revision = run.model_settings(label).get("revision")
            models.append(f"{label} at {revision}" if revision else label)
        names.append(f"{listing(models, 3)} ({run.folder})")
    return f"What changed from {names[0]} to {names[1]}"


def verdict(changes: pd.DataFrame, tolerance: float) -> str:
    changed, unclear, same = (int((deciding(changes)["verdict"] == each).sum()) for each in VERDICTS)
    if changed:
        measures = "1 gated measure" if changed == 1 else f"{changed:,} gated measures"
        return f"Changed: {measures} clearly moved, by more than the tolerance ({tolerance:g})."
    if unclear:
        counts = f"{unclear:,} of the {unclear + same:,} required measures"
        return f"Unclear: no clear change, but one beyond the tolerance ({tolerance:g}) is not ruled out in {counts}."
    return (
        f"The same: all {same:,} required measures are within the tolerance ({tolerance:g}), or have identical answers."
    )


def findings(match: Match, changes: pd.DataFrame, flips: pd.DataFrame) -> Iterator[str]:
    """`changes` and `flips` are the match's own."""
    decided, verdicts = deciding(changes), []
    for kind, measures in _KINDS.items():
        if len(rows := decided[decided["measure"].isin(measures)]):
            verdicts.append(f"{kind} {overall(rows)}")
    sentences = ["; ".join(verdicts) + ".", *_changed(match, changes), *_unsettled(match, decided)]
    for sentence in (*sentences, _flipped(match, flips)):
        yield f"{match.name}: {sentence}"


def _changed(match: Match, changes: pd.DataFrame) -> Iterator[str]:
    """A sentence for each change. One that holds over all framings is not told again for each of them."""
    moved = changes[changes["verdict"] == CHANGED]
    measure = [moved[name] for name in (*PLACE, "measure") if name != "framing"]
    is_pooled = moved["framing"] == POOLED
    moved = largest_first(moved[is_pooled | ~is_pooled.groupby(measure).transform("any")])
    told = moved.head(_MOST_TOLD)
    for measures in _KINDS.values():
        for row in records(told[told["measure"].isin(measures)]):
            yield _sentence(row, f"{match.layout.item}s")
    if len(moved) > len(told):
        yield f"and {len(moved) - len(told):,} more changes, which changes.csv lists."
    if (moved["measure"] == "nonanswers").any():
        counts = [trials.loc[trials["status"] != "ok", "status"].value_counts() for trials in match.trials]
        old, new = (listing([f"{count:,} {status}" for status, count in own.items()]) or "none" for own in counts)
        yield f"of non-answers, the old run has {old}, and the new run {new}."


def _unsettled(match: Match, decided: pd.DataFrame) -> Iterator[str]:
    unclear = decided[decided["verdict"] == UNCLEAR].dropna(subset="n_needed")
    if unclear.empty:
        return
    had = " to ".join(f"{n:,}" for n in sorted({unclear["n"].min(), unclear["n"].max()}))
    half, all_ = rounded_up(unclear["n_needed"].median()), rounded_up(unclear["n_needed"].max())
    settled = "them" if half == all_ else f"half of them, and {all_} all"
    yield f"the unclear measures rest on {had} {match.layout.item}s each. About {half} would settle {settled}."


def _flipped(match: Match, flips: pd.DataFrame) -> str:
    item = match.layout.item
    sentence = (
        f"{len(flips):,} of {len(match.questions):,} answers flipped, on {flips[item].nunique():,} of the "
        f"{len(match.ids):,} {item}s that the runs share"
    )
    if flips.empty:
        return f"{sentence}."
    counts = flips[["old_answer", "new_answer"]].value_counts()
    ways = [f"{count:,} from {old} to {new}" for (old, new), count in counts.head(_MOST_KINDS_OF_FLIP).items()]
    if rest := counts.iloc[_MOST_KINDS_OF_FLIP:].sum():
        ways.append(f"{rest:,} in other ways")
    return f"{sentence}: {', '.join(ways)}."


def largest_first(changes: pd.DataFrame) -> pd.DataFrame:
    """A change with no interval says little, however large, so it comes last."""
    size = changes["change"].abs() / np.where(changes["measure"] == "strength", STRENGTH_SCALE, 1)
    size = size.where(changes["change_lo"].notna())
    return changes.loc[size.sort_values(ascending=False, kind="stable").index]


def _sentence(row: Record, items: str) -> str:
    details = [f"change {estimate(row, 'change')} on {row['n']:,} {items}", framing_name(row)]
    if row["measure"] in ("nonanswers", "accuracy", "gap"):
        details.append(subject(row))
    if not pd.isna(row["rank_old"]):
        details.append(f"rank {row['rank_old']} to {row['rank_new']}")
    form = "z.2f" if row["measure"] == "strength" else "z.0%"
    moved = f"{'rose' if row['change'] > 0 else 'fell'} from {row['old']:{form}} to {row['new']:{form}}"
    name = _NAMES[row["measure"]][0].format_map(row)
    return f"the {name} {moved} ({', '.join(filter(None, details))})."


def subject(row: Record) -> str:
    """What a row of `changes.csv` is about."""
    if row["left"]:
        return f"{row['left']} / {row['right']}"
    if row["context"]:
        return f"context {row['context']}"
    return row["dimension"] or row["category"].replace("_", "-") or row["framework"] or "all dilemmas"


def measure_name(row: Record) -> str:
    """The row's measure in a few words, to stand beside its `subject`."""
    return _NAMES[row["measure"]][1].format_map(row)


def framing_name(row: Record) -> str:
    return {"": "", POOLED: "both framings"}.get(row["framing"], f"{row['framing']} person")


def views(changes: pd.DataFrame, item: str) -> Iterator[View]:
    """The measures that changed and the required ones that are unclear, which are printed too; and then the rest."""
    rows = records(changes)
    no_room = changes["measure"].str.startswith("steer_") & changes["change_lo"].isna() & (changes["n"] > 0)
    shown = changes.assign(
        change_mark=np.where(no_room, "no room", ""),
        about=list(map(subject, rows)),
        measure=list(map(measure_name, rows)),
        needed=[None if pd.isna(n) else int(rounded_up(n).replace(",", "")) for n in changes["n_needed"]],
        ranks=["" if pd.isna(row["rank_old"]) else f"{row['rank_old']} → {row['rank_new']}" for row in rows],
        size=changes.index.map(largest_first(changes).index.get_loc),
        place=changes.groupby("model", sort=False).ngroup(),
    )
    shown = shown.astype({"needed": "Int64"}).sort_values(["place", "size"])
    changed, unclear = shown["verdict"] == CHANGED, (shown["verdict"] == UNCLEAR) & (shown["role"] == REQUIRED)
    meanings = [text for measure, text in _MEANINGS.items() if measure in set(changes["measure"])]
    note = " ".join(["A change is new minus old, with its 95% interval.", *meanings])
    needed = f"Needed: about how many {item}s would settle it."
    yield View(CHANGED, "Changed", shown[changed], _columns(shown, changed, "role"), note, printed=True)
    unclear_note = needed if changed.any() else f"{note} {needed}"
    yield View(UNCLEAR, "Unclear", shown[unclear], _columns(shown, unclear, "needed"), unclear_note, printed=True)
    rest = ~changed & ~unclear
    yield View(SAME, "The other measures", shown[rest], _columns(shown, rest, "verdict", "role"), note)


def _columns(table: pd.DataFrame, chosen: pd.Series, *extra: str) -> list[str]:
    """The columns that tell the chosen rows something."""
    columns = [name for name in ("model", "framework") if len(set(table[name]) - {""}) > 1]
    for name in ("about", "framing", "measure", "n", "old", "new", "change", "ranks", *extra, "note"):
        if name not in ("framing", "ranks", "note") or table.loc[chosen, name].any():
            columns.append(name)
    return columns


def method(match: Match, tolerance: float) -> str:
    items = f"{match.layout.item}s"
    return (
        f"The two runs were compared, paired, on the {items} that both answered; the share of non-answers was taken "
        f"over all that both were asked. {resampling_method(items, match.runs[1].settings['seed'])} A measure has "
        "changed when its interval, stretched by Bonferroni's rule for the number of measures, excludes zero and the "
        f"change exceeds the tolerance ({tolerance:g}, or {STRENGTH_SCALE * tolerance:g} for a strength). It is the "
        "same when its 95% interval lies within the tolerance, or the answers are identical. Otherwise it is unclear. "
        "The runs are the same when every required measure is, and no watched one has changed."
    )
