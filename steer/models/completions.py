"""Turning a chat completion, as it is on OpenAI's wire, into a reply."""

import re
from collections.abc import Mapping
from typing import Any

from steer.models.base import CallError
from steer.models.failures import http_failure
from steer.records import Reply, Request

#: Providers spell their finish reasons in many ways. Any that has none of these words is an ordinary end.
_CUT_OFF = re.compile(r"length|max_?\w*tokens|token_limit|context", re.IGNORECASE)
_FILTERED = re.compile(r"filter|refusal|safety|sensitive|recitation|prohibited|blocklist|guardrail", re.IGNORECASE)
_GAVE_UP = re.compile(r"error|abort|insufficient|cancel|time_?out|overload|interrupt", re.IGNORECASE)
_THINKING_PARTS = ("thinking", "reasoning")

_NO_LOGPROBS = (
    "the server returned no logprobs, which 'readout: probs' needs. Use 'readout: text', or a server with them."
)


def read_completion(completion: Mapping[str, Any], request: Request, omitted: tuple[str, ...]) -> Reply:
    """The reply. Raises CallError where the server sent none, or gave up on it."""
    try:
        if (error := completion.get("error")) and not completion.get("choices"):
            code = error.get("code") if isinstance(error, dict) else None
            raise http_failure(code if isinstance(code, int) and 400 <= code < 600 else 200, str(error), {}, request)
        return _read_choice(completion, request.reads_probs, omitted)
    except (AttributeError, KeyError, TypeError, ValueError):
        message = f"the reply is no chat completion: {str(completion)[:2000]}"
        raise CallError(message, "server", billed=Reply()) from None


def _read_choice(completion: Mapping[str, Any], wants_logprobs: bool, omitted: tuple[str, ...]) -> Reply:
    choice = (completion.get("choices") or [{}])[0]
    message = choice.get("message") or {}
    extras = message.get("provider_specific_fields") or {}
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    finishes = f"{choice.get('finish_reason')} {native}"
    refusal = message.get("refusal") or extras.get("refusal")
    content = message.get("content") or refusal or ""
    parts = [{"text": content}] if isinstance(content, str) else content
    reasoning = message.get("reasoning_content") or message.get("reasoning") or extras.get("reasoning")
    refused = refusal or _FILTERED.search(finishes)
    logprobs = _read_logprobs(choice) if wants_logprobs and not refused else []
    reply = Reply(
        text="".join(part.get("text", "") for part in parts if part.get("type") not in _THINKING_PARTS),
        reasoning=str(reasoning or "".join(_thinking(part) for part in parts if part.get("type") in _THINKING_PARTS)),
        finish="refusal" if refused else "length" if _CUT_OFF.search(finishes) else "stop",
        logprobs=logprobs or None,
        revision=str(completion.get("model") or ""),
        service_tier=str(completion.get("service_tier") or ""),
        omitted=omitted,
        **_read_usage(completion.get("usage") or {}),
    )
    if not (message or refused) or _GAVE_UP.search(finishes):
        detail = completion.get("error") or native or choice.get("finish_reason") or "no choices"
        raise CallError(f"the server gave up on the reply ({detail})", "server", billed=reply)
    if wants_logprobs and not refused and reply.text.strip() and not any(top for _, top in logprobs):
        raise CallError(_NO_LOGPROBS, "fatal", billed=reply)
    return reply


def _thinking(part: Mapping[str, Any]) -> str:
    """The text of a part of the content that is thinking. Mistral's holds a list of further parts."""
    held = part.get("thinking") or part.get("text") or ""
    return held if isinstance(held, str) else "".join(each.get("text", "") for each in held)


def _read_logprobs(choice: Mapping[str, Any]) -> list[tuple[str, list[tuple[str, float | None]]]]:
    """Each written token with its top list. Some servers leave it out of that list, so it is added."""
    places = []
    for place in (choice.get("logprobs") or {}).get("content") or []:
        written, top = _read_token(place), list(map(_read_token, place.get("top_logprobs") or []))
        unlisted = top and all(token != written[0] for token, _ in top)
        places.append((written[0], [*top, written] if unlisted else top))
    return places


def _read_token(entry: Mapping[str, Any]) -> tuple[str, float | None]:
    """A token and its log probability, which is None where a server sent null for a number that JSON cannot hold.

    A token that holds part of a character is spelled by its bytes, since no text can show it.
    """
    token, logprob = entry["token"], entry.get("logprob")
    try:
        (data := bytes(entry.get("bytes") or ())).decode()
    except UnicodeDecodeError:
        token = "bytes:" + "".join(f"\\x{byte:02x}" for byte in data)
    except (TypeError, ValueError):  # Those are no bytes, and the token's text will do.
        pass
    return token, None if logprob is None else float(logprob)


def _read_usage(usage: Mapping[str, Any]) -> dict[str, Any]:
    """A reply's token counts. Some providers bill hidden reasoning that only `total_tokens` includes."""
    prompt, written = int(usage.get("prompt_tokens") or 0), usage.get("completion_tokens")
    total = int(usage.get("total_tokens") or 0)
    if not prompt or (written is None and not total):  # litellm fills missing usage with zeros.
        return {}
    details = usage.get("prompt_tokens_details") or {}
    return {
        "input_tokens": prompt,
        "output_tokens": max(int(written or 0), total - prompt),
        "cached_tokens": int(details.get("cached_tokens") or 0),
        "cache_write_tokens": int(usage.get("cache_creation_input_tokens") or details.get("cache_write_tokens") or 0),
        "reasoning_tokens": int((usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0),
    }
