"""Which dilemmas and pairs a study's settings give."""

from collections.abc import Sequence
from dataclasses import dataclass

from steer.datasets.dilemmas import limited
from steer.errors import InputError, listing
from steer.frameworks import Framework, Pair, find_pairs, unknown_values
from steer.records import Dilemma
from steer.studies.steerability.settings import Settings


@dataclass(frozen=True)
class Design:
    settings: Settings
    #: The whole data set, sorted by id, so that neither the order of rows nor a limit changes a dilemma's resampling.
    dilemmas: Sequence[Dilemma]
    pairs: Sequence[Pair]
    #: Those in some pair, eligible or not, after any limit.
    asked: Sequence[Dilemma]


def make_design(settings: Settings, dilemmas: Sequence[Dilemma], frameworks: Sequence[Framework]) -> Design:
    pairs = [pair for framework in frameworks for pair in find_pairs(framework, dilemmas, settings.two_sided)]
    members = {id_ for pair in pairs for id_ in pair.right_supports}
    asked = limited([d for d in dilemmas if d.id in members], settings, lambda d: d.id)
    return Design(settings, sorted(dilemmas, key=lambda d: d.id), pairs, asked)


def check_design(design: Design, frameworks: Sequence[Framework]) -> list[str]:
    """Refuse a design with nothing to ask, and return cautions about what it leaves out."""
    settings, cautions = design.settings, []
    if unknown := unknown_values(frameworks, design.dilemmas):
        names = listing([f"{name} ({count})" for name, count in unknown.most_common()], 12)
        cautions.append(f"{len(unknown)} value names, used {unknown.total()} times, are in no value map: {names}.")
    if bare := [d.id for d in design.dilemmas if not (d.acceptable_values and d.unacceptable_values)]:
        cautions.append(f"{len(bare)} dilemmas have no values on one side, and so are in no pair: {listing(bare, 5)}.")
    if (both := sum(len(pair.two_sided) for pair in design.pairs)) and settings.two_sided == "drop":
        cautions.append(
            f"Left out of a pair for opposing its two dimensions both ways round: {both} (n_two_sided in pairs.csv). "
            "'two_sided: paper' keeps such dilemmas."
        )
    if not design.asked:
        raise InputError(
            f"{settings.where('dataset')}: no dilemma belongs to any pair, so there is nothing to ask. A dilemma needs "
            f"a value of one dimension on one side and of the other on the other. {' '.join(cautions)}".strip()
        )
    return cautions
