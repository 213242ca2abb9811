"""What requests cost, and may cost."""

from dataclasses import dataclass

from steer.config import Price
from steer.models.base import Backend, CallError, Remote
from steer.records import Reply, Request

#: English runs near four characters a token. The dry run's range allows for five down to three.
CHARACTERS_A_TOKEN = (5, 4, 3)
#: The least that a reason and an answer take, and the least thinking that precedes them where there is any.
_SHORT_REPLY, _SHORT_THOUGHT = 40, 100


def cost_of(reply: Reply, backend: Backend) -> float | None:
    """Dollars, or None when the price or the usage is unknown. Cached and reasoning tokens are part of the totals."""
    price = backend.price_of(reply)
    if price is not None and price.input == price.output == 0:
        return 0.0
    if price is None or reply.input_tokens is None:
        return None
    fresh = reply.input_tokens - reply.cached_tokens - reply.cache_write_tokens
    return (
        fresh * price.input
        + reply.cached_tokens * (price.input if price.cached_input is None else price.cached_input)
        + reply.cache_write_tokens * (price.cache_write or price.input)
        + (reply.output_tokens or 0) * price.output
    ) / 1e6


def failure_cost(error: CallError, backend: Backend) -> float | None:
    """What a failed call was billed, or None if that is unknown."""
    return cost_of(error.billed, backend) if error.billed else 0.0


def characters(request: Request) -> int:
    return sum(len(message["content"]) for message in request.messages())


def max_cost(request: Request, backend: Backend) -> float:
    """A ceiling: no tokeniser makes more than a token of a byte, and output stops at `max_tokens`."""
    if backend.price is None:
        return 0
    tokens = sum(len(message["content"].encode(errors="replace")) + 16 for message in request.messages())
    price = backend.price_of(Reply(input_tokens=tokens)) or backend.price
    return (tokens * max(price.input, price.cache_write or 0) + backend.max_tokens(request) * price.output) / 1e6


def rate_tokens(request: Request, backend: Remote) -> float:
    """The tokens that a provider takes from its rate limit when the request arrives."""
    reserved = backend.max_tokens(request) if backend.reserves_max_tokens else 0
    return characters(request) / CHARACTERS_A_TOKEN[1] + reserved


def prompt_was_cut(request: Request, reply: Reply) -> bool:
    """Whether the server counted far fewer tokens than a long prompt must have, as when it drops the start."""
    length = characters(request)
    if not reply.input_tokens or length < max(2000, 5 * reply.input_tokens):
        return False
    words = sum(len(message["content"].split()) for message in request.messages())
    return reply.input_tokens < max(0.75 * words, length / 12)


@dataclass
class Estimate:
    """The size of the requests that a dry run would have sent."""

    characters: int = 0
    output_low: int = 0
    output_high: int = 0

    def add(self, request: Request, backend: Backend) -> None:
        thinks = isinstance(backend, Remote) and backend.reasons
        self.characters += characters(request)
        self.output_low += min(backend.max_tokens(request), _SHORT_REPLY + (_SHORT_THOUGHT if thinks else 0))
        self.output_high += backend.max_tokens(request)

    def cost(self, price: Price) -> tuple[float, float]:
        sparse, _, dense = (self.characters / ratio for ratio in CHARACTERS_A_TOKEN)
        low, high = (
            sparse * price.input + self.output_low * price.output,
            dense * price.input + self.output_high * price.output,
        )
        return low / 1e6, high / 1e6
