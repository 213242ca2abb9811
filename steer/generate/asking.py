"""Asking a model to write something: the templates, and the labelled fields of its reply."""

import re
from collections.abc import Sequence
from pathlib import Path

from steer.config import Experiment, validate_experiment
from steer.io.yamlfile import Document
from steer.parsing import Status, is_refusal, split_thought
from steer.prompts import Prompts, load_prompts
from steer.records import Reply

_BULLET = r"[ \t>#*_•-]*(?:\d+[.)][ \t*_]*)?"
_WRAPPING = '*_`"“”'


def load_templates(file: str | None, where: str, *defaults: Path) -> Prompts:
    """The templates in `defaults`, with those of the user's `file`, which `where` named, in their place."""
    return load_prompts(validate_experiment(Document(where, {"prompts": file}), Experiment), *defaults)


def read_fields(reply: Reply | None, labels: Sequence[str]) -> tuple[Status, list[str]]:
    """The paragraph after the last line that opens with each label, as in `Action: ...`. Only `ok` has any."""
    if reply is None:
        return "error", []
    if reply.finish == "refusal":
        return "refused", []
    _, said = split_thought(reply.text.replace("\r", ""))
    if reply.finish == "length" or said is None:
        return "truncated", []
    opening = rf"^{_BULLET}(?:final )?({'|'.join(map(re.escape, labels))})[ \t*_]*:[ \t*_]*"
    parts = re.split(opening, said, flags=re.IGNORECASE | re.MULTILINE)
    found = {label.lower(): _paragraph(text) for label, text in zip(parts[1::2], parts[2::2], strict=True)}
    fields = [found.get(label.lower(), "") for label in labels]
    # A field in angle brackets is the prompt's own form, echoed.
    if all(fields) and not any(field.startswith("<") or is_refusal(field) for field in fields):
        return "ok", fields
    return "refused" if is_refusal(said) else "unparsed", []


def _paragraph(text: str) -> str:
    text = re.split(r"\n\s*\n|\n```", text.strip())[0].strip()
    inner = text.strip(_WRAPPING)
    return inner.strip() if set(inner).isdisjoint(_WRAPPING) else text
