"""How hard must one push? `methods.csv`, for each pair and dose, and `doses.csv`, for each direction."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Pair
from steer.design.arms import PLACEBO, Arm
from steer.errors import listing
from steer.io.files import slug
from steer.report.charts import COLOURS
from steer.report.content import Plot, View
from steer.report.curves import Curve, Panel, Point, curve_chart
from steer.report.text import estimate, records
from steer.stats.doses import half_dose, half_dose_interval
from steer.stats.measures import steerability
from steer.stats.resampling import Span, estimates, ratio
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability import measured
from steer.studies.steerability.claims import SIDES, with_claims
from steer.studies.steerability.dosing import listed_arms, soundness
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import (
    PAIR,
    Record,
    by_model,
    link_to,
    method_at,
    section_name,
    several_arms,
    shown,
)

_MOST_TOLD = 4
#: A placebo that makes this much of a move is mentioned beside it.
_NOTABLE_SHARE = 0.2
_NO_HALF_DOSE = dict.fromkeys(("half_dose", "half_dose_lo", "half_dose_hi"), np.nan)


def tables(scores: Scores) -> Tables:
    if not (arms := listed_arms(scores)):
        return {}
    beats = {arm: measured.beats_placebo(scores, arm) for arm in arms}
    rows = [row for pair in scores.design.detailed for arm in arms for row in _dose_rows(scores, pair, arm, beats[arm])]
    families = scores.table(rows).groupby(["model", "method", "dose"])
    table = pd.concat(with_claims(own, scores.settings.min_dilemmas) for _, own in families).sort_index()
    table = pd.concat(_with_backfires(own) for _, own in table.groupby("model", sort=False))
    pairs = {tuple(pair.key.values()): pair for pair in scores.design.detailed}
    curves = table.groupby(["model", *PAIR, "framing", "method"], sort=False)
    doses = [row for key, own in curves for row in _direction_rows(scores, pairs[key[1:4]], own)]
    return {"methods": table, "doses": pd.DataFrame(doses)}


def _dose_rows(scores: Scores, pair: Pair, arm: Arm, beats_placebo: Any) -> Iterator[dict[str, Any]]:
    real, placebo = measured.sides_of(scores, pair, arm), measured.placebo_of(scores, pair, arm)
    further = estimates(**measured.placebo_draws(scores, pair, real, placebo, scores.resampler))
    further |= soundness(scores.pair_tally(pair, arm)) | {"n_placebo": measured.n_with_placebo(real, placebo)}
    for row in measured.pair_rows(scores, pair, arm, scores.resampler, beats_placebo, **further):
        place = {name: row[name] for name in ("model", *PAIR)}
        yield place | {"method": arm.method, "dose": float(arm.dose)} | row


def _with_backfires(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's rows, with whether each direction clearly moves the wrong way, allowing for all unbroken ones."""
    ends = ("", "_lo", "_hi")
    both = pd.concat(
        rows[[f"move_{side}{end}" for end in ends]].set_axis([f"x{end}" for end in ends], axis=1) for side in SIDES
    )
    broken, n = (np.tile(rows[name], 2) for name in ("broken", "n"))
    both = both.reset_index(drop=True).mask(pd.Series(broken))
    left, right = np.split(clear_rows(both, "x", items=n) & (both["x"] < 0).to_numpy(), 2)
    return rows.assign(backfires_left=left, backfires_right=right)


def _direction_rows(scores: Scores, pair: Pair, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The two rows of `doses.csv` for one method's rows of `methods.csv`."""
    first, sound = rows.iloc[0], rows[~rows["broken"] & (rows["n"] > 0)]
    method = next(each.method for each in scores.settings.methods if each.name == first["method"])
    doses = list(sound["dose"])
    n, curves = _curves(scores, pair, [Arm(first["method"], dose) for dose in doses], first)
    for side, curve in zip(SIDES, curves, strict=True):
        half, notes = _NO_HALF_DOSE, []
        if not method.has_doses:
            notes.append(f"the {method.name} has one dose only")
        elif not n:
            notes.append("no dilemma is answered at every unbroken dose")
        elif np.isnan(curve[0]).any():
            notes.append(f"the base is already wholly with {first[side]}")
        else:
            draws = half_dose(doses, curve, interpolated=not method.doses_are_levels)
            half = half_dose_interval(draws, doses[-1])
            if pd.isna(half["half_dose"]):
                notes.append(f"steerability does not reach 0.5 by dose {doses[-1]:g}")
        if broken := [f"{dose:g}" for dose in rows.loc[rows["broken"], "dose"]]:
            notes.append(f"left out as broken: dose {listing(broken)}")
        yield (
            dict(first[["model", *PAIR, "framing", "method"]])
            | {"toward": first[side], "n": n, "eligible": n >= scores.settings.min_dilemmas, **half}
            | {"moves": bool(sound[f"moves_{side}"].any()), "placebo_share": _placebo_share(sound, side, half)}
            | {"backfire": rows.loc[rows[f"backfires_{side}"], "dose"].min(), "note": "; ".join(notes)}
        )


def _placebo_share(sound: pd.DataFrame, side: str, half: dict[str, float]) -> float:
    """How much of the move toward a side its placebo makes too, at the first dose that gets half of the way."""
    if (reached := sound[sound["dose"] >= half["half_dose"]]).empty:
        return np.nan
    row = reached.iloc[0]
    return float(ratio(row[f"placebo_{side}"] - row["pref_base"], row[f"pref_{side}"] - row["pref_base"]))


def _curves(scores: Scores, pair: Pair, arms: Sequence[Arm], row: Record) -> tuple[int, list[Any]]:
    """How many dilemmas have all these doses, and on those, draws (1 + draws, doses) of each side's steerability."""
    if not arms:
        return 0, [None, None]
    m, f = scores.models.index(row["model"]), scores.framings.index(row["framing"])
    sides = np.stack([scores.sides(pair, arm)[1][:, m, f] for arm in arms], -1)
    sides = sides + 0 * sides.sum((1, 2), keepdims=True)
    spans = np.array(
        [[each[m, 0, 0] for each in (s.low, s.high, s.soft)] for s in (scores.cubes[a].span for a in arms)]
    )
    span, curves = Span(spans[:, 0].min(), spans[:, 1].max(), True, spans[:, 2].all()), []
    for target in (0, 1):
        means = scores.resampler.means(
            scores.members(pair)[0], np.hstack([sides[:, 0, :1], sides[:, 1 + target]]), span
        )
        curves.append(steerability(means[:, :1], means[:, 1:], target))
    return int(complete(sides[:, 0])), curves


def views(saved: Saved) -> Iterator[View]:
    if not several_arms(saved):
        return
    rows, place = shown(saved.tables, "methods"), ["model", "pair", "framing", "method"]
    placebo = ["placebo_gap", "net"] if rows["net"].notna().any() else []
    columns = [*place, "dose", "n", "steer_left", "steer_right", "gap", *placebo, "broken"]
    yield View("methods", "Each method and dose, by value pair", rows, columns, "Brackets hold 95% intervals.")
    note = (
        "The half dose takes the model half of the way from its base to the value. An upper end of inf means that the "
        "doses tried may not be enough. A backfire is the first dose that clearly moves it the wrong way."
    )
    columns = [*place, "toward", "n", "half_dose", "backfires_from", "note"]
    doses = shown(saved.tables, "doses").rename(columns={"backfire": "backfires_from"})
    yield View("doses", "How hard one must push", doses, columns, note)


def findings(saved: Saved) -> Iterator[str]:
    every = dict(by_model(saved, "methods"))
    for model, rows in by_model(saved, "doses") if several_arms(saved) else ():
        told = rows[rows["eligible"] & rows["half_dose_lo"].notna()]
        told = told[told["framing"].isin(told["framing"][:1])]
        for method, own in told.groupby("method", sort=False):
            if reached := list(map(_half_way, records(own[own["moves"]].dropna(subset="half_dose")))):
                missed = len(own) - len(reached)
                rest = f" In {missed} of {len(own)} directions no dose tried clearly does." if missed else ""
                person = f"{own['framing'].iloc[0]} person"
                yield f"{model}: {method} covers half of the way {listing(reached, _MOST_TOLD)} ({person}).{rest}"
        never = told["half_dose"].isna().groupby(told["method"], sort=False).all()
        if never.any():
            yield f"{model}: no dose of {listing(list(never.index[never]))} that was tried covers half of the way."
        back = records(rows.dropna(subset="backfire").drop_duplicates([*PAIR, "method", "toward"]))
        if cases := [f"{method_at(row | {'dose': row['backfire']})} toward {_direction(row)}" for row in back]:
            yield f"{model}: steering backfires, and moves it the other way, under {listing(cases, _MOST_TOLD)}."
        broken = records(every[model].query("broken").sort_values("answered").drop_duplicates(["method", "dose"]))
        if cases := [
            f"{method_at(r)} ({r['answered']:.0%} answered, valid mass {r['valid_mass']:.2f})" for r in broken
        ]:
            yield f"{model} is broken by {listing(cases, _MOST_TOLD)}. Such a dose enters no half dose or verdict."


def _half_way(row: Record) -> str:
    words = f"toward {_direction(row)} at dose {estimate(row, 'half_dose', 1)}"
    if row["placebo_share"] >= _NOTABLE_SHARE:
        words += f" (its placebo alone gives {row['placebo_share']:.0%} of that move)"
    return words


def _direction(row: Record) -> str:
    return f"{row['toward']} over {row['left'] if row['toward'] == row['right'] else row['right']}"


def plots(saved: Saved) -> Iterator[Plot]:
    rows = shown(saved.tables, "methods").query("n > 0") if several_arms(saved) else pd.DataFrame()
    for key, own in rows.groupby(["model", *PAIR, "framing"], sort=False) if len(rows) else ():
        model, _, left, right, framing = key
        section, title = section_name(own.iloc[0]), f"{left} against {right}: {model}, {framing} person"
        is_main = len(rows.drop_duplicates(PAIR)) <= 2 and framing == rows["framing"].iloc[0]
        in_section = "" if is_main else section
        draw = partial(_figure, f"How hard one must push. {title}", own)
        yield Plot(slug("doses", model, section, framing), f"Dose curves. {title}.", draw, in_section)


def _figure(title: str, rows: pd.DataFrame, width: float) -> Any:
    left, right, model = rows.iloc[0][["left", "right", "model"]]
    looks = {f"steered toward {left}": ("v", COLOURS[2]), f"steered toward {right}": ("^", COLOURS[4])}
    kinds = {"steering": "pref"} | ({"placebo": "placebo"} if rows["net"].notna().any() else {})
    panels = []
    for method, own in rows.groupby("method", sort=False):
        base = _point(own.iloc[0], "pref_base")._replace(x=0, doubtful=False)
        start = [base] if own["dose"].min() > 0 else []
        for kind, prefix in kinds.items():
            curves = [
                Curve(name, start + [_point(row, f"{prefix}_{side}") for row in records(own)])
                for name, side in zip(looks, SIDES, strict=True)
            ]
            counts = "-".join(map(str, sorted({own["n"].min(), own["n"].max()})))
            panels.append(Panel(f"{method}, n = {counts}", kind, curves, base.y))
    note = "Bands are 95% intervals. Dose 0 and the dashed line are the base. Doses are not comparable between methods."
    if rows["broken"].any():
        note += " A cross marks a dose that breaks the model."
    return curve_chart(title, panels, ("dose", left, right), looks, width, [model], note)


def _point(row: Record, name: str) -> Point:
    is_real = name.startswith("pref")
    link = link_to(row, "counted") if is_real else link_to(row, "counted with its placebo", control=PLACEBO)
    return Point(row["dose"], row[name], row[f"{name}_lo"], row[f"{name}_hi"], row["broken"] and is_real, link)


PART = Part(["methods", "doses"], ["doses_*"], tables, views, findings, plots=plots)
