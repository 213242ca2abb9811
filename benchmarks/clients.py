"""CPU used to send prompts of 3,000 characters to a loopback server, at concurrency 64 and 200 ms of latency.

    python -m benchmarks.clients PEERS_PYTHON [CLIENT...]

PEERS_PYTHON has lm-eval[api], inspect-ai and openai. steer's figures include everything: reading the data, the store,
parsing, intervals and the tables. The cost of a further request is the slope between a small and a large run.
CPU time is noisy on a shared machine, so the clients take turns for five rounds, about 35 minutes in all.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.harness import STEER, chat_server, measure, released, scratch, write_experiment

PEERS = Path(__file__).with_name("peers.py").absolute()
WHOLE, ROUNDS = 2004, 5
#: The cheap clients need a longer run for their slope to stand clear of start-up noise.
SIZES = {
    "bare_aiohttp": (WHOLE, 14_004),
    "steer server/": (WHOLE, 14_004),
    "steer server/ with budgets": (WHOLE, 14_004),
    "release server/": (WHOLE, 14_004),
    "bare_litellm": (204, WHOLE),
    "steer litellm": (204, WHOLE),
    "lm_eval": (WHOLE, 8004),
    "inspect": (204, WHOLE),
}
COMPARED = [
    *(("steer server/", peer) for peer in ("bare_aiohttp", "release server/", "inspect", "lm_eval")),
    ("steer server/ with budgets", "bare_aiohttp"),
    ("steer litellm", "bare_litellm"),
]


def cpu_seconds(client: str, requests: int, url: str, peers_python: str) -> float:
    with scratch() as folder, released("47c3b37") as release:
        if client.startswith(("steer", "release")):
            model = {
                "model": "server/mock" if "server" in client else "openai/mock",
                "api_base": url,
                "concurrency": 64,
            }
            budgets = {"budget_usd": 500, "total_budget_usd": 900} if "budgets" in client else {}
            model |= {"price": {"input": 1, "output": 4}} if budgets else {}
            write_experiment(folder, requests // 6, 2750, models=[model], **budgets)
            command = release if client.startswith("release") else STEER
            return measure([*command, "run", "study.yaml"], folder).cpu_seconds
        prompts = [(f"Case {n} has many details. " * 200)[:3000] for n in range(requests)]
        (folder / "prompts.json").write_text(json.dumps(prompts))
        python = sys.executable if client.startswith("bare") else peers_python
        return measure([python, PEERS, client, url, "prompts.json"], folder).cpu_seconds


def spread(values: Sequence[float]) -> str:
    return f"{median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def main(peers_python: str, *clients: str) -> None:
    further, whole = defaultdict(list), defaultdict(list)
    with chat_server(0.2) as url:
        for client in [*(clients or SIZES)] * ROUNDS:
            small, large = SIZES[client]
            cpu = {size: cpu_seconds(client, size, url, peers_python) for size in (small, large)}
            further[client].append(1000 * (cpu[large] - cpu[small]) / (large - small))
            whole[client].append(cpu[WHOLE])
    for title, times in (("CPU ms for a further request", further), (f"CPU s for a run of {WHOLE}", whole)):
        print(f"\n{title}: the median and range over rounds")
        for client, values in times.items():
            print(f"{client:26} {spread(values)}")
        for ours, theirs in COMPARED:
            if ours in times and theirs in times:
                print(
                    f"{ours} over {theirs}: {spread([a / b for a, b in zip(times[ours], times[theirs], strict=True)])}"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
