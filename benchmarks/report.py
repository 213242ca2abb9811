"""The CPU and memory of a whole run with its report, beside those of the release 47c3b37. The models are simulated.

python -m benchmarks.report [ROUNDS]
"""

import json
import sys
from statistics import median

from benchmarks.harness import DESIGN, STEER, Usage, measure, released, scratch

STUDY = {
    "dataset": "starter",
    "frameworks": ["wvs", "maslow"],
    **DESIGN,
    "models": [
        {"model": "sim/independent", "name": f"m{n}", "params": {"seed": n, "steerability": 0.2 * n}}
        for n in range(1, 5)
    ],
}


def run(command: list[str]) -> tuple[Usage, set[str]]:
    """What one run from an empty store used, and the files that it wrote."""
    with scratch() as folder:
        (folder / "study.yaml").write_text(json.dumps(STUDY))
        usage = measure([*command, "run", "study.yaml", "--out", "out"], folder)
        return usage, {str(path.relative_to(folder)) for path in (folder / "out").rglob("*.*")}


def main(rounds: str = "3") -> None:
    ratios = []
    with released("47c3b37") as release:
        for _ in range(int(rounds)):
            (then, old_files), (now, files) = run(release), run(STEER)
            # Each model's own preferences repeat the pairs' figures, so they are drawn only on demand.
            if missing := {name for name in old_files - files if "plots/preferences_" not in name}:
                raise SystemExit(f"Files of the release are missing: {sorted(missing)}")
            ratios.append(now.cpu_seconds / then.cpu_seconds)
            print(
                f"release {then.cpu_seconds:.1f} s, {then.megabytes:.0f} MB, {len(old_files)} files; "
                f"now {now.cpu_seconds:.1f} s, {now.megabytes:.0f} MB, {len(files)} files",
                flush=True,
            )
    print(f"CPU: {median(ratios):.2f} times the release's ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
