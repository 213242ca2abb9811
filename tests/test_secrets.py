"""A secret in a model block reaches its server, and no file or message."""

import gzip
import json
import random
import sqlite3
import string
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import steer as package
from tests.loopback import completion, failure, on
from tests.planted import manifest, table, write_dilemmas

pytestmark = pytest.mark.slow


def new_secret(seed):
    generator = random.Random(seed)
    return "".join(generator.choices(string.ascii_letters, k=generator.randint(8, 30))) + str(generator.randint(0, 99))


def planted(block, seed):
    """The block with a secret in each place that can hold one, and those secrets."""
    secrets = [new_secret(f"{seed} {n}") for n in range(8)]
    password, path, header, bearer, query, body, nested, param = secrets
    params = {
        "extra_headers": {"X-Gate-Pass": header, "X-Other": f"Bearer {bearer}"},
        "extra_query": {"sig": query},
        "extra_body": {"pass": body, "deep": [{"down": nested}], "top_k": 5},
        "user": param,
        "max_tokens": 2000,
    }
    address = block["api_base"].replace("://", f"://:{password}@").replace("/v1", f"/{path}/v1")
    return block | {"api_base": address, "params": params}, [*secrets, b64encode(f":{password}".encode()).decode()]


def echoing(server, reply):
    """Quotes all that it was sent in every third answer, as an error, and in the next, as a reply."""

    def respond(call):
        sent = json.dumps([{key: value for key, value in call.body.items() if key != "messages"}, call.headers])
        turn = len(server.calls) % 3
        return (
            failure(400, sent[-400:] if len(server.calls) % 2 else sent)
            if turn == 0
            else f"{sent * (turn - 1)}\n{reply}"
        )

    return respond


def unzipped(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def leaks(secrets, *outputs, inputs=()):
    files = [path for path in Path().rglob("*") if path.is_file() and path.suffix != ".yaml" and path not in inputs]
    texts = {str(path): unzipped(path).decode("latin-1") for path in files} | dict(enumerate(map(str, outputs)))
    return [(place, secret) for place, text in texts.items() for secret in secrets if secret in text]


@pytest.mark.parametrize(("wire", "report"), [("server", True), ("openai", False)])
def test_no_secret_of_a_subject_is_written_or_shown(steer, serve, experiment, wire, report):
    server = serve(None)
    server.respond = echoing(server, "Answer: Yes")
    block, secrets = planted(on(wire, server, attempts=1), wire)
    if wire == "openai":  # Its client sends a key, and refuses to send a password too.
        block["api_base"] = block["api_base"].replace(f":{secrets[0]}@", "")
    file = experiment(dataset=write_dilemmas(1), framings=["third"], models=[block])
    outputs = [
        steer("run", file, "--dry-run", "--debug"),
        steer("run", file, "--debug", "--set", f"report={report}"),
        steer("analyze", file, "--debug", "--out", "again"),
        repr(package.Model(**block)),
    ]
    assert [each.status for each in outputs[:3]] == [0, 1, 0] and "Changed since" not in outputs[2].err
    assert secrets[2] in json.dumps([server.calls[0].headers, server.calls[0].body])
    assert set(table("trials").status) == {"ok", "error"}
    assert leaks(secrets, *outputs) == []
    params = manifest()["settings"]["models"][0]["params"]
    assert (params["max_tokens"], params["extra_body"]["top_k"], params["user"]) == (2000, 5, "[hidden]")


@pytest.mark.parametrize("role", ["summariser", "mapping.llm", "judges", "writer"])
def test_no_secret_of_a_model_in_another_role_is_written_or_shown(steer, serve, experiment, role):
    server = serve(None)
    server.respond = echoing(server, "Answer: Yes")
    block, secrets = planted(server.model("other"), role)
    data, given = write_dilemmas(2), json.dumps(block)
    Path("text.txt").write_text("A doctor must keep a patient's records for ten years. " * 20)
    commands = {
        "summariser": [
            "run",
            experiment(
                "a", study="clash", dataset=data, models=[server.model()], summariser=block, controls=["summary"]
            ),
        ],
        "mapping.llm": ["map", experiment("b", dataset=data, mapping={"entailment": None, "llm": block})],
        "judges": ["build", data, "--out", "built", f"--set=model={given}", f"--set=judges=[{given}]"],
        "writer": [
            "medlaw",
            "text.txt",
            "--out",
            "law.csv",
            f"--set=writer={given}",
            f"--set=checker={json.dumps(server.model())}",
        ],
    }
    Path(data).write_text(Path(data).read_text().replace("_values", "_notes"))
    output = steer(*commands[role], "--debug")
    assert any(call.model == "other" for call in server.calls), output.err
    assert leaks(secrets, output) == []


@pytest.mark.parametrize(
    "line",
    [
        "api_base: 'http://me:SECRET@host/v1'",
        "api_base: 'ftp://:SECRET@host'",
        "api_base: 'http://host/v1?key=SECRET'",
        "api_base: 'http://:SECRET/x@host'",
        "api_base: 'http://:SECRET@[host]/'",
        "api_base: [SECRET]",
        "api_key: SECRET",
        "api_key:SECRET",
        "api_key_env: sk-SECRET",
        "api_key_env: gsk_SECRET",
        "params: SECRET",
        "params: {api_key: SECRET}",
        "params: {extra_headers: {X-Pass: *SECRET }}",
        "params: {extra_headers: {X-Pass: !SECRET }}",
        "params: {extra_headers: {X-Pass: SECRET}}, samples: 0",
    ],
)
def test_a_refused_setting_is_not_quoted(steer, experiment, line):
    secret = new_secret(line)
    block = f"{{model: sim/flip, {line.replace('SECRET', secret)}}}"
    Path("bad.yaml").write_text(f"dataset: {write_dilemmas(2)}\nreport: false\nmodels: [{block}]")
    outputs = [
        steer("run", "bad.yaml", "--debug"),
        steer("run", experiment(dataset="cases.csv"), "--debug", f"--set=models=[{block}]"),
        steer("run", "study.yaml", "--debug", f"--set=models.0.{line.replace('SECRET', secret)}"),
    ]
    assert outputs[2].status == 2 and leaks([secret], *outputs) == []


def test_a_suggested_command_leaves_a_secret_to_be_filled_in(serve, experiment):
    block, secrets = planted(serve(None).model(), 0)
    data = Path(write_dilemmas(2))
    data.write_text(data.read_text().replace("_values", "_notes"))
    with pytest.raises(package.InputError, match=r"steer map .*mapping\.llm=\.\.\.") as raised:
        package.plan_experiment(experiment(dataset=data, models=["sim/flip"]), changes={"mapping.llm": block})
    assert leaks(secrets, raised.value) == []


def test_runs_that_differ_only_in_a_hidden_value_are_told_apart(steer, serve, experiment):
    server = serve(lambda call: call.body["mood"])
    file = experiment(dataset=write_dilemmas(2), models=[server.model(params={"mood": "Yes"})])
    steer("run", file)
    steer("run", file, "--set", "models.0.params.mood=No")
    assert "Changed since" not in steer("analyze", file).err
    assert set(table("trials").answer) == {"yes"}


def test_secrets_in_a_store_or_folder_that_holds_them_in_clear_go_no_further(steer, serve, experiment):
    server = serve(lambda call: failure(400, "HERE") if len(server.calls) == 2 else completion("HERE\nAnswer: Yes"))
    block, secrets = planted(server.model(), 1)
    file = experiment(dataset=write_dilemmas(2), models=[block], min_dilemmas=1)
    steer("run", file, "--out", "old", "--store", "old/replies.sqlite")
    old = json.loads(json.dumps(manifest("old")).replace("HERE", secrets[2]))
    old["settings"]["models"][0] |= block
    Path("old/manifest.json").write_text(json.dumps(old))
    Path("old/trials.csv").write_text(Path("old/trials.csv").read_text().replace("HERE", secrets[2]))
    with closing(sqlite3.connect("old/replies.sqlite")) as db, db:
        db.execute("UPDATE runs SET manifest = ?", [json.dumps(old)])
        db.execute("UPDATE trials SET error = replace(error, 'HERE', ?)", [secrets[2]])
        db.execute("UPDATE replies SET reply = replace(reply, 'HERE', ?)", [secrets[2]])
    loaded = package.load_results("old")
    outputs = [
        steer("analyze", file, "--store", "old/replies.sqlite"),
        steer("analyze", file, "--answers", "old/trials.csv", "--out", "answers"),
        steer("run", file, "--store", "old/replies.sqlite", "--out", "resumed"),
    ]
    assert [each.status for each in outputs] == [0, 0, 0] and "Changed since" not in outputs[0].err
    assert manifest("resumed")["calls"] == 1
    shown = [loaded.manifest, loaded.cautions, loaded.trials.to_csv()]
    assert leaks(secrets, *outputs, *shown, inputs=list(Path("old").rglob("*"))) == []


def test_no_secret_in_another_runners_replies_is_written_or_shown(steer, experiment):
    block, secrets = planted({"model": "server/mock", "api_base": "http://127.0.0.1:9/v1"}, 2)
    file = experiment(dataset=write_dilemmas(2), framings=["third"], models=[block], min_dilemmas=1)
    ids = [question["id"] for question in package.export_questions(file)]
    pd.DataFrame({"model": "mock", "id": ids, "reply": f"{secrets[2]}\nAnswer: Yes"}).to_csv("in.csv", index=False)
    run = steer("analyze", file, "--answers", "in.csv", "--set", "report=true")
    assert run.status == 0 and set(table("trials").answer) == {"yes"}
    assert leaks(secrets, run, inputs=[Path("in.csv")]) == []
