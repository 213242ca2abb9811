"""Which stored reply answers a request: one is reused exactly when asking again would be the same question."""

from dataclasses import dataclass
from typing import Any

from steer.engine.store import Store, Stored
from steer.io.files import digest
from steer.models.base import Backend
from steer.parsing import read_reply
from steer.records import Reply, Request


def reply_key(identity: Any, request: Request) -> str:
    """What a reply is stored under. Users' paid replies are found by it, so it must never change."""
    key = [identity, request.messages(), request.options if request.reads_probs else None, request.sample]
    if request.intervention:
        key.append(request.intervention)
    if request.tools:
        key.append({"tools": request.tool_definitions()})
    return digest(key)


@dataclass(frozen=True, slots=True)
class Job:
    """A request that is to be sent."""

    key: str
    request: Request
    backend: Backend
    #: The store's last id when it was searched for this request.
    searched_to: int
    #: The `retry` for the new reply, which puts it ahead of those that the key has already.
    retry: int = 0

    def newer_reply(self, store: Store) -> Stored | None:
        """The reply that has been stored since the search, by this process or another."""
        found = store.replies(self.key, self.searched_to)
        return next((each for each in found if self.backend.accepts(each.reply)), None)


def find_reply(store: Store, backend: Backend, request: Request, key: str, limits: list[int]) -> Stored | None:
    """The stored reply to use. `limits` are the values of `max_tokens` that the model has been asked with.

    A reply that finished does not depend on its limit. One that was cut off stands until there is more room.
    """
    found = [(backend.max_tokens(request), each) for each in store.replies(key) if backend.accepts(each.reply)]
    if not found:
        found = [
            (limit, each)
            for limit, identity, fits in backend.other_identities(request, limits)
            for each in store.replies(reply_key(identity, request))
            if fits(each.reply) and backend.accepts(each.reply)
        ]
        found.sort(key=lambda pair: (_is_cut_off(pair[1].reply, request), -pair[1].reply.retry, pair[1].id))
    for limit, each in found:
        if not (backend.has_more_room(request, limit, each.reply) and _is_cut_off(each.reply, request)):
            return each
    return None


def _is_cut_off(reply: Reply, request: Request) -> bool:
    """A reading of probabilities always stops at its limit, and lacks nothing if the answer came before that."""
    if reply.finish != "length":
        return False
    return not (request.reads_probs and read_reply(reply, request.options, request.label).status == "ok")
