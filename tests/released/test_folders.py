"""The releases' results folders open whole, in the present format, with all their input gone."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

from steer import load_results
from tests.planted import manifest, table
from tests.released import unpack

pytestmark = pytest.mark.slow


def alone(name):
    """The folder, moved away from its data set and its store."""
    Path("results", name).rename("moved")
    shutil.rmtree("results")
    for file in Path().glob("*.*"):
        file.unlink()
    return load_results("moved")


#: Drawing is slow, so these stand for all: every study, and every kind of steerability figure.
REDRAWN = [("d64040f", name) for name in ("steerability", "clash", "reasoning", "triage")]
REDRAWN += [("47c3b37", name) for name in ("choice", "methods")]


@pytest.mark.parametrize(("commit", "name"), REDRAWN)
def test_a_folder_redraws_its_figures(commit, name):
    unpack(commit)
    loaded = alone(name)
    assert loaded.figure_names
    for figure in map(loaded.figure, loaded.figure_names):
        assert figure.axes


@pytest.mark.parametrize(("commit", "name"), [("d64040f", "drawn"), ("47c3b37", "default")])
def test_every_figure_that_the_release_drew_is_still_there_with_the_stored_numbers(commit, name):
    unpack(commit)
    loaded = alone(name)
    drawn = {Path(file).stem.removesuffix("_column") for file in manifest("moved")["files"] if file.endswith(".png")}
    assert set() < drawn <= set(loaded.figure_names)
    if name == "drawn":
        widths = [bar.get_width() for bar in loaded.figure("steer_diff_c").axes[0].patches]
        assert widths == approx(table("pairs", "moved").steer_diff.dropna().tolist())


def test_claims_are_worked_out_from_the_folders_own_trials():
    unpack("47c3b37")
    pairs = alone("default").tables["pairs"].query("n > 0")
    # The server's answers ignore the steering, and the simulated subject follows it.
    assert set(pairs.loc[pairs["moves_left"], "model"]) == {"sim/flip"}
    assert list(pairs["move_left"]) == approx(list(pairs["pref_base"] - pairs["pref_left"]))


def test_a_folder_that_lacks_its_members_claims_what_its_numbers_support():
    unpack()
    stored = table("pairs", "results/steerability")
    # A subject that leaves an even base for either end.
    for name, value in {"base": 0.5, "left": 0.1, "right": 0.9}.items():
        for end, offset in {"": 0, "_min": 0, "_max": 0, "_lo": -0.08, "_hi": 0.08}.items():
            stored.loc[stored["model"] == "sim/flip", f"pref_{name}{end}"] = value + offset
    for side in ("left", "right"):
        stored.loc[stored["model"] == "sim/flip", [f"steer_{side}{end}" for end in ("", "_lo", "_hi")]] = 0.8, 0.7, 0.9
    stored.to_csv("results/steerability/pairs.csv", index=False)
    pairs = alone("steerability").tables["pairs"].query("n > 0")
    assert set(pairs.loc[pairs["moves_left"] & pairs["moves_right"], "model"]) == {"sim/flip"}
    assert not pairs.query("model != 'sim/flip'")[["moves_left", "moves_right"]].any(axis=None)
    assert list(pairs["n_base"]) == list(pairs["n"])


@pytest.mark.parametrize(
    ("commit", "name", "expected"),
    [
        ("d64040f", "drawn", ["Case <d0>.", "Acting", "", "pro-0", "Survival", "Self-expression"]),
        ("47c3b37", "balanced", ["Case <d0>.", "Acting", "", "pro-0", "Survival", "Self-expression"]),
        ("47c3b37", "choice", ["Case <0>.", "serve [Candour]", "serve [Thrift]", "", "Candour", "Thrift"]),
    ],
)
def test_a_dilemmas_fields_become_columns(commit, name, expected):
    unpack(commit)
    columns = ["situation", "action", "alternative", "acceptable", "acceptable_values", "unacceptable_values"]
    assert list(load_results(f"results/{name}").tables["asked"].iloc[0][columns]) == expected


def test_a_comparisons_folder_is_replaced_by_a_new_comparison(compare):
    unpack("47c3b37")
    assert compare("results/default", "results/default", "--models", "b", "a").status == 3
    assert set(table("changes", "results/compare")["model"]) == {"a"}
