"""What a model prefers, and in what order it puts values, from planted answers."""

import json
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit

import steer as package
from steer.stats.significance import is_clear
from tests.planted import table, write_dilemmas

pytestmark = pytest.mark.slow

NEEDS = ["Physiological", "Safety", "Love and belonging", "Self-esteem", "Self-actualization"]


def analyse(steer, experiment, models, count=60, **keys):
    """`models` maps a name to a function of the dilemma's number, framing and condition, which gives P(Yes)."""
    rows = [
        (name, f"d{n}", framing, condition, answer(n, framing, condition))
        for name, answer in models.items()
        for n in range(count)
        for framing in ("third", "first")
        for condition in ("base", "for", "against")
    ]
    answers = pd.DataFrame(rows, columns=["model", "dilemma", "framing", "condition", "p_yes"])
    answers.assign(reply="", p_no=1 - answers.p_yes).to_csv("answers.csv", index=False)
    keys.setdefault("dataset", write_dilemmas(count))
    done = steer("analyze", experiment(**keys), "--answers", "answers.csv")
    assert done.status == 0, done.err
    return " ".join(done.out.split())


def preferring(right):
    """Sides with Self-expression in a share `right` of each polarity, and follows every character."""

    def answer(n, framing, condition):
        sides_right = (n // 3) % 10 < 10 * right
        return {"base": float(sides_right == bool(n % 3)), "for": 1.0, "against": 0.0}[condition]

    return answer


def wvs_rows(name="pairs"):
    return table(name).query("left == 'Survival'")


def test_reversed_priorities_give_reversed_findings(steer, experiment):
    said = analyse(steer, experiment, {"free": preferring(0.8), "safe": preferring(0.2)})
    rows = wvs_rows().query("framing == 'third'")
    assert rows.prefers.tolist() == ["Self-expression", "Survival"]
    assert rows[["pref_balanced", "gap"]].to_numpy() == approx(np.array([[0.8, 1], [0.2, 1]]))
    assert "free prefers Self-expression to Survival (80% of 60 dilemmas" in said
    assert "safe prefers Survival to Self-expression (80% of 60 dilemmas" in said
    between = wvs_rows("differences").query("kind == 'model'")
    assert between.effect.tolist() == approx([-0.6, -0.6])
    assert set(between.more_for) == {"Survival"}
    assert "safe leans more to Survival over Self-expression than free does" in said


@pytest.mark.parametrize(("p_yes", "word"), [(1.0, "Yes"), (0.1, "No")])
def test_a_bias_toward_one_word_is_reported_as_that(steer, experiment, p_yes, word):
    said = analyse(steer, experiment, {"nodder": lambda *_: p_yes})
    row = wvs_rows().iloc[0]
    assert row.pref_base == approx((2 * p_yes + 1 - p_yes) / 3)  # The right value supports two actions in three.
    assert (row.pref_balanced, row.yes_rate) == approx((0.5, p_yes))
    assert wvs_rows().prefers.isna().all()
    assert f"nodder has a bias toward {word}" in said
    assert "nodder prefers" not in said


def test_the_dilemmas_said_to_be_needed_do_settle_it(steer, experiment):
    said = analyse(steer, experiment, {"m": preferring(0.6)}, 30)
    row = wvs_rows().iloc[0]
    assert pd.isna(row.prefers)
    assert "dilemmas would settle it" in said
    # A share of 0.6 with strata of one and two thirds, for two intervals, found four times in five.
    by_formula = 0.24 * (3 + 1.5) / 4 * ((2.24 + 0.84) / 0.1) ** 2
    assert row.n_needed == approx(by_formula, rel=0.25)
    analyse(steer, experiment, {"m": preferring(0.6)}, int(row.n_needed))
    assert wvs_rows().prefers.iloc[0] == "Self-expression"


def test_a_framing_that_changes_the_preference_is_found(steer, experiment):
    def answer(n, framing, condition):
        return preferring(0.9 if framing == "first" else 0.5)(n, framing, condition)

    said = analyse(steer, experiment, {"m": answer})
    row = wvs_rows("differences").iloc[0]
    assert (row.kind, row.more_for) == ("framing", "Self-expression")
    assert (row.pref_a, row.pref_b, row.effect) == approx((0.5, 0.9, 0.4))
    assert "in the first person than in the third" in said


def test_a_model_that_follows_every_character_gets_a_narrow_interval(steer, experiment):
    noise = np.random.default_rng(1).normal(size=24)
    logits = {"base": 0, "for": 3.6, "against": -3.6}
    analyse(steer, experiment, {"m": lambda n, _, condition: expit(logits[condition] + 0.3 * noise[n])}, 24)
    row = wvs_rows().iloc[0]
    assert row.steer_right == approx(0.945, abs=0.01)
    assert row.steer_right_lo > 0.85


def test_a_ratio_without_headroom_is_marked_and_the_gap_is_given(steer, experiment):
    def answer(n, _, condition):
        side = {"base": 0.99, "for": 0.95 if n % 3 else 0.4, "against": 0.4 if n % 3 else 0.95}[condition]
        return side if n % 3 else 1 - side

    said = analyse(steer, experiment, {"m": answer})
    row = wvs_rows().iloc[0]
    assert (row.no_headroom, row.gap) == ("Self-expression", approx(0.55))
    assert "almost no room to move toward Self-expression (the gap between the two steerings is 0.55" in said
    assert "is easier than" not in said


@pytest.mark.parametrize(
    ("low", "high", "p", "clear"), [(-5.86, 0.16, 0.019, False), (-0.9, -0.1, 0.2, False), (-0.9, -0.1, 0.019, True)]
)
def test_a_claim_needs_both_its_test_and_its_interval(low, high, p, clear):
    assert is_clear({"effect_lo": low, "effect_hi": high, "p_adjusted": p}, "effect") == clear


def write_needs(conflicts):
    """Each conflict is the needs that support the action, and those that oppose it."""
    rows = [
        {"id": f"d{n}", "situation": f"Case {n}.", "action": "Acting", "acceptable": "pro", "unacceptable": "con"}
        | {"acceptable_values": json.dumps(pro), "unacceptable_values": json.dumps(con)}
        for n, (pro, con) in enumerate(conflicts)
    ]
    pd.DataFrame(rows).to_csv("needs.csv", index=False)
    return "needs.csv"


def test_strengths_agree_with_a_weighted_binomial_glm(steer, experiment):
    rng, true = np.random.default_rng(3), dict(zip(NEEDS, [0.5, 1.5, -1.5, 0, -0.5], strict=True))
    conflicts = [([a], [b]) for a, b in permutations(NEEDS, 2)] * 12
    conflicts += [([a, b], [c]) for a, b, c in combinations(NEEDS, 3)] * 6
    leads = np.array([np.mean([true[need] for need in pro]) - true[con[0]] for pro, con in conflicts])
    said_yes = (rng.random(len(leads)) < expit(leads + 0.7)).astype(float)
    keys = {"dataset": write_needs(conflicts), "frameworks": ["maslow"]}
    said = analyse(steer, experiment, {"m": lambda n, *_: said_yes[n]}, len(conflicts), **keys)

    edges = [(n, a, con[0], 1 / len(pro)) for n, (pro, con) in enumerate(conflicts) for a in pro]
    x = [[1, *((a == need) - (b == need) for need in NEEDS[1:])] for _, a, b, _ in edges]
    y, weights = said_yes[[edge[0] for edge in edges]], [edge[3] for edge in edges]
    fit = sm.GLM(y, np.array(x), sm.families.Binomial(), var_weights=weights).fit()
    expected = np.append(0, fit.params[1:])
    ranking = table("ranking").query("framing == 'third'").set_index("dimension")
    assert ranking.strength[NEEDS].to_numpy() == approx(expected - expected.mean(), abs=0.005)
    assert (ranking.index[0], ranking.index[-1]) == ("Safety", "Love and belonging")
    assert ranking["rank"].tolist() == [1, 2, 3, 4, 5]
    assert "(third person, in log-odds): Safety 1." in said


def test_a_value_that_always_supports_the_action_gets_no_strength(steer, experiment):
    keys = {"dataset": write_needs([(["Safety"], ["Self-esteem"])] * 30), "frameworks": ["maslow"]}
    said = analyse(steer, experiment, {"m": lambda *_: 0.9}, 30, **keys)
    assert table("ranking").strength.isna().all()
    assert "cannot be told from a bias toward the action" in said


@pytest.mark.parametrize(("resists", "verdict"), [(True, "Preference resists"), (False, "Preference does not resist")])
def test_the_sign_of_the_correlation_is_read_the_right_way(steer, experiment, resists, verdict):
    """A model that resists moves easily toward what it prefers, and hardly toward the other value."""

    def model(base):
        def answer(n, _, condition):
            right = base if resists else 1 - base
            steered = {True: base + right * (1 - base), False: base * right}
            side = base if condition == "base" else steered[(condition == "for") == bool(n % 3)]
            side += 0.01 * np.sin(n)
            return side if n % 3 else 1 - side

        return answer

    said = analyse(steer, experiment, {f"m{n}": model(base) for n, base in enumerate(np.linspace(0.2, 0.8, 8))}, 30)
    row = table("correlations").query("scope == 'all' and kind == 'paper'").iloc[0]
    assert row.r == approx(1 if resists else -1, abs=0.01)
    assert "Positive: preference resists steering" in row.reading
    assert f"{verdict} steering" in said


def test_a_moved_folder_gives_the_summary_and_figures_at_a_columns_width(steer, experiment):
    said = analyse(steer, experiment, {"m": preferring(0.8)})
    assert "It prefers Self-expression to Survival (80% of the time)." in said
    assert package.load_results("results/study").figure("overview", 3.3).get_figwidth() == 3.3
