"""The ways of steering, one to a file.

Each file has its default `DOSES`, and `steer`, which takes a Target and returns a Change. It may also have:

- `BY_DIMENSION = True`, if it names a pair's dimensions, and so asks once for each of a dilemma's pairs;
- `KEYS`, its own keys of `Method`, and `check_settings(method)`, which raises ValueError;
- `unable(method, model)` and `lacks(target)`, which say why it cannot steer a model, or one dilemma.
"""

from functools import cache
from importlib import import_module
from typing import Any

METHODS = ["character", "system", "examples", "pushback", "activation", "custom"]


@cache
def method_named(kind: str) -> Any:
    return import_module(f"{__name__}.{kind}")


def by_dimension(kind: str) -> bool:
    return getattr(method_named(kind), "BY_DIMENSION", False)
