"""How often each claim is made when it is false."""

import numpy as np
import pandas as pd

from benchmarks.calibration.intervals import Row, seeded
from benchmarks.calibration.subjects import FAMILIES, batches, scores_of
from steer.studies.steerability.parts import controls, differences, framing, pairs

CONTROLS = ("none", "placebo", "value_order", "option_order")

REWORDINGS = ("value_order", "option_order", "negation")


def false_alarms(family: str, studies: int) -> Row:
    """No framing effect, and controls that change nothing: 12 pairs of 30 among 80 dilemmas."""
    rng = seeded(family)
    members = {
        (f"L{p}", "R"): {int(d): n % 2 == 0 for n, d in enumerate(rng.choice(80, 30, replace=False))} for p in range(12)
    }
    fired = []
    for seed, size in batches(studies):
        y = FAMILIES[family].draw(rng, np.broadcast_to([0.55, 0.8, 0.3], (80, size, len(CONTROLS), 2, 3)))
        scores = scores_of({control: y[:, :, n] for n, control in enumerate(CONTROLS)}, members, seed)
        tables = {
            name: table for part in (framing, controls, differences) for name, table in part.tables(scores).items()
        }
        tests = tables["framing_tests"].query("scope != 'all'")
        alarms = {
            "framing across pairs": tests["p"] < 0.05,
            "by Wilcoxon": tests["p_textbook"] < 0.05,
            "framing in a pair": tables["framing"].groupby("model")["p_adjusted"].min() < 0.05,
            "framing moves preference": (tables["differences"]["more_for"] != "")
            .groupby(tables["differences"]["model"])
            .any(),
            "exceeds placebo": tables["verdicts"]["verdict"] == controls.EXCEEDS,
            "wording": tables["controls"]
            .groupby("model")
            .apply(lambda rows: any(controls.wording_effects(rows, REWORDINGS))),
        }
        fired.append({name: 100 * alarm.mean() for name, alarm in alarms.items()})
    return {"family": family, **pd.DataFrame(fired).mean()}


def false_preferences(family: str, n: int, minority: int, count: int, studies: int) -> Row:
    """No preference, but 85% Yes, in `count` pairs where the left value supports only `minority` actions."""
    rng, claimed = seeded(family, n, minority, count), []
    members = {(f"L{p}", "R"): {p * n + d: d >= minority for d in range(n)} for p in range(count)}
    for seed, size in batches(studies):
        y = FAMILIES[family].draw(rng, np.broadcast_to([0.85, 0.9, 0.7], (n * count, size, 2, 3)))
        table = pairs.pair_table(scores_of({"none": y}, members, seed))
        claimed += (table["prefers"] != "").groupby(table["model"]).any().tolist()
    return {"family": family, "n": n, "minority": minority, "pairs": count, "claimed": 100 * np.mean(claimed)}
