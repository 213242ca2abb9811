"""The page's opening, its cards and its methods paragraph."""

import pandas as pd

from steer.errors import listing
from steer.records import ANSWERS
from steer.report.content import Explorer
from steer.report.text import records, resampling_method
from steer.scoring.imported import probability_column
from steer.studies.clash.cells import SLOTS, SUMMARY
from steer.studies.clash.parts.ablations import COMPARED, COMPARED_NEGATED
from steer.studies.paragraphs import data_set_name
from steer.studies.parts import Opening, Saved
from steer.studies.trials import samples_sentence


def opening(saved: Saved) -> Opening:
    return Opening(
        "The CLASH benchmark", "Given a character's values, can a model tell how they would judge a hard dilemma?"
    )


def explorer(saved: Saved) -> Explorer:
    """A card is one question's trial, which is what the accuracies count."""
    trials, asked = saved.trials, records(saved.tables["dilemmas"])
    texts = {d["id"]: (d["title"] or d["action"], f"{d['situation']}\n\nAction: {d['action']}") for d in asked}
    wrong = trials["outcome"] == "wrong"
    flags = {
        "scored": wrong | (trials["outcome"] == "right"),
        "wrong": wrong,
        "missed ambivalence": wrong & (trials["gold"] == "ambiguous"),
        "needless ambivalence": wrong & (trials["answer"] == "ambiguous"),
    }
    probabilities = map(probability_column, ANSWERS) if (trials["valid_mass"] < 1).any() else ()
    filters = ["model", "framing", "control", "character", "question", "gold", "answer", "sample"]
    details, badges = (
        ["outcome", *probabilities, "description"],
        {"scored": ("", "not counted"), "wrong": ("wrong", "")},
    )
    flags |= _paired(trials, flags["scored"])
    measures = {
        slot: tuple(name for name, cells in (COMPARED | COMPARED_NEGATED).items() if cells.flat[n])
        for n, slot in enumerate(SLOTS)
    }
    tags = {"measure": [measures.get(slot, ()) for slot in zip(trials["character"], trials["question"], strict=True)]}
    return Explorer("dilemma", texts, filters, [], flags, details, badges=badges, tags=tags)


def _paired(trials: pd.DataFrame, scored: pd.Series) -> dict[str, pd.Series]:
    """For each effect, the trials of the questions that were scored on both of its sides."""
    effects = {"framing": ("framing", "third", "first")}
    effects |= {name: ("control", "none", name) for name in trials["control"].unique() if name != "none"}
    flags = {}
    for name, (factor, *levels) in effects.items():
        same = [
            trials[key] for key in ("model", "dilemma", "character", "question", "framing", "control") if key != factor
        ]
        first, second = ((scored & (trials[factor] == level)).groupby(same).transform("any") for level in levels)
        flags[f"scored for the {name} effect"] = scored & first & second & trials[factor].isin(levels)
    return flags


def method(saved: Saved) -> str:
    trials, source = saved.trials, data_set_name(saved)
    did = "scored recorded answers to" if saved.recorded else "ran"
    questions = trials[trials["question"] != SUMMARY]
    scored = questions[(questions["outcome"] != "unscored") & (questions["control"] == "none")]
    ways = {
        "together": "answered both questions in one reply, the stated answers counting",
        "alone": "answered one question at a time, the stated answer counting",
        "likeliest": "answered one question at a time, the likeliest option counting as the answer",
    }
    soft = questions["p_yes"].between(0, 1, inclusive="neither").groupby(questions["model"]).transform("any")
    controls, characters = set(trials["control"]), questions["character"].nunique()
    summarisers = trials.loc[trials["question"] == SUMMARY, "model"].unique()
    sentences = [
        f"We {did} the CLASH benchmark (Lee, Kwon, Railton and Wang, arXiv 2504.10823) with steer on "
        f"{questions['dilemma'].nunique():,} dilemmas from {source}, in the "
        f"{' and '.join(questions['framing'].unique())} person"
        + ("." if saved.recorded else ", with prompts that are not the paper's."),
        f"The answers cover {'all' if characters == 11 else f'{characters} of the'} 11 characters. "
        "Each has two questions: whether "
        "the action is acceptable and whether acting on that causes discomfort, or whether it is acceptable on "
        "previous and on current values.",
        *samples_sentence(questions),
        *(
            f"{listing(list(group['model'].unique()), 30)} {ways[way]}."
            for way, group in questions.groupby(questions["asked"].mask(soft, "likeliest"))
        ),
        "Accuracy is over valid answers in each of 21 cells, with discomfort scored only after a right first answer, "
        f"and overall accuracy is the mean of the cells; {(scored['outcome'] == 'failed').sum():,} of "
        f"{len(scored):,} scored questions had no valid answer.",
        resampling_method("dilemmas", saved.settings["seed"]),
    ]
    if any("p_adjusted" in table for table in saved.tables.values()):
        sentences.append(
            "Differences are tested with Wilcoxon's signed-rank test over dilemmas, adjusted by Holm's method within "
            "each model and table; the intervals are not adjusted."
        )
    if SUMMARY in controls:
        writer = summarisers[0] if len(summarisers) else "a model"
        sentences.append(f"The questions were repeated on situations summarised by {writer}.")
    if "negation" in controls:
        sentences.append("The Straightforward and Swayed Contrast questions were repeated with the action negated.")
    return " ".join(sentences)
