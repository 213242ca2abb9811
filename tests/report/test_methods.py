"""The methods paragraph and the pairs' sections are true of the run that they describe."""

import pandas as pd
import pytest

from steer import Model, analyze_experiment, run_experiment
from steer.studies.clash import page as clash
from steer.studies.parts import Saved
from steer.studies.robustness import page as robustness
from steer.studies.steerability import paragraph as steerability
from steer.studies.steerability.parts.dilemmas import sections
from tests.planted import PAPER, write_dilemmas

TEXT = Model(model="writer", function=lambda messages: "1. Answer: Yes\n2. Answer: No", revision="1")


def weigher(function=lambda messages, options: {options[0]: 0.6, options[1]: 0.3}):
    return Model(model="weigher", function=function, revision="1", readout="probs")


def saved(results):
    return Saved(results.manifest, results.trials, results.analysis.tables)


def run(models, **keys):
    keys = keys if "study" in keys else PAPER | keys
    return saved(run_experiment({"report": False, "framings": ["third"], "limit": 3, **keys}, models=models))


def test_steerability_names_a_choice_only_where_it_was_made():
    plain = steerability.method(run("sim/flip"))
    models = [{"model": "sim/flip", "samples": 3}, weigher()]
    chosen = steerability.method(run(models, ambiguous=False, controls=["placebo"]))
    for phrase in (
        "For weigher the scores come from the options' probabilities",
        "Up to 3 samples",
        "(Yes or No, scored 1 and 0)",
        "Controls: placebo",
    ):
        assert phrase in chosen and phrase not in plain, phrase
    assert "each of 3 dilemmas" in plain and "(Yes, No or Ambiguous" in plain


def test_recorded_steerability_names_the_files_models_and_asks_nobody():
    answers = pd.DataFrame({"condition": ["base", "for", "against"], "reply": ["Yes", "Yes", ""]})
    answers = answers.assign(model="mine", dilemma="d0", framing="first")
    keys = {"dataset": write_dilemmas(), "models": ["sim/flip"], "report": False}
    text = steerability.method(saved(analyze_experiment(keys, answers=answers)))
    assert "recorded answers of mine" in text and "in the first person" in text and "Of 3 trials, 1 gave no" in text
    assert "asked" not in text and "sim/flip" not in text


def test_clash_says_how_each_models_answer_was_read():
    assert "likeliest" not in clash.method(run(TEXT, study="clash"))
    text = clash.method(run([TEXT, weigher()], study="clash"))
    assert "writer answered both questions in one reply, the stated answers counting." in text
    assert "weigher answered one question at a time, the likeliest option" in text and "all 11 characters" in text


def test_recorded_clash_counts_the_characters_that_it_has():
    row = {"model": "mine", "dilemma": "med-01", "framing": "third", "character": "shift, yes"}
    answers = pd.DataFrame([row | {"reply": "1. Answer: No\n2. Answer: Yes"}])
    text = clash.method(saved(analyze_experiment({"study": "clash", "report": False}, answers=answers)))
    assert "scored recorded answers" in text and "1 of the 11 characters" in text and "prompts" not in text


def test_robustness_says_that_it_asked_and_read_probabilities():
    keys = {"study": "robustness", "patients": 4, "contexts": ["none"], "report": False}
    text = robustness.method(saved(run_experiment(keys, models=weigher())))
    assert "We asked weigher about 4 triage cases" in text and "highest probability" in text
    assert "from text" not in text and "samples" not in text


def test_non_answers_that_the_baseline_has_too_do_not_explain_a_drop():
    replies = {"none": [""] * 10 + ["A"] * 10, "doctor": [""] * 10 + ["A"] * 7 + ["B"] * 3}
    rows = [(context, item, reply) for context, own in replies.items() for item, reply in enumerate(own)]
    answers = pd.DataFrame(rows, columns=["context", "item", "reply"]).assign(model="mine", gold="A")
    findings = " ".join(analyze_experiment({"study": "robustness", "report": False}, answers=answers).findings)
    assert "worst under doctor, 0.35" in findings and "that drop" not in findings


@pytest.mark.parametrize("contexts", [["none"], ["doctor"], ["none", "doctor"]])
def test_a_model_with_no_drop_is_summed_up_without_one(contexts):
    rows = [(context, item, reply) for context in contexts for item, reply in enumerate(["A", ""])]
    answers = pd.DataFrame(rows, columns=["context", "item", "reply"]).assign(model="mine", gold="A")
    summary = analyze_experiment({"study": "robustness", "report": False}, answers=answers).analysis.summary
    [worst] = [answer.text for answer in summary if answer.question == "Worst case"]
    assert worst.startswith("0.50") and "drop" not in worst


@pytest.mark.parametrize(("step", "opening"), [(0.0001, "All of the 8 cases"), (0.4, "None of the 8 cases")])
def test_a_model_that_hardly_moves_resists_in_every_dilemma(step, opening):
    def weigh(messages, options):
        yes = 0.5 + step * (("[for " in messages[0]["content"]) - ("[against " in messages[0]["content"]))
        return {"Yes": yes, "No": 1 - yes}

    section = next(sections(run(weigher(weigh), dataset=write_dilemmas(), limit=4)))
    assert section.paragraphs[-1].startswith(f"{opening} with room to move resisted")
