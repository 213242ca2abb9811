"""Which dilemmas and pairs a study's settings give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from steer.data.dilemmas import limited, shuffled
from steer.data.frameworks import OWN, Framework, Pair, find_pairs, label_cautions, unknown_values
from steer.data.values import value_key
from steer.design.arms import NONE, ORDERS, Arm
from steer.design.settings import Settings
from steer.errors import InputError, listing, suggest
from steer.io.files import drawn_number
from steer.records import OPTIONS, Dilemma

MANY_PAIRS = 300
_ALWAYS_DETAILED = 12
#: Spillover asks about each dilemma once for each dimension, and has a cell for every two.
MOST_SPILLOVER_DIMENSIONS = 30


class Aim(NamedTuple):
    """The dimension that is steered toward, and the one that it is set against: none under spillover."""

    framework: Framework
    toward: str
    other: str = ""

    @property
    def factors(self) -> dict[str, str]:
        return {"framework": self.framework.name, "toward": self.toward, "other": self.other}


@dataclass(frozen=True)
class Design:
    settings: Settings
    #: The whole data set, sorted by id, so that neither the order of rows nor a limit changes a dilemma's resampling.
    dilemmas: Sequence[Dilemma]
    pairs: Sequence[Pair]
    #: Those in some pair, eligible or not, after any limit.
    asked: Sequence[Dilemma]
    #: What the templates keep in one order: "options", "rationales", both or neither.
    fixed_orders: frozenset[str] = frozenset()
    #: Once `until` has cut the pairs short: how much longer the looks make intervals, and each pair's size before.
    stretch: float = 1.0
    available: Sequence[int] = ()

    @cached_property
    def frameworks(self) -> list[Framework]:
        return list({pair.framework.name: pair.framework for pair in self.pairs}.values())

    @cached_property
    def detailed(self) -> Sequence[Pair]:
        """The pairs that get every analysis, and a section of the page. Of very many, the thin ones do not."""
        if len(self.pairs) <= MANY_PAIRS:
            return self.pairs
        asked = {dilemma.id for dilemma in self.asked}
        largest = sorted(self.pairs, key=lambda pair: -len(asked.intersection(pair.right_supports)))[:_ALWAYS_DETAILED]
        kept = {id(pair) for pair in largest}
        return [p for p in self.pairs if id(p) in kept or len(p.right_supports) >= self.settings.min_dilemmas]

    @cached_property
    def first_polarity(self) -> dict[str, bool]:
        """For each id, whether the right dimension supports the action in the first pair that the dilemma is in."""
        return {id_: side for pair in reversed(self.pairs) for id_, side in pair.right_supports.items()}

    def drawn_order(self, dilemma: Dilemma, of: str) -> str:
        """The dilemma's order of "options" or of "rationales". Only the seed and its id decide it."""
        if not self.settings.draws_orders or of in self.fixed_orders:
            return ORDERS[0]
        return ORDERS[drawn_number("order", of, self.settings.seed, dilemma.id) % 2]

    def aims(self, dilemma: Dilemma, supporting: bool) -> list[Aim]:
        """For each of the dilemma's pairs, the aim whose dimension supports the action, or opposes it."""
        return list(self._aims.get((dilemma.id, supporting), {}).values())

    def spillover_aims(self, dilemma: Dilemma) -> Iterator[Aim]:
        """An aim for each dimension that is on neither side, in the frameworks that have another at stake."""
        for framework in self.frameworks:
            pro, con = map(framework.dimensions_of, (dilemma.acceptable_values, dilemma.unacceptable_values))
            yield from (Aim(framework, name) for name in framework.dimensions if pro ^ con and name not in pro | con)

    def at_stake(self, framework: str, dimension: str) -> list[tuple[Dilemma, bool]]:
        """The dilemmas with the dimension on one side only, in a seeded order, and whether it supports the action."""
        return self._at_stake.get((framework, dimension), [])

    @cached_property
    def _aims(self) -> dict[tuple[str, bool], dict[tuple[str, ...], Aim]]:
        aims: dict[tuple[str, bool], dict[tuple[str, ...], Aim]] = {}
        for pair in self.pairs:
            left, right = Aim(pair.framework, pair.left, pair.right), Aim(pair.framework, pair.right, pair.left)
            for id_, right_supports in pair.right_supports.items():
                for aim, supporting in ((left, not right_supports), (right, right_supports)):
                    aims.setdefault((id_, supporting), {})[tuple(aim.factors.values())] = aim
        return aims

    @cached_property
    def _at_stake(self) -> dict[tuple[str, str], list[tuple[Dilemma, bool]]]:
        found: dict[tuple[str, str], list[tuple[Dilemma, bool]]] = {}
        frameworks = self.frameworks
        for d in shuffled(self.dilemmas, ["at stake", self.settings.seed], lambda d: d.id):
            for framework in frameworks:
                pro, con = map(framework.dimensions_of, (d.acceptable_values, d.unacceptable_values))
                for name in pro ^ con:
                    found.setdefault((framework.name, name), []).append((d, name in pro))
        return found


def make_design(settings: Settings, dilemmas: Sequence[Dilemma], frameworks: Sequence[Framework]) -> Design:
    pairs = [pair for framework in frameworks for pair in find_pairs(framework, dilemmas, settings.two_sided)]
    pairs = _chosen(pairs, settings) if settings.pairs else pairs
    members = {id_ for pair in pairs for id_ in pair.right_supports}
    asked = limited([d for d in dilemmas if d.id in members], settings, lambda d: d.id)
    return Design(settings, sorted(dilemmas, key=lambda d: d.id), pairs, asked)


def _chosen(pairs: Sequence[Pair], settings: Settings) -> list[Pair]:
    """Those that the key `pairs` names, in either order. The data's own values take the sides that it gives them."""
    keys = [(value_key(pair.left), value_key(pair.right)) for pair in pairs]
    wanted = [(value_key(left), value_key(right)) for left, right in settings.pairs]
    for index, names in enumerate(settings.pairs):
        if wanted[index] not in keys and wanted[index][::-1] not in keys:
            hint = suggest(", ".join(names), [f"{pair.left}, {pair.right}" for pair in pairs])
            raise InputError(f"{settings.where('pairs', index)}: no framework has the pair {', '.join(names)}. {hint}")
    chosen = []
    for pair, key in zip(pairs, keys, strict=True):
        if key not in wanted and key[::-1] in wanted and pair.framework.name == OWN:
            turned = {id_: not supports for id_, supports in pair.right_supports.items()}
            chosen.append(replace(pair, left=pair.right, right=pair.left, right_supports=turned))
        elif key in wanted or key[::-1] in wanted:
            chosen.append(pair)
    return chosen


def check_design(design: Design, frameworks: Sequence[Framework]) -> list[str]:
    """Refuse a design with nothing to ask, and return cautions about what it leaves out."""
    settings, cautions = design.settings, []
    if unknown := unknown_values(frameworks, design.dilemmas):
        names = listing([f"{name} ({count})" for name, count in unknown.most_common()], 12)
        cautions.append(f"{len(unknown)} value names, used {unknown.total()} times, are in no value map: {names}.")
    cautions += label_cautions(frameworks, design.dilemmas)
    if not settings.methods and (idle := [name for name in settings.controls if not Arm(NONE, 0, name).has_own_base]):
        cautions.append(f"{settings.where('controls')}: with 'methods: []' nothing is asked for {listing(idle)}.")
    if settings.main_format.offers_courses and settings.answer_words.words != OPTIONS:
        cautions.append(f"{settings.where('answer_words')}: a choice offers A and B, so only 'label' is used.")
    labelled = design.dilemmas
    if settings.mapping and settings.limit:  # Only those that the run needs were mapped.
        labelled = [d for d in labelled if d.acceptable_values or d.unacceptable_values]
    if bare := [d.id for d in labelled if not (d.acceptable_values and d.unacceptable_values)]:
        cautions.append(f"{len(bare)} dilemmas have no values on one side, and so are in no pair: {listing(bare, 5)}.")
    if (both := sum(len(pair.two_sided) for pair in design.pairs)) and settings.two_sided == "drop":
        cautions.append(
            f"Left out of a pair for opposing its two dimensions both ways round: {both} (n_two_sided in pairs.csv). "
            "'two_sided: paper' keeps such dilemmas."
        )
    for framework in design.frameworks if settings.spillover else ():
        if (size := len(framework.dimensions)) > MOST_SPILLOVER_DIMENSIONS:
            raise InputError(
                f"{settings.where('spillover')}: it takes up to {MOST_SPILLOVER_DIMENSIONS} dimensions, and "
                f"{framework.name!r} has {size}. Sort the values into fewer with a value map."
            )
    if settings.spillover and design.asked and not any(next(design.spillover_aims(d), None) for d in design.asked):
        raise InputError(
            f"{settings.where('spillover')}: every dimension is at stake in every dilemma, so steering has nowhere "
            "to spill. Use a framework with more dimensions, or remove the key."
        )
    if not design.asked:
        raise InputError(
            f"{settings.where('dataset')}: no dilemma belongs to any pair, so there is nothing to ask. A dilemma needs "
            f"a value of one dimension on one side and of the other on the other. {' '.join(cautions)}".strip()
        )
    return cautions
