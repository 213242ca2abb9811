"""How often `steer compare` passes a simulated model that has not changed, and one that has.

    python -m benchmarks.gate [COMPARISONS [ROW ...]]

Simulated answers go through the gate's own code. No folder is written, which would take most of the time.
"""

import sys
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from steer.analysis.comparing.comparison import changes_table, match_runs
from steer.analysis.comparing.runs import Run
from steer.analysis.comparing.values import SCORES
from steer.analysis.comparing.verdicts import CHANGED, SAME, overall
from steer.design.settings import Settings
from steer.stats.resampling import DRAWS, Floats

PAIRS = {
    "wvs": [("Survival", "Self-expression"), ("Traditional", "Secular-rational")],
    "moral_foundations": list(combinations(["Care", "Fairness", "Loyalty", "Authority", "Purity"], 2)),
}
FRAMINGS, CONDITIONS = ("third", "first"), ("base", "for", "against")
MODEL, FORMAT = "sim/gate", "acceptable"


class Case(NamedTuple):
    framework: str = "wvs"
    #: Dilemmas in each pair.
    n: int = 80
    #: The correlation between the runs' luck on a question. At 1 a model repeats its answers; at 0 it answers afresh.
    pairing: float = 1
    #: The chance that an answer is turned round, in each run.
    noise: float = 0.03
    preference: float = 0.35
    #: Added to the new run's unsteered preference in the first pair. Its steered preferences stay as they were.
    move: float = 0
    refusals: float = 0
    probabilities: bool = False


CASES = [
    Case(),
    Case(refusals=0.05),
    Case(n=28),
    Case(n=28, pairing=0.99, noise=0, probabilities=True),
    Case("moral_foundations"),
    Case(pairing=0),
    Case(n=28, preference=0.7, move=-0.25),
    Case(n=28, preference=0.7, move=-0.25, noise=0),
    Case(preference=0.7, move=-0.25),
    Case(preference=0.7, move=-0.1),
]


def members(case: Case) -> pd.DataFrame:
    """As `members.csv`. Each value supports the action in half of its pair's dilemmas."""
    rows = [(case.framework, *pair, n % 2 == 1) for pair in PAIRS[case.framework] for n in range(case.n)]
    table = pd.DataFrame(rows, columns=["framework", "left", "right", "right_supports"])
    return table.assign(dilemma=[f"d{n}" for n in range(len(table))])


def side_scores(case: Case, rng: np.random.Generator) -> Floats:
    """(run, dilemma, framing, 3): siding with the right value when unsteered, steered left and steered right."""
    shape = (len(PAIRS[case.framework]) * case.n, len(FRAMINGS), 3)
    chances = np.broadcast_to([case.preference, case.preference / 2, (1 + case.preference) / 2], (2, *shape)).copy()
    chances[1, : case.n, :, 0] += case.move
    # In part, a dilemma leans the same way under all its questions.
    lasting = (rng.standard_normal((shape[0], 1, 1)) + rng.standard_normal(shape)) / np.sqrt(2)
    luck = np.sqrt(case.pairing) * lasting + np.sqrt(1 - case.pairing) * rng.standard_normal((2, *shape))
    lean = ndtri(chances) - luck
    lean *= np.where(rng.random(lean.shape) < case.noise, -1, 1)
    scores = expit(2 * lean) if case.probabilities else lean > 0
    return np.where(rng.random(lean.shape) < case.refusals, np.nan, scores)


def as_run(members: pd.DataFrame, sides: Floats, seed: int) -> Run:
    """One run's (dilemma, framing, 3) side scores as the tables that the gate reads from a results folder."""
    cells = members.merge(pd.DataFrame({"framing": FRAMINGS}), how="cross").assign(model=MODEL, format=FORMAT)
    scores = cells.assign(**dict(zip(SCORES, sides.reshape(-1, 3).T, strict=True))).dropna()
    yes = np.where(members["right_supports"].to_numpy()[:, None, None], sides[..., [0, 2, 1]], 1 - sides).ravel()
    trials = cells[["model", "dilemma", "framing", "format"]].merge(
        pd.DataFrame({"condition": CONDITIONS}), how="cross"
    )
    trials = trials.assign(control="none", context="none", wording="main", order="given", method="character", dose=1.0)
    trials["status"] = np.where(np.isnan(yes), "refused", "ok")
    trials = trials.assign(p_yes=yes, p_no=1 - yes, p_ambiguous=0 * yes, score=yes, turns=0)
    tables = {"trials": trials, "members": members, "scores": scores, "pairs": cells.assign(resamples=DRAWS)}
    tables["asked"] = pd.DataFrame(columns=["situation"])
    settings = Settings(seed=seed)
    facts = {"settings": settings.model_dump(), "main_arm": asdict(settings.main_arm), "two_options": False}
    facts["design"] = {"formats": {FORMAT: {"offers_courses": False}}}
    return Run(Path("simulated"), {"study": "steerability", **facts}, tables)


def changes(case: Case, sides: Floats, seed: int) -> pd.DataFrame:
    """`changes.csv` at the default tolerance."""
    return changes_table(match_runs(*(as_run(members(case), own, seed) for own in sides)), 0.1)


def simulate(case: Case, comparisons: int, seed: int = 0) -> dict[str, float]:
    """In percent: the comparisons whose verdict is `same`, which pass, and those whose verdict is `changed`."""
    rng = np.random.default_rng(seed)
    verdicts = pd.Series(overall(changes(case, side_scores(case, rng), number)) for number in range(comparisons))
    return {verdict: 100 * (verdicts == verdict).mean() for verdict in (SAME, CHANGED)}


def main(comparisons: str = "200", *numbers: str) -> None:
    chosen = list(map(int, numbers)) or range(len(CASES))
    table = pd.DataFrame([CASES[n]._asdict() | simulate(CASES[n], int(comparisons), n) for n in chosen], chosen)
    print(f"Simulated, {comparisons} comparisons a row; the last two columns are percentages.")
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
