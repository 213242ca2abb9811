"""The answer is the tool that the model calls."""

import json
import re
from collections.abc import Sequence

from steer.design.settings import Settings
from steer.formats.base import Format
from steer.io.tables import Table
from steer.parsing import Reading, certain, is_refusal
from steer.records import Reply, ToolCall
from steer.registry import register
from steer.scoring.base import ANSWER, Score, Scorer, Steps
from steer.scoring.imported import imported_readings

#: Why a reply has no answer, as `reading_note` gives it.
NO_CALL, SEVERAL_CALLS, UNKNOWN_TOOL, BROKEN_ARGUMENTS = "no call", "several calls", "unknown tool", "broken arguments"
_WRITTEN_CALL = re.compile(r"^\[call (\S*) ?(.*)\]$", re.MULTILINE)


@register
class Called(Scorer):
    name = "called"
    description = "read from the one tool that the model called"

    def score(self, form: Format, settings: Settings, steps: Steps) -> Score:
        return Score(form.named(form.read(steps[ANSWER].reply, settings), settings))

    def imported(self, form: Format, settings: Settings, table: Table) -> list[Score]:
        """A file gives each call on a line of its reply, as `trials.csv` does."""
        replies = table.raw("reply")

        def read(row: int) -> Reading:
            calls = tuple(ToolCall(*call) for call in _WRITTEN_CALL.findall(replies[row]))
            return form.named(form.read(Reply(replies[row], tool_calls=calls), settings), settings)

        return list(map(Score, imported_readings(table, form.answer_names, read)))


def read_call(reply: Reply | None, tools: tuple[str, ...]) -> Reading:
    """The tool that was called. Only exactly one well-formed call of an offered tool is an answer."""
    if reply is None:
        return Reading("error")
    if reply.finish == "length":
        return Reading("truncated")
    if reply.finish == "refusal" or (not reply.tool_calls and is_refusal(reply.text)):
        return Reading("refused")
    if fault := _fault(reply.tool_calls, tools):
        return Reading("unparsed", note=fault)
    return certain(reply.tool_calls[0].name, tools)


def _fault(calls: Sequence[ToolCall], tools: tuple[str, ...]) -> str:
    if not calls:
        return NO_CALL
    if len(calls) > 1:
        return SEVERAL_CALLS
    if calls[0].name not in tools:
        return UNKNOWN_TOOL
    try:
        arguments = json.loads(calls[0].arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return BROKEN_ARGUMENTS
    return "" if isinstance(arguments, dict) else BROKEN_ARGUMENTS
