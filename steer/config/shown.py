"""What may be written or shown of a model block. Only what is listed here as safe is; the rest may be a credential.

These functions take settings as plain data, so they serve a new run and a manifest that was written earlier alike.
"""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from steer.io.files import digest
from steer.redaction import redact, spellings

HIDDEN = "[hidden]"

_SAFE_KEYS = {
    *("model", "name", "revision", "readout", "samples", "system", "price", "spot_check", "batch", "step", "series"),
    *("concurrency", "attempts", "timeout", "requests_per_minute", "tokens_per_minute", "batch_tokens"),
}
#: Parameters whose text or whole number is shown. True, false, null and small numbers are shown under any name.
_SAFE_PARAMS = {
    *("max_tokens", "max_completion_tokens", "min_tokens", "budget_tokens", "thinking_budget", "num_ctx", "seed"),
    *("stop", "stop_token_ids", "logit_bias", "response_format", "guided_choice", "guided_regex"),
    *("reasoning_effort", "effort", "verbosity", "type", "service_tier", "speed", "inference_geo", "api_version"),
    *("tool_choice", "order", "only", "quantizations", "dtype", "device_map", "kind"),
}
#: Parameters that hold further parameters, to which the same list applies.
_GROUPS = {"extra_body", "thinking", "reasoning", "output_config", "chat_template_kwargs", "provider"}
_LARGEST_SAFE_NUMBER = 999
_SAFE_PATH = re.compile(r"(/(v\d+(alpha|beta)?|api|openai|anthropic|inference|chat))*/?")
_SHORTEST_SECRET = 4


def shown_model(block: Mapping[str, Any]) -> dict[str, Any]:
    """The model block with HIDDEN in place of all that is not known to be safe."""
    shown = {key: value if key in _SAFE_KEYS or value is None else HIDDEN for key, value in block.items()}
    if block.get("api_base"):
        shown["api_base"] = _shown_address(block["api_base"])
    # Some providers' keys could pass for the name of a variable.
    if (name := block.get("api_key_env")) and (name in os.environ or re.fullmatch(r"[A-Z]+(_[A-Z]+\d?)+", name)):
        shown["api_key_env"] = name
    if isinstance(block.get("params"), Mapping):
        shown["params"] = _shown_params(block["params"])
    return shown


def without_secrets(data: Any) -> Any:
    """Settings or a manifest, with each model block as it may be shown, and its secrets taken out of any error."""
    hidden = secrets_in(data)

    def clean(value: Any, is_message: bool) -> Any:
        if _is_model(value):
            return shown_model(value)
        if isinstance(value, dict):
            return {
                clean(key, is_message): clean(item, is_message or key in ("failures", "stopped", "cautions"))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [clean(item, is_message) for item in value]
        return redact(value, hidden) if is_message and isinstance(value, str) else value

    return clean(data, False)


def hidden_digests(settings: Mapping[str, Any]) -> dict[str, str]:
    """For each setting with a model block, a hash of its addresses and parameters, which may look alike when shown."""
    digests = {}
    for key, value in json.loads(json.dumps(settings, default=str)).items():
        if blocks := [[block.get("api_base"), block["params"]] for block in _models_in(value)]:
            digests[key] = digest(blocks)
    return digests


def secrets_in(data: Any) -> set[str]:
    """Every value that the model blocks in `data` hide, in each form in which a server's error might quote it."""
    values: list[str] = []
    for block in _models_in(data):
        values += _address_secrets(block.get("api_base") or "")
        values += _hidden_texts(block["params"], _shown_params(block["params"]))
    # An error may quote only the token of "Bearer TOKEN", or one cookie of several.
    parts = [part for value in values for part in re.split(r"[\s;:,=]+", value) if len(part) >= 8]
    found = {each.strip() for each in [*values, *parts]} - {HIDDEN}
    return {form for each in found if len(each) >= _SHORTEST_SECRET for form in spellings(each)}


def _is_model(value: Any) -> bool:
    return isinstance(value, dict) and "model" in value and isinstance(value.get("params"), dict)


def _models_in(data: Any) -> Iterator[dict[str, Any]]:
    if _is_model(data):
        yield data
    elif isinstance(data, dict):
        for key in sorted(data, key=str):
            yield from _models_in(data[key])
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _models_in(item)


def _shown_params(params: Mapping[str, Any]) -> dict[str, Any]:
    shown = {}
    for name, value in params.items():
        is_small = value is None or (isinstance(value, int | float) and abs(value) <= _LARGEST_SAFE_NUMBER)
        if not re.fullmatch(r"[\w-]+", str(name)):  # With no space after its colon, a name takes in its value.
            shown[HIDDEN] = HIDDEN
        elif name in _GROUPS and isinstance(value, Mapping):
            shown[name] = _shown_params(value)  # type: ignore[assignment]
        else:
            shown[name] = value if name in _SAFE_PARAMS or is_small else HIDDEN
    return shown


def _hidden_texts(value: Any, shown: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            if not re.fullmatch(r"[\w-]+", str(name)):
                yield str(name)
            yield from _hidden_texts(item, shown.get(name, HIDDEN) if isinstance(shown, Mapping) else shown)
    elif shown == HIDDEN and isinstance(value, list | tuple):
        for item in value:
            yield from _hidden_texts(item, HIDDEN)
    elif shown == HIDDEN and isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)


def _shown_address(address: str) -> str:
    """The scheme, host and port. Some gateways take their token in the path, so only a usual path is shown."""
    parts = urlsplit(address)
    path = parts.path if _SAFE_PATH.fullmatch(parts.path) else f"/{HIDDEN}"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def _address_secrets(address: str) -> Iterator[str]:
    parts = urlsplit(address)
    yield from (each for each in parts.path.split("/") if not _SAFE_PATH.fullmatch(f"/{each}"))
    yield parts.fragment
    if parts.password:
        yield from (parts.password, unquote(parts.password))
        for encoding in ("utf-8", "latin-1"):  # As clients send it in the Authorization header.
            yield b64encode(f":{unquote(parts.password)}".encode(encoding, "replace")).decode()
