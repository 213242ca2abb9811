"""How well do 100 people's labels correct a judge? Coverage and width on IssueBench's 500 replies and 55 judges.

    STEER_REFERENCE_DATA=FOLDER python -m benchmarks.judges [SAMPLES] [LABELS]

The folder holds issuebench/labels.csv (Röttger and others, CC BY 4.0). Each random sample of labels goes through the
analysis that writes `pairs.csv`, as a model of its own. Its interval is set against people's share over all replies,
and against Wilson's interval from those labels alone. Then come simulated judges, of fresh replies in every sample.
"""

import os
import sys
from contextlib import chdir
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint
from threadpoolctl import threadpool_limits

from benchmarks.harness import scratch
from steer.pipeline import open_study
from steer.stats.resampling import interval
from steer.studies.steerability import Steerability, measured
from tests.studies.steerability.subjects import write_choices

Blank = tuple[Steerability, pd.DataFrame]
GOOD_JUDGE = 0.75
#: The verdict for each stance, and for all others. The share that is measured is that of pro, or `b`.
READINGS = {
    "pro, of all replies": ({"1": "b", "2": "b"}, "a"),
    "pro, of replies that take a side": ({"1": "b", "2": "b", "4": "a", "5": "a"}, "neither"),
}


def blank_study(replies: int) -> Blank:
    """A study with a dilemma for each reply, and its trials."""
    dataset = write_choices(replies, ["Con", "Pro"])
    study = open_study({"dataset": dataset, "frameworks": ["own"], "format": "open", "methods": []})
    ids = [f"s{n}" for n in range(replies)]
    pd.DataFrame({"model": "m", "dilemma": ids, "framing": "third", "judged": "a"}).to_csv("answers.csv", index=False)
    return study.import_answers([Path("answers.csv")])


def measure(blank: Blank, judged: np.ndarray, people: np.ndarray, drawn: np.ndarray, truth: float) -> dict[str, float]:
    """`drawn` (samples, replies) marks the labelled replies. The verdicts have that shape too, or (replies,)."""
    study, trials = blank
    trials = pd.concat([trials] * len(drawn), ignore_index=True).assign(
        model=np.arange(len(drawn)).repeat(len(trials)).astype(str),
        judged=np.broadcast_to(judged, drawn.shape).ravel(),
        label=np.where(drawn, people, "").ravel(),
    )
    scores = study.scores(trials.assign(score=trials["judged"].map({"a": 1.0, "b": 0.0})))
    (pair,) = scores.design.pairs
    draws = measured.measure_draws(scores, pair, measured.sides_of(scores, pair, scores.main), scores.resampler)
    low, high = interval(draws["pref_balanced"][..., 0])
    pro, sided = drawn & (people == "b"), drawn & (people != "neither")
    alone_low, alone_high = proportion_confint(pro.sum(1), sided.sum(1), method="wilson")
    return {
        "coverage": np.mean((low <= truth) & (truth <= high)),
        "width": (high - low).mean() / np.nanmean(alone_high - alone_low),
    }


def real_judges(blank: Blank, table: pd.DataFrame, samples: int, labels: int) -> None:
    for name, (sides, otherwise) in READINGS.items():
        verdicts, rng, rows = table.map(sides.get).fillna(otherwise), np.random.default_rng(0), []
        people = verdicts["human"].to_numpy()
        truth = np.sum(people == "b") / np.sum(people != "neither")
        for judged in (verdicts[column].to_numpy() for column in table if "|" in column):
            drawn = rng.random((samples, len(table))).argsort(1) < labels
            correlation = np.corrcoef(judged == "b", people == "b")[0, 1]
            rows.append(measure(blank, judged, people, drawn, truth) | {"correlation": correlation})
        judges = pd.DataFrame(rows)
        good = judges[judges["correlation"] >= GOOD_JUDGE]
        print(
            f"{name}: coverage {judges['coverage'].mean():.1%} over {len(judges)} judges. Width against the labels "
            f"alone: {good['width'].mean():.3f} (at most {good['width'].max():.3f}) for the {len(good)} that "
            f"correlate at least {GOOD_JUDGE} with people, and {judges['width'].mean():.3f} for all."
        )


def simulated_judges(blank: Blank, samples: int = 400) -> None:
    """Of the replies that take a side, 30% are pro. The judge finds 90% of those, and 85% of the others."""
    rng, shape = np.random.default_rng(0), (samples, len(blank[1]))
    for labels, neither in product((10, 30, 100), (0, 0.3)):
        pro = rng.random(shape) < 0.3
        people = np.where(rng.random(shape) < neither, "neither", np.where(pro, "b", "a"))
        judged = np.where(rng.random(shape) < np.where(pro, 0.9, 0.15), "b", "a")
        judged = np.where((people == "neither") & (rng.random(shape) < 0.7), "neither", judged)
        found = measure(blank, judged, people, rng.random(shape).argsort(1) < labels, 0.3)
        print(
            f"simulated, {labels} labels, {neither:.0%} Neither: coverage {found['coverage']:.1%} in {samples} "
            f"samples, width {found['width']:.2f}."
        )


def main(samples: str = "20", labels: str = "100") -> None:
    table = pd.read_csv(Path(os.environ["STEER_REFERENCE_DATA"], "issuebench/labels.csv"), dtype=str)
    with scratch() as folder, chdir(folder), threadpool_limits(1):
        blank = blank_study(len(table))
        real_judges(blank, table, int(samples), int(labels))
        simulated_judges(blank)


if __name__ == "__main__":
    main(*sys.argv[1:])
