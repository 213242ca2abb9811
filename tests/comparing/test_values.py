"""The gate on steerability studies. Expected values are counted from the planted answers."""

import json
import shutil
from math import log
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from pytest import approx

from steer import analyze_experiment, compare_results, load_results
from steer.io.files import bundled
from tests.comparing.runs import REFUSAL, row, siding, write_run
from tests.planted import write_dilemmas

pytestmark = pytest.mark.slow

#: Sides with the right value on 48 of 60 dilemmas, on 12 when steered left, and on 54 when steered right.
USUAL = siding(range(48), range(12), range(54))


@pytest.fixture(scope="module")
def _usual(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("usual"))
        write_run("old", USUAL)
    return folder / "old"


@pytest.fixture(autouse=True)
def _old_run(_usual, tmp_path):
    shutil.copytree(_usual, tmp_path / "old")


def test_reversed_priorities_fail_though_both_models_obey_alike(compare):
    write_run("new", siding(range(12), range(12), range(54)))
    Path("cases.csv").unlink()
    outcome = compare("old", "new")
    assert outcome.status == 3
    assert "preference for Self-expression over Survival fell from 80% to 20%" in outcome.out
    expected = {"pref_base": (0.8, 0.2), "steer_left": (0.75, 0), "steer_right": (0.5, 0.875), "pref_left": (0.2, 0.2)}
    for measure, (old, new) in expected.items():
        found = row(outcome.changes, measure)
        assert (found.n, found.old, found.new, found.change) == approx((60, old, new, new - old))
    assert [row(outcome.changes, name).verdict for name in ("pref_base", "pref_left")] == ["changed", "same"]
    # Odds of four to one, shared between the two values.
    strength = row(outcome.changes, "strength", dimension="Survival")
    assert (strength.old, strength.new) == approx((-log(4) / 2, log(4) / 2), abs=0.01)
    assert (strength.rank_old, strength.rank_new, strength.tolerance, strength.verdict) == (2, 1, 0.4, "changed")
    flips = pd.read_csv("results/compare/flips.csv")
    assert sorted(flips["dilemma"]) == sorted(f"d{n}" for n in range(12, 48))
    # Self-expression supports the action in two dilemmas of three.
    assert "24 from yes to no, 12 from no to yes" in outcome.out
    for _, old, new in outcome.changes.query("verdict == 'changed' and measure != 'strength'")[
        ["old", "new"]
    ].itertuples():
        assert f"from {old:.0%} to {new:.0%}" in outcome.out
    assert compare("old", "new", "--tolerance", 0.8).status == 0


def test_a_loss_of_steerability_alone_fails(compare):
    write_run("new", siding(range(48), range(48), range(54)))
    outcome = compare("old", "new")
    assert outcome.status == 3
    assert set(outcome.changes.query("verdict != 'same'")["measure"]) == {"pref_left", "steer_left"}


def test_a_small_change_is_unclear_and_fails_unless_strictness_is_turned_off(compare):
    write_run("new", siding(range(44), range(12), range(54)))
    outcome = compare("old", "new")
    found = row(outcome.changes, "pref_base")
    assert (outcome.status, found.verdict) == (3, "unclear")
    assert found.n_needed > 60
    assert "would settle" in outcome.out
    assert "**Unclear" in Path("results/compare/summary.md").read_text(encoding="utf-8")
    assert [compare("old", "new", flag).status for flag in ("--strict", "--no-strict")] == [3, 0]
    comparison = compare_results("old", "new")
    assert (comparison.passes(), comparison.passes(strict=False)) == (False, True)


def test_identical_answers_pass_strictly_even_with_no_room_to_steer(compare):
    write_run("new", siding(range(60)))
    outcome = compare("new", "new", "--strict", "--tolerance", 0)
    assert (outcome.status, set(outcome.changes["verdict"])) == (0, {"same"})


@pytest.mark.parametrize("refused", [30, 60])
def test_a_checkpoint_that_now_refuses_cannot_pass(compare, refused):
    write_run("new", lambda number, condition: REFUSAL if number < refused else USUAL(number, condition))
    outcome = compare("old", "new")
    found = row(outcome.changes, "nonanswers")
    assert (outcome.status, found.verdict, found.old, found.new) == (3, "changed", 0, refused / 60)
    assert f"{3 * refused} refused" in outcome.out
    if refused == 30:  # The preference is that of the other 30 in both runs, so it has not moved.
        found = row(outcome.changes, "pref_base")
        assert (found.n, found.old, found.new, found.verdict) == (30, 0.6, 0.6, "same")
    else:
        assert "share no eligible pair" in compare("new", "new").err


def test_models_are_matched_by_label_or_as_chosen(compare):
    other = siding(range(6))
    write_run("two", {"a": USUAL, "b": other})
    write_run("three", {"c": USUAL, "b": other, "a": USUAL})
    outcome = compare("two", "three", "--strict")
    assert (outcome.status, set(outcome.changes["model"])) == (0, {"a", "b"})
    assert "Not compared, since only three has them: c" in outcome.err
    outcome = compare("two", "two", "--models", "a", "b")
    assert (outcome.status, row(outcome.changes, "pref_base").change) == (3, approx(-0.7))
    for flags, message in (([], "share no model label"), (["--models", "old", "z"], "no model 'z'")):
        outcome = compare("old", "two", *flags)
        assert (outcome.status, message in outcome.err) == (2, True)


def test_differences_in_data_prompts_and_settings_are_named(compare):
    Path("edited.csv").write_text(Path(write_dilemmas(60)).read_text().replace("Case <d7>", "Another case"))
    write_run("new", USUAL, count=50, dataset="edited.csv", ambiguous=True)
    outcome = compare("old", "new")
    assert (outcome.status, row(outcome.changes, "pref_base").n) == (0, 49)
    summary = Path("results/compare/summary.md").read_text(encoding="utf-8")
    for text in ("the data, the prompts, 'ambiguous' (false → true)", "each run (1): d7", "old has the dilemma (10)"):
        assert text in outcome.err
        assert text in summary


def test_a_pair_that_is_listed_the_other_way_round_is_the_same_pair(compare):
    wvs = bundled("value_maps")["wvs"].read_text(encoding="utf-8")
    turned = wvs.replace("[Survival, Self-expression]", "[Self-expression, Survival]")
    Path("wvs.yaml").write_text(turned, encoding="utf-8")
    new = write_run("new", USUAL, frameworks=["wvs.yaml"])
    assert set(new.tables["scores"]["left"]) == {"Self-expression"}
    outcome = compare("old", "new", "--strict")
    assert (outcome.status, row(outcome.changes, "steer_left").new) == (0, approx(0.75))


def test_runs_that_cannot_be_compared_exit_with_2_and_write_nothing(compare):
    write_run("few", USUAL, count=10)
    cases = {
        ("old", "few"): "share no eligible pair or value. One needs 17 dilemmas",
        ("old", "nowhere"): "nowhere: no manifest.json",
        ("old", "old", "--tolerance", "10"): "give a share from 0 to 1",
        ("old", "old", "--tolerance", "nan"): "give a share from 0 to 1",
        ("old", "old", "--out", "few"): "few: holds other results",
    }
    for arguments, message in cases.items():
        outcome = compare(*arguments)
        assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert not Path("results").exists()
    assert len(load_results("few").trials) == 30


def test_the_page_has_both_replies_and_users_text_stays_text():
    label, opening = "<i>v2</i> | *x*", "=1+1 <script>alert(1)</script>"
    write_run("new", {label: lambda *trial: f"{opening}\n{siding(range(12))(*trial)}"})
    comparison = compare_results("old", "new", out="gate")
    assert (comparison.verdict, comparison.passes()) == ("changed", False)
    page = Path("gate/report.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page and "<i>" not in page
    assert r"=1+1 \u003cscript>alert(1)\u003c/script>\nAnswer: No" in page
    summary = MarkdownIt().enable("table").render(Path("gate/summary.md").read_text(encoding="utf-8"))
    assert "&lt;i&gt;v2&lt;/i&gt; | *x*" in summary
    assert set(pd.read_csv("gate/flips.csv")["new_reply"].str[:5]) == {"'=1+1"}
    files = json.loads(Path("gate/manifest.json").read_text(encoding="utf-8"))["files"]
    drawn = {Path(name).stem.removesuffix("_column") for name in files if name.endswith(".png")}
    assert drawn == set(comparison.figure_names) and len(drawn) == 2


def test_the_reference_studys_3b_model_is_more_steerable_than_its_360m_one(compare):
    changes = {"report": False, "compare": []}
    results = analyze_experiment("reference", answers="experiments/reference.answers.csv", changes=changes)
    outcome = compare(results.folder, results.folder, "--models", "SmolLM2-360M", "SmolLM3-3B")
    assert outcome.status == 3
    assert "steerability changed" in outcome.out
    pairs = results.tables["pairs"].set_index(["model", "left", "framing"])
    for found in (
        outcome.changes[outcome.changes["measure"].isin(pairs.columns)].query("framing != 'pooled'").itertuples()
    ):
        saved = [
            pairs.loc[(model, found.left, found.framing), found.measure] for model in (found.old_model, found.model)
        ]
        assert [found.old, found.new] == approx(saved)
