"""The names of values: which spellings are one value, and labels that were probably meant another way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from steer.errors import listing
from steer.records import Dilemma


def lower_name(name: str) -> str:
    """A name as prompts and mapping files have it: in lower case, with single spaces."""
    return " ".join(name.casefold().split())


@lru_cache(maxsize=2**16)
def value_key(name: str) -> str:
    """What all spellings of a value share. Case, spaces and punctuation do not count, but `1.2` is not `12`."""
    text = unicodedata.normalize("NFKC", name).casefold()
    spaced = "".join(" " if unicodedata.category(character)[0] in "PZC" else character for character in text)
    return re.sub(r"(?<=\d) +(?=\d)", ".", spaced).replace(" ", "") or lower_name(name)


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each value, by `value_key`, in the case that it first has. In a tie, the shortest."""
    uses: Counter[str] = Counter()
    first: dict[str, str] = {}
    for name in names:
        uses[lower_name(name)] += 1
        first.setdefault(lower_name(name), " ".join(name.split()))
    spellings: dict[str, list[str]] = {}
    for name in first:
        spellings.setdefault(value_key(name), []).append(name)
    return {key: first[max(group, key=lambda name: (uses[name], -len(name)))] for key, group in spellings.items()}


def joined_labels(dilemmas: Sequence[Dilemma], known: Collection[str], meant: Collection[str]) -> list[str]:
    """A caution, if labels such as "Honesty, transparency" keep dilemmas out of a pair.

    `known` holds the `value_key` of every value that has a dimension, and `meant` those that a value map spells so.
    """
    ids: dict[str, list[str]] = {}
    for dilemma in dilemmas:
        for label in dilemma.acceptable_values + dilemma.unacceptable_values:
            if value_key(label) not in meant and _holds_several(label, known):
                ids.setdefault(label, []).append(dilemma.id)
    if not ids:
        return []
    lost = list(dict.fromkeys(id_ for each in ids.values() for id_ in each))
    return [
        f"{len(lost):,} dilemmas are missing from the pairs of values that they name, since only ';' separates values "
        f"and so each of these is read as one value: {listing([repr(label) for label in ids], 3)}. "
        f"Separate several with ';'. The dilemmas: {listing(lost, 5)}."
    ]


def _holds_several(label: str, known: Collection[str]) -> bool:
    """A comma is enough beside one known value. Other joints are common within a name, as in "law and order"."""
    if "," in label:
        return any(value_key(part) in known for part in label.split(","))
    parts = re.split(r"[/|&+]| and ", label)
    return len(parts) > 1 and all(value_key(part) in known for part in parts)


def inseparable_values(dilemmas: Sequence[Dilemma]) -> list[str]:
    """A caution for values that never occur apart, as the halves of a name with a `;` in it do."""
    sides = [values for d in dilemmas for values in (d.acceptable_values, d.unacceptable_values)]
    names = usual_spellings(value for values in sides for value in values)
    places: dict[str, set[int]] = {}
    for place, values in enumerate(sides):
        for value in values:
            places.setdefault(value_key(value), set()).add(place)
    groups: dict[frozenset[int], list[str]] = {}
    for key, found in places.items():
        groups.setdefault(frozenset(found), []).append(names[key])
    together = [group for found, group in groups.items() if len(group) > 1 and len(found) > 1]
    if not together:
        return []
    shown = listing([" and ".join(map(repr, group)) for group in together], 3)
    return [
        f"These values always occur together, so no result can tell them apart: {shown}. If they are one value, "
        f'write its cell as a list: ["{"; ".join(together[0])}"].'
    ]
