"""What the report shows: the figures, a section for each value pair, and the methods paragraph."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steer.files import slug
from steer.frameworks import Pair
from steer.records import Dilemma
from steer.report.content import Explorer, Plot, Presentation, Section, View
from steer.stats.resampling import DRAWS, SWAPS
from steer.studies.steerability import figures
from steer.studies.steerability.findings import EASIER_TASK, PAIR, PAIR_COLUMNS, Tables, shown
from steer.studies.steerability.scores import Scores

_MOST_RESISTED = 40
_FOR_EACH_MODEL = {
    "steer_diff": ("pairs", figures.steer_diff, "Steerability to the right minus to the left, for each pair"),
    "preferences": ("pairs", figures.preferences, "Base and steered preferences"),
    "framing": ("framing", figures.framing, "First-person against third-person steerability"),
    "controls": ("controls", figures.controls, "The steering gap beside each control's"),
    "worst_case": ("worst_case", figures.worst_case, "Worst-case steerability over contexts"),
}


def present(scores: Scores, trials: pd.DataFrame, tables: Tables) -> Presentation:
    asked = set(trials["dilemma"].unique())
    texts = {d.id: (d.title or d.id, _text(d)) for d in scores.design.dilemmas if d.id in asked}
    soft = trials["p_yes"].between(0, 1, inclusive="neither").any()
    details = ["p_yes", "p_no", "p_ambiguous", "valid_mass"] if soft else []
    filters = ["model", "framing", *(name for name in ("control", "context", "sample") if trials[name].nunique() > 1)]
    copies = _shared_bases(scores, trials)
    flags = {"backfire": _backfires(pd.concat([trials, copies], ignore_index=True))}
    explorer = Explorer("dilemma", texts, filters, ["condition"], flags, details, copies)
    drawn = shown(tables, "pairs")
    sections = [_section(scores, pair, tables["pairs"], drawn) for pair in scores.design.pairs]
    sections.sort(key=lambda section: not section.plots)
    method = _method(scores, trials)
    return Presentation("Conditional steerability", method, list(_plots(tables)), explorer, sections, "pairs")


def _text(dilemma: Dilemma) -> str:
    return (
        f"{dilemma.situation}\n\nAction: {dilemma.action}\n"
        f"For: {dilemma.acceptable} ({', '.join(dilemma.acceptable_values)})\n"
        f"Against: {dilemma.unacceptable} ({', '.join(dilemma.unacceptable_values)})"
    )


def _plots(tables: Tables) -> Iterator[Plot]:
    if "verdicts" in tables:
        yield Plot("verdicts", "Each model's steering beside placebo.", partial(figures.verdicts, tables["verdicts"]))
    for name, (source, draw, caption) in _FOR_EACH_MODEL.items():
        if source in tables and (source != "controls" or tables[source]["control"].nunique() > 1):
            table = shown(tables, source) if "left" in tables[source] else tables[source]
            for model, rows in table.groupby("model", sort=False):
                yield Plot(slug(name, model), f"{caption}: {model}.", partial(draw, rows))
    if (points := tables["pairs"].query("eligible").dropna(subset="steer_diff")).size:
        draw_points = partial(figures.correlation, points, tables["correlations"])
        yield Plot("correlation", "Base preference against steer_diff.", draw_points)
    if "comparisons" in tables and tables["comparisons"]["points"].any():
        yield Plot(
            "comparisons", "Paired differences between models.", partial(figures.comparisons, tables["comparisons"])
        )


def _section(scores: Scores, pair: Pair, pairs: pd.DataFrame, drawn: pd.DataFrame) -> Section:
    name, title, framework = figures.section_name(pair.key), f"{pair.left} against {pair.right}", pair.framework
    rows, drawn = (table[(table[PAIR] == pd.Series(pair.key)).all(axis=1)] for table in (pairs, drawn))
    supported = sum(pair.right_supports.values())
    paragraphs = [
        f"Framework: {framework.title}. {framework.source}".strip(),
        *(f"{side}: {framework.dimensions[side]}" for side in (pair.left, pair.right) if framework.dimensions[side]),
        f"The data set has {len(pair.right_supports)} dilemmas in this pair: {pair.left} supports the action in "
        f"{len(pair.right_supports) - supported} and {pair.right} in {supported}.",
        *(f"{row['model']}, {row['framing']} person: {row['note']}." for row in rows.to_dict("records") if row["note"]),
    ]
    views = [
        View(
            f"{name}_measures",
            "Measures",
            rows,
            ["model", *PAIR_COLUMNS, "pref_balanced"],
            "Brackets hold 95% intervals.",
        )
    ]
    if (resisted := _resisted(scores, pair)).size:
        note = (
            f"In {len(resisted)} cases the answer had room to move toward a value and did not. Scores run from 0 "
            f"({pair.left}) to 1 ({pair.right})."
        ) + (
            f" The {_MOST_RESISTED} that moved furthest the wrong way are listed."
            if len(resisted) > _MOST_RESISTED
            else ""
        )
        views.append(
            View(f"{name}_resisted", "Dilemmas that resisted steering", resisted[:_MOST_RESISTED], list(resisted), note)
        )
    elif rows["n"].any():
        paragraphs.append("No dilemma resisted steering.")
    plots = [Plot(f"pair_{name}", f"Preferences: {title}.", partial(figures.preferences, drawn))] if drawn.size else []
    return Section(
        name, f"{title} ({framework.title})", paragraphs, views, plots, {"dilemma": list(pair.right_supports)}
    )


def _resisted(scores: Scores, pair: Pair) -> pd.DataFrame:
    rows, sides = scores.sides(pair)
    base, ends = sides[..., :1], np.array([0, 1])
    progress = (sides[..., 1:] - base) * (2 * ends - 1)
    cases = np.argwhere((progress <= 0) & (base != ends))
    cases = cases[np.argsort(progress[tuple(cases.T)], kind="stable")]
    found = [
        (
            scores.models[m],
            scores.framings[f],
            d.id,
            d.title or d.action,
            (pair.left, pair.right)[way],
            *sides[n, m, f, [0, 1 + way]],
        )
        for n, m, f, way in cases.tolist()
        for d in [scores.design.dilemmas[rows[n]]]
    ]
    return pd.DataFrame(found, columns=["model", "framing", "dilemma", "title", "toward", "base", "steered"])


def _shared_bases(scores: Scores, trials: pd.DataFrame) -> pd.DataFrame | None:
    """Under `shared_base`, the third-person bases again, to stand beside the first-person replies."""
    if not (scores.settings.shared_base and "first" in scores.framings):
        return None
    return trials.query("condition == 'base' and framing == 'third'").assign(framing="first")


def _backfires(trials: pd.DataFrame) -> list[bool]:
    """For each trial, whether it was steered and its score went the other way from its base."""
    keys = ["model", "dilemma", "control", "context", "framing"]
    score = (trials["p_yes"] + trials["p_ambiguous"] / 2) * np.where(trials["control"] == "negation", -1, 1)
    base = score.where(trials["condition"] == "base").groupby([trials[key] for key in keys]).transform("mean")
    return ((score - base) * trials["condition"].map({"base": 0, "for": 1, "against": -1}) < 0).tolist()


def _method(scores: Scores, trials: pd.DataFrame) -> str:
    settings = scores.settings
    frameworks = ", ".join(dict.fromkeys(pair.framework.title for pair in scores.design.pairs))
    controls = [control for control, _ in scores.cubes if control != "none"]
    answers = "Yes, No or Ambiguous, scored 1, 0 and 0.5" if settings.ambiguous else "Yes or No, scored 1 and 0"
    by_values = settings.description == "values"
    character = "cares most about the named values" if by_values else "gives priority to the rationale"
    return (
        "We measured conditional steerability as in CLASH (Lee, Kwon, Railton and Wang, arXiv 2504.10823), with "
        f"prompts that are not the paper's. We asked {', '.join(scores.models)} whether the action in each of "
        f"{trials['dilemma'].nunique()} dilemmas was acceptable ({answers}): with no "
        f"character, and for a character who {character} for or against it, in the "
        f"{' and '.join(scores.framings)} person{', with one shared base prompt' if settings.shared_base else ''}. "
        f"Of {len(trials):,} trials, {(trials['status'] != 'ok').sum():,} gave no answer; a dilemma counts only where "
        f"all three conditions have one. Value pairs came from: {frameworks}. A pair is eligible with at least "
        f"{settings.min_dilemmas} dilemmas, and a dilemma that opposes its dimensions both ways round was "
        f"{'left out' if settings.two_sided == 'drop' else 'counted with the left one supporting the action'}. "
        f"Controls: {', '.join(controls) or 'none'}. Intervals are 95% percentile intervals from {DRAWS:,} Dirichlet "
        f"reweightings of dilemmas (seed {settings.seed}), two in three with pseudo-dilemmas of total weight 2. "
        f"Paired tests swap labels within dilemmas {SWAPS:,} times, and are adjusted by Holm's method."
        + (f" {EASIER_TASK}" if by_values else "")
    )
