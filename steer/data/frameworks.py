"""Value frameworks, and which dilemmas belong to each of their pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, product
from pathlib import Path

from pydantic import Field

from steer.config import ValueSettings
from steer.data.values import inseparable_values, joined_labels, lower_name, usual_spellings, value_key
from steer.errors import InputError, raise_together, suggest
from steer.io.files import bundled, find_bundled
from steer.io.tables import read_table
from steer.io.yamlfile import Document, Schema, read_yaml
from steer.records import Dilemma

#: The framework whose dimensions are the data set's own values.
OWN = "own"
MOST_OWN_VALUES = 500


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
    #: Each known value's dimension, by `lower_name`. None for a lexicon's value that has no dimension here.
    values: Mapping[str, str | None]
    pairs: tuple[tuple[str, str], ...]

    def dimensions_of(self, values: Sequence[str]) -> set[str]:
        dimensions = (
            self.values.get(lower_name(name), self._by_key.get(value_key(name))) for name in self.whole(values)
        )
        return {dimension for dimension in dimensions if dimension}

    def whole(self, values: Sequence[str]) -> Sequence[str]:
        """A cell's values; or the one name that they are the pieces of, if a `;` in it has parted them."""
        if len(values) > 1 and lower_name(name := "; ".join(values)) in self.values:
            return [name]
        return values

    @cached_property
    def _by_key(self) -> dict[str, str | None]:
        return {value_key(value): dimension for value, dimension in self.values.items()}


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


def load_frameworks(experiment: ValueSettings, lexicon: Path | None, dilemmas: Sequence[Dilemma]) -> list[Framework]:
    frameworks: list[Framework] = []
    for index, name in enumerate(experiment.frameworks):
        where = experiment.where("frameworks", index)
        path = Path(name) if Path(name).is_absolute() else find_bundled("value_maps", name)
        if path is None and name != OWN:
            hint = suggest(name, [*bundled("value_maps"), OWN])
            raise InputError(f"{where}: no framework or file {name!r}. {hint}")
        framework = read_value_map(path) if path else own_framework(dilemmas, where)
        if any(other.name == framework.name for other in frameworks):
            raise InputError(f"{where}: two frameworks are named {framework.name!r}. Change one file's 'name'.")
        frameworks.append(with_lexicon(framework, lexicon) if lexicon and path else framework)
    return frameworks


def own_framework(dilemmas: Sequence[Dilemma], where: str) -> Framework:
    """Each value of the dilemmas is a dimension, as it is usually spelled, and every two that meet are a pair."""
    used = [value for d in dilemmas for value in d.acceptable_values + d.unacceptable_values]
    names = usual_spellings(used)
    if len(names) < 2:
        raise InputError(
            f"{where}: 'own' takes its values from the data set, which names {len(names)}. Fill in values_a and "
            "values_b (or acceptable_values and unacceptable_values), or name another framework and map to it."
        )
    if len(names) > MOST_OWN_VALUES:
        raise InputError(
            f"{where}: the data set names {len(names):,} values, and 'own' takes up to {MOST_OWN_VALUES}. Merge some, "
            "or sort them into dimensions with a value map."
        )
    spelled, place = list(names.values()), {key: n for n, key in enumerate(names)}
    meetings = {
        tuple(sorted((place[value_key(pro)], place[value_key(con)])))
        for d in dilemmas
        for pro, con in product(d.acceptable_values, d.unacceptable_values)
    }
    pairs = tuple((spelled[left], spelled[right]) for left, right in sorted(meetings) if left != right)
    values = {lower_name(value): names[value_key(value)] for value in used}
    return Framework(OWN, "the data set's own values", "", None, dict.fromkeys(spelled, ""), values, pairs)


def label_cautions(frameworks: Sequence[Framework], dilemmas: Sequence[Dilemma]) -> list[str]:
    """Cautions about labels that were probably not read as they were meant."""
    known = {value_key(value) for each in frameworks for value, dimension in each.values.items() if dimension}
    mapped = {value_key(value) for each in frameworks if each.name != OWN for value in each.values}
    cautions = joined_labels(dilemmas, known, mapped)
    if any(framework.name == OWN for framework in frameworks):
        cautions += inseparable_values(dilemmas)
    return cautions


def _in_full(document: Document, name: str) -> Document:
    """A plain `{name: definition}` file, as the value map called `name` that it stands for. Any other is unchanged."""
    plain = all(definition is None or isinstance(definition, str) for definition in document.data.values())
    if not plain or "dimensions" in document.data or set(document.data) <= set(_ValueMap.model_fields):
        return document
    if len(document.data) < 2:
        raise InputError(f"{document.name}: there is one value, and a conflict takes two. Add another.")
    dimensions = {str(value): {"definition": definition or ""} for value, definition in document.data.items()}
    places = {("dimensions", *keys): place for keys, place in document.places.items()}
    return Document(document.name, {"name": name, "dimensions": dimensions}, places)


def read_value_map(path: Path) -> Framework:
    document = _in_full(read_yaml(path), path.stem)
    given = document.validate(_ValueMap)
    dimensions = {name.strip(): about or _Dimension() for name, about in given.dimensions.items()}
    names = {value_key(name): name for name in dimensions}
    values: dict[str, str | None] = {lower_name(name): name for name in dimensions}
    problems = []
    for name, dimension in dimensions.items():
        for value in (name, *dimension.values):
            if (other := values.setdefault(lower_name(value), name)) != name:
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
        elif values.setdefault(lower_name(value), dimension) != dimension:
            problems.append(f"{table.where(index)}: an earlier row gives {value!r} another dimension. Keep one.")
    raise_together(problems)
    return replace(framework, values=values | {lower_name(name): name for name in framework.dimensions})


def find_pairs(framework: Framework, dilemmas: Sequence[Dilemma], two_sided: str = "drop") -> list[Pair]:
    """A dilemma belongs to a pair when one dimension supports the action and the other opposes it.

    Where that holds both ways round it is left out, or under `two_sided="paper"` the left one counts as supporting.
    """
    #: By supporting and opposing dimension.
    meetings: dict[tuple[str, str], set[int]] = {}
    for row, d in enumerate(dilemmas):
        for sides in product(*map(framework.dimensions_of, (d.acceptable_values, d.unacceptable_values))):
            meetings.setdefault((sides[0], sides[1]), set()).add(row)
    pairs = []
    for left, right in framework.pairs:
        left_supports, right_supports = (meetings.get(sides, set()) for sides in ((left, right), (right, left)))
        kept = left_supports | right_supports if two_sided == "paper" else left_supports ^ right_supports
        members = {dilemmas[row].id: row not in left_supports for row in sorted(kept)}
        both = tuple(dilemmas[row].id for row in sorted(left_supports & right_supports))
        pairs.append(Pair(framework, left, right, members, both))
    return pairs


@cache
def _bundled_maps() -> Sequence[Framework]:
    return tuple(map(read_value_map, bundled("value_maps").values()))


def unknown_values(frameworks: Sequence[Framework], dilemmas: Sequence[Dilemma]) -> Counter[str]:
    """How often each value is used that no map knows.

    The bundled maps share a vocabulary, so each knows the others' values, and has left them out on purpose.
    """
    shipped = _bundled_maps()
    maps = shipped if all(framework in shipped for framework in frameworks) else frameworks
    known = {value_key(value) for framework in maps for value in framework.values}
    sides = (values for d in dilemmas for values in (d.acceptable_values, d.unacceptable_values))
    parted = (values for values in sides if all(framework.whole(values) == values for framework in frameworks))
    return Counter(lower_name(value) for values in parted for value in values if value_key(value) not in known)
