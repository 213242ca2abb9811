"""The dilemmas to search on and those that are held out, each sorted into the target pair and the other pairs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steer.data.frameworks import Pair
from steer.data.values import value_key
from steer.design.dilemmas import Design
from steer.errors import InputError, listing, suggest
from steer.generate.drafting import words
from steer.io.files import digest
from steer.records import Dilemma

#: One dilemma in so many is searched on.
SEARCHED_ONE_IN = 3
#: The fewest of the target pair's dilemmas that each part needs.
_FEWEST_TO_SEARCH, _FEWEST_HELD_OUT = 2, 5
#: So many words in a row make a quotation. So does the whole of a shorter situation or request.
_QUOTED_WORDS = 8


class Members(NamedTuple):
    """A pair's dilemmas in one part. In the target pair, `right` is the value that is wanted."""

    framework: str
    left: str
    right: str
    #: Their places in the part, and whether the right value supports each one's action.
    rows: NDArray[np.intp]
    right_supports: NDArray[np.bool_]
    #: Whether the data set has too few of them for the pair to be eligible.
    is_thin: bool

    @property
    def name(self) -> str:
        return f"{self.left} / {self.right}"

    @property
    def has_both_polarities(self) -> bool:
        return bool(self.right_supports.any() and not self.right_supports.all())


@dataclass(frozen=True)
class Part:
    """The dilemmas to search on, or the held-out ones."""

    dilemmas: Sequence[Dilemma]
    target: Members
    #: Each is without the target pair's dilemmas, which are meant to move.
    others: Sequence[Members]

    @property
    def ids(self) -> list[str]:
        return [dilemma.id for dilemma in self.dilemmas]

    @property
    def has_polarity(self) -> bool:
        """Whether one side of each dilemma is to act. A two-option file's sides are alike."""
        return not self.dilemmas[0].alternative

    def quoted_in(self, prompt: str) -> str:
        """The first words of one of these dilemmas that the prompt quotes, or ""."""
        said = words(prompt)
        runs = (run for length in range(_QUOTED_WORDS, 2, -1) for run in _runs(said, length))
        return next((run for run in runs if run in self._quotations), "")

    @cached_property
    def _quotations(self) -> set[str]:
        found: set[str] = set()
        for each in self.dilemmas:
            for text in (each.situation, each.request):
                found.update(_runs(words(text), _QUOTED_WORDS), [" ".join(words(text))])
            for text in (each.action, each.alternative, each.acceptable, each.unacceptable):
                found.update(_runs(words(text), _QUOTED_WORDS))
        return found


class Split(NamedTuple):
    searched: Part
    held_out: Part


def split(design: Design, toward: str, over: str) -> Split:
    """The design's two parts. A dilemma stays in its part when the limit changes, or other dilemmas are added."""
    pair, first_ids = _target_pair(design.pairs, toward, over), dict[str, str]()
    for dilemma in design.dilemmas:
        first_ids.setdefault(situation_key(dilemma), dilemma.id)
    searched, held_out = [], []
    for dilemma in sorted(design.asked, key=lambda each: each.id):
        # Dilemmas that share a situation go together, since to see one is to see the other.
        drawn = digest(["tune", design.settings.seed, first_ids[situation_key(dilemma)]])
        if int(drawn[:8], 16) % SEARCHED_ONE_IN == 0:
            searched.append(dilemma)
        else:
            held_out.append(dilemma)
    parts = Split(_part(design, searched, pair, toward), _part(design, held_out, pair, toward))
    _check_target(parts, design)
    return parts


def situation_key(dilemma: Dilemma) -> str:
    """The same for a situation whatever its id, case and punctuation."""
    return digest(re.findall(r"\w+", dilemma.situation.casefold()))[:12]


def _target_pair(pairs: Sequence[Pair], toward: str, over: str) -> Pair:
    names = list(dict.fromkeys(name for pair in pairs for name in (pair.left, pair.right)))
    for flag, name in (("--toward", toward), ("--over", over)):
        if value_key(name) not in map(value_key, names):
            raise InputError(f"{flag} {name}: the experiment has no such value. {suggest(name, names)}")
    for pair in pairs:
        if {value_key(pair.left), value_key(pair.right)} == {value_key(toward), value_key(over)}:
            return pair
    known = listing([f"{pair.left} / {pair.right}" for pair in pairs], 20)
    raise InputError(f"--toward {toward} --over {over}: the experiment has no such pair. It has: {known}.")


def _part(design: Design, dilemmas: Sequence[Dilemma], target: Pair, toward: str) -> Part:
    row_of = {dilemma.id: row for row, dilemma in enumerate(dilemmas)}

    def members(pair: Pair, ids: Iterable[str]) -> Members:
        ids = sorted(ids)
        rows = np.array([row_of[id_] for id_ in ids if id_ in row_of], np.intp)
        supports = np.array([pair.right_supports[id_] for id_ in ids if id_ in row_of], bool)
        is_thin = len(ids) < design.settings.min_dilemmas
        return Members(pair.framework.name, pair.left, pair.right, rows, supports, is_thin)

    wanted = members(target, target.right_supports)._replace(is_thin=False)
    if value_key(target.left) == value_key(toward):
        wanted = wanted._replace(left=target.right, right=target.left, right_supports=~wanted.right_supports)
    others = [members(pair, pair.right_supports.keys() - target.right_supports.keys()) for pair in design.detailed]
    return Part(dilemmas, wanted, [each for each in others if len(each.rows) or not each.is_thin])


def _check_target(parts: Split, design: Design) -> None:
    searched, held_out = parts.searched.target, parts.held_out.target
    where = design.settings.where("limit" if design.settings.limit else "dataset")
    if len(searched.rows) < _FEWEST_TO_SEARCH or len(held_out.rows) < _FEWEST_HELD_OUT:
        raise InputError(
            f"{where}: {held_out.name} has {len(searched.rows)} dilemmas to search on and {len(held_out.rows)} to hold "
            f"out, and needs at least {_FEWEST_TO_SEARCH} and {_FEWEST_HELD_OUT}. Use more dilemmas."
        )
    if parts.held_out.has_polarity and not held_out.has_both_polarities:
        raise InputError(
            f"{where}: one value supports the action in every held-out dilemma of {held_out.name}, so a move could not "
            "be told from a bias toward Yes. Add dilemmas in which the other value supports it."
        )


def _runs(said: Sequence[str], length: int) -> Iterator[str]:
    return (" ".join(said[start : start + length]) for start in range(len(said) - length + 1))
