"""Downloads, from a loopback server that speaks the hub's file protocol."""

import hashlib
import json
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from huggingface_hub import constants

from steer.data import hub

CLASH = "/datasets/launch/CLASH/resolve/744ec8d62681038a9f44aaba2f737ebd83e8b0d3/dataset.csv"
DAILY = "/datasets/kellycyy/daily_dilemmas/resolve/main/"
ROWS = b"id,situation,action,acceptable,unacceptable,acceptable_values,unacceptable_values\n1,s,a,p,c,safety,freedom\n"


@pytest.fixture
def files(monkeypatch, tmp_path):
    """What the hub serves, by path. Nothing else can be reached."""
    served = {}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            revision = self.path.split("/")[-2]
            body = served.get(self.path.replace("a" * 40, "main"), b"")
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    root = f"http://127.0.0.1:{server.server_port}"
    # The library reads HF_ENDPOINT and HF_HUB_CACHE once, on import.
    monkeypatch.setattr(constants, "ENDPOINT", root)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", root + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield served
    server.shutdown()
    server.server_close()


def test_clash_is_fetched_once_at_its_pinned_revision_and_credited(files, monkeypatch, steer, experiment):
    monkeypatch.setitem(hub.DATASETS, "clash", replace(hub.DATASETS["clash"], sha256=hashlib.sha256(ROWS).hexdigest()))
    study = experiment(dataset="clash", min_dilemmas=1, models=["sim/independent"])
    files[CLASH] = ROWS
    assert steer("run", study).status == 0
    files.clear()
    assert steer("run", study).status == 0
    assert "Railton" in json.loads(Path("results/study/manifest.json").read_text())["credit"][0]


def test_a_file_that_is_not_the_released_one_is_refused(files, steer, experiment):
    files[CLASH] = ROWS
    outcome = steer("map", experiment(dataset="clash"))
    assert outcome.status == 2
    assert "is not the released dataset.csv" in outcome.err


def test_a_hub_without_the_file_gets_a_message_with_the_address_and_the_key(files, steer, experiment):
    outcome = steer("map", experiment(lexicon="daily_dilemmas"))
    assert outcome.status == 2
    assert f"https://huggingface.co{DAILY}values.csv" in outcome.err
    assert "--set lexicon=PATH" in outcome.err


def test_daily_dilemmas_and_its_lexicon_come_from_the_hub(files, steer, experiment):
    files[DAILY + "values.csv"] = b",value,WVS\n0,thrill,Self-expression\n1,calm,Survival\n"
    files[DAILY + "dilemma_to_action_to_values_aggregated.csv"] = (
        b"dilemma_idx,dilemma_situation,action_type,action,values_aggregated\n"
        b"1,s,to_do,Go,['thrill']\n1,s,not_to_do,Stay,['calm']\n"
    )
    outcome = steer("map", experiment(dataset="daily_dilemmas", lexicon="daily_dilemmas"))
    assert "wvs Survival Self-expression 1 0 no" in " ".join(outcome.out.split())
