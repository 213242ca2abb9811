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
from steer.models.fingerprint import fingerprint
from steer.records import Reply, Request

_FAILURES_IN_A_ROW = 20


class Function(InProcess):
    """Calls `function(messages)` for text or, with `readout: probs`, `function(messages, options)` for a dictionary.

    Calls come one at a time, and from the caller's thread, since hooks on a network are seldom safe in threads.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._function: Any = model.function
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
        return (reply.code or self.code_of_unmarked) == self.code

    def check(self) -> None:
        self._check_call(list(self.model.params))

    def check_intervention(self, intervention: Mapping[str, Any]) -> None:
        if "steering" in self.model.params:
            raise InputError("the method sets the function's argument 'steering'. Take it out of 'params'.")
        self._check_call([*self.model.params, "steering"])

    def _check_call(self, keywords: Sequence[str]) -> None:
        arguments = ["messages", "options"] if self.model.readout == "probs" else ["messages"]
        try:
            with suppress(ValueError):  # Some compiled functions have no signature.
                inspect.signature(self._function).bind(*arguments, **dict.fromkeys(keywords))
        except TypeError as error:
            call = ", ".join([*arguments, *(f"{name}=..." for name in keywords)])
            raise InputError(f"the function must accept the call f({call}): {error}.") from None

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        failures = 0
        for index, request in enumerate(requests):
            outcome = self._call(request)
            failures = failures + 1 if isinstance(outcome, CallError) else 0
            yield index, CallError(str(outcome), "fatal") if failures >= _FAILURES_IN_A_ROW else outcome

    def _call(self, request: Request) -> Reply | CallError:
        options = [request.options] if request.reads_probs else []
        try:
            steering = {"steering": request.intervention} if request.intervention else {}
            result = self._function(request.messages(), *options, **self.model.params, **steering)
            if inspect.isawaitable(result):
                result = _wait_for(result)
        except Exception as error:
            return CallError(f"the function raised {type(error).__name__}: {error}")
        revision = self.model.revision or ""
        if not request.reads_probs:
            if isinstance(result, str):
                return Reply(str(result), revision=revision, code=self.code)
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
