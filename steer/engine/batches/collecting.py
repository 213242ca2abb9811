"""Storing an ended batch's replies and settling its cost, in one transaction."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from steer.engine.cost import cost_of, failure_cost, max_cost
from steer.engine.remote import Prepare
from steer.engine.reuse import Job, reply_key
from steer.engine.store import Store
from steer.engine.store.accounts import Account
from steer.engine.store.batches import Batches, Item, OpenBatch
from steer.engine.tally import Progress
from steer.models.base import CallError
from steer.models.batches.base import BatchApi, Line
from steer.models.chat import Chat, Terms
from steer.models.failures import Rejection, http_failure
from steer.records import Reply

log = logging.getLogger(__name__)


class Collector:
    """A request that gets neither a reply nor an error here is simply absent, and so is submitted again."""

    def __init__(
        self,
        backend: Chat,
        api: BatchApi,
        store: Store,
        account: Account,
        progress: Progress,
        prepare: Prepare,
        without_secrets: Callable[[Reply], Reply],
    ) -> None:
        self._backend, self._model, self._api = backend, backend.model, api
        self._store, self._batches, self._account = store, Batches(store.db), account
        self._progress, self._prepare, self._without_secrets = progress, prepare, without_secrets
        self._attempts: Counter[str] = Counter()
        #: The terms to ask on next, for the keys whose defaults the provider has rejected.
        self.terms: dict[str, Terms] = {}

    def collect(self, batch: OpenBatch, lines: Mapping[str, Line]) -> None:
        """Store every reply, whether or not this run asks for it."""
        tally = self._progress.tallies[self._model.name]
        with self._store.db.transaction():
            items = self._batches.items(batch, self._model)
            if not self._batches.close(batch):
                return
            reported = presumed = 0.0
            answered = 0
            for item in items:
                self._attempts[item.key] += 1
                reply, cost = self._outcome(item, lines.get(item.key))
                if reply:
                    reply = self._for_the_store(item, reply, cost)
                    self._store.add(item.key, item.request, reply)
                    answered += not reply.set_aside
                if cost is None:
                    tally.doubtful += reply is None
                    presumed += item.ceiling
                else:
                    reported += cost
                if cost and item.ceiling and cost > item.ceiling:
                    tally.overrun = max(tally.overrun, cost - max_cost(item.request, self._backend, batched=True))
                tally.charge(cost, item.ceiling)
            self._account.charge(reported, presumed, batch.process)
        log.info("%s: collected %s, with %s of %s replies.", self._model.name, batch.id, answered, len(items))

    def write_off(self, batch: OpenBatch) -> None:
        """Give up a batch whose results have expired. What it was billed is unknown."""
        with self._store.db.transaction():
            items = self._batches.items(batch, self._model)
            if not self._batches.close(batch):
                return
            self._account.charge(0, sum(item.ceiling for item in items), batch.process)
        log.warning("%s: the provider has deleted the results of %s, so it is asked again.", self._model.name, batch.id)
        for item in items:
            self._attempts[item.key] += 1
            self._failed(item, CallError("the provider deleted the results of its batch", "server"))

    def _for_the_store(self, item: Item, reply: Reply, cost: float | None) -> Reply:
        """A reply to the model's earlier settings is no part of this run, and may well be from another version."""
        set_aside = reply.is_empty and not self._is_last(item)
        if self._is_current(item):
            return self._prepare(Job(item.key, item.request, self._backend, 0, item.retry), reply, cost, set_aside)
        return replace(self._without_secrets(reply), cost_usd=cost, retry=item.retry, set_aside=set_aside)

    def _is_last(self, item: Item) -> bool:
        return self._attempts[item.key] >= self._model.attempts

    def _outcome(self, item: Item, line: Line | None) -> tuple[Reply | None, float | None]:
        """The reply, if there is one, and what the request cost, if that is known."""
        if line is None or line.status != 200:
            if line is None:
                error = CallError("its batch ended with no result for it", "server")
            else:
                error = http_failure(line.status, json.dumps(line.body), {}, item.request)
            if isinstance(error, Rejection) and error.filtered:
                return Reply(finish="refusal", error=str(error), batched=True), 0.0
            self._failed(item, error)
            return None, 0.0
        try:
            reply = replace(self._backend.read(self._completion(line), item.request, item.terms), batched=True)
        except CallError as error:
            error.billed = error.billed and replace(error.billed, batched=True)
            self._failed(item, error)
            return None, failure_cost(error, self._backend)
        if item.terms.omitted and self._is_current(item):
            self._backend.adopt(item.terms)
        return reply, cost_of(reply, self._backend)

    def _completion(self, line: Line) -> Mapping[str, object]:
        try:
            return self._api.completion(line.body)
        except Exception as error:  # One odd reply must not keep the others, which are paid for, out of the store.
            raise CallError(f"{type(error).__name__}: {error}", billed=Reply()) from None

    def _is_current(self, item: Item) -> bool:
        """Whether the model's settings are still those that the request was sent with."""
        return reply_key(self._backend.identity(item.request), item.request) == item.key

    def _failed(self, item: Item, error: CallError) -> None:
        """Note a failure, if it is final."""
        if not self._is_current(item):
            return
        if isinstance(error, Rejection):
            with suppress(Rejection):
                self.terms[item.key] = self._backend.give_way(error, item.request, item.terms)
                return
        if error.kind == "fatal":
            self._progress.stop(self._model.name, error)
        elif error.kind == "trial" or self._is_last(item):
            self._progress.fail(item.key, item.request, error)
        else:
            self._progress.tallies[self._model.name].retries += 1
