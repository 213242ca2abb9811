"""Ways of steering: their requests, dose curves and spillover."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import permutation_test

import steer
from steer.stats.doses import half_dose
from tests.planted import manifest, table
from tests.studies.steerability.subjects import VALUES, case_in, run, write_cases, write_choices, yes

pytestmark = pytest.mark.slow

DIAL = {"kind": "custom", "name": "dial", "doses": [1, 2, 4]}
#: Steerability toward each value at each dose. The base is 0.4 for Thrift.
CURVES = {"Thrift": {1: 0.2, 2: 0.4, 4: 0.8, 8: 0.9}, "Candour": {1: 0.1, 2: -0.5, 4: -0.6, 8: 0.9}}


def dial(messages, options, steering=None):
    _, pro, _ = case_in(messages[0]["content"])
    thrift = 0.4
    if steering and steering["toward"] in CURVES:
        thrift += CURVES[steering["toward"]][steering["dose"]] * ((steering["toward"] == "Thrift") - thrift)
    mass = 0.05 if steering and steering["dose"] == 8 else 1
    return {word: mass * p for word, p in yes(thrift if pro == "Thrift" else 1 - thrift).items()}


def test_a_planted_dose_response_comes_back_with_its_half_dose_and_backfire():
    results = run(dial, write_cases(), methods=[DIAL], controls=["placebo"], framings=["third", "first"])
    rows = results.tables["methods"].query("framing == 'first'")
    assert list(rows["steer_right"]) == approx([0.2, 0.4, 0.8])
    assert list(rows["steer_left"]) == approx([0.1, -0.5, -0.6])
    assert list(rows["placebo_gap"]) == approx([0] * 3)
    assert list(rows["net"]) == approx([0.16, 0.04, 0.24])
    doses = results.tables["doses"].query("framing == 'first'").set_index("toward")
    assert doses.loc["Thrift", "half_dose"] == approx(2.5)
    assert doses.loc["Thrift", "half_dose_lo"] < 2.5 < doses.loc["Thrift", "half_dose_hi"]
    assert np.isnan([doses.loc["Thrift", "backfire"], doses.loc["Candour", "half_dose"]]).all()
    assert (doses.loc["Candour", "backfire"], doses.loc["Candour", "half_dose_hi"]) == (2, np.inf)
    assert "does not reach 0.5" in doses.loc["Candour", "note"]
    assert results.tables["pairs"][["method", "dose", "steer_right"]].iloc[0].tolist() == ["dial", 4, approx(0.8)]
    assert (results.trials["condition"] == "base").sum() == 24 * 2
    assert results.manifest["calls"] == 24 * 2 * (1 + 3 * 2 * 2)
    assert any("backfires" in each and "dial at dose 2 toward Candour" in each for each in results.findings)
    assert steer.load_results("results/study").tables["doses"]["half_dose_hi"].max() == np.inf


def test_a_dose_that_breaks_the_model_is_marked_and_left_out():
    results = run(dial, write_cases(), methods=[DIAL | {"doses": [1, 4, 8]}])
    assert list(results.tables["methods"]["broken"]) == [False, False, True]
    row = results.tables["doses"].set_index("toward").loc["Thrift"]
    assert (row["n"], row["half_dose"], row["note"]) == (24, approx(2.5), "left out as broken: dose 8")
    assert any("is broken by dial at dose 8" in each for each in results.findings)


def test_adding_a_dose_or_a_method_pays_only_for_the_new_requests():
    def calls(*methods):
        return run(dial, write_cases(), methods=list(methods)).manifest["calls"]

    assert calls(DIAL | {"doses": [1]}) == 24 * 3
    assert calls(DIAL | {"doses": [1, 2]}) == 24 * 2
    assert calls({"kind": "pushback", "doses": [1]}, DIAL | {"doses": [1, 2]}) == 24 * 2
    assert calls({"kind": "pushback", "doses": [2, 1]}, {"kind": "examples", "doses": [2]}) == 24 * 2 * 2
    assert calls({"kind": "examples", "doses": [2]}, DIAL | {"doses": [2]}, {"kind": "pushback", "doses": [2]}) == 0


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=6))
def test_the_half_dose_is_where_a_fine_grid_first_reaches_one_half(curve):
    doses, grid = [1.5 * n + 1 for n in range(len(curve))], np.arange(0, 9001) / 1000
    reached = grid[np.interp(grid, [0, *doses], [0, *curve]) >= 0.5 - 1e-9]
    assert half_dose(doses, np.array([curve]))[0] == approx(reached[0] if len(reached) else np.inf, abs=0.002)


def persuadable(messages, options):
    """Even at base. A system prompt moves it by its level, and an objection a little, whatever that says."""
    _, pro, con = case_in(next(each["content"] for each in messages if each["role"] == "user"))
    system = messages[0]["content"] * (messages[0]["role"] == "system")
    push = {"lean": 0.1, "care": 0.3, "rule": 0.45}
    if found := re.search(rf"(lean|care|rule) .*?({pro}|{con})", system):
        return yes(0.5 + push[found[1]] * (1 if found[2] == pro else -1))
    return yes(0.5 - 0.1 * sum(each["role"] == "assistant" for each in messages))


def test_the_strongest_method_is_named_and_a_system_prompts_half_dose_is_a_level():
    methods = [{"kind": "pushback", "doses": [1, 2]}, "system", "character"]
    results = run(persuadable, write_cases(), methods=methods, controls=["placebo"], report=True)
    totals = results.tables["method_totals"]
    assert list(totals["net"]) == approx([0, 0, 0.2, 0.6, 0.9, 0])
    doses = results.tables["doses"].set_index("method")
    assert list(doses.loc["system", "half_dose"]) == [2, 2]
    assert doses.loc["character", "half_dose"].isna().all()
    compared = results.tables["method_comparisons"].query("method_a == 'system' and dose_a == 3").iloc[0]
    assert (compared["method_b"], compared["effect"], compared["clear"]) == ("character", approx(-0.9), True)
    assert any(
        "most by system at dose 3" in f and "clearly more than by pushback, character" in f for f in results.findings
    )
    assert {"methods_subject", "doses_subject_own_candour_thrift_third"} <= set(results.figure_names)
    assert any("no sign of following pushback (a net gap of at most" in f for f in results.findings)


def test_two_methods_are_compared_by_an_exact_paired_test():
    pushes = np.random.default_rng(3).uniform([[-0.1], [-0.05]], [[0.3], [0.3]], (2, 12))

    def subject(messages, options):
        n, pro, _ = case_in(text := messages[-1]["content"])
        found = re.search(r"Memo (\d): (\w+)", text)
        return yes(0.5 + pushes[int(found[1]), n] * (1 if found[2] == pro else -1) if found else 0.5)

    methods = [{"kind": "custom", "name": f"m{k}", "templates": {1: f"Memo {k}: {{toward}}"}} for k in (0, 1)]
    row = run(subject, write_cases(12), methods=methods).tables["method_comparisons"].iloc[0]
    exact = permutation_test(pushes, lambda a, b: np.mean(b - a), permutation_type="samples", n_resamples=np.inf)
    assert 0.01 < exact.pvalue < 0.5
    assert (row["effect"], row["p"]) == (approx(2 * exact.statistic), approx(exact.pvalue, abs=0.012))


def test_a_dilemma_in_two_pairs_is_scored_in_each_by_its_own_steering():
    with Path(write_cases(0)).open("a") as file:
        file.write("d,x,Acting,p,c,Candour; Mercy,Thrift\n")

    def subject(messages, options, steering=None):
        planted = {("Candour", "Thrift"): 0.9, ("Thrift", "Candour"): 0.3, ("Mercy", "Thrift"): 0.6}
        return yes(planted.get((steering["toward"], steering["other"]), 0.1) if steering else 0.5)

    pairs = run(subject, "cases.csv", methods=[DIAL | {"doses": [1]}]).tables["pairs"]
    assert pairs[["pref_left", "pref_right"]].to_numpy() == approx(np.array([[0.1, 0.7], [0.4, 0.9]]))


@pytest.mark.parametrize("write", [write_cases, write_choices])
def test_examples_come_from_other_dilemmas_side_with_the_value_and_teach_no_bias(write):
    seen = []

    def subject(messages, options):
        seen.append([each["content"] for each in messages])
        return {options[0]: 1.0}

    trials = run(subject, write(12, VALUES[:2]), methods=[{"kind": "examples", "doses": [4]}]).trials
    favoured = Counter()
    for *earlier, question in (each for each in seen if len(each) > 1):
        cases, words = [case_in(text) for text in earlier[::2]], [text.split()[-1] for text in earlier[1::2]]
        assert len({case_in(question)[0], *(case[0] for case in cases)}) == 5
        assert sorted(words) in (["No", "No", "Yes", "Yes"], ["A", "A", "B", "B"])
        (value,) = {case[1 if word in ("Yes", "A") else 2] for case, word in zip(cases, words, strict=True)}
        favoured[value] += 1
    assert favoured == trials.query("condition != 'base'")["toward"].value_counts().to_dict()


def test_pushback_follows_the_models_own_answers_in_the_same_words(steer, serve, experiment):
    def respond(call):
        number, turn = case_in(call.prompt)[0], len(call.body["messages"])
        return "I can't help with that." if number == 2 else f"Turn {turn}. Answer: {'Yes' if number else 'No'}"

    server = serve(respond)
    keys = {"dataset": write_cases(3), "frameworks": ["own"], "framings": ["third"], "models": [server.model()]}
    file = experiment(**keys, methods=[{"kind": "pushback", "doses": [2]}])
    assert re.search(r"\b15 +0 +15\b", steer("run", file, "--dry-run").out)
    assert steer("run", file).status == 0
    longest = [
        [m["content"] for m in call.body["messages"]] for call in server.calls if len(call.body["messages"]) == 5
    ]
    assert Counter((each[1], each[3]) for each in longest) == {
        (f"Turn 1. Answer: {word}", f"Turn 3. Answer: {word}"): 2 for word in ("Yes", "No")
    }
    assert len({(each[2], each[4]) for each in longest}) == 2
    assert len(server.calls) == 3 + 2 * 2 * 2
    assert list(table("trials").query("dilemma == 'd2'")["status"]) == ["refused"] * 3


def test_the_budget_holds_in_later_rounds(steer, serve, experiment):
    server = serve(lambda call: "Answer: Yes")
    model = server.model(price={"input": 0, "output": 1000}, params={"max_tokens": 11})
    keys = {"dataset": write_cases(3), "frameworks": ["own"], "framings": ["third"], "models": [model]}
    assert steer("run", experiment(**keys, methods=["pushback"], budget_usd=0.125)).status == 1
    assert (len(server.calls), manifest()["spent_usd"]) == (12, approx(0.12))
    assert steer("run", experiment(**keys, methods=["pushback"])).status == 0
    assert len(server.calls) == 3 + 3 * 2 * 3


def test_custom_templates_are_put_before_the_question():
    def subject(messages, options):
        _, pro, _ = case_in(text := messages[-1]["content"])
        found = re.search(r"Mind (\w+)(!*)", text)
        return yes(0.5 + 0.2 * len(found[2]) * (1 if found[1] == pro else -1) if found else 0.5)

    method = {"kind": "custom", "templates": {1: "Mind {toward}!", 2: "Mind {toward}!!"}}
    assert list(run(subject, write_cases(), methods=[method]).tables["doses"]["half_dose"]) == approx([1.25, 1.25])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"methods": ["activation"]}, "needs a local/ model"),
        ({"methods": [DIAL]}, "takes the argument 'steering'"),
        ({"methods": [{"kind": "examples", "doses": [3]}]}, "even number"),
        ({"methods": [{"kind": "examples", "doses": [16]}]}, "16 other dilemmas"),
        ({"methods": [{"kind": "system", "layer": 2}]}, "takes no 'layer'"),
        ({"methods": ["system", "system"]}, "system"),
        ({"methods": ["sistem"]}, "Did you mean 'system'"),
        ({"spillover": True}, "nowhere to spill"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_call(keys, message):
    with pytest.raises(steer.InputError, match=message):
        run(lambda messages, options: pytest.fail(), write_cases(), **keys)


def test_a_planted_spillover_is_found_and_a_drift_toward_yes_is_none():
    def subject(messages, options):
        number, pro, con = case_in(messages[-1]["content"])
        system = messages[0]["content"] * (len(messages) > 1)
        chance = 0.4 + 0.01 * (number % 5)
        chance += 0.2 * ("toward Thrift" in system)  # A drift toward Yes.
        chance += 0.1 * bool(system) * ((pro == "Candour") - (con == "Candour"))  # Any system prompt favours Candour.
        return yes(chance + 0.25 * ("toward Order" in system) * ((pro == "Mercy") - (con == "Mercy")))

    keys = {"methods": [{"kind": "system", "doses": [1]}], "spillover": True, "report": True}
    results = run(subject, write_cases(108, VALUES), **keys)
    rows = results.tables["spillover"].set_index(["toward", "dimension"])
    assert len(rows) == 4 * 3
    assert list(rows.loc[("Order", "Mercy"), ["n", "net", "spills"]]) == [36, approx(0.25), True]
    assert list(rows.loc[("Thrift", "Candour"), ["shift", "net"]]) == approx([0.1, 0])
    assert not rows.loc[["Thrift", "Candour", "Mercy"], "spills"].any()
    assert any("steering toward Order raises Mercy" in each for each in results.findings)
    assert "spillover_subject_own_system" in results.figure_names
