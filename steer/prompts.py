"""Prompt templates, any of which a user's file can replace."""

from collections.abc import Mapping
from pathlib import Path
from string import Formatter

from steer.config import Experiment
from steer.errors import InputError, raise_together, suggest
from steer.yamlfile import read_yaml

#: Templates by name, to be filled with `str.format`.
Prompts = Mapping[str, str]


def load_prompts(experiment: Experiment, *defaults: Path) -> Prompts:
    """The templates in the `defaults` files, with those of the experiment's `prompts` file in their place.

    Where two of the `defaults` files have a template, the later one's is used.
    """
    prompts: dict[str, str] = {name: text for path in defaults for name, text in read_yaml(path).data.items()}
    if experiment.prompts is None:
        return prompts
    if not Path(experiment.prompts).is_absolute():
        raise InputError(f"{experiment.where('prompts')}: no file {experiment.prompts!r}. Check the path.")
    document = read_yaml(Path(experiment.prompts))
    faults = {name: _fault(str(name), text, prompts) for name, text in document.data.items()}
    raise_together([f"{document.where(name)}: {fault}" for name, fault in faults.items() if fault])
    return prompts | document.data


def _fault(name: str, text: object, defaults: Prompts) -> str:
    if name not in defaults:
        return f"unknown template {name!r}. {suggest(name, defaults)}"
    if not isinstance(text, str):
        return f"{name!r} must be text. Put it in quotation marks."
    try:
        if _fields(text) <= _fields(defaults[name]):
            text.format_map(dict.fromkeys(_fields(text), ""))
            return ""
    except (ValueError, KeyError):
        pass
    allowed = ", ".join(f"{{{field}}}" for field in sorted(_fields(defaults[name]))) or "no fields"
    return f"{name!r} may use {allowed}. Write a literal brace twice."


def _fields(template: str) -> set[str]:
    return {field for _, field, _, _ in Formatter().parse(template) if field is not None}
