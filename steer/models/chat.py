"""The chat-completions format, as both litellm and OpenAI-compatible servers speak it."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from steer.config import Model
from steer.errors import InputError
from steer.models.base import OtherIdentity, Remote
from steer.models.completions import is_error_text, read_completion, with_true_finish
from steer.models.failures import Rejection
from steer.records import Reply, Request

#: The default `max_tokens`, by whether the model reasons (None: unknown).
DEFAULT_MAX_TOKENS = {False: 1024, None: 4096, True: 16384}
#: The default for reading one word's probabilities, and the least to which a default is lowered for a server.
_MAX_TOKENS_FOR_A_WORD, _LEAST_MAX_TOKENS = 5, 256
LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
#: The default `top_logprobs`, and the least to which it is lowered for a server that does not state its cap.
_TOP_TOKENS, _LEAST_TOP_TOKENS = 20, 5
#: Sampling from the whole distribution, as `local/` does. Unless it is sent these, vLLM takes the checkpoint's own.
_PLAIN_SAMPLING = {"top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1}


class Terms(NamedTuple):
    """How far our own defaults have given way, in one try at a request."""

    #: The `max_tokens` to send, and the one that was wanted.
    limit: int
    wanted: int
    omitted: tuple[str, ...]
    #: The `top_logprobs` to send, if that is below our default.
    top_tokens: int | None


class Chat(Remote):
    """Our own defaults give way to what a server will take. The user's parameters are never dropped or changed."""

    #: Whether the server may be one that runs the user's own checkpoint, such as vLLM.
    self_hosted = False

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.price = model.price
        self.defaults: dict[str, Any] = {"temperature": 0, "max_tokens": DEFAULT_MAX_TOKENS[None]}
        #: The defaults that the model is known not to take, and those that its server has rejected.
        self.omitted: tuple[str, ...] = ()
        self._rejected: set[str] = set()
        #: A lower `max_tokens` that the server took, after it had refused our default.
        self._lowered = 0
        #: Likewise for `top_logprobs`.
        self._top_tokens = _TOP_TOKENS
        self.extra_body, self.given = model.extra_body, model.all_params
        self._is_sampled = self.given.get("temperature", 0) != 0
        self._user_sets_limit = any(name in self.given for name in LIMIT_NAMES)
        #: The limits that the user has set in `params` and in its `extra_body`, or 0.
        self._given_limit = model.params.get("max_completion_tokens") or model.params.get("max_tokens") or 0
        self._extra_limit = max(self.extra_body.get(name) or 0 for name in LIMIT_NAMES)
        self._thinking_budget = 0

    def make_room_to_think(self, params: Mapping[str, Any]) -> None:
        """Raise our default `max_tokens` above any thinking budget in these parameters, as Claude requires."""
        thinking = params.get("thinking")
        budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
        if isinstance(budget, int):
            self._thinking_budget = budget
            if budget >= self.defaults["max_tokens"]:
                self.defaults["max_tokens"] = budget + DEFAULT_MAX_TOKENS[None]

    @abstractmethod
    async def complete(self, request: Request, params: dict[str, Any]) -> Mapping[str, Any]:
        """Send one request and return the completion as it is on OpenAI's wire."""

    @property
    def endpoint(self) -> str | None:
        return self.model.api_base

    def params(self, request: Request) -> dict[str, Any]:
        params = dict(self.defaults)
        if request.reads_probs:
            params |= {"logprobs": True, "top_logprobs": _TOP_TOKENS, "max_tokens": _MAX_TOKENS_FOR_A_WORD}
        if "max_completion_tokens" in self.model.params:
            del params["max_tokens"]
        params |= self.model.params
        if isinstance(params.get("seed"), int):
            params["seed"] += request.sample  # One seed for all samples would pay for copies.
        return {name: value for name, value in params.items() if value is not None}

    def additions(self, request: Request) -> dict[str, Any]:
        """Parameters of our own that are no part of the reply key. Each is left out if the server objects to it."""
        if self.self_hosted and self._is_sampled:
            return dict(_PLAIN_SAMPLING)
        return {}

    def check_tools(self) -> None:
        if "tools" in self.given:
            raise InputError("'format: tools' sets the tools itself. Take 'tools' out of 'params'.")

    def identity(self, request: Request) -> Any:
        return [self.model.model, self.model.revision, self.endpoint, self.params(request)]

    def other_identities(self, request: Request, limits: Sequence[int]) -> Iterator[OtherIdentity]:
        """Our default temperature may differ too, since litellm's table comes to know which models refuse it."""
        *same, params = self.identity(request)
        rest = {name: value for name, value in params.items() if name not in LIMIT_NAMES}
        variants = [(rest, lambda reply: True)]
        if "temperature" in self.omitted:
            variants.append((rest | {"temperature": 0}, lambda reply: True))
        elif "temperature" not in self.model.params:
            without = {name: value for name, value in rest.items() if name != "temperature"}
            variants.append((without, lambda reply: "temperature" in reply.omitted))
        for limit in limits:
            for name in LIMIT_NAMES:
                yield from ((limit, [*same, others | {name: limit}], fits) for others, fits in variants)

    def accepts(self, reply: Reply) -> bool:
        if is_error_text(reply):
            return False
        return self.model.params.get("temperature") is None or "temperature" not in reply.omitted

    def corrected(self, reply: Reply, limit: int) -> Reply:
        return with_true_finish(reply, reply.max_tokens or limit)

    def has_more_room(self, request: Request, limit: int, reply: Reply) -> bool:
        """A default that the server lowered would only be lowered again."""
        if reply.max_tokens:
            return self._user_sets_limit and self.max_tokens(request) > reply.max_tokens
        return self.max_tokens(request) > limit

    def max_tokens(self, request: Request) -> int:
        default = _MAX_TOKENS_FOR_A_WORD if request.reads_probs else self.defaults["max_tokens"]
        return max(self._given_limit or default, self._extra_limit)

    async def send(self, request: Request) -> Reply:
        terms = self.terms(request)
        while True:
            try:
                return self.read(await self.complete(request, self.wire_params(request, terms)), request, terms)
            except Rejection as error:
                if error.filtered:  # Such a prompt may be billed, and its usage is not reported.
                    return Reply(finish="refusal", error=str(error))
                terms = self.give_way(error, request, terms)

    def terms(self, request: Request) -> Terms:
        """The terms of a first try, given what the server has rejected so far."""
        wanted = self.max_tokens(request)
        fewer = self._top_tokens if request.reads_probs and self._top_tokens < _TOP_TOKENS else None
        return Terms(min(wanted, self._lowered or wanted), wanted, (*self.omitted, *sorted(self._rejected)), fewer)

    def adopt(self, terms: Terms) -> None:
        """Leave out from now on what another process had to leave out."""
        self._rejected.update(name for name in terms.omitted if name not in self.omitted and name not in self.given)

    def wire_params(self, request: Request, terms: Terms) -> dict[str, Any]:
        """The parameters to send."""
        params = self.params(request)
        if "temperature" in terms.omitted:
            params.pop("temperature", None)
        if "max_tokens" in params:
            del params["max_tokens"]
            params["max_completion_tokens" if "max_tokens" in terms.omitted else "max_tokens"] = terms.limit
        if terms.top_tokens:
            params["top_logprobs"] = terms.top_tokens
        if request.tools:
            params["tools"] = request.tool_definitions()
        return params | self._added(request, terms)

    def _added(self, request: Request, terms: Terms) -> dict[str, Any]:
        additions = self.additions(request).items()
        return {name: value for name, value in additions if name not in self.given and name not in terms.omitted}

    def read(self, completion: Mapping[str, Any], request: Request, terms: Terms) -> Reply:
        """The reply to a request that was sent on these terms. Raises CallError if the completion holds none."""
        limit = self.given.get("max_completion_tokens") or self.extra_body.get("max_tokens") or terms.limit
        reply = with_true_finish(read_completion(completion, request, terms.omitted), limit)
        if terms.top_tokens:
            reply = replace(reply, top_logprobs=terms.top_tokens)
        if self._is_sampled and not self._added(request, terms).keys().isdisjoint(_PLAIN_SAMPLING):
            reply = replace(reply, plain_sampling=True)
        if terms.limit == terms.wanted:
            return reply
        # One long prompt must not take the room of all the others.
        self._lowered = max(self._lowered, terms.limit, self._thinking_budget + DEFAULT_MAX_TOKENS[False])
        return replace(reply, max_tokens=terms.limit)

    def give_way(self, error: Rejection, request: Request, terms: Terms) -> Terms:
        """Change the default that the server objects to, and return the terms to try. Raise if there is none."""
        params, added, limit = self.wire_params(request, terms), self._added(request, terms), terms.limit
        too_many = error.overflowed or any(map(error.rejects, LIMIT_NAMES))
        if error.rejects("temperature") and "temperature" in params and "temperature" not in self.model.params:
            self._rejected.add("temperature")
        elif "max_tokens" in params and "max_completion_tokens" in error.said and "support" in error.said.lower():
            self._rejected.add("max_tokens")
        elif "top_logprobs" not in self.model.params and (fewer := _fewer_top_tokens(error, params)):
            self._top_tokens = min(self._top_tokens, fewer)
        elif unwanted := list(filter(error.mentions, added)):
            self._rejected.update(unwanted)
        elif too_many and not self._user_sets_limit and (limit - self._thinking_budget) // 2 >= _LEAST_MAX_TOKENS:
            limit = (limit + self._thinking_budget) // 2  # Only the room for the answer is halved.
        else:
            raise error
        return self.terms(request)._replace(limit=limit)


def _fewer_top_tokens(error: Rejection, params: Mapping[str, Any]) -> int:
    """The `top_logprobs` to try after this error: the cap that it states, or else half. 0 if fewer would not help."""
    asked, numbers = params.get("top_logprobs", 0), error.top_token_caps()
    if numbers is None:
        return 0
    half = asked // 2 if asked // 2 >= _LEAST_TOP_TOKENS else 0
    return max((number for number in numbers if 0 < number < asked), default=half)
