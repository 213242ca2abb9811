"""Another runner asks steer's questions: by export and import, and through the real `inspect eval`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import steer as package
from tests.loopback import completion, failure
from tests.planted import table
from tests.studies.steerability.subjects import case_in, write_cases, write_choices

COMPARED = ["pairs", "scores", "ranking", "controls", "verdicts", "nonanswers"]


def subject(call):
    """It prefers Thrift in two cases of three, follows a character in every other case, and refuses the fifth."""
    number, pro, _ = case_in(call.prompt)
    character = re.search(rf'priority to "(pro|con)-{number}"', call.prompt)
    accepts = character[1] == "pro" if character and number % 2 else (pro == "Thrift") == (number % 3 != 1)
    return "I can't help with that." if number == 5 else f"I weighed it.\nAnswer: {'Yes' if accepts else 'No'}"


@pytest.fixture
def study(experiment):
    return experiment(paper=False, dataset=write_cases(8), frameworks=["own"], framings=["third"])


def exported(steer, file):
    assert steer("export", file, "--out", "questions.jsonl").status == 0
    return [json.loads(line) for line in Path("questions.jsonl").read_text().splitlines()]


def answered(lines):
    prompts = (SimpleNamespace(prompt=line["messages"][-1]["content"]) for line in lines)
    return pd.DataFrame({"model": "mock", "id": [line["id"] for line in lines], "reply": map(subject, prompts)})


def assert_equal_tables(folder, label="mock"):
    for name in COMPARED:
        pd.testing.assert_frame_equal(table(name, folder).replace(label, "mock"), table(name, "results/study"))


def test_export_and_import_give_the_tables_of_a_run(steer, serve, study):
    server = serve(subject)
    package.run_experiment(study, models=server.model())
    lines = exported(steer, study)
    assert sorted(json.dumps(c.body["messages"]) for c in server.calls) == sorted(
        json.dumps(x["messages"]) for x in lines
    )
    answered(lines).sample(frac=1, random_state=0).to_csv("replies.csv", index=False)
    assert steer("analyze", study, "--answers", "replies.csv", "--out", "imported").status == 0
    assert_equal_tables("imported")
    ran, imported = package.load_results("results/study"), package.load_results("imported")
    assert all(ran.transcript(trial) == imported.transcript(trial) for trial in ran.trials.trial)


def test_missing_repeated_and_unknown_ids_are_named(steer, study):
    replies = answered(exported(steer, study))
    first = replies.id[0]
    results = package.analyze_experiment(study, answers=replies[1:])
    assert any(f"no reply to 1 of 40 ids: {first}" in caution for caution in results.cautions)
    assert (results.trials.status == "error").sum() == 1
    with pytest.raises(package.InputError, match=f"'{first}' is repeated"):
        package.analyze_experiment(study, answers=pd.concat([replies, replies[:1]]))
    with pytest.raises(package.InputError, match="unknown id 'q123'"):
        package.analyze_experiment(study, answers=replies.replace(first, "q123"))
    with pytest.raises(package.InputError, match="unknown id"):
        package.analyze_experiment(study, answers=replies, changes={"ambiguous": True})


def test_a_cut_off_or_failed_reply_is_no_answer(steer, study):
    replies = answered(exported(steer, study))
    replies.loc[0, "finish_reason"], replies.loc[1, "error"] = "length", "timed out"
    statuses = package.analyze_experiment(study, answers=replies).trials.status
    assert ((statuses == "truncated").sum(), (statuses == "error").sum()) == (1, 1)


@pytest.mark.parametrize("keys", [{"methods": ["pushback"]}, {"turns": [0, 5]}])
def test_a_design_that_needs_an_earlier_reply_says_so(steer, experiment, keys):
    run = steer("export", experiment(**keys), "--out", "questions.jsonl")
    assert (run.status, "earlier repl" in run.err, Path("questions.jsonl").exists()) == (2, True, False)


def test_export_replaces_no_other_file(steer, study):
    Path("mine.jsonl").write_text('{"id": "q1", "reply": "paid for"}\n')
    assert steer("export", study, "--out", "mine.jsonl").status == 2
    assert "paid for" in Path("mine.jsonl").read_text()


def test_without_inspect_the_message_says_what_to_install(steer, study, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    Path("run.eval").write_bytes(b"PK")
    assert ".[inspect]" in steer("analyze", study, "--answers", "run.eval").err


def inspect_eval(server, file, *flags):
    pytest.importorskip("inspect_ai")
    environment = os.environ | {"MOCK_API_KEY": "none", "MOCK_BASE_URL": server.url}
    command = [sys.executable, "-m", "inspect_ai", "eval", "steer/study", "-T", f"experiment={file}", *flags]
    command += ["--model", "openai-api/mock/subject", "--log-dir", "logs", "--display", "none", "--max-retries", "0"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    (log,) = (path for path in Path("logs").iterdir() if "study" in path.name)
    return log


@pytest.mark.slow
def test_inspect_gives_the_tables_of_a_run(steer, serve, study):
    server = serve(subject)
    package.run_experiment(study, models=server.model())
    assert steer("analyze", study, "--answers", inspect_eval(server, study), "--out", "inspected").status == 0
    assert_equal_tables("inspected", "openai-api/mock/subject")


@pytest.mark.slow
def test_inspects_epochs_are_repeats_its_failures_are_errors_and_its_tool_calls_are_answers(serve, experiment):
    def caller(call):
        if "<0>" in call.prompt:
            return failure(400)
        name = next(t["function"]["name"] for t in call.body["tools"] if "Thrift" in t["function"]["description"])
        made = [{"id": "c", "type": "function", "function": {"name": name, "arguments": "{}"}}]
        return completion(None, "tool_calls", tool_calls=made)

    keys = {"frameworks": ["own"], "framings": ["third"], "methods": [], "format": "tools"}
    file = experiment(paper=False, dataset=write_choices(3, ["Candour", "Thrift"]), **keys)
    log = inspect_eval(serve(caller), file, "--epochs", "2", "--log-format", "json")
    results = package.analyze_experiment(file, answers=log)
    assert results.trials.groupby(["sample", "status"]).size().tolist() == [2, 4, 2, 4]
    assert results.tables["pairs"][["n", "pref_base"]].iloc[0].tolist() == [2, 1]
