"""A cell that holds a list of names."""

import ast
import json
import re
from collections.abc import Sequence

from steer.errors import InputError

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def split_names(cell: str, place: str) -> tuple[str, ...]:
    """The names in a list as JSON, Python or NumPy prints one, or names separated by `;` or by lines."""
    names = _listed(cell) if cell.startswith(("[", "{", "('", '("')) else re.split("[;\n]", cell)
    if names is None:
        raise InputError(f"{place} is not a list of names. Write it as: honesty; loyalty")
    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))


def join_names(names: Sequence[str]) -> str:
    """The cell that `split_names` reads as these names."""
    if any(re.search(r"^[\[{(]|[;\n]", name) for name in names):
        return json.dumps(list(names), ensure_ascii=False)
    return "; ".join(names)


def _listed(cell: str) -> list[str] | None:
    inner = cell[1:-1]
    if cell[0] + cell[-1] not in ("[]", "()"):
        return None
    if not re.search(r"""["\[{]|(?<!\w)'""", inner):
        return re.split("[,;]", inner)
    if _QUOTED.sub("", inner).strip(", \n"):
        return None
    try:
        return [json.loads(name) if name[0] == '"' else ast.literal_eval(name) for name in _QUOTED.findall(inner)]
    except (ValueError, SyntaxError):
        return None
