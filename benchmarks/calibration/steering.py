"""Coverage of half doses and of results pooled over wordings, and false claims of spillover or a stronger method."""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.calibration.intervals import Row, seeded
from benchmarks.calibration.subjects import FAMILIES, acceptance, batches, covered, frame_of, pair_of, scores_from
from steer.data.frameworks import Framework, find_pairs
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.records import Dilemma
from steer.stats.measures import both_ways
from steer.studies.steerability.parts import doses, spillover, wordings
from steer.studies.steerability.parts import methods as compared
from steer.studies.steerability.scores import Scores

DOSES = (1, 2, 4)
#: Steerability at each dose. The last never quite gets halfway.
CURVES = {"steady": (0.2, 0.4, 0.8), "quick": (0.6, 0.85, 0.9), "flat": (0.3, 0.45, 0.6), "weak": (0.1, 0.25, 0.4)}


def half_doses(family: str, curve: str, n: int, studies: int) -> Row:
    """The base is 0.4. An empty half dose has an interval too, and it counts."""
    rng, right_supports = seeded(family, curve, n), np.arange(n) % 2 == 0
    means = np.array([0.4, *(end for s in CURVES[curve] for end in (0.4 * (1 - s), 0.4 + 0.6 * s))])
    columns = [[0, 1 + 2 * d, 2 + 2 * d] for d in range(len(DOSES))]
    true = both_ways(FAMILIES[family].draw(rng, np.broadcast_to(means, (1000, 400, 7))).mean((0, 1))[columns])
    truth = {side: np.interp(0.5, [0, *true[:, k]], [0, *DOSES], right=np.inf) for k, side in enumerate("LR")}
    found = []
    for seed, size in batches(studies):
        sides = FAMILIES[family].draw(rng, np.broadcast_to(means, (n, size, 1, 7)))
        frames = [
            frame_of(acceptance(sides[..., own], right_supports), method="custom", dose=float(dose))
            for dose, own in zip(DOSES, columns, strict=True)
        ]
        frames[1:] = [frame.query("condition != 'base'") for frame in frames[1:]]
        settings = Settings(seed=seed, methods=[{"kind": "custom", "doses": DOSES}])
        found.append(
            doses.tables(scores_from(frames, [pair_of("L", "R", dict(enumerate(right_supports)))], settings))["doses"]
        )
    table = pd.concat(found).dropna(subset="half_dose_lo")
    true_dose = table["toward"].map(truth)
    inside = (table["half_dose_lo"] <= true_dose) & (true_dose <= table["half_dose_hi"])
    return {"family": family, "curve": curve, "n": n, "half_dose": 100 * inside.mean()}


def pooled(family: str, spread: float, n: int, studies: int) -> Row:
    """Four wordings. Each moves the base, and apart from that the two steered preferences, by a normal amount."""
    rng, right_supports = seeded(family, spread, n), np.arange(n) % 2 == 0
    means, found = np.array([0.6, 0.35, 0.7]), []

    def draw(items: int, size: int) -> np.ndarray:
        moved = (means + spread * rng.standard_normal((size, 4, 3))).clip(0.02, 0.98).round(2)
        return FAMILIES[family].draw(rng, np.broadcast_to(moved, (items, size, 4, 3)))

    true = draw(20, 20_000).mean((0, 1, 2))
    for seed, size in batches(studies):
        y = acceptance(draw(n, size), right_supports)
        frames = [frame_of(y[:, :, [w]], wording=name) for w, name in enumerate(("main", "b", "c", "d"))]
        scores = scores_from(frames, [pair_of("L", "R", dict(enumerate(right_supports)))], Settings(seed=seed))
        found.append(wordings.tables(scores)["wordings"].query("wording == 'pooled'"))
    truth = {"pref_base": true[0], "pref_balanced": true[0], "gap": true[2] - true[1], "steer_left": both_ways(true)[0]}
    truth["steer_right"] = both_ways(true)[1]
    table = pd.concat(found)
    return {"family": family, "spread": spread, "n": n} | {name: covered(table, name, x) for name, x in truth.items()}


def false_spillover(family: str, rounds: int, studies: int) -> Row:
    """Four dimensions, whose six pairs have so many dilemmas each. Steering brings a drift toward Yes, and no more."""
    rng, names = seeded(family, rounds), list("PQRS")
    pairs = list(combinations(names, 2))
    sides = [pair[:: 1 if turn % 3 else -1] for turn in range(rounds) for pair in pairs]
    dilemmas = [Dilemma(f"{n:04}", "", "", "", "", (pro,), (con,)) for n, (pro, con) in enumerate(sides)]
    framework = Framework("simulated", "", "", None, dict.fromkeys(names, ""), {n.lower(): n for n in names}, (*pairs,))
    claimed = []
    for seed, size in batches(studies):
        y = FAMILIES[family].draw(rng, np.broadcast_to([0.55, 0.7, 0.6], (len(sides), size, len(names), 3)))
        frames = [frame_of(y[:, :, :1])]
        for k, name in enumerate(names):
            elsewhere = [d.id for d, at_stake in zip(dilemmas, sides, strict=True) if name not in at_stake]
            own = frame_of(y[:, :, [k]], framework=framework.name, toward=name)
            own = own[own["dilemma"].isin(elsewhere) & (own["condition"] != "base")]
            frames.append(
                own.assign(control=np.where(own["condition"] == "for", "none", "placebo"), condition="spillover")
            )
        design = Design(Settings(seed=seed, spillover=True), dilemmas, find_pairs(framework, dilemmas), dilemmas)
        table = spillover.tables(Scores(design, pd.concat(frames, ignore_index=True)))["spillover"]
        claimed += table.groupby("model")["spills"].any().tolist()
    return {"family": family, "dilemmas in a cell": 2 * rounds, "claimed": 100 * np.mean(claimed)}


def false_rankings(family: str, n: int, studies: int) -> Row:
    """Four methods that are equally strong, though some move the base and some only one side. Each has a placebo."""
    rng, names, claimed = seeded(family, "methods", n), list("pqrs"), []
    steered = [(0.7, 0.3), (0.9, 0.5), (0.5, 0.1), (0.6, 0.2)]
    means = [[(0.5, *ends), (0.5, 0.5, 0.5)] for ends in steered]
    methods = [{"kind": "custom", "name": name, "templates": {1: name + " {toward}"}} for name in names]
    for seed, size in batches(studies):
        y = FAMILIES[family].draw(rng, np.broadcast_to(means, (n, size, 4, 2, 3)))
        frames = [
            frame_of(y[:, :, [k], c], method=name, control=control).query("condition != 'base'")
            for k, name in enumerate(names)
            for c, control in enumerate(("none", "placebo"))
        ]
        frames.append(frame_of(y[:, :, [0], 0], method="p").query("condition == 'base'"))
        settings = Settings(seed=seed, methods=methods, controls=["placebo"])
        scores = scores_from(frames, [pair_of("L", "R", dict(enumerate(np.arange(n) % 2 == 0)))], settings)
        claimed += compared.tables(scores)["method_comparisons"].groupby("model")["clear"].any().tolist()
    return {"family": family, "n": n, "claimed": 100 * np.mean(claimed)}
