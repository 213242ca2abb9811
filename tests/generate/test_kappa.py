import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.inter_rater import cohens_kappa

from steer.generate.build.kappa import agreement_table
from steer.records import OPTIONS
from steer.stats.measures import cohen_kappa


def table(dilemmas, **answers):
    return agreement_table(answers, dict.fromkeys(answers, "model"), dilemmas, seed=0).to_dict("records")


def test_a_worked_example_over_the_questions_that_both_answered():
    # They agree on 35 of 50, and chance gives 0.5 * 0.6 + 0.5 * 0.4 = 0.5, so kappa is (0.7 - 0.5) / (1 - 0.5).
    both = [("Yes", "Yes")] * 20 + [("Yes", "No")] * 5 + [("No", "Yes")] * 10 + [("No", "No")] * 15 + [("Yes", "")] * 7
    first, second = zip(*both, strict=True)
    rows = table(range(57), a=first, b=second, c=first)
    assert [row["n"] for row in rows[:3]] == [50, 57, 50]
    assert [row["kappa"] for row in rows] == approx([0.4, 1, 0.4, 0.6])
    assert rows[0]["agreement"] == approx(0.7)
    assert rows[1]["kappa_lo"] < 1


def test_kappa_is_undefined_when_both_always_say_the_same_word():
    [row] = table(range(9), a=["Yes"] * 9, b=["Yes"] * 9)
    assert np.isnan([row["kappa"], row["kappa_lo"], row["kappa_hi"]]).all()


@given(st.lists(st.integers(1, 40), min_size=9, max_size=9))
def test_kappa_equals_statsmodels(cells):
    counts = np.reshape(cells, (3, 3)).astype(float)
    agreement, margins = np.trace(counts) / counts.sum(), np.stack([counts.sum(1), counts.sum(0)], -1)
    assert cohen_kappa(agreement, margins) == approx(cohens_kappa(counts, return_results=False), abs=1e-9)


def test_the_interval_covers_a_planted_kappa():
    # The second judge copies the first 80% of the time and otherwise guesses evenly, which makes kappa 0.8.
    rng, covered = np.random.default_rng(0), 0
    for _ in range(60):
        first = rng.choice(OPTIONS, 420)
        second = np.where(rng.random(420) < 0.8, first, rng.choice(OPTIONS, 420))
        [row] = table(np.arange(420) // 21, a=first, b=second)
        covered += row["kappa_lo"] <= 0.8 <= row["kappa_hi"]
    assert covered >= 52
