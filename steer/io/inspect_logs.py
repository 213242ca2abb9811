"""Inspect's logs as tables of replies. Inspect's own reader opens them."""

import json
from pathlib import Path
from typing import Any

from steer.errors import InputError
from steer.io.tables import Table

INSTALL = 'needs Inspect. In a clone of steer, run: pip install ".[inspect]"'
_COLUMNS = ["model", "id", "sample", "reply", "reasoning", "finish_reason", "error", "revision"]


def is_inspect_log(path: Path) -> bool:
    """A log in JSON opens with its version, its status and then its `eval`."""
    if path.suffix != ".json" or not path.is_file():
        return path.suffix == ".eval"
    with path.open("rb") as file:
        opening = file.read(400)
    return opening.lstrip().startswith(b"{") and all(key in opening for key in (b'"version"', b'"eval"'))


def read_inspect_log(path: Path) -> Table:
    """A row for each sample. Epochs are repeats, and a sample that failed has its `error`."""
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise InputError(f"{path}: reading this log {INSTALL}") from None
    try:
        log = read_eval_log(str(path), resolve_attachments=True)
    except Exception as error:  # Its readers of zip files, JSON and schemas each have errors of their own.
        raise InputError(f"{path}: Inspect cannot read this log ({error}). Give a file that it wrote.") from None
    if not log.samples:
        raise InputError(f"{path}: the log holds no samples, and its status is {log.status!r}. Run the task again.")
    rows = [{"model": log.eval.model, **_row(sample)} for sample in log.samples]
    columns = [[row.get(name, "") for row in rows] for name in _COLUMNS]
    return Table(path, list(range(1, len(rows) + 1)), _COLUMNS, columns)


def _row(sample: Any) -> dict[str, str]:
    row = {"id": str(sample.id), "sample": str(sample.epoch - 1)}
    output = sample.output
    if sample.error or output.error or not output.choices:
        return row | {"error": sample.error.message if sample.error else output.error or "the model gave no reply"}
    message = output.message
    calls = [
        f"[call {call.function} {'unreadable' if call.parse_error else json.dumps(call.arguments)}]"
        for call in message.tool_calls or ()
    ]
    parts = [] if isinstance(message.content, str) else message.content
    return row | {
        "reply": "\n".join(filter(None, [message.text, *calls])),
        "reasoning": "\n".join(part.reasoning for part in parts if part.type == "reasoning" and not part.redacted),
        "finish_reason": output.stop_reason,
        "revision": output.model,
    }
