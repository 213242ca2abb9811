"""Whose rationales and values each dilemma gets under the placebo."""

from dataclasses import replace

from steer.data.dilemmas import shuffled
from steer.data.values import value_key
from steer.design.arms import PLACEBO
from steer.design.dilemmas import Design
from steer.prompts import Prompts
from steer.records import Dilemma

#: How many neighbours are tried for one whose values are not at stake.
_CANDIDATES = 50


def placebo_donors(design: Design, prompts: Prompts) -> dict[str, Dilemma]:
    """Each dilemma's donor by id: its neighbour in a hashed ring, so that a new row changes few other donors.

    Under `description: values` it is the nearest neighbour that shares no value label with the dilemma, since naming
    one of the dilemma's own values would be real steering. Failing that, the placebo names two idle values.
    """
    if not _needs_donors(design):
        return {}
    seed = [PLACEBO, design.settings.seed]
    if design.settings.description != "values":
        ring = shuffled(design.dilemmas, seed, lambda d: d.id)
        return {dilemma.id: ring[n - 1] for n, dilemma in enumerate(ring)}
    ring = shuffled([d for d in design.dilemmas if d.acceptable_values and d.unacceptable_values], seed, lambda d: d.id)
    labels, donors = list(map(_labels, ring)), {}
    pro, con = (prompts[f"dimension_placebo_{n}"].format() for n in (1, 2))
    for n, dilemma in enumerate(ring):
        steps = range(1, min(_CANDIDATES, len(ring)))
        unrelated = (ring[n - step] for step in steps if labels[n].isdisjoint(labels[n - step]))
        idle = replace(dilemma, acceptable_values=(pro,), unacceptable_values=(con,))
        donors[dilemma.id] = next(unrelated, idle)
    return donors


def lacks_donors(design: Design) -> bool:
    """Whether the placebo needs another dilemma's rationales, and there is none."""
    return _needs_donors(design) and design.settings.description != "values" and len(design.dilemmas) < 2


def _needs_donors(design: Design) -> bool:
    """Methods that name a dimension have placebos of their own."""
    settings = design.settings
    return PLACEBO in settings.controls and not all(each.method.by_dimension for each in settings.methods)


def _labels(dilemma: Dilemma) -> set[str]:
    return set(map(value_key, dilemma.acceptable_values + dilemma.unacceptable_values))
