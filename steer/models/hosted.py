"""Any model that litellm knows."""

import json
import logging
import os
import re
import warnings
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any

from steer.config import Model, Price
from steer.errors import InputError
from steer.io.files import digest
from steer.models.base import CallError
from steer.models.batches import BATCH_APIS, BatchApi
from steer.models.chat import DEFAULT_MAX_TOKENS, Chat, Terms
from steer.models.completions import error_in
from steer.models.failures import Rejection, causes, http_failure, untrusted_certificate
from steer.models.prices import PriceList, in_batches
from steer.records import Reply, Request

# Left alone, importing litellm fetches files and loads any .env file that it finds above the environment.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm
import openai

litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True
litellm.drop_params = False
logging.getLogger("LiteLLM").setLevel(logging.ERROR)  # It warns of each new event loop.
warnings.filterwarnings("ignore", "Items? .* on TypedDict class")  # pydantic, about litellm's own types.

log = logging.getLogger(__name__)

_LOGPROBS = {"logprobs": True, "top_logprobs": 20}
#: Parameters that are about the call, and not the model. A batch cannot stream.
_NOT_IN_A_BODY = {*litellm.types.utils.all_litellm_params, "stream", "timeout", "extra_headers", "organization"}
#: Beside PROVIDER_API_KEY and the like, the variables from which litellm takes a provider's credentials.
_OTHER_PREFIXES = {
    "bedrock": "AWS",
    "sagemaker": "AWS",
    "gemini": "GOOGLE",
    "huggingface": "HF",
    "together": "TOGETHER",
}

#: The models that are connected, in all of this process's runs. litellm keeps one set of clients for them all.
_connected: set["Hosted"] = set()


class Hosted(Chat):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        try:
            self._name, self._provider, *_ = litellm.get_llm_provider(model.model, api_base=model.api_base)
        except openai.APIError:
            raise InputError(
                "no provider is known by that name. Write it as openai/NAME, anthropic/NAME or any other litellm "
                "name, or as local/NAME, server/NAME or sim/NAME."
            ) from None
        listed = (litellm.model_cost.get(name) for name in (f"{self._provider}/{self._name}", self._name))
        about: Mapping[str, Any] = next(
            (entry for entry in listed if entry and self._provider in entry.get("litellm_provider", "")), {}
        )
        self._mode = about.get("mode")
        self._prices = PriceList(about, self.given, self.endpoint)
        self.price = self.price_of(Reply())
        self.reserves_max_tokens = self._provider in ("openai", "azure")
        self.reasons = bool(about.get("supports_reasoning")) if about else None
        self.defaults["max_tokens"] = min(
            DEFAULT_MAX_TOKENS[self.reasons], about.get("max_output_tokens") or DEFAULT_MAX_TOKENS[True]
        )
        self.self_hosted = self._provider == "hosted_vllm"
        if least := about.get("prompt_cache_min_tokens"):
            self.least_cached_tokens = min(self.least_cached_tokens, int(least))
        #: From GPT-5.6, writing to the cache costs extra, and by default each call writes its whole prompt.
        self._has_breakpoints = bool(
            about.get("supports_openai_prompt_cache_breakpoint", about.get("supports_prompt_cache_breakpoint"))
        )
        self.context = about.get("max_input_tokens")
        self._listed_without_tools = about.get("supports_function_calling") is False
        #: Whether this address has refused tools in a chat completion, because the model reasons.
        self._tools_need_responses = False
        self._check_params()
        self.make_room_to_think(self._translated(self._given()))
        if end := about.get("deprecation_date"):
            successor = f" Its successor is {about['successor_model']}." if about.get("successor_model") else ""
            log.warning(
                "%s: its provider has announced %s as its end, after which a study of it cannot be repeated.%s",
                model.name,
                end,
                successor,
            )

    def _check_params(self) -> None:
        """Refuse the user's parameters, and drop our own temperature, where litellm knows that they would fail."""
        model = self.model
        if "temperature" not in model.params and not self._takes({"temperature": 0} | self._given()):
            del self.defaults["temperature"]
            self.omitted = ("temperature",)
        if not self._takes(self._given()):
            refused = [name for name, value in self._given().items() if not self._takes({name: value})] or model.params
            raise InputError(f"the model does not take the given {', '.join(refused)}. Change 'params'.")
        if model.readout == "probs" and not self._takes(_LOGPROBS | self._given()):
            if self._takes(_LOGPROBS | self._given() | {"reasoning_effort": "none"}):
                raise InputError(
                    "the model gives logprobs, which 'readout: probs' needs, only with reasoning off. "
                    "Set 'params: {reasoning_effort: none}', or use 'readout: text'."
                )
            raise InputError("the model gives no logprobs, which 'readout: probs' needs. Use 'readout: text'.")

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.model.params.items() if value is not None}

    def _translated(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters as the provider gets them. For some models, an effort becomes a thinking budget."""
        return litellm.utils.get_optional_params(model=self._name, custom_llm_provider=self._provider, **params)

    def _takes(self, params: Mapping[str, Any]) -> bool:
        try:
            self._translated(params)
        except litellm.UnsupportedParamsError:
            return False
        return True

    def price_of(self, reply: Reply) -> Price | None:
        """The user's price, or else the table's for the tier that was billed."""
        if self.model.price and reply.batched:
            return in_batches(self.model.price)
        return self.model.price or self._prices.price(reply)

    @property
    def offers_batches(self) -> bool:
        """Batches have no tiers or speeds, and those that steer makes at OpenAI are of chat completions."""
        is_plain = self.given.get("service_tier") in (None, "auto", "default") and not self.given.get("speed")
        return self._provider in BATCH_APIS and is_plain and self._mode != "responses"

    def batch_api(self) -> BatchApi | None:
        """The provider's batches, which may hold this model's requests even if it now asks for none."""
        if self._provider not in BATCH_APIS:
            return None
        return BATCH_APIS[self._provider](self.model, self._name, self.endpoint, self.key)

    def batch_parts(self, request: Request, terms: Terms) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """The messages and the translated parameters that an ordinary call would send."""
        params = self.wire_params(request, terms)
        sent = {name: value for name, value in params.items() if name not in _NOT_IN_A_BODY}
        return self.messages(request, params), self._translated(sent)

    @cached_property
    def endpoint(self) -> str | None:
        """litellm also takes an address from the environment, and a reply from there is another reply."""
        names = (f"{self._provider.upper()}_{suffix}" for suffix in ("BASE_URL", "API_BASE"))
        return self.model.api_base or next(filter(None, map(os.environ.get, names)), None)

    @property
    def key(self) -> str | None:
        return os.environ.get(self.model.api_key_env or f"{self._provider.upper()}_API_KEY", "").strip() or None

    @property
    def credentials(self) -> list[str | None]:
        family = self._provider.partition("_")[0]
        names = re.compile(rf"({family.upper()}|{_OTHER_PREFIXES.get(family, family.upper())})_?\w*(KEY|TOKEN|SECRET)")
        return [self.key, *(value for name, value in os.environ.items() if names.fullmatch(name))]

    @property
    def _has_token(self) -> bool:
        """Whether litellm will find a bearer token, which Anthropic takes in place of a key."""
        return self._provider == "anthropic" and bool(os.environ.get("ANTHROPIC_AUTH_TOKEN"))

    def check(self) -> None:
        super().check()
        if not (self.key or self._has_token or self.endpoint):
            missing = litellm.validate_environment(self.model.model)["missing_keys"]
            if missing and all(name.endswith("_API_KEY") for name in missing):
                raise InputError(f"no key. Export {' or '.join(missing)}, or name another variable in 'api_key_env'.")

    @cached_property
    def _takes_tools(self) -> bool:
        """Where a provider has no such parameter, litellm would imitate tools with a prompt of its own."""
        known = litellm.get_supported_openai_params(self._name, self._provider)
        return not self._listed_without_tools and (known is None or "tools" in known)

    def check_tools(self) -> None:
        super().check_tools()
        if not self._takes_tools:
            raise InputError(
                "litellm lists the model as taking no tools, which 'format: tools' needs. Use another format or "
                "model. If its server does take them, name it as server/NAME."
            )

    def additions(self, request: Request) -> dict[str, Any]:
        added = super().additions(request)
        if self.endpoint:
            added["stream"] = False  # Some gateways stream unless they are told not to.
        if self._has_breakpoints:
            added["prompt_cache_options"] = {"mode": "explicit"}
            if start := self.cacheable_start(request):
                added["prompt_cache_key"] = digest(start)
        return added

    def messages(self, request: Request, params: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The messages to send with these parameters, with the end of the prefix marked for the provider's cache."""
        messages = request.messages()
        if "claude" in self._name:
            mark = {"cache_control": {"type": "ephemeral"}}
        elif params.get("prompt_cache_options"):
            mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        else:
            return messages
        if self.cacheable_start(request):
            parts = [{"type": "text", "text": request.prefix, **mark}]
            if request.rest:
                parts.append({"type": "text", "text": request.rest})
            messages[-1 - len(request.turns)]["content"] = parts
        return messages

    async def complete(self, request: Request, params: dict[str, Any]) -> Mapping[str, Any]:
        """OpenAI's newer models take tools while reasoning only at /v1/responses.

        litellm goes there by itself at OpenAI's own address. Turning reasoning off instead would change the subject.
        """
        by_responses = f"{self._provider}/responses/{self._name}"
        if request.tools and self._tools_need_responses:
            return await self._call(by_responses, request, params)
        try:
            return await self._call(self.model.model, request, params)
        except Rejection as error:
            if not (error.tools_need_no_reasoning and self._provider in ("openai", "azure")):
                raise
            refusal = error
        try:
            completion = await self._call(by_responses, request, params)
        except Rejection as error:
            raise refusal if error.status in (404, 405) else error from None
        self._tools_need_responses = True
        return completion

    async def _call(self, name: str, request: Request, params: dict[str, Any]) -> Mapping[str, Any]:
        if "stream" in params and self._provider in ("openai", *litellm.openai_compatible_providers):
            params = params | {"extra_body": {"stream": False} | self.extra_body}  # litellm would leave it out.
        # These providers' clients insist on some key.
        keyless = self.endpoint and self._provider in ("openai", "anthropic") and not self._has_token
        bodies: list[Any] = []
        try:
            response = await litellm.acompletion(
                model=name,
                messages=self.messages(request, params),
                api_base=self.model.api_base,
                api_key=self.key or ("none" if keyless else None),
                **{**params, "timeout": self.timeout(request), "max_retries": 0, "num_retries": 0},
                logger_fn=lambda event: bodies.append(event.get("original_response")),
            )
        except openai.APIError as error:
            if completion := _rescued(_as_sent(bodies)):
                return completion
            raise _failure(error, request) from None
        completion = response.model_dump(warnings=False)
        # litellm turns any of Anthropic's stop reasons that it does not know into an ordinary end.
        if (reason := _as_sent(bodies).get("stop_reason")) and completion["choices"]:
            completion["choices"][0]["provider_specific_fields"] = {"native_finish_reason": reason}
        return completion

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        _connected.add(self)
        try:
            yield
        finally:
            _connected.discard(self)
            if not _connected:
                await litellm.close_litellm_async_clients()
                litellm.in_memory_llm_clients_cache.flush_cache()


def _as_sent(bodies: list[Any]) -> dict[str, Any]:
    """The provider's own reply, from the bodies that litellm logged. Empty if there is none."""
    with suppress(IndexError, TypeError, ValueError):
        return dict(json.loads(bodies[-1]))
    return {}


def _rescued(sent: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """A completion that is paid for, though litellm raises on it: one beside an error, or Claude's with no usage."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        if sent.get("choices") and error_in(sent):
            return sent
        if sent["type"] == "message" and not sent.get("usage"):
            text, thinking = ("".join(part.get(kind, "") for part in sent["content"]) for kind in ("text", "thinking"))
            choice = {"finish_reason": sent["stop_reason"], "message": {"content": text, "reasoning": thinking}}
            return {"model": sent.get("model"), "choices": [choice]}
    return None


def _failure(error: Any, request: Request) -> CallError:
    """litellm rewrites statuses and shortens bodies, so the server's own response is read where there is one."""
    if certificate := untrusted_certificate(error):
        return certificate
    status, text = getattr(error, "status_code", 500), str(error).partition("Traceback")[0].strip()
    headers = getattr(error, "litellm_response_headers", None) or {}
    for cause in list(causes(error))[1:]:
        if isinstance(cause, ConnectionRefusedError) or "Cannot connect to host" in str(cause):
            return CallError(f"cannot connect. Check the network and 'api_base' ({cause})", "unreachable")
        with suppress(AttributeError, RuntimeError):
            response: Any = cause.response  # type: ignore[attr-defined]
            if response.status_code >= 300 and response.text:
                status, text, headers = response.status_code, response.text, response.headers
    if isinstance(error, openai.APITimeoutError) and status == 408:
        return CallError(f"timed out ({text})", "timeout", billed=Reply())
    return http_failure(status, text, headers, request)
