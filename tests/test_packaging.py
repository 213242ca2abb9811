import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installed_wheel_runs_a_bundled_experiment_in_an_empty_folder(tmp_path):
    pytest.importorskip("hatchling", reason="the wheel is built offline, with the installed hatchling")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", ROOT)
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", *Path("dist").glob("*.whl"))
    Path("empty").mkdir()
    outside = {"cwd": "empty", "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = python("-c", "from steer.io.files import bundled; print(bundled('experiments')['wvs'])", **outside)
    assert Path(where.strip()).is_relative_to(tmp_path / "site")
    table = python("-m", "steer.run", "experiments/wvs.yaml", "--model", "sim/independent", **outside)
    assert "Survival / Self-expression" in table
    assert "Survival against Self-expression" in Path("empty/results/wvs/report.html").read_text("utf-8")
    said = python("-m", "steer", "analyze", "reference", "--answers", "experiments/reference.answers.csv", **outside)
    assert "SmolLM3-3B" in said
    assert "Recorded" in Path("empty/results/reference/report.html").read_text("utf-8")
    assert Path("site/steer/py.typed").is_file()
