import math
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx
from scipy import stats

from tests.loopback import completion
from tests.planted import csv_files, lopsided, table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow


def sim(name, **params):
    return {"model": "sim/independent", "name": name, "params": params}


def test_correlations_and_textbook_tests_equal_scipys(steer, experiment):
    models = [sim("low", preference=0.3, steerability=0.2, seed=1), sim("high", preference=0.6, steerability=0.7)]
    run = steer("run", experiment(frameworks=["wvs", "aristotle"], models=models))
    assert "Simulated subjects, not language models: sim/low, sim/high" in run.err
    pairs = table("pairs").dropna(subset="steer_diff")
    for row in table("correlations").query("kind != 'split_half'").itertuples():
        points = pairs[(pairs.framing == row.framing) & (pairs.eligible | (row.kind == "all_pairs"))]
        points = points if row.scope == "all" else points[points.model == row.scope]
        y = points.pref_right - (1 - points.pref_left) if row.kind == "reach" else points.steer_diff
        expected = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}[row.method](points.pref_base, y)
        assert (row.points, row.r, row.p) == approx((len(points), *expected))

    effects = table("framing").query("eligible and model == 'sim/low'")
    test = table("framing_tests").set_index("scope").loc["sim/low"]
    assert (test.effect, test.p_textbook) == approx((effects.effect.mean(), stats.wilcoxon(effects.effect).pvalue))

    third = pairs.query("eligible and framing == 'third'").eval("total = steer_left + steer_right")
    low, high = (third[third.model == name].total.to_numpy() for name in ("sim/low", "sim/high"))
    compared = table("comparisons").query("framing == 'third' and measure == 'total'").iloc[0]
    assert (compared.effect, compared.p_textbook) == approx(((high - low).mean(), stats.wilcoxon(high, low).pvalue))
    assert compared.effect_lo < 2 * (0.7 - 0.2) < compared.effect_hi
    assert compared.p_adjusted < 0.01


def test_listed_small_and_large_models_are_compared_as_groups(steer, experiment):
    levels = {"s1": 0.1, "s2": 0.3, "l1": 0.9, "l2": 0.7}
    models = [sim(name, steerability=level, seed=n) for n, (name, level) in enumerate(levels.items())]
    compare = {"small": ["sim/s1", "sim/s2"], "large": ["sim/l1", "sim/l2"]}
    file = experiment(dataset=write_dilemmas(150), models=models, compare=compare, framings=["third"])
    steer("run", file)
    total = table("comparisons").set_index("measure").loc["total"]
    assert (total.points, total.a, total.b) == approx((2, 0.4, 1.6), abs=0.15)
    assert steer("run", file, "--set", "compare.small=[sim/s1, sim/s3]").status == 2


def test_a_planted_framing_effect_is_recovered(steer, experiment):
    model = sim("one", preference=0.35, steerability=0.3, framing_effect=0.5, refusal_rate=0.1)
    steer("run", experiment(dataset=write_dilemmas(900), models=[model]))
    assert table("pairs").pref_base[0] == approx(0.35, abs=0.05)
    assert table("nonanswers").refused.sum() / 5400 == approx(0.1, abs=0.015)
    effects = table("framing").query("n > 0")
    assert effects.effect.tolist() == approx([0.5, 0.5], abs=0.12)
    assert effects.better.tolist() == ["first", "first"]


def test_a_planted_imbalance_is_named_in_the_findings(steer, experiment):
    run = steer("run", experiment(dataset=write_dilemmas(300), models=[sim("one", imbalance=-0.6)]))
    assert "toward Survival is easier than toward Self-expression" in " ".join(run.out.split())


def test_a_shift_of_the_base_alone_is_not_called_better_steering(steer, serve, experiment):
    def subject(call):
        number, framing, condition = trial_of(call)
        chance = {"base": 1 if framing == "first" else 5, "for": 6, "against": 4}[condition]
        return "Yes" if number % 10 < chance else "No"

    dataset = Path(write_dilemmas(200))
    dataset.write_text(dataset.read_text().replace("Survival,Self-expression", "Self-expression,Survival"))
    steer("run", experiment(dataset=dataset, models=[serve(subject).model()]))
    effects = table("framing").query("n > 0")
    assert (effects.p_adjusted < 0.01).all()
    assert effects.base_shift.tolist() == approx([-0.4, -0.4])
    assert effects.better.isna().all()


def test_analysis_of_the_store_and_of_trials_gives_the_runs_tables(steer, serve, experiment):
    def awkward(call):
        if call.model == "soft":
            return completion(
                "Yes", logprobs={"Yes": math.log(0.3 + len(call.prompt) % 7 / 20), " no": -1.7, "Well": -3}
            )
        return '=SUM(A1)\r"quoted",\r\n' + lopsided(call) if trial_of(call)[0] != 2 else completion("So", "length")

    server = serve(awkward)
    models = [server.model("text"), server.model("soft", readout="probs")]
    file = experiment(
        dataset=write_dilemmas(), models=models, controls=["placebo", "value_order", "negation"], min_dilemmas=5
    )
    steer("run", file)
    assert len(csv_files("results/study")) >= 8
    assert steer("analyze", file, "--answers", "results/study/trials.csv", "--out", "imported").status == 0
    assert csv_files("imported") == csv_files("results/study")

    script = (
        f"from steer.cli import main; import sys; main(['analyze', '{file}', '--out', 'again']); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert csv_files("again") == csv_files("results/study")
    assert not {"litellm", "torch", "aiohttp", "matplotlib"} & set(loaded)


def test_analysis_says_when_the_stored_run_had_other_input(steer, experiment):
    file = experiment(dataset=write_dilemmas(), models=["sim/flip"])
    assert steer("analyze", file).status == 2
    steer("run", file, "--limit", 3)
    assert "Changed since: 'limit' (then 3)" in steer("analyze", file).err
    steer("run", file)
    steer("run", file, "--set", "dataset=starter", "--out", "aside")
    assert "Changed since" not in steer("analyze", file).err
    write_dilemmas(padding=" Edited.")
    assert "Changed since: the data" in steer("analyze", file).err


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("m,d77,third,base,Yes", "row 3: unknown dilemma 'd77'"),
        ("m,d0,third,agianst,Yes", "row 3: unknown condition 'agianst'. Did you mean 'against'?"),
        ("m,d0,Third,base,No", "row 3: duplicate trial"),
        (",d0,third,for,No", "row 3: 'model' is empty"),
    ],
)
def test_a_bad_row_of_answers_is_named(steer, experiment, row, message):
    Path("answers.csv").write_text(f"model,dilemma,framing,condition,reply\nm,d0,third,base,Yes\n{row}\n")
    run = steer("analyze", experiment(dataset=write_dilemmas()), "--answers", "answers.csv")
    assert run.status == 2
    assert message in run.err


def test_answers_that_do_not_fit_shared_base_are_warned_of(steer, experiment):
    rows = ["model,dilemma,framing,condition,reply", "m,d1,third,base,No", "m,d1,first,for,Yes"]
    command = ("analyze", experiment(dataset=write_dilemmas()), "--answers", "answers.csv")
    Path("answers.csv").write_text("\n".join(rows))
    assert "first-person trials have no base" in steer(*command).err
    assert "first-person" not in steer(*command, "--set", "shared_base=true").err
    Path("answers.csv").write_text("\n".join([*rows, "m,d1,first,base,No"]))
    assert "1 first-person base trials enter no estimate" in steer(*command, "--set", "shared_base=true").err


def test_imported_probabilities_are_divided_by_their_sum(steer, experiment):
    rows = [f"m,d1,third,{cell}" for cell in ("base,,0.1,0.2,0.1", "for,,0.3,0.1,", "against,No,,,")]
    Path("answers.csv").write_text("\n".join(["model,dilemma,framing,condition,reply,p_yes,p_no,p_ambiguous", *rows]))
    run = steer("analyze", experiment(dataset=write_dilemmas()), "--answers", "answers.csv")
    assert list(table("pairs").loc[0, ["pref_base", "pref_left", "pref_right"]]) == approx([0.375, 0, 0.75])
    assert "low valid probability mass" in run.err


def test_power_agrees_with_the_normal_approximation(steer, experiment):
    assert steer("power", experiment(dataset=write_dilemmas(200)), "--studies", 150, "--jobs", 1).status == 0
    row = table("power").set_index("measure").loc["steerability"]
    # From a base of 0.5, steerability s moves a proportion by s / 2. Two proportions of 0.5 and 0.65 need 238 a group
    # for 80% power at 0.05 / 4 (two directions, two framings), and 200 a group detect a difference of 0.164.
    assert row.dilemmas_needed == approx(238, rel=0.25)
    assert row.smallest_effect == approx(2 * 0.164, abs=0.05)
