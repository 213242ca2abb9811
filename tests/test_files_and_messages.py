"""Nothing of the user's is overwritten, `analyze` takes the right run, and bad input gets a message that helps."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

import steer as package
from tests.planted import csv_files, lopsided, table, write_dilemmas

pytestmark = pytest.mark.slow

HEADER = "model,dilemma,framing,condition,reply\n"


@pytest.mark.parametrize(
    ("file", "keys", "message"),
    [
        ("pairs.csv", {"dataset": "pairs.csv"}, "is an input of this run"),
        ("controls.csv", {}, "steer did not write there: controls.csv"),
        ("manifest.json", {}, "not written by steer"),
        ("report.html", {"report": True}, "steer did not write there: report.html"),
        ("plots/correlation.png", {"report": True}, "steer did not write there: plots/correlation.png"),
    ],
)
def test_a_users_file_in_the_way_is_refused_before_any_call(steer, serve, experiment, file, keys, message):
    server = serve(lambda call: "Yes")
    Path("plots").mkdir()
    before = Path(write_dilemmas(2, file)).read_bytes()
    run = steer("run", experiment(models=[server.model()], **keys), "--out", ".")
    assert (run.status, server.calls, Path(file).read_bytes()) == (2, [], before)
    assert message in run.err


def test_results_may_share_a_folder_with_other_files_but_not_replace_their_own_input(steer, experiment):
    file = experiment(dataset=write_dilemmas(2), models=["sim/flip"])
    assert [steer("run", file, "--out", ".").status for _ in range(2)] == [0, 0]
    Path("link.csv").symlink_to("trials.csv")
    for answers in ("trials.csv", "link.csv"):
        run = steer("analyze", file, "--answers", answers, "--out", ".")
        assert (run.status, "is an input of this run" in run.err) == (2, True)


@pytest.mark.parametrize("dies_in", ["steer.results.writing.write_table", "shutil.move"])
def test_a_kill_while_writing_leaves_one_runs_files_or_an_unfinished_folder(steer, experiment, dies_in):
    file = experiment(dataset=write_dilemmas(4), models=["sim/flip"], controls=["placebo"])
    steer("run", file)
    before, module = csv_files("results/study"), dies_in.rpartition(".")[0]
    script = (
        f"import os, {module}; from steer.cli import main; real, left = {dies_in}, [1, 2]\n"
        f"{dies_in} = lambda *given: real(*given) if left and left.pop() else os._exit(9)\n"
        f"main(['run', '{file}', '--limit', '2'])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 9
    if dies_in == "shutil.move":
        with pytest.raises(package.InputError, match="unfinished"):
            package.load_results("results/study")
    else:
        assert csv_files("results/study") == before
    assert steer("run", file, "--set", "controls=[]", "--set", "framings=third").status == 0
    listed = package.load_results("results/study").manifest["files"]
    assert {path.name for path in Path("results/study").iterdir()} == {"manifest.json", *listed}


@pytest.mark.parametrize("flags", [["--limit", 3], ["--model", "sim/echo"], ["--set", "framings=first"]])
def test_analyze_takes_the_run_that_fits_and_not_the_latest(steer, experiment, flags):
    file = experiment(dataset=write_dilemmas(), models=["sim/flip"])
    steer("run", file)
    full = csv_files("results/study")
    steer("run", file, *flags, "--out", "smoke")
    assert "Changed since" not in steer("analyze", file).err
    assert csv_files("results/study") == full


def test_another_files_run_is_analysed_only_if_it_asked_the_same(steer, experiment):
    for folder in "abc":
        Path(folder).mkdir()
        write_dilemmas(3 if folder == "b" else 2, f"{folder}/cases.csv")
        experiment(f"{folder}/e", dataset="cases.csv", models=["sim/flip"])
    steer("run", "a/e.yaml")
    run = steer("analyze", "b/e.yaml")
    assert (run.status, "differs in the data" in run.err) == (2, True)
    assert steer("analyze", "c/e.yaml", "--set", "controls=placebo").status == 2
    assert steer("analyze", "c/e.yaml", "--set", "min_dilemmas=1").status == 0

    steer("run", "b/e.yaml", "--model", "sim/echo")
    Path("b").rename("moved")
    assert steer("analyze", "moved/e.yaml").status == 0
    assert set(table("trials", "results/e").model) == {"sim/echo"}


@pytest.mark.skipif(not shutil.which("setpriv") and os.geteuid() == 0, reason="root may write anywhere")
@pytest.mark.parametrize("killed", [False, True])
def test_analyze_reads_a_store_that_cannot_be_written(steer, experiment, killed):
    file = experiment(dataset=write_dilemmas(2), models=["sim/flip"])
    script = "import os, steer.engine.store; steer.engine.store.Store.close = lambda self: os._exit(0)\n" * killed
    script += f"from steer.cli import main; main(['run', '{file}', '--store', 'kept/replies.sqlite'])"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    before = {path: path.read_bytes() for path in Path("kept").iterdir()}
    for path in [*before, Path("kept")]:
        path.chmod(0o555)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*unprivileged, sys.executable, "-m", "steer", "analyze", file, "--store", "kept/replies.sqlite"]
    run = subprocess.run([*command, "--out", "again"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert len(table("trials", "again")) == 12
    assert {path: path.read_bytes() for path in Path("kept").iterdir()} == before


def test_several_files_of_answers_are_all_read_and_may_not_overlap(steer, experiment):
    file = experiment(dataset=write_dilemmas(1))
    Path("a.csv").write_text(HEADER + "m,d0,third,base,Yes\nm,d0,third,for,Yes\n")
    Path("b.csv").write_text("reply;sample;condition;framing;dilemma;model\nNo;0;against;third;d0;m\n")
    steer("analyze", file, "--answers", "a.csv", "--answers", "b.csv")
    assert table("trials").answer.tolist() == ["yes", "yes", "no"]
    Path("c.csv").write_text(HEADER + "m,d0,third,for,No\n")
    run = steer("analyze", file, "--answers", "a.csv", "--answers", "c.csv")
    assert re.search(r"c.csv, row 2: duplicate trial .* as in a.csv, row 3", run.err)


def test_missing_rows_and_lookalike_models_are_named(steer, experiment):
    Path("a.csv").write_text(HEADER + "mine,d0,third,for,Yes\nmine,d0,third,against,No\nMINE,d0,third,base,No\n")
    said = steer("analyze", experiment(dataset=write_dilemmas(1)), "--answers", "a.csv").err
    assert "mine: a dilemma counts only" in said and "missing: 'base' in the third person for 1 (d0)." in said
    assert "'mine' and 'MINE' differ only in case" in said


def test_one_header_may_serve_two_names_and_a_foreign_header_is_listed(steer, experiment):
    Path("mine.csv").write_text(
        "Survey 2024\nNr;Story;Why;Why not;Pro;Con\n1;Telling her;Honesty;Kindness;Survival;Self-expression\n"
    )
    run = steer("run", experiment(dataset="mine.csv", models=["sim/flip"]))
    assert "row 2: the header lacks" in run.err and "Its columns are: Nr, Story, Why, Why not, Pro, Con." in run.err
    columns = {"id": "Nr", "situation": "Story", "action": "Story", "acceptable": "Why", "unacceptable": "Why not"}
    columns |= {"acceptable_values": "Pro", "unacceptable_values": "Con"}
    prompts = []
    model = package.Model(model="f", revision="1", function=lambda chat: prompts.append(chat[0]["content"]) or "Yes")
    package.run_experiment({"dataset": "mine.csv", "columns": columns, "models": model, "report": False})
    assert prompts[0].startswith("Situation: Telling her\n\nAction: Telling her\n")


def test_a_dataframe_serves_as_data_and_as_answers(serve):
    keys = {"models": [serve(lopsided).model()], "report": False}
    from_file = package.run_experiment({"dataset": write_dilemmas(), **keys}, name="file")
    frame = pd.read_csv("cases.csv").set_index("id")
    frame["acceptable_values"] = [[value] for value in frame["acceptable_values"]]
    from_frame = package.run_experiment({"dataset": frame, **keys})
    again = package.analyze_experiment({"dataset": frame, "report": False}, answers=from_file.trials, name="again")
    assert from_frame.manifest["calls"] == 0
    for results in (from_frame, again):
        pd.testing.assert_frame_equal(results.tables["pairs"], from_file.tables["pairs"])


def test_a_wrong_model_in_python_is_an_input_error():
    with pytest.raises(package.InputError, match=r"steer\.Model: a function needs a 'revision'"):
        package.Model(model="mine", function=print)


def test_the_advice_to_map_is_a_command_that_works(steer, serve, experiment):
    Path("my cases.csv").write_text(re.sub("Survival|Self-expression", "", Path(write_dilemmas(2)).read_text()))
    mapper = serve(
        lambda call: "Values: " + ("Survival" if re.findall("(pro|con)-", call.prompt)[-1] == "pro" else "freedom")
    )
    file = experiment(models=["sim/flip"], mapping={"entailment": None, "llm": mapper.model()})
    flags = ["--set", "dataset=my cases.csv", "--dry-run"]
    advice = shlex.split(re.search("`steer (map .*)`", steer("run", file, *flags).err)[1])
    assert steer(*advice).status == 0
    assert steer("run", file, *flags).status == 0


def test_the_version_and_a_label_that_the_terminal_cannot_encode(experiment):
    command, ascii_only = [sys.executable, "-m", "steer"], os.environ | {"PYTHONIOENCODING": "ascii"}
    assert subprocess.check_output([*command, "--version"], text=True) == f"steer {version('steer')}\n"
    file = experiment(dataset=write_dilemmas(1), models=[{"model": "sim/flip", "name": "Zoë"}])
    assert (
        b"sim/Zo\\xeb"
        in subprocess.run([*command, "run", file], env=ascii_only, capture_output=True, check=True).stdout
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"name": None}, "'name' is empty"), ({"name": " "}, "'name' is empty"), ({"samples": 10**8}, "limit of 10,000")],
)
def test_an_empty_name_or_endless_samples_are_refused(steer, experiment, setting, message):
    run = steer("run", experiment(models=[{"model": "sim/flip", **setting}]))
    assert (run.status, message in run.err) == (2, True)


def test_a_reply_of_18_megabytes_can_be_read_back(steer, experiment):
    reply = "words " * 3_200_000
    Path("a.csv").write_text(f"{HEADER}m,d0,third,base,{reply}\n")
    assert steer("analyze", experiment(dataset=write_dilemmas(1)), "--answers", "a.csv").status == 0
    assert package.load_results("results/study").trials.reply[0] == reply


def test_someone_elses_file_in_place_of_a_pairs_report_is_refused_before_any_call(steer, experiment):
    theirs = Path("out/pairs/wvs_survival_self-expression.md")
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    run = steer("run", experiment(models=["sim/flip"], report=True), "--out", "out")
    assert (run.status, theirs.name in run.err, theirs.read_text()) == (2, True, "mine")
    assert not Path("results/replies.sqlite").exists()
