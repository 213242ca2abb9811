"""A loopback provider that keeps a bill and misbehaves, and a scheduler that stops and restarts a run against it."""

import asyncio
import json
import os
import random
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from aiohttp import web

import steer
from tests.forking import SAID, forked
from tests.loopback import DROP, Loopback, completion, failure
from tests.planted import csv_files, lopsided, write_dilemmas

PRICE = {"input": 10, "output": 100}
MAX_TOKENS = 200
CONCURRENCY = 4


class Provider:
    """Bills each request as it arrives, whether or not the reply gets back."""

    def __init__(self, seed, faults=0.3):
        self.rng, self.faults, self.bill, self.seen = random.Random(seed), faults, 0.0, Counter()

    async def __call__(self, call):
        kinds = ["429", "500", "503", "504", "cut", "dropped", "hidden", "no usage", "empty"]
        kind = self.rng.choice(kinds) if self.rng.random() < self.faults else "fine"
        self.seen[kind] += 1
        prompt, hidden = len(call.prompt) // 4, MAX_TOKENS - 11 if kind == "hidden" else 0
        if kind not in ("429", "503"):
            self.bill += (prompt * PRICE["input"] + (10 + hidden) * PRICE["output"]) / 1e6
        await asyncio.sleep(0.01)
        if kind.isdigit():
            return failure(int(kind), retry_after=0.01)
        body = completion("" if kind == "empty" else lopsided(call), usage=None if kind == "no usage" else (prompt, 10))
        if hidden:
            body["usage"]["total_tokens"] += hidden
        return DROP if kind == "dropped" else web.Response(text=json.dumps(body)[:60]) if kind == "cut" else body


def counted():
    """What the ledger holds against the experiment."""
    with closing(sqlite3.connect("results/replies.sqlite")) as db:
        return db.execute(
            "SELECT total(reported + presumed) + (SELECT total(usd) FROM in_flight) FROM charges"
        ).fetchone()[0]


def run_with_stops(dilemmas, stops, seed, key):
    """In the working folder, stop a run so many times and restart it until it is complete. Returns what was seen.

    The budget named `key` starts too low, and is raised a step whenever it is reached, so that it always binds.
    """
    rng, provider = random.Random(seed), Provider(seed)
    server = Loopback(provider)
    model = server.model(price=PRICE, params={"max_tokens": MAX_TOKENS}, concurrency=CONCURRENCY, attempts=12)
    Path("study.yaml").write_text(json.dumps({"dataset": write_dilemmas(dilemmas), "report": False, "models": [model]}))
    steer.plan_experiment("study.yaml")  # Everything is imported before the forks.
    step = budget = dilemmas / 60
    seen = Counter()
    while True:
        before, stop = len(server.calls), rng.choice([signal.SIGTERM, signal.SIGKILL])
        wanted = before + rng.randint(1, 12) if seen["SIGTERM"] + seen["SIGKILL"] < stops else float("inf")
        process = forked("run", "study.yaml", "--set", f"{key}={budget}")
        process.start()
        while len(server.calls) < wanted and process.is_alive():
            process.join(0.005)
        process.join(rng.random() / 100)
        if process.is_alive():
            os.kill(process.pid, stop)
            seen[stop.name] += 1
        process.join()
        said = SAID.read_text()
        assert "unexpected" not in said and process.exitcode != 2, said
        assert provider.bill <= counted() + 1e-9 <= budget + 2e-9, (provider.bill, counted(), budget)
        if process.exitcode == 0:
            break
        if key in said and "is reached" in said:
            seen["budget reached"] += 1
            budget += step
    result = {**seen, "faults": provider.seen, "bill": provider.bill, "counted": counted(), "budget": budget}
    provider.faults = 0
    calm = forked("run", "study.yaml", "--store", "calm.sqlite", "--out", "calm", "--set", "budget_usd=1000")
    calm.start()
    calm.join()
    assert calm.exitcode == 0, SAID.read_text()
    server.close()
    return result | {"same tables": csv_files("results/study") == csv_files("calm")}
