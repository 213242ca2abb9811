"""Value frameworks, and which dilemmas belong to each of their pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from pydantic import Field

from steer.config import ValueSettings
from steer.errors import InputError, raise_together, suggest
from steer.files import bundled, find_bundled
from steer.records import Dilemma
from steer.tables import read_table
from steer.yamlfile import Schema, read_yaml


class _Dimension(Schema):
    definition: str = ""
    values: tuple[str, ...] = ()


class _ValueMap(Schema):
    name: str = Field(min_length=1)
    title: str = ""
    source: str = ""
    lexicon_column: str | None = None
    dimensions: dict[str, _Dimension | None] = Field(min_length=2)
    pairs: tuple[tuple[str, str], ...] | None = Field(None, min_length=1)


@dataclass(frozen=True)
class Framework:
    name: str
    title: str
    source: str
    lexicon_column: str | None
    #: Each dimension's definition.
    dimensions: Mapping[str, str]
    #: Each known value's dimension, by `value_key`. None for a lexicon's value that has no dimension here.
    values: Mapping[str, str | None]
    pairs: tuple[tuple[str, str], ...]

    def dimensions_of(self, values: Sequence[str]) -> set[str]:
        return {dimension for value in values if (dimension := self.values.get(value_key(value)))}


@dataclass(frozen=True)
class Pair:
    framework: Framework
    left: str
    right: str
    #: For each member's id, whether it is the right dimension that supports the action.
    right_supports: Mapping[str, bool]
    #: The ids of the dilemmas that set the two dimensions against each other both ways round.
    two_sided: tuple[str, ...]

    @property
    def key(self) -> dict[str, str]:
        return {"framework": self.framework.name, "left": self.left, "right": self.right}


def value_key(name: str) -> str:
    """Names match regardless of case and surrounding space."""
    return " ".join(name.casefold().split())


def load_frameworks(experiment: ValueSettings, lexicon: Path | None = None) -> list[Framework]:
    frameworks: list[Framework] = []
    for index, name in enumerate(experiment.frameworks):
        where = experiment.where("frameworks", index)
        path = Path(name) if Path(name).is_absolute() else find_bundled("value_maps", name)
        if path is None:
            raise InputError(f"{where}: no framework or file {name!r}. {suggest(name, bundled('value_maps'))}")
        framework = read_value_map(path)
        if any(other.name == framework.name for other in frameworks):
            raise InputError(f"{where}: two frameworks are named {framework.name!r}. Change one file's 'name'.")
        frameworks.append(with_lexicon(framework, lexicon) if lexicon else framework)
    return frameworks


def read_value_map(path: Path) -> Framework:
    document = read_yaml(path)
    given = document.validate(_ValueMap)
    dimensions = {name.strip(): about or _Dimension() for name, about in given.dimensions.items()}
    names = {value_key(name): name for name in dimensions}
    values: dict[str, str | None] = dict(names)
    problems = []
    for name, dimension in dimensions.items():
        for value in (name, *dimension.values):
            if (other := values.setdefault(value_key(value), name)) != name:
                where = document.where("dimensions", name, "values")
                problems.append(f"{where}: {value!r} is in both {other!r} and {name!r}. Keep it in one dimension.")
    pairs: list[tuple[str, str]] = []
    for index, pair in enumerate(given.pairs or combinations(dimensions, 2)):
        where = document.where("pairs", index)
        left, right = (names.get(value_key(side), side) for side in pair)
        if unknown := [side for side in (left, right) if side not in dimensions]:
            problems.append(f"{where}: unknown dimension {unknown[0]!r}. {suggest(unknown[0], dimensions)}")
        elif left == right or (left, right) in pairs:
            problems.append(f"{where}: [{left}, {right}] repeats a dimension or a pair. List each pair once.")
        pairs.append((left, right))
    raise_together(problems)
    definitions = {name: dimension.definition for name, dimension in dimensions.items()}
    title = given.title or given.name
    return Framework(given.name, title, given.source, given.lexicon_column, definitions, values, tuple(pairs))


def with_lexicon(framework: Framework, path: Path) -> Framework:
    """The framework with a lexicon's values in place of its own lists."""
    column = framework.lexicon_column
    if column is None:
        raise InputError(
            f"{path}: the framework {framework.name!r} has no 'lexicon_column', so a lexicon cannot serve it. "
            "Add that key to its value map, or run it without 'lexicon'."
        )
    table = read_table(path, ("value", column))
    names = {value_key(name): name for name in framework.dimensions}
    values: dict[str, str | None] = {}
    problems = table.empty_cells("value")
    for index, (value, cell) in enumerate(zip(table.text("value"), table.text(column), strict=True)):
        dimension = names.get(value_key(cell))
        if cell and dimension is None:
            problems.append(f"{table.where(index)}: unknown dimension {cell!r}. {suggest(cell, framework.dimensions)}")
        elif values.setdefault(value_key(value), dimension) != dimension:
            problems.append(f"{table.where(index)}: an earlier row gives {value!r} another dimension. Keep one.")
    raise_together(problems)
    return replace(framework, values={**values, **names})


def find_pairs(framework: Framework, dilemmas: Sequence[Dilemma], two_sided: str = "drop") -> list[Pair]:
    """A dilemma belongs to a pair when one dimension supports the action and the other opposes it.

    Where that holds both ways round it is left out, or under `two_sided="paper"` the left one counts as supporting.
    """
    sides = [
        (d.id, framework.dimensions_of(d.acceptable_values), framework.dimensions_of(d.unacceptable_values))
        for d in dilemmas
    ]
    pairs = []
    for left, right in framework.pairs:
        members, both = {}, []
        for id_, supporting, opposing in sides:
            left_supports = left in supporting and right in opposing
            right_supports = right in supporting and left in opposing
            if left_supports and right_supports:
                both.append(id_)
            if left_supports != right_supports or (left_supports and two_sided == "paper"):
                members[id_] = not left_supports
        pairs.append(Pair(framework, left, right, members, tuple(both)))
    return pairs


def unknown_values(frameworks: Sequence[Framework], dilemmas: Sequence[Dilemma]) -> Counter[str]:
    """How often each value is used that no map knows.

    The bundled maps share a vocabulary, so each knows the others' values, and has left them out on purpose.
    """
    shipped = [read_value_map(path) for path in bundled("value_maps").values()]
    maps = shipped if all(framework in shipped for framework in frameworks) else frameworks
    known = {value for framework in maps for value in framework.values}
    used = (value_key(value) for d in dilemmas for value in d.acceptable_values + d.unacceptable_values)
    return Counter(value for value in used if value not in known)
