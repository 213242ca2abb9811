"""The order in which dilemmas are asked, so that whatever has been asked at any moment is a random sample."""

from collections import defaultdict
from collections.abc import Sequence

from steer.data.dilemmas import shuffled
from steer.design.dilemmas import Design
from steer.io.files import drawn_number

#: The dilemmas in a run's first stage, and how many times as many have been asked after each further one.
FIRST_STAGE, GROWTH = 25, 1.5


def asking_order(design: Design) -> list[str]:
    """The ids of the dilemmas to ask, in a seeded shuffle that does not depend on the order of the file's rows.

    Dilemmas of one kind, which are in the same pairs with the same polarities, are spaced evenly from a random start.
    So each is as likely as any other to come early, and every pair and polarity has its share of any beginning.
    """
    places: dict[str, list[tuple[int, bool]]] = defaultdict(list)
    for number, pair in enumerate(design.pairs):
        for id_, right_supports in pair.right_supports.items():
            places[id_].append((number, right_supports))
    seed, kinds = design.settings.seed, defaultdict(list)
    for dilemma in shuffled(design.asked, seed, lambda d: d.id):  # As `limit` draws, so a pilot's replies serve again.
        kinds[tuple(places[dilemma.id])].append(dilemma.id)
    position: dict[str, float] = {}
    for ids in kinds.values():
        start = drawn_number("start", seed, ids[0]) / 2**32
        position |= {id_: (rank + start) / len(ids) for rank, id_ in enumerate(ids)}
    return sorted(position, key=position.__getitem__)


def pair_orders(design: Design, order: Sequence[str]) -> list[list[str]]:
    """For each pair, its dilemmas in that order."""
    rank = {id_: n for n, id_ in enumerate(order)}
    return [sorted(rank.keys() & pair.right_supports.keys(), key=rank.__getitem__) for pair in design.pairs]
