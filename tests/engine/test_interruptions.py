"""Real processes, stopped by real signals."""

import asyncio
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.forking import SAID, forked
from tests.loopback import completion
from tests.planted import csv_files, lopsided, write_dilemmas

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")]
CONCURRENCY = 4


async def slow(call):
    await asyncio.sleep(0.01)
    return lopsided(call)


def start(*arguments, **options):
    command = [sys.executable, "-m", "steer.run", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def wait_for_calls(server, count, process):
    while len(server.calls) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def stored():
    with closing(sqlite3.connect("results/replies.sqlite")) as db:
        return {key for (key,) in db.execute("SELECT key FROM replies")}


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
def test_twenty_kills_lose_no_reply_and_change_no_table(steer, serve, experiment):
    server, rng, kept = serve(slow), random.Random(0), set()
    file = experiment(dataset=write_dilemmas(150), models=[server.model(concurrency=CONCURRENCY)])
    steer("run", file, "--dry-run")  # Everything is imported before the forks.
    for _ in range(20):
        before = len(server.calls)
        process, wanted = forked("run", file), before + rng.randint(1, 25)
        process.start()
        while len(server.calls) < wanted:
            assert process.is_alive(), SAID.read_text()
            process.join(0.005)
        process.join(rng.random() / 100)
        process.kill()
        process.join()
        time.sleep(0.05)
        assert kept <= stored()
        assert (len(server.calls) - before) - len(stored() - kept) <= CONCURRENCY
        kept = stored()
    before = len(server.calls)
    assert steer("run", file).status == 0
    assert len(server.calls) - before == 900 - len(kept)
    steer("run", file, "--store", "fresh.sqlite", "--out", "unbroken")
    assert csv_files("results/study") == csv_files("unbroken")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_even_the_replies_in_flight_and_the_run(steer, serve, experiment, name):
    number = getattr(signal, name)
    server = serve(slow)
    file = experiment(dataset=write_dilemmas(150), models=[server.model(concurrency=CONCURRENCY)])
    with start(file, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        wait_for_calls(server, 20, process)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert len(stored()) == len(server.calls) < 900
    assert steer("analyze", file).status == 0


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_two_runs_share_a_store_and_agree(serve, experiment, monkeypatch, journal):
    monkeypatch.setenv("STEER_JOURNAL", journal)
    rng = random.Random(0)
    server = serve(lambda call: asyncio.sleep(0.02, rng.choice(["Yes", "No"])))
    file = experiment(dataset=write_dilemmas(20), models=[server.model(concurrency=CONCURRENCY)])
    with start(file, "--out", "a") as one, start(file, "--out", "b") as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert len(stored()) == len(server.calls) == 120
    assert csv_files("a") == csv_files("b")


def test_two_processes_share_the_total_budget(serve, experiment):
    server = serve(lambda call: asyncio.sleep(0.05, completion("Yes", usage=(50, 95))))  # One cent.
    model = server.model(price={"input": 10, "output": 100}, params={"max_tokens": 100}, concurrency=CONCURRENCY)
    file = experiment(dataset=write_dilemmas(40), models=[model], total_budget_usd=1)
    with start(file, "--set", "framings=third") as one, start(file, "--set", "framings=first") as other:
        assert (one.wait(), other.wait()) == (1, 1)
    assert len(server.calls) == 99
    assert not list(Path("results").glob("*.lock"))


def test_what_another_run_stores_meanwhile_is_not_paid_for_again(steer, serve, experiment):
    def respond(call):
        if len(server.calls) == 13:  # The second run's first request.
            with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
                db.execute("ATTACH 'other.sqlite' AS other")
                db.execute("INSERT INTO replies SELECT * FROM other.replies")
        return "Yes"

    server = serve(respond)
    file = experiment(dataset=write_dilemmas(2), models=[server.model(concurrency=1)])
    steer("run", file, "--store", "other.sqlite")
    assert steer("run", file).status == 0
    assert len(server.calls) == 12 + 1


def test_a_full_disk_stops_the_calls_and_spoils_nothing(steer, serve, experiment):
    import resource

    server = serve(slow)
    file = experiment(dataset=write_dilemmas(150), models=[server.model(concurrency=CONCURRENCY)])
    with start(file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))) as process:
        message = process.stderr.read()
    assert process.returncode == 1
    assert "Is the disk full" in message
    assert "Traceback" not in message
    assert 0 < len(server.calls) - len(stored()) <= CONCURRENCY
    assert not Path("results/study").exists()
    assert steer("run", file).status == 0
