"""What a batch API must do, and the HTTP that they share. Nothing here tries a call twice, or knows of the store."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import httpx

from steer.config import Model
from steer.models.base import CallError
from steer.models.failures import http_failure, untrusted_certificate
from steer.records import Reply, Request

Json = Mapping[str, Any]

#: The seconds that a provider may be silent, also after a large upload.
_SILENCE = 300


@dataclass(frozen=True)
class Batch:
    """A batch as its provider describes it."""

    id: str
    #: In seconds, by the provider's clock.
    created: float
    #: The provider's word for its state.
    status: str
    ended: bool
    total: int
    answered: int
    #: The addresses of its results.
    files: tuple[str, ...] = ()
    #: The token that it was created with, where the provider keeps one.
    token: str | None = None
    #: Why it failed as a whole.
    failure: CallError | None = None


class Line(NamedTuple):
    """One request's result: a chat completion, or an error that was not billed."""

    key: str
    #: The HTTP status that an ordinary call would have had.
    status: int
    body: Json


class NoRoom(CallError):
    """The provider's queue, or its limit on size, would not take the batch. A smaller one may fit."""


class NotFound(CallError):
    """The provider does not have, or no longer has, what was asked for."""


class BatchApi(ABC):
    """One model's batches. A failure is a CallError, whose `billed` is set if the call may have taken effect."""

    def __init__(self, model: Model, name: str, endpoint: str | None, key: str | None) -> None:
        """`name` is the provider's own for the model."""
        self._model, self._name, self._key = model, name, key
        self._address = self._root(endpoint and endpoint.rstrip("/"))
        self._client: httpx.Client | None = None

    @abstractmethod
    def _root(self, endpoint: str | None) -> str:
        """The address that the API's paths follow."""

    @abstractmethod
    def _headers(self) -> dict[str, str]: ...

    @abstractmethod
    def body(self, messages: list[dict[str, Any]], params: dict[str, Any]) -> Json:
        """One request as the provider takes it. litellm has translated the parameters, but not the messages."""

    @abstractmethod
    def stage(self, bodies: Mapping[str, Json], token: str) -> Json:
        """Return what `create` is to send, for these request bodies by key. This starts no work and costs nothing."""

    @abstractmethod
    def create(self, staged: Json) -> Batch:
        """Submit a batch. Each call makes another."""

    @abstractmethod
    def retrieve(self, id_: str) -> Batch: ...

    @abstractmethod
    def listed(self) -> Iterator[Batch]:
        """All the batches that the key can see, the newest first."""

    @abstractmethod
    def _line(self, record: Json) -> Line: ...

    def completion(self, body: Json) -> Json:
        """A successful line's body in OpenAI's format."""
        return body

    def results(self, batch: Batch) -> dict[str, Line]:
        """An ended batch's lines, by key. Raises NotFound if they have expired."""
        records = (raw for file in batch.files for raw in self._call("GET", file).content.splitlines() if raw.strip())
        try:
            lines = {line.key: line for line in map(self._line, map(json.loads, records))}
        except (ValueError, LookupError, TypeError) as error:
            raise CallError(f"the results of {batch.id} cannot be read ({error!r})", "server") from None
        if sum(line.status == 200 for line in lines.values()) < batch.answered:
            raise CallError(f"the results of {batch.id} are cut short", "server")
        return lines

    def could_be(self, batch: Batch, token: str, keys: Collection[str]) -> bool | None:
        """Whether this is the batch that was sent with that token and those keys. None if that cannot be told yet."""
        return batch.token == token

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def _pages(self, path: str, cursor: str) -> Iterator[Json]:
        """The items of a list. `cursor` is the parameter that names the item after which a page begins."""
        query: dict[str, Any] = {"limit": 100}
        while True:
            page = self._json("GET", path, params=query)
            yield from page["data"]
            if not (page["data"] and page.get("has_more")):
                return
            query[cursor] = page["data"][-1]["id"]

    def _json(self, method: str, path: str, **content: Any) -> Json:
        response = self._call(method, path, **content)
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise CallError(f"the reply is no JSON object: {response.text[:200]}", "server", billed=Reply()) from None

    def _post(self, path: str, body: Json) -> Json:
        """httpx's own encoding fails on half of a surrogate pair, which a replayed reply may hold."""
        return self._json("POST", path, content=json.dumps(body), headers={"Content-Type": "application/json"})

    def _call(self, method: str, path: str, **content: Any) -> httpx.Response:
        if self._client is None:
            self._client = httpx.Client(base_url=self._address, headers=self._headers(), timeout=_SILENCE)
            for given in ("headers", "extra_headers"):
                self._client.headers.update(self._model.params.get(given) or {})
        try:
            response = self._client.request(method, path, **content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            unreachable = CallError(f"cannot connect. Check the network and 'api_base' ({error})", "unreachable")
            raise untrusted_certificate(error) or unreachable from None
        except httpx.HTTPError as error:
            raise CallError(f"the connection dropped ({error!r})", "server", billed=Reply()) from None
        if response.is_success:
            return response
        failure = http_failure(response.status_code, response.text, response.headers, Request(self._model, "", ""))
        said = f"(HTTP {response.status_code}: {response.text})"
        if response.status_code in (404, 410):
            raise NotFound(f"not found. Does 'api_base' serve batches? {said}", "fatal")
        if response.status_code == 413 or (method == "POST" and failure.kind == "rate"):
            raise NoRoom(f"the provider has no room for it {said}", "rate", failure.retry_after)
        if response.status_code >= 500:
            raise CallError(str(failure), "server", failure.retry_after, billed=Reply())
        raise failure
