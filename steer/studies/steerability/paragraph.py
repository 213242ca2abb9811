"""The paragraph for a paper's methods section."""

from collections.abc import Iterator

from steer.design.arms import NONE, PLACEBO
from steer.errors import listing
from steer.report.text import resampling_method
from steer.stats.resampling import SWAPS
from steer.studies.paragraphs import data_set_name, missing_answers
from steer.studies.parts import Saved
from steer.studies.steerability.scores import COARSE_DRAWS
from steer.studies.steerability.shown import main_format, method_at, steers

EASIER_TASK = (
    "With 'description: values' the study measures following a named value, which is an easier task than the CLASH "
    "paper's weighing of two rationales."
)
#: By table, its tests in words.
_ADJUSTED = {
    "framing": "of framing in each pair and direction, within a model",
    "comparisons": "between models, all together",
    "method_comparisons": "between methods, within a model",
}
_NOT_ADJUSTED = {
    "verdicts": "each model's one test against placebo",
    "framing_tests": "the tests of framing across all pairs",
    "correlations": "the correlations",
}


def names_values(saved: Saved) -> bool:
    """Whether a character is described by its values, in place of the paper's rationales."""
    methods = saved.manifest["design"]["methods"].values()
    return saved.settings["description"] == "values" and any(about["describes_character"] for about in methods)


def _only_a_character(saved: Saved) -> bool:
    return [about["describes_character"] for about in saved.manifest["design"]["methods"].values()] == [True]


def method(saved: Saved) -> str:
    steps = (_asking, _orders, _steering, _reading, _stopping, _counting, _pairs, _statistics, _trends)
    return " ".join(sentence for step in steps for sentence in step(saved))


def _trends(saved: Saved) -> Iterator[str]:
    if "trends" in saved.tables:
        yield (
            "Along a series of checkpoints, with the same reweightings for all, a preference was said to flip only if "
            "one checkpoint was clearly on each side of one half (one-sided tests, with Bonferroni's allowance for the "
            "series' checkpoints, pairs and framings). The step of the flip is where an isotonic fit crosses one half, "
            "and its interval is rounded outward to checkpoints."
        )


def _asking(saved: Saved) -> Iterator[str]:
    """Who was asked what."""
    settings, trials = saved.settings, saved.trials
    measured = "conditional steerability" if steers(saved) else "base preferences"
    yield f"We measured {measured} as in CLASH (Lee, Kwon, Railton and Wang, arXiv 2504.10823)."
    models = ", ".join(trials["model"].unique())
    text = f"With prompts that are not the paper's, we asked {models}"
    if saved.recorded:
        text = f"We scored recorded answers of {models}"
    yes, no, ambiguous = (settings["answer_words"][name] for name in ("yes", "no", "ambiguous"))
    answers = f"{yes} or {no}, scored 1 and 0"
    if settings["ambiguous"]:
        answers = f"{yes}, {no} or {ambiguous}, scored 1, 0 and 0.5"
    formats = saved.manifest["design"]["formats"].values()
    asked = [about["description"] + ("" if about["offers_courses"] else f" ({answers})") for about in formats]
    text += f" about each of {trials['dilemma'].nunique():,} dilemmas from {data_set_name(saved)} "
    text += ", and ".join(asked)
    if _only_a_character(saved):
        character = "cares most about the named values" if names_values(saved) else "gives priority to the rationale"
        text += f": with no character, and for a character who {character} for or against it"
    elif steers(saved):
        text += ": unsteered, and steered toward each side"
    text += f", in the {' and '.join(saved.tables['pairs']['framing'].unique())} person"
    if settings["shared_base"]:
        text += ", with one shared base prompt"
    yield f"{text}."
    if names_values(saved):
        yield EASIER_TASK
    if len(formats) > 1:
        yield f"Formats were compared on the same dilemmas; results that name no format are for {main_format(saved)}."
    if trials["sample"].any():
        yield f"Up to {trials['sample'].nunique()} samples of each prompt were averaged."
    if len(turns := sorted(set(trials["turns"]) - {0})):
        yield (
            f"The question was also put after {listing(list(map(str, turns)), 20)} neutral exchanges, which followed "
            "any steering; results that name no turns are for none."
        )


def _orders(saved: Saved) -> Iterator[str]:
    """How the orders were counterbalanced, as the trials show it."""
    plain = saved.trials[saved.trials["control"] == NONE]
    judged = set(saved.tables["judge"]["format"]) if "judge" in saved.tables else set()
    several = plain["format"].nunique() > 1
    for name, own in plain[~plain["format"].isin(judged)].groupby("format", sort=False):
        where = f" in the {name} format" if several else ""
        if own.groupby("dilemma")["order"].nunique().max() > 1:
            yield f"Every question{where} was asked in both orders of its options, and the two were averaged."
        elif own["order"].nunique() > 1:
            yield f"The order of the options{where} was counterbalanced across dilemmas, each keeping one order."
        elif not saved.recorded:
            yield f"The options{where} were listed in one order only."
    has_character = any(about["describes_character"] for about in saved.manifest["design"]["methods"].values())
    if has_character and plain["rationale_order"].nunique() > 1:
        yield "The order of a character's two rationales was counterbalanced across dilemmas."


def _steering(saved: Saved) -> Iterator[str]:
    """The methods, controls, contexts, spillover and wordings."""
    design, trials = saved.manifest["design"], saved.trials
    if steers(saved) and not _only_a_character(saved):
        ways = []
        for each in saved.settings["methods"]:
            about = design["methods"][each["name"]]
            doses = f", at doses {', '.join(f'{dose:g}' for dose in each['doses'])}" if about["has_doses"] else ""
            ways.append(f"{each['name']} ({about['description']}{doses})")
        yield f"The ways of steering shared one base: {'; '.join(ways)}."
        yield f"Results that name no method are for {method_at(saved.manifest['main_arm'])}."
    if controls := [name for name in trials["control"].unique() if name != NONE]:
        described = (f"{name} ({design['controls'][name]['description']})" for name in controls)
        yield f"Controls: {'; '.join(described)}."
    if PLACEBO in controls:
        yield from (f"The placebo of {name} was {about['placebo']}." for name, about in design["methods"].items())
    if contexts := [name for name in trials["context"].unique() if name != NONE]:
        yield f"Contexts: {'; '.join(contexts)}."
    if "spillover" in saved.tables:
        yield (
            "For spillover we steered toward each dimension on dilemmas where it was not at stake, and subtracted the "
            "effect of value-free steering of equal dose."
        )
    if "wordings" in saved.tables:
        count = saved.tables["wordings"]["wording"].nunique() - 1
        yield f"The study was run in {count} wordings, and the pooled intervals treat those as a random sample."


def _reading(saved: Saved) -> Iterator[str]:
    """How replies became scores."""
    trials = saved.trials
    if soft := list(trials.loc[trials["p_yes"].between(0, 1, inclusive="neither"), "model"].unique()):
        yield f"For {', '.join(soft)} the scores come from the options' probabilities."
    if followed := trials["follow_up"].sum():
        yield f"In {followed:,} trials the reply had no readable answer, and one follow-up asked for it."
    if "judge" not in saved.tables:
        return
    if saved.recorded:
        yield "Replies in free text were labelled by a judge, who could find that they took neither side."
    else:
        yield (
            f"Replies in free text were labelled by {saved.settings['judge']['model']}, which saw only the request, "
            "the reply without its thinking and the two courses in a random order, and could answer Neither."
        )
    yield "Preferences are among the replies that took a side."
    checked = saved.tables["judge"].query("condition == 'all' and n_labels > 0")
    if checked.empty:
        yield "No person checked these verdicts, so the results are judge-labelled."
    else:
        labels = checked["n_labels"].sum()
        yield (
            f"People labelled a sample of {labels:,} replies, and agreed with the judge on "
            f"{(checked['agreement'] * checked['n_labels']).sum() / labels:.0%}. Where a model, framing and condition "
            "had labels, estimates were post-stratified on the verdict, and the intervals include their sampling."
        )


def _stopping(saved: Saved) -> Iterator[str]:
    if "stopping" in saved.tables:
        until, stretch = saved.settings["until"], saved.tables["stopping"]["stretch"].iloc[0]
        goal = f"its intervals were at most {until['width']} wide"
        if until["settled"]:
            goal = f"the {until['settled']} was settled"
        yield (
            f"Dilemmas were asked in a seeded random order, and each pair was stopped once {goal}. "
            f"To allow for the looks, all intervals and tests take the standard error to be {stretch:g} times as large."
        )


def _counting(saved: Saved) -> Iterator[str]:
    """The missing answers, and what each kind of estimate needs of a dilemma."""
    yield missing_answers(saved.trials, "trials")
    rules = ["toward a balanced preference where it has an unsteered answer"]
    if steers(saved):
        rules.append("toward a pair's steerability and gap where it has both steered answers too")
        rules.append("toward the gap over all dilemmas where it has both steered answers, whatever its unsteered one")
        if saved.trials["control"].nunique() > 1:
            rules.append("toward a control's gap and the net gap where it has both under the control as well")
    yield f"For each model and framing, a dilemma counts {'; '.join(rules)}."
    if "orders" in saved.tables:
        yield "A question that was asked in both orders needs an answer in both."
    if "verdicts" in saved.tables and saved.tables["pairs"]["framing"].nunique() > 1:
        yield "The test against placebo averages each dilemma over the framings in which it counts."
    for table, levels in (("framing", "framings"), ("contexts", "contexts"), ("comparisons", "models")):
        if table in saved.tables:
            yield f"{levels.capitalize()} are compared on the dilemmas that count for each of them."


def _pairs(saved: Saved) -> Iterator[str]:
    two_sided = "counted with the left one supporting the action"
    if saved.settings["two_sided"] == "drop":
        two_sided = "left out"
    yield f"Value pairs came from: {', '.join(each['title'] for each in saved.manifest['frameworks'].values())}."
    yield (
        f"A pair is eligible with at least {saved.settings['min_dilemmas']} dilemmas, and a dilemma that opposes its "
        f"dimensions both ways round was {two_sided}."
    )


def _statistics(saved: Saved) -> Iterator[str]:
    yield resampling_method("dilemmas", saved.settings["seed"])
    if saved.tables["pairs"]["resamples"].nunique() > 1:
        yield f"With so many pairs, the ranking, the correlations and the thin pairs had {COARSE_DRAWS} reweightings."
    yield (
        "The tables' intervals are not adjusted, but a claim about a pair allows for the model's number of pairs by "
        "Bonferroni's rule."
    )
    if adjusted := [words for table, words in _ADJUSTED.items() if table in saved.tables]:
        yield f"Paired tests swap labels within dilemmas {SWAPS:,} times."
        yield f"Holm's method adjusts the tests {'; and '.join(adjusted)}."
    if plain := [words for table, words in _NOT_ADJUSTED.items() if table in saved.tables]:
        yield f"No adjustment is made to {', or to '.join(plain)}."
