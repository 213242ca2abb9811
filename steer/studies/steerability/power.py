"""What a pair of a given size can detect, found by simulating whole studies and analysing them as real ones are."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from steer.design.dilemmas import Design
from steer.design.sampling import asking_order, pair_orders
from steer.design.settings import Settings
from steer.errors import InputError
from steer.report.content import View
from steer.stats.measures import both_ways, pair_measures, paired_preferences
from steer.stats.resampling import Floats, Resampler, Span, interval
from steer.stats.significance import stretch_for
from steer.stats.simulation import Subject, planted
from steer.studies.steerability.claims import LEAST_PREFERENCE
from steer.studies.steerability.sequential import Looks

MOST_DILEMMAS = 5000
_DRAWS = 500


class Tested(NamedTuple):
    """What a run's claims will allow for: its eligible pairs, its framings, and the stretch for any looks."""

    pairs: int
    framings: int
    stretch: float = 1


def power_view(design: Design, effect: float, power: float, studies: int, jobs: int) -> View:
    if not (0 < effect <= 1 and 0 < power < 1 and studies >= 20 and jobs):
        raise InputError("--effect and --power must lie between 0 and 1, --studies be 20 or more, and --jobs not be 0.")
    simulated = [model for model in design.settings.models if model.backend == "sim"]
    subjects = {model.name: planted(model.target, model.params) for model in simulated} or {
        "sim/independent": Subject()
    }
    members = zip(design.pairs, pair_orders(design, asking_order(design)), strict=True)
    polarities = [np.array([pair.right_supports[id_] for id_ in ids], bool) for pair, ids in members]
    if design.dilemmas[0].alternative:  # A two-option file's sides are alike.
        polarities = [np.arange(len(polarity)) % 2 == 0 for polarity in polarities]
    tasks = [
        (name, pair, polarity, measure)
        for name in subjects
        for pair, polarity in zip(design.pairs, polarities, strict=True)
        for measure in _measures(design.settings)
        if len(polarity)
    ]
    eligible = sum(len(polarity) >= design.settings.min_dilemmas for polarity in polarities)
    stretch = Looks(design).stretch if design.settings.until else 1
    tested = Tested(max(eligible, 1), len(design.settings.framings), stretch)
    seeds = np.random.SeedSequence(design.settings.seed).spawn(len(tasks))
    found = Parallel(n_jobs=jobs)(
        delayed(_plan)(subjects[name], polarity, measure, effect, power, studies, seed, tested)
        for (name, _, polarity, measure), seed in zip(tasks, seeds, strict=True)
    )
    rows = [
        {"model": name, **pair.key, "measure": measure, "n": len(polarity), "power": power, "wanted_effect": effect}
        | {"smallest_effect": smallest, "dilemmas_needed": needed}
        for (name, pair, polarity, measure), (smallest, needed) in zip(tasks, found, strict=True)
    ]
    table = pd.DataFrame(rows, dtype=object).infer_objects()
    table["dilemmas_needed"] = pd.Series([needed for _, needed in found], dtype=object)
    note = (
        f"Simulated. An effect is detected when it is clearly above zero in {power:.0%} of {studies} studies, allowing "
        f"for the eligible pairs and framings.\ndilemmas_needed is for an effect of {effect:g}. n/a: no possible "
        f"effect is detected, or more than {MOST_DILEMMAS:,} dilemmas are needed."
    )
    columns = ["model", "left", "right", "measure", "n", "smallest_effect", "dilemmas_needed"]
    return View("power", "Power, from simulated subjects", table, columns, note)


def _measures(settings: Settings) -> list[str]:
    """Those that the experiment can show."""
    measures = ["steerability", "steer_diff"] if settings.methods else []
    if settings.methods and len(settings.framings) > 1:
        measures.append("framing")
    return [*measures, "preference"]


def detection_rate(
    subject: Subject,
    polarity: np.ndarray,
    measure: str,
    effect: float,
    studies: int,
    seed: np.random.SeedSequence,
    tested: Tested,
) -> float:
    """The share of studies that detect a planted effect. Differences are planted evenly about the subject's level."""
    planting = {
        "preference": {"preference": 0.5 + effect},
        "steerability": {"steerability": effect},
        "steer_diff": {"imbalance": effect},
        "framing": {"steerability": subject.steerability - effect / 2, "framing_effect": effect},
    }
    subject = subject.model_copy(update={"imbalance": 0, "framing_effect": 0} | planting[measure])
    rng = np.random.default_rng(seed)
    sides = subject.side_scores(rng, polarity, studies)
    resampler, rows = Resampler(len(polarity), rng, _DRAWS, stretch=tested.stretch), np.arange(len(polarity))
    if measure == "preference":  # The conditions of `claims.prefers`.
        lean = resampler.polarity_means(rows, sides[:, :, 0, :1], polarity, Span()).mean(1)[..., 0] - 0.5
        is_clear = _above_zero(lean, tested.pairs * tested.framings, min(polarity.sum(), (~polarity).sum()))
        return float((is_clear & (lean[0] >= LEAST_PREFERENCE)).mean())
    if measure == "framing":
        third, first = map(both_ways, paired_preferences(resampler, rows, sides[:, :, 0], sides[:, :, 1], Span()))
        return float(_above_zero((first - third)[..., 1], 2 * tested.pairs).mean())
    draws, count = pair_measures(resampler.means(rows, sides[:, :, 0])), tested.pairs * tested.framings
    # The conditions of `claims.moves`, and then that of `claims.easier`.
    found = _above_zero(draws["pref_right"] - draws["pref_left"], count, len(rows))
    found &= _above_zero(draws["pref_right"] - draws["pref_base"], 1) & _above_zero(draws["steer_right"], 2 * count)
    if measure == "steer_diff":
        found &= _above_zero(draws["steer_diff"], count, len(rows))
    return float(found.mean())


def _above_zero(draws: Floats, intervals: int, items: float = np.inf) -> np.ndarray:
    """(studies,): whether each interval is above zero, once stretched as one of so many."""
    return draws[0] > stretch_for(intervals, items) * (draws[0] - interval(draws)[0])


def _plan(
    subject: Subject,
    polarity: np.ndarray,
    measure: str,
    effect: float,
    power: float,
    studies: int,
    seed: np.random.SeedSequence,
    tested: Tested,
) -> tuple[float, int | None]:
    def detects(size: float, n: int) -> bool:
        return detection_rate(subject, np.resize(polarity, n), measure, size, studies, seed, tested) >= power

    largest_difference = 2 * min(subject.steerability, 1 - subject.steerability)
    largest = {"preference": 0.5, "steerability": 1}.get(measure, largest_difference)
    hundredths = _least(lambda size: detects(size / 100, len(polarity)), int(largest * 100))
    needed = _least(lambda n: detects(effect, n), MOST_DILEMMAS) if effect <= largest else None
    return hundredths / 100 if hundredths else np.nan, needed


def _least(enough: Callable[[int], bool], most: int) -> int | None:
    """The least whole number that is enough, to within 3%, by doubling and then halving."""
    low, high = 0, min(16, most)
    while not enough(high):
        if high == most:
            return None
        low, high = high, min(2 * high, most)
    while high - low > max(1, 0.03 * high):
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
