"""One model's batches: when to submit which jobs, and what to do about each failure."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from steer.engine.batches.collecting import Collector
from steer.engine.batches.searching import Search
from steer.engine.cost import max_cost
from steer.engine.ledger import Ledger
from steer.engine.reuse import Job
from steer.engine.store import Store
from steer.engine.store.batches import Batches, Item, Landmark, OpenBatch
from steer.engine.tally import Progress
from steer.io.files import digest
from steer.models.base import CallError
from steer.models.batches.base import Batch, BatchApi, NoRoom, NotFound
from steer.models.hosted import Hosted

log = logging.getLogger(__name__)

#: OpenAI takes 50,000 requests and 200 MB, and Anthropic more. The bytes here leave out the parameters.
_MOST_REQUESTS, _MOST_BYTES = 50_000, 100_000_000
_FIRST_BACK_OFF, _LONGEST_BACK_OFF, _LONGEST_RETRY_AFTER = 0.5, 60, 600
#: An unchanged batch is mentioned again after this many seconds.
_QUIET_SECONDS = 600


class Batcher:
    """It collects every batch of its model and address, whichever run submitted it.

    `others` are the run's other labels for the same model, which collect their own.
    """

    def __init__(
        self,
        backend: Hosted,
        api: BatchApi,
        others: Collection[str],
        store: Store,
        ledger: Ledger,
        progress: Progress,
        collector: Collector,
    ) -> None:
        self.backend, self.api, self._model, self._others = backend, api, backend.model, others
        self._store, self._batches, self._ledger, self._progress = store, Batches(store.db), ledger, progress
        self._source = digest([backend.model.model, backend.endpoint])
        self._search = Search(api, store.db, ledger.account)
        self._collector = collector
        self._open: list[OpenBatch] = []
        #: The jobs that lack a reply, and those of them that no batch holds.
        self._jobs: list[Job] = []
        self._unsent: list[Job] = []
        self._most_requests = _MOST_REQUESTS
        #: Whether the provider's queue is full of our own batches.
        self._queue_is_full = False
        #: Failures in a row, of "looks" and of "submissions". After too many looks have failed, it is out of reach.
        self._failures: Counter[str] = Counter()
        self._out_of_reach = False
        self._paused_until = 0.0
        self._told: dict[str, tuple[str, float]] = {}

    def take(self, jobs: Sequence[Job]) -> None:
        self._jobs = list(jobs)

    @property
    def has_batches_out(self) -> bool:
        return bool(self._open) and not self._out_of_reach

    @property
    def _wants_to_submit(self) -> bool:
        return bool(self._model.batch and self._unsent and not self._progress.tallies[self._model.name].stopped)

    @property
    def can_submit(self) -> bool:
        """While any batch may or may not exist, nothing is submitted."""
        unsure = any(batch.id is None for batch in self._open)
        return self._wants_to_submit and not (unsure or self._queue_is_full or self._is_paused)

    @property
    def is_busy(self) -> bool:
        return not self._out_of_reach and (self._wants_to_submit or len(self._jobs) > len(self._unsent))

    @property
    def is_recovering(self) -> bool:
        """Whether it waits only for a short while, after a failure."""
        return self._is_paused or bool(self._failures["looks"]) or self._search.is_in_doubt(self._open)

    @property
    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def leave_waiting(self) -> None:
        """End this run's part. Later rounds would rest on missing replies, so the model is asked no more."""
        tally = self._progress.tallies[self._model.name]
        tally.waiting += len(self._jobs)
        tally.stopped = tally.stopped or "its batches have not ended. Run the same command again to collect them."

    def look(self) -> bool:
        """Ask after each open batch, and collect those that have ended. True if there was one."""
        before = self.read_open()
        if not (self._out_of_reach or self._is_paused):
            try:
                for batch in before:
                    if batch.label not in self._others:
                        self._look_at(batch)
                self._failures["looks"] = 0
            except CallError as error:
                self._out_of_reach = not self._back_off("looks", error)
        collected = bool({batch.token for batch in before} - {batch.token for batch in self.read_open()})
        self._queue_is_full &= bool(self._open)
        with self._store.db.transaction(write=False):
            lacking = (job for job in self._jobs if job.key not in self._progress.errors)
            self._jobs = [job for job in lacking if not job.newer_reply(self._store)]
            self._unsent = [job for job in self._jobs if not self._batches.holds(job.key)]
        return collected

    def read_open(self) -> list[OpenBatch]:
        with self._store.db.transaction(write=False):
            self._open = self._batches.open(self._source)
        return self._open

    def _look_at(self, batch: OpenBatch) -> None:
        if batch.id is None and (batch := self._search.settle(batch)).id is None:
            return
        try:
            found = self.api.retrieve(batch.id or "")
        except NotFound:
            raise CallError(
                f"the provider does not know the batch {batch.id}. Use the key that submitted it or, to give it up, "
                "'steer spending EXPERIMENT --drop-batches'",
                "server",
            ) from None
        if not found.ended:
            self._tell(found)
            return
        if found.failure and not found.answered:
            with self._store.db.transaction():
                self._batches.close(batch)
            self._submission_failed(found.failure, batch.size)
            return
        try:
            lines = self.api.results(found)
        except NotFound:
            if self._failures["looks"] < min(2, self._model.attempts - 1):  # A new file may be slow to appear.
                raise CallError(f"the results of {found.id} are not there", "server") from None
            self._collector.write_off(batch)
            return
        self._collector.collect(batch, lines)
        self._failures["submissions"], self._queue_is_full = 0, False

    def _tell(self, batch: Batch) -> None:
        """Anthropic counts no reply before the end."""
        news = f"{batch.status}, {batch.answered:,} of {batch.total:,} answered" if batch.answered else batch.status
        told, when = self._told.get(batch.id, ("", 0.0))
        if news != told or time.monotonic() > when + _QUIET_SECONDS:
            log.info("%s: %s is %s.", self._model.name, batch.id, news)
            self._told[batch.id] = news, time.monotonic()

    def submit(self, sharers: int, anything_out: bool) -> bool:
        """Submit one batch, if there is money for it, which so many models are to share. True if one was tried."""
        with self._ledger.account.open():
            with self._store.db.transaction():
                items = self._affordable(sharers, anything_out)
                if not items:
                    return False
                batch = self._batches.reserve(self._source, self._ledger.account.process, self._model.name, items)
            self._open.append(batch)
            try:
                self._create(batch, items)
            except CallError as error:
                self._submission_failed(error, len(items))
        return True

    def _affordable(self, sharers: int, anything_out: bool) -> list[Item]:
        """The first unsent jobs that fit one batch and the budgets. If none will ever fit those, the model stops."""
        room, items, usd, size = self._ledger.room(), list[Item](), 0.0, 0
        overrun = self._progress.tallies[self._model.name].overrun
        for job in self._unsent:
            if (
                job.newer_reply(self._store)
                or self._batches.holds(job.key)
                or self._ledger.account.is_in_flight(job.key)
            ):
                continue  # Another process has seen to it.
            terms = self._collector.terms.get(job.key) or self.backend.terms(job.request)
            ceiling = max_cost(job.request, self.backend, batched=True) + 2 * overrun
            item = Item(job.key, job.request, terms, job.retry, ceiling)
            usd, size = usd + ceiling, size + len(item.saved())
            if ceiling and usd > (room.free / sharers if items else room.free):
                may_come_free = room.free < room.without_calls or (anything_out and room.without_calls < room.unspent)
                if not (items or may_come_free):
                    self._progress.stop(self._model.name, self._ledger.refusal(ceiling))
                elif items and sharers == 1:
                    log.info("%s: the budget covers only so many ceilings at once; the rest follow.", self._model.name)
                break
            if items and (size > _MOST_BYTES or len(items) == self._most_requests):
                break
            items.append(item)
        return items

    def _create(self, batch: OpenBatch, items: Sequence[Item]) -> None:
        """Submit the batch, once. If that fails, its reservation stays only where the batch may exist all the same."""
        try:
            shared = Counter(self.backend.cacheable_start(item.request) for item in items)
            bodies = {}
            for key, request, terms, *_ in items:
                start = self.backend.cacheable_start(request)
                if start and shared[start] == 1:  # Writing to a cache can cost extra, and nothing would read this.
                    request = replace(request, prefix="", rest=request.prefix + request.rest)
                bodies[key] = self.api.body(*self.backend.batch_parts(request, terms))
            staged = self.api.stage(bodies, batch.token)
            newest = next(self.api.listed(), None)
            landmark = Landmark(newest.id, newest.created) if newest else Landmark()
            with self._store.db.transaction():
                if not self._batches.announce(batch, landmark):
                    return
            batch = replace(batch, after=landmark)
            created = self.api.create(staged)
        except CallError as error:
            if not (batch.after and error.billed):
                with self._store.db.transaction():
                    self._batches.close(batch)
            raise
        with self._store.db.transaction():
            self._batches.confirm(batch, created.id)
        log.info("%s: submitted %s, with %s requests.", self._model.name, created.id, f"{len(items):,}")

    def _submission_failed(self, error: CallError, size: int) -> None:
        is_plain_wait = error.retry_after and not self._failures["submissions"]
        if isinstance(error, NoRoom) and not is_plain_wait:
            if self.read_open():
                self._queue_is_full = True
                return
            self._most_requests = max(1, size // 2)
        self._back_off("submissions", error)

    def _back_off(self, what: str, error: CallError) -> bool:
        """Pause after a failure that may pass. Otherwise stop the model, and return False."""
        self._failures[what] += 1
        lasting = error.kind in ("fatal", "trial") or error.retry_after > _LONGEST_RETRY_AFTER
        if lasting or self._failures[what] >= self._model.attempts:
            self._progress.stop(self._model.name, f"a call about its batches failed: {error}")
            return False
        log.debug("%s: %s", self._model.name, self._progress.clean(error))
        back_off = min(_FIRST_BACK_OFF * 2 ** min(self._failures[what] - 1, 10), _LONGEST_BACK_OFF)
        self._paused_until = time.monotonic() + max(back_off, error.retry_after)
        return True
