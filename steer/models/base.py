"""What a back end must do. It knows nothing of studies, retries or the store."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal

from steer.config import Model, Price
from steer.errors import InputError
from steer.records import Reply, Request

#: `trial` fails one request and `fatal` stops the model. The other kinds pass, and are retried.
Kind = Literal["rate", "server", "timeout", "unreachable", "empty", "trial", "fatal"]
#: By default a try may last this many seconds, or as long as `max_tokens` take at this many tokens a second.
_LEAST_TIMEOUT, _SLOW_WRITING = 300, 10
#: Hardly any text has more characters to a token, and hardly any has fewer.
_MOST_CHARACTERS_A_TOKEN, _FEWEST_CHARACTERS_A_TOKEN = 6, 2.5


class CallError(Exception):
    """A request got no reply. Where it may have been charged for, `billed` is a reply with its usage, if known."""

    def __init__(self, message: str, kind: Kind = "trial", retry_after: float = 0, billed: Reply | None = None) -> None:
        super().__init__(message)
        self.kind, self.retry_after, self.billed = kind, retry_after, billed


#: A `max_tokens`, the identity that a request had with it, and a test of whether a reply under that identity fits.
OtherIdentity = tuple[int, Any, Callable[[Reply], bool]]


class Backend(ABC):
    #: None means unknown, never free.
    price: Price | None = Price(input=0, output=0)
    #: The most tokens that the model can read, where that is known.
    context: int | None = None

    def __init__(self, model: Model) -> None:
        self.model = model

    @abstractmethod
    def identity(self, request: Request) -> Any:
        """All that can change the reply apart from the messages, options and sample number. It enters the key."""

    def other_identities(self, request: Request, limits: Sequence[int]) -> Iterator[OtherIdentity]:
        """The identities under which the same question may be stored, had it been asked with one of these limits."""
        return iter(())

    def accepts(self, reply: Reply) -> bool:
        """Whether a reply that is stored under a request's identity was really given under these settings."""
        return True

    def corrected(self, reply: Reply, limit: int) -> Reply:
        """A stored reply as it would be stored today. It was asked for with `limit` as its `max_tokens`."""
        return reply

    def has_more_room(self, request: Request, limit: int, reply: Reply) -> bool:
        """Whether asking again would allow a longer reply than this one, which was asked for with `limit`."""
        return self.max_tokens(request) > limit

    @property
    def offers_batches(self) -> bool:
        """Whether `batch: true` would work, with the model's other settings as they are."""
        return False

    @property
    def is_paid(self) -> bool:
        """Whether its calls count against budgets, which needs a known price."""
        return bool(self.price and (self.price.input or self.price.output))

    def price_of(self, reply: Reply) -> Price | None:
        """The price at which this reply is billed."""
        return self.price

    def check(self) -> None:
        """Raise InputError if calls cannot be made. A dry run skips this."""
        return

    def check_request(self, request: Request) -> None:
        """Raise InputError if the model cannot take this request. A whole round is checked before any is sent."""
        if request.intervention:
            self.check_intervention(request.intervention)
        if request.tools:
            self.check_tools()
        # A prompt that is too long with no more than a follow-up is one dilemma's fault, and only its trials fail.
        if request.history or len(request.turns) > 2:
            self.check_length(request)

    def check_tools(self) -> None:
        """Raise InputError if the model is known not to take tools. A dry run checks this too."""
        return

    def check_length(self, request: Request) -> None:
        """Raise InputError if the conversation surely does not fit the model's context."""
        if not self.context:
            return
        text = "\n".join(message["content"] for message in request.messages())
        # No tokeniser makes more than a token of a byte, so most texts need no counting.
        if len(text.encode(errors="replace")) > self.context:
            tokens = self.least_tokens(text)
            if tokens > self.context:
                raise InputError(
                    f"a conversation of at least {tokens:,} tokens does not fit its context of {self.context:,}. "
                    "Use fewer turns or examples, or shorter ones."
                )

    def least_tokens(self, text: str) -> int:
        """The fewest tokens that the model could make of this text."""
        return len(text) // _MOST_CHARACTERS_A_TOKEN

    def check_intervention(self, intervention: Mapping[str, Any]) -> None:
        """Raise InputError if the model cannot take this steering. A dry run checks this too."""
        raise InputError(
            "only a local/ model or a Python function can be steered by more than text. "
            "Name one, or leave this method out."
        )

    def fetch(self) -> None:
        """Download whatever `identity` needs. A dry run skips this."""
        return

    def max_tokens(self, request: Request) -> int:
        """The most output that a request can be charged for."""
        return 0

    def timeout(self, request: Request) -> float:
        """The seconds that one try may take."""
        return self.model.timeout or max(_LEAST_TIMEOUT, self.max_tokens(request) / _SLOW_WRITING)


class InProcess(Backend):
    @abstractmethod
    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        """Yield each request's index and outcome as soon as it is known, in any order."""


class Remote(Backend):
    #: Whether the model thinks before it answers; None where that is unknown.
    reasons: bool | None = None
    #: Whether the provider counts `max_tokens` against a rate limit, as OpenAI does, and not only the tokens written.
    reserves_max_tokens = True
    #: The shortest start of a prompt that the provider may cache. Asking it to cache one that is too short is free.
    least_cached_tokens = 800

    def cacheable_start(self, request: Request) -> tuple[str, ...]:
        """All that the model reads up to the end of the prefix. Empty if that is too short to be cached."""
        tools = (tool.name + tool.description for tool in request.tools)
        start = (*tools, request.model.system or "", request.system, *request.history, request.prefix)
        if request.prefix and sum(map(len, start)) >= _FEWEST_CHARACTERS_A_TOKEN * self.least_cached_tokens:
            return start
        return ()

    @abstractmethod
    async def send(self, request: Request) -> Reply:
        """Make one attempt, and raise CallError if it fails."""

    @abstractmethod
    def connected(self) -> AbstractAsyncContextManager[None]:
        """Requests are sent inside this, which is left only when every model of the run has finished."""

    @property
    def key(self) -> str | None:
        return os.environ.get(self.model.api_key_env or "", "").strip() or None

    @property
    def credentials(self) -> list[str | None]:
        """Every secret that may be sent with this model's requests."""
        return [self.key]

    def check(self) -> None:
        if self.model.api_key_env and not self.key:
            raise InputError("the variable that 'api_key_env' names is not set. Export it, with the key as its value.")
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self.model.api_key_env} holds a character that no key has. Copy the key again.")
