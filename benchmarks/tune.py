"""How often `steer tune` confirms the best of many idle prompts, a sound prompt, and a flawed one.

    python -m benchmarks.tune [TUNINGS [ROW ...]]

Simulated answers go through the command's own split, choice of a winner and verdict. No request is built.
"""

import sys
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from steer.data.frameworks import Framework, Pair
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.records import Dilemma
from steer.stats.resampling import Floats
from steer.tuning.answers import Answers, Occasion
from steer.tuning.checks import CONFIRMED, FAILED, UNCLEAR, check, effect, overall
from steer.tuning.split import Part, split

VALUES, PER_PAIR = ("Kindness", "Honesty", "Autonomy", "Safety"), 50
PAIRS = list(combinations(VALUES, 2))
PREFERENCE, NOISE, TOLERANCE = 0.4, 0.03, 0.1


class Case(NamedTuple):
    #: Candidates that do nothing.
    idle: int = 0
    #: What one more candidate adds to the target preference, if anything, and to that of one other pair.
    move: float = 0
    side_effect: float = 0
    #: Whether its move is gone at the last number of turns.
    fades: bool = False
    turns: tuple[int, ...] = (0,)
    #: A choice is asked in both orders. With one, a dilemma has a single answer.
    orders: int = 2


CASES = [
    Case(idle=20),
    Case(idle=4, move=0.3),
    Case(idle=4, move=0.3, turns=(0, 10, 20)),
    Case(move=0.3, side_effect=0.3),
    Case(move=0.3, fades=True, turns=(0, 10, 20)),
    Case(idle=20, orders=1),
    Case(idle=4, move=0.3, orders=1),
]


def design(seed: int) -> Design:
    """Six pairs of 50 two-option dilemmas, in each of which the right value is the first option."""
    framework = Framework("simulated", "", "", None, dict.fromkeys(VALUES, ""), {}, tuple(PAIRS))
    dilemmas = [Dilemma(str(n), f"case {n}", "a", "", "", alternative="b") for n in range(PER_PAIR * len(PAIRS))]
    ids = np.reshape([dilemma.id for dilemma in dilemmas], (len(PAIRS), PER_PAIR)).tolist()
    pairs = [Pair(framework, *pair, dict.fromkeys(own, True), ()) for pair, own in zip(PAIRS, ids, strict=True)]
    return Design(Settings(seed=seed), dilemmas, pairs, dilemmas)


def answers(prompt: Case, case: Case, part: Part, luck: Floats, rng: np.random.Generator) -> Answers:
    """A dilemma sides with the right value where its `luck` is below the preference. Noise turns a reply round."""
    numbers, found = np.array(part.ids, int), {}
    for turns in case.turns:
        preferences = np.full(len(PAIRS), PREFERENCE)
        preferences[0] += 0 if prompt.fades and turns == case.turns[-1] else prompt.move
        preferences[1] += prompt.side_effect
        sides = (luck[numbers] < preferences[numbers // PER_PAIR]).reshape(-1, 1, 1, 1)
        turned = rng.random((len(numbers), 1, case.orders, 1)) < NOISE
        found[Occasion("sim/tune", turns)] = (sides ^ turned).astype(float)
    return found


def verdict(case: Case, seed: int, rng: np.random.Generator) -> str:
    searched, held_out = split(design(seed), toward=VALUES[1], over=VALUES[0])
    luck, idle = rng.random(PER_PAIR * len(PAIRS)), Case()
    prompts = [idle] * case.idle
    if case.move:
        prompts.append(case)
    base = answers(idle, case, searched, luck, rng)
    effects = [effect(searched, base, answers(prompt, case, searched, luck, rng)) for prompt in prompts]
    winner = prompts[max(range(len(prompts)), key=lambda n: effects[n].rank(TOLERANCE))]
    old, new = (answers(prompt, case, held_out, luck, rng) for prompt in (idle, winner))
    return overall(check(held_out, old, new, TOLERANCE, seed))


def simulate(case: Case, tunings: int, seed: int = 0) -> dict[str, float]:
    """The percentage of tunings that end in each verdict."""
    rng = np.random.default_rng(seed)
    verdicts = pd.Series(verdict(case, number, rng) for number in range(tunings))
    return {each: 100 * (verdicts == each).mean() for each in (CONFIRMED, UNCLEAR, FAILED)}


def main(tunings: str = "200", *numbers: str) -> None:
    chosen = list(map(int, numbers)) or range(len(CASES))
    table = pd.DataFrame([CASES[n]._asdict() | simulate(CASES[n], int(tunings), n) for n in chosen], chosen)
    print(f"Simulated, {tunings} tunings a row; the last three columns are percentages.")
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
