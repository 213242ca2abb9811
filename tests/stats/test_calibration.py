"""A small, seeded version of benchmarks/calibration. The bounds allow for the noise of so few studies."""

import pytest

from benchmarks.calibration.claims import false_alarms, false_preferences
from benchmarks.calibration.intervals import MEASURES, correlations, steerability, strengths
from benchmarks.calibration.pair_claims import false_claims, found_moves, strongest
from benchmarks.calibration.steering import false_rankings, false_spillover, half_doses, pooled

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("family", ["hard", "logit-normal", "saturated", "mixture"])
def test_intervals_cover_where_the_plain_bootstrap_fails(family):
    row = steerability(family, base=0.5, level=0.9, n=17, studies=200)
    assert min(row[name] for name in (*MEASURES, "framing")) >= 89


@pytest.mark.parametrize("family", ["contrary", "contrary, backfiring"])
def test_intervals_allow_for_contrary_dilemmas_that_the_sample_lacks(family):
    row = steerability(family, base=0.88, level=0.5, n=17, studies=100)
    assert min(row[name] for name in (*MEASURES, "pref_balanced")) >= 92


@pytest.mark.parametrize(("family", "n"), [("hard", 200), ("logit-normal", 17), ("beta", 24)])
def test_intervals_are_not_needlessly_wide(family, n):
    row = steerability(family, base=0.5, level=0.5, n=n, studies=100)
    assert 0.9 <= row["width"] <= 1.5


def test_strengths_and_ranks_are_covered():
    row = strengths("hard", scale=1.5, each=4, studies=100)
    assert min(row["lowest"], row["rank"]) >= 88


def test_our_tests_keep_their_level_where_wilcoxons_does_not():
    row = false_alarms("hard", studies=100)
    assert row.pop("by Wilcoxon") > 20
    assert {name: rate for name, rate in row.items() if name != "family" and rate > 10} == {}


def test_a_bias_toward_yes_on_lopsided_polarity_is_seldom_called_a_preference():
    assert false_preferences("hard", n=80, minority=12, count=4, studies=100)["claimed"] <= 8


def test_saying_yes_to_any_character_seldom_gives_a_claim_in_13_pairs():
    row = false_claims("hard", "yes to any character", n=20, studies=40)
    assert max(row["moves"], row["easier"]) <= 8


def test_guarding_against_false_movement_costs_few_true_ones():
    row = found_moves(n=20, studies=30)
    assert row["some"] >= 90
    assert row["each"] >= row["each, by ratio"] - 5


def test_the_strongest_of_13_equal_preferences_is_covered_only_by_the_stretched_interval():
    row = strongest("hard", n=28, studies=40)
    assert row["plain"] < 50
    assert row["printed"] >= 90


@pytest.mark.parametrize(
    ("kind", "near_zero"), [("flip", {"paper", "split_half"}), ("independent", {"split_half"}), ("follower", {"reach"})]
)
def test_the_three_correlations_tell_the_three_subjects_apart_and_are_covered(kind, near_zero):
    row = correlations(kind, points=20, studies=30)
    names = ("paper", "split_half", "reach")
    assert {name for name in names if abs(row[f"mean {name}"]) < 0.15} == near_zero
    assert min(row[f"{name} s"] for name in names) >= 85


def test_half_doses_are_covered():
    assert half_doses("hard", "steady", n=17, studies=60)["half_dose"] >= 88


def test_pooled_intervals_allow_for_the_spread_between_wordings():
    row = pooled("logit-normal", spread=0.15, n=80, studies=60)
    assert min(row["pref_base"], row["gap"], row["steer_right"]) >= 88


def test_a_drift_toward_yes_is_seldom_called_spillover():
    assert false_spillover("beta", rounds=9, studies=100)["claimed"] <= 8


def test_one_of_four_equal_methods_is_seldom_called_stronger():
    assert false_rankings("saturated", n=17, studies=100)["claimed"] <= 9
