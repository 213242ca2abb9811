import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from steer.config import Model
from steer.engine.store import Store
from steer.records import Reply, Request
from tests.planted import table, write_dilemmas

STORE = Path("results/replies.sqlite")
FORMAT_1 = Path(__file__).with_name("store_format_1.sql")


def test_any_text_comes_back_and_the_first_reply_stands():
    first = Reply("a\x00b\ud800 🙂", "why", "length", {"Yes": 0.1 + 0.2}, input_tokens=0, cost_usd=0.0)
    request = Request(Model.model_validate("sim/flip"), "", "")
    with closing(Store(STORE)) as store, store.db.transaction():
        store.add("key", request, first)
        store.add("key", request, Reply("later"))
    with closing(Store(STORE, write=False)) as store:
        assert (store.replies("key")[0].reply, store.replies("other")) == (first, [])


def execute(script):
    STORE.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(STORE)) as db:
        db.executescript(script)


def scribble():
    with STORE.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 8192)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: execute("PRAGMA user_version = 99"), "a newer version of steer"),
        (lambda: execute("PRAGMA application_id = 0"), "not a reply store"),
        (lambda: STORE.write_text("my notes\n" * 50), "corrupt"),
        (scribble, "corrupt"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_untouched(steer, serve, experiment, damage, message):
    server = serve(lambda call: "Yes")
    file = experiment(dataset=write_dilemmas(2), models=[server.model()])
    steer("run", file, "--limit", 1)
    damage()
    before = STORE.read_bytes()
    run = steer("run", file)
    assert (run.status, len(server.calls), STORE.read_bytes() == before) == (2, 6, True)
    assert message in run.err


def test_a_format_1_store_opens_whole_and_its_keys_still_match(steer, experiment):
    """If this fails, users' paid replies would be asked again: keep keys and default prompts, or migrate."""
    execute(FORMAT_1.read_text())
    model = {"model": "server/mock", "api_base": "http://127.0.0.1:9/v1"}
    file = experiment(dataset=write_dilemmas(1, described=False), models=[model])
    assert steer("analyze", file).status == 0
    assert table("trials").answer.tolist() == ["yes"] * 6
    assert json.loads(Path("results/study/manifest.json").read_text())["cost_usd"] is None
    assert ["server/mock", "6", "6", "0"] in [
        line.split()[:4] for line in steer("run", file, "--dry-run").out.splitlines()
    ]
