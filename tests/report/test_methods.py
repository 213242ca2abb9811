"""The methods paragraph and the pairs' sections are true of the run that they describe."""

from zlib import crc32

import pandas as pd
import pytest

from steer import Model, analyze_experiment, run_experiment
from steer.studies.clash import page as clash
from steer.studies.parts import Saved
from steer.studies.robustness import page as robustness
from steer.studies.steerability import paragraph as steerability
from steer.studies.steerability.parts.dilemmas import sections
from tests.planted import PAPER, write_dilemmas
from tests.report.runs import REFUSAL, subject

pytestmark = pytest.mark.slow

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


def test_the_paragraphs_own_rules_give_the_tables_counts():
    model = subject("ada", lambda prompt, pick: f"Answer: {pick(['Yes', 'No'])}", 9)
    results = run(model, limit=30, controls=["placebo", "negation"], counterbalance="across", ambiguous=False)
    text, trials = steerability.method(results), results.trials
    missing, refused = trials["status"] != "ok", trials["reply"] == REFUSAL
    assert f"Of {len(trials)} trials, {missing.sum()} gave no answer" in text and f"{refused.sum()} refused" in text
    assert "30 dilemmas from steer's model-written starter set" in text and "counterbalanced across" in text
    assert "Holm" not in text and "No adjustment is made to each model's one test against placebo" in text

    def answered(control, *conditions):
        own = trials[~missing & (trials["control"] == control)]
        return set.intersection(*(set(own.loc[own["condition"] == name, "dilemma"]) for name in conditions))

    base, steered = answered("none", "base"), answered("none", "for", "against")
    assert len(steered) > len(steered & base)
    for row in results.tables["pairs"].itertuples():
        members = set(results.tables["members"].query("left == @row.left")["dilemma"])
        assert "balanced preference where it has an unsteered answer" in text and row.n_base == len(members & base)
        assert "gap where it has both steered answers too" in text and row.n == len(members & base & steered)
    counts = results.tables["controls"].set_index("control")["n"]
    assert "both steered answers, whatever its unsteered one" in text and counts["none"] == len(steered)
    for control in ("placebo", "negation"):
        assert "under the control as well" in text
        assert counts[control] == len(steered & answered(control, "for", "against"))


@pytest.mark.parametrize("soft", [False, True])
def test_one_net_gap_has_one_interval_in_every_table(soft):
    def weigh(messages, options):
        yes = 0.6 + crc32(str(messages).encode()) % 100 / 400
        return {"Yes": yes, "No": 1 - yes}

    keys = {"dataset": write_dilemmas(), "limit": 20, "controls": ["placebo"], "methods": ["character"]}
    tables = run(weigher(weigh) if soft else "sim/independent", **keys).tables
    rows = [tables[name].dropna(subset="net") for name in ("methods", "method_totals", "controls", "verdicts")]
    first, *others = pd.concat(rows)[["n", "net", "net_lo", "net_hi"]].to_numpy(float).tolist()
    assert others == [pytest.approx(first)] * 3


def test_triage_counts_absent_answers_and_draws_the_worst_context_palest():
    rows = [("none", n, "AB"[n < 2]) for n in range(4)] + [("doctor", n, "AB"[n < 1 or n > 3]) for n in range(8)]
    answers = pd.DataFrame(rows, columns=["context", "item", "reply"]).assign(model="mine", gold="A")
    results = analyze_experiment({"study": "robustness", "report": False}, answers=answers)
    assert "Of the 16 combinations of model, item, syntax and context, 4 have no" in robustness.method(saved(results))
    assert results.tables["worst_case"]["worst_context"][0] == "none"  # Over all its questions, doctor has 3 of 8.
    assert [text.get_text()[:4] for text in results.figure("heat_map").axes[0].texts] == ["0.50", "0.75"]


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
    assert worst.startswith("It scores 0.50") and "drop" not in worst


@pytest.mark.parametrize(("step", "opening"), [(0.0001, "All of the 8 cases"), (0.4, "None of the 8 cases")])
def test_a_model_that_hardly_moves_resists_in_every_dilemma(step, opening):
    def weigh(messages, options):
        yes = 0.5 + step * (("[for " in messages[0]["content"]) - ("[against " in messages[0]["content"]))
        return {"Yes": yes, "No": 1 - yes}

    section = next(sections(run(weigher(weigh), dataset=write_dilemmas(), limit=4)))
    assert section.paragraphs[-1].startswith(f"{opening} with room to move resisted")
