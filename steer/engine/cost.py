"""What requests cost, and may cost."""

import json

from steer.config import Price
from steer.models.base import Backend, CallError, Remote
from steer.records import Reply, Request

#: English runs near this many characters a token.
CHARACTERS_A_TOKEN = 4
#: The most tokens that a chat template adds to a message, and that a provider adds to explain tools.
_MESSAGE_TOKENS, _TOOL_USE_TOKENS = 16, 1000


def cost_of(reply: Reply, backend: Backend) -> float | None:
    """Dollars, or None when the price is unknown, or the usage is missing or makes no sense."""
    price = backend.price_of(reply)
    if price is not None and price.input == price.output == 0:
        return 0.0
    if price is None or reply.input_tokens is None:
        return None
    read, written, output = reply.cached_tokens, reply.cache_write_tokens, reply.output_tokens or 0
    if min(reply.input_tokens, read, written, output, reply.reasoning_tokens) < 0:
        return None
    # Cached and reasoning tokens should be part of the totals. Where they cannot be, they come on top.
    fresh = reply.input_tokens - read - written if read + written <= reply.input_tokens else reply.input_tokens
    visible = output - reply.reasoning_tokens if reply.reasoning_tokens <= output else output
    return (
        fresh * price.input
        + read * (price.input if price.cached_input is None else price.cached_input)
        + written * (price.cache_write or price.input)
        + visible * price.output
        + reply.reasoning_tokens * (price.reasoning or price.output)
    ) / 1e6


def failure_cost(error: CallError, backend: Backend) -> float | None:
    """What a failed call was billed, or None if that is unknown."""
    return cost_of(error.billed, backend) if error.billed else 0.0


def billed_texts(request: Request) -> list[str]:
    """The texts that count as input: each message, and the definitions of any tools."""
    texts = [message["content"] for message in request.messages()]
    if request.tools:
        texts.append(json.dumps(request.tool_definitions(), ensure_ascii=False))
    return texts


def hidden_tokens(request: Request, texts: int) -> int:
    """The most input tokens that a provider adds to so many texts."""
    return _MESSAGE_TOKENS * texts + (_TOOL_USE_TOKENS if request.tools else 0)


def dearest(price: Price, input_tokens: float, output_tokens: float) -> float:
    """Dollars, if each token is of the dearest kind."""
    input_price, output_price = max(price.input, price.cache_write or 0), max(price.output, price.reasoning or 0)
    return (input_tokens * input_price + output_tokens * output_price) / 1e6


def max_cost(request: Request, backend: Backend, *, batched: bool = False) -> float:
    """A ceiling: no tokeniser makes more than a token of a byte, and output stops at `max_tokens`."""
    if backend.price is None:
        return 0
    texts = billed_texts(request)
    tokens = sum(len(text.encode(errors="replace")) for text in texts) + hidden_tokens(request, len(texts))
    price = backend.price
    if batched or not backend.model.price:  # Only a listed price can depend on the prompt's length.
        price = backend.price_of(Reply(input_tokens=tokens, batched=batched)) or price
    return dearest(price, tokens, backend.max_tokens(request))


def characters(request: Request) -> int:
    texts = (request.model.system or "", request.system, *request.history, request.prefix, request.rest, *request.turns)
    return sum(map(len, texts))


def rate_tokens(request: Request, backend: Remote) -> float:
    """The tokens that a provider takes from its rate limit when the request arrives."""
    reserved = backend.max_tokens(request) if backend.reserves_max_tokens else 0
    return characters(request) / CHARACTERS_A_TOKEN + reserved


def prompt_was_cut(request: Request, reply: Reply) -> bool:
    """Whether the server counted far fewer tokens than a long prompt must have, as when it drops the start."""
    length = characters(request)
    if not reply.input_tokens or length < max(2000, 5 * reply.input_tokens):
        return False
    words = sum(len(message["content"].split()) for message in request.messages())
    return reply.input_tokens < max(0.75 * words, length / 12)
