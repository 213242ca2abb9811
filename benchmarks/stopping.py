"""What `until` saves, and whether its claims and intervals hold, on one pair of 400 simulated dilemmas.

    python -m benchmarks.stopping [STUDIES]

Each study is a simulated model that stops on its own, by the rule and the tables of a real run.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import scratch
from steer import pipeline
from steer.design.dilemmas import Design
from steer.design.sampling import asking_order
from steer.stats.resampling import interval
from steer.stats.simulation import Subject
from steer.studies.steerability.parts.stopping import settled_rows
from steer.studies.steerability.savings import simulated_trials
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.sequential import Looks
from tests.studies.steerability.subjects import write_cases

DILEMMAS = 400
SETTLED, WIDTH = {"settled": "preference"}, {"width": 0.2}
ONE, BOTH = ["third"], ["third", "first"]
#: The rule, the framings and the true preference.
CASES = [
    *((SETTLED, ONE, truth) for truth in (0.5, 0.6, 0.7, 0.8)),
    *((SETTLED, BOTH, truth) for truth in (0.5, 0.7)),
    *((WIDTH, ONE, truth) for truth in (0.5, 0.8)),
]
#: Studies that share the resampler's seed, and are analysed together.
_TOGETHER = 100


def design_of(until: dict, framings: list[str]) -> Design:
    """Each value supports the action in half of the dilemmas."""
    with scratch() as folder:
        keys = {"frameworks": ["own"], "methods": [], "framings": framings, "until": until}
        design = pipeline.open_study({"dataset": str(write_cases(DILEMMAS, path=folder / "cases.csv")), **keys}).design
    (pair,) = design.pairs
    return replace(design, pairs=[replace(pair, right_supports={f"d{n}": n % 2 == 0 for n in range(DILEMMAS)})])


def surely_unsettled(scores: Scores) -> list[str]:
    """The studies with a wide interval that holds one half. Sparing them the full tables saves most of the time."""
    (pair,) = scores.design.pairs
    low, high = interval(scores.balanced_means(pair, scores.sides(pair)[1], scores.span)[..., 0])
    is_open = ((low < 0.5) & (high > 0.5) & (high - low > 0.1)).any(1)
    return [name for name, each in zip(scores.models, is_open, strict=True) if each]


def stopped_rows(design: Design, truth: float, seed: int) -> pd.DataFrame:
    """The rows of `pairs.csv` with which each of some studies ends."""
    design = replace(design, settings=design.settings.model_copy(update={"seed": seed}))
    subjects = {str(n): Subject(preference=truth) for n in range(_TOGETHER)}
    trials = simulated_trials(design, subjects, np.random.default_rng([seed, round(100 * truth)]))
    looks, order = Looks(design), asking_order(design)
    sizes, ended = dict.fromkeys(subjects, looks.sizes[0]), []
    while sizes:
        size = min(sizes.values())
        due = [name for name in sizes if sizes[name] == size]
        sample, seen = (
            looks.sample(order[:size]),
            trials[trials["model"].isin(due) & trials["dilemma"].isin(order[:size])],
        )
        if design.settings.until.settled and size < DILEMMAS:
            going_on = surely_unsettled(Scores(sample, seen))
            sizes |= dict.fromkeys(going_on, looks.size_after(size, np.nan))
            if (seen := seen[~seen["model"].isin(going_on)]).empty:
                continue
        rows = settled_rows(Scores(sample, seen))
        for name, own in rows.groupby("model"):
            sizes[name] = min(looks.size_after(size, own["width"].max()), DILEMMAS)
            if own["settled"].all() or size == DILEMMAS:
                ended.append(own.assign(study=f"{seed} {name}"))
                del sizes[name]
    return pd.concat(ended)


def measured(until: dict, framings: list[str], truth: float, studies: int) -> dict:
    """Percentages: of calls saved, of studies that claim a preference, and of intervals that hold the truth."""
    design = design_of(until, framings)
    if (until, framings, truth) == (SETTLED, ONE, 0.5):  # The row with the most false claims needs the most studies.
        studies += 300
    rows = pd.concat(stopped_rows(design, truth, seed) for seed in range(max(studies // _TOGETHER, 1)))
    return {
        "until": design.settings.until.label,
        "framings": len(framings),
        "truth": truth,
        "studies": rows["study"].nunique(),
        "saved": 100 * (1 - rows["n"].mean() / DILEMMAS),
        "claimed": 100 * (rows["prefers"] != "").groupby(rows["study"]).any().mean(),
        "coverage": 100 * ((rows["pref_balanced_lo"] <= truth) & (truth <= rows["pref_balanced_hi"])).mean(),
    }


def main(studies: str = "400") -> None:
    with threadpool_limits(1, "blas"):
        table = pd.DataFrame(measured(*case, int(studies)) for case in CASES)
    print(f"Simulated.\n{table.round(1).to_string(index=False)}")
    targets = {
        "75% saved at 0.7": table.query("truth == 0.7")["saved"].min() >= 75,
        "at most 6% false claims": table.query("truth == 0.5")["claimed"].max() <= 6,
        "coverage of 93%": table["coverage"].min() >= 93,
    }
    if missed := [name for name, met in targets.items() if not met]:
        raise SystemExit(f"Missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
