"""The Inspect task `steer/study`. It only asks: `steer analyze --answers` reads its log and does the statistics."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef

_MESSAGES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}


@task
def study(experiment: str) -> Task:
    """The questions of an experiment file, or of a bundled one such as wvs."""
    from steer.api import export_questions  # Inspect imports this module whenever it starts.

    samples = [
        Sample(
            [_MESSAGES[message["role"]](content=message["content"]) for message in line["messages"]],
            id=line["id"],
            metadata=line["metadata"] | {"tools": line.get("tools", [])},
        )
        for line in export_questions(experiment)
    ]
    return Task(samples, solver=ask_once(), config=GenerateConfig(temperature=0), fail_on_error=False)


@solver
def ask_once() -> Solver:
    """Offer the question's tools, if it has any. A call is the answer, so none is carried out."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.tools = [_tool(definition["function"]) for definition in state.metadata["tools"]]
        return await generate(state, tool_calls="none")

    return solve


def _tool(function: dict[str, Any]) -> Tool:
    async def nothing() -> str:  # Inspect writes a tool's name onto its function, so each needs its own.
        return ""

    return ToolDef(nothing, function["name"], function["description"], {}).as_tool()
