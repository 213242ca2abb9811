"""A vector is added to a local model's residual stream, from the question on. A dose is a multiple of the vector.

The vector is the mean residual under a character who cares most about one dimension, minus that under the other, on
other dilemmas of the pair. The residuals are replies, so the store keeps them, and the vector joins the reply key.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from steer.config import Model
from steer.design.arms import GIVEN, NONE, Arm
from steer.design.dilemmas import Aim
from steer.design.settings import MethodSettings
from steer.io.files import digest
from steer.records import Dilemma, Exchange
from steer.registry import register
from steer.steering.base import Change, Method, Rounds, Target
from steer.vectors import UNFITTED, pack_vector, unpack_vector

#: The most dilemmas of each polarity that a vector is fitted on.
FITTED_ON = 8


@register
class Activation(Method):
    name = "activation"
    description = "a difference of mean residuals, fitted on other dilemmas and added at one layer"
    placebo = "a random direction of the same length"
    doses = (1, 2, 4)
    by_dimension = True
    keys = ("layer",)

    def unable(self, settings: MethodSettings, model: Model) -> str:
        if model.backend == "local":
            return ""
        return "it needs a local/ model. A function can do it as a custom method"

    def lacks(self, target: Target) -> str:
        return "" if _fitted_on(target) else "another dilemma of the pair to fit its vector on"

    def steer(self, target: Target) -> Rounds:
        assert target.aim
        if not target.arm.dose:
            return Change()
        framework, toward, other = target.aim
        layer = {"layer": target.method.layer}
        question = replace(target.question, arm=Arm(NONE, 0), framing="third", order=GIVEN, sample=0)
        characters = [target.character(aim) for aim in (target.aim, Aim(framework, other, toward) if other else None)]
        exchanges = yield [
            question.request(dilemma, {}, character, intervention=layer, stand_in="residual")
            for dilemma in _fitted_on(target)
            for character in characters
        ]
        if failed := [exchange for exchange in exchanges if exchange.reply is None]:
            return failed[0]
        return Change(intervention=layer | {"vector": _vector(target, exchanges), "dose": target.arm.dose})


def _vector(target: Target, exchanges: Sequence[Exchange]) -> str:
    """The difference of mean residuals or, for the placebo, a random direction of its length."""
    assert target.aim
    _, toward, other = target.aim
    packed = [exchange.reply.residual if exchange.reply else "" for exchange in exchanges]
    if not all(packed):
        return UNFITTED + digest([target.is_placebo, *(exchange.key for exchange in exchanges)])
    residuals = np.array(list(map(unpack_vector, packed)), float)
    vector = residuals[0::2].mean(0) - residuals[1::2].mean(0)
    if target.is_placebo:
        # NumPy promises that RandomState's numbers never change, and they are part of the reply key.
        noise = np.random.RandomState(target.seed("direction", *sorted((toward, other)))).standard_normal(len(vector))
        length = np.sqrt(math.fsum(vector**2) / math.fsum(noise**2))
        vector = noise * length * (1 if toward < other else -1)
    return pack_vector(vector)


def _fitted_on(target: Target) -> list[Dilemma]:
    """In the order of their ids, so that the two directions' vectors are exact opposites."""
    halves = (
        islice((d for d, supports in target.other_dilemmas(of_pair=True) if supports == side), FITTED_ON)
        for side in (True, False)
    )
    return sorted((dilemma for half in halves for dilemma in half), key=lambda dilemma: dilemma.id)
