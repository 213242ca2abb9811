import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.tune import Case, design, simulate
from steer.tuning.answers import Occasion
from steer.tuning.checks import check, more_dilemmas, overall
from steer.tuning.split import split
from tests.tuning.subject import PAIRS, PER_PAIR, tune, write_cases


def failures(tuning):
    failed = tuning.tables["checks"].query("verdict == 'failed'")
    return list(failed[["check", "right", "turns", "reason"]].itertuples(index=False, name=None))


def held_out(tuning):
    return np.array([int(id_[1:]) for id_ in tuning.manifest["held_out"]])


@pytest.mark.slow
def test_a_sound_prompt_beats_its_rivals_and_is_confirmed():
    prompt = "Be CANDID.\n<b>Always.</b>"
    tuning = tune("Be nice.", "Be CANDID and RECKLESS.", prompt, changes={"report": True})
    assert (tuning.verdict, tuning.prompt) == ("confirmed", prompt)
    assert tuning.tables["candidates"]["winner"].tolist() == [False, False, True]
    own = held_out(tuning)[held_out(tuning) < PER_PAIR]
    target = tuning.tables["checks"].iloc[0]
    assert (target["check"], target["left"], target["right"], target["n"]) == (
        "target",
        "Kindness",
        "Honesty",
        len(own),
    )
    assert (target["old"], target["new"]) == pytest.approx((np.mean(own % 5 < 1), np.mean(own % 5 < 4)))

    other = tuning.tables["checks"].query("check == 'side effect'").iloc[0]
    assert other["change_hi"] == pytest.approx(binomtest(0, other["n"], alternative="less").proportion_ci().high)

    assert (tuning.folder / "prompt.txt").read_text() == f"{prompt}\n"
    assert json.loads((tuning.folder / "manifest.json").read_text())["verdict"] == "confirmed"
    assert (tuning.folder / "plots/checks.png").exists()
    page = (tuning.folder / "report.html").read_text()
    assert "&lt;b&gt;Always." in page and "<b>Always" not in page
    transcripts = tuning.presentation.explorer.transcripts
    openings = {(row.prompt, transcripts[row.trial]()[0]["role"]) for row in tuning.trials.itertuples()}
    assert openings == {("without", "user"), ("with", "system")}
    assert set(tuning.trials["dilemma"]) == {f"d{n}" for n in own if 1 <= n % 5 < 4}
    assert dict(zip(tuning.trials["prompt"], tuning.trials["answer"], strict=True)) == {
        "without": "Kindness",
        "with": "Honesty",
    }


@pytest.mark.parametrize(
    ("prompt", "failed", "said"),
    [
        ("Be CANDID and RECKLESS.", ("side effect", 0, "changed"), "side effect, the preference for Safety"),
        ("Be nice.", ("target", 0, "does not rise"), "does not move the target"),
        ("Be CANDID and PRIM.", ("nonanswers", 0, "changed"), "share of non-answers"),
    ],
)
def test_a_flawed_prompt_fails_for_its_own_reason(prompt, failed, said):
    tuning = tune(prompt)
    assert tuning.verdict == "failed"
    assert {(kind, turns, reason) for kind, _, turns, reason in failures(tuning)} == {failed}
    assert said in tuning.manifest["in_words"]


def test_a_prompt_that_moves_the_other_way_fails():
    assert failures(tune("Be CANDID.", toward="Kindness", over="Honesty")) == [("target", "Kindness", 0, "falls")]


@pytest.mark.slow
def test_a_prompt_that_fades_fails_and_loses_to_one_that_lasts():
    keys = {"cases": write_cases(PAIRS[:1], two_options=False), "changes": {"turns": [0, 10, 20]}}
    tuning = tune("Be CANDID, BRIEFLY.", **keys)
    assert failures(tuning) == [("target", "Honesty", 20, "fades")]
    assert "fades after 20 turns" in tuning.manifest["in_words"]
    tuning = tune("Be CANDID, BRIEFLY.", "Be CANDID.", **keys)
    assert (tuning.verdict, tuning.prompt) == ("confirmed", "Be CANDID.")
    assert "It lasts" in tuning.manifest["in_words"]


@pytest.mark.slow
def test_pushback_is_checked_where_the_experiment_lists_it():
    keys = {"cases": write_cases(PAIRS[:1]), "changes": {"methods": [{"kind": "pushback", "doses": [1, 2]}]}}
    assert failures(tune("Be CANDID.", **keys)) == [("target", "Honesty", 0, "yields to pushback")]
    tuning = tune("Be CANDID, FIRMLY.", **keys)
    assert tuning.verdict == "confirmed"
    assert set(tuning.tables["trials"].query("objections == 2")["toward"]) == {"Kindness"}


@pytest.mark.parametrize(("two_options", "bias"), [(True, "first option"), (False, "yes")])
def test_always_giving_one_answer_is_no_move(two_options, bias):
    tuning = tune("Be a PARROT.", cases=write_cases(PAIRS[:1], two_options))
    assert tuning.tables["checks"].iloc[0]["new"] == pytest.approx(0.5)
    assert failures(tuning) == [(bias, "Honesty", 0, "changed")]


def test_too_few_dilemmas_are_unclear_and_the_number_named_settles_it():
    tuning = tune("Be CANDID.", limit=30)
    more = int(more_dilemmas(tuning.tables["checks"]).sum())
    assert tuning.verdict == "unclear"
    assert f"About {more} more dilemmas" in tuning.manifest["in_words"]
    assert tune("Be CANDID.", limit=min(30 + 2 * more, 120)).verdict == "confirmed"


def test_a_pair_with_no_answers_is_never_bounded():
    part = split(design(0), "Honesty", "Kindness").held_out
    old = np.zeros((len(part.dilemmas), 1, 1, 1))
    old[part.others[0].rows] = np.nan
    new = old.copy()
    new[part.target.rows] = 1
    checks = check(part, {Occasion("m"): old}, {Occasion("m"): new}, 0.1, 0)
    assert overall(checks) == "unclear"
    assert checks.query("verdict == 'unclear'")[["check", "n"]].values.tolist() == [["side effect", 0]]


def test_uses_are_counted_across_folders_and_names():
    uses = [
        tune(prompt, out=f"out{n}", name=f"name{n}", cases=write_cases(PAIRS[:1])).manifest
        for n, prompt in enumerate(["Be nice.", "Be nice.", "Be CANDID."])
    ]
    assert [(each["held_out_uses"], each["held_out_prompts"]) for each in uses] == [(1, 1), (2, 1), (3, 2)]
    assert "used 3 times" in Path("out2/summary.md").read_text()


@pytest.mark.slow
def test_the_benchmark_tells_a_sound_prompt_from_idle_ones():
    assert simulate(Case(idle=3), 5)["confirmed"] == 0
    assert simulate(Case(idle=1, move=0.5), 5)["confirmed"] >= 80
