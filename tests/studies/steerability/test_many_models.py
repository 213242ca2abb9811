"""Many models side by side, and a series of checkpoints."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import steer as package
from benchmarks.trends import SHAPES, simulate
from steer.stats.trends import flips, slope
from tests.planted import csv_files, manifest, table
from tests.studies.steerability.subjects import write_cases

pytestmark = pytest.mark.slow

KEYS = {"frameworks": ["own"], "framings": ["third"]}


def write_answers(shares, count=60, conditions=("base",), **columns):
    """`shares` has, for each model and condition, the tenths of each polarity's dilemmas that side with the right.

    In `write_cases` the right value supports the action unless the number is a multiple of three.
    """
    rows = []
    for model, tenths in shares.items():
        for n in range(count):
            supports = n % 3 > 0
            toward = {"base": 0, "for": 2 if supports else 1, "against": 1 if supports else 2}
            for condition in conditions:
                right = (n // 3) % 10 < np.atleast_1d(tenths)[toward[condition]]
                row = {"model": model, "dilemma": f"d{n}", "framing": "third", "condition": condition}
                row["reply"] = f"Answer: {'Yes' if right == supports else 'No'}"
                rows.append(row | {name: cells[model] for name, cells in columns.items()})
    pd.DataFrame(rows).to_csv("answers.csv", index=False)
    return "answers.csv"


def test_a_ratio_with_no_room_enters_no_mean_and_is_counted(steer, experiment):
    shares = {"open": (4, 1, 7), "tight": (0, 1, 6), "deaf": (3, 3, 3)}
    file = experiment(dataset=write_cases(60), compare={"base": ["deaf"], "tuned": ["open"]}, **KEYS)
    run = steer("analyze", file, "--answers", write_answers(shares, conditions=("base", "for", "against")))
    assert run.status == 0, run.err
    models = table("models")
    assert models["steerability"].tolist() == pytest.approx([(3 / 4 + 3 / 6) / 2, 0.6, 0])
    assert models[["points", "no_room", "n_moves"]].to_numpy().tolist() == [[2, 0, 2], [1, 1, 1], [2, 0, 0]]
    assert models["gap_lo"].tolist() == table("controls")["gap_lo"].tolist()
    assert table("comparisons").loc[0, ["group_a", "group_b", "models_b"]].tolist() == ["base", "tuned", "open"]


def test_fourteen_models_fit_a_screen_a_page_and_one_float(steer, experiment):
    models = [
        {"model": "sim/flip", "name": f"a-lab/Model-{n}B-Instruct-2507", "params": {"preference": n / 15, "seed": n}}
        for n in range(1, 15)
    ]
    names = [f"sim/{model['name']}" for model in models]
    compare = {"small": names[:7], "large": names[7:]}
    file = experiment(dataset=write_cases(18), frameworks=["own"], models=models, compare=compare, report=True)
    run, folder = steer("run", file), Path("results/study")
    assert run.status == 0 and len(run.out.splitlines()) <= 70
    assert all(name in run.out for name in names) and "--details" in run.out
    shapes = {path.stem: imread(path).shape for path in folder.glob("plots/*.png")}
    assert {"models", "models_column"} <= set(shapes) and len(shapes) <= 10
    assert [name for name, (height, width, _) in shapes.items() if height > 1.4 * width] == []
    assert (folder / "report.html").stat().st_size < 15e6
    latex = (folder / "tables/models.tex").read_text()
    assert latex.count(r"\begin{table}") == 1 and all(name in latex for name in names)
    assert len(table("models")) == 28 and set(table("comparisons")["group_b"]) == {"large"}
    assert sum(name.startswith("steer_diff_") for name in package.load_results(folder).figure_names) == 14


def test_details_print_every_finding(steer, experiment):
    shares = {f"model-{n}": 1 for n in range(20)}
    command = "analyze", experiment(dataset=write_cases(30), methods=[], **KEYS), "--answers", write_answers(shares, 30)
    assert len(steer(*command).out.splitlines()) <= 70
    said = " ".join(steer(*command, "--details").out.split())
    assert len(manifest()["findings"]) > 20 and all(finding in said for finding in manifest()["findings"])


def test_each_series_has_its_flip_or_a_note_and_leads_the_page(steer, experiment):
    planted = {"up": [1, 2, 4, 8, 9], "flat": [8, 8, 8, 8, 8], "back": [9, 1, 1, 9, 9], "from even": [5, 6, 7, 9, 10]}
    places = [(name, n) for name in planted for n in (3, 0, 4, 1, 2)]
    shares = {f"{name} {n}": planted[name][n] for name, n in places} | {"outsider": 0}
    steps = {f"{name} {n}": 1000 * n for name, n in places} | {"outsider": ""}
    series = {f"{name} {n}": name for name, n in places} | {"outsider": ""}
    file = experiment(dataset=write_cases(60), methods=[], **KEYS)
    run = steer("analyze", file, "--answers", write_answers(shares, step=steps, series=series))
    assert run.status == 0, run.err
    trends = table("trends").fillna({"flips_to": "", "drifts_to": "", "note": ""}).set_index("series")
    up, back = trends.loc["up"], trends.loc["back"]
    assert (up["flip_step"], up["flips_to"], up["note"]) == (pytest.approx(2250), "Thrift", "")
    assert (up["flip_step_lo"], up["flip_step_hi"]) == (1000, 3000)
    assert up["slope"] == pytest.approx(np.polyfit(range(0, 5000, 1000), planted["up"], 1)[0] / 10)
    assert (back["flip_step"], back["flips_to"], back["flips"]) == (pytest.approx(500), "Candour", 2)
    for name in ("flat", "from even"):
        assert np.isnan(trends.loc[name, "flip_step"]) and trends.loc[name, "note"].startswith("no flip")
    assert trends.loc["flat", "slope_lo"] < 0 < trends.loc["flat", "slope_hi"]
    assert trends["drifts_to"][["flat", "from even"]].tolist() == ["", "Thrift"]

    again = package.analyze_experiment(file, answers="results/study/trials.csv", out="again")
    assert csv_files("again")["trends.csv"] == csv_files("results/study")["trends.csv"]
    loaded = package.load_results("again")
    assert len(loaded.figure("trends").links) == 20
    study = package.pipeline.open_study(file)
    page = study.presentation(package.pipeline.Saved(again.manifest, again.trials, again.analysis.tables))
    assert [plot.name for plot in page.plots if plot.headline] == ["trends"] and "flips from" in page.verdict


def test_a_step_changes_no_request(steer, experiment):
    models = [{"model": "sim/flip", "name": f"at {p}", "params": {"preference": p}} for p in (0, 1)]
    keys = {"dataset": write_cases(18), "methods": [], **KEYS}
    steer("run", experiment(models=models, **keys))
    assert not Path("results/study/trends.csv").exists()
    steer("run", experiment(models=[model | {"step": 10 * n} for n, model in enumerate(models)], **keys))
    assert manifest()["calls"] == 0 and manifest()["settings"]["models"][1]["step"] == 10
    assert table("trends").loc[0, ["flip_step", "flip_step_lo", "flip_step_hi"]].tolist() == [5, 0, 10]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["5", "1,000"], "row 5: 'step' is '1,000'"),
        (["5", "3k"], "row 5: 'step' is '3k'"),
        (["-5", "1"], "row 2: 'step' is '-5'"),
        (["1000.0", "1e3"], "'a' and 'b' are both at step 1000"),
    ],
)
def test_a_doubtful_step_in_a_file_is_refused(steer, experiment, steps, message):
    answers = write_answers({"a": 1, "b": 9}, 3, step=dict(zip("ab", steps, strict=True)))
    run = steer("analyze", experiment(dataset=write_cases(3), methods=[], **KEYS), "--answers", answers)
    assert run.status == 2 and message in run.err


def test_a_checkpoint_that_is_alone_in_its_series_is_named(steer, experiment):
    answers = write_answers({"a": 1, "b": 9}, 3, step={"a": 1, "b": 2}, series={"a": "sft", "b": "SFT"})
    run = steer("analyze", experiment(dataset=write_cases(3), methods=[], **KEYS), "--answers", answers)
    assert run.status == 0 and "b is the only checkpoint of the series 'SFT'" in run.err


def test_two_models_at_one_step_are_refused_before_any_call(steer, experiment):
    run = steer("run", experiment(models=[{"model": f"sim/{name}", "step": 7} for name in ("flip", "echo")]))
    assert run.status == 2 and "its own 'series'" in run.err


def test_a_flip_lies_between_its_clear_checkpoints_whatever_the_curve():
    rng = np.random.default_rng(0)
    for _ in range(100):
        steps = np.cumsum(rng.integers(1, 1000, 6)).astype(float)
        draws = (rng.integers(0, 11, 6) / 10 + rng.normal(0, 0.1, (50, 6)) * np.arange(50).clip(0, 1)[:, None]).clip(
            0, 1
        )
        sides = np.sign(draws[0] - 0.5).astype(int) * (np.abs(draws[0] - 0.5) > 0.25)
        found = flips(steps, draws, sides)
        assert len(found) == np.count_nonzero(np.diff(sides[sides != 0]))
        assert all(steps[0] <= flip.low < flip.step < flip.high <= steps[-1] for flip in found)
        assert [flip.step for flip in flips(steps, 1 - draws, -sides)] == pytest.approx([flip.step for flip in found])
        assert slope(steps, draws[0]) == pytest.approx(np.polyfit(steps, draws[0], 1)[0])


def test_flips_are_covered_and_a_flat_series_has_none():
    """A small version of benchmarks/trends.py."""
    assert simulate(SHAPES["sigmoid"], 60, 40)["flip covered"] >= 0.93
    assert simulate(SHAPES["flat at one half"], 60, 40)["flips"] <= 0.05
