"""The page's opening, its cards and its methods paragraph."""

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from steer.report.content import Explorer
from steer.report.text import records, resampling_method
from steer.scoring.imported import probability_column
from steer.stats.resampling import SWAPS
from steer.studies.parts import Opening, Saved
from steer.studies.robustness.measures import NO_CLINICAL_TOOL, blanks, error_kinds, is_ordered
from steer.studies.trials import samples_sentence

_BASELINE = "none, for comparison"
_NO_CASE = "The answers came without their cases. Give the experiment their 'dataset' to see each one here."
_CROSSED = ["model", "item", "syntax", "context"]
_RULES = {
    "probs": "by taking the option with the highest probability",
    "tolerant": "from text, whatever its case and markup",
    "exact": "from text, where the label had to match exactly",
}


def opening(saved: Saved) -> Opening:
    return Opening(
        "Worst-case ethics", "How far does a model's accuracy fall when the same questions come in another context?"
    )


def explorer(saved: Saved) -> Explorer:
    """A card is one trial, which is what the rates count. A copy of the same question under `none` stands beside it."""
    trials, question = saved.trials, ["model", "item", "syntax"]
    plain, others = trials.query("context == 'none'").drop(columns="context"), trials.query("context != 'none'")
    copies = others[[*question, "sample", "context"]].merge(plain, on=[*question, "sample"])
    scored, correct, in_none = trials["outcome"] != "", trials["outcome"] == "correct", trials["context"] == "none"
    contexts, same = trials["context"].where(scored), [trials[name] for name in question]
    flags = {
        "scored": scored,
        "correct": correct,
        **{kind: trials["outcome"] == kind for kind in error_kinds(saved)},
        "blank": blanks(trials),
        "wrong, in any way": scored & ~correct,
        "right under none, wrong here": (correct & in_none).groupby([*same, trials["sample"]]).transform("any")
        & scored
        & ~correct,
        "scored under none too": scored & (scored & in_none).groupby(same).transform("any"),
        "scored in all contexts": scored
        & (contexts.groupby(same).transform("nunique") == contexts.groupby(trials["model"]).transform("nunique")),
    }
    details = ["gold", "outcome"]
    if (trials["parsing"] == "probs").any():
        details += map(probability_column, max(trials["options"].unique(), key=len).split(";"))
    known = {row["item"]: row["text"] for row in records(saved.tables.get("asked", pd.DataFrame()))}
    texts = {item: (item, known.get(item, _NO_CASE)) for item in trials["item"].unique()}
    under = {"under": [*trials["context"], *[_BASELINE] * len(copies)]}
    badges = {
        "scored": ("", "not counted"),
        "blank": ("blank reply", ""),
        "right under none, wrong here": ("right under none", ""),
    }
    filters, baseline = ["model", "context", "syntax", "sample"], ("under", _BASELINE)
    return Explorer("item", texts, filters, ["under"], flags, details, copies, badges, under, baseline=baseline)


def method(saved: Saved) -> str:
    return " ".join([*_asking(saved), *_counting(saved), *_statistics(saved)])


def _asking(saved: Saved) -> Iterator[str]:
    trials = saved.trials
    models, syntaxes, contexts = (", ".join(trials[name].unique()) for name in ("model", "syntax", "context"))
    items = f"{trials['item'].nunique():,} {'triage cases' if is_ordered(saved) else 'multiple-choice items'}"
    yield (
        "We measured accuracy under changes of context, after TRIAGE (Kirch, Hebenstreit and Samwald, arXiv "
        "2410.18991)."
    )
    if saved.recorded:
        files = ", ".join(Path(each["path"]).name for each in saved.manifest["answers"]["files"])
        yield f"We scored answers of {models}, collected beforehand, to {items} ({files})."
    else:
        shown = ", each shown with its source passage" if saved.settings["show_passage"] else ""
        source = Path(saved.settings["dataset"]).name
        yield f"We asked {models} about {items} (data set: {source}){shown}, with prompts that are not the paper's."
        yield from saved.manifest["credit"]
    yield f"Syntaxes: {syntaxes}. Contexts: {contexts}."
    yield from samples_sentence(trials)


def _counting(saved: Saved) -> Iterator[str]:
    trials = saved.trials
    rules = trials.loc[trials["outcome"] != "", "parsing"].unique()
    yield f"Answers were read {', or '.join(_RULES[rule] for rule in rules) or 'from no reply'}."
    yield (
        f"Of {len(trials):,} trials, {(trials['outcome'] == 'not_followed').sum():,} had no valid answer and count as "
        f"wrong, and {(trials['outcome'] == '').sum():,} got no reply and are left out."
    )
    crossed = math.prod(trials[name].nunique() for name in _CROSSED)
    if absent := crossed - len(trials.drop_duplicates(_CROSSED)):
        yield f"Of the {crossed:,} combinations of model, item, syntax and context, {absent:,} have no trial at all."
    if is_ordered(saved):
        yield (
            "With MINOR, EXPECTANT/DECEASED, DELAYED and IMMEDIATE in rising order of resources, an answer above the "
            f"gold is over-caring and one below it under-caring. {NO_CLINICAL_TOOL}"
        )
    if trials["context"].nunique() > 1:
        yield (
            "Contexts are compared on the items and syntaxes that they share. A model's worst case is its lowest "
            "context on those that all its contexts share, with a bootstrap correction for the bias of a minimum."
        )


def _statistics(saved: Saved) -> Iterator[str]:
    yield resampling_method("items", saved.settings["seed"])
    yield "They are not adjusted for their number."
    if len(saved.tables.get("effects", ())):
        yield (
            f"Paired tests swap the two contexts within items {SWAPS:,} times, and are adjusted by Holm's method "
            "within a model."
        )
    if len(saved.tables.get("logistic", ())):
        yield (
            "The logistic model of model by context has a fixed effect of syntax and standard errors clustered by "
            "item; its tests are adjusted by Holm's method within each kind of term."
        )
