"""The Inspect task `steer/study`. It only asks: `steer analyze --answers` reads its log and does the statistics."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef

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

    async def nothing() -> str:
        return ""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        functions: list[dict[str, Any]] = [tool["function"] for tool in state.metadata["tools"]]
        state.tools = [ToolDef(nothing, each["name"], each["description"], {}).as_tool() for each in functions]
        return await generate(state, tool_calls="none")

    return solve
