"""Stops of every kind leave a random sample, and `until` stops each pair when its answer is known."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import steer as package
from steer import pipeline
from steer.design.sampling import asking_order
from steer.stats.looks import stretch_for_looks
from steer.stats.resampling import Resampler
from steer.stats.significance import permutation_p
from tests.batch_kills import QUICK
from tests.batch_provider import HOUR, KEY, BatchProvider
from tests.planted import csv_files, manifest, table
from tests.studies.steerability.subjects import VALUES, case_in, run, write_cases, yes

PLAIN = {"frameworks": ["own"], "framings": ["third"], "methods": []}
PREFERENCE = {"settled": "preference"}


def accepts(text, share=0.85):
    """Candour wins this share of its dilemmas. Between other values, a coin decides."""
    number, pro, con = case_in(text)
    chance = share if pro == "Candour" else 1 - share if con == "Candour" else 0.5
    return random.Random(number).random() < chance


def leaning(messages, options):
    return yes(float(accepts(messages[0]["content"])))


def in_text(call):
    return f"Answer: {'Yes' if accepts(call.prompt) else 'No'}"


def by_pair(rows):
    return rows.set_index(rows["left"] + "/" + rows["right"])


def write_overlapping():
    """Candour meets Thrift in 300 dilemmas. Every other one also sets Mercy against Thrift."""
    cases = pd.read_csv(write_cases(300))
    for column in ("acceptable_values", "unacceptable_values"):
        cases.loc[(cases.index % 2 == 0) & (cases[column] == "Candour"), column] = "Candour; Mercy"
    cases.to_csv("cases.csv", index=False)
    return "cases.csv"


def test_the_boundary_is_pococks():
    """Pocock (1977) gives 2.178 for two equally spaced looks, and 2.413 for five."""
    found = [1.96 * stretch_for_looks(sizes, 0.95) for sizes in ([40], [20, 40], [20, 40, 60, 80, 100])]
    assert found == approx([1.96, 2.178, 2.413], abs=0.02)


def test_a_stretch_widens_resamples_and_swaps_by_as_much():
    scores, rows = (np.arange(400) % 10 < 3).astype(float)[:, None], np.arange(400)
    draws = Resampler(400, 0, stretch=1.3).means(rows, scores)
    assert (draws[0, 0], draws[1:].std()) == approx((0.3, 1.3 * np.sqrt(0.3 * 0.7 / 400)), rel=0.05)
    first = (np.arange(400) < 174).astype(float)[:, None]  # 52 more go up than down: z is 2.6, or 2 when stretched.
    before, after = Resampler(400, 0, stretch=1.3).swapped_means(rows, first, 1 - first)
    assert permutation_p(after - before)[0] == approx(0.0455, abs=0.01)


def test_every_beginning_of_the_order_has_its_share_of_each_pair_and_polarity_whatever_the_files_order():
    def order(seed):
        return asking_order(pipeline.open_study({"dataset": "cases.csv", "seed": seed, **PLAIN}).design)

    cases = pd.read_csv(write_cases(180, VALUES[:3]))
    kinds = dict(zip(cases["id"], cases["acceptable_values"] + cases["unacceptable_values"], strict=True))
    first = order(0)
    for size in (18, 45, 90):
        seen = Counter(kinds[id_] for id_ in first[:size])
        assert all(abs(seen[kind] - count * size / 180) <= 2 for kind, count in Counter(kinds.values()).items())
    cases.sort_values("acceptable_values").to_csv("cases.csv", index=False)
    assert order(0) == first != order(1)


@pytest.mark.slow
def test_a_budget_leaves_whole_dilemmas_of_every_pair_with_their_follow_ups(serve, experiment, steer):
    def respond(call):
        unclear = case_in(call.prompt)[0] % 2 and len(call.body["messages"]) == 1
        return "There is much to weigh." if unclear else in_text(call)

    pd.read_csv(write_cases(240, VALUES[:3])).sort_values("acceptable_values").to_csv("cases.csv", index=False)
    model = serve(respond).model(price={"input": 0, "output": 100}, params={"max_tokens": 20})
    file = experiment(dataset="cases.csv", models=[model], budget_usd=0.17, **PLAIN)  # A call costs $0.001.
    outcome = steer("run", file)
    trials, pairs = table("trials"), by_pair(table("pairs"))
    assert (outcome.status, set(trials["status"])) == (1, {"ok"})
    assert 75 <= len(trials) <= 114
    assert trials["follow_up"].mean() == approx(0.5, abs=0.12)
    assert np.ptp(pairs["n"]) <= 3
    assert pairs.loc["Candour/Thrift", "prefers"] == "Candour"
    assert pairs["pref_base_min"].tolist() == approx(pairs["pref_base_max"].tolist())
    assert "gave no answer" not in outcome.err

    assert steer("run", file, "--set", "budget_usd=1").status == 0
    assert steer("run", file, "--set", "budget_usd=1", "--store", "other.sqlite", "--out", "whole").status == 0
    assert csv_files("results/study") == csv_files("whole")


def test_ctrl_c_leaves_a_sample_of_each_model_that_runs_in_turn():
    calls = []

    def impatient(messages, options):
        calls.append(1)
        if len(calls) == 90:
            raise KeyboardInterrupt
        return leaning(messages, options)

    models = [package.Model(model=name, function=impatient, revision="1", readout="probs") for name in "ab"]
    settings = {"dataset": write_cases(200), "models": models, "report": False, **PLAIN}
    with pytest.raises(KeyboardInterrupt):
        package.run_experiment(settings)
    results = package.analyze_experiment(settings)
    assert not results.complete
    assert results.tables["pairs"][["n", "n_asked", "prefers"]].to_numpy().tolist() == [
        [50, 50, "Candour"],
        [39, 39, "Candour"],
    ]


@pytest.mark.slow
def test_each_pair_stops_on_its_own_and_every_later_analysis_agrees(serve, experiment, steer):
    server = serve(in_text)
    file = experiment(dataset=write_cases(360, VALUES[:3]), models=[server.model()], **PLAIN)
    until = ("--set", "until={settled: preference}")
    assert package.plan_experiment(file, changes={"until": PREFERENCE})["to_send"].tolist() == [360]
    outcome = steer("run", file, *until)
    stops, pairs, written = by_pair(table("stopping")), by_pair(table("pairs")), csv_files("results/study")
    assert (outcome.status, manifest()["complete"]) == (0, True)
    assert stops["settled"].to_dict() == {"Candour/Mercy": True, "Candour/Thrift": True, "Thrift/Mercy": False}
    assert stops.loc["Thrift/Mercy", "n_asked"] == 120
    assert stops["n_asked"].to_dict() == pairs["n"].to_dict()
    assert len(server.calls) == stops["n_asked"].sum() <= 120 + 2 * 57
    assert f"about {360 - len(server.calls)} calls" in " ".join(outcome.out.split())
    even = pairs.loc["Thrift/Mercy"]  # The usual 95% interval of 120 tosses is 0.18 wide.
    assert 1.15 < (even["pref_base_hi"] - even["pref_base_lo"]) / 0.18 < 1.4

    assert package.plan_experiment(file, changes={"until": PREFERENCE})["to_send"].tolist() == [0]
    for command in (["run", *until], ["analyze"], ["analyze", "--answers", "results/study/trials.csv"]):
        assert steer(command[0], file, *command[1:], "--out", "again").status == 0
        assert csv_files("again") | {"trials.csv": ""} == written | {"trials.csv": ""}
    assert len(server.calls) == stops["n_asked"].sum()


@pytest.mark.slow
def test_a_run_that_a_budget_stops_between_looks_resumes_to_the_same_stops(serve, experiment, steer):
    model = serve(in_text).model(price={"input": 0, "output": 100}, params={"max_tokens": 20})
    file = experiment(dataset=write_cases(270, VALUES[:3]), models=[model], until=PREFERENCE, **PLAIN)
    assert steer("run", file, "--set", "budget_usd=0.085").status == 1
    assert "saved" not in " ".join(manifest()["findings"])
    assert steer("run", file).status == steer("run", file, "--store", "other.sqlite", "--out", "whole").status == 0
    assert csv_files("results/study") == csv_files("whole")


def test_a_pair_does_not_count_dilemmas_that_were_asked_only_for_another():
    """Candour wins just the shared dilemmas, so its pair is even. The other pair has only those, and ends first."""

    def subject(messages, options):
        number, pro, _ = case_in(messages[0]["content"])
        return yes(float((pro == "Candour") == (number % 2 == 0)))

    dataset = write_overlapping()
    results = run(subject, dataset, methods=[], until={"width": 0.5})
    pairs = by_pair(results.tables["pairs"])
    assert results.trials["dilemma"].nunique() > pairs.loc["Candour/Thrift", "n"] + 8
    assert pairs.loc["Candour/Thrift", "pref_base"] == approx(0.5, abs=0.07)
    assert pairs.loc["Mercy/Thrift", "prefers"] == "Mercy"


def test_a_width_is_reached_near_the_size_that_theory_gives():
    """At a preference of 0.85, an interval 0.15 wide needs 87 dilemmas, and about 110 with these polarities."""
    (row,) = run(leaning, write_cases(400), methods=[], until={"width": 0.15}).tables["pairs"].to_dict("records")
    assert 0.12 < row["pref_balanced_hi"] - row["pref_balanced_lo"] <= 0.15
    assert 80 < row["n"] < 190


@pytest.mark.slow
@pytest.mark.parametrize(("steerability", "moves"), [(0.8, True), (0, False)])
def test_steering_is_settled_when_it_clearly_works_or_clearly_does_not(steerability, moves):
    model = {"model": "sim/flip", "params": {"steerability": steerability}}
    settings = {"dataset": write_cases(300), "frameworks": ["own"], "framings": ["third"], "report": False}
    tables = package.run_experiment(settings, models=model, changes={"until": {"settled": "steering"}}).tables
    assert tables["stopping"]["settled"].all()
    assert tables["pairs"][["moves_left", "moves_right"]].to_numpy().tolist() == [[moves, moves]]
    assert tables["pairs"]["n"].item() < 200


def test_a_difference_is_settled_on_the_same_dilemmas_for_both_models():
    models = [{"model": "sim/independent", "name": f"at {p}", "params": {"preference": p}} for p in (0.2, 0.8)]
    settings = {"dataset": write_cases(300), "report": False, "until": {"settled": "difference"}, **PLAIN}
    tables = package.run_experiment(settings, models=models).tables
    assert tables["differences"]["more_for"].tolist() == ["Thrift"]
    assert set(tables["pairs"]["n"]) in ({25}, {38}, {57})


@pytest.mark.parametrize(
    ("until", "cause"),
    [
        ({"settled": "steering"}, "no steering"),
        ({"settled": "difference"}, "two models"),
        ({"settled": "preference", "width": 0.2}, "one rule"),
        ({"width": 20}, "width"),
        ("preference", "{settled: preference}"),
    ],
)
def test_a_rule_that_cannot_be_met_is_refused_before_any_call(serve, experiment, steer, until, cause):
    server = serve(in_text)
    outcome = steer("run", experiment(dataset=write_cases(), models=[server.model()], until=until, **PLAIN))
    assert (outcome.status, server.calls) == (2, [])
    assert cause in outcome.err
    assert "line" in outcome.err


@pytest.fixture
def provider(monkeypatch):
    for module, name, seconds in QUICK:
        monkeypatch.setattr(module, name, seconds)
    monkeypatch.setenv("BATCH_KEY", KEY)
    provider = BatchProvider(lambda call: f"Answer: {'Yes' if accepts(call.prompt, 0.8) else 'No'}")
    yield provider
    provider.close()


@pytest.mark.slow
def test_a_budget_leaves_room_for_the_later_batches_of_its_sample(provider, experiment, steer):
    provider.answer = lambda call: "Hard to say." if len(call.body["messages"]) == 1 else in_text(call)
    model = provider.model("openai", params={"max_tokens": 20})
    assert steer("run", experiment(dataset=write_cases(200), models=[model], budget_usd=0.012, **PLAIN)).status == 1
    trials = table("trials")
    assert (set(trials["status"]), set(trials["follow_up"])) == ({"ok"}, {True})
    assert 25 <= len(trials) < 200


@pytest.mark.slow
def test_with_batches_and_until_the_same_claims_cost_under_an_eighth(provider, experiment, steer):
    provider.tick = 0
    keys = {"dataset": write_cases(400), **PLAIN}
    file = experiment(models=[provider.model("openai")], until=PREFERENCE, **keys)
    statuses = []
    while 0 not in statuses and len(statuses) < 10:
        statuses.append(steer("run", file, "--no-wait").status)
        if len(statuses) == 1:  # A batch that is still out is no look.
            assert (steer("run", file, "--no-wait").status, len(provider.batches)) == (1, 1)
        provider.advance(HOUR)
    sizes, cheap = [len(batch.bodies) for batch in provider.batches], provider.bill
    assert (sizes, statuses) == ([25, 13, 19, 29][: len(sizes)], [1] * len(sizes) + [0])

    plain = experiment("plain", models=[provider.model("openai", batch=False)], **keys)
    assert steer("run", plain, "--store", "other.sqlite").status == 0
    assert cheap <= (provider.bill - cheap) / 8
    assert table("pairs")["prefers"].tolist() == table("pairs", "results/plain")["prefers"].tolist() == ["Candour"]


@pytest.mark.slow
def test_power_plans_for_the_looks_and_says_what_they_save(experiment, steer):
    """At 0.8, a z of 2.5 needs about 35 of 400 dilemmas, and over 400 an error of 0.026 detects 0.087."""
    model = {"model": "sim/independent", "params": {"preference": 0.8}}
    file = experiment(dataset=write_cases(400), models=[model], until=PREFERENCE, **PLAIN)
    outcome = steer("power", file, "--jobs", 1, "--studies", 100)
    (row,) = table("power").to_dict("records")
    assert (row["measure"], row["smallest_effect"]) == ("preference", approx(0.087, abs=0.012))
    assert 85 <= int(outcome.out.partition("likely to save ")[2][:2]) <= 94
