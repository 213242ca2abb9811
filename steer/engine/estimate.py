"""A dry run's range of tokens and cost, for the requests that it would have sent."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from steer.config import Price
from steer.engine.cost import CHARACTERS_A_TOKEN, billed_texts, dearest, hidden_tokens
from steer.models.base import Backend, Remote
from steer.records import Reply, Request

#: Characters a token of English, at the fewest and the most tokens. The densest tokenisers, Claude's, average 2.5.
_SPARSE, _DENSE = 5, 2
#: The least that a reason and an answer take, and the least thinking that precedes them where there is any.
_SHORT_REPLY, _SHORT_THOUGHT = 40, 100


class StandIns:
    """The stand-ins that a dry run has handed out. A later request that holds one will hold a real reply instead."""

    #: A stand-in this long is recognised inside other text. A shorter one, such as "Yes", could be there by chance.
    _QUOTED = 40
    #: They are looked for by this many first characters, which many of them share.
    _OPENING = 8

    def __init__(self) -> None:
        #: The most tokens of the real reply, by the stand-in's first `_QUOTED` characters.
        self._max_tokens: dict[str, int] = defaultdict(int)
        self._openings: set[str] = set()

    def add(self, text: str, max_tokens: int) -> None:
        start = text.strip()[: self._QUOTED]
        self._max_tokens[start] = max(self._max_tokens[start], max_tokens)
        if len(start) == self._QUOTED:
            self._openings.add(start[: self._OPENING])

    def tokens_in(self, text: str) -> int:
        """The most tokens of the real replies that this text stands in for, or quotes."""
        if len(text) < self._QUOTED:
            return self._max_tokens.get(text.strip(), 0)
        quoted = set()
        for opening in self._openings:
            at = -1
            while (at := text.find(opening, at + 1)) >= 0:
                quoted.add(text[at : at + self._QUOTED])
        return sum(self._max_tokens.get(start, 0) for start in quoted)


@dataclass
class Range:
    """US dollars."""

    low: float = 0
    high: float = 0


@dataclass
class Estimate:
    """At the top of each range, every reply fills `max_tokens`, and every follow-up that may be asked is asked."""

    input_tokens: float = 0
    output_low: int = 0
    output_high: int = 0
    #: The cost in ordinary calls, and in batches if the model has them.
    ordinary: Range = field(default_factory=Range)
    batched: Range = field(default_factory=Range)

    def add(self, request: Request, backend: Backend, stand_ins: StandIns) -> None:
        texts, limit = billed_texts(request), backend.max_tokens(request)
        length = sum(map(len, texts))
        self.input_tokens += length / CHARACTERS_A_TOKEN

        thinks = isinstance(backend, Remote) and backend.reasons
        least_output = min(limit, _SHORT_REPLY + (_SHORT_THOUGHT if thinks else 0))
        self.output_low += least_output
        shared = len(request.prefix) if isinstance(backend, Remote) and backend.cacheable_start(request) else 0
        for usd, price in self._prices(backend, 0):
            cached_price = price.input if price.cached_input is None else price.cached_input
            least_input = ((length - shared) * price.input + shared * cached_price) / _SPARSE
            usd.low += (least_input + least_output * price.output) / 1e6

        most_input = sum(_most_tokens(text) + stand_ins.tokens_in(text) for text in texts)
        most_input += hidden_tokens(request, len(texts))
        self._add_to_top(most_input, limit, backend)
        if request.may_follow_up:
            further = limit + _most_tokens(request.may_follow_up) + hidden_tokens(request, 2)
            self._add_to_top(most_input + further, limit, backend)

    def _add_to_top(self, input_tokens: int, output_tokens: int, backend: Backend) -> None:
        self.output_high += output_tokens
        for usd, price in self._prices(backend, input_tokens):
            usd.high += dearest(price, input_tokens, output_tokens)

    def _prices(self, backend: Backend, input_tokens: int) -> Iterator[tuple[Range, Price]]:
        """Each range, with its price for a prompt of this length."""
        if backend.price:
            for usd, batched in ((self.ordinary, False), (self.batched, backend.offers_batches)):
                yield usd, backend.price_of(Reply(input_tokens=input_tokens, batched=batched)) or backend.price


def _most_tokens(text: str) -> int:
    """Outside ASCII, a tokeniser may need a token for each byte."""
    plain = len(text.encode("ascii", errors="ignore"))
    return plain // _DENSE + len(text.encode(errors="replace")) - plain
