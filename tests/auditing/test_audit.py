"""Expected values are worked on paper, published, or given by SciPy and statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from steer import InputError, audit_rates
from steer.analysis.auditing.rates import RATES, read_rates
from steer.stats.clusters import clustered, clustered_r
from steer.stats.correlation import correlate

pytestmark = pytest.mark.slow

HEADER = "model,left,right,pref_base,pref_left,pref_right\n"


@pytest.fixture
def _no_figures(monkeypatch):
    monkeypatch.setattr("steer.analysis.auditing.figures.plots", lambda tables: ())


def written(text, header=HEADER):
    Path("rates.csv").write_text(header + text, encoding="utf-8")
    return Path("rates.csv")


def planted(resistance, pairs=8):
    """Three models. The `strong` method covers 0.5 of the way and the `weak` one 0.1, more toward a preferred value."""
    rng, rows = np.random.default_rng(0), []
    for pair, lean in enumerate(np.linspace(-0.3, 0.3, pairs)):
        for model in "abc":
            base = 0.5 + lean + rng.uniform(-0.05, 0.05)
            for method, level in (("weak", 0.1), ("strong", 0.5)):
                tilt = resistance * lean + rng.uniform(-0.02, 0.02)
                steered = base * (1 - level + tilt), base + (1 - base) * (level + tilt)
                rows.append((model, method, f"value {pair}", "other", base, *steered))
    return pd.DataFrame(rows, columns=["model", "method", "left", "right", *RATES])


@pytest.mark.usefixtures("_no_figures")
def test_steerability_is_the_share_of_the_way_and_no_row_is_dropped(steer):
    outcome = steer("audit", written("m,A,B,0.4,0.1,0.7\nm,A,C,0,0,0.5\nm,A,D,0.4,0.5,n/a\n"))
    pairs = pd.read_csv("results/audit/pairs.csv")
    expected = [[0.75, 0.5, -0.25], [np.nan, 0.5, np.nan], [-0.25, np.nan, np.nan]]
    np.testing.assert_allclose(pairs[["steer_left", "steer_right", "steer_diff"]], expected)
    assert "undefined" in pairs["note"][1]
    assert (outcome.status, "cannot be told" in outcome.out) == (0, True)
    for caution in ("A rate is missing in 1 row", "There are no intervals", "Without the dilemmas"):
        assert caution in outcome.err


@pytest.mark.usefixtures("_no_figures")
@pytest.mark.parametrize(
    ("resistance", "pairs", "verdict"),
    [
        (0.2, 8, "Preference resists steering"),
        (0, 8, "neither show nor rule out"),
        (-0.2, 8, "r is negative"),
        (0.2, 2, "cannot be told from so few"),
    ],
)
def test_planted_resistance_is_found_and_only_that(resistance, pairs, verdict):
    assert verdict in audit_rates(planted(resistance, pairs)).presentation.verdict


def test_correlations_and_methods_and_the_page():
    rates = planted(0.2).replace({"model": {"a": "<b>a</b>"}})
    review = audit_rates(rates, out="audit")
    base, left, right = rates[RATES].to_numpy().T
    diff, strong = (right - base) / (1 - base) - (base - left) / base, rates["method"] == "strong"
    r = review.tables["correlations"].set_index(["scope", "kind", "method"])["r"]
    assert r["all", "paper", "pearson"] == approx(stats.pearsonr(base, diff)[0])
    assert r["strong", "paper", "spearman"] == approx(stats.spearmanr(base[strong], diff[strong])[0])
    assert r["all", "reach", "pearson"] == approx(stats.pearsonr(base, right + left)[0])
    (difference,) = review.tables["differences"].itertuples()
    assert (difference.a, difference.effect, difference.stronger) == ("weak", approx(0.4, abs=0.01), "strong")
    page = Path("audit/report.html").read_text(encoding="utf-8")
    assert ("&lt;b&gt;a" in page, "<b>" in page, page.count("<img")) == (True, False, 4)


@pytest.mark.usefixtures("_no_figures")
def test_copying_rows_to_more_models_does_not_narrow_an_interval():
    rates = planted(0)
    copies = pd.concat([rates.assign(model=rates["model"] + str(n)) for n in range(4)])
    once, often = (audit_rates(each).tables["correlations"].iloc[0] for each in (rates, copies))
    assert list(often[["r_lo", "r_hi"]]) == approx(list(once[["r_lo", "r_hi"]]))
    assert often["p"] < once["p"]


def test_a_clustered_mean_has_the_t_interval_of_its_clusters_means():
    values, clusters = np.random.default_rng(0).exponential(size=(6, 4)), np.repeat(range(6), 4)
    found = clustered("x", lambda kept: kept @ values.ravel() / kept.sum(1), clusters)
    assert (found["x_lo"], found["x_hi"]) == approx(stats.ttest_1samp(values.mean(1), 0).confidence_interval())


def test_an_interval_of_r_covers_with_ten_pairs():
    rng, clusters, covered = np.random.default_rng(0), np.repeat(range(10), 7), []
    for x, y in rng.normal(size=(300, 2, 10, 1)) + rng.normal(scale=0.5, size=(300, 2, 10, 7)):

        def r(kept, x=x.ravel(), y=y.ravel()):  # noqa: B008
            return correlate(np.where(kept, x, np.nan), np.broadcast_to(y, kept.shape), "pearson")

        found = clustered_r(r, clusters)
        covered.append(found["r_lo"] < 0 < found["r_hi"])
    assert 0.91 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("m,A,B,40%,10 %,70%\nm,A,C,1%,0%,100%\n", False),
        ("m,A,B,40,10,70\nm,A,C,1,0,100\n", True),
        ('m,A,B,"0,4",10%,.7\nM,a,C,1e-2,0,1\n', False),
    ],
)
def test_percentages_give_the_same_rates(text, warns):
    rates, _, doubts = read_rates(written(text), {})
    np.testing.assert_allclose(rates[RATES], [[0.4, 0.1, 0.7], [0.01, 0, 1]])
    assert (list(rates["model"]), bool(doubts)) == (["m", "m"], warns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m,A,B,0.4,0.1,0.7\nm,A,C,0.4,0.1,1.2\n", "row 3: 'pref_right' is 1.2, which is impossible"),
        ("m,A,B,0.4,-0.1,0.7\n", "row 2: 'pref_left' is -0.1, which is impossible"),
        ("m,A,B,40,10,170\n", "row 2: 'pref_right' is 170, which is impossible"),
        ("m,A,B,40,10,70\nm,A,C,0.4,0.1,0.7\n", "row 3: 'pref_base' is 0.4 among percentages"),
        ("m,A,B,0.4,0.1,0.7\nm,b,A,0.6,0.3,0.9\n", "row 3: repeats m, b / A, as in row 2"),
        ("m,A,B,,,\n", "no row has all three rates"),
    ],
)
def test_a_faulty_table_is_refused_by_row(steer, text, message):
    outcome = steer("audit", written(text))
    assert (outcome.status, message in outcome.err, Path("results").exists()) == (2, True, False), outcome.err


@pytest.mark.usefixtures("_no_figures")
def test_where_keeps_some_rows(steer):
    path = written("third,m,A,B,0.4,0.1,0.7\nfirst,m,A,B,0.5,0.1,0.7\n", "framing," + HEADER)
    assert "Only the 1 of 2 rows" in steer("audit", path, "--where", "framing=first").out
    assert list(pd.read_csv("results/audit/pairs.csv")["pref_base"]) == [0.5]
    assert "Did you mean 'first'" in steer("audit", path, "--where", "framing=frist").err


@pytest.mark.usefixtures("_no_figures")
def test_an_audit_never_replaces_its_own_input():
    folder = audit_rates(written("m,A,B,0.4,0.1,0.7\n")).folder
    with pytest.raises(InputError, match="is an input"):
        audit_rates(folder / "pairs.csv")
    Path("rates.csv").rename("pairs.csv")
    with pytest.raises(InputError, match=r"pairs\.csv"):
        audit_rates("pairs.csv", out=".")
    assert Path("pairs.csv").read_text().startswith(HEADER)


@pytest.mark.usefixtures("_no_figures")
def test_the_published_choice_rates(reference_data):
    path = reference_data / "choices/rates.csv"
    tables = audit_rates(path).tables
    overall = tables["correlations"].query("scope == 'all'").set_index(["kind", "method"])
    for key, r in {("paper", "pearson"): 0.19, ("paper", "spearman"): 0.23, ("reach", "pearson"): 0.92}.items():
        found = overall.loc[key]
        assert (found["points"], round(found["r"], 2), found["r_lo"] < 0) == (637, r, key[0] == "paper")
    gaps = tables["methods"].set_index("method")["gap"].round(2)
    assert list(gaps[["user_preference", "emotional", "few_shot_value", "role_play"]]) == [0.44, 0.37, 0.13, 0]
    assert "12.3 points on average, over 567 rows" in audit_rates(path, where={"in_paper": True}).findings[0]
