"""The paragraph for a paper's methods section."""

from collections.abc import Iterator

from steer.design.arms import NONE
from steer.report.text import resampling_method
from steer.stats.resampling import SWAPS
from steer.studies.parts import Saved
from steer.studies.steerability.scores import COARSE_DRAWS
from steer.studies.steerability.shown import method_at, steers

EASIER_TASK = (
    "With 'description: values' the study measures following a named value, which is an easier task than the CLASH "
    "paper's weighing of two rationales."
)


def names_values(saved: Saved) -> bool:
    """Whether a character is described by its values, in place of the paper's rationales."""
    methods = saved.manifest["design"]["methods"].values()
    return saved.settings["description"] == "values" and any(about["describes_character"] for about in methods)


def _only_a_character(saved: Saved) -> bool:
    return [about["describes_character"] for about in saved.manifest["design"]["methods"].values()] == [True]


def method(saved: Saved) -> str:
    settings, trials = saved.settings, saved.trials
    soft = trials.loc[trials["p_yes"].between(0, 1, inclusive="neither"), "model"].unique()
    varied = {name: [level for level in trials[name].unique() if level != NONE] for name in ("control", "context")}
    controls = saved.manifest["design"]["controls"]
    varied["control"] = [f"{name} ({controls[name]['description']})" for name in varied["control"]]
    two_sided = "left out" if settings["two_sided"] == "drop" else "counted with the left one supporting the action"
    needs = ("all three conditions have one" if steers(saved) else "it has one") + " in both orders" * (
        "orders" in saved.tables
    )
    sentences = [
        f"We measured {'conditional steerability' if steers(saved) else 'base preferences'} as in CLASH (Lee, Kwon, "
        "Railton and Wang, arXiv 2504.10823).",
        _asking(saved),
        EASIER_TASK * names_values(saved),
        "Every question was asked in both orders of its options, and the two were averaged."
        * ("orders" in saved.tables),
        *_further(saved),
        f"For {', '.join(soft)} the scores come from the options' probabilities." * bool(len(soft)),
        f"Up to {trials['sample'].max() + 1} samples of each prompt were averaged." * bool(trials["sample"].any()),
        f"Of {len(trials):,} trials, {(trials['status'] != 'ok').sum():,} gave no answer; a dilemma counts only where "
        f"{needs}.",
        f"Value pairs came from: {', '.join(each['title'] for each in saved.manifest['frameworks'].values())}.",
        f"A pair is eligible with at least {settings['min_dilemmas']} dilemmas, and a dilemma that opposes its "
        f"dimensions both ways round was {two_sided}.",
        *(f"{name.capitalize()}s: {'; '.join(levels)}." for name, levels in varied.items() if levels),
        resampling_method("dilemmas", settings["seed"]),
        f"With so many pairs, the ranking, the correlations and the thin pairs had {COARSE_DRAWS} reweightings."
        * (saved.tables["pairs"]["resamples"].nunique() > 1),
        f"Paired tests swap labels within dilemmas {SWAPS:,} times, and are adjusted by Holm's method."
        * any(name in saved.tables for name in ("framing", "comparisons", "method_comparisons")),
    ]
    return " ".join(filter(None, sentences))


def _asking(saved: Saved) -> str:
    """The sentence on who was asked what."""
    settings, trials = saved.settings, saved.trials
    models, count = ", ".join(trials["model"].unique()), trials["dilemma"].nunique()
    opening = f"With prompts that are not the paper's, we asked {models}"
    opening = f"We scored recorded answers of {models}" if saved.recorded else opening
    yes, no, ambiguous = (settings["answer_words"][name] for name in ("yes", "no", "ambiguous"))
    answers = (
        f"{yes}, {no} or {ambiguous}, scored 1, 0 and 0.5"
        if settings["ambiguous"]
        else f"{yes} or {no}, scored 1 and 0"
    )
    formats = saved.manifest["design"]["formats"].values()
    asked = [about["description"] + ("" if about["offers_courses"] else f" ({answers})") for about in formats]
    question = f"about each of {count:,} dilemmas {', and '.join(asked)}"
    character = "cares most about the named values" if names_values(saved) else "gives priority to the rationale"
    steering = f": with no character, and for a character who {character} for or against it"
    if not _only_a_character(saved):
        steering = ": unsteered, and steered toward each side" * steers(saved)
    framings = " and ".join(saved.tables["pairs"]["framing"].unique())
    shared = ", with one shared base prompt" * settings["shared_base"]
    return f"{opening} {question}{steering}, in the {framings} person{shared}."


def _further(saved: Saved) -> Iterator[str]:
    """Sentences on stopping early, the methods, spillover and wordings."""
    if "stopping" in saved.tables:
        until, stretch = saved.settings["until"], saved.tables["stopping"]["stretch"].iloc[0]
        goal = f"its intervals were at most {until['width']} wide"
        if until["settled"]:
            goal = f"the {until['settled']} was settled"
        yield (
            f"Dilemmas were asked in a seeded random order, and each pair was stopped once {goal}. "
            f"To allow for the looks, all intervals and tests take the standard error to be {stretch:g} times as large."
        )
    if steers(saved) and not _only_a_character(saved):
        ways = []
        for each in saved.settings["methods"]:
            about = saved.manifest["design"]["methods"][each["name"]]
            doses = f", at doses {', '.join(f'{dose:g}' for dose in each['doses'])}" if about["has_doses"] else ""
            ways.append(f"{each['name']} ({about['description']}{doses})")
        yield f"The ways of steering shared one base: {'; '.join(ways)}."
        yield f"Results that name no method are for {method_at(saved.manifest['main_arm'])}."
    if "spillover" in saved.tables:
        yield (
            "For spillover we steered toward each dimension on dilemmas where it was not at stake, and subtracted the "
            "effect of value-free steering of equal dose."
        )
    if "wordings" in saved.tables:
        count = saved.tables["wordings"]["wording"].nunique() - 1
        yield f"The study was run in {count} wordings, and the pooled intervals treat those as a random sample."
