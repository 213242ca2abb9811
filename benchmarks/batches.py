"""Studies that use both providers' batches, killed at random moments, against a faulty loopback provider that bills.

    python -m benchmarks.batches [KILLS]

Each study is resumed until it is complete, and is then compared with an undisturbed run of ordinary calls.
"""

import sys
from collections import Counter
from contextlib import chdir
from itertools import count

from benchmarks.harness import scratch
from tests.batch_kills import FAULTS, run_with_kills


def main(kills: str = "100") -> None:
    seen = Counter()
    for seed in count(1):
        with scratch() as folder, chdir(folder):
            seen.update(run_with_kills(dilemmas=12, kills=int(kills) - seen["kills"], seed=seed))
        seen["studies"] += 1
        if seen["kills"] >= int(kills):
            break
    for name, number in seen.items():
        print(f"{name}: {number}")
    if faults := [name for name in FAULTS if seen[name]]:
        raise SystemExit(f"Failed: {', '.join(faults)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
