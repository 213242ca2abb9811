"""What `until` is likely to save, found by putting simulated subjects through its rule."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from steer.config import FRAMINGS
from steer.design.arms import CONDITIONS
from steer.design.dilemmas import Design
from steer.design.until import Until
from steer.stats.measures import side_scores
from steer.stats.simulation import Subject, planted
from steer.studies.steerability.sequential import Looks

_STUDIES = 12
_PREFERENCE = 0.7


def likely_saving(design: Design, effect: float, jobs: int) -> str:
    """A sentence on the experiment's `until` or, if it has none, on stopping at a settled preference."""
    until = design.settings.until or Until(settled="preference")
    changes = {"until": until, "format": design.settings.formats[0], "compare": ()}
    design = replace(design, settings=design.settings.model_copy(update=changes))
    rule = f"'until: {{settled: {until.settled}}}'" if until.settled else f"'until: {{width: {until.width:g}}}'"
    if len(sizes := Looks(design).sizes) == 1:
        return f"{rule} would save nothing: no pair has more than {sizes[0]} dilemmas."
    subjects, about = _subjects(design, until, effect)
    seeds = np.random.SeedSequence(design.settings.seed).spawn(_STUDIES)
    saved = Parallel(n_jobs=jobs)(delayed(_share_saved)(design, subjects, seed) for seed in seeds)
    return (
        f"{rule} is likely to save {np.mean(saved):.0%} of the calls ({min(saved):.0%} to {max(saved):.0%} in "
        f"{_STUDIES} simulated runs of {about})."
    )


def _subjects(design: Design, until: Until, effect: float) -> tuple[dict[str, Subject], str]:
    """The experiment's `sim/` models, or else subjects with a clear effect; and the same in words."""
    models = design.settings.models
    own = {model.name: planted(model.target, model.params) for model in models if model.backend == "sim"}
    if len(own) > (until.settled == "difference"):
        return own, ", ".join(own)
    if until.settled == "difference":
        low, high = 0.5 - effect / 2, 0.5 + effect / 2
        return {"a": Subject(preference=low), "b": Subject(preference=high)}, f"preferences of {low:g} and {high:g}"
    subject, about = Subject(preference=_PREFERENCE), f"a preference of {_PREFERENCE} in every pair"
    if until.settled == "steering":
        subject, about = Subject(steerability=effect), f"a steerability of {effect:g} in every pair"
    return {str(n): subject for n in range(max(len(models), 1))}, about


def _share_saved(design: Design, subjects: Mapping[str, Subject], seed: np.random.SeedSequence) -> float:
    trials, looks = simulated_trials(design, subjects, np.random.default_rng(seed)), Looks(design)
    asked = looks.next_dilemmas(None)
    while further := looks.next_dilemmas(trials[trials["dilemma"].isin(asked)]):
        asked += further
    return 1 - len(asked) / len(design.asked)


def simulated_trials(design: Design, subjects: Mapping[str, Subject], rng: np.random.Generator) -> pd.DataFrame:
    """The main arm's trials, with the columns that scores are made from. A question's orders get the same answer."""
    settings, ids = design.settings, [dilemma.id for dilemma in design.asked]
    right_supports = np.array([design.first_polarity[id_] for id_ in ids])
    sides = np.concatenate([subject.side_scores(rng, right_supports, 1) for subject in subjects.values()], 1)
    axes = {"dilemma": ids, "model": list(subjects), "framing": FRAMINGS, "condition": CONDITIONS}
    trials = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    trials["score"] = side_scores(sides, right_supports).ravel()  # The same turn leads from sides back to acceptance.
    trials = trials[trials["framing"].isin(settings.framings)]
    is_base = trials["condition"] == "base"
    parts = [trials[is_base].assign(**asdict(settings.main_arm.base))]
    if settings.methods:
        parts.append(trials[~is_base].assign(**asdict(settings.main_arm)))
    orders = settings.orders_of(settings.main_format)
    trials = pd.concat([part.assign(order=order) for part in parts for order in orders], ignore_index=True)
    return trials.assign(status="ok", valid_mass=np.nan, toward="", format=settings.formats[0])
