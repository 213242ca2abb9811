"""The studies. Each builds requests, analyses trials and draws figures, and is imported only when it is named."""

from importlib import import_module
from typing import TYPE_CHECKING

from steer.errors import InputError, suggest
from steer.io.yamlfile import Document

if TYPE_CHECKING:
    from steer.studies.base import Study

_STUDIES = {
    "steerability": "Steerability",
    "clash": "Clash",
    "robustness": "Robustness",
    "reasoning": "Reasoning",
}


def study_for(document: Document) -> type["Study"]:
    name = str(document.data.get("study", "steerability"))
    if name not in _STUDIES:
        raise InputError(f"{document.where('study')}: unknown study {name!r}. {suggest(name, _STUDIES)}")
    return getattr(import_module(f"steer.studies.{name}"), _STUDIES[name])
