"""Which stored reply answers a request: one is reused exactly when asking again would be the same question."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from steer.config import Model
from steer.engine.store import Run, Store, Stored
from steer.errors import InputError
from steer.io.files import digest
from steer.models import open_backend
from steer.models.base import Backend
from steer.models.chat import DEFAULT_MAX_TOKENS, LIMIT_NAMES
from steer.models.completions import is_error_text, with_true_finish
from steer.parsing import read_reply
from steer.records import Exchange, Reply, Request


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

    def usable(key: str, limit: int) -> list[tuple[int, Stored]]:
        accepted = (each for each in store.replies(key) if backend.accepts(each.reply))
        return [(limit, each._replace(reply=backend.corrected(each.reply, limit))) for each in accepted]

    found = usable(key, backend.max_tokens(request))
    if not found:
        found = [
            (limit, each)
            for other, identity, fits in backend.other_identities(request, limits)
            for limit, each in usable(reply_key(identity, request), other)
            if fits(each.reply)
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


def stored_exchanges(store: Store, run: Run) -> list[Exchange]:
    """A past run's exchanges. A reply that was stored as whole, but is cut off or an error, is not given as whole."""
    blocks = {block["name"]: block for block in run.manifest["settings"].get("models", ())}
    with store.db.transaction(write=False):
        defaults = {limit for _, limit in store.token_limits() if limit >= DEFAULT_MAX_TOKENS[False]}
    default_of = cache(lambda name: _default_limit(blocks[name]))

    def corrected(exchange: Exchange) -> Exchange:
        reply, name = exchange.reply, exchange.factors["model"]
        if reply is None or reply.logprobs or name not in blocks or blocks[name]["model"].startswith("local/"):
            return exchange
        if is_error_text(reply):
            return replace(exchange, reply=None, error=f"an error was stored as the reply: {reply.text[:500]}")
        params = blocks[name].get("params") or {}
        limit = reply.max_tokens or next(filter(None, map(params.get, LIMIT_NAMES)), None)
        # A default may take litellm to find, which is slow to import. So it is found only where it could matter.
        if not limit and any(with_true_finish(reply, each) is not reply for each in defaults):
            limit = default_of(name)
        return replace(exchange, reply=with_true_finish(reply, limit)) if limit else exchange

    return list(map(corrected, store.exchanges(run)))


def _default_limit(block: Mapping[str, Any]) -> int:
    """The `max_tokens` of a text reply from this model where the user sets none, or 0 if that is unknown."""
    if block["model"].startswith("server/"):
        return DEFAULT_MAX_TOKENS[None]
    with suppress(InputError):
        model = Model.model_validate(block["model"])
        return open_backend(model).max_tokens(Request(model, "", ""))
    return 0
