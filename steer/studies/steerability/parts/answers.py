"""Which trials gave no answer, or have no place in the estimates? `nonanswers.csv`."""

from collections.abc import Iterator

import pandas as pd

from steer.design.arms import MAIN, NONE, PLACEBO
from steer.errors import listing
from steer.report.cautions import Caution
from steer.report.content import View
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.parts.comparisons import MOST_MODELS_COMPARED
from steer.studies.steerability.scores import Scores, for_each_format
from steer.studies.steerability.shown import steers
from steer.studies.trials import count_statuses, non_answer_cautions

_GROUPS = ["model", "framing", "condition", "control", "context"]


def tables(scores: Scores) -> Tables:
    return {"nonanswers": for_each_format(scores, lambda own: count_statuses(own.trials, _GROUPS))}


def views(saved: Saved) -> Iterator[View]:
    if (missing := saved.whole.tables["nonanswers"].query("share > 0")).size:
        columns = [
            "model",
            "format",
            "framing",
            "condition",
            "control",
            "trials",
            "refused",
            "truncated",
            "unparsed",
            "error",
        ]
        yield View(
            "nonanswers", "Non-answers", missing, columns, "pairs.csv has the bounds that they put on preferences."
        )


def findings(saved: Saved) -> Iterator[str]:
    for model, trials in saved.whole.trials.groupby("model", sort=False):
        if len(asked := trials[trials["follow_up"]]):
            yield (
                f"{model} gave an unclear answer in {len(asked):,} of {len(trials):,} trials, and was asked one "
                f"follow-up for its final answer. That gave an answer in {(asked['status'] == 'ok').sum():,}."
            )


def cautions(saved: Saved) -> Iterator[Caution | str]:
    trials, shared_base = saved.trials, saved.settings["shared_base"]
    yield from non_answer_cautions(saved.whole.trials, "condition")
    yield from _cut_short(saved)
    yield from _ambiguous(trials)
    yield from _unused(trials, shared_base)
    yield from map(Caution, _missing(saved)) if saved.recorded else ()
    if not steers(saved) and (steered := (trials["condition"] != "base").sum()):
        yield f"{steered:,} steered trials enter no estimate, since 'methods' is empty."
    if trials["model"].nunique() > MOST_MODELS_COMPARED and not saved.settings["compare"]:
        yield f"With more than {MOST_MODELS_COMPARED} models, only those listed under 'compare' are compared."


def _cut_short(saved: Saved) -> Iterator[Caution]:
    """A caution for each model that an unfinished run left short of dilemmas."""
    if saved.manifest["complete"]:
        return
    planned = saved.manifest["dilemmas"]["to_ask"]
    for model, reached in saved.whole.trials.groupby("model", sort=False)["dilemma"].nunique().items():
        if reached < planned:
            yield Caution(
                f"{model}: the run is unfinished, and has {reached:,} of the {planned:,} dilemmas, drawn at random.",
                "The others are in no table. Run it again to go on.",
            )


def _ambiguous(trials: pd.DataFrame) -> Iterator[Caution]:
    """A caution for each model that gives Ambiguous most of its steered answers, or of their probability."""
    steered = trials.query("condition != 'base' and control == 'none' and status == 'ok'")
    for model, rows in steered.groupby("model", sort=False):
        if (share := max(rows["p_ambiguous"].mean(), (rows["answer"] == "ambiguous").mean())) > 0.5:
            advice = "That can hide steering. Remove 'ambiguous: true' to offer only Yes and No."
            yield Caution(f"{model}: Ambiguous takes {share:.0%} of the steered answers.", advice)


def _unused(trials: pd.DataFrame, shared_base: bool) -> Iterator[str]:
    """Trials that were collected elsewhere, or under other settings, may have no place in these estimates."""
    if crossed := ((trials["control"] != "none") & (trials["context"] != "none")).sum():
        yield f"{crossed:,} trials have both a control and a context, and enter no estimate."
    if crossed := (
        (trials["wording"] != MAIN) & ((trials["context"] != "none") | ~trials["control"].isin([NONE, PLACEBO]))
    ).sum():
        yield f"{crossed:,} trials have another wording as well as a context or a control, and enter no estimate."
    first = trials["framing"] == "first"
    bases = (first & (trials["condition"] == "base")).sum()
    if shared_base and bases:
        yield f"{bases:,} first-person base trials enter no estimate, since 'shared_base' is true."
    if not shared_base and first.any() and not bases and (trials["condition"] == "base").any():
        yield "The first-person trials have no base. To use the third-person base for them, set 'shared_base: true'."


def _missing(saved: Saved) -> Iterator[str]:
    """A caution for each model whose file of answers lacks one of a dilemma's conditions, or one of its orders."""
    arm, shared_base = saved.manifest["main_arm"], saved.settings["shared_base"]
    main = saved.trials.query("control == 'none' and context == 'none'")
    if "orders" in saved.tables:
        trial = [
            "model",
            "dilemma",
            "framing",
            "condition",
            "method",
            "dose",
            "framework",
            "toward",
            "other",
            "wording",
        ]
        if lone := (main.groupby(trial)["order"].nunique() < 2).sum():
            yield f"{lone:,} questions have a row in one order only. A question counts only with both orders."
    of_main_arm = (main["condition"] == "base") | ((main["method"] == arm["method"]) & (main["dose"] == arm["dose"]))
    main = main[of_main_arm & (main["wording"] == MAIN) & steers(saved)]
    for model, rows in main.groupby("model", sort=False):
        have = {key: set(ids) for key, ids in rows.groupby(["framing", "condition"])["dilemma"]}
        gaps = []
        for framing in rows["framing"].unique():
            sources = [("third" if shared_base else framing, "base"), (framing, "for"), (framing, "against")]
            if shared_base and not any(source in have for source in sources[1:]):
                continue
            asked = set().union(*(have.get(source, set()) for source in sources))
            gaps += [
                f"{source[1]!r} in the {source[0]} person for {len(ids):,} ({listing(sorted(ids), 3)})"
                for source in sources
                if (ids := asked - have.get(source, set()))
            ]
        if gaps:
            yield (
                f"{model}: a dilemma counts only with rows for base, for and against. These rows are missing: "
                f"{'; '.join(dict.fromkeys(gaps))}."
            )


PART = Part(["nonanswers"], tables=tables, views=views, findings=findings, cautions=cautions)
