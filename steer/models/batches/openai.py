"""OpenAI's batches: a file of requests is uploaded, and a batch is made from it."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from steer.models.base import CallError
from steer.models.batches.base import Batch, BatchApi, Json, Line, NoRoom

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")


class OpenAIBatches(BatchApi):
    def _root(self, endpoint: str | None) -> str:
        return endpoint or "https://api.openai.com/v1"

    def _headers(self) -> dict[str, str]:
        organization = os.environ.get("OPENAI_ORGANIZATION") or os.environ.get("OPENAI_ORG_ID")
        headers = {
            "Authorization": self._key and f"Bearer {self._key}",
            "OpenAI-Organization": self._model.params.get("organization") or organization,
            "OpenAI-Project": os.environ.get("OPENAI_PROJECT_ID"),
        }
        return {name: value for name, value in headers.items() if value}

    def body(self, messages: list[dict[str, Any]], params: dict[str, Any]) -> Json:
        body = {"model": self._name, "messages": messages, **params}
        extra = body.pop("extra_body", None) or {}
        body.pop("stream", None)
        return body | extra

    def stage(self, bodies: Mapping[str, Json], token: str) -> Json:
        lines = ({"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": body} for key, body in bodies.items())
        file = (f"steer-{token}.jsonl", "".join(json.dumps(line) + "\n" for line in lines).encode())
        uploaded = self._json("POST", "files", data={"purpose": "batch"}, files={"file": file})
        return {
            "input_file_id": uploaded["id"],
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "metadata": {"steer": token},
        }

    def create(self, staged: Json) -> Batch:
        return _batch(self._post("batches", staged))

    def retrieve(self, id_: str) -> Batch:
        return _batch(self._json("GET", f"batches/{id_}"))

    def listed(self) -> Iterator[Batch]:
        return map(_batch, self._pages("batches", "after"))

    def _line(self, record: Json) -> Line:
        if response := record.get("response"):
            return Line(record["custom_id"], response["status_code"], response.get("body") or {})
        return Line(record["custom_id"], 503, {"error": record.get("error")})  # It expired, or was cancelled.


def _batch(record: Json) -> Batch:
    counts = record.get("request_counts") or {}
    files = (record.get("output_file_id"), record.get("error_file_id"))
    return Batch(
        record["id"],
        record["created_at"],
        record["status"],
        ended=record["status"] in _ENDED,
        total=counts.get("total", 0),
        answered=counts.get("completed", 0),
        files=tuple(f"files/{file}/content" for file in files if file),
        token=(record.get("metadata") or {}).get("steer"),
        failure=_failure(record) if record["status"] == "failed" else None,
    )


def _failure(record: Json) -> CallError:
    errors = (record.get("errors") or {}).get("data") or []
    codes = {error.get("code") for error in errors}
    said = "; ".join(dict.fromkeys(f"{error.get('code')}: {error.get('message')}" for error in errors))
    message = f"{record['id']} failed, at no cost ({said or 'no reason is given'})"
    if codes & {"token_limit_exceeded", "request_limit_exceeded"}:
        return NoRoom(message, "rate")
    if codes <= {"server_error", "internal_error"}:
        return CallError(message, "server")
    return CallError(f"{message}. Mend that, or leave out 'batch'", "fatal")
