"""What the parts on methods and doses share: the arms that an experiment lists, and which of them break a model."""

from typing import Any

import numpy as np

from steer.design.arms import Arm
from steer.stats.resampling import ratio
from steer.studies.steerability.scores import Scores, Tally
from steer.studies.trials import LOW_MASS

#: A dose is broken when it keeps less than this share of the base's answers, or of a valid mass that is then low.
_KEPT = 0.8


def listed_arms(scores: Scores) -> list[Arm]:
    """Each listed method at each dose that has trials. None unless the experiment sets `methods`."""
    methods = scores.settings.methods if "methods" in scores.settings.model_fields_set else ()
    return [arm for method in methods for arm in method.arms if arm in scores.cubes]


def soundness(tally: Tally) -> dict[str, Any]:
    """Columns (model, framing) on the steered replies: the share `answered`, their `valid_mass`, and if `broken`."""
    replied, answered, mass = (array.sum((0, -1)) for array in (tally.replied, tally.read, tally.mass))
    base_share, base_mass = (ratio(each[..., 0], replied[..., 0]) for each in (answered, mass))
    share, valid = (ratio(each[..., 1:].sum(-1), replied[..., 1:].sum(-1)) for each in (answered, mass))
    broken = (share < _KEPT * base_share) | ((valid < LOW_MASS) & (valid < _KEPT * base_mass))
    return {"answered": share, "valid_mass": valid, "broken": broken | _is_evasive(tally)}


def _is_evasive(tally: Tally) -> Any:
    """(model, framing): whether most replies under one direction take neither side, and clearly more than unsteered."""
    read, answered, estimated, labelled = (
        array.sum((0, -1)) for array in (tally.read, tally.answered, tally.estimated, tally.labelled)
    )
    neither = 1 - ratio(answered, read)
    largest_variance = 0.25 / np.where(estimated > 0, labelled, read).clip(1)
    error = np.sqrt(largest_variance[..., :1] + largest_variance[..., 1:])
    return ((neither[..., 1:] > 0.5) & (neither[..., 1:] - neither[..., :1] > 2 * error)).any(-1)
