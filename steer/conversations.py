"""The one scheduler of conversations. A round holds every request that waits for no reply."""

from collections.abc import Generator, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from steer.records import Ask, Exchange, Request

T = TypeVar("T")
#: Work that needs replies. It yields requests, is sent their exchanges, and in the end returns its result.
Conversation = Generator[Sequence[Request], Sequence[Exchange], T]


def converse(conversations: Iterable[Conversation[T]], ask: Ask) -> list[T]:
    """Each conversation's result, in order. They advance together, so that each round is asked as one."""
    results: dict[int, T] = {}
    waiting: list[tuple[int, Conversation[T], Sequence[Request]]] = []

    def advance(number: int, conversation: Conversation[T], exchanges: list[Exchange] | None) -> None:
        try:
            wanted = next(conversation) if exchanges is None else conversation.send(exchanges)
        except StopIteration as end:
            results[number] = end.value
        else:
            waiting.append((number, conversation, wanted))

    for number, conversation in enumerate(conversations):
        advance(number, conversation, None)
    while waiting:
        this_round, waiting = waiting, []
        exchanges = iter(ask([request for _, _, wanted in this_round for request in wanted]))
        for number, conversation, wanted in this_round:
            advance(number, conversation, list(islice(exchanges, len(wanted))))
    return [results[number] for number in range(len(results))]


def one_turn(request: Request) -> Conversation[Exchange]:
    """The conversation that is just this request."""
    (exchange,) = yield [request]
    return exchange
