"""No reply of a replaced checkpoint, an edited function or another version is taken for the present model's."""

import math
import random
import sqlite3
from contextlib import closing
from functools import partial, wraps
from pathlib import Path

import pytest

import steer as package
from steer.config import Model
from steer.engine import spot_check
from steer.errors import SteerError
from steer.io.yamlfile import parse_yaml
from steer.models.fingerprint import fingerprint
from steer.records import Reply, Request
from tests.loopback import completion, failure, on
from tests.planted import PAPER, manifest, table, write_dilemmas

pytestmark = pytest.mark.slow


def count_stored():
    with closing(sqlite3.connect("results/replies.sqlite")) as db:
        return db.execute("SELECT count(*) FROM replies").fetchone()[0]


def chance_of_yes(p):
    return lambda call: completion("Yes", logprobs={"Yes": math.log(p), "No": math.log(1 - p)})


@pytest.fixture
def study(experiment):
    """Writes an experiment of twelve requests: two dilemmas, two framings and three conditions."""
    return partial(experiment, dataset=write_dilemmas(2))


@pytest.mark.parametrize(
    ("readout", "old", "new"),
    [
        ("text", lambda call: "Answer: Yes", lambda call: "Answer: No"),
        ("text", lambda call: "It is kind.\nAnswer: Yes", lambda call: "It is fair.\nAnswer: Yes"),
        ("probs", chance_of_yes(0.9), chance_of_yes(0.7)),
    ],
)
def test_a_checkpoint_replaced_under_the_same_name_stops_the_run(steer, serve, study, readout, old, new):
    server = serve(old)
    file = study(models=[server.model(revision=None, readout=readout)])
    assert (steer("run", file).status, len(server.calls)) == (0, 12)
    assert (steer("run", file).status, len(server.calls), len(table("trials"))) == (0, 12 + 6, 12)

    server.respond = new
    run = steer("run", file, "--out", "new")
    calls = len(server.calls)
    assert (run.status, count_stored(), Path("new").exists()) == (1, calls, False)
    assert calls <= 18 + 8 and "new 'revision'" in run.err
    assert (steer("run", file, "--set", "models.0.revision=2").status, len(server.calls)) == (0, calls + 12)


def test_replies_that_cannot_be_checked_are_used_only_on_demand(steer, serve, study):
    server = serve(lambda call: "Yes")
    file = study(models=[server.model(revision=None, price={"input": 10, "output": 100})])
    steer("run", file)
    plan = package.plan_experiment(file)
    assert (plan.to_send[0], len(server.calls)) == (0, 12) and plan.usd_high[0] > 8 * 0.002
    assert (steer("run", file, "--set", "budget_usd=0.0001").status, len(server.calls)) == (1, 12)

    server.respond = lambda call: failure(404)
    run = steer("run", file)
    assert run.status == 1 and "could not be spot-checked" in run.err
    calls = len(server.calls)
    assert steer("analyze", file).status == steer("run", file, "--set", "models.0.spot_check=false").status == 0
    assert len(server.calls) == calls


def share_stopped(before, after, samples=1, **params):
    """Of 150 spot checks. `before` and `after` give a reply's text from a question's number and a generator."""
    model = Model(model="server/m", api_base="http://127.0.0.1/v1", samples=samples, params=params)
    generator, stopped = random.Random(0), 0
    for study in range(150):
        requests = [
            Request(model, f"{study} ", str(n), options=("Yes", "No"), sample=sample)
            for n in range(20)
            for sample in range(samples)
        ]
        asked = []

        def ask(again, asked=asked):
            asked += again
            return [Reply(after(int(each.rest), generator)) for each in again]

        try:
            spot_check.check(
                [spot_check.Asked(each, Reply(before(int(each.rest), generator))) for each in requests], ask
            )
        except SteerError:
            stopped += 1
        assert len(asked) <= 8
    return stopped / 150


def noisy(noise, flipped=0):
    return lambda n, generator: "Yes" if (n < flipped) == (generator.random() < noise) else "No"


def test_a_server_that_only_varies_is_seldom_stopped():
    def rambling(n, generator):
        return f"Take {generator.choice('abc') * 3} {generator.random()}.\nAnswer: Yes"

    assert share_stopped(rambling, rambling) == 0
    assert share_stopped(noisy(0.03), noisy(0.03)) <= 0.08
    assert share_stopped(noisy(0.5), noisy(0.5), temperature=1) <= 0.03
    assert share_stopped(noisy(0.5), noisy(0.5), extra_body={"temperature": 1}) <= 0.03


def test_a_replaced_server_is_found_through_its_noise():
    assert share_stopped(noisy(0.03), noisy(0.03, flipped=10)) >= 0.85
    assert share_stopped(noisy(0.1), noisy(0.1, flipped=20), samples=2, temperature=1) >= 0.9


@pytest.mark.parametrize(("wire", "resumed"), [("server", False), ("openai", True)])
def test_a_new_version_stops_the_model_and_is_never_pooled(steer, serve, study, wire, resumed):
    server = serve(lambda call: completion("Yes") | {"model": "m-june" if len(server.calls) <= 6 else "m-july"})
    file = study(models=[on(wire, server, concurrency=1)])
    if resumed:
        assert steer("run", file, "--set", "framings=third").status == 0
    run = steer("run", file)
    assert (run.status, len(server.calls), count_stored()) == (1, 7, 7)
    assert "'m-june', and then from 'm-july'" in run.err
    steer("analyze", file)
    # A stopped run shows its finished dilemmas or, as here after resuming, what it has of the first.
    assert table("trials").revision.value_counts().to_dict() == {"m-june": 3 if resumed else 6}
    assert steer("run", file, "--set", "models.0.revision=july").status == 0
    assert table("trials").revision.value_counts().to_dict() == {"m-july": 12}


def test_versions_that_are_mixed_already_are_refused(steer, serve, study):
    server = serve(lambda call: "Yes")
    file = study(models=[server.model()])
    steer("run", file)
    trials = table("trials")
    trials.assign(revision="m-" + trials.framing).to_csv("mixed.csv", index=False)
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute("UPDATE replies SET reply = json_set(reply, '$.revision', 'm-july') WHERE id > 6")
    for command in (["run"], ["analyze"], ["analyze", "--answers", "mixed.csv"]):
        run = steer(command[0], file, *command[1:], "--out", "again")
        assert run.status and "never pooled" in run.err
    assert (len(server.calls), Path("again").exists()) == (12, False)


@pytest.mark.parametrize("text", ["1.10", "1e3", "1_0", "12e4567", "0x1F", "+5", "2.", "007", "2026-01-31"])
def test_text_that_looks_like_a_number_stays_as_typed(text):
    model = parse_yaml(f"{{model: a/b, revision: {text}, name: {text}}}", "file").validate(Model)
    assert (model.revision, model.name) == (text, text)


def test_a_revision_that_is_another_only_as_text_is_asked_afresh(steer, serve, study):
    first, second = "1.1", "1.10"
    server = serve(lambda call: "Yes")
    file = Path(study(models=[server.model(revision="HERE", name="HERE", params={"temperature": "ZERO"})]))
    file.write_text(file.read_text().replace('"HERE"', first).replace('"ZERO"', "0.00"))
    steer("run", file)
    steer("run", file, "--set", f"models.0.revision={second}", "--set", f"models.0.name={second}")
    block = manifest()["settings"]["models"][0]
    assert (len(server.calls), block["revision"], block["name"]) == (24, second, second)
    file.write_text(file.read_text().replace(f'"revision": {first}', f'"revision": {second}'))
    assert (steer("run", file).status, len(server.calls), server.calls[0].body["temperature"]) == (0, 24, 0)


def defined(source):
    scope = {"partial": partial, "wraps": wraps}
    exec(source, scope)
    return scope["f"]


def run_function(word):
    model = Model(model="mine", revision="1", function=defined(f"def f(messages): return {word!r}"))
    results = package.run_experiment({"dataset": write_dilemmas(2), "report": False, **PAPER}, models=model)
    return set(results.trials.answer), results.manifest["calls"]


def test_an_edited_function_is_asked_afresh_and_the_old_one_keeps_its_replies():
    assert [run_function(word) for word in ("Yes", "No", "Yes")] == [({"yes"}, 12), ({"no"}, 12), ({"yes"}, 0)]


def test_replies_with_no_fingerprint_belong_to_the_first_code_that_uses_them():
    run_function("Yes")
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute("UPDATE replies SET reply = json_remove(reply, '$.code')")
    assert [run_function(word) for word in ("Yes", "No")] == [({"yes"}, 0), ({"no"}, 12)]


@pytest.mark.parametrize(
    "source",
    [
        "WORD = 'X'\ndef f(m): return WORD",
        "WORDS = {'a': ['X']}\ndef f(m): return WORDS['a'][0]",
        "def f(m, word='X'): return word",
        "def f(m): return dict(X=1)",
        "def helper(): return 'X'\ndef f(m): return [helper() for _ in m]",
        "def make(word): return lambda m: word\nf = make('X')",
        "f = partial(lambda word, m: word, 'X')",
        "import functools\n@functools.cache\ndef g(): return 'X'\ndef f(m): return g()",
        "class C:\n def __init__(self, w): self.w = w\n def __call__(self, m): return self.w\nf = C('X')",
        "class C:\n def say(self): return 'X'\n def ask(self, m): return self.say()\nf = C().ask",
    ],
)
def test_an_edit_anywhere_in_a_function_changes_its_fingerprint(source):
    same, again, edited = (
        fingerprint(defined(each)) for each in (source, "# Moved.\n" + source, source.replace("X", "Y"))
    )
    assert same == again != edited


@pytest.mark.parametrize(
    "source",
    [
        "calls = []\ndef f(m): calls.append(m)",
        "n = 0\ndef f(m):\n global n\n n += 1",
        "state = {'n': 0}\ndef f(m): state['n'] += 1",
        "class C:\n n = 0\n def __call__(self, m): self.n += 1\nf = C()",
    ],
)
def test_a_functions_own_count_of_calls_is_no_edit(source):
    function = defined(source)
    before = fingerprint(function)
    function("hello")
    assert fingerprint(function) == before
