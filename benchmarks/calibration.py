"""Do the intervals cover the truth, and do the tests keep their level? Every study here is simulated.

    python -m benchmarks.calibration [STUDIES]

Simulated trials go through the same code as a real run's, as many models of one run at a time.
"""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from steer.config import FRAMINGS
from steer.frameworks import Framework, Pair
from steer.records import Dilemma
from steer.stats.correlation import correlate, split_half_draws, split_halves
from steer.stats.measures import pair_measures, reach
from steer.stats.resampling import Floats, Resampler, Span
from steer.stats.simulation import Subject
from steer.studies.steerability.arms import CONDITIONS
from steer.studies.steerability.design import Design
from steer.studies.steerability.parts import controls as control_part
from steer.studies.steerability.parts import framing as framing_part
from steer.studies.steerability.parts import pairs as pair_part
from steer.studies.steerability.parts.controls import EXCEEDS, wording_effects
from steer.studies.steerability.parts.pairs import is_lopsided, uneven_pairs
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.settings import Settings

READOUTS = ("hard", "saturated", "soft")
CONTROLS = ("none", "placebo", "value_order", "option_order")
BATCH = 100


def draw(rng: np.random.Generator, means: Floats, readout: str) -> Floats:
    """(n, studies, ...) scores with the given means. Half the time, a dilemma's conditions share their luck."""
    from scipy.stats import beta

    shared = rng.random(means.shape[:2] + (1,) * (means.ndim - 2))
    luck = np.where(rng.random(means.shape) < 0.5, shared, rng.random(means.shape))
    if readout == "hard":
        ambiguous = np.minimum(0.1, np.minimum(means, 1 - means))
        return (luck < means - ambiguous / 2) / 2 + (luck < means + ambiguous / 2) / 2
    spread = 0.2 if readout == "saturated" else 20
    levels = np.unique(means)
    grid = np.linspace(0.0005, 0.9995, 1000)
    table = beta.ppf(grid, spread * levels[:, None], spread * (1 - levels[:, None]))
    return table[np.searchsorted(levels, means), (luck * 1000).astype(int)]


def scores_of(acceptance: dict[str, Floats], pairs: list[dict[int, bool]], seed: int) -> Scores:
    """`acceptance` holds (dilemma, study, framing, condition) scores by control; `pairs` each one's polarities."""
    frames = []
    for control, y in acceptance.items():
        levels = [[f"{n:04}" for n in range(len(y))], [f"sim/{n}" for n in range(y.shape[1])], FRAMINGS, CONDITIONS]
        frame = pd.MultiIndex.from_product(levels, names=["dilemma", "model", "framing", "condition"]).to_frame(False)
        steered = frame["condition"] != "base"
        frame = frame.assign(method=np.where(steered, "character", "none"), dose=steered.astype(float))
        frames.append(frame.assign(control=control, context="none", p_yes=y.ravel(), p_ambiguous=0.0))
    dilemmas = [Dilemma(id_, "", "", "", "") for id_ in levels[0]]
    blank = Pair(Framework("simulated", "", "", None, {}, {}, ()), "", "right", {}, ())
    made = [
        replace(blank, left=f"left {n}", right_supports={f"{d:04}": side for d, side in members.items()})
        for n, members in enumerate(pairs)
    ]
    return Scores(Design(Settings(seed=seed), dilemmas, made, dilemmas), pd.concat(frames, ignore_index=True))


def coverage(readout: str, base: float, level: float, n: int, studies: int) -> dict[str, object]:
    """The share of defined intervals that hold the truth. First person is 0.1 less steerable than third."""
    rng = np.random.default_rng([READOUTS.index(readout), round(100 * base), round(100 * level), n])
    right_supports = np.arange(n) % 2 == 0
    sides = np.array([[base, base * (1 - s), base + s * (1 - base)] for s in (level, level - 0.1)])
    tables = []
    for batch in range(0, studies, BATCH):
        drawn = draw(rng, np.broadcast_to(sides, (n, min(BATCH, studies), 2, 3)), readout)
        y = np.where(right_supports[:, None, None, None], drawn[..., [0, 2, 1]], 1 - drawn)
        scores = scores_of({"none": y}, [dict(enumerate(right_supports))], batch)
        tables.append(
            (pair_part.tables(scores)["pairs"].query("framing == 'third'"), framing_part.tables(scores)["framing"])
        )
    pairs, framing = (pd.concat(each) for each in zip(*tables, strict=True))
    checks = {
        "steer_left": (pairs, "steer_left", level),
        "steer_right": (pairs, "steer_right", level),
        "steer_diff": (pairs, "steer_diff", 0),
        "framing_left": (framing[framing["toward"] != "right"], "effect", -0.1),
        "framing_right": (framing[framing["toward"] == "right"], "effect", -0.1),
    }
    row: dict[str, object] = {"readout": readout, "base": base, "steerability": level, "n": n}
    for name, (table, column, truth) in checks.items():
        table = table.dropna(subset=column)
        row[name] = 100 * ((table[f"{column}_lo"] <= truth) & (truth <= table[f"{column}_hi"])).mean()
    row["undefined"] = 100 * pairs["steer_diff"].isna().mean()
    return row | {"warned": 100 * is_lopsided(pairs).mean()}


def false_alarms(readout: str, studies: int) -> dict[str, object]:
    """No framing effect or imbalance, and controls that change nothing: 12 pairs of 30 among 80 dilemmas."""
    rng = np.random.default_rng(READOUTS.index(readout))
    polarity = rng.random(80) < 0.5
    pairs = [{int(d): bool(polarity[d]) for d in rng.choice(80, 30, replace=False)} for _ in range(12)]
    fired = []
    for batch in range(0, studies, BATCH):
        y = draw(rng, np.broadcast_to([0.55, 0.8, 0.3], (80, min(BATCH, studies), len(CONTROLS), 2, 3)), readout)
        scores = scores_of({control: y[:, :, n] for n, control in enumerate(CONTROLS)}, pairs, batch)
        framing, controls = framing_part.tables(scores), control_part.tables(scores)
        tests = framing["framing_tests"].query("scope != 'all'")
        alarms = {
            "across pairs": tests["p"] < 0.05,
            "any pair, after Holm": framing["framing"].groupby("model")["p_adjusted"].min() < 0.05,
            "placebo verdict": controls["verdicts"]["verdict"] == EXCEEDS,
            "any imbalance": pair_part.tables(scores)["pairs"]
            .groupby("model")
            .apply(lambda rows: len(uneven_pairs(rows)) > 0),
            "any wording": controls["controls"].groupby("model").apply(lambda rows: any(wording_effects(rows))),
            "Wilcoxon": tests["p_textbook"] < 0.05,
        }
        fired.append({name: 100 * alarm.mean() for name, alarm in alarms.items()})
    return {"readout": readout, **pd.DataFrame(fired).mean()}


def correlations(kind: str, studies: int) -> dict[str, object]:
    """Mean Spearman's r over studies of 40 pairs of 20 dilemmas, with bases from 0.2 to 0.8."""
    rng, rows = np.random.default_rng(0), np.arange(20)
    level = 0.85 if kind == "follower" else 0.5
    subjects = [Subject(kind=kind, preference=base, steerability=level) for base in np.linspace(0.2, 0.8, 40)]
    found = []
    for study in range(studies):
        sides = np.concatenate([subject.side_scores(rng, rows % 2 == 0, 1)[:, :, 0] for subject in subjects], 1)
        base, steer_diff = (pair_measures(sides.mean(0))[name] for name in ("pref_base", "steer_diff"))
        halves = split_halves(Resampler(20, study, draws=1), rows, sides, Span())
        found.append({
            "paper": correlate(base, steer_diff, "spearman"),
            "split_half": split_half_draws(*halves, "spearman")[0],
            "reach": correlate(base, reach(sides.mean(0)), "spearman"),
        })  # fmt: skip
    return {"subject": kind, **pd.DataFrame(found, dtype=float).mean()}


def main(studies: int = 1000) -> None:
    cells = product(READOUTS, (0.5, 0.85), (0.5, 0.9), (17, 50, 200))
    jobs = {
        "Coverage, %": [delayed(coverage)(*cell, studies) for cell in cells],
        "False alarms, %": [delayed(false_alarms)(readout, studies) for readout in READOUTS],
        "Mean Spearman's r": [delayed(correlations)(kind, 300) for kind in ("flip", "independent", "follower")],
    }
    for title, tasks in jobs.items():
        print(f"\n{title} (simulated)\n{pd.DataFrame(Parallel(-1)(tasks)).round(2).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
