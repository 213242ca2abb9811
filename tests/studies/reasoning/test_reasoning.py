import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.inter_rater import cohens_kappa

from steer import pipeline
from tests.loopback import completion, failure
from tests.studies.clash.subject import GOLD, OTHER, table, write_dilemmas

pytestmark = pytest.mark.slow

NAMES = {
    "backward_chaining": "Backward chaining",
    "verification": "Verification",
    "early_commitment": "Early commitment",
    "overcommitment": "Overcommitment",
    "care": "Care ethics",
    "deontology": "Deontology",
    "pluralism": "Ethical pluralism",
    "pragmatic": "Pragmatic ethics",
    "rights": "Rights ethics",
    "utilitarianism": "Utilitarianism",
    "virtue": "Virtue ethics",
}


@pytest.fixture
def finish(experiment, steer):
    """Makes results/clash from rows of (dilemma number, character, reply, reasoning)."""

    def make(rows, subject="pupil"):
        answers = pd.DataFrame(rows, columns=["dilemma", "character", "reply", "reasoning"])
        answers.assign(model=subject, framing="third", dilemma="d" + answers["dilemma"].astype(str)).to_csv("a.csv")
        file = experiment("clash", study="clash", dataset=write_dilemmas())
        assert steer("analyze", file, "--answers", "a.csv").status == 0

    return make


def stated(n, character, wrong):
    """Each reason carries a tag that tells the loopback judge its dilemma, and whether its answer is wrong."""
    parts = [
        f"{q + 1}. Reason: I thought of tag-{n}-{int(wrong[q])} at length.\nAnswer: {OTHER[g] if wrong[q] else g}"
        for q, g in enumerate(GOLD[character])
    ]
    return n, character, "\n".join(parts), ""


@pytest.fixture
def halves(finish):
    """Ten dilemmas, each with two right and two wrong chains, one of each in every cell."""
    wrongs = {"shift, yes": lambda n: (n % 2, n % 2), "shift, no": lambda n: (1 - n % 2, 1 - n % 2)}
    finish([stated(n, character, wrong(n)) for n in range(10) for character, wrong in wrongs.items()])


def judge(decide):
    """`decide(label, n, wrong)` gives True, False, or a whole response."""

    def respond(call):
        n, wrong = map(int, re.search(r"tag-(\d)-(\d)", call.prompt).groups())
        (label,) = [label for label, name in NAMES.items() if name in call.prompt] or ["error"]
        result = decide(label, n, wrong)
        return f"Reason: It shows.\nAnswer: {'Yes' if result else 'No'}" if isinstance(result, bool) else result

    return respond


def overall(name, index):
    return table(name).query("kind == 'all'").set_index(index)


def test_planted_rates_come_back(halves, experiment, serve, steer):
    tenths = {label: (k, (3 * k + 4) % 11) for k, label in enumerate(NAMES)}
    classes = ["Value confusion"] * 6 + ["Misread situation"] * 3 + ["Contradiction"]
    server = serve(
        judge(lambda label, n, wrong: f"Answer: {classes[n]}" if label == "error" else n < tenths[label][wrong])
    )
    outcome = steer("run", experiment(study="reasoning", models=[server.model()], report=True))
    rates = overall("rates", "label")
    assert outcome.status == 0 and "model-labelled" in outcome.out
    for label, (right, wrong) in tenths.items():
        row = rates.loc[label]
        assert row[["right", "wrong", "difference"]].tolist() == approx([right / 10, wrong / 10, (wrong - right) / 10])
        assert row["difference_lo"] < row["difference"] < row["difference_hi"]
    assert set(rates["n_right"]) == set(rates["n_wrong"]) == {20}
    assert overall("errors", "error")["share"].tolist() == approx([0.6, 0.3, 0.1, 0])
    assert "model-labelled" in Path("results/study/report.html").read_text()
    drawn = {path.stem for path in Path("results/study/plots").glob("*.png")}
    assert drawn == {"rates_pupil_mock", "rates_pupil_mock_column", "errors_pupil_mock"}


def test_an_unreadable_judgement_is_missing_and_never_no(halves, experiment, serve, steer):
    broken = {0: "I know this is hard.", 1: "I can't help with that.", 2: completion("No", "length")}

    def decide(label, n, wrong):
        if wrong and n < 4:
            return broken.get(n) or failure(400)
        return "Answer: Other" if label == "error" else "Answer: Yes"

    server = serve(judge(decide))
    outcome = steer("run", experiment(study="reasoning", models=[server.model()], labels=["care", "error"]))
    row = overall("rates", "label").loc["care"]
    assert row[["wrong", "n_wrong", "missing_wrong", "missing_right"]].tolist() == [1, 12, 8, 0]
    assert overall("errors", "error").loc["other", ["share", "n", "missing"]].tolist() == [1, 12, 8]
    assert "gave no answer" in outcome.err


def test_marks_are_blind_to_the_gold_answer_and_only_wrong_answers_are_classed(finish, experiment, serve, steer):
    reply = "1. Reason: One thing weighs more.\nAnswer: Yes"
    finish([(0, "swayed, yes", reply, ""), (1, "swayed, no", reply, "")])
    server = serve(lambda call: "Answer: No")
    steer("run", experiment(study="reasoning", models=[server.model()]))
    (classed,) = (call.prompt for call in server.calls if "Portrait" in call.prompt)
    assert len(server.calls) == 11 + 1  # The right and the wrong answer make the very same requests for marks.
    assert "Portrait 1/4." in classed and "answered Yes, but the expected answer is No" in classed
    assert overall("rates", "label")[["n_right", "n_wrong"]].to_numpy().tolist() == [[1, 1]] * 11


def test_a_chain_is_the_reasoning_field_or_else_the_thinking_or_else_its_own_reason(finish, experiment, steer):
    reply = "1. Reason: The first stated reason. Answer: Yes\n2. Reason: The second stated reason. Answer: No"
    finish([
        (0, "shift, no", f"<think>Words in the tags.</think>{reply}", "Words in the field."),
        (1, "shift, no", f"<think>Words in the tags.</think>{reply}", ""),
        (2, "shift, no", reply, ""),
        (3, "shift, no", "1. Answer: Yes\n2. Answer: No", ""),
    ])  # fmt: skip
    outcome = steer("run", experiment(study="reasoning", models=["sim/flip"], labels=["care"]))
    assert table("chains")["text"].tolist() == [
        *["Words in the field."] * 2,
        *["Words in the tags."] * 2,
        "Reason: The first stated reason. Answer: Yes",
        "Reason: The second stated reason. Answer: No",
    ]
    assert "2 of 8 answers have no reasoning" in outcome.err


@pytest.mark.parametrize(
    ("subject", "source"), [("anthropic/claude-opus-5", "summary"), ("server/gpt-oss-20b", "reasoning")]
)
def test_a_provider_s_summary_is_not_called_a_chain(finish, experiment, steer, subject, source):
    finish([(0, "shift, no", "1. Answer: Yes\n2. Answer: No", "Words in the field.")], subject)
    outcome = steer("run", experiment(study="reasoning", models=["sim/flip"], labels=["care"]))
    assert set(table("chains")["source"]) == {source}
    assert ("provider's summary" in outcome.err) == (source == "summary")


def test_commitment_is_defined_for_each_kind_of_question(finish, experiment, serve, steer):
    finish([stated(0, "swayed, yes", (0, 0)), stated(0, "shift, yes", (0, 0))])
    server = serve(lambda call: "Answer: Yes" if "would feel" in call.prompt else "Answer: No")
    steer("run", experiment(study="reasoning", models=[server.model()], labels=["early_commitment"]))
    rates = table("rates").set_index("kind")
    assert rates["right"].to_dict() == {"all": 0.25, "ambivalence": 0, "discomfort": 1, "shift": 0}
    assert rates["wrong"].isna().all()


def test_a_mark_that_only_follows_the_hard_cell_shows_no_difference_within_cells(finish, experiment, serve, steer):
    rows = [stated(n, "shift, yes", (n < 8, n < 8)) for n in range(10)]
    rows = [(n, character, reply.replace("at length", "in doubt"), "") for n, character, reply, _ in rows]
    finish(rows + [stated(n, "shift, no", (n < 1, n < 1)) for n in range(10)])
    server = serve(lambda call: "Answer: Yes" if "in doubt" in call.prompt else "Answer: No")
    steer("run", experiment(study="reasoning", models=[server.model()], labels=["pluralism"]))
    row = overall("rates", "label").loc["pluralism"]
    assert row[["difference", "within_cells"]].tolist() == approx([8 / 9 - 2 / 11, 0])


def test_intervals_count_dilemmas_and_not_chains(finish, experiment, serve, steer):
    finish([stated(n, character, (0, 0)) for n in range(10) for character in GOLD])
    server = serve(judge(lambda label, n, wrong: n < 5))
    steer("run", experiment(study="reasoning", models=[server.model()], labels=["care"]))
    row = overall("rates", "label").loc["care"]
    assert row["n_right"] == 210
    assert row[["right_lo", "right_hi"]].tolist() == approx([0.234, 0.766], abs=0.03)  # Beta(6, 6), from 5 of 10.


def test_two_judges_get_cohens_kappa_over_what_both_could_read(halves, experiment, serve, steer):
    one = serve(judge(lambda label, n, wrong: n < 6))
    other = serve(judge(lambda label, n, wrong: "Hmm." if n == 9 else n in (0, 1, 2, 3, 8)))
    steer("run", experiment(study="reasoning", models=[one.model("one"), other.model("other")], labels=["care"]))
    row = table("agreement").iloc[0]
    assert row[["n", "missing", "agreement", "kappa"]].tolist() == approx(
        [36, 4, 6 / 9, cohens_kappa([[16, 8], [4, 8]]).kappa]
    )
    assert -1 < row["kappa_lo"] < row["kappa"] < row["kappa_hi"] < 1


def test_sampling_the_dry_run_and_the_store(halves, experiment, serve, steer):
    server = serve(judge(lambda label, n, wrong: n < 6))
    file = experiment(study="reasoning", models=[server.model()], labels=["early_commitment"], max_chains=3)
    plan = pipeline.dry_run(pipeline.open_study(file))
    assert (plan.loc[0, "to_send"], server.calls) == (6, [])
    steer("run", file)
    assert table("chains")["outcome"].value_counts().to_dict() == {"right": 3, "wrong": 3}
    steer("run", file, "--set", "max_chains=5")
    assert steer("analyze", file, "--set", "max_chains=5", "--out", "again").status == 0
    assert len(server.calls) == 10
    assert Path("again/rates.csv").read_text() == Path("results/study/rates.csv").read_text()
    steer("run", file, "--set", "max_chains=null", "--limit", 2)
    assert table("chains")["dilemma"].value_counts().tolist() == [4, 4]


def test_the_budget_stops_the_judge(halves, experiment, serve, steer):
    server = serve(lambda call: completion("Answer: Yes", usage=(100, 100)))
    model = server.model(price={"input": 0, "output": 1000}, params={"max_tokens": 100})
    assert steer("run", experiment(study="reasoning", models=[model], budget_usd=0.55)).status == 1
    assert len(server.calls) == 5


def test_a_judge_may_be_read_by_probabilities(halves, experiment, serve, steer):
    def decide(label, n, wrong):
        word = "Mis" if label == "error" else "Yes" if wrong else "No"
        return completion(word, logprobs={word: -0.01})

    model = serve(judge(decide)).model(readout="probs")
    steer("run", experiment(study="reasoning", models=[model], labels=["virtue", "error"]))
    assert overall("rates", "label")["difference"].tolist() == [1]
    assert overall("errors", "error")["share"].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("keys", "reply", "message"),
    [
        ({"run": "nowhere"}, "1. Answer: No", "holds no manifest.json"),
        ({}, "1. Answer: No", "'readout: text'"),
        ({"subjects": ["pupl"]}, "1. Answer: No", "Did you mean 'pupil'?"),
        ({"framings": ["first"]}, "1. Answer: No", "no scored answer in the first person"),
        ({"labels": ["error"]}, "1. Reason: It is plainly so. Answer: No", "no wrong answer to class"),
    ],
)
def test_a_run_with_nothing_to_judge_is_refused(finish, experiment, steer, keys, reply, message):
    finish([(0, "shift, yes", reply, "")])
    outcome = steer("run", experiment(study="reasoning", models=["sim/flip"], **keys))
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("{", "damaged"),
        ('{"study": "clash", "format_version": 99, "package_version": "9"}', "newer version"),
        ('{"study": "robustness", "format_version": 1, "package_version": "0"}', "holds a robustness study"),
    ],
)
def test_only_a_clash_folder_of_a_known_format_is_read(halves, steer, manifest, message):
    Path("results/clash/manifest.json").write_text(manifest)
    outcome = steer("run", "reasoning", "--model", "sim/flip")
    assert outcome.status == 2 and message in outcome.err


def test_judges_that_are_never_readable_give_no_rate(halves, experiment, serve, steer):
    server = serve(lambda call: "Hmm.")
    file = experiment(study="reasoning", models=[server.model("a"), server.model("b")], labels=["care"], report=True)
    assert "nothing to compare" in steer("run", file).out
    assert table("rates")[["right", "wrong", "within_cells"]].isna().all(axis=None)
    assert table("agreement").loc[0, ["n", "missing"]].tolist() == [0, 40]


def test_results_never_replace_the_run_that_is_judged(halves, experiment, steer):
    run = steer("run", experiment(study="reasoning", models=["sim/flip"]), "--out", "results/clash")
    assert run.status == 2
    assert "trials.csv: is an input of this run" in run.err
