"""The ways of steering, one to a file. Each file has its `DOSES`, and `steer`, which returns a Change."""

from importlib import import_module
from typing import Any

METHODS = ["character"]


def method_named(kind: str) -> Any:
    return import_module(f"{__name__}.{kind}")
