"""The one scheduler of conversations. A round holds every request that waits for no reply."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, Protocol, TypeVar, runtime_checkable

from steer.records import Ask, Exchange, Request

T = TypeVar("T")
#: Work that needs replies. It yields requests, is sent their exchanges, and in the end returns its result.
Conversation = Generator[Sequence[Request], Sequence[Exchange], T]


@runtime_checkable
class Planner(Protocol):
    """An `Ask` that can be told of requests before they are asked, as the engine's can."""

    dry_run: bool

    def check(self, requests: Sequence[Request]) -> None:
        """Raise InputError if a model could not take one of them."""

    def planned(self, requests: Sequence[Request]) -> AbstractContextManager[None]:
        """Within this, they will all be asked, in parts. They are checked now, and share one progress bar."""

    def affordable(self, groups: Iterable[Sequence[Request]]) -> int:
        """How many of these groups of planned requests, from the first, the budgets cover at their ceilings."""

    def interrupt(self) -> None:
        """Record a Ctrl-C that came between two rounds."""


@dataclass(slots=True)
class Started(Generic[T]):
    """A conversation that waits for the exchanges of `wanted` or, where that is None, has ended with its `result`."""

    conversation: Conversation[T]
    wanted: Sequence[Request] | None = None
    result: T = field(init=False)
    rounds: int = 0

    def advance(self, exchanges: Sequence[Exchange] | None) -> None:
        try:
            self.wanted = next(self.conversation) if exchanges is None else self.conversation.send(exchanges)
        except StopIteration as end:
            self.wanted, self.result = None, end.value
        else:
            self.rounds += 1


def start(conversation: Conversation[T]) -> Started[T]:
    """The conversation, at its first requests."""
    started = Started(conversation)
    started.advance(None)
    return started


def finish(started: Sequence[Started[T]], ask: Ask) -> None:
    """Take the conversations to their ends. They advance together, so that each round is asked as one."""
    while started := [each for each in started if each.wanted is not None]:
        exchanges = iter(ask([request for each in started for request in each.wanted or ()]))
        for each in started:
            each.advance(list(islice(exchanges, len(each.wanted or ()))))


def converse(conversations: Iterable[Conversation[T]], ask: Ask) -> list[T]:
    """Each conversation's result, in order."""
    started = list(map(start, conversations))
    finish(started, ask)
    return [each.result for each in started]
