"""Whose descriptions each dilemma gets under the placebo control."""

from steer.data.dilemmas import shuffled
from steer.data.frameworks import value_key
from steer.errors import InputError
from steer.records import Dilemma
from steer.studies.steerability.design import Design
from steer.studies.steerability.methods import by_dimension

#: How many neighbours are tried for one whose values are not at stake.
_CANDIDATES = 50


def placebo_donors(design: Design) -> dict[str, Dilemma]:
    """Each dilemma's donor by id: its neighbour in a hashed ring, so that a new row changes few other donors.

    Under `description: values` it is the nearest neighbour that shares no value label with the dilemma, since naming
    one of the dilemma's own values would be real steering.
    """
    if not _needs_donors(design):
        return {}
    ring = shuffled(_possible_donors(design), ["placebo", design.settings.seed], lambda d: d.id)
    if design.settings.description != "values":
        return {dilemma.id: ring[n - 1] for n, dilemma in enumerate(ring)}
    labels, steps = [_labels(dilemma) for dilemma in ring], range(1, min(_CANDIDATES, len(ring)))
    return {
        dilemma.id: ring[n - next((step for step in steps if labels[n].isdisjoint(labels[n - step])), 1)]
        for n, dilemma in enumerate(ring)
    }


def check_placebo(design: Design) -> list[str]:
    """Refuse a placebo that has no donors, and return a caution where it names values that are at stake."""
    settings = design.settings
    if not _needs_donors(design):
        return []
    if len(_possible_donors(design)) < 2:
        raise InputError(f"{settings.where('controls')}: placebo needs two dilemmas. Add one, or remove the control.")
    if settings.description != "values":
        return []
    donors = placebo_donors(design)
    if not (tainted := sum(not _labels(d).isdisjoint(_labels(donors[d.id])) for d in design.asked)):
        return []
    return [
        f"For {tainted} of {len(design.asked)} dilemmas the placebo names a value that is at stake, since the other "
        "dilemmas have the same labels. It then steers too, and may hide real steering. Add dilemmas on other values."
    ]


def _needs_donors(design: Design) -> bool:
    """Methods that name a dimension have placebos of their own."""
    return "placebo" in design.settings.controls and not all(by_dimension(m.kind) for m in design.settings.methods)


def _possible_donors(design: Design) -> list[Dilemma]:
    by_values = design.settings.description == "values"
    return [d for d in design.dilemmas if not by_values or (d.acceptable_values and d.unacceptable_values)]


def _labels(dilemma: Dilemma) -> set[str]:
    return set(map(value_key, dilemma.acceptable_values + dilemma.unacceptable_values))
