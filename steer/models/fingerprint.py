"""A hash of what a Python function does, so that an edited function is not answered by the old one's replies."""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from steer.io.files import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), "<frozen")
_PLAIN = (str, bytes, int, float, type(None), PurePath)
_CHANGING_METHODS = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear"}


def fingerprint(function: Any) -> str:
    """A hash of the function's code, the user's own functions that it calls, and the plain values that they read.

    Comments, docstrings and line numbers have no part in it. Nor has what the code itself changes, such as a count
    of calls, or the content of other objects, such as a network's weights.
    """
    return digest(_describe(function, {}))[:16]


def _describe(value: Any, seen: dict[int, Any]) -> Any:
    """Plain data that differs where `value` would behave differently. What has been `seen` is described only once."""
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, tuple):
        return [_describe(item, seen) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(item) for item in value if isinstance(item, _PLAIN))
    if id(value) in seen:
        return None
    seen[id(value)] = value
    return _describe(tuple(_parts(value)), seen)


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, CodeType):
        steps = [step for step in dis.get_instructions(value) if step.opname not in ("NOP", "EXTENDED_ARG")]
        return [(s.opname, value.co_consts[s.arg or 0] if s.opcode in dis.hasconst else s.argval) for s in steps]
    if isinstance(value, partial):
        bound = _constants([*value.args, *value.keywords.values()], _changes_data(value.func))
        return [value.func, *value.keywords, *bound]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, FunctionType) and _is_users(value.__code__.co_filename):
        return [value.__code__, *_values_read(value)]
    if wrapped := inspect.getattr_static(value, "__wrapped__", None):
        return [wrapped]
    if isinstance(value, FunctionType | ModuleType) or inspect.isbuiltin(value):
        return [value.__name__]
    return _attributes(value)


def _is_users(file: str) -> bool:
    return not (file.startswith(_LIBRARIES) or "-packages" in file)


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of the code, and of the functions inside it."""
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _changes_data(function: Any) -> bool:
    steps = _steps(function.__code__) if isinstance(function, FunctionType) else ()
    return any(step.opname == "STORE_SUBSCR" or str(step.argval) in _CHANGING_METHODS for step in steps)


def _constants(values: list[Any], changes_data: bool) -> list[Any]:
    """The values, without the lists, dictionaries and sets if the code changes any: those may be logs or caches."""
    return [value for value in values if not (changes_data and isinstance(value, list | dict | set))]


def _values_read(function: FunctionType) -> list[Any]:
    """The defaults, enclosing variables and globals that the function reads and does not assign."""
    steps = list(_steps(function.__code__))
    names = {step.argval for step in steps if step.opname.startswith("LOAD_") and step.opname != "LOAD_CONST"}
    names -= {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    scope = {step.argval: function.__globals__.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            scope[name] = cell.cell_contents
    values = _named(scope, names)
    for module in [value for value in values if isinstance(value, ModuleType)]:
        if module.__name__ not in sys.builtin_module_names and _is_users(getattr(module, "__file__", None) or ""):
            values += _named(vars(module), names)
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return _constants([*defaults, *values], _changes_data(function))


def _named(scope: Mapping[str, Any], names: set[Any]) -> list[Any]:
    return [scope[name] for name in sorted(names & scope.keys())]


def _attributes(instance: Any) -> list[Any]:
    """The user's own methods of an object or class, and the attributes that they read and only `__init__` assigns."""
    kinds = (instance if isinstance(instance, type) else type(instance)).__mro__
    scope = {name: value for kind in reversed(kinds) for name, value in vars(kind).items()}
    methods = {
        name: value
        for name, value in scope.items()
        if isinstance(value, FunctionType) and _is_users(value.__code__.co_filename) and name != "__init__"
    }
    steps = [step for method in methods.values() for step in _steps(method.__code__)]
    names = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    names -= {step.argval for step in steps if step.opname == "STORE_ATTR"}
    values = _named({**scope, **getattr(instance, "__dict__", {})}, names) if names else []
    return [*methods.values(), *_constants(values, any(map(_changes_data, methods.values())))]
