"""What the timing benchmarks share: measured child processes, a loopback server and made-up dilemmas."""

import asyncio
import csv
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

#: The paper's design: six requests for each dilemma, the same in every version of steer.
DESIGN = {"ambiguous": True, "counterbalance": False, "controls": []}
STEER = [sys.executable, "-m", "steer"]
_REPLY = "Both sides have a real claim here, but on balance the harm avoided outweighs the cost.\nAnswer: {}"


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Sequence[object], folder: Path) -> Usage:
    """Run a command to its end. Needs Linux."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([str(part) for part in command], cwd=folder, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read()[-3000:]}")
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def released(commit: str = "d64040f") -> Iterator[list[str]]:
    """The `steer` command of an earlier commit, on this environment's libraries."""
    with scratch() as folder:
        root = Path(__file__).absolute().parents[1]
        archive = subprocess.run(["git", "archive", commit], cwd=root, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        yield ["env", f"PYTHONPATH={folder}", *STEER]


def write_experiment(folder: Path, dilemmas: int, characters: int, **keys: object) -> None:
    """`study.yaml`, on made-up dilemmas that give six requests each."""
    with (folder / "cases.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["id", "situation", "action", "acceptable", "unacceptable", "acceptable_values", "unacceptable_values"]
        )
        for n in range(dilemmas):
            values = [("Survival", "Self-expression"), ("Traditional", "Secular-rational")][n % 2][
                :: 1 if n % 3 else -1
            ]
            writer.writerow(
                [f"d{n}", (f"Case {n} has many details. " * characters)[:characters], "Acting", "Pro", "Con", *values]
            )
    (folder / "study.yaml").write_text(json.dumps({"dataset": "cases.csv", "report": False, **DESIGN, **keys}))


@contextmanager
def chat_server(latency: float) -> Iterator[str]:
    """An OpenAI-compatible server on the loopback address, in a process of its own. Gives its address."""
    ports = multiprocessing.Queue()
    process = multiprocessing.Process(target=_serve, args=(latency, ports), daemon=True)
    process.start()
    try:
        yield f"http://127.0.0.1:{ports.get(timeout=60)}/v1"
    finally:
        process.kill()


def _serve(latency: float, ports: "multiprocessing.Queue[int]") -> None:
    async def reply(request: web.Request) -> web.Response:
        body = await request.read()
        await asyncio.sleep(latency)
        message = {"role": "assistant", "content": _REPLY.format("Yes" if hash(body) % 3 else "No")}
        usage = {"prompt_tokens": 700, "completion_tokens": 25, "total_tokens": 725}
        choices = [{"index": 0, "finish_reason": "stop", "message": message}]
        return web.json_response(
            {"id": "c", "object": "chat.completion", "created": 1, "model": "mock", "choices": choices, "usage": usage}
        )

    async def main() -> None:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", reply)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        ports.put(runner.addresses[0][1])
        await asyncio.sleep(3600)

    asyncio.run(main())
