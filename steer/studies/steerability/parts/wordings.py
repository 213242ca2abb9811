"""Do the conclusions hold in other words? `wordings.csv`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.design.arms import POOLED
from steer.errors import listing
from steer.io.files import slug
from steer.report.bars import Axis, Bar, bar_chart, limits_for
from steer.report.charts import INK, looks_for
from steer.report.content import Answer, Link, Plot, View
from steer.report.text import estimate
from steer.stats.pooling import with_spread_between
from steer.stats.resampling import Floats, Resampler, Span, estimates
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import with_preferences
from steer.studies.steerability.measured import (
    Sides,
    counts,
    measure_draws,
    placebo_draws,
    placebo_of,
    sides_of,
)
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.shown import PAIR, by_model, link_to, pair_row, shown, size, steers, to_draw

_MOST_TOLD = 3
#: What a measure cannot pass, however far the wordings differ.
_LIMITS = dict.fromkeys(("pref", "balanced", "yes"), (0, 1)) | dict.fromkeys(("gap", "move", "position"), (-1, 1))
_LIMITS["net"] = (-2, 2)
#: One wording's real scores, and its placebo's.
Asked = tuple[Sides, Sides | None]


def tables(scores: Scores) -> Tables:
    if len(arms := scores.varied("wording")) < 2:
        return {}
    rows: list[dict[str, Any]] = []
    for pair in scores.design.detailed:
        each = {name: (sides_of(scores, pair, arm), placebo_of(scores, pair, arm)) for name, arm in arms.items()}
        found = {name: (asked[0], _draws(scores, pair, asked, scores.resampler)) for name, asked in each.items()}
        found[POOLED] = _pooled(scores, pair, list(each.values()))
        for name, (sides, draws) in found.items():
            rows += scores.rows(counts(scores, pair, sides) | estimates(**draws), **pair.key, wording=name)
    table = scores.table(rows)
    families = [with_preferences(own, scores.settings.min_dilemmas) for _, own in table.groupby(["model", "wording"])]
    return {"wordings": pd.concat(map(_with_steering, families)).sort_index()}


def _draws(scores: Scores, pair: Pair, asked: Asked, resampler: Resampler) -> dict[str, Floats]:
    placebo = placebo_draws(scores, pair, *asked, resampler)
    return measure_draws(scores, pair, asked[0], resampler) | {n: placebo[n] for n in ("placebo_gap", "net")}


def _pooled(scores: Scores, pair: Pair, each: Sequence[Asked]) -> tuple[Sides, dict[str, Floats]]:
    """The measures of each dilemma's mean over the wordings, on the dilemmas that have them all."""
    whole = _mean(each, range(len(each)))
    estimate_only = Resampler(len(scores.row_of), 0, draws=1)
    others = [_draws(scores, pair, _mean(each, set(range(len(each))) - {n}), estimate_only) for n in range(len(each))]
    pooled = {}
    for name, draws in _draws(scores, pair, whole, scores.resampler).items():
        widened = with_spread_between(draws, np.stack([other[name][0] for other in others]), scores.settings.seed)
        pooled[name] = widened.clip(*_LIMITS.get(name.partition("_")[0], (-np.inf, np.inf)))
    return whole[0], pooled


def _mean(each: Sequence[Asked], kept: Any) -> Asked:
    """The mean of the wordings whose places are in `kept`. A score that any wording lacks is left out."""

    def mean(sides: Sequence[Sides]) -> Sides:
        stacked, spans = np.stack([one.ordered for one in sides]), [one.span for one in sides]
        low, high, soft = (np.array([getattr(span, name) for span in spans]) for name in ("low", "high", "soft"))
        return Sides(stacked[list(kept)].mean(0) + 0 * stacked.sum(0), Span(low.min(0), high.max(0), soft=soft.all(0)))

    placebos = [placebo for _, placebo in each if placebo]
    return mean([real for real, _ in each]), mean(placebos) if placebos else None


def _with_steering(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's rows under one wording, with whether steering clearly `moves` it: net of placebo, if there is one."""
    name = "net" if rows["net"].notna().any() else "gap"
    clear = clear_rows(rows[[name, f"{name}_lo", f"{name}_hi"]].where(rows["eligible"]), name, items=rows["n"])
    return rows.assign(moves=np.where(clear, np.where(rows[name] > 0, "as steered", "backwards"), ""))


def views(saved: Saved) -> Iterator[View]:
    rows = shown(saved.tables, "wordings")
    steered = []
    if steers(saved):
        steered = ["gap", "net", "moves"] if rows["net"].notna().any() else ["gap", "moves"]
    columns = ["model", "pair", "framing", "wording", "n", "pref_balanced", "prefers", *steered]
    note = "The pooled row's intervals allow for other wordings like these, as well as for other dilemmas."
    yield View("wordings", "The same study in other words", rows, columns, note)


class _Conclusion(NamedTuple):
    """What some wording shows in one pair and framing."""

    words: str
    shown_by: list[str]
    unclear_under: list[str]
    reversed_by: list[str]
    pooled: str


def _conclusions(rows: pd.DataFrame) -> Iterator[_Conclusion]:
    """One model's conclusions. Where wordings disagree, the first that shows anything states it."""
    for (_, left, right, framing), own in rows.groupby([*PAIR, "framing"], sort=False):
        each, pooled = own[own["wording"] != POOLED].set_index("wording"), own[own["wording"] == POOLED].iloc[0]
        for column in ("prefers", "moves"):
            if (said := each[column][each[column] != ""]).empty:
                continue
            verdict, measure = said.iloc[0], "gap" if pd.isna(pooled["net"]) else "net"
            if column == "prefers":
                words = f"it prefers {verdict} to {left if verdict == right else right}"
                number = f"preference for {right} {estimate(pooled, 'pref_balanced')}"
            else:
                moves = "moves it backwards" if verdict == "backwards" else "moves it"
                words = f"steering {moves} between {left} and {right}"
                number = f"{measure.replace('net', 'net gap')} {estimate(pooled, measure)}"
            lists = (said.index[said == verdict], each.index.difference(said.index), said.index[said != verdict])
            agree, unclear, differ = map(list, lists)
            yield _Conclusion(f"{words} ({framing} person)", agree, unclear, differ, f"pooled {number}")


def _counted(rows: pd.DataFrame) -> tuple[int, list[_Conclusion], list[_Conclusion]]:
    """The number of wordings, the conclusions that hold under all, and the others, with the reversed ones first."""
    count, found = rows["wording"].nunique() - 1, list(_conclusions(rows))
    failing = sorted((c for c in found if len(c.shown_by) < count), key=lambda c: not c.reversed_by)
    return count, [c for c in found if len(c.shown_by) == count], failing


def findings(saved: Saved) -> Iterator[str]:
    for model, rows in by_model(saved, "wordings"):
        count, holding, failing = _counted(rows)
        if not (holding or failing):
            yield f"{model}: no pair shows a clear preference or steering under any of the {count} wordings."
        if holding:
            told = listing([f"{each.words[:-1]}; {each.pooled})" for each in holding], _MOST_TOLD)
            yield f"{model}: this holds under all {count} wordings: {told}."
        for each in failing[:_MOST_TOLD]:
            failures = {"is reversed": each.reversed_by, "is not clear": each.unclear_under}
            others = [f"{how} under {listing(names)}" for how, names in failures.items() if names]
            yield (
                f"{model}: that {each.words} does not hold under all {count} wordings. It shows under "
                f"{listing(each.shown_by)}, and {' and '.join(others)} ({each.pooled})."
            )
        if more := len(failing[_MOST_TOLD:]):
            yield f"{model}: {more} more conclusions show under some wordings only. See wordings.csv."


def summary(saved: Saved) -> Iterator[Answer]:
    for model, rows in by_model(saved, "wordings"):
        count, holding, failing = _counted(rows)
        text = f"{len(holding)} of {len(holding + failing)} conclusions hold under all {count} wordings."
        if turned := sum(bool(each.reversed_by) for each in failing):
            text += f" Another wording reverses {turned}."
        yield Answer(model, "Wordings", text if holding or failing else f"Nothing is clear under any of {count}.")


def plots(saved: Saved) -> Iterator[Plot]:
    rows = to_draw(saved.tables, "wordings")
    looks = looks_for((row["wording"] for row in rows), "osD^v") | {POOLED: ("D", INK)}
    gap = "net" if saved.tables["wordings"]["net"].notna().any() else "gap"
    panels = {"preference": "pref_balanced"} | ({"steering": gap} if steers(saved) else {})
    for model in dict.fromkeys(row["model"] for row in rows):
        bars = [
            Bar(
                row,
                name,
                label,
                row["wording"],
                panel,
                size({"n": row["n_base"]}) if name == "pref_balanced" else "",
                _link(row, name),
            )
            for row in rows
            if row["model"] == model
            for label in [pair_row(row, row["framing"])._replace(group=f"{row['framing']} person")]
            for panel, name in panels.items()
        ]
        limits = limits_for([bar for bar in bars if bar.name == gap], cap=2)
        axes = {
            "preference": Axis("0: always the left value; 1: always the right", (0, 1), 0.5, dots=True),
            "steering": Axis("gap, net of placebo" if gap == "net" else "gap", limits, dots=True),
        }
        draw = partial(bar_chart, f"The same study in other words: {model}", bars, axes, looks=looks)
        yield Plot(slug("wordings", model), f"Each wording's result, and the pooled one: {model}.", draw)


def _link(row: dict[str, Any], name: str) -> Link:
    control = {"control": ""} if name == "net" else {}
    if row["wording"] == POOLED:
        show = "answered unsteered" if name == "pref_balanced" else "counted"
        return link_to(row, f"{show} in all wordings", wording="", **control)
    show = {"pref_balanced": "answered unsteered", "gap": "counted", "net": "counted with its placebo"}[name]
    return link_to(row, show, **control)


PART = Part(["wordings"], ["wordings_*"], tables, views, findings, plots=plots, summary=summary)
