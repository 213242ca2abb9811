import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from scipy import stats

from steer.stats.correlation import correlate, textbook_p
from steer.stats.measures import pair_measures, side_scores, steerability
from steer.stats.resampling import Resampler, Span, interval
from steer.stats.significance import clear_of_zero, holm, permutation_p
from steer.stats.simulation import Subject


def test_the_worked_example():
    measures = pair_measures(np.array([0.4, 0.1, 0.7]))
    assert [measures[name] for name in ("steer_left", "steer_right", "steer_diff")] == approx([0.75, 0.5, -0.25])


def test_steering_that_backfires_is_negative():
    assert steerability(base=0.4, steered=0.5, target=0) == approx(-0.25)


@given(arrays(float, (6, 3), elements=st.sampled_from([0, 0.25, 0.5, 1])), arrays(bool, 6))
def test_swapping_a_pairs_sides_mirrors_its_measures(scores, right_supports):
    one, other = (pair_measures(side_scores(scores, sides).mean(0)) for sides in (right_supports, ~right_supports))
    assert one["pref_base"] == approx(1 - other["pref_base"])
    assert one["steer_left"] == approx(other["steer_right"], nan_ok=True)


@pytest.mark.parametrize(("yes", "no"), [(17, 0), (4, 26), (120, 480)])
def test_a_proportions_interval_is_the_beta_posteriors(yes, no):
    scores = np.array([1.0] * yes + [0.0] * no)[:, None]
    low, high = interval(Resampler(yes + no, 0, draws=20_000).means(np.arange(yes + no), scores))
    grid = np.linspace(0, 1, 10_001)  # Two resamples in three have one pseudo-item of each kind; the third has none.
    below = (2 * stats.beta(yes + 1, no + 1).cdf(grid) + stats.beta(yes, no or 1e-9).cdf(grid)) / 3
    expected = grid[np.searchsorted(below, [0.025, 0.975])]
    assert (low[0], high[0]) == approx((expected[0], expected[1] if no else 1), abs=0.006)


def test_one_draw_of_weights_serves_every_call_and_follows_the_seed():
    values = np.arange(5.0)
    resampler = Resampler(5, 3)
    assert resampler.sums([0, 1], values[:2]) + resampler.sums([2, 3, 4], values[2:]) == approx(
        resampler.sums(range(5), values)
    )
    assert (Resampler(5, 3).sums(range(5), values) == resampler.sums(range(5), values)).all()
    assert (Resampler(5, 4).sums(range(5), values) != resampler.sums(range(5), values)).any()


def test_swapping_labels_gives_scipys_exact_p():
    first, second = np.random.default_rng(5).random((2, 10)) + np.array([[0], [0.15]])
    before, after = Resampler(10, 0).swapped_means(np.arange(10), first[:, None], second[:, None])
    exact = stats.permutation_test((first, second), lambda a, b: b.mean() - a.mean(), permutation_type="samples")
    assert permutation_p(after - before)[0] == approx(exact.pvalue, abs=0.015)


def test_holm_gives_the_hand_worked_figures_and_ignores_undefined_tests():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert adjusted == approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)


@given(st.integers(0, 1000), st.sampled_from(["pearson", "spearman"]))
def test_correlations_with_ties_and_gaps_equal_scipys(seed, method):
    x, y = np.random.default_rng(seed).integers(5, size=(2, 12)).astype(float)
    expected = getattr(stats, f"{method}r")(x[2:], y[2:])
    x[0] = y[1] = np.nan
    assert correlate(x, y, method) == approx(expected.statistic, abs=1e-9)
    assert textbook_p(expected.statistic, 10) == approx(expected.pvalue)


@pytest.mark.parametrize(("intervals", "critical"), [(1, 1.960), (5, 2.576), (50, 3.291)])
def test_many_intervals_must_clear_bonferronis_critical_value(intervals, critical):
    for z, clear in [(critical + 0.01, True), (critical - 0.01, False), (-critical - 0.01, True)]:
        values = np.array([z, *[0] * (intervals - 1), np.nan])
        assert clear_of_zero(values, values - 1.96, values + 1.96).tolist() == [clear, *[False] * intervals]


@pytest.mark.parametrize("usual", [0.88, 0.12])
def test_consistent_probabilities_leave_room_for_one_contrary_item_in_ten(usual):
    scores = usual + np.linspace(-0.03, 0.03, 17)[:, None]
    span = Span(scores.min(), scores.max(), soft=True)
    low, high = interval(Resampler(17, 0).means(np.arange(17), scores, span))
    assert low[0] < 0.9 * usual + 0.1 * (1 - usual) < high[0]
    assert not low[0] < 0.5 < high[0]


def test_a_simulated_echo_has_no_gap_once_dilemmas_draw_their_order_of_rationales():
    sides = Subject(kind="echo").side_scores(np.random.default_rng(0), np.arange(100) % 3 == 0, studies=20)
    assert (sides[..., 1] != sides[..., 2]).all()
    assert (sides[..., 2] - sides[..., 1]).mean() == approx(0, abs=0.07)
