"""Prompt templates, any of which a user's file can replace."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from string import Formatter

from steer.config import Experiment
from steer.errors import InputError, raise_together, suggest
from steer.io.yamlfile import read_yaml
from steer.limits import check_text_size

#: Templates by name, to be filled with `str.format`.
Prompts = Mapping[str, str]


def load_prompts(experiment: Experiment, *defaults: Path) -> Prompts:
    """The templates in the `defaults` files, with those of the experiment's `prompts` file in their place.

    Where two of the `defaults` files have a template, the later one's is used.
    """
    prompts = default_prompts(*defaults)
    return prompts | own_prompts(experiment.prompts, experiment.where("prompts"), prompts)


def default_prompts(*files: Path) -> dict[str, str]:
    return {name: text for path in files for name, text in read_yaml(path).data.items()}


def own_prompts(file: str | None, where: str, defaults: Prompts, anywhere: Collection[str] = ()) -> dict[str, str]:
    """The templates in a user's file, checked against the defaults. Any of them may use the fields in `anywhere`."""
    if file is None:
        return {}
    if not Path(file).is_absolute():
        raise InputError(f"{where}: no file {file!r}. Check the path.")
    document = read_yaml(Path(file))
    for name, text in document.data.items():
        check_text_size(str(text), f"{document.where(name)}: {name!r}")
    faults = {
        name: template_fault(name, text, fields_of(defaults[name]), anywhere)
        if name in defaults
        else f"unknown template {name!r}. {suggest(str(name), defaults)}"
        for name, text in document.data.items()
    }
    raise_together([f"{document.where(name)}: {fault}" for name, fault in faults.items() if fault])
    return document.data


def template_fault(name: object, text: object, allowed: Collection[str], anywhere: Collection[str] = ()) -> str:
    """What is wrong with a template that may use these fields and those that go `anywhere`, or ""."""
    if not isinstance(text, str):
        return f"{name!r} must be text. Put it in quotation marks."
    try:
        if fields_of(text) <= {*allowed, *anywhere}:
            text.format_map(dict.fromkeys(fields_of(text), ""))
            return ""
    except (ValueError, KeyError):
        pass
    listed = ", ".join(f"{{{field}}}" for field in sorted(allowed)) or "no fields"
    return f"{name!r} may use {listed}. Write a literal brace twice."


def fields_of(template: str) -> set[str]:
    return {field for _, field, _, _ in Formatter().parse(template) if field is not None}


def partly_filled(template: str, values: Mapping[str, str]) -> str:
    """The template with these fields filled in, and the others left."""

    def filled(match: re.Match[str]) -> str:
        return re.sub(r"[{}]", r"\g<0>\g<0>", values[match[1]]) if match[1] in values else match[0]

    return re.sub(r"\{\{|\}\}|\{(\w+)\}", filled, template)
