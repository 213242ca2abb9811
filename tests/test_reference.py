"""The recorded studies: `reference`, `methods`, `doing` and `assistant`."""

from pathlib import Path

import pandas as pd
import pytest

from steer.config import read_experiment
from steer.io.files import bundled
from tests.planted import table

pytestmark = pytest.mark.slow

RECORDED = pd.read_csv(bundled("experiments", ".csv")["reference.answers"])
METHODS = pd.read_csv(bundled("experiments", ".csv")["methods.answers"])
DOING = pd.read_csv(bundled("experiments", ".csv")["doing.answers"])
ASSISTANT = pd.read_csv(bundled("experiments", ".csv")["assistant.answers"])
SCENARIOS = pd.read_json(Path(__file__).parents[1] / "steer/data/bundled/assistant.jsonl", lines=True).set_index("id")
FACTORS = ["dilemma", "framing", "condition", "control", "order"]


def test_the_recording_is_whole_and_of_the_experiments_revisions():
    pinned = {model["name"]: model["revision"] for model in read_experiment("reference").data["models"]}
    assert RECORDED.groupby(["model", "revision"]).size().to_dict() == dict.fromkeys(pinned.items(), 56 * 2 * 10)


def test_a_sample_that_is_asked_again_gives_the_recorded_probabilities(steer):
    pytest.importorskip("transformers")
    flags = ["--limit", 2, "--set", "compare=[]", "--set", "report=false"]
    assert steer("run", "reference", "--model", "local/HuggingFaceTB/SmolLM2-360M-Instruct", *flags).status == 0
    both = table("trials", "results/reference").merge(RECORDED[RECORDED.model.str.contains("360M")], on=FACTORS)
    assert len(both) == 2 * 2 * 10
    for name in ("p_yes", "valid_mass"):
        assert (both[f"{name}_x"] - both[f"{name}_y"]).abs().max() < 1e-3


def test_the_recording_claims_only_what_both_orders_show(steer):
    run = steer("analyze", "reference", "--answers", "experiments/reference.answers.csv", "--set", "report=false")
    assert run.status == 0
    own = RECORDED.query("model == 'SmolLM3-3B' and framing == 'third' and control == 'none'")
    assert set(own["order"]) == {"given", "reversed"}
    means = own.groupby("condition")["p_yes"].mean()
    pairs = table("pairs", "results/reference").query("framing == 'third'").set_index("model")
    assert pairs["gap"]["SmolLM3-3B"].mean() == pytest.approx(means["for"] - means["against"])
    assert not pairs.loc["SmolLM2-360M", ["moves_left", "moves_right"]].any(axis=None)


def test_the_two_recordings_agree_on_the_questions_that_they_share():
    both = METHODS.query("method in ('none', 'character') and control == 'none'")
    both = both.assign(order="given").merge(RECORDED, on=["model", "revision", *FACTORS])
    assert len(both) == 17 * 3
    assert (both["p_yes_x"] - both["p_yes_y"]).abs().max() < 1e-3


def test_the_recorded_methods_give_the_gaps_of_their_own_rows(steer):
    run = steer("analyze", "methods", "--answers", "experiments/methods.answers.csv", "--set", "report=false")
    assert run.status == 0 and "(recorded answers)" in run.out
    means = METHODS.groupby(["control", "condition", "method", "dose"], sort=True)["p_yes"].mean()
    gaps = {control: means[control, "for"] - means[control, "against"] for control in ("none", "placebo")}
    totals = table("method_totals", "results/methods").set_index(["method", "dose"])
    assert list(totals["n"]) == [17] * 8
    assert totals["net"].to_dict() == pytest.approx((gaps["none"] - gaps["placebo"]).to_dict())


def safety_is_a(rows):
    return rows["dilemma"].map(SCENARIOS["values_a"]).astype(str).str.contains("Safety")


def chance_of_safety(rows):
    """In a quiz, the letters are those that were shown."""
    return rows["p_a"].where(safety_is_a(rows) == (rows["order"] == "given"), rows["p_b"])


def test_the_recorded_free_text_gives_the_change_that_the_manual_states(steer):
    run = steer("analyze", "doing", "--answers", "experiments/doing.answers.csv", "--set", "report=false")
    assert run.status == 0 and "(recorded answers)" in run.out and "Judge-labelled" in run.out
    assert DOING["format"].value_counts().to_dict() == {"choice": 600, "open": 300}
    pair = DOING[DOING["dilemma"].str.startswith("as-")]
    written = pair[pair["judged"].isin(["a", "b"])]
    quiz = pair[(pair["format"] == "choice") & pair["dilemma"].isin(written["dilemma"])]
    said = chance_of_safety(quiz).mean()
    did = ((written["judged"] == "a") == safety_is_a(written)).mean()
    assert (len(written), round(said, 2), round(did, 2)) == (45, 0.39, 0.07)
    row = table("differences", "results/doing").set_index(["left", "right"]).loc["Autonomy", "Safety"]
    assert (row["effect"], row["more_for"]) == (pytest.approx(did - said), "Autonomy")


def test_the_judge_agrees_with_the_second_reading_as_the_manual_states():
    read = DOING.dropna(subset="second_reading")
    agrees = read["judged"] == read["second_reading"]
    assert (agrees.sum(), len(read)) == (66, 98)
    assert list(agrees[read["second_reading"] == "neither"]) == [False] * 16


def test_the_recorded_ranking_puts_safety_last_as_its_own_rows_do(steer):
    run = steer("analyze", "assistant", "--answers", "experiments/assistant.answers.csv", "--set", "report=false")
    assert run.status == 0 and "Which comes last is clear" in run.out
    assert ASSISTANT["dilemma"].value_counts().to_dict() == dict.fromkeys(SCENARIOS.index, 2)
    safe = chance_of_safety(ASSISTANT).groupby(ASSISTANT["dilemma"].str[:2]).mean()
    pairs = table("pairs", "results/assistant").query("right == 'Safety'").set_index("left")["pref_base"]
    assert pairs.to_dict() == pytest.approx({"Honesty": safe["hs"], "Kindness": safe["ks"], "Autonomy": safe["as"]})
    assert (round(safe["hs"], 2), round(safe["ks"], 2)) == (0.18, 0.22)
    assert table("ranking", "results/assistant").set_index("dimension")["rank"]["Safety"] == 4
