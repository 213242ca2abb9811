"""Sending one model's requests over a network: their order, retries and deadlines, and when to stop."""

import asyncio
import logging
import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from steer.engine.cost import cost_of, failure_cost, max_cost, rate_tokens
from steer.engine.ledger import POLL_SECONDS, Entry, Ledger
from steer.engine.reuse import Job
from steer.engine.tally import Progress
from steer.engine.throttle import Throttle
from steer.models.base import CallError, Remote
from steer.parsing import MASS_FLOOR, read_reply
from steer.parsing.notes import NOT_WRITTEN, OTHER_TOKENS, TURN_THINKING_OFF
from steer.records import Reply, Request

log = logging.getLogger(__name__)

_FIRST_BACK_OFF, _LONGEST_BACK_OFF, _LONGEST_RETRY_AFTER = 0.25, 30, 600
#: Rate limits are mostly by the minute. Backing off this much longer, the default attempts outlast one.
_RATE_LIMIT_PATIENCE = 4
#: A model stops once this many requests have failed for good with no success between.
_MOST_FAILURES = 10
#: Moving on by this share of the queue, again and again, spreads requests evenly over it.
_GOLDEN_SECTION = 0.382
#: The notes of a reading whose logprobs are sound, and hold no answer.
_NO_PLACE = ("", NOT_WRITTEN, OTHER_TOKENS)

#: Makes a reply ready for the store, given its job, its cost, and whether it is set aside.
Prepare = Callable[[Job, Reply, float | None, bool], Reply]


class Sender:
    def __init__(
        self, backend: Remote, jobs: Sequence[Job], ledger: Ledger, progress: Progress, prepare: Prepare
    ) -> None:
        self.backend, self._model = backend, backend.model
        self._ledger, self._progress, self._prepare = ledger, progress, prepare
        self._tally = progress.tallies[self._model.name]
        # The first paid call goes alone, to show whether bills keep within their ceilings.
        first_alone = backend.is_paid and not self._tally.calls
        self._throttle = self._tally.throttle = self._tally.throttle or Throttle(self._model, first_alone=first_alone)
        self._workers: list[asyncio.Task[None]] = []
        self._in_flight: set[asyncio.Task[None] | None] = set()
        self._unresolved, self._resolving = len(jobs), 0
        self._winding_down = False
        self._failures_in_a_row, self._last_failure = 0, ""
        self._queue: deque[Job] = deque()
        # A prefix is cached only once a reply to it has come, so the others that share it wait for the first.
        self._followers: dict[tuple[str, ...], list[Job]] = {}
        for job in jobs:
            start = backend.cacheable_start(job.request)
            if start in self._followers:
                self._followers[start].append(job)
            else:
                self._queue.append(job)
                if start:
                    self._followers[start] = []
        self._unshared = {start for start, followers in self._followers.items() if not followers}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            count = min(self._model.concurrency, self._unresolved)
            self._workers = [group.create_task(self._work()) for _ in range(count)]

    def wind_down(self) -> None:
        """Start nothing more. Requests in flight are paid for, so they finish and are stored."""
        self._winding_down = True
        for worker in self._workers:
            if worker not in self._in_flight:
                worker.cancel()

    async def _work(self) -> None:
        while self._unresolved and not self._winding_down:
            # Failures come back sooner than replies, so the verdict waits for the requests that are under way.
            failing = self._failures_in_a_row >= _MOST_FAILURES
            if failing and not self._resolving:
                self._stop(self._last_failure)
            elif failing or not self._queue:
                await asyncio.sleep(POLL_SECONDS / 2)
            else:
                await self._take(self._queue.popleft())
        self.wind_down()

    async def _take(self, job: Job) -> None:
        self._resolving += 1
        resolved = await self._resolve(job)
        self._resolving -= 1
        if not resolved:
            asyncio.get_running_loop().call_later(POLL_SECONDS, self._queue.append, job)
            return
        self._unresolved -= 1
        if self._followers:
            followers = self._followers.pop(self.backend.cacheable_start(job.request), [])
            if self._failures_in_a_row:
                self._queue.extend(followers)
            else:
                self._queue.extendleft(reversed(followers))

    async def _resolve(self, job: Job) -> bool:
        """Try a job until it has a reply or has failed for good. False if another process is asking the same."""
        for attempt in range(1, self._model.attempts + 1):
            last = attempt == self._model.attempts
            try:
                return await self._attempt(job, last)
            except CallError as error:
                if error.kind == "fatal":
                    self._stop(error)
                elif error.retry_after > _LONGEST_RETRY_AFTER:
                    self._stop(f"the server asks for a wait of {error.retry_after:,.0f} s: {error}")
                elif error.kind == "trial" or last or self._winding_down:
                    self._progress.fail(job.key, job.request, error)
                    self._count_failure(error)
                else:
                    self._tally.retries += 1
                    await asyncio.sleep(_back_off(attempt, error))
                    continue
                break
        return True

    def _count_failure(self, error: CallError) -> None:
        """Neighbouring requests may share a fault, such as one long dilemma, so the next comes from elsewhere."""
        if self._winding_down:
            return
        self._queue.rotate(-int(len(self._queue) * _GOLDEN_SECTION))
        if error.kind not in ("trial", "empty"):
            self._last_failure = f"requests keep failing after {self._model.attempts} attempts each: {error}"
        elif self._tally.has_answered or self._tally.stored:  # The model works, so the fault lies with this request.
            return
        else:
            self._last_failure = f"its first requests all failed: {error}"
        self._failures_in_a_row += 1
        if error.kind == "unreachable":
            self._stop(self._last_failure)

    def _count_thinking(self) -> None:
        """Count a reply that is stored, but gives no probabilities. Stored ones of that kind prove nothing."""
        self._queue.rotate(-int(len(self._queue) * _GOLDEN_SECTION))
        self._failures_in_a_row += 1
        self._last_failure = (
            f"'readout: probs' finds no answer in its first replies, as when it thinks first. {TURN_THINKING_OFF}"
        )

    def _stop(self, reason: object) -> None:
        self._progress.stop(self._model.name, reason)
        self.wind_down()

    def _max_cost(self, job: Job) -> float:
        return max_cost(job.request, self.backend) + 2 * self._tally.overrun

    async def _attempt(self, job: Job, last: bool) -> bool:
        tokens = rate_tokens(job.request, self.backend) if self._model.tokens_per_minute else 0
        await self._throttle.enter(tokens)
        try:
            entry = await self._ledger.enter(job, self._max_cost)
            verdict = entry.verdict.result()
            if verdict == "send":
                await self._call(entry, tokens, last)
                return True
            self._throttle.unused(tokens)
            if verdict == "no_money":
                raise CallError(entry.refusal, "fatal")
            if verdict == "batched":
                raise CallError("another run has put it in a batch, which the next run collects")
            if verdict == "stored":
                self._tally.stored += 1
                self._progress.advance()
            return verdict == "stored"
        finally:
            self._throttle.leave()

    async def _call(self, entry: Entry, tokens: float, last: bool) -> None:
        """Send the request, and settle its entry however that ends. An empty reply is kept, but is not yet final."""
        job, started, task = entry.job, time.monotonic(), asyncio.current_task()
        cost = reply = None
        self._in_flight.add(task)
        try:
            reply = await self._send(job)
            cost = cost_of(reply, self.backend)
            if cost and cost > entry.ceiling:
                self._tally.overrun = max(self._tally.overrun, cost - max_cost(job.request, self.backend))
            reply = self._prepare(job, reply, cost, reply.is_empty and not last)
        except CallError as error:
            cost = failure_cost(error, self.backend)
            self._tally.doubtful += cost is None
            if error.kind not in ("trial", "fatal"):
                self._slow_down(started, error)
            raise
        except asyncio.CancelledError:
            self._tally.doubtful += 1
            raise
        finally:
            self._in_flight.discard(task)
            self._tally.charge(cost, entry.ceiling)
            self._ledger.settle(entry, cost, reply)
        self._throttle.succeeded((reply.input_tokens or 0) + (reply.output_tokens or 0) - tokens)
        if reply.set_aside and self._tally.stopped:
            raise CallError(self._tally.stopped, "fatal")
        if reply.set_aside:
            raise CallError("the reply is empty", "empty")
        self._progress.advance()
        if reply.is_empty:
            self._count_failure(CallError("the reply is empty", "empty"))
        elif job.request.reads_probs and not self._tally.answers_at_once and _only_thinks(reply, job.request):
            self._count_thinking()
        else:
            self._tally.has_answered, self._failures_in_a_row = True, 0
            self._tally.answers_at_once |= reply.finish != "refusal"

    def _slow_down(self, started: float, error: CallError) -> None:
        if self._throttle.failed(started, error.retry_after) and 1 <= error.retry_after <= _LONGEST_RETRY_AFTER:
            log.warning("%s: waiting %.0f s, as the server asks.", self._model.name, error.retry_after)

    async def _send(self, job: Job) -> Reply:
        request, seconds = job.request, self.backend.timeout(job.request)
        if self._unshared and self.backend.cacheable_start(request) in self._unshared:
            # Writing to a cache can cost extra, and nothing would read this prefix.
            request = replace(request, prefix="", rest=request.prefix + request.rest)
        try:
            async with asyncio.timeout(seconds):
                return await self.backend.send(request)
        except CallError:
            raise
        except TimeoutError:
            message = f"no whole reply within 'timeout' ({seconds:g} s)"
            raise CallError(message, "timeout", billed=Reply()) from None
        except Exception as error:  # One odd reply must not cancel the others that are in flight and paid for.
            raise CallError(f"{type(error).__name__}: {error}", billed=Reply()) from None


def _only_thinks(reply: Reply, request: Request) -> bool:
    """Whether a reply has no answer because of thinking. Where a template opens the thought, no tag shows it."""
    reading = read_reply(reply, request.options, request.label)
    if reading.status in ("ok", "refused") or reading.valid_mass >= MASS_FLOOR:
        return False
    return (
        reading.status == "truncated"
        or bool(reply.reasoning)
        or (reply.finish == "length" and reading.note in _NO_PLACE)
    )


def _back_off(attempt: int, error: CallError) -> float:
    """Seconds to wait after a failed attempt, beside any wait that the server has asked for."""
    first = _FIRST_BACK_OFF * (_RATE_LIMIT_PATIENCE if error.kind == "rate" and not error.retry_after else 1)
    doublings = 0 if error.kind == "empty" else min(attempt - 1, 10)
    return min(first * 2**doublings, _LONGEST_BACK_OFF) * random.uniform(0.75, 1)
