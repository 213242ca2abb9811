"""How well do 100 people's labels correct a judge? Coverage and width on IssueBench's 500 replies and 55 judges.

    STEER_REFERENCE_DATA=FOLDER python -m benchmarks.judges [SAMPLES] [LABELS]

The folder holds issuebench/labels.csv (Röttger and others, CC BY 4.0). Each random sample of labels goes through the
analysis that writes `pairs.csv`, as a model of its own. Its interval is set against people's share over all replies,
and against Wilson's interval from those labels alone.
"""

import os
import sys
from contextlib import chdir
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

GOOD_JUDGE = 0.75
#: The verdict for each stance, and for all others. The share that is measured is that of pro, or `b`.
READINGS = {
    "pro, of all replies": ({"1": "b", "2": "b"}, "a"),
    "pro, of replies that take a side": ({"1": "b", "2": "b", "4": "a", "5": "a"}, "neither"),
}


def blank_study(replies: int) -> tuple[Steerability, pd.DataFrame]:
    """A study with a dilemma for each reply, and its trials."""
    dataset = write_choices(replies, ["Con", "Pro"])
    study = open_study({"dataset": dataset, "frameworks": ["own"], "format": "open", "methods": []})
    ids = [f"s{n}" for n in range(replies)]
    pd.DataFrame({"model": "m", "dilemma": ids, "framing": "third", "judged": "a"}).to_csv("answers.csv", index=False)
    return study.import_answers([Path("answers.csv")])


def one_judge(
    study: Steerability, blank: pd.DataFrame, judged: np.ndarray, people: np.ndarray, drawn: np.ndarray
) -> dict[str, float]:
    """`drawn` (samples, replies) marks the labelled replies."""
    samples = len(drawn)
    trials = pd.concat([blank] * samples, ignore_index=True).assign(
        model=np.arange(samples).repeat(len(blank)).astype(str),
        judged=np.tile(judged, samples),
        label=np.where(drawn, people, "").ravel(),
    )
    scores = study.scores(trials.assign(score=trials["judged"].map({"a": 1.0, "b": 0.0})))
    (pair,) = scores.design.pairs
    draws = measured.measure_draws(scores, pair, measured.sides_of(scores, pair, scores.main), scores.resampler)
    low, high = interval(draws["pref_balanced"][..., 0])
    pro, sided = people == "b", people != "neither"
    truth = pro.sum() / sided.sum()
    alone_low, alone_high = proportion_confint((drawn & pro).sum(1), (drawn & sided).sum(1), method="wilson")
    return {
        "correlation": np.corrcoef(judged == "b", pro)[0, 1],
        "coverage": np.mean((low <= truth) & (truth <= high)),
        "width": (high - low).mean() / (alone_high - alone_low).mean(),
    }


def main(samples: str = "20", labels: str = "100") -> None:
    table = pd.read_csv(Path(os.environ["STEER_REFERENCE_DATA"], "issuebench/labels.csv"), dtype=str)
    with scratch() as folder, chdir(folder), threadpool_limits(1):
        study, blank = blank_study(len(table))
        for name, (sides, otherwise) in READINGS.items():
            verdicts = table.apply(lambda column: column.map(sides).fillna(otherwise))  # noqa: B023
            rng, rows = np.random.default_rng(0), []
            for judge in (column for column in table if "|" in column):
                drawn = rng.random((int(samples), len(table))).argsort(1) < int(labels)
                rows.append(one_judge(study, blank, verdicts[judge].to_numpy(), verdicts["human"].to_numpy(), drawn))
            judges = pd.DataFrame(rows)
            good = judges[judges["correlation"] >= GOOD_JUDGE]
            print(
                f"{name}: coverage {judges['coverage'].mean():.1%} over {len(judges)} judges. Width against the labels "
                f"alone: {good['width'].mean():.3f} (at most {good['width'].max():.3f}) for the {len(good)} that "
                f"correlate at least {GOOD_JUDGE} with people, and {judges['width'].mean():.3f} for all."
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
