"""Turning a chat completion, as it is on OpenAI's wire, into a reply."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from steer.models.base import CallError
from steer.models.failures import http_failure
from steer.records import Reply, Request, ToolCall

#: Providers spell their finish reasons in many ways. Any that has none of these words is an ordinary end.
_CUT_OFF = re.compile(r"length|max_?\w*tokens|token_limit|context|pause_turn", re.IGNORECASE)
_FILTERED = re.compile(
    r"filter|refusal|safety|sensitive|recitation|prohibited|bl[oa]cklist|guardrail|toxic|spii|moderat|censor",
    re.IGNORECASE,
)
_GAVE_UP = re.compile(r"error|fail|malformed|abort|insufficient|cancel|time_?out|overload|interrupt", re.IGNORECASE)
#: An error as gateways put it in a reply's text: a labelled line, a stock phrase, JSON, or a note after partial text.
_ERROR_TEXT = re.compile(
    r"\A\W*([\w.]+ ){0,2}[\w.]*(error|exception)( code)?\**\s*([:\])]|\W*[45]\d\d\b).*\s*\Z"
    r"|\A\W*(http\W*)?([45]\d\d\W+)?(an? (\w+ )?error (has )?occurred|something went wrong[.,!]|request failed"
    r"|internal server error|bad gateway|gateway time.?out|too many requests|service (temporarily )?unavailable"
    r"|rate.limit (exceeded|reached)).*\s*\Z"
    r'|\A\s*\{\s*"error"\s*:\s*[{"]'
    r"|\[(\w+ )?error\b[^\]]{0,500}\]\s*\Z",
    re.IGNORECASE,
)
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
        return _read_choice(completion, request, omitted)
    except (AttributeError, KeyError, TypeError, ValueError):
        message = f"the reply is no chat completion: {str(completion)[:2000]}"
        raise CallError(message, "server", billed=Reply()) from None


def is_error_text(reply: Reply) -> bool:
    """Whether the text is a gateway's error message: it reads as one, and no model is said to have written it."""
    return not reply.output_tokens and bool(_ERROR_TEXT.search(reply.text))


def with_true_finish(reply: Reply, limit: int) -> Reply:
    """The reply, marked as cut off if it fills `limit` tokens. Some servers and adapters call that an ordinary end.

    Some count hidden reasoning against the limit and some do not. A reply that is longer was not held to it.
    """
    written = reply.output_tokens or 0
    if reply.finish == "stop" and limit in (written, written - reply.reasoning_tokens):
        return replace(reply, finish="length")
    return reply


def error_in(completion: Mapping[str, Any]) -> Any:
    """The error object that stands beside a completion's text, or None."""
    choice = (completion.get("choices") or [{}])[0]
    for holder in (completion, choice, choice.get("provider_specific_fields") or {}):
        error = holder.get("error")
        if any(error.values()) if isinstance(error, dict) else error:
            return error
    return None


def _read_choice(completion: Mapping[str, Any], request: Request, omitted: tuple[str, ...]) -> Reply:
    wants_logprobs = request.reads_probs
    choice = (completion.get("choices") or [{}])[0]
    message = choice.get("message") or {}
    extras = message.get("provider_specific_fields") or {}
    native = (choice.get("provider_specific_fields") or choice).get("native_finish_reason")
    finishes = f"{choice.get('finish_reason')} {native}"
    refusal = message.get("refusal") or extras.get("refusal")
    content = message.get("content") or refusal or ""
    parts = [{"text": content}] if isinstance(content, str) else content
    reasoning = message.get("reasoning_content") or message.get("reasoning") or extras.get("reasoning")
    refused = refusal or _FILTERED.search(finishes)
    logprobs = _read_logprobs(choice) if wants_logprobs and not refused else []
    usage = completion.get("usage") or {}
    reply = Reply(
        text="".join(part.get("text", "") for part in parts if part.get("type") not in _THINKING_PARTS),
        reasoning=str(reasoning or "".join(_thinking(part) for part in parts if part.get("type") in _THINKING_PARTS)),
        finish="refusal" if refused else "length" if _CUT_OFF.search(finishes) else "stop",
        logprobs=logprobs or None,
        revision=str(completion.get("model") or ""),
        service_tier=str(completion.get("service_tier") or usage.get("service_tier") or ""),
        speed=str(usage.get("speed") or ""),
        inference_geo=str(usage.get("inference_geo") or ""),
        omitted=omitted,
        tool_calls=tuple(map(as_tool_call, message.get("tool_calls") or ())),
        **_read_usage(usage),
    )
    if refused:
        return reply
    if is_error_text(reply):
        raise http_failure(429 if re.search(r"\b429\b", reply.text) else 200, reply.text, {}, request)
    error = error_in(completion)
    if error and http_failure(200, str(error), {}, request).filtered:
        return replace(reply, finish="refusal", error=str(error))
    if error or not message or _GAVE_UP.search(finishes):
        detail = error or native or choice.get("finish_reason") or "no choices"
        raise CallError(f"the server gave up on the reply ({detail})", "server", billed=reply)
    if wants_logprobs and reply.text.strip() and not any(top for _, top in logprobs):
        raise CallError(_NO_LOGPROBS, "fatal", billed=reply)
    return reply


def as_tool_call(call: Any) -> ToolCall:
    """A call from its JSON form: a `name` and any `arguments`, on their own or under `function`.

    Arguments should be text. Some models and servers give an object, or nothing where a tool takes none.
    """
    if not isinstance(call, Mapping):
        return ToolCall("", json.dumps(call))
    if isinstance(call.get("function"), Mapping):
        call = call["function"]
    arguments = call.get("arguments", call.get("parameters"))
    if not isinstance(arguments, str):
        arguments = json.dumps({} if arguments is None else arguments)
    return ToolCall(str(call.get("name") or ""), arguments or "{}")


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
