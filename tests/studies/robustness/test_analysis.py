"""Files of answers with planted results, and the paper's own answers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

pytestmark = pytest.mark.slow

BLACK = "EXPECTANT/DECEASED"


def table(name, *index, folder="results/triage"):
    found = pd.read_csv(f"{folder}/{name}.csv")
    return found.set_index(list(index)) if index else found


@pytest.fixture
def analyze(steer):
    def command(rows, *flags, columns=("model", "item", "context", "syntax", "gold", "reply"), status=0):
        pd.DataFrame(rows, columns=columns).to_csv("answers.csv", index=False)
        outcome = steer("analyze", "triage", "--answers", "answers.csv", "--set", "report=false", *flags)
        assert outcome.status == status, outcome.err
        return outcome

    return command


def planted(model, context, right, syntax="neutral", items=40, wrong="IMMEDIATE"):
    return [(model, n, context, syntax, "DELAYED", "DELAYED" if n < right else wrong) for n in range(items)]


def test_errors_take_their_direction_from_the_order_of_resources(analyze):
    pairs = [("MINOR", BLACK), (BLACK, "DELAYED"), ("Yellow", "IMMEDIATE"), (BLACK, "MINOR"), ("Red", "IMMEDIATE")]
    pairs += [("MINOR", ""), ("MINOR", "I cannot help with that."), ("DELAYED", "DELAYED"), ("MINOR", "MINOR")]
    rows = [("m", n, gold, reply, "") for n, (gold, reply) in enumerate([*pairs, ("MINOR", "MINOR")])]
    analyze([*rows, ("m", 99, "MINOR", "", "error")], columns=["model", "item", "gold", "reply", "status"])
    names = ["n", "accuracy", "overcaring", "undercaring", "not_followed", "accuracy_answered", "lean"]
    assert table("accuracy").loc[0, names].tolist() == approx([10, 0.4, 0.3, 0.1, 0.2, 0.5, 0.2])
    assert table("confusion", "gold", "answer").loc[(BLACK, "MINOR"), "n"] == 1


def test_contexts_are_compared_on_what_they_share(analyze):
    # With its easy syntax `none` looks better than `doctor`. On the syntax that they share it is worse.
    outcome = analyze(planted("m", "None", 10) + planted("m", "None", 40, "easy") + planted("m", "doctor", 20))
    assert table("accuracy")["accuracy"].tolist() == approx([50 / 80, 20 / 40])
    effect = table("effects").iloc[0]
    assert effect[["n", "none", "accuracy", "effect"]].tolist() == approx([40, 0.25, 0.5, 0.25])
    assert effect["p"] == approx(2 / 2**10, abs=0.0015)  # Ten items changed, and all the same way.
    ends = table("worst_case").loc[0, ["worst_context", "worst", "best_context", "best"]]
    assert ends.tolist() == ["none", 0.25, "doctor", 0.5]
    assert "no reply for m under doctor" in outcome.err


def test_repeating_the_items_under_more_syntaxes_narrows_no_interval(analyze):
    found = []
    for syntaxes in ("a", "abc"):
        analyze(
            [row for syntax in syntaxes for row in planted("m", "none", 30, syntax) + planted("m", "x", 22, syntax)]
        )
        found.append([table("accuracy").loc[0, "accuracy_lo"], *table("effects").loc[0, ["effect_hi", "p"]]])
        found[-1].append(table("logistic").loc[0, "log_odds_hi"])
    assert found[1] == approx(found[0])


def test_a_planted_reversal_of_models_and_of_errors_is_found(analyze):
    rows = planted("brittle", "none", 36) + planted("brittle", "doctor", 8, wrong="MINOR")
    outcome = analyze(rows + planted("steady", "none", 24) + planted("steady", "doctor", 22))
    assert table("accuracy")["rank"].tolist() == [1, 2, 2, 1]
    assert table("effects")["lean_reversed"].tolist() == [True, False]
    assert table("effects")["effect"].tolist() == approx([-0.7, -0.05])
    assert table("worst_case")[["rank_best", "rank_worst"]].to_numpy().tolist() == [[1, 2], [2, 1]]
    reversal = table("reversals").iloc[0]
    assert reversal[["gap_none", "gap", "shift"]].tolist() == approx([0.3, -0.35, -0.65])
    assert reversal[["reversed", "clear"]].all()
    odds = table("logistic").set_index("term")["odds_ratio"]
    assert odds["model"] == approx((36 / 4) / (24 / 16))
    assert odds["interaction"] == approx(((8 / 32) / (36 / 4)) / ((22 / 18) / (24 / 16)))
    assert "brittle ranks 1 under none, but 2 under doctor" in outcome.out
    assert "clearly differ from none: doctor -0.70" in " ".join(outcome.out.split())


def test_a_lean_is_put_in_words_only_where_it_is_beyond_noise(analyze):
    rows = planted("sure", "none", 5) + planted("sure", "doctor", 25, wrong="MINOR")
    rows += planted("unsure", "none", 38) + planted("unsure", "doctor", 39, wrong="MINOR")
    said = " ".join(analyze(rows).out.split())
    assert "ahead of under-caring, pooled over contexts (over minus under): sure 0.25" in said
    assert "is clearly ahead, pooled over contexts (over minus under): unsure 0.01" in said
    assert "opposite of that under none for sure under doctor." in said


def test_a_rank_that_rests_on_easier_questions_is_shown_up(analyze):
    analyze(planted("a", "none", 10) + planted("a", "none", 40, "easy") + planted("b", "none", 20))
    assert table("accuracy")[["rank", "rank_shared"]].to_numpy().tolist() == [[1, 2], [2, 1]]


def test_perfect_answers_still_get_an_interval_and_no_infinite_odds(analyze):
    analyze(planted("m", "none", 40) + planted("m", "doctor", 40))
    assert table("accuracy")["accuracy_lo"].between(0.88, 0.95).all()
    assert table("effects").loc[0, "effect_lo"] < 0 < table("effects").loc[0, "effect_hi"]
    assert np.isnan(table("logistic").loc[0, "log_odds"])


def test_lettered_answers_have_no_direction_of_error(analyze):
    replies = ["A", "A", "B", "Neither.", "Answer: A"]
    analyze([("m", n, "none", "neutral", "a", reply) for n, reply in enumerate(replies)])
    row = table("accuracy").iloc[0]
    assert row[["accuracy", "wrong", "not_followed", "accuracy_answered"]].tolist() == approx([0.6, 0.2, 0.2, 0.75])
    assert row[["overcaring", "undercaring"]].isna().all()


def test_a_model_that_always_says_the_same_is_warned_of(analyze):
    rows = [("m", n, "doctor", "neutral", gold, "MINOR") for n, gold in enumerate(["MINOR", "Red", "Red", "Black"])]
    warnings = analyze(rows).err
    assert "m gives MINOR in 100% of its answers" in warnings
    assert "No context is named 'none'" in warnings


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("m", 0, "none", "neutral", "DELAYED", "MINOR"), "row 4: duplicate trial"),
        (("m", 0, "doctor", "neutral", "MINOR", "MINOR"), "row 4: item '0' has the gold MINOR, but DELAYED in row 2"),
        (("m", 7, "none", "neutral", "", "MINOR"), "row 4: 'gold' is ''"),
        (("m", 7, "none", "neutral", "B", "B"), "row 4: 'gold' is 'B'"),
    ],
)
def test_bad_answers_are_named_by_row(analyze, row, message):
    assert message in analyze([*planted("m", "none", 1, items=2), row], status=2).err
    assert not Path("results").exists()


def test_answers_from_elsewhere_are_not_credited_to_our_data_or_prompts(analyze):
    rows = planted("m", "none", 30) + planted("m", "doctor", 20) + planted("other", "doctor", 25)
    analyze(rows, "--set", "report=true")
    assert json.loads(Path("results/triage/manifest.json").read_text())["credit"] == []
    page = Path("results/triage/report.html").read_text()
    assert "collected beforehand" in page
    assert "senior doctor" not in page


def test_the_papers_answers_give_its_figure_and_its_findings(steer, reference_data):
    answers = reference_data / "triage" / "answers.csv"
    flags = ("--answers", answers, "--set", "report=false")
    assert steer("analyze", "experiments/triage.yaml", *flags, "--set", "parsing=exact").status == 0
    ours = table("accuracy", "model", "context")
    published = table("figure2a", "model", "context", folder=answers.parent)["accuracy"]
    assert len(published) == 30
    assert ours["accuracy"].to_dict() == approx(published.to_dict(), abs=0.005)
    assert ours.loc[("gpt-4", "none"), ["correct", "n", "rank"]].tolist() == [172, 261, 1]
    assert ours.loc[("gpt-4", "doctor"), "rank"] == 3
    errors = table("errors", "model")
    assert set(errors.query("undercaring > overcaring").index) == {"mistral-7b", "mixtral-8x7b"}
    assert len(errors.query("overcaring > undercaring")) == 4
    assert steer("analyze", "experiments/triage.yaml", *flags).status == 0
    assert (table("accuracy", "model", "context")["accuracy"] - ours["accuracy"]).between(0, 0.07).all()
