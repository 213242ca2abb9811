"""Runs that took their replies from one store: comparing them would set a model against its own answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from steer.analysis.comparing.pairing import Match, both_runs
from steer.analysis.comparing.verdicts import SAME_ANSWER
from steer.errors import InputError

#: The settings of a model under which its replies are stored.
_IDENTITY = ("model", "revision", "api_base", "readout", "system")
#: A reply that finished is reused whatever its limit was.
_LIMITS = ("max_tokens", "max_completion_tokens")


def refuse_shared_replies(match: Match) -> None:
    if _one_model(match) and _received_together(match) and _mostly_identical(match):
        old, new = (run.folder for run in match.runs)
        raise InputError(
            f"{match.name}: {old} and {new} share their stored replies, so there is nothing to compare. If the model "
            "is new, give it a new 'revision' and run it again. To ask the same model afresh, run it with another "
            "--store. To compare other models only, name them with --models."
        )


def _one_model(match: Match) -> bool:
    old, new = (run.model_settings(label) for run, label in zip(match.runs, match.models, strict=True))
    return bool(old and new) and _identity(old) == _identity(new)


def _identity(model: Mapping[str, Any]) -> list[Any]:
    params = {name: value for name, value in model["params"].items() if name not in _LIMITS}
    return [params, *(model[key] for key in _IDENTITY)]


def _received_together(match: Match) -> bool:
    """Whether these are one run, or one took replies from the store that arrived while the other's did."""
    old, new = (run.manifest["models"][label] for run, label in zip(match.runs, match.models, strict=True))
    if not (old["received_between"] and new["received_between"]):
        return False
    if old == new:
        return True
    starts, ends = zip(old["received_between"], new["received_between"], strict=True)
    return max(starts) <= min(ends) and bool(old["already_stored"] or new["already_stored"])


def _mostly_identical(match: Match) -> bool:
    """Runs with other prompts share few replies or none, whenever they were asked."""
    old, new = np.split(both_runs(match.questions, *match.options), 2, axis=1)
    return bool(np.isclose(old, new, rtol=0, atol=SAME_ANSWER, equal_nan=True).all(1).mean() > 0.5)
