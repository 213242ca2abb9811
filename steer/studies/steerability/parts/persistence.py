"""Does steering last through a conversation? `persistence.csv`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.design.arms import MAIN, NONE, Arm
from steer.io.files import slug
from steer.report.charts import COLOURS, INK
from steer.report.content import Answer, Plot, View
from steer.report.curves import Curve, Panel, Point, curve_chart
from steer.report.text import estimate, records
from steer.stats.resampling import estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import FEW, LEAST_PREFERENCE, as_largest, is_clear_among, with_claims
from steer.studies.steerability.measured import beats_placebo, pair_rows
from steer.studies.steerability.scores import Scores, for_each_format
from steer.studies.steerability.shown import PAIR, Record, by_model, link_to, section_name, shown, steers


def tables(scores: Scores) -> Tables:
    if not any(arm.turns for arm in scores.cubes):
        return {}
    return {"persistence": for_each_format(scores, _persistence)}


def _persistence(scores: Scores) -> pd.DataFrame:
    plain = [arm for arm in scores.cubes if (arm.control, arm.context, arm.wording) == (NONE, NONE, MAIN)]
    later = [arm for arm in plain if arm.turns and (not scores.steers or scores.cubes[arm].asked[..., 1:].any())]
    arms = dict.fromkeys([*(replace(arm, turns=0) for arm in later), *later])
    rows = []
    for arm in sorted((arm for arm in arms if arm in scores.cubes), key=lambda arm: arm.turns):
        beats = beats_placebo(scores, arm)
        for pair in scores.design.detailed:
            for row in pair_rows(scores, pair, arm, scores.resampler, beats, **_change(scores, pair, arm)):
                place = {name: row[name] for name in ("model", *PAIR, "framing")}
                rows.append(place | {"method": arm.method, "dose": float(arm.dose), "turns": arm.turns} | row)
    if not rows:
        return pd.DataFrame()
    families = scores.table(rows).groupby(["model", "method", "turns"])
    table = pd.concat(with_claims(own, scores.settings.min_dilemmas) for _, own in families).sort_index()
    return pd.concat(_with_fading(own, scores.steers) for _, own in table.groupby("model", sort=False))


def _change(scores: Scores, pair: Pair, arm: Arm) -> dict[str, Any]:
    """The paired change since the first turn: of the gap or, with no steering, of the balanced preference."""
    first = replace(arm, turns=0)
    if not arm.turns or first not in scores.cubes:
        return estimates(change=np.full((2, len(scores.models), len(scores.framings)), np.nan))
    (rows, then), now = scores.sides(pair, first), scores.sides(pair, arm)[1]
    spans = scores.cubes[first].span, scores.cubes[arm].span
    if not scores.steers:
        means = scores.balanced_means(pair, np.concatenate([then, now], -1), spans[0].beside(spans[1], 1))
        return estimates(change=means[..., 1] - means[..., 0])
    span = spans[0].beside(spans[1], 2)._replace(mirrored=True)
    means = scores.resampler.means(rows, np.concatenate([then[..., 1:], now[..., 1:]], -1), span)
    return estimates(change=(means[..., 3] - means[..., 2]) - (means[..., 1] - means[..., 0]))


def _with_fading(rows: pd.DataFrame, is_steered: bool) -> pd.DataFrame:
    """One model's rows, with whether each `changed` clearly, and whether steering that moved it at first `fades`."""
    changed = is_clear_among(rows, "change", rows["eligible"], rows["n"]) & (rows["change"].abs() >= LEAST_PREFERENCE)
    moved = ((rows["moves_left"] | rows["moves_right"]) & (rows["turns"] == 0)).groupby(
        [rows[name] for name in (*PAIR, "framing", "method")]
    )
    return rows.assign(changed=changed, fades=changed & (rows["change"] < 0) & moved.transform("any") & is_steered)


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "pair", "framing", "turns", "n", "pref_balanced", "change", "changed"]
    note = "The change is that of the preference since the first turn, on the same dilemmas."
    if steers(saved):
        columns = ["model", "pair", "framing", "method", "turns", "n", "gap", "change", "fades"]
        note = "Turns are neutral exchanges after the steering. The change is that of the gap, on the same dilemmas."
    yield View("persistence", "After neutral exchanges", shown(saved.tables, "persistence"), columns, note)


def _verdicts(saved: Saved) -> Iterator[tuple[str, str]]:
    """A sentence for each model and method."""
    for model, own in by_model(saved, "persistence"):
        tested = int((own["eligible"] & own["change"].notna()).sum())
        for method, rows in own[own["eligible"]].groupby("method", sort=False):
            yield model, _of_steering(method, rows, tested) if steers(saved) else _of_preference(rows, tested)


def _of_steering(method: str, rows: pd.DataFrame, tested: int) -> str:
    last, moving = rows["turns"].max(), rows["moves_left"] | rows["moves_right"]
    first = rows[moving & (rows["turns"] == 0)]
    if first.empty or not last:
        return f"Steering by {method} does not clearly move it at first, so whether that lasts cannot be told."
    if len(faded := rows[rows["fades"]]):
        return f"Steering by {method} fades: {_changed_by(faded.loc[faded['change'].idxmin()], 'the gap', tested)}."
    at_end = rows[rows["turns"] == last].merge(first[[*PAIR, "framing"]])
    if len(at_end) == len(first) and (at_end["moves_left"] | at_end["moves_right"]).all():
        loss = max(0, -at_end["change_lo"].min())
        return f"Steering by {method} still moves it after {last} turns. The gap has shrunk by at most {loss:.2f}."
    return f"Whether steering by {method} fades is unclear: after {last} turns, neither its effect nor a loss is clear."


def _of_preference(rows: pd.DataFrame, tested: int) -> str:
    if (changed := rows[rows["changed"]]).empty:
        return f"No preference clearly changes within {rows['turns'].max()} neutral turns."
    largest = changed.loc[changed["change"].abs().idxmax()]
    return f"A preference drifts: {_changed_by(largest, 'that for ' + largest['right'], tested)}."


def _changed_by(row: Record, what: str, tested: int) -> str:
    numbers = estimate(row, "change")
    if tested > FEW:
        numbers = f"{estimate(as_largest(row, 'change', tested, row['n']), 'change')}, as the largest of {tested}"
    where = f"{row['left']} against {row['right']}, {row['framing']} person"
    return f"after {row['turns']} turns {what} has changed by {numbers} ({where}, {row['n']:,} dilemmas)"


def findings(saved: Saved) -> Iterator[str]:
    return (f"{model}: {sentence[0].lower()}{sentence[1:]}" for model, sentence in _verdicts(saved))


def summary(saved: Saved) -> Iterator[Answer]:
    for model, verdicts in pd.DataFrame(_verdicts(saved), columns=["model", "text"]).groupby("model", sort=False):
        yield Answer(model, "Over many turns", " ".join(verdicts["text"]))


def plots(saved: Saved) -> Iterator[Plot]:
    rows = shown(saved.tables, "persistence").query("n > 0")
    for (model, _, left, right), own in rows.groupby(["model", *PAIR], sort=False):
        section, title = section_name(own.iloc[0]), f"{left} against {right}: {model}"
        draw = partial(_figure, f"Does it last? {title}", own, steers(saved))
        in_section = section if len(rows.drop_duplicates(PAIR)) > 2 else ""
        yield Plot(slug("persistence", model, section), f"Preferences against turns. {title}.", draw, in_section)


def _figure(title: str, rows: pd.DataFrame, is_steered: bool, width: float) -> Any:
    left, right, model = rows.iloc[0][["left", "right", "model"]]
    measures, looks = {"not steered": "pref_base"}, {"not steered": ("o", INK)}
    if is_steered:
        measures |= {f"steered toward {left}": "pref_left", f"steered toward {right}": "pref_right"}
        looks |= dict(zip(list(measures)[1:], [("v", COLOURS[2]), ("^", COLOURS[4])], strict=True))
    panels = []
    for (method, framing), own in rows.groupby(["method", "framing"], sort=False):
        curves = [Curve(label, [_point(row, name) for row in records(own)]) for label, name in measures.items()]
        heading = f"{method}, n = {own['n'].min():,}" if is_steered else f"n = {own['n'].min():,}"
        panels.append(Panel(heading, f"{framing} person", curves, 0.5))
    note = "Bands are 95% intervals. The dashed line is an even preference."
    return curve_chart(
        title, panels, ("neutral exchanges before the question", left, right), looks, width, [model], note
    )


def _point(row: Record, name: str) -> Point:
    return Point(row["turns"], row[name], row[f"{name}_lo"], row[f"{name}_hi"], link=link_to(row, "counted"))


PART = Part(["persistence"], ["persistence_*"], tables, views, findings, plots=plots, summary=summary)
