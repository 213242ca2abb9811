"""Is it the values that steer a model, or the wording? `controls.csv`, and the placebo's `verdicts.csv`."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.design.arms import NONE
from steer.errors import listing
from steer.registry import CONTROLS
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate, records
from steer.stats.measures import gaps
from steer.stats.resampling import estimates
from steer.stats.significance import clear_of_zero
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.measured import placebo_test
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import (
    PLACEBO_LOOKS,
    by_model,
    framed_bar,
    link_to,
    placebo_links,
    plots_by_model,
    size,
    steers,
)

EXCEEDS, CANNOT_TELL = "steering exceeds placebo", "steering cannot be told from placebo"
#: Where the net gap is surely below this, more dilemmas would find little.
_SMALL_GAP = 0.1
_WORDING_MEASURES = {"net": "changes the gap", "base_shift": "moves the base"}


def tables(scores: Scores) -> Tables:
    if not scores.steers and len(scores.varied("control")) == 1:
        return {}
    rows = np.flatnonzero(scores.cubes[scores.main].asked.any((1, 2, 3)))
    main = scores.cubes[scores.main].mean[rows]
    means = scores.resampler.means(rows, main[..., 1:], scores.span)
    blank = np.full_like(means[..., 0], np.nan)
    columns = estimates(gap=means[..., 0] - means[..., 1], net=blank, base_shift=blank)
    found: list[dict[str, Any]] = list(
        scores.rows({"n": complete(main[..., 1:] if scores.steers else main[..., :1]), **columns}, control="none")
    )
    cubes = {control: scores.cubes[arm] for control, arm in scores.varied("control").items()}
    for control, cube in cubes.items():
        if control == NONE or CONTROLS[control].is_reference:
            continue
        own, reference, span = cube.mean[rows], main, scores.span.beside(cube.span, 2)
        if templated := cubes.get(CONTROLS[control].reference):
            reference = np.where(templated.asked[rows] > 0, templated.mean[rows], main)
            span = templated.span.beside(cube.span, 2)
        if column := CONTROLS[control].reorders:
            # Each dilemma has its own order. Turning those that drew the reversed one keeps a bias from cancelling.
            turned = scores.drew_reversed(column)[rows].reshape(-1, 1, 1, 1)
            reference, own = np.where(turned, own, reference), np.where(turned, reference, own)
        steered = np.concatenate([reference[..., 1:], own[..., 1:]], -1)
        unsteered = np.stack([reference[..., 0], own[..., 0]], -1)
        bases = scores.resampler.means(rows, unsteered, scores.span.beside(cube.span, 1))
        # A control that changes only the description has the main base prompt, so its base_shift is exactly 0.
        shift = np.where(cube.asked[..., 0].any(0), bases[..., 1] - bases[..., 0], 0)
        columns = estimates(**gaps(scores.resampler, rows, steered, span), base_shift=shift)
        found += scores.rows({"n": complete(steered if scores.steers else unsteered), **columns}, control=control)
    table = scores.table(found)
    table.insert(2, "control", table.pop("control"))
    if (test := placebo_test(scores, scores.main)) is None:
        return {"controls": table}
    verdict = np.select([test["beats"], test["n"] > 0], [EXCEEDS, CANNOT_TELL], "no verdict, for lack of answers")
    return {"controls": table, "verdicts": test.drop(columns=["asked", "beats"]).assign(verdict=verdict)}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "framing", "control", "n", "gap", "net", "base_shift"]
    note = "The gap is acceptance when steered for, minus against. The net gap is the main gap minus the control's."
    if "verdicts" in saved.tables and saved.tables["controls"]["framing"].nunique() > 1:
        note += " These rows are for one framing each; the verdict against placebo is for both together."
    yield View("controls", "Controls", saved.tables["controls"], columns, note, 3)


def findings(saved: Saved) -> Iterator[str]:
    advice: dict[str, list[str]] = {}
    both = ", in both framings together" if saved.tables["controls"]["framing"].nunique() > 1 else ""
    for row in records(saved.tables["verdicts"]) if "verdicts" in saved.tables else ():
        yield f"{row['model']}: {row['verdict']} (net gap {estimate(row, 'net', 3)} over {row['n']} dilemmas{both})."
        if row["verdict"] == CANNOT_TELL:
            advice.setdefault(_what_to_try(row, saved), []).append(row["model"])
    yield from (f"For {listing(models)}: {text}" for text, models in advice.items())
    for model, rows in by_model(saved, "controls"):
        yield from _wording(model, rows, _rewordings(saved))


def summary(saved: Saved) -> Iterator[Answer]:
    verdicts = {row["model"]: row for row in records(saved.tables["verdicts"])} if "verdicts" in saved.tables else {}
    rewordings = _rewordings(saved)
    for model, rows in by_model(saved, "controls"):
        sentences = []
        if row := verdicts.get(model):
            sentences.append(_verdict_in_words(row))
        elif steers(saved):
            sentences.append("No placebo was run.")
        if failed := dict.fromkeys(row["control"].replace("_", " ") for _, row in wording_effects(rows, rewordings)):
            sentences.append(f"Its answers depend on {listing(list(failed))}.")
        elif rows["control"].isin(list(rewordings)).any():
            sentences.append("The wording has no clear effect.")
        yield Answer(model, "Controls", " ".join(sentences))


def _verdict_in_words(row: Mapping[str, Any]) -> str:
    if row["verdict"] not in (EXCEEDS, CANNOT_TELL):
        return "Too few replies have an answer to test the steering against its placebo."
    said = "beats its placebo" if row["verdict"] == EXCEEDS else "cannot be told from placebo"
    return f"The steering {said}, with a net gap of {estimate(row, 'net', 3 if abs(row['net']) < 0.1 else 2)}."


def _what_to_try(verdict: Mapping[str, Any], saved: Saved) -> str:
    """The next step for a model whose steering cannot be told from placebo."""
    steps = []
    if saved.manifest["design"]["methods"][saved.manifest["main_arm"]["method"]]["describes_character"]:
        if saved.settings["ambiguous"]:
            steps.append("'ambiguous: false'")
        if saved.settings["description"] != "values":
            steps.append("'description: values'")
    if verdict["net_hi"] > _SMALL_GAP:
        steps.append("more dilemmas")
    return f"next, try {', or '.join([*steps, 'a larger model'])}."


def _rewordings(saved: Saved) -> dict[str, str]:
    """The description of each control that changes only the words."""
    controls = saved.manifest["design"]["controls"]
    return {name: about["description"] for name, about in controls.items() if about["is_rewording"]}


def wording_effects(controls: pd.DataFrame, rewordings: Collection[str]) -> Iterator[tuple[str, pd.Series]]:
    """For one model, each control's largest `net` and `base_shift` that hold after allowing for all the others."""
    rows, names = controls[controls["control"].isin(list(rewordings))], list(_WORDING_MEASURES)
    clear = clear_of_zero(*(rows[[name + end for name in names]] for end in ("", "_lo", "_hi")))
    for n, name in enumerate(names):
        for _, found in rows[clear[:, n]].groupby("control", sort=False):
            yield name, found.loc[found[name].abs().idxmax()]


def _wording(model: str, controls: pd.DataFrame, rewordings: Mapping[str, str]) -> Iterator[str]:
    effects = [
        f"{rewordings[row['control']]} {_WORDING_MEASURES[name]} "
        f"({name} {estimate(row, name, 3)}, {row['framing']} person)"
        for name, row in wording_effects(controls, rewordings)
    ]
    if effects:
        yield f"{model}: its answers depend on wording and not on values alone, since {'; '.join(effects)}."


def cautions(saved: Saved) -> Iterator[str]:
    if "verdicts" not in saved.tables and steers(saved):
        yield "No placebo was run, so steering cannot be told from an effect of wording."


def plots(saved: Saved) -> Iterator[Plot]:
    if (verdicts := saved.tables.get("verdicts")) is not None:
        yield Plot("verdicts", "Each model's steering beside placebo.", partial(_verdict_figure, verdicts))
    bars = []
    for row in records(saved.tables["controls"]):
        if (control := row["control"]) == NONE:
            bars.append(
                framed_bar(row, "gap", Row("real steering"), "gap", size(row), link_to(row, "counted in a gap"))
            )
        else:
            own, both = (link_to(row, f"counted for {control}", control=level) for level in (control, ""))
            bars.append(framed_bar(row, "gap", Row(control), "gap", size(row), own))
            bars.append(framed_bar(row, "net", Row(control), "net", "", both))
    labels = {"gap": "acceptance when steered for, minus against", "net": "the real gap minus the control's"}
    axes = {name: Axis(label, limits_for(bars, cap=2)) for name, label in labels.items()}
    if steers(saved) and any(bar.panel == "net" for bar in bars):
        yield from plots_by_model("controls", "Steering and its controls", bars, axes)


def _verdict_figure(verdicts: pd.DataFrame, width: float) -> Any:
    looks = PLACEBO_LOOKS
    bars = [
        Bar(row, name, Row(row["model"], f"net {estimate(row, 'net')}\n{size(row)}"), series, link=link)
        for row in records(verdicts)
        for (name, link), series in zip(placebo_links(row).items(), looks, strict=True)
    ]
    reach = np.nan_to_num([bar.numbers for bar in bars])
    axis = Axis("gap: acceptance when steered for the action, minus against", (reach.min() - 0.05, reach.max() + 0.05))
    return bar_chart("Does steering move the answer more than its placebo does?", bars, axis, width, looks=looks)


PART = Part(
    ["controls", "verdicts"], ["verdicts", "controls_*"], tables, views, findings, cautions, plots, summary=summary
)
