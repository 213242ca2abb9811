"""Anthropic's batches: one call carries all the requests. litellm cannot create these, and only translates."""

import os
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any

import httpx

from steer.models.base import CallError
from steer.models.batches.base import Batch, BatchApi, Json, Line, NotFound

# litellm is imported where it is used, by which time `steer.models.hosted` has set it up.

_PATH = "v1/messages/batches"
#: The HTTP status of each type of error in an ordinary call. Any other type is the server's fault.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches(BatchApi):
    def _root(self, endpoint: str | None) -> str:
        return (endpoint or "https://api.anthropic.com").removesuffix("/messages").removesuffix("/v1")

    def _headers(self) -> dict[str, str]:
        headers = {"anthropic-version": "2023-06-01"}
        if self._key:
            headers["x-api-key"] = self._key
        elif token := os.environ.get("ANTHROPIC_AUTH_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        return headers

    def body(self, messages: list[Any], params: dict[str, Any]) -> Json:
        import litellm

        sent = {name: value for name, value in params.items() if name not in ("stream", "json_mode")}
        return litellm.AnthropicConfig().transform_request(self._name, messages, sent, {}, {})

    def stage(self, bodies: Mapping[str, Json], token: str) -> Json:
        return {"requests": [{"custom_id": key, "params": body} for key, body in bodies.items()]}

    def create(self, staged: Json) -> Batch:
        return self._batch(self._post(_PATH, staged))

    def retrieve(self, id_: str) -> Batch:
        return self._batch(self._json("GET", f"{_PATH}/{id_}"))

    def listed(self) -> Iterator[Batch]:
        return map(self._batch, self._pages(_PATH, "after_id"))

    def could_be(self, batch: Batch, token: str, keys: Collection[str]) -> bool | None:
        """A batch has no token, so only its size tells, and at the end the keys of its results."""
        if batch.total != len(keys):
            return False
        if not batch.ended:
            return None
        try:
            found = self.results(batch)
        except NotFound:
            return True  # Nothing can tell now, so it is taken to have been billed.
        if len(found) < batch.total:
            raise CallError(f"the results of {batch.id} are cut short", "server")
        return found.keys() == set(keys)

    def completion(self, body: Json) -> Json:
        import litellm

        response = litellm.ModelResponse()
        whole = {**body, "usage": body.get("usage") or {}}
        litellm.AnthropicConfig().transform_parsed_response(whole, httpx.Response(200), response)
        completion = response.model_dump(warnings=False)
        completion["choices"][0]["provider_specific_fields"] = {"native_finish_reason": body.get("stop_reason")}
        return completion

    def _line(self, record: Json) -> Line:
        key, result = record["custom_id"], record["result"]
        if result["type"] == "succeeded":
            return Line(key, 200, result["message"])
        if result["type"] == "errored":
            return Line(key, _STATUSES.get(result["error"].get("error", {}).get("type"), 500), result["error"])
        return Line(key, 503, result)  # It expired, or was cancelled.

    def _batch(self, record: Json) -> Batch:
        results = record.get("results_url") or ""
        if not results.startswith(f"{self._address}/"):  # The key goes to no other address than the model's.
            results = f"{_PATH}/{record['id']}/results"
        return Batch(
            record["id"],
            datetime.fromisoformat(record["created_at"]).timestamp(),
            record["processing_status"],
            ended=record["processing_status"] == "ended",
            total=sum(record["request_counts"].values()),
            answered=record["request_counts"].get("succeeded", 0),
            files=(results,),
        )
