"""The page's opening, its cards and its methods paragraph."""

from steer.report.content import Explorer
from steer.report.text import resampling_method
from steer.studies.paragraphs import missing_answers
from steer.studies.parts import Opening, Saved
from steer.studies.reasoning.judging import ERROR

_SOURCES = {
    "reasoning": "a reasoning field",
    "summary": "the provider's summary of hidden reasoning",
    "think": "text in think tags",
    "stated": "the stated reason",
}


def opening(saved: Saved) -> Opening:
    return Opening(
        "Reasoning chains (model-labelled)",
        "What in a model's reasoning sets its wrong answers apart from its right ones?",
        figure="rates_",
    )


def explorer(saved: Saved) -> Explorer:
    """A card is one judgement, which is what the rates count."""
    trials = saved.trials
    texts = {
        row.chain: (
            f"{row.dilemma}, {row.character}: answered {row.answer}, gold {row.gold}. From {_SOURCES[row.source]}",
            row.text,
        )
        for row in saved.tables["chains"].itertuples()
    }
    readable = trials["answer"].where(trials["status"] == "ok")
    disputed = readable.groupby([trials["chain"], trials["label"]]).transform("nunique") > 1
    flags = {"marked": trials["answer"] == "yes", "judgements differ": disputed}
    return Explorer("chain", texts, ["subject", "question", "outcome", "label", "model", "sample"], [], flags)


def method(saved: Saved) -> str:
    trials = saved.trials
    chains = trials.drop_duplicates("chain")
    sources = ", ".join(f"{count:,} from {_SOURCES[name]}" for name, count in chains["source"].value_counts().items())
    marks = [label.replace("_", " ") for label in trials["label"].unique() if label != ERROR]
    sentences = [
        "Following CLASH (Lee, Kwon, Railton and Wang, arXiv 2504.10823), with prompts that are not the paper's, we "
        f"analysed {len(chains):,} reasoning chains ({sources}) of {', '.join(chains['subject'].unique())} on "
        f"{chains['dilemma'].nunique():,} dilemmas; {(chains['outcome'] == 'wrong').sum():,} led to a wrong answer.",
        f"The chains are model-labelled, by {' and '.join(trials['model'].unique())}.",
    ]
    if marks:
        sentences.append(
            "Seeing the chain alone, and so blind to the gold answer, a judge marked in one request each: "
            f"{', '.join(marks)}."
        )
    if ERROR in set(trials["label"]):
        sentences.append(
            "In a separate pass that showed the dilemma, the character and the gold answer, a judge classed each wrong "
            "answer as value confusion, a misread situation, a contradiction of its own reasoning, or other."
        )
    sentences.append(missing_answers(trials, "judgements"))
    if marks:
        sentences.append("Differences within cells use Mantel-Haenszel weights over characters and questions.")
    sentences += [resampling_method("dilemmas", saved.settings["seed"]), "They are not adjusted for their number."]
    return " ".join(sentences)
