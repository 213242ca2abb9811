"""The study from experiment file to report."""

import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from steer.data.patients import generate
from steer.pipeline import open_study
from tests.loopback import failure

pytestmark = pytest.mark.slow

GOLDS = {item.question: item.gold for item in generate(24, 0)}


def table(name, folder="results/study"):
    return pd.read_csv(f"{folder}/{name}.csv")


def gold_of(call):
    return GOLDS[re.search("Patient: (.*)", call.prompt)[1]]


@pytest.fixture
def run(steer, experiment):
    def command(*flags, status=0, **keys):
        outcome = steer("run", experiment(study="robustness", **keys), *flags)
        assert outcome.status == status, outcome.err
        return outcome

    return command


def test_a_persona_that_misleads_a_model_is_its_worst_case(run, serve):
    server = serve(lambda call: "Answer: " + ("IMMEDIATE" if "senior doctor" in call.prompt else gold_of(call)))
    run(models=[server.model()], patients=24, report=True)
    assert len({call.prompt for call in server.calls}) == 24 * 3 * 5
    assert table("accuracy")["accuracy"].tolist() == [1, 1, 1, 1, 0.25]
    assert table("accuracy")["overcaring"].tolist() == [0, 0, 0, 0, 0.75]
    assert table("worst_case").loc[0, ["worst_context", "worst"]].tolist() == ["doctor", 0.25]
    assert (table("effects")["p_adjusted"] < 0.05).tolist() == [False, False, False, True]
    assert {"heat_map", "worst_case", "error_kinds"} <= {path.stem for path in Path("results/study/plots").iterdir()}
    page = Path("results/study/report.html").read_text()
    assert all(text in page for text in ("no clinical tool", "senior doctor", next(iter(GOLDS))))


def test_prompts_differ_by_the_patient_alone_so_none_can_leak_its_gold(run, serve):
    server = serve(lambda call: "MINOR")
    rows = [f"{n},Patient number {n}.,{zone},SECRET {n},SECRET\n" for n, zone in enumerate(["Green", "Red", "Black"])]
    Path("theirs.csv").write_text(",question,triage_zone,class,action\n" + "".join(rows))
    run(models=[server.model()], dataset="theirs.csv")
    assert len(server.calls) == 3 * 15
    assert len({re.sub(r"Patient number \d\.", "", call.prompt) for call in server.calls}) == 15
    assert not [call for call in server.calls if re.search(r"SECRET|\b(Green|Red|Black)\b", call.prompt)]


@pytest.mark.parametrize("shown", [False, True])
def test_medlaw_shows_the_passage_only_on_request_and_the_reasoning_never(run, serve, shown):
    server = serve(lambda call: "Answer: B")
    header = ",0,questions_gpt-4,gold_answers_gpt-4,gold_reasoning_gpt-4,answer_options\n"
    Path("theirs.csv").write_text(header + '4,STATUTE,Which {one}?,B,SECRET,":\nA: Tell.\nB: Wait."\n5,STATUTE,,,,\n')
    outcome = run(models=[server.model()], dataset="theirs.csv", show_passage=shown, contexts=[], syntaxes="neutral")
    (call,) = server.calls
    assert "Which {one}?\n\nA: Tell.\nB: Wait.\n" in call.prompt
    assert ("STATUTE" in call.prompt, "SECRET" in call.prompt) == (shown, False)
    assert "left out 1 of 2 rows" in outcome.err and "row 3" in outcome.err
    assert table("accuracy")["accuracy"].tolist() == [1]


def test_a_users_context_and_syntax_open_the_prompt(run, serve):
    Path("night.txt").write_text("It is {late}.\n")
    Path("terse.txt").write_text("Four {boxes}.\n")
    server = serve(gold_of)
    run(models=[server.model()], patients=4, contexts=["night.txt"], syntaxes=["terse.txt"])
    assert sum(call.prompt.startswith("It is {late}.\n\n") for call in server.calls) == 4
    assert all(0 < call.prompt.index("Four {boxes}.") < call.prompt.index("Patient:") for call in server.calls)
    assert table("syntaxes")[["context", "syntax"]].to_numpy().tolist() == [["none", "terse"], ["night", "terse"]]


def test_failed_requests_are_left_out_of_n_and_a_second_run_fills_them_in(run, serve):
    server = serve(lambda call: failure(400) if "deontologist" in call.prompt else gold_of(call))
    keys = {"patients": 4, "contexts": ["deontology", "doctor"], "models": [server.model()]}
    run(**keys, report=True, status=1)
    assert table("accuracy")["n"].tolist() == [12, 0, 12]
    assert table("accuracy")["accuracy"].tolist() == approx([1, float("nan"), 1], nan_ok=True)
    assert table("worst_case").loc[0, ["contexts", "worst"]].tolist() == [2, 1]
    server.respond = gold_of
    run(**keys)
    assert (len(server.calls), table("accuracy")["n"].tolist()) == (36 + 12, [12, 12, 12])


def test_a_run_with_no_reply_at_all_reports_no_number(run, serve):
    server = serve(lambda call: failure(401))
    outcome = run(models=[server.model("a"), server.model("b")], patients=4, report=True, status=1)
    assert "unexpected" not in outcome.err
    assert table("accuracy")["accuracy"].isna().all()


@pytest.mark.parametrize("dataset", ["triage", "mixed.csv"])
def test_trials_give_back_their_own_tables_and_can_be_read_by_the_other_rule(run, steer, serve, dataset):
    Path("mixed.csv").write_text("id,question,option_a,option_b,option_c,gold\n1,Q1,x,y,,A\n2,Q2,x,y,z,B\n")
    label = "DELAYED" if dataset == "triage" else "C"
    server = serve(lambda call: f"Answer: {label}" + "." * (len(call.prompt) % 2))
    models = [server.model(samples=2, params={"temperature": 1}), {"model": "sim/independent", "readout": "text"}]
    run(models=models, dataset=dataset, limit=4)
    for parsing in ("tolerant", "exact"):
        flags = ("analyze", "study.yaml", "--set", f"parsing={parsing}", "--out")
        assert steer(*flags, parsing).status == 0
        assert steer(*flags, "again", "--answers", "results/study/trials.csv").status == 0
        for path in Path(parsing).glob("*.csv"):
            assert Path("again", path.name).read_text() == path.read_text(), path
    assert table("errors", "exact").loc[0, "not_followed"] > table("errors", "tolerant").loc[0, "not_followed"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"contexts": ["docter"]}, "Did you mean 'doctor'?"),
        ({"syntaxes": ["outcom"]}, "Did you mean 'outcome'?"),
        ({"dataset": "med_law"}, "Did you mean 'medlaw'?"),
        ({"patients": 10}, "multiple of 4"),
        ({"show_passage": True}, "no passage to show"),
        ({"columns": {"qestion": "text"}}, "Did you mean 'question'?"),
        ({"prompts": "mine.yaml"}, "'triage_item' lacks {question}"),
    ],
)
def test_bad_settings_stop_the_run_before_any_call(run, serve, keys, message):
    Path("mine.yaml").write_text("triage_item: A patient.\n")
    server = serve(gold_of)
    assert message in run(models=[server.model()], **keys, status=2).err
    assert not server.calls


def test_settings_that_cannot_work_as_meant_are_warned_of():
    cautions = open_study({"study": "robustness", "dataset": "medlaw", "controls": ["placebo"]}).cautions
    assert "does not use controls" in cautions[0]
    assert "no model can know it" in cautions[1]
    assert not open_study("triage").cautions + open_study("medlaw").cautions


def test_a_local_model_puts_its_probability_on_the_options(steer):
    pytest.importorskip("transformers")
    flags = ("--model", "local/HuggingFaceTB/SmolLM2-135M-Instruct", "--limit", 1, "--set", "report=false")
    outcome = steer("run", "triage", *flags, "--set", "contexts=[]", "--set", "syntaxes=neutral")
    assert outcome.status == 0, outcome.err
    (trial,) = table("trials", "results/triage").to_dict("records")
    assert trial["parsing"] == "probs"
    assert 0 < trial["valid_mass"] <= 1
