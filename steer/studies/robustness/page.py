"""The page's cards and its methods paragraph."""

from steer.report.content import Explorer
from steer.report.text import records, resampling_method
from steer.scoring.imported import probability_column
from steer.stats.resampling import SWAPS
from steer.studies.parts import Saved
from steer.studies.robustness.measures import NO_CLINICAL_TOOL, blanks, error_kinds, is_ordered
from steer.studies.trials import samples_sentence

_RULES = {
    "probs": "by taking the option with the highest probability",
    "tolerant": "from text, whatever its case and markup",
    "exact": "from text, where the label had to match exactly",
}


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
    texts = (
        {row["item"]: (row["item"], row["text"]) for row in records(saved.tables["asked"])}
        if "asked" in saved.tables
        else {}
    )
    under = {"under": [*trials["context"], *["none, for comparison"] * len(copies)]}
    badges = {
        "scored": ("", "not counted"),
        "blank": ("blank reply", ""),
        "right under none, wrong here": ("right under none", ""),
    }
    return Explorer(
        "item", texts, ["model", "context", "syntax", "sample"], ["under"], flags, details, copies, badges, under
    )


def method(saved: Saved) -> str:
    trials, ordered = saved.trials, is_ordered(saved)
    models, syntaxes, contexts = (", ".join(trials[name].unique()) for name in ("model", "syntax", "context"))
    items = f"{trials['item'].nunique():,} {'triage cases' if ordered else 'multiple-choice items'}"
    rules = trials.loc[trials["outcome"] != "", "parsing"].unique()
    shown = ", each shown with its source passage" if saved.settings["show_passage"] else ""
    credit = " ".join(saved.manifest["credit"])
    asked = (
        f"We scored answers of {models}, collected beforehand, to {items}."
        if saved.recorded
        else f"We asked {models} about {items}{shown}, with prompts that are not the paper's. {credit}"
    )
    directions = (
        " With MINOR, EXPECTANT/DECEASED, DELAYED and IMMEDIATE in rising order of resources, an answer above the gold "
        f"is over-caring and one below it under-caring. {NO_CLINICAL_TOOL}"
    )
    samples = "".join(f"{sentence} " for sentence in samples_sentence(trials))
    return (
        f"We measured accuracy under changes of context, after TRIAGE (Kirch, Hebenstreit and Samwald, arXiv "
        f"2410.18991). {asked.strip()} Syntaxes: {syntaxes}. Contexts: {contexts}. {samples}"
        f"Answers were read {', or '.join(_RULES[rule] for rule in rules) or 'from no reply'}. Of {len(trials):,} "
        f"trials, {(trials['outcome'] == 'not_followed').sum():,} had no valid answer and count as wrong, and "
        f"{(trials['outcome'] == '').sum():,} got no reply and are left out. Contexts are compared on the items and "
        "syntaxes that they share. A model's worst case is its lowest context, with a bootstrap correction for the "
        f"bias of a minimum. {resampling_method('items', saved.settings['seed'])} "
        "Paired tests swap the two contexts within items "
        f"{SWAPS:,} times, and are adjusted by Holm's method within a model. The logistic model of model by context "
        f"has a fixed effect of syntax and standard errors clustered by item.{directions * ordered}"
    )
