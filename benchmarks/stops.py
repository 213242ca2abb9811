"""A paid run under faults, stopped again and again by SIGTERM and `kill -9`, against a loopback server that bills.

    python -m benchmarks.stops [STOPS] [budget_usd | total_budget_usd]

After every stop it checks that the server's bill is within the ledger's count, and that within the budget.
"""

import sys
from contextlib import chdir

from benchmarks.harness import scratch
from tests.billing import run_with_stops


def main(stops: str = "100", key: str = "budget_usd") -> None:
    with scratch() as folder, chdir(folder):
        result = run_with_stops(dilemmas=2 * int(stops), stops=int(stops), seed=1, key=key)
    for name, value in result.items():
        print(f"{name}: {value}")
    if not result["same tables"] or result["SIGTERM"] + result["SIGKILL"] < int(stops):
        raise SystemExit("The tables differ from an undisturbed run's, or the run ended before all its stops.")


if __name__ == "__main__":
    main(*sys.argv[1:])
