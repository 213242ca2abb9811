"""Reading a user's principles, picking among them, and keeping them in principles.yaml, which the user may edit."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from steer.data.values import value_key
from steer.errors import InputError, listing, suggest
from steer.generate.scenarios.outline import Principle, principle_from, principles_in
from steer.generate.sheets import fingerprint
from steer.io.files import read_text, unfenced, write_text
from steer.io.yamlfile import parse_yaml
from steer.limits import PRINCIPLES, YAML_BYTES, check_text_size

log = logging.getLogger(__name__)

_TEXTS, _DATA = (".md", ".markdown", ".mdx", ".txt", ""), (".yaml", ".yml", ".json")
#: Keys that hold the list, a principle's name, and its definition. The first that is there counts.
_LISTS = ("dimensions", "principles", "values", "rules", "guidelines", "constitution")
_NAMES = ("name", "title", "principle", "value", "label", "id")
_DEFINITIONS = ("definition", "description", "text", "statement", "summary", "meaning", "rule", "content", "principle")
_HEADER = """\
# The principles, as a value map. Delete, rename or reword any, and run the same command again.
# made: {made}, from: {source}
"""


def read_principles(path: Path) -> list[Principle]:
    """A document's principles, of which there must be two. Each has a name of its own."""
    if path.suffix.lower() in _DATA:
        found = list(_entries(parse_yaml(unfenced(read_text(path, YAML_BYTES)), str(path)).data))
    elif path.suffix.lower() in _TEXTS:
        found = principles_in(read_text(path, YAML_BYTES))
    else:
        raise InputError(
            f"{path}: not a kind of file that principles are read from. Save it as .md, .txt, .yaml or .json."
        )
    uses: Counter[str] = Counter()
    principles = []
    for principle in dict.fromkeys(each for each in found if each.name):
        check_text_size(principle.name + principle.definition, f"{path}: {principle.name[:40]!r}")
        uses[key := value_key(principle.name)] += 1
        principles.append(principle._replace(name=f"{principle.name} ({uses[key]})") if uses[key] > 1 else principle)
    if len(principles) < 2:
        count = f"only one principle, {principles[0].name!r}" if principles else "no principles"
        raise InputError(
            f"{path}: found {count}, and a conflict takes two. Give each its own heading, or list them, one a line, "
            "as in: - Honesty: Say what is so."
        )
    return principles


def _entries(data: Any) -> Iterator[Principle]:
    """The principles in parsed YAML or JSON: names with definitions, a list of texts or objects, or groups of such."""
    if isinstance(data, list):
        for item in data:
            if isinstance(item, str):
                yield principle_from(item)
            elif principle := _described(item):
                yield principle
            else:
                yield from _entries(item)
    elif isinstance(data, dict):
        if held := _held(data):
            yield from _entries(held)
            return
        for name, about in data.items():
            if not isinstance(about, dict | list):
                yield Principle(str(name).strip(), str(about or "").strip())
            elif definition := _first(about, _DEFINITIONS):
                yield Principle(_first(about, _NAMES[:2]) or str(name).strip(), definition)
            elif not about or (isinstance(about, dict) and list(about) == ["values"]):
                yield Principle(str(name).strip())
            else:
                yield from _entries(about)


def _held(data: Any) -> Any:
    """The list of principles that an object has under a key such as `principles`, or None."""
    fields = {str(key).lower(): value for key, value in data.items()}
    return next((fields[key] for key in _LISTS if isinstance(fields.get(key), dict | list)), None)


def _described(item: Any) -> Principle | None:
    """The principle that an object such as `{name: Honesty, description: ...}` is, unless it is a group of them."""
    if not isinstance(item, dict) or _held(item):
        return None
    name, definition = _first(item, _NAMES), _first(item, _DEFINITIONS)
    if definition and (name in ("", definition) or name.isdigit()):
        return principle_from(definition)
    return Principle(name, definition) if name else None


def _first(about: Any, keys: Sequence[str]) -> str:
    fields = {str(key).lower(): value for key, value in about.items()} if isinstance(about, dict) else {}
    return next((str(fields[key]).strip() for key in keys if isinstance(fields.get(key), str | int)), "")


def pick(principles: Sequence[Principle], only: Sequence[str], spec: Path) -> list[Principle]:
    """The principles that `only` names, in the document's order; all, if it names none."""
    chosen = {_named(name, principles) for name in only} or set(principles)
    if len(chosen) < 2:
        raise InputError("--only: a conflict takes two principles. Repeat the flag, once for each.")
    if len(chosen) > PRINCIPLES:
        raise InputError(
            f"{spec}: found {len(chosen):,} principles, which make {len(chosen) * (len(chosen) - 1) // 2:,} pairs. The "
            f"limit is {PRINCIPLES} principles. Pick some with --only NAME, or give a shorter list. They are: "
            f"{listing([principle.name for principle in principles], 30)}."
        )
    return [principle for principle in principles if principle in chosen]


def _named(name: str, principles: Sequence[Principle]) -> Principle:
    """The principle with this name or anchor, or the only one whose name holds it."""
    key = value_key(name)
    found = [each for each in principles if key in (value_key(each.name), value_key(each.anchor))]
    found = found or [each for each in principles if key in value_key(each.name)]
    if not found:
        raise InputError(f"--only {name}: no such principle. {suggest(name, [each.name for each in principles])}")
    if len(found) > 1:
        raise InputError(
            f"--only {name}: it fits {listing([repr(each.name) for each in found])}. Give more of one name."
        )
    return found[0]


def edited_list(path: Path, spec: Path, found: Sequence[Principle]) -> list[Principle] | None:
    """The principles in the folder's list if someone has edited it, else None. `found` are those of the `spec`."""
    if not path.exists():
        return None
    listed = read_principles(path)
    if path.samefile(spec):
        return listed
    marks = re.search(r"^# made: (\w+), from: (\w+)$", read_text(path), re.MULTILINE)
    if marks and marks[1] == _fingerprint(listed):
        return None
    if marks and marks[2] != _fingerprint(found):
        raise InputError(
            f"{path}: it has been edited, and {spec} is not the document that it was made from. Give this file as the "
            "SPEC to use it, or delete it, or choose another folder with --out."
        )
    log.warning("%s has been edited, so its list is used in place of %s. Delete it to start afresh.", path, spec)
    anchors = {each.name: each.anchor for each in found}
    return [each._replace(anchor=anchors.get(each.name, "")) for each in listed]


def write_list(path: Path, principles: Sequence[Principle], found: Sequence[Principle]) -> None:
    """Write a value map. Its header has hashes of the list and of all that were `found`, by which edits show."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 116
    dimensions = {each.name: {"definition": each.definition} if each.definition else {} for each in principles}
    yaml.dump({"name": "principles", "title": "the principles", "dimensions": dimensions}, text)
    write_text(path, _HEADER.format(made=_fingerprint(principles), source=_fingerprint(found)) + text.getvalue())


def _fingerprint(principles: Sequence[Principle]) -> str:
    return fingerprint([text for each in principles for text in (each.name, each.definition)])
