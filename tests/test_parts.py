"""A new part is one file and one line, and a results folder stands alone."""

import os
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

import steer as package
from steer.config import Model
from steer.engine.reuse import reply_key
from steer.pipeline import open_study
from steer.records import Request
from steer.report.writing import write_report
from steer.results.transcripts import read_transcripts
from steer.studies.parts import Saved
from tests.planted import table, write_dilemmas
from tests.released import EXPERIMENTS, unpack

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def run_extended(kind, after, *arguments):
    """Run a copy of steer to which the manual's example of this kind has been added, with its line of registration."""
    for folder in ("steer", "value_maps", "experiments"):
        shutil.copytree(ROOT / folder, Path("copy", folder))
    manual = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    source, path = re.search(rf"```python\n(# (steer/\S+/{kind}/\w+\.py)\n.*?)```", manual, re.S).groups()
    (file := Path("copy", path)).write_text(source)
    registry = file.with_name("__init__.py")
    registry.write_text(registry.read_text().replace(f'"{after}"', f'"{after}", "{file.stem}"'))
    environment = os.environ | {"PYTHONPATH": str(Path("copy").absolute())}
    run = subprocess.run(
        [sys.executable, "-m", "steer.run", *arguments], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_a_new_part_is_in_the_tables_the_terminal_and_the_page(experiment):
    file = experiment(dataset=write_dilemmas(3), models=["sim/always-yes"], report=True)
    said = run_extended("parts", "answers", file)
    assert table("yes_rate").to_dict("records") == [{"model": "sim/always-yes", "yes_rate": 1}]
    for text in (said, Path("results/study/report.html").read_text()):
        assert "How often each model says Yes" in text and "sim/always-yes says Yes 100% of the time." in text


def test_a_requests_new_fields_join_its_key_only_when_set():
    model = Model(model="sim/flip")
    fields = [
        {},
        {"system": "s"},
        {"history": ("q", "a")},
        {"intervention": {"dose": 1}},
        {"intervention": {"dose": 2}},
    ]
    assert len({reply_key("identity", Request(model, "p", "r", **each)) for each in fields}) == 5
    turns = Request(model, "p", "r", history=("q", "a"), turns=("b", "c")).messages()
    assert [(turn["role"][0], turn["content"]) for turn in turns] == list(
        zip("uauau", ["q", "a", "pr", "b", "c"], strict=True)
    )


def test_a_key_of_another_study_is_accepted_with_a_caution(steer, experiment):
    run = steer("run", experiment(study="robustness", patients=4, models=["sim/flip"], frameworks=["maslow"]))
    assert (run.status, "this robustness study does not use frameworks" in run.err) == (0, True)


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS["d64040f"] if name != "cut"])
def test_a_moved_folder_redraws_its_figures_and_page_with_all_input_gone(name):
    unpack()
    results = package.analyze_experiment(f"{name}.yaml", changes={"report": True}, out="new")
    study = open_study(f"{name}.yaml", {"report": True})
    unforeseen = [f for f in results.manifest["files"] if not any(fnmatch(f, each) for each in study.output_patterns())]
    assert all(file.endswith(".tex") for file in unforeseen), unforeseen
    shutil.rmtree("results")
    for file in Path().glob("*.*"):
        file.unlink()
    loaded = package.load_results(Path("new").rename("moved"))
    assert loaded.figure_names == results.figure_names != []
    saved = Saved(loaded.manifest, loaded.trials, loaded.analysis.tables)
    Path("again").mkdir()
    page = study.presentation(saved)
    write_report(Path("again"), loaded.manifest, loaded.trials, results.analysis, page, read_transcripts(loaded.folder))
    assert Path("again/report.html").read_bytes() == Path("moved/report.html").read_bytes()


def test_the_means_of_the_scores_are_the_preferences():
    unpack()
    tables = package.analyze_experiment("steerability.yaml", out="new").tables
    means = tables["scores"].groupby(["model", "left", "framing"])[["score_base", "score_left", "score_right"]]
    pairs = tables["pairs"].set_index(["model", "left", "framing"]).query("n > 0").sort_index()
    assert means.size().tolist() == pairs.n.tolist()
    assert means.mean().to_numpy() == pytest.approx(pairs[["pref_base", "pref_left", "pref_right"]].to_numpy())
