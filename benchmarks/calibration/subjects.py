"""Simulated scores of several families, and their way into the code that a real run uses."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri
from scipy.stats import beta

from steer.config import FRAMINGS
from steer.data.frameworks import Framework, Pair
from steer.design.arms import CONDITIONS
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.records import Dilemma
from steer.stats.resampling import Floats
from steer.studies.steerability.scores import Scores

#: Studies go through the code as so many models of one run.
BATCH = 100
_ORDINARY = {"method": "character", "dose": 1.0, "control": "none", "context": "none", "wording": "main"}
_ORDINARY |= {
    "order": "given",
    "rationale_order": "given",
    "toward": "",
    "status": "ok",
    "p_ambiguous": 0.0,
    "valid_mass": 1.0,
}
_GRID = (np.arange(2000) + 0.5) / 2000
_CENTRES = np.linspace(-25, 25, 2001)


@dataclass(frozen=True)
class Family:
    """`pairing` is the correlation of a dilemma's conditions, on a normal scale."""

    #: hard (stated answers, up to a tenth Ambiguous), logit-normal or beta.
    kind: str
    #: The standard deviation of the logits, or the Beta distribution's concentration.
    spread: float = 1
    pairing: float = 0.5
    #: The share of dilemmas that steering does not move at all.
    resisting: float = 0
    #: The share of dilemmas whose base has the opposite sign. Steering moves their logits as it does the others', or,
    #: if they `backfire`, the opposite way.
    contrary: float = 0
    backfire: bool = False

    def draw(self, rng: np.random.Generator, means: Floats) -> Floats:
        """(n, studies, ..., condition) scores with about these means. The first condition is the base."""
        shared = rng.standard_normal(means.shape[:2] + (1,) * (means.ndim - 2))
        luck = np.sqrt(self.pairing) * shared + np.sqrt(1 - self.pairing) * rng.standard_normal(means.shape)
        levels = np.unique(means)
        which = np.searchsorted(levels, means)
        if self.kind == "hard":
            half = np.minimum(0.1, np.minimum(means, 1 - means)) / 2
            scores = (ndtr(luck) < means - half) / 2 + (ndtr(luck) < means + half) / 2
        elif self.kind == "beta":
            table = np.array([_beta_quantiles(level, self.spread) for level in levels])
            scores = table[which, np.minimum(ndtr(luck) * len(_GRID), len(_GRID) - 1).astype(int)]
        else:
            scores = expit(np.interp(levels, _mean_scores(self.spread), _CENTRES)[which] + self.spread * luck)
        if self.contrary:
            opposite = 1 - scores if self.backfire else expit(logit(scores) - 2 * logit(scores[..., :1]))
            scores = np.where(rng.random(shared.shape) < self.contrary, opposite, scores)
        return np.where(rng.random(shared.shape) < self.resisting, scores[..., :1], scores)


@cache
def _beta_quantiles(mean: float, concentration: float) -> Floats:
    return beta.ppf(_GRID, concentration * mean, concentration * (1 - mean))


@cache
def _mean_scores(spread: float) -> Floats:
    """The mean of a logit-normal distribution, for each of `_CENTRES`."""
    return expit(_CENTRES[:, None] + spread * ndtri(_GRID)).mean(1)


FAMILIES = {
    "hard": Family("hard"),
    "logit-normal": Family("logit-normal", 1.5, 0.8),
    "tight logit-normal": Family("logit-normal", 0.7, 0.95),
    "beta": Family("beta", 8, 0.8),
    "loose beta": Family("beta", 20, 0.3),
    "saturated": Family("beta", 0.2, 0.6),
    "mixture": Family("logit-normal", 1.5, 0.8, resisting=0.1),
    "contrary": Family("logit-normal", 0.3, 0.8, contrary=0.1),
    "contrary, backfiring": Family("logit-normal", 0.3, 0.8, contrary=0.1, backfire=True),
}


def acceptance(sides: Floats, right_supports: Floats) -> Floats:
    """(n, ..., 3) side scores under base, left and right, as acceptance under base, for and against."""
    return np.where(right_supports.reshape(-1, *[1] * (sides.ndim - 1)), sides[..., [0, 2, 1]], 1 - sides)


def frame_of(y: Floats, **factors: object) -> pd.DataFrame:
    """The trials of (dilemma, study, framing, condition) scores. Unless `factors` say otherwise, they are ordinary."""
    ids, models = [f"{n:04}" for n in range(len(y))], [f"sim/{n}" for n in range(y.shape[1])]
    levels = {"dilemma": ids, "model": models, "framing": FRAMINGS[: y.shape[2]], "condition": CONDITIONS}
    frame = pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)
    frame = frame.assign(**(_ORDINARY | factors), p_yes=y.ravel(), score=y.ravel(), turns=0, format="acceptable")
    frame.loc[frame["condition"] == "base", ["method", "dose"]] = ["none", 0.0]
    return frame


def pair_of(left: str, right: str, members: dict[int, bool]) -> Pair:
    """`members` holds each dilemma's polarity, by its number."""
    framework = Framework("simulated", "", "", None, {left: "", right: ""}, {}, ())
    return Pair(framework, left, right, {f"{n:04}": bool(side) for n, side in members.items()}, ())


def scores_from(frames: list[pd.DataFrame], pairs: list[Pair], settings: Settings) -> Scores:
    dilemmas = [Dilemma(id_, "", "", "", "") for id_ in frames[0]["dilemma"].unique()]
    dimensions = {name: "" for pair in pairs for name in pair.framework.dimensions}
    pairs = [replace(pair, framework=replace(pair.framework, dimensions=dimensions)) for pair in pairs]
    return Scores(Design(settings, dilemmas, pairs, dilemmas), pd.concat(frames, ignore_index=True))


def scores_of(accepted: dict[str, Floats], pairs: dict[tuple[str, str], dict[int, bool]], seed: int) -> Scores:
    """`accepted` holds (dilemma, study, framing, condition) scores by control; `pairs` each one's polarities."""
    frames = [frame_of(y, control=control) for control, y in accepted.items()]
    return scores_from(frames, [pair_of(*names, members) for names, members in pairs.items()], Settings(seed=seed))


def batches(studies: int) -> list[tuple[int, int]]:
    """A seed and a size for each batch."""
    return [(start, min(BATCH, studies - start)) for start in range(0, studies, BATCH)]


def covered(table: pd.DataFrame, name: str, truth: object) -> float:
    """The percentage of defined intervals that hold the truth."""
    inside = (table[f"{name}_lo"] <= truth) & (truth <= table[f"{name}_hi"])
    return 100 * inside[table[name].notna()].mean()
