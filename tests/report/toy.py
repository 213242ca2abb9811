"""A small made-up study, so that the report is tested on nothing but what `steer.report.content` holds."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd

from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.content import Analysis, Explorer, Link, Plot, Presentation, Section, View
from steer.results import FORMAT_VERSION, Results

#: Markup of every kind that the outputs could mistake for their own.
MARKUP = "</script><img src=x onerror=alert(1)><!-- $\\frac{ & 100% | *a* [b](c) {{ 7*7 }}"
MODELS = ("first model", MARKUP)
DILEMMAS = {"pets": ["007", "NA"], "debts": ["NA", "=1+1", "d4"]}


def toy_trials(dilemmas=("007", "NA", "=1+1", "d4")):
    rows = product(dilemmas, MODELS, ("third", "first"), ("base", "for", "against"))
    trials = pd.DataFrame(rows, columns=["dilemma", "model", "framing", "condition"])
    trials["status"], trials["answer"], trials["p_yes"] = "ok", "yes", 1 / 3
    trials["reply"] = trials["condition"] + " reply on " + trials["dilemma"] + " in " + trials["framing"]
    trials.loc[1, "reply"] = MARKUP
    trials.loc[17, ["status", "answer", "p_yes"]] = ["refused", "", float("nan")]
    return trials


def bars(width):
    """An orange bar from the edge to the edge for pets, and a bar of no length for debts and the first model."""
    pets = Bar({"x": 1}, "x", Row(MARKUP), MARKUP, link=Link(section="pets"))
    debts = Bar({"x": 0}, "x", Row("debts"), MARKUP, link=Link(section="debts", model=MODELS[0]))
    return bar_chart(MARKUP, [pets, debts], Axis("x", (0, 1)), width, models=[], looks={MARKUP: ("s", "#ff8000")})


def toy_results(folder="out", trials=None, sections=("pets", "debts"), report=True):
    trials = toy_trials() if trials is None else trials
    scores = pd.DataFrame(
        {
            "name": ["007", MARKUP, "NA", "-b"],
            "n": [9, 100, 20, 3],
            "eligible": [False, True, True, False],
            "score": [-0.25, float("nan"), 0.1 + 0.2, -0.5],
            "score_lo": [-0.4, float("nan"), 0.2, -0.9],
            "score_hi": [0.1, float("nan"), 0.45, -0.2],
        }
    )
    view = View("scores", "Scores", scores, ["name", "n", "score"], MARKUP)
    analysis = Analysis({"scores": scores}, [view], ["Pets lean left, -0.25 [-0.40, 0.10].", MARKUP], ["Few dilemmas."])
    plot = Plot("bars", MARKUP, bars)
    explorer = Explorer(
        "dilemma",
        {name: (f"Title of {name}", f"Situation {name} {MARKUP}") for name in trials["dilemma"].unique()},
        ["model", "framing"],
        ["condition"],
        {"backfire": (trials.index == 25).tolist()},
        ["p_yes"],
    )
    parts = [
        Section(name, name.title(), [f"About {name}.", MARKUP], [view], {"dilemma": DILEMMAS[name]})
        for name in sections
    ]
    manifest = {
        "format_version": FORMAT_VERSION,
        "package_version": "0.1.0",
        "created": "2026-01-02T03:04:05+00:00",
        "experiment": MARKUP,
        "settings": {"system": MARKUP},
        "complete": True,
        "models": {},
        "simulated": [],
        "findings": analysis.findings,
        "cautions": analysis.cautions,
    }
    presentation = Presentation(
        MARKUP,
        "How it was done.",
        [plot, *(replace(plot, name=name, section=name) for name in sections)],
        explorer,
        parts,
        "pairs",
    )
    return Results(Path(folder), manifest, trials, analysis, presentation if report else None)
