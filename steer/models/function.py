"""Any Python callable as a model."""

import asyncio
import inspect
import json
import math
import reprlib
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from threading import Thread
from typing import Any

from steer.config import Model
from steer.errors import InputError
from steer.models.base import CallError, InProcess
from steer.models.completions import as_tool_call, is_error_text
from steer.models.fingerprint import fingerprint
from steer.records import Reply, Request

_FAILURES_IN_A_ROW = 20


class Function(InProcess):
    """Calls `function(messages)` for text or, with `readout: probs`, `function(messages, options)` for a dictionary.

    With tools it calls `function(messages, tools=...)`, for text, a call, or a list of calls.
    Calls come one at a time, and from the caller's thread, since hooks on a network are seldom safe in threads.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._function: Any = model.function
        self._mismatch = cache(self._find_mismatch)
        self.code = fingerprint(model.function)
        #: The fingerprint that stands for stored replies which carry none.
        self.code_of_unmarked = self.code
        try:
            json.dumps(model.params)
        except (TypeError, ValueError):
            raise InputError(
                "'params' tell stored replies apart, so they must be plain numbers, text, lists and dictionaries. "
                "Bind anything else with functools.partial, and change 'revision' when it changes."
            ) from None

    def identity(self, request: Request) -> Any:
        return ["function", self.model.model, self.model.revision, self.model.params]

    def accepts(self, reply: Reply) -> bool:
        return (reply.code or self.code_of_unmarked) == self.code and not is_error_text(reply)

    def check(self) -> None:
        """The function must take some kind of request. Each kind that it is sent is checked when it comes."""
        has_options = self.model.readout == "probs"
        if self._mismatch(has_options=False, keywords=("tools",)):
            self._check_call(has_options=has_options, keywords=())

    def check_request(self, request: Request) -> None:
        super().check_request(request)
        keywords = tuple(_arguments(request))
        for name in keywords:
            if name in self.model.params:
                raise InputError(f"steer sets the function's argument {name!r}. Take it out of 'params'.")
        self._check_call(has_options=request.reads_probs, keywords=keywords)

    def check_intervention(self, intervention: Mapping[str, Any]) -> None:
        """A function takes any steering, if it has the argument."""

    def _check_call(self, *, has_options: bool, keywords: tuple[str, ...]) -> None:
        if mismatch := self._mismatch(has_options=has_options, keywords=keywords):
            raise InputError(mismatch)

    def _find_mismatch(self, *, has_options: bool, keywords: tuple[str, ...]) -> str:
        """Why the function cannot be called so, or nothing if it can."""
        arguments = ["messages", "options"] if has_options else ["messages"]
        names = dict.fromkeys([*self.model.params, *keywords])
        try:
            with suppress(ValueError):  # Some compiled functions have no signature.
                inspect.signature(self._function).bind(*arguments, **names)
        except TypeError as error:
            call = ", ".join([*arguments, *(f"{name}=..." for name in names)])
            return f"the function must accept the call f({call}): {error}."
        return ""

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        failures = 0
        for index, request in enumerate(requests):
            outcome = self._call(request)
            failures = failures + 1 if isinstance(outcome, CallError) else 0
            yield index, CallError(str(outcome), "fatal") if failures >= _FAILURES_IN_A_ROW else outcome

    def _call(self, request: Request) -> Reply | CallError:
        options = [request.options] if request.reads_probs else []
        try:
            result = self._function(request.messages(), *options, **self.model.params, **_arguments(request))
            if inspect.isawaitable(result):
                result = _wait_for(result)
        except Exception as error:
            return CallError(f"the function raised {type(error).__name__}: {error}")
        revision = self.model.revision or ""
        if request.tools and not isinstance(result, str):
            calls = result if isinstance(result, list | tuple) else [result]
            with suppress(TypeError):  # Arguments that JSON cannot hold.
                if all(isinstance(call, Mapping) and as_tool_call(call).name for call in calls):
                    return Reply(tool_calls=tuple(map(as_tool_call, calls)), revision=revision, code=self.code)
            return CallError(
                "the function must return text, a call such as {'name': ..., 'arguments': {}}, or a list of calls, "
                f"not {reprlib.repr(result)}."
            )
        if not request.reads_probs:
            if isinstance(result, str):
                reply = Reply(str(result), revision=revision, code=self.code)
                return CallError(f"the function returned an error: {result}") if is_error_text(reply) else reply
            return CallError(f"the function must return text, not {type(result).__name__}.")
        if isinstance(result, Mapping) and result and set(result) <= set(request.options):
            with suppress(TypeError, ValueError):
                probs = {option: float(mass) for option, mass in result.items()}
                if all(mass >= 0 for mass in probs.values()) and math.fsum(probs.values()) <= 1.001:
                    return Reply(probs=probs, revision=revision, code=self.code)
        return CallError(
            f"the function must return a dictionary of probabilities for {request.options} that add up to at most 1, "
            f"not {reprlib.repr(result)}."
        )


def _arguments(request: Request) -> dict[str, Any]:
    """The keyword arguments that a function gets for this request, beside its `params`."""
    arguments: dict[str, Any] = {}
    if request.intervention:
        arguments["steering"] = request.intervention
    if request.tools:
        arguments["tools"] = request.tool_definitions()
    return arguments


def _wait_for(result: Awaitable[Any]) -> Any:
    async def awaited() -> Any:
        return await result

    future = asyncio.run_coroutine_threadsafe(awaited(), _loop())
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A loop in a thread, since a notebook's own is busy. It lasts, since a client keeps to the loop it first met."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="steer-function", daemon=True).start()
    return loop
