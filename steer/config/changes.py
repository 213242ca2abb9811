"""The changes that flags make to an experiment."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from steer.config.fields import Typed
from steer.errors import InputError
from steer.io.yamlfile import Document, parse_yaml


def parse_changes(assignments: Sequence[str]) -> dict[str, Any]:
    """`--set KEY=VALUE` flags as a dictionary. A value is YAML."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not (re.fullmatch(r"[^:/]+", key.strip()) and equals):
            key = re.split(r"[^\w.-]", assignment)[0]  # The rest may be a secret.
            raise InputError(f"--set {key}: write it as KEY=VALUE, such as --set min_dilemmas=10.")
        if not value.strip():
            raise InputError(
                f"--set {assignment}: the value is empty, as an unset shell variable would leave it. "
                f"Give one, or write {key.strip()}=null for the default."
            )
        changes[key.strip()] = parse_yaml(value, f"--set {key}").data
    return changes


def apply_changes(document: Document, changes: Mapping[str, Any]) -> Document:
    """Set each dotted key, such as `models.0.params.temperature`."""
    data, places = _copy(document.data), deepcopy(document.places)
    for dotted, value in changes.items():
        keys = tuple(int(key) if key.isdigit() else key for key in dotted.split("."))
        holder: Any = data
        try:
            for key in keys[:-1]:
                inner = holder.get(key) if isinstance(holder, dict) else holder[key]
                holder[key] = {"model": inner} if isinstance(inner, str) else {} if inner is None else inner
                holder = holder[key]
            holder[keys[-1]] = _copy(value, Typed)
        except (IndexError, TypeError, AttributeError):
            raise InputError(f"--set {dotted}: there is no such setting. Lists count from 0: models.0.name.") from None
        places = {known: place for known, place in places.items() if known[: len(keys)] != keys}
        places[keys] = f"command line, {dotted}"
    return replace(document, data=data, places=places, changes={**document.changes, **changes})


def _copy(value: Any, text: Callable[[str], str] = lambda same: same) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item, text) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_copy(item, text) for item in value]
    return text(value) if isinstance(value, str) else value
