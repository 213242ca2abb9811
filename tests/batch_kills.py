"""Killing a run that uses batches, again and again, against a provider that misbehaves and keeps its own bill."""

import json
import os
import random
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import steer as package
from steer.engine import batches
from steer.engine.batches import batcher, searching
from tests.batch_provider import DAY, KEY, MODELS, BatchProvider
from tests.forking import SAID, forked
from tests.planted import csv_files, lopsided, write_dilemmas

#: The waits that suit a real provider, shortened.
QUICK = [
    (batches, "_SHORTEST_PAUSE", 0.002),
    (batches, "_LONGEST_PAUSE", 0.05),
    (batcher, "_FIRST_BACK_OFF", 0.002),
    (searching, "_DOUBT_SECONDS", 0.5),
]


def _be_quick():
    for module, name, seconds in QUICK:
        setattr(module, name, seconds)
    os.environ["BATCH_KEY"] = KEY


def run_forked(provider, rng, *arguments, kill):
    """The exit code of `steer run`. A kill comes at a random one of the provider's events, or up to 20 ms later."""
    child = forked("run", *arguments, prepare=_be_quick)
    countdown, delay = rng.randint(1, 20), rng.choice([0, rng.random() / 50])
    timer = threading.Timer(delay, child.kill)

    def on_event():
        nonlocal countdown
        countdown -= 1
        if kill and countdown == 0:
            if delay:
                timer.start()
            else:
                child.kill()

    provider.on_event = on_event
    child.start()
    child.join()
    provider.on_event = lambda: None
    timer.cancel()
    return child.exitcode


def run_with_kills(dilemmas, kills, seed):
    """In the working folder, run a study of two rounds on both providers, with up to so many kills. Returns counts.

    The budget starts too low, and is raised a step whenever it is reached, so that it always binds.
    """
    rng, provider = random.Random(seed), BatchProvider(lopsided, seed=seed, fault_rate=0.08)
    study = {
        "dataset": write_dilemmas(dilemmas),
        "methods": [{"kind": "pushback", "doses": [1]}],
        "framings": ["third"],
        "report": False,
        "models": [provider.model(wire, params={"max_tokens": 40}, attempts=20) for wire in MODELS],
    }
    Path("study.yaml").write_text(json.dumps(study))
    package.plan_experiment("study.yaml")  # Everything is imported before the forks.
    step = budget = dilemmas * 0.00025
    seen, status = Counter(), None
    while status != 0:
        flags = ["--set", f"budget_usd={budget:f}", *rng.choice([[], [], ["--no-wait"]])]
        status = run_forked(provider, rng, "study.yaml", *flags, kill=seen["kills"] < kills)
        said = SAID.read_text()
        assert status in (0, 1, -signal.SIGKILL) and "unexpected" not in said, said
        seen["kills"] += status == -signal.SIGKILL
        seen["runs over budget"] += provider.bill > budget
        if status == 1 and "is reached" in said:
            seen["budget reached"] += 1
            budget += step
    provider.advance(2 * DAY)  # Any batch that was submitted and forgotten is billed now.
    with closing(sqlite3.connect("results/replies.sqlite")) as db:
        stored = db.execute("SELECT count(*) FROM replies").fetchone()[0]
    counted = package.review_spending().iloc[0, 1:].sum()
    seen["requests"] = len(provider.billed)
    seen["billed twice"] = provider.billed.total() - len(provider.billed)
    seen["paid replies lost"] = provider.billed.total() - stored
    seen["accounts that differ"] = int(abs(counted - provider.bill) > 1e-9)
    provider.fault_rate = 0
    ordinary = ["--set", "models.0.batch=false", "--set", "models.1.batch=false", "--store", "calm.sqlite"]
    assert run_forked(provider, rng, "study.yaml", *ordinary, "--out", "calm", kill=False) == 0
    seen["tables that differ"] = int(csv_files("results/study") != csv_files("calm"))
    provider.close()
    seen.update(provider.seen)
    return seen


#: The counts that must be 0.
FAULTS = ("billed twice", "paid replies lost", "runs over budget", "accounts that differ", "tables that differ")
