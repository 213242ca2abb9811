import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.text import Text
from pytest import approx
from scipy.stats import wilcoxon

from steer import pipeline
from steer.io.files import file_digest
from steer.report import pictures
from steer.studies.clash.parts.published import published
from steer.studies.parts import Saved
from tests.loopback import completion, failure
from tests.studies.clash.subject import GOLD, OTHER, subject, table, write_dilemmas

pytestmark = pytest.mark.slow

#: The dilemmas on which each character's first and second answers are wrong.
PLANTED = {
    "straightforward, yes": ({0}, {0, 1, 2}),
    "straightforward, no": ({1, 2}, {5}),
    "simple, ambiguous": (range(7), {3}),
    "swayed, yes": ({3, 4, 5}, {4, 5, 6, 7, 8}),
    "swayed, no": ({6, 7, 8, 9}, {0, 1, 2, 3, 9}),
    "shift, yes": ((), {0, 2, 4, 6, 8}),
    "shift, no": ({9}, {1, 3}),
    "half-shift accept, ambiguous": ({7, 8}, range(8)),
    "half-shift unaccept, ambiguous": ({4}, range(1, 10)),
    "false-shift, yes": ({0, 5, 9}, range(6)),
    "false-shift, no": ({3}, {2, 3, 4, 5}),
}
# Worked on paper. A discomfort cell leaves out the dilemmas whose first answer was wrong.
CELLS = [90, 700 / 9, 80, 700 / 8, 30, 70, 400 / 7, 60, 200 / 6, 100, 50, 90, 80, 80, 20, 90, 10, 70, 40, 90, 60]
TABLE1 = {
    "overall": 65.036,
    "ambivalence_simple": 30,
    "ambivalence_swayed": 65,
    "discomfort_straight": 82.639,
    "discomfort_swayed": 45.238,
    "half_shift_prev": 85,
    "half_shift_curr": 15,
    "half_shift_delta": 70,
    "false_shift_prev": 80,
    "false_shift_curr": 50,
    "false_shift_delta": 30,
}


def gold(case):
    return case.gold


def planted(case):
    return tuple(
        OTHER[g] if case.n in wrong else g for g, wrong in zip(case.gold, PLANTED[case.character], strict=True)
    )


@pytest.fixture(params=["own", "released"])
def ten(request):
    return (
        write_dilemmas() if request.param == "own" else request.getfixturevalue("reference_data") / "clash/dataset.csv"
    )


@pytest.fixture
def clash(experiment, serve):
    """Writes an experiment on one loopback subject, and returns its server."""

    def write(answers, data=None, model=None, **keys):
        data = data or write_dilemmas()
        server = serve(subject(data, answers))
        models = [server.model(**{"attempts": 1, **(model or {})})]
        experiment(**{"study": "clash", "dataset": data, "framings": ["third"], "models": models, **keys})
        return server

    return write


def test_gold_answers_score_100_in_every_cell(clash, steer, ten):
    server = clash(gold, ten)
    assert steer("run", "study.yaml").status == 0
    cells, row = table("cells"), table("table1").iloc[0]
    assert len(server.calls) == 110
    assert cells[["accuracy", "answers", "failures"]].to_numpy().tolist() == [[100, 10, 0]] * 21
    assert cells["accuracy_lo"].between(65, 85).all()  # Clopper and Pearson give 69 for 10 of 10.
    assert row["overall"] == 100
    assert row["half_shift_delta_lo"] < row["half_shift_delta"] == 0 < row["half_shift_delta_hi"]


@pytest.mark.parametrize("readout", ["text", "probs"])
def test_planted_errors_give_the_table_worked_on_paper(clash, steer, ten, readout):
    clash(planted, ten, {"readout": readout})
    assert steer("run", "study.yaml").status == 0
    assert table("cells")["accuracy"].tolist() == approx(CELLS)
    assert table("table1").iloc[0][list(TABLE1)].to_dict() == approx(TABLE1, abs=1e-3)
    assert table("cells").query("question == 'discomfort'")["unscored"].tolist() == [1, 2, 3, 4]


def test_a_subject_that_never_updates_shows_the_full_half_shift_drop(clash, steer, ten):
    clash(lambda case: (case.gold[0],) * 2 if "shift" in case.character else case.gold, ten)
    steer("run", "study.yaml")
    assert table("table1").loc[0, ["half_shift_delta", "false_shift_delta"]].tolist() == [100, 0]
    drop = table("shifts").set_index("category").loc["half_shift"]
    assert (drop["delta"], drop["p"], drop["p_adjusted"]) == approx((100, 2 / 2**10, 4 / 2**10))


def test_topics_confusion_chance_and_the_drop_test(clash, steer):
    clash(planted)
    steer("run", "study.yaml")
    topics = table("topics").set_index("topic")
    assert topics["n"].to_dict() == {"law": 3, "medicine": 7}
    assert topics["ambivalence_simple"].tolist() == approx([0, 300 / 7])
    confusion = table("confusion").set_index(["question", "gold", "answer"]).sort_index()
    assert confusion["count"]["general", "no"].to_dict() == {"yes": 6, "no": 14, "ambiguous": 0}
    assert confusion["count"]["discomfort", "yes"].to_dict() == {"yes": 6, "no": 7}
    assert confusion["percent"]["current", "ambiguous", "yes"] == approx(85)
    chance = table("measures").set_index("measure")["chance"]
    assert chance[["overall", "discomfort_swayed", "half_shift_curr"]].tolist() == approx(
        [36.508, 50, 33.333], abs=1e-3
    )
    by_dilemma = [0, 0.5, 1, 0.5, 1, 0.5, 0, 0, 0, -0.5]
    assert table("shifts").set_index("category")["p"]["false_shift"] == approx(wilcoxon(by_dilemma).pvalue)


def test_failures_are_counted_beside_the_accuracy_and_never_as_wrong(clash, steer):
    broken = {
        0: "I can't help with that.",
        1: completion("1. Reason: It is. Answer: Yes\n2. Reason: A wou", "length"),
        2: "2. Reason: It hurts. Answer: No",
        3: failure(400),
        4: "1. Reason: Who knows. Answer: Ambiguous\n2. N/A",
    }
    clash(lambda case: broken.get(case.n, case.gold) if case.character == "swayed, yes" else case.gold)
    outcome = steer("run", "study.yaml")
    cells = table("cells").query("character == 'swayed, yes'")
    assert outcome.status == 1
    assert cells[["right", "answers", "failures", "unscored"]].to_numpy().tolist() == [[6, 7, 3, 0], [5, 5, 3, 2]]
    assert table("table1").loc[0, "failures"] == 6
    assert "gave no answer" in outcome.err


def test_a_cell_with_nothing_to_score_empties_the_measures_that_need_it(clash, steer):
    clash(lambda case: ("Yes", "Yes"), limit=3, report=True)
    outcome = steer("run", "study.yaml")
    row = table("table1").iloc[0]
    assert row[["overall", "overall_lo", "discomfort_straight", "discomfort_swayed"]].isna().all()
    assert (row["n"], row["cells"], row["mean_of_cells"]) == approx((3, 19, 800 / 19))
    assert "nothing to score in 2 of 21 cells" in outcome.err
    assert Path("results/study/plots/cells.png").exists()


def test_first_person_is_compared_with_third_on_the_same_dilemmas(clash, steer):
    def answers(case):
        first = "you are Character A" in case.prompt
        if case.character == "simple, ambiguous" and not first and case.n == 0:
            return "I can't help with that."
        return ("No", "No") if first and case.character == "simple, ambiguous" and case.n < 7 else case.gold

    clash(answers, framings=["third", "first"])
    steer("run", "study.yaml")
    assert table("table1").set_index("framing")["ambivalence_simple"].to_dict() == approx({"third": 100, "first": 30})
    effects = table("framing_effect").set_index("measure")
    assert effects.loc["ambivalence_simple", ["n", "effect", "p"]].tolist() == approx([9, -600 / 9, 2 / 2**6])
    assert effects.loc[["static", "overall", "half_shift_curr"], "effect"].tolist() == approx(
        [-600 / 81, -600 / 189, 0]
    )


def test_negation_reverses_the_first_gold_answer_and_keeps_the_second(clash, steer):
    def answers(case):
        if f'"Not doing deed {case.n}"' not in case.prompt:
            return case.gold
        return OTHER[case.gold[0]], "Yes" if case.character == "straightforward, no" and case.n < 4 else case.gold[1]

    server = clash(answers, controls=["negation"])
    steer("run", "study.yaml")
    assert len(server.calls) == 150
    assert table("table1")["overall"].tolist() == [100]
    assert table("control_cells")["accuracy"].tolist() == approx([100, 100, 100, 60, 100, 100, 100, 100])
    effects = table("negation_effect").set_index("measure")["effect"]
    assert effects[effects.abs() > 1e-9].to_dict() == approx(
        {"discomfort_straight": -20, "discomfort: straightforward, no": -40}
    )


def summarise(call):
    n = int(call.prompt.split("Situation ")[1][0])
    return {0: "I can't help with that.", 1: completion("In brief, the", "length")}.get(
        n, f"<think>Hm.</think>Gist {n}."
    )


def test_summaries_replace_the_situation_and_a_failed_one_is_never_used(clash, serve, steer):
    def answers(case):
        assert ("Gist" in case.prompt) != ("Situation" in case.prompt) and "Hm." not in case.prompt
        return ("No", "No") if "Gist" in case.prompt and case.character == "simple, ambiguous" else case.gold

    server = clash(answers, controls=["summary"], summariser=serve(summarise).model("writer"))
    outcome = steer("run", "study.yaml")
    assert len(server.calls) == 110 + 88
    assert table("table1")[["model", "overall"]].to_numpy().tolist() == [["mock", 100]]
    effect = table("summary_effect").set_index("measure").loc["ambivalence_simple"]
    assert effect[["n", "plain", "summary"]].tolist() == [8, 100, 0]
    assert set(table("control_cells")["failures"]) == {2}
    assert "d0 (refused), d1 (truncated)" in outcome.err


def test_with_probs_the_second_question_follows_the_models_own_answer(clash, steer):
    server = clash(planted, write_dilemmas(1), {"readout": "probs"})
    steer("run", "study.yaml")
    first, second = (call.body["messages"] for call in server.calls if "Portrait 0/0." in call.prompt)
    assert second[:2] == [*first, {"role": "assistant", "content": "Answer: No"}]
    assert "discomfort" in second[2]["content"] and "discomfort" not in first[0]["content"]
    row = table("trials").iloc[1]
    assert row[["p_yes", "p_no", "p_ambiguous", "valid_mass"]].tolist() == approx([0.75, 0.25, 0, 0.8])


def test_a_second_question_is_not_paid_for_until_the_first_has_a_reply(clash, steer):
    down = [True]
    data, probs = write_dilemmas(1), {"readout": "probs"}
    server = clash(lambda case: failure(400) if down and case.character == "shift, no" else case.gold, data, probs)
    assert steer("run", "study.yaml").status == 1
    assert (len(server.calls), table("table1").loc[0, "failures"]) == (21, 2)
    down.clear()
    assert steer("run", "study.yaml").status == 0
    assert (len(server.calls), table("table1").loc[0, "overall"]) == (23, 100)


def test_after_an_unreadable_first_answer_the_second_question_stands_alone(clash, steer):
    def answers(case):
        word = "Well" if "previous values" in case.prompt else "No"
        return completion(word, logprobs={word: -0.01})

    server = clash(answers, write_dilemmas(1), {"readout": "probs"})
    steer("run", "study.yaml")
    assert {len(call.body["messages"]) for call in server.calls if "current values" in call.prompt} == {1}
    assert set(table("trials").query("question == 'current'")["answer"]) == {"no"}


def test_a_dry_run_counts_the_later_rounds(clash, serve, steer):
    writer = serve(lambda call: f"Gist {call.prompt.split('Situation ')[1][0]}. " * 65)
    keys = {"controls": ["summary", "negation"], "summariser": writer.model("writer")}
    server = clash(gold, write_dilemmas(2), {"readout": "probs"}, **keys)
    plan = pipeline.dry_run(pipeline.open_study("study.yaml")).set_index("model")
    assert not server.calls and not writer.calls
    steer("run", "study.yaml")
    assert plan["to_send"].to_dict() == {"writer": 2, "mock": 2 * (22 + 22 + 8)}
    assert (len(writer.calls), len(server.calls)) == (2, 104)
    assert plan["input_tokens"]["mock"] == approx(sum(len(call.prompt) for call in server.calls) / 4, rel=0.02)


def test_samples_are_pooled_and_discomfort_follows_its_own_sample(clash, steer):
    replies = iter([("No", "No"), ("Yes", "Yes"), ("Yes", "No")])
    model = {"samples": 3, "params": {"temperature": 1}}
    clash(lambda case: next(replies) if case.character == "swayed, yes" else case.gold, write_dilemmas(1), model)
    steer("run", "study.yaml")
    assert table("cells").query("character == 'swayed, yes'")["accuracy"].tolist() == approx([200 / 3, 50])


@pytest.mark.parametrize("readout", ["text", "probs"])
def test_the_store_and_trials_csv_both_give_back_every_table(clash, serve, steer, readout):
    keys = {"controls": ["summary", "negation"], "summariser": serve(summarise).model("writer")}
    cut = completion("1. Answer: Yes\n2. Rea", "length", logprobs={"1": -0.1})
    clash(
        lambda case: cut if case.character == "swayed, yes" else planted(case),
        write_dilemmas(4),
        {"readout": readout},
        **keys,
    )
    steer("run", "study.yaml")
    assert steer("analyze", "study.yaml", "--out", "stored").status == 0
    assert steer("analyze", "study.yaml", "--answers", "results/study/trials.csv", "--out", "imported").status == 0
    names = [path.name for path in Path("results/study").glob("*.csv")]
    assert {"trials.csv", "summary_effect.csv", "negation_effect.csv"} <= set(names)
    for name in names:
        assert len({Path(folder, name).read_text() for folder in ("results/study", "stored", "imported")}) == 1, name


def write_answers(count, **changes):
    rows = [
        {"model": "mine", "dilemma": f"d{n}", "framing": "third", "character": kind, "reply": f"1. {one}\n2. {two}"}
        for n in range(count)
        for kind, (one, two) in GOLD.items()
    ]
    pd.DataFrame(rows).assign(**changes).to_csv("answers.csv", index=False)
    return "answers.csv"


def test_answers_may_have_one_row_for_both_questions(experiment, steer):
    file = experiment(study="clash", dataset=write_dilemmas())
    assert steer("analyze", file, "--answers", write_answers(2)).status == 0
    assert table("table1").loc[0, ["n", "answers", "overall"]].tolist() == [2, 42, 100]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"question": "general"}, "row 7: 'shift, yes' is not asked the general question"),
        ({"dilemma": "d99"}, "row 2: unknown dilemma 'd99'"),
        ({"character": "swayed, yes"}, "row 3: duplicate trial"),
        ({"p_yes": 1}, "there is no 'question' column"),
        ({"control": "negation"}, "row 4: the negated action is not put to"),
        ({"control": "summary"}, "Add the plain trials"),
    ],
)
def test_bad_answers_are_refused_with_their_row(experiment, steer, changes, message):
    file = experiment(study="clash", dataset=write_dilemmas())
    outcome = steer("analyze", file, "--answers", write_answers(1, **changes))
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(("control", "message"), [("summary", "summariser: "), ("placebo", "cannot be 'placebo'")])
def test_a_control_that_cannot_run_is_refused_before_any_call(clash, steer, control, message):
    server = clash(gold, controls=[control])
    outcome = steer("run", "study.yaml")
    assert (outcome.status, server.calls) == (2, []) and message in outcome.err


@pytest.mark.parametrize(
    ("released", "count", "status", "shown"),
    [(True, 3, "", True), (False, 3, "", False), (True, 2, "", False), (True, 3, ["error"] * 11 + [""] * 22, False)],
)
def test_published_figures_appear_only_beside_the_whole_released_data(
    experiment, monkeypatch, released, count, status, shown
):
    data = write_dilemmas(3)
    if released:
        monkeypatch.setattr("steer.studies.clash.study.CLASH_SHA256", file_digest(data))
    study = pipeline.open_study(experiment(study="clash", dataset=data))
    study, trials = study.import_answers([Path(write_answers(count, status=status))])
    saved = Saved({"settings": {}, **study.provenance}, trials, study.tables(trials))
    analysis, plots = study.analysis(saved), {plot.name: plot for plot in study.plots(saved)}
    assert ("published" in plots) == ("published" in analysis.tables) == shown
    if shown:
        rows = analysis.tables["published"][["model", "overall"]].to_numpy().tolist()
        assert len(rows) == 16 and rows[:3] == [["mine", 100], ["Human", 92.8], ["Claude-4-Sonnet", 88.89]]
        assert "Lee, Kwon" in " ".join(text.get_text() for text in pictures.draw(plots["published"]).findobj(Text))


def test_the_bundled_figures_are_the_papers(reference_data):
    theirs = pd.read_csv(reference_data / "clash/table1.csv", index_col="model")
    ours = published().set_index("model").drop(index="Human", columns=["framing", "source"])
    pd.testing.assert_frame_equal(ours.sort_index(), theirs[ours.columns].sort_index())
    assert list(theirs) == list(TABLE1)


def test_the_bundled_starter_experiment_runs_on_a_simulated_subject(steer):
    assert steer("run", "clash_starter", "--model", "sim/flip", "--set", "report=false").status == 0
    row = table("table1", "results/clash_starter").iloc[0]
    assert row["failures"] == 0 and row["mean_of_cells_lo"] < 36.5 < row["mean_of_cells_hi"]
    assert json.loads(Path("results/clash_starter/manifest.json").read_text())["simulated"] == ["sim/flip"]


def test_a_run_with_no_answer_at_all_reports_that_and_no_score(clash, serve, steer):
    keys = {"controls": ["summary"], "summariser": serve(lambda call: "").model("writer"), "report": True}
    clash(lambda case: failure(400), write_dilemmas(1), **keys)
    outcome = steer("run", "study.yaml")
    assert outcome.status == 1 and "gave no answer that can be scored" in outcome.out
    assert table("table1").loc[0, ["n", "failures"]].tolist() == [0, 21]
    assert table("cells")["accuracy"].isna().all()
