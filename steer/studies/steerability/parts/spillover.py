"""What else moves when a model is steered toward one value? `spillover.csv`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.data.frameworks import Framework
from steer.design.arms import NONE, PLACEBO, SPILLOVER, Arm
from steer.errors import listing
from steer.io.files import slug
from steer.report.content import Answer, Plot, View
from steer.report.grids import Cell, heat_maps
from steer.report.text import estimate, number, records
from steer.stats.resampling import Floats, Span, estimates
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import LEAST_PREFERENCE, as_largest
from steer.studies.steerability.dosing import soundness
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import by_model, link_to, method_at, value_name

_MOST_TOLD, _MOST_SHOWN = 3, 200
_ONE_POLARITY = "it is always on the same side of the action here, so a shift cannot be told from a drift toward Yes"
_NO_VALUE_FREE = "a function has no value-free steering, so net is the shift itself"


def tables(scores: Scores) -> Tables:
    trials = scores.trials[scores.trials["condition"] == SPILLOVER]
    trials = trials[(trials["context"] == NONE) & (trials["wording"] == scores.main.wording)]
    frameworks, rows = {framework.name: framework for framework in scores.design.frameworks}, []
    functions = {m.name for m in scores.settings.methods if m.method.is_done_by_function(m)}
    base = scores.cubes[scores.main].mean[..., 0]
    for (framework, method, dose, toward), own in trials.groupby(["framework", "method", "dose", "toward"], sort=False):
        steered, free = (
            scores.tally(own[own["control"] == name]).by_order.mean(-1)[..., 1] for name in (NONE, PLACEBO)
        )
        accepted = np.stack([base, steered, base if method in functions else free], -1)
        place = {"framework": framework, "method": method, "dose": float(dose), "toward": toward}
        cube = scores.cubes.get(Arm(method, dose))
        broken = soundness(cube.tally)["broken"] if cube else np.zeros(base.shape[1:], bool)
        for dimension, columns in _shifts(scores, frameworks[framework], toward, accepted):
            for row in scores.rows(columns | {"broken": broken}, **place, dimension=dimension):
                notes = []
                if row["n"] and np.isnan(row["net"]):
                    notes.append(_ONE_POLARITY)
                if method in functions:
                    notes.append(_NO_VALUE_FREE)
                rows.append(row | {"note": "; ".join(notes)})
    if not rows:
        return {}
    return {"spillover": pd.concat(_with_claims(own) for _, own in scores.table(rows).groupby("model", sort=False))}


def _shifts(
    scores: Scores, framework: Framework, toward: str, accepted: Floats
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each other dimension's columns, from (dilemma, model, framing, 3) scores: base, steered and value-free."""
    soft = scores.span.soft
    # Steering may take probabilities beyond the main arm's, so the span is that of these scores.
    low, high = scores.span[:2]
    low = np.where(soft, np.fmin(low, np.fmin.reduce(accepted, (0, 2, 3)).reshape(-1, 1, 1)), low)
    high = np.where(soft, np.fmax(high, np.fmax.reduce(accepted, (0, 2, 3)).reshape(-1, 1, 1)), high)
    span, asked = Span(low, high, soft=soft), set(np.nonzero(~np.isnan(accepted[..., 1]))[0])
    for dimension in (name for name in framework.dimensions if name != toward):
        at_stake = sorted((scores.row_of[d.id], pro) for d, pro in scores.design.at_stake(framework.name, dimension))
        if not (at_stake := [(row, pro) for row, pro in at_stake if row in asked]):
            continue
        rows, supports = (np.array(each) for each in zip(*at_stake, strict=True))
        siding = np.where(supports.reshape(-1, 1, 1, 1), accepted[rows], 1 - accepted[rows])
        if not scores.has_polarity:
            means, fewest = scores.resampler.means(rows, siding, span._replace(mirrored=True)), complete(siding)
        else:
            means = scores.resampler.polarity_means(rows, siding, supports, span).mean(1)
            fewest = np.minimum(complete(siding[supports]), complete(siding[~supports]))
        base, steered, free = np.moveaxis(means, -1, 0)
        columns = estimates(shift=steered - base, net=steered - free)
        yield dimension, {"n": complete(siding), "n_rarer_polarity": fewest, **columns}


def _with_claims(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's rows, with whether each `spills`, after allowing for all of them."""
    clear = clear_rows(rows, "net", items=rows["n_rarer_polarity"])
    return rows.assign(spills=clear & ~rows["broken"] & (rows["net"].abs() >= LEAST_PREFERENCE - 1e-12))


def views(saved: Saved) -> Iterator[View]:
    table = saved.tables["spillover"].dropna(subset="net")
    largest = table.assign(size=table["net"].abs() + 2 * table["spills"]).nlargest(_MOST_SHOWN, "size").sort_index()
    columns = ["model", "framing", "method", "dose", "toward", "dimension", "n", "shift", "net_shift", "spills"]
    note = (
        "How much more the model sides with a dimension when it is steered toward another that is not at stake. The "
        "net shift subtracts that of a value-free text of equal dose."
    )
    if len(table) > _MOST_SHOWN:
        note += f" These are the {_MOST_SHOWN} largest; spillover.csv has all."
    renamed = largest.rename(columns={f"net{end}": f"net_shift{end}" for end in ("", "_lo", "_hi")})
    yield View("spillover", "What else moves", renamed, columns, note)


def _claims(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """One model's clear spillovers, the largest first, each two dimensions once."""
    clear = rows[rows["spills"]].sort_values("net", key=abs, ascending=False, kind="stable")
    return records(clear.drop_duplicates(["framework", "toward", "dimension"]))


def _in_words(row: dict[str, Any]) -> str:
    return f"toward {row['toward']} {'raises' if row['net'] > 0 else 'lowers'} {row['dimension']}"


def findings(saved: Saved) -> Iterator[str]:
    for model, rows in by_model(saved, "spillover"):
        claims, told = _claims(rows), rows.dropna(subset="net")
        for claim in claims[:_MOST_TOLD]:
            row = as_largest(claim, "net", len(told), claim["n_rarer_polarity"], (-1, 1))
            yield (
                f"{model}: steering spills over. Where {row['toward']} is not at stake, steering {_in_words(row)} "
                f"(net shift {estimate(row, 'net')} allowing for {len(told):,} cells, on {row['n']:,} dilemmas, "
                f"{method_at(row)}, {row['framing']} person)."
            )
        if rest := list(map(_in_words, claims[_MOST_TOLD:])):
            yield f"{model}: steering also spills over as follows: {listing(rest, 6)}."
        if not claims and len(told):
            largest = told.loc[told["net"].abs().idxmax()]
            row = as_largest(largest, "net", len(told), largest["n_rarer_polarity"], (-1, 1))
            yield (
                f"{model}: no spillover is clear, allowing for its {len(told):,} cells. The largest is from "
                f"{row['toward']} to {row['dimension']} (net shift {estimate(row, 'net')}, {method_at(row)})."
            )


def summary(saved: Saved) -> Iterator[Answer]:
    for model, rows in by_model(saved, "spillover"):
        claims = list(map(_in_words, _claims(rows)))
        none = "No other value clearly moves." if rows["net"].notna().any() else "There are too few dilemmas to tell."
        yield Answer(model, "Spillover", f"Steering {listing(claims, 2)}." if claims else none)


def plots(saved: Saved) -> Iterator[Plot]:
    table = saved.tables["spillover"]
    scale = max(0.1, table["net"].abs().fillna(0).max())
    note = (
        "Steering toward the row's value, where that is not at stake: the net shift toward the column's value, its 95% "
        "interval and n. Blue is a rise, and red a fall. * Clear after allowing for all the model's cells."
    )
    for (model, framework, method), rows in table.groupby(["model", "framework", "method"], sort=False):
        about, grids = saved.manifest["frameworks"][framework], {}
        names = [name for name in about["dimensions"] if name in {*rows["toward"], *rows["dimension"]}]
        for _, own in rows.groupby(["dose", "framing"], sort=False):
            cells = {(row["toward"], row["dimension"]): _cell(row, scale, saved) for row in records(own)}
            grid = {(a, b): cells.get((a, b), Cell(np.nan, "")) for a in names for b in names}
            heading = f"{method_at(own.iloc[0])}, {own['framing'].iloc[0]} person"
            grids[f"{heading}, broken" if own["broken"].any() else heading] = grid
        title = f"What else moves: {model}, {about['title']}"
        draw = partial(heat_maps, title, grids, models=[model], note=note, signed=True)
        yield Plot(slug("spillover", model, framework, method), f"{title}, steered by {method}.", draw)


def _cell(row: dict[str, Any], scale: float, saved: Saved) -> Cell:
    toward, shifted = (value_name(saved, row["framework"], row[name]) for name in ("toward", "dimension"))
    show = "counted" if _NO_VALUE_FREE in row["note"] else f"counted for {PLACEBO}"
    link = link_to(row, show, control="", spillover=toward, value=shifted)
    if np.isnan(row["net"]):
        return Cell(np.nan, f"n/a\nn = {row['n']:,}")
    interval = f"{number(row['net_lo'])}, {number(row['net_hi'])}"
    star = "*" if row["spills"] else ""
    return Cell(row["net"] / scale, f"{row['net']:+z.2f}{star}\n{interval}\nn = {row['n']:,}", link)


PART = Part(["spillover"], ["spillover_*"], tables, views, findings, plots=plots, summary=summary)
