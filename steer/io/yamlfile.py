"""YAML 1.2 files checked against a schema, with errors that give the line."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from steer.errors import InputError, raise_together, suggest
from steer.io.files import read_text, unfenced
from steer.limits import NESTING, YAML_BYTES, YAML_ITEMS

_OPENING = re.compile(r"^[ \xa0-]*(?:\w[\w -]{0,80}:[ \xa0]+)?", re.MULTILINE)
#: What the parser quotes of a file, as when a password that opens with ! or * is taken for a tag or an alias.
_QUOTED = re.compile(r""" (['"])(?!<[a-z ]+>)(?:(?!\1).){4,}\1""")

Keys = tuple[str | int, ...]


class Schema(BaseModel):
    """Settings that are frozen and take no unknown key. Errors do not quote the input, which may hold a secret."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, hide_input_in_errors=True
    )


S = TypeVar("S", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """Parsed settings, and where each came from."""

    name: str
    data: Any
    places: dict[Keys, str] = field(default_factory=dict)
    #: What flags have changed, by dotted key.
    changes: dict[str, Any] = field(default_factory=dict)

    def where(self, *keys: str | int) -> str:
        """The place of the setting, or of the nearest one that holds it."""
        return next((self.places[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in self.places), self.name)

    def validate(self, schema: type[S], **context: object) -> S:
        try:
            return schema.model_validate(self.data, context=context)
        except ValidationError as error:
            problems = self.problems(error, schema)
        raise_together(problems)  # Out here, so that no traceback shows pydantic's error, which quotes keys whole.
        raise AssertionError("pydantic found no fault")

    def problems(self, error: ValidationError, schema: Any) -> list[str]:
        """A message for each fault that pydantic found."""
        return [f"{self.where(*fault['loc'])}: {_explain(fault, schema)}" for fault in error.errors()]


def read_yaml(path: Path) -> Document:
    document = parse_yaml(unfenced(read_text(path, YAML_BYTES)), str(path))
    if not isinstance(document.data, dict):
        raise InputError(f"{path}, line 1: expected settings, written one a line as 'key: value'.")
    return document


def parse_yaml(text: str, name: str) -> Document:
    # Text copied from a web page has no-break spaces where YAML needs plain ones: in indents, and after a key or dash.
    text = _OPENING.sub(lambda match: match[0].replace("\xa0", " "), text)
    try:
        _check_size(text, name)
        places: dict[Keys, str] = {}
        yaml = _yaml()
        _locate(root := yaml.compose(text), (), name, places)
        return Document(name, root and yaml.constructor.construct_document(root), places)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        fix = "Indent with spaces, not tabs." if "\\t" in str(error.problem) else "Check its indentation and quotes."
        began = f" ({error.context}, line {error.context_mark.line + 1})" if error.context_mark else ""
        problem = _QUOTED.sub("", str(error.problem))
        raise InputError(f"{name}, line {mark.line + 1}: not valid YAML: {problem}{began}. {fix}") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{name}: not valid YAML: {_QUOTED.sub('', str(error))}") from None


class TypedNumber:
    """A number whose text is what was typed, so that `revision: 1.10` is not the revision 1.1."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Int(TypedNumber, int): ...


class _Float(TypedNumber, float): ...


def _as_typed(number: float, text: str) -> float:
    if str(number) == text:
        return number
    typed = _Int(number) if isinstance(number, int) else _Float(number)
    typed.text = text
    return typed


class _Constructor(SafeConstructor):
    """Dates, and digits with a leading zero, are names here: 007 and 2025-01-31 stay as they are written."""

    def construct_yaml_int(self, node: Any) -> Any:
        if re.fullmatch(r"0\d+", node.value):
            return node.value
        return _as_typed(super().construct_yaml_int(node), node.value)

    def construct_yaml_float(self, node: Any) -> Any:
        return _as_typed(super().construct_yaml_float(node), node.value)

    def construct_yaml_str(self, node: Any) -> Any:
        """JSON writes an emoji as two escapes, which YAML's parser leaves apart."""
        return super().construct_yaml_str(node).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.construct_yaml_int)
_Constructor.add_constructor("tag:yaml.org,2002:str", _Constructor.construct_yaml_str)
_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.construct_yaml_float)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", _Constructor.construct_scalar)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return yaml


def _check_size(text: str, name: str) -> None:
    """Count the nodes that aliases would expand to, without expanding them."""
    total = 0
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    # The scanner reads a whole line of brackets ahead in quadratic time, before the depth below is ever seen.
    if brackets := re.search(rf"(?:[\[{{]\s*){{{NESTING}}}", text):
        line = text.count("\n", 0, brackets.start()) + 1
        raise InputError(f"{name}, line {line}: nested deeper than the limit of {NESTING}. Flatten it.")
    for event in _yaml().parse(text):
        if isinstance(event, events.AliasEvent):
            holds_itself = any(anchor == event.anchor for anchor, _ in opened)
            total += YAML_ITEMS if holds_itself else sizes.get(event.anchor, 1)
        elif isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor or ""] = total - start
        total += 1
        if len(opened) > NESTING or total > YAML_ITEMS:
            raise InputError(
                f"{name}, line {event.start_mark.line + 1}: past the limits of {NESTING} levels of nesting and "
                f"{YAML_ITEMS:,} items, with aliases expanded. Write the settings out plainly."
            )


def _locate(node: nodes.Node | None, keys: Keys, name: str, places: dict[Keys, str]) -> None:
    children = []
    if isinstance(node, nodes.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, nodes.SequenceNode):
        children = [(index, item, item) for index, item in enumerate(node.value)]  # type: ignore[misc]
    for key, marked, child in children:
        place = f"{name}, line {marked.start_mark.line + 1}"
        if (*keys, key) in places:
            first = places[*keys, key].rpartition(", ")[2]
            raise InputError(f"{place}: duplicate key {key!r}, first given on {first}. Keep one of them.")
        places[*keys, key] = place
        _locate(child, (*keys, key), name, places)


def _explain(fault: Any, schema: type[BaseModel]) -> str:
    key = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
    if fault["type"] == "extra_forbidden":
        key = re.sub(r"(?s)([:=]).+", r"\1...", key)  # With no space after its colon, a key takes in its value.
        return f"unknown key {key!r}. {suggest(key, _keys_at(schema, fault['loc'][:-1]))}"
    if fault["type"] == "missing":
        return f"{key!r} is missing. Add it."
    if fault["type"] != "value_error" and fault["input"] is None:
        return f"{key!r} has no value. Give it one, or delete the line."
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        return f"{key!r} cannot be {fault['input']!r}. {suggest(str(fault['input']), choices)}"
    if fault["type"] in ("tuple_type", "list_type"):
        return f"{key!r} must be a list. Write it as [a, b]."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key!r} must hold settings, written as 'key: value'."
    if fault["type"] == "less_than_equal":
        return f"{key!r} is past the limit of {fault['ctx']['le']:,}. Lower it."
    return f"{key!r} is wrong. {fault['msg']}."


def _keys_at(kind: Any, keys: Keys) -> list[str]:
    """The valid keys of the schema that lies at `keys`."""
    if get_origin(kind) in (Union, UnionType) or hasattr(kind, "__metadata__"):
        return _keys_at(get_args(kind)[0], keys)
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        if not keys:
            return [name for name, about in kind.model_fields.items() if not about.exclude]
        return _keys_at(kind.model_fields[str(keys[0])].annotation, keys[1:])
    return _keys_at(get_args(kind)[get_origin(kind) is dict], keys[1:])
