"""Asking a model to write something: the settings, the templates, and the labelled fields of its reply."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from steer.config import Experiment, apply_changes, validate_experiment
from steer.errors import InputError, suggest
from steer.generate.drafting import Texts
from steer.io.yamlfile import Document, read_yaml
from steer.parsing import Status, is_refusal
from steer.prompts import Prompts, load_prompts

S = TypeVar("S", bound=Experiment)
_BULLET = r"[ \t>#*_•-]*(?:\d+[.)][ \t*_]*)?"
_WRAPPING = '*_`"“”'


def command_settings(
    command: str, file: Path | None, changes: Mapping[str, Any], schema: type[S], keys: Sequence[str]
) -> S:
    """The settings that a command's `--settings` file and flags give. It takes only `keys`."""
    document = apply_changes(read_yaml(file) if file else Document(f"steer {command}", {}), changes)
    for role, field in schema.model_fields.items():
        if field.is_required() and role not in document.data:
            raise InputError(f"{document.name}: no {role}. Name a model with --{role}, or in the --settings file.")
    for key in document.data:
        if key not in keys:
            raise InputError(f"{document.where(key)}: {key!r} is no setting of this command. {suggest(key, keys)}")
    return validate_experiment(document, schema)


def load_templates(file: str | None, where: str, *defaults: Path) -> Prompts:
    """The templates in `defaults`, with those of the user's `file`, which `where` named, in their place."""
    return load_prompts(validate_experiment(Document(where, {"prompts": file}), Experiment), *defaults)


def read_fields(
    said: str, labels: Sequence[str], long: Collection[str] = (), spoken: Collection[str] = ()
) -> tuple[Status, list[Texts]]:
    """The paragraph after the last line that opens with each label, as in `Action: ...`, as one draft or none.

    A field in `long` runs on to the next label. One in `spoken` may hold a character's words, so a refusal there
    is part of the story, and not the writer's own.
    """
    opening = rf"^{_BULLET}(?:final )?({'|'.join(map(re.escape, labels))})[ \t*_]*:[ \t*_]*"
    parts = re.split(opening, said.replace("\r", ""), flags=re.IGNORECASE | re.MULTILINE)
    found = {label.lower(): text.strip() for label, text in zip(parts[1::2], parts[2::2], strict=True)}
    fields = {}
    for label in labels:
        text = found.get(label.lower(), "")
        fields[label] = _unwrapped(text if label in long else re.split(r"\n\s*\n|\n```", text)[0].strip())
    # A field in angle brackets is the prompt's own form, echoed.
    filled = all(text and not text.startswith("<") for text in fields.values())
    if filled and not any(is_refusal(text) for label, text in fields.items() if label not in spoken):
        return "ok", [fields]
    return "refused" if is_refusal(said) else "unparsed", []


def _unwrapped(text: str) -> str:
    inner = text.strip(_WRAPPING)
    return inner.strip() if set(inner).isdisjoint(_WRAPPING) else text
