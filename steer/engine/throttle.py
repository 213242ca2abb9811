"""How fast one model is asked."""

import asyncio
import time
from collections import deque

from steer.config import Model

_REGAINED_BY_A_SUCCESS = 0.2


class Throttle:
    """Admits requests up to a concurrency that falls with failures and climbs back, and within the user's rate caps."""

    def __init__(self, model: Model, *, first_alone: bool = False) -> None:
        self._model, self._first_alone = model, first_alone
        self.limit = 1.0 if first_alone else float(model.concurrency)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._paused_until = self._next_start = self._lowered_at = 0.0

    async def enter(self, tokens: float) -> None:
        """Wait for a turn. Rate caps space requests evenly, since providers enforce them over less than a minute."""
        while True:
            if self._active >= int(self.limit):
                self._waiting.append(asyncio.get_running_loop().create_future())
                await self._waiting[-1]
            elif (wait := max(self._paused_until, self._next_start) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            else:
                break
        self._active += 1
        self._next_start = time.monotonic() + self._spacing(tokens)

    def unused(self, tokens: float) -> None:
        """Give back the time of a turn in which nothing was sent."""
        self._next_start -= self._spacing(tokens)

    def leave(self) -> None:
        self._active -= 1
        for _ in range(min(len(self._waiting), int(self.limit) - self._active)):
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)

    def succeeded(self, further_tokens: float) -> None:
        """`further_tokens` is how many more the request took than `enter` was told."""
        regained = self._model.concurrency if self._first_alone else _REGAINED_BY_A_SUCCESS
        self.limit, self._first_alone = min(self._model.concurrency, self.limit + regained), False
        self._next_start += self._seconds(max(0, further_tokens))

    def failed(self, started: float, retry_after: float) -> bool:
        """Halve the concurrency, once for all the requests that were in flight together. True if a pause begins."""
        now = time.monotonic()
        begins = self._paused_until < now < now + retry_after
        self._paused_until = max(self._paused_until, now + retry_after)
        if started > self._lowered_at:
            self.limit, self._lowered_at = max(1.0, self.limit / 2), now
        return begins

    def _spacing(self, tokens: float) -> float:
        requests = self._model.requests_per_minute
        return max(60 / requests if requests else 0, self._seconds(tokens))

    def _seconds(self, tokens: float) -> float:
        return 60 * tokens / self._model.tokens_per_minute if self._model.tokens_per_minute else 0
