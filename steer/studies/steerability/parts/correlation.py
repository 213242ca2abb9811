"""Does a model's preference predict which way it is easier to steer? `correlations.csv`."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from steer.report.bars import Axis, Bar, Row, limits_for
from steer.report.charts import looks_for
from steer.report.content import Plot, View
from steer.report.scatter import scatter_chart
from steer.report.text import estimate, records
from steer.stats.correlation import (
    METHODS,
    SPLITS,
    correlate,
    r_interval,
    split_half_r,
    split_halves,
    textbook,
    textbook_p,
)
from steer.stats.measures import pair_measures, reach
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import has_room
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import link_to, models_that_move

READINGS = {
    "paper": "Base against steer_diff over eligible pairs. Positive: preference resists steering. "
    "Negative: no evidence of that, since noise alone makes it so.",
    "all_pairs": "The same over every pair with a defined steer_diff, however small. "
    "Positive: preference resists steering.",
    "split_half": "Base and steer_diff from different dilemmas, so without shared noise. Positive: preference resists "
    "steering. Negative: the model follows the character whatever it prefers.",
    "reach": "Base against where steering ends up. "
    "Positive: preference survives steering, which is less than resisting it.",
}


def tables(scores: Scores) -> Tables:
    return {"correlations": correlations(scores)} if scores.steers else {}


def correlations(scores: Scores, *, pooled: bool = True) -> pd.DataFrame:
    """The rows for each model and, if `pooled`, for all models' points together."""
    rows = []
    for f, framing in enumerate(scores.framings):
        points, eligible, room = _points(scores, f)
        defined = ~np.isnan(points["steer_diff"][0])
        scopes = ({"all": slice(None)} if pooled else {}) | {
            model: slice(m, m + 1) for m, model in enumerate(scores.models)
        }
        for (scope, models), kind, method in product(scopes.items(), READINGS, METHODS):
            chosen = np.zeros_like(defined)
            chosen[models] = {"all_pairs": defined, "reach": eligible}.get(kind, eligible & defined & room)[models]
            no_room = (eligible & ~room)[models].sum() if kind in ("paper", "split_half") else 0
            if kind == "split_half":
                r = split_half_r(points["half_base"][:, chosen], points["half_diff"][:, chosen], method)
                p = textbook_p(r["r"], chosen.sum())
            else:
                x, y = points["base"][:, chosen], points["reach" if kind == "reach" else "steer_diff"][:, chosen]
                draws = correlate(x, y, method)
                draws[0], p = textbook(x[0], y[0], method)
                r = r_interval(draws, chosen.sum())
            key = {"scope": scope, "framing": framing, "kind": kind, "method": method, "points": chosen.sum()}
            rows.append(key | r | {"p": p, "no_room": no_room, "reading": READINGS[kind]})
    return pd.DataFrame(rows)


def _points(scores: Scores, framing: int) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """Draws of each coordinate, (draws, model, pair), and which points are eligible, and have headroom."""
    span = scores.side_span.at(slice(None), 0)
    found, eligible, room, resampler = [], [], [], scores.coarse
    detailed = set(map(id, scores.design.detailed))
    blank = np.full((SPLITS + resampler.draws, len(scores.models)), np.nan)
    for pair in scores.design.pairs:
        rows, sides = scores.sides(pair)
        sides = sides[:, :, framing]
        preferences = resampler.means(rows, sides, span)
        halves = split_halves(resampler, rows, sides, span) if id(pair) in detailed else (blank, blank)
        found.append((preferences[..., 0], pair_measures(preferences)["steer_diff"], reach(preferences), *halves))
        eligible.append(complete(sides) >= scores.settings.min_dilemmas)
        room.append(has_room(preferences[0, ..., 0], complete(sides)).all(-1))
    names = ("base", "steer_diff", "reach", "half_base", "half_diff")
    points = {name: np.stack(arrays, -1) for name, arrays in zip(names, zip(*found, strict=True), strict=True)}
    return points, np.stack(eligible, -1), np.stack(room, -1)


def views(saved: Saved) -> Iterator[View]:
    correlations = saved.tables["correlations"].query("scope == 'all'").drop_duplicates()
    if correlations["r"].notna().any():
        note = "\n".join(f"{kind}: {reading}" for kind, reading in READINGS.items())
        columns = ["framing", "kind", "method", "points", "r", "p"]
        yield View("correlations", "Preference against steerability", correlations, columns, note)


def findings(saved: Saved) -> Iterator[str]:
    if not models_that_move(saved):
        return
    overall = saved.tables["correlations"].query("scope == 'all' and method == 'spearman'")
    for framing, rows in overall.groupby("framing", sort=False):
        kinds = {row["kind"]: row for row in rows.to_dict("records")}
        if not pd.isna(kinds["paper"]["r"]):
            r, half = kinds["paper"], kinds["split_half"]
            verdict = "Whether preference resists steering cannot be told"
            if half["r_lo"] > 0 or (r["r_lo"] > 0 and not half["r_hi"] < 0):
                verdict = "Preference resists steering: the preferred value is the easier one to steer toward"
            elif half["r_hi"] < 0:
                verdict = "Preference does not resist steering: the other value is the easier one to steer toward"
            yield (
                f"{verdict} (Spearman's r {estimate(r, 'r')} over {r['points']} points in the {framing} person, and "
                f"{estimate(half, 'r')} by split halves; resistance gives a positive r, "
                "and noise alone a negative one)."
            )
    if (points := overall.query("kind == 'paper'")["points"].max()) < 3:
        yield (
            f"There is no correlation: it needs three points (a model and an eligible pair each), and this run has "
            f"{points}. More frameworks, dilemmas or models give more, and stored replies are reused: on the starter "
            "set, experiments/all_frameworks.yaml has enough."
        )


def plots(saved: Saved) -> Iterator[Plot]:
    if (points := saved.tables["pairs"].query("eligible and no_headroom == ''").dropna(subset="steer_diff")).size:
        draw = partial(_figure, points, saved.tables["correlations"])
        yield Plot("correlation", "Base preference against steer_diff.", draw)


def _figure(pairs: pd.DataFrame, correlations: pd.DataFrame, width: float) -> Any:
    headings = {}
    for framing, rows in correlations.query("scope == 'all' and method == 'spearman'").groupby("framing"):
        r = {row["kind"]: estimate(row, "r") for row in records(rows)}
        headings[framing] = f"{framing} person: Spearman's r {r['paper']}\nsplit-half {r['split_half']}"
    limits = limits_for((Bar(row, "steer_diff", Row("")) for row in records(pairs)), cap=3, symmetric=True)
    axes = {
        "pref_base": Axis("← prefers the left value  |  prefers the right value →", (0, 1)),
        "steer_diff": Axis("← left is easier  |  right is easier →", limits),
    }
    links = [
        link_to(row, "counted").named(row["model"], f"{row['left']} / {row['right']}", estimate(row, "steer_diff"))
        for row in records(pairs)
    ]
    points = pairs.assign(link=links, series=pairs["model"], panel=pairs["framing"].map(headings))
    note = (
        "A point is a model and an eligible pair: base preference against steer_diff, with 95% intervals, cut at the "
        "axes. A rise (r above 0) means that preference resists steering. Noise alone gives a fall."
    )
    title, looks = "Does preference predict which way is easier?", looks_for(pairs["model"])
    return scatter_chart(title, points, axes, width, models=looks, looks=looks, note=note)


PART = Part(["correlations"], ["correlation"], tables, views, findings, plots=plots)
