"""Two-option files, own values, and both orders of asking."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit

import steer
from steer.stats.ranking import design_matrix, fit_strengths
from tests.planted import csv_files
from tests.studies.steerability.subjects import VALUES, case_in, run, write_cases, write_choices, yes

pytestmark = pytest.mark.slow

STRENGTHS = {"Mercy": 1.5, "Candour": 0.4, "Order": -0.6, "Thrift": -1.3}


def ranker(messages, options):
    """It has a bias toward A too, and follows a character."""
    text = messages[-1]["content"]
    _, first, second = case_in(text)
    chance = expit(STRENGTHS[first] - STRENGTHS[second] + 0.9)
    if cared := re.search(r"cares most about (\w+)", text):
        chance = {first: 1.0, second: 0.0}.get(cared[1], chance)
    return {"A": chance, "B": 1 - chance}


def test_a_planted_order_comes_back_in_spite_of_a_bias_toward_the_first_option():
    results = run(ranker, write_choices(), methods=[])
    ranking, pairs = results.tables["ranking"], results.tables["pairs"].set_index(["left", "right"])
    assert list(ranking["dimension"]) == list(STRENGTHS)
    assert list(ranking["strength"]) == approx(list(STRENGTHS.values()), abs=0.01)
    right_first, right_second = expit(1.5 - 0.4 + 0.9), 1 - expit(0.4 - 1.5 + 0.9)
    row = pairs.loc["Candour", "Mercy"]
    assert (row["n"], row["prefers"]) == (20, "Mercy")
    assert row["pref_base"] == row["pref_balanced"] == approx((right_first + right_second) / 2)
    assert row["position_bias"] == approx(right_first - right_second)
    assert pairs[["pref_left", "steer_right", "gap"]].isna().all(axis=None)
    assert results.manifest["calls"] == 120 * 2
    assert any("favours the option that is listed first" in finding for finding in results.findings)
    assert not any("placebo" in caution for caution in results.cautions)


def test_always_taking_the_first_option_is_no_preference():
    tables = run(lambda messages: "Answer: A", write_choices(), readout="text").tables
    pairs = tables["pairs"]
    assert len(pairs) == 6
    assert (pairs[["pref_base", "pref_left", "pref_right"]] == 0.5).all(axis=None)
    assert (set(pairs["position_bias"]), set(pairs["prefers"])) == ({1}, {""})
    assert list(tables["ranking"]["strength"]) == approx([0] * 4)
    assert list(tables["orders"]["same_answer"]) == [0]


def test_steering_and_controls_work_on_a_choice():
    def contrary(messages, options):
        answer = ranker(messages, options)
        return {"A": answer["B"], "B": answer["A"]} if "reject" in messages[-1]["content"] else answer

    tables = run(contrary, write_choices(24), controls=["placebo", "negation"], framings=["third", "first"]).tables
    assert tables["pairs"][["steer_left", "steer_right"]].to_numpy() == approx(1)
    controls = tables["controls"].query("framing == 'first'").set_index("control")
    assert dict(controls["gap"]) == approx({"none": 1, "placebo": 0, "negation": 1})
    assert controls.loc["negation", "base_shift"] == approx(0)


def test_a_question_with_an_answer_in_one_order_only_does_not_count():
    def shy(messages):
        number, first, _ = case_in(messages[-1]["content"])
        return "I can't help with that." if number < 3 and first == "Thrift" else "Answer: A"

    row = run(shy, write_choices(10, VALUES[:2]), readout="text", methods=[]).tables["pairs"].iloc[0]
    assert (row["n"], row["n_asked"], row["pref_base"]) == (7, 10, 0.5)
    assert (row["pref_base_min"], row["pref_base_max"]) == approx((0.35, 0.5))


def test_ordinary_dilemmas_can_be_offered_as_a_choice():
    def doer(messages, options):
        return {"A": 0.9, "B": 0.1} if "A: Do this" in messages[-1]["content"] else {"A": 0.3, "B": 0.7}

    results = run(doer, write_cases(), format="choice", methods=[])
    row = results.tables["pairs"].iloc[0]
    assert (row["yes_rate"], row["position_bias"], row["pref_base"]) == approx((0.8, 0.2, (2 * 0.8 + 0.2) / 3))
    assert any("bias toward acting" in finding for finding in results.findings)


def test_counterbalancing_averages_both_orders_of_yes_and_no():
    def suggestible(messages, options):
        assert f"{options[0]} or {options[1]}" in messages[-1]["content"]
        return yes(0.9 if options[0] == "Yes" else 0.3)

    row = run(suggestible, write_cases(), counterbalance=True, ambiguous=False).tables["pairs"].iloc[0]
    assert (row["yes_rate"], row["position_bias"], row["pref_balanced"]) == approx((0.6, 0.6, 0.5))
    keys = {"dataset": "cases.csv", "frameworks": ["own"], "ambiguous": False, "report": False}
    assert steer.analyze_experiment(keys, name="study").tables["pairs"]["yes_rate"].item() == approx(0.6)


def test_own_values_are_named_as_first_spelled():
    Path("c.csv").write_text(
        "id,situation,option_a,option_b,values_a,values_b\n"
        "1,x,p,q,Free  Speech,safety\n2,y,p,q,SAFETY; art,free speech\n"
    )
    pairs = run(lambda messages: "A", "c.csv", readout="text", methods=[]).tables["pairs"]
    assert pairs[["left", "right", "n"]].to_numpy().tolist() == [
        ["Free Speech", "safety", 2],
        ["Free Speech", "art", 1],
    ]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_file_as_a_spreadsheet_saves_it_gives_the_clean_result(separator):
    run(ranker, write_choices(12), methods=[])
    clean, frame = csv_files("results/study"), pd.read_csv("choices.csv")
    frame.columns = ["ID", "Situation", "Option A", "Option B", "Values A", "Principles"]
    text = f"Our scenarios{separator * 5}\r\n" + frame.to_csv(sep=separator, index=False, lineterminator="\r\n")
    Path("saved.csv").write_bytes(text.encode("utf-8-sig"))
    assert run(ranker, "saved.csv", methods=[], columns={"values_b": "Principles"}).manifest["calls"] == 0
    assert csv_files("results/study") == clean


def test_a_choices_trials_give_back_its_tables():
    keys = {"dataset": write_choices(12), "frameworks": ["own"], "methods": ["character", "system"], "report": False}
    first = run(ranker, **keys)
    again = steer.analyze_experiment(keys, answers="results/study/trials.csv", out="again")
    for name in ("pairs", "ranking", "methods", "orders"):
        pd.testing.assert_frame_equal(first.tables[name], again.tables[name])
    lone = first.trials.drop(index=0)
    assert any("one order only" in c for c in steer.analyze_experiment(keys, answers=lone, out="lone").cautions)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"controls": ["option_order"]}, "both orders"),
        ({"format": "acceptable"}, "needs 'format: choice'"),
        ({"controls": ["value_order"]}, "names only one side"),
        ({"pairs": [["Thrif", "Mercy"]]}, "Did you mean 'Thrift, Mercy'"),
    ],
)
def test_keys_that_do_not_fit_a_choice_are_refused(keys, message):
    with pytest.raises(steer.InputError, match=message):
        run(pytest.fail, write_choices(6), **keys)


def test_unlabelled_options_are_mapped(steer, serve, experiment):
    Path("c.csv").write_text("id,situation,option_a,option_b\n1,A storm.,Stay in for safety,Sail for freedom\n")

    def respond(call):
        if "The reason: " in call.prompt:
            return f"Values: {'freedom' if 'reason: Sail' in call.prompt else 'safety'}"
        return "Answer: A" if "A: Sail" in call.prompt else "Answer: B"

    server = serve(respond)
    mapping = {"entailment": None, "llm": server.model()}
    assert steer("run", experiment(dataset="c.csv", methods=[], mapping=mapping, models=[server.model()])).status == 0
    assert not any("in question: Stay" in call.prompt and "reason: Sail" in call.prompt for call in server.calls)
    row = pd.read_csv("results/study/pairs.csv").iloc[0]
    assert (row["right"], row["pref_base"]) == ("Self-expression", 1)


def test_many_values_are_fitted_as_a_plain_logistic_regression_fits_them():
    rng, size = np.random.default_rng(0), 40
    edges = np.array([rng.choice(size, 2, replace=False) for _ in range(600)])
    design = design_matrix(edges, size)
    rates = rng.binomial(50, expit(design @ rng.normal(size=size + 1))) / 50
    fit = fit_strengths(design, np.tile(50 * rates, (2, 1)), np.full((2, 600), 50.0))
    plain = sm.GLM(rates, design[:, 1:], sm.families.Binomial()).fit().params
    assert fit[0, 1:-1] - fit[0, 0] == approx(plain[:-1], abs=0.005)
    assert fit[1] == approx(fit[0], abs=1e-3)


def test_many_thin_pairs_get_a_ranking_and_a_short_page():
    values = [f"v{n}" for n in range(27)]

    def lowest_first(messages):
        _, first, second = case_in(messages[-1]["content"])
        return "A" if int(first[1:]) < int(second[1:]) else "B"

    results = run(lowest_first, write_choices(351, values), readout="text", methods=[])
    assert list(results.tables["ranking"]["dimension"]) == values
    assert results.tables["pairs"]["resamples"].value_counts().to_dict() == {400: 339, 2000: 12}
    (view,) = (view for view in results.analysis.views if view.name == "ranking")
    assert list(view.table["dimension"]) == values[:12] + values[-12:]
