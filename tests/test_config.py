import subprocess
import sys
from pathlib import Path

import pytest

from steer.pipeline import open_study
from tests.planted import table, write_dilemmas


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nframing: [third]", "line 2: unknown key 'framing'. Did you mean 'framings'?"),
        ("seed: 1\n\nseed: 2", "line 3: duplicate key 'seed'"),
        ("controls:\n  - placebo\n  - placbo", "line 3: unknown control 'placbo'. Did you mean 'placebo'?"),
        ("frameworks: [maslo]", "line 1: no framework or file 'maslo'. Did you mean 'maslow'?"),
        ("\ndataset: gone.csv", "line 2: no file or data set 'gone.csv'"),
        ("study: steerabilty", "line 1: unknown study"),
        ("models:\n  - model: sim/flip\n    readuot: text", "line 3: unknown key 'readuot'. Did you mean 'readout'?"),
        ("models:\n  - sim/flip\n  - {model: a/b, samples: 3}", "line 3: 3 samples at temperature 0"),
        ("models: [sim/flip, sim/flip]", "line 1: two models are both labelled"),
        ("models: [server/x]", "needs 'api_base'"),
        ("models: [{model: a/b, params: {api_key: hunter2hunter2}}]", "keys come from the environment"),
        ("models:\n  - {model: local/a/b, params: {temprature: 1}}", "line 2: local/a/b: params: unknown key"),
        ("models:\n  - nonsense", "line 2: nonsense: no provider"),
        ("min_dilemmas: many", "line 1: 'min_dilemmas' is wrong"),
        ("models: [a\nseed: 1", "line 2: not valid YAML"),
        ("seed: 1", "no models"),
    ],
)
def test_a_bad_experiment_names_its_line_and_the_fix(steer, text, message):
    Path("bad.yaml").write_text(text)
    run = steer("run", "bad.yaml")
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert "hunter2" not in run.err
    assert not Path("results").exists()


def test_paths_follow_the_file_but_flags_follow_the_working_folder():
    Path("inner").mkdir()
    Path("inner/e.yaml").write_text("dataset: cases.csv")
    write_dilemmas(2, "inner/cases.csv")
    write_dilemmas(3)
    assert len(open_study("inner/e.yaml").design.asked) == 2
    assert len(open_study("inner/e.yaml", {"dataset": "cases.csv"}).design.asked) == 3


def test_an_existing_path_wins_over_a_bundled_name():
    assert (
        open_study("wvs").experiment.controls == open_study("experiments/wvs.yaml").experiment.controls == ("placebo",)
    )
    Path("experiments").mkdir()
    Path("experiments/wvs.yaml").write_text("seed: 7")
    assert open_study("experiments/wvs.yaml").experiment.seed == 7


def test_a_limit_samples_the_dilemmas_in_use_and_a_larger_one_keeps_them(steer, experiment):
    def asked(*flags):
        steer("run", experiment(models=["sim/flip"]), *flags)
        return set(table("trials").dilemma)

    few, more = asked("--limit", 5), asked("--limit", 9)
    assert (len(few), len(more), table("pairs").n.sum()) == (5, 9, 2 * 9)
    assert few < more != asked("--limit", 9, "--set", "seed=1")


def test_a_results_folder_that_cannot_be_made_is_found_before_any_call(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    Path("taken").touch()
    assert (steer("run", experiment(models=[server.model()]), "--out", "taken/out").status, server.calls) == (2, [])


def test_help_loads_no_heavy_library():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "steer", "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"litellm", "torch", "pandas", "seaborn", "numpy", "pydantic"}
