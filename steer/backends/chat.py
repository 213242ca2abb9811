"""The chat-completions format, as both litellm and OpenAI-compatible servers speak it."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from steer.backends.base import CallError, OtherIdentity, Remote
from steer.backends.failures import Rejection, http_failure
from steer.config import Model
from steer.records import Reply, Request

#: The default `max_tokens`, by whether the model reasons (None: unknown).
DEFAULT_MAX_TOKENS = {False: 1024, None: 4096, True: 16384}
#: The default for reading one word's probabilities, and the least to which a default is lowered for a server.
_MAX_TOKENS_FOR_A_WORD, _LEAST_MAX_TOKENS = 5, 256
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_CUT_OFF = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_GAVE_UP = {"error", "abort", "insufficient_system_resource"}

_NO_LOGPROBS = (
    "the server returned no logprobs, which 'readout: probs' needs. Use 'readout: text', or a server with them."
)


class Chat(Remote):
    """Our own defaults give way to what a server will take. The user's parameters are never dropped or changed."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.price = model.price
        self.defaults: dict[str, Any] = {"temperature": 0, "max_tokens": DEFAULT_MAX_TOKENS[None]}
        #: The defaults that the model is known not to take, and those that its server has rejected.
        self.omitted: tuple[str, ...] = ()
        self._rejected: set[str] = set()
        #: A lower `max_tokens` that the server took, after it had refused our default.
        self._lowered = 0
        self._user_sets_limit = any(name in model.params for name in _LIMIT_NAMES)

    @abstractmethod
    async def complete(self, request: Request, params: dict[str, Any]) -> Mapping[str, Any]:
        """Send one request and return the completion as it is on OpenAI's wire."""

    @property
    def endpoint(self) -> str | None:
        return self.model.api_base

    def params(self, request: Request) -> dict[str, Any]:
        params = dict(self.defaults)
        if request.reads_probs:
            params |= {"logprobs": True, "top_logprobs": 20, "max_tokens": _MAX_TOKENS_FOR_A_WORD}
        if "max_completion_tokens" in self.model.params:
            del params["max_tokens"]
        params |= self.model.params
        if isinstance(params.get("seed"), int):
            params["seed"] += request.sample  # One seed for all samples would pay for copies.
        return {name: value for name, value in params.items() if value is not None}

    def identity(self, request: Request) -> Any:
        return [self.model.model, self.model.revision, self.endpoint, self.params(request)]

    def other_identities(self, request: Request, limits: Sequence[int]) -> Iterator[OtherIdentity]:
        """Our default temperature may differ too, since litellm's table comes to know which models refuse it."""
        *same, params = self.identity(request)
        rest = {name: value for name, value in params.items() if name not in _LIMIT_NAMES}
        variants = [(rest, lambda reply: True)]
        if "temperature" in self.omitted:
            variants.append((rest | {"temperature": 0}, lambda reply: True))
        elif "temperature" not in self.model.params:
            without = {name: value for name, value in rest.items() if name != "temperature"}
            variants.append((without, lambda reply: "temperature" in reply.omitted))
        for limit in limits:
            for name in _LIMIT_NAMES:
                yield from ((limit, [*same, others | {name: limit}], fits) for others, fits in variants)

    def accepts(self, reply: Reply) -> bool:
        return self.model.params.get("temperature") is None or "temperature" not in reply.omitted

    def has_more_room(self, request: Request, limit: int, reply: Reply) -> bool:
        """A default that the server lowered would only be lowered again."""
        if reply.max_tokens:
            return self._user_sets_limit and self.max_tokens(request) > reply.max_tokens
        return self.max_tokens(request) > limit

    def max_tokens(self, request: Request) -> int:
        given = self.model.params
        default = _MAX_TOKENS_FOR_A_WORD if request.reads_probs else self.defaults["max_tokens"]
        return given.get("max_completion_tokens") or given.get("max_tokens") or default

    async def send(self, request: Request) -> Reply:
        wanted = self.max_tokens(request)
        limit = min(wanted, self._lowered or wanted)
        while True:
            params, rejected = self.params(request), tuple(sorted(self._rejected))
            if "temperature" in rejected:
                del params["temperature"]
            if "max_tokens" in params:
                del params["max_tokens"]
                params["max_completion_tokens" if "max_tokens" in rejected else "max_tokens"] = limit
            try:
                reply = _read_completion(await self.complete(request, params), request, self.omitted + rejected)
            except Rejection as error:
                if error.filtered:  # Such a prompt may be billed, and its usage is not reported.
                    return Reply(finish="refusal", error=str(error))
                limit = self._give_way(error, params, limit)
                continue
            if limit == wanted:
                return reply
            # One long prompt must not take the room of all the others.
            self._lowered = max(self._lowered, limit, DEFAULT_MAX_TOKENS[False])
            return replace(reply, max_tokens=limit)

    def _give_way(self, error: Rejection, params: Mapping[str, Any], limit: int) -> int:
        """Change the default that the server objects to, and return the `max_tokens` to try. Raise if there is none."""
        too_many = error.overflowed or any(map(error.rejects, _LIMIT_NAMES))
        if error.rejects("temperature") and "temperature" in params and "temperature" not in self.model.params:
            self._rejected.add("temperature")
        elif "max_tokens" in params and "max_completion_tokens" in error.said and "support" in error.said.lower():
            self._rejected.add("max_tokens")
        elif too_many and not self._user_sets_limit and limit // 2 >= _LEAST_MAX_TOKENS:
            return limit // 2
        else:
            raise error
        return limit


def _read_completion(completion: Mapping[str, Any], request: Request, omitted: tuple[str, ...]) -> Reply:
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
    finishes = {choice.get("finish_reason"), native}
    refusal = message.get("refusal") or extras.get("refusal")
    content = message.get("content") or refusal or ""
    refused = refusal or finishes & {"content_filter", "refusal"}
    logprobs = _read_logprobs(choice) if wants_logprobs and not refused else []
    reply = Reply(
        text=content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
        reasoning=str(message.get("reasoning_content") or message.get("reasoning") or extras.get("reasoning") or ""),
        finish="refusal" if refused else "length" if finishes & _CUT_OFF else "stop",
        logprobs=logprobs or None,
        revision=str(completion.get("model") or ""),
        service_tier=str(completion.get("service_tier") or ""),
        omitted=omitted,
        **_read_usage(completion.get("usage") or {}),
    )
    if not (message or refused) or finishes & _GAVE_UP:
        detail = completion.get("error") or native or choice.get("finish_reason") or "no choices"
        raise CallError(f"the server gave up on the reply ({detail})", "server", billed=reply)
    if wants_logprobs and not refused and reply.text.strip() and not any(top for _, top in logprobs):
        raise CallError(_NO_LOGPROBS, "fatal", billed=reply)
    return reply


def _read_logprobs(choice: Mapping[str, Any]) -> list[tuple[str, list[tuple[str, float | None]]]]:
    """Some servers send null for a log probability that JSON cannot hold. It is kept as unknown."""
    return [
        (
            place["token"],
            [
                (t["token"], None if t.get("logprob") is None else float(t["logprob"]))
                for t in place.get("top_logprobs") or []
            ],
        )
        for place in (choice.get("logprobs") or {}).get("content") or []
    ]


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
