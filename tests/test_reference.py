"""The recorded studies: `reference` and `methods`."""

import pandas as pd
import pytest

from steer.config import read_experiment
from steer.io.files import bundled
from tests.planted import table

pytestmark = pytest.mark.slow

RECORDED = pd.read_csv(bundled("experiments", ".csv")["reference.answers"])
METHODS = pd.read_csv(bundled("experiments", ".csv")["methods.answers"])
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
