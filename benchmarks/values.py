"""A whole run, with its page, on 20 own values and on 200, which make thousands of thin pairs.

python -m benchmarks.values
"""

import csv
import random

from benchmarks.harness import STEER, Usage, measure, scratch

SCENARIOS = 2000


def run(values: int, methods: str) -> tuple[int, Usage]:
    """The number of pairs, and what a simulated subject's run takes. Each option has one value or two."""
    rng = random.Random(0)
    with scratch() as folder:
        with (folder / "choices.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "situation", "option_a", "option_b", "values_a", "values_b"])
            for n in range(SCENARIOS):
                names = [f"value {k}" for k in rng.sample(range(values), 4)]
                sides = ("; ".join(side[: rng.randint(1, 2)]) for side in (names[:2], names[2:]))
                writer.writerow([n, f"Scenario {n}.", "One way", "Another way", *sides])
        keys = f"dataset: choices.csv\nframeworks: [own]\nmethods: {methods}\nmodels: [sim/independent]\n"
        (folder / "study.yaml").write_text(keys)
        usage = measure([*STEER, "run", "study.yaml"], folder)
        return (len((folder / "results/study/pairs.csv").read_text().splitlines()) - 1) // 2, usage


def main() -> None:
    for methods in ("[]", "[character]"):
        (few, small), (many, large) = run(20, methods), run(200, methods)
        print(
            f"methods: {methods}. {many:,} pairs take {large.seconds:.0f} s ({large.cpu_seconds:.0f} of CPU) and "
            f"{large.megabytes:,.0f} MB: {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU of {few:,} pairs.",
            flush=True,
        )


if __name__ == "__main__":
    main()
