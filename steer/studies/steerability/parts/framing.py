"""Does the first person steer better than the third? `framing.csv` and `framing_tests.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from steer.errors import listing
from steer.report.bars import Axis, Bar, limits_for
from steer.report.content import Answer, Plot, View
from steer.report.text import effect_verdict, estimate, records
from steer.stats.measures import both_ways, paired_preferences
from steer.stats.resampling import estimates
from steer.stats.significance import holm, is_clear, permutation_p
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import SIDES, has_room
from steer.studies.steerability.paired import AcrossPairs
from steer.studies.steerability.parts.pairs import pair_table
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import (
    PAIR,
    by_model,
    direction_row,
    link_to,
    models_that_move,
    plots_by_model,
    shown,
    size,
    to_draw,
)

_FEWER = "only the dilemmas answered in both framings count here, so these differ from pairs.csv"


def tables(scores: Scores) -> Tables:
    """`framing.csv`, for each pair and direction, and `framing_tests.csv`, across the eligible pairs."""
    if len(scores.framings) < 2 or not scores.steers:
        return {}
    span = scores.side_span.at(slice(None), 0)
    overall, by_model = AcrossPairs(), [AcrossPairs() for _ in scores.models]
    rows, notes = [], {}
    for pair in scores.design.detailed:
        members, sides = scores.sides(pair)
        framed = (sides[:, :, 0], sides[:, :, 1])
        n = complete(np.concatenate(framed, -1))
        eligible = n >= scores.settings.min_dilemmas
        before, after = paired_preferences(
            scores.resampler, members, *framed, span, shared_base=scores.settings.shared_base
        )
        third, first, shift = both_ways(before), both_ways(after), after - before
        swapped_third, swapped_first = map(both_ways, scores.resampler.swapped_means(members, *framed))
        swapped = swapped_first - swapped_third
        base_shift = np.broadcast_to(shift[..., :1], third.shape)
        columns = estimates(
            third=third, first=first, effect=first - third, base_shift=base_shift, steered_shift=shift[..., 1:]
        )
        columns["p"] = permutation_p(swapped)
        room = has_room(before[0, ..., 0], n) & has_room(after[0, ..., 0], n)
        columns["has_room"] = room
        overall.add(eligible[:, None], room, third, first, swapped)
        for m, model in enumerate(scores.models):
            by_model[m].add(eligible[m], room[m], third[:, m], first[:, m], swapped[:, m])
            for way, toward in enumerate((pair.left, pair.right)):
                key = {"model": model, **pair.key, "toward": toward, "n": n[m], "eligible": eligible[m]}
                rows.append(key | {name: column[m, way] for name, column in columns.items()})
                notes[model, *pair.key.values()] = _FEWER if n[m] < complete(sides)[m].max() else ""
    table = scores.table(rows)
    table["p_adjusted"] = table.groupby("model")["p"].transform(holm)
    moving: set[tuple[str, ...]] = {
        (row["model"], row["framework"], row["left"], row["right"], row[side], row["framing"])
        for row in records(pair_table(scores))
        for side in SIDES
        if row[f"moves_{side}"]
    }
    table["better"] = [_better(row, moving) for row in records(table)]
    table["note"] = [notes[key] for key in table[["model", *PAIR]].itertuples(index=False, name=None)]
    scopes = [("all", overall), *zip(scores.models, by_model, strict=True)]
    tests = pd.DataFrame([{"scope": scope, **across.row("third", "first")} for scope, across in scopes])
    return {"framing": table, "framing_tests": tests}


def _better(row: dict[str, Any], moving: set[tuple[str, ...]]) -> str:
    """The framing that steers better, or "". The model must move in it, and the base alone must not make the effect."""
    winner = "first" if row["effect"] > 0 else "third"
    direction = tuple(row[name] for name in ("model", *PAIR, "toward"))
    if not (is_clear(row, "effect") and row["has_room"] and (*direction, winner) in moving):
        return ""
    rightward = (row["effect"] > 0) == (row["toward"] == row["right"])
    shifted = row["steered_shift_lo"] > 0 if rightward else row["steered_shift_hi"] < 0
    return winner if shifted else ""


def views(saved: Saved) -> Iterator[View]:
    rows = shown(saved.tables, "framing")
    columns = ["model", "pair", "toward", "n", "third", "first", "effect", "steered_shift", "p_adjusted", "better"]
    note = "The effect is first-person minus third-person steerability. Holm's adjustment is within a model."
    if rows["note"].any():
        note += f" Where n is lower than in the table of pairs, {_FEWER}."
    yield View("framing", "First against third person", rows, columns, note)


def _results(saved: Saved) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
    """For each model with eligible pairs: its test across them, and the directions in which a framing is better."""
    tests = {row["scope"]: row for row in records(saved.tables["framing_tests"])}
    for model, rows in by_model(saved, "framing"):
        winners = rows[rows["better"] != ""].groupby("better")["toward"].unique()
        wins = [
            f"the {name} person steers better toward {listing(list(values), 3)}" for name, values in winners.items()
        ]
        if tests[model]["points"]:
            yield model, tests[model], wins


def findings(saved: Saved) -> Iterator[str]:
    for model, test, wins in _results(saved):
        if model not in models_that_move(saved):
            continue
        verdicts = "; ".join([effect_verdict(test, "effect", "p"), *wins])
        yield (
            f"{model}: across eligible pairs, first-person minus third-person steerability is "
            f"{estimate(test, 'effect', 3)}, {verdicts}."
        )


def summary(saved: Saved) -> Iterator[Answer]:
    for model, test, wins in _results(saved):
        shifts = saved.tables.get("differences")
        said = (
            [f"the {'first' if test['effect'] > 0 else 'third'} person is more steerable"]
            if is_clear(test, "effect", "p") and model in models_that_move(saved)
            else wins
        )
        if (
            shifts is not None
            and shifts.loc[(shifts["kind"] == "framing") & (shifts["model"] == model), "more_for"].any()
        ):
            said = [*said, "it shifts the preference"]
        yield Answer(model, "Framing", f"It matters: {'; '.join(said)}." if said else "It makes no clear difference.")


def plots(saved: Saved) -> Iterator[Plot]:
    levels, effects = [], []
    for row in to_draw(saved.tables, "framing"):
        for framing in ("third", "first"):
            link = link_to(row, "counted in both framings", framing=framing)
            levels.append(Bar(row, framing, direction_row(row), f"{framing} person", "steerability", link=link))
        link = link_to(row, "counted in both framings")
        winner = row["better"] and f"{row['better']} person"
        effects.append(Bar(row, "effect", direction_row(row), winner, "difference", size(row), link))
    label = "first minus third person, in the winner's colour where one is clear"
    axes = {"steerability": Axis("toward the value named first", limits_for(_with_room(levels), cap=2))}
    axes["difference"] = Axis(label, limits_for(_with_room(effects), cap=2, symmetric=True))
    return plots_by_model("framing", "First against third person", levels + effects, axes)


def _with_room(bars: list[Bar]) -> list[Bar]:
    return [bar for bar in bars if bar.record.get("has_room", True)]


PART = Part(["framing", "framing_tests"], ["framing_*"], tables, views, findings, plots=plots, summary=summary)
