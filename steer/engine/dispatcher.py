"""Getting new replies into the store: through batches, over a network, or from a model in this process."""

import logging
import traceback
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from steer.engine.batches import open_batchers, run_batches
from steer.engine.event_loop import send_all
from steer.engine.ledger import Ledger
from steer.engine.remote import Sender
from steer.engine.reuse import Job
from steer.engine.store import Store
from steer.engine.tally import Progress
from steer.engine.versions import Versions
from steer.models.base import Backend, CallError, InProcess, Remote
from steer.records import Reply, ToolCall
from steer.redaction import redact, redact_message

log = logging.getLogger(__name__)


class Dispatcher:
    """`secrets` are cut from every reply. Without `wait`, batches that have not ended are left for a later run."""

    def __init__(
        self,
        backends: Mapping[str, Backend],
        store: Store,
        ledger: Ledger,
        progress: Progress,
        versions: Versions,
        secrets: tuple[str, ...],
        wait: bool,
    ) -> None:
        self._store, self._ledger, self._progress, self._versions = store, ledger, progress, versions
        self._secrets, self._wait = secrets, wait
        self._batchers = open_batchers(backends, store, ledger, progress, self._prepare, self.without_secrets)

    def send(self, jobs: Sequence[Job]) -> None:
        """Get the jobs' replies into the store.

        Open batches come first, since they may hold these jobs or their money. New ones come last, since they would.
        """
        # A back end has one limit for text and one for probabilities.
        kinds = {(job.backend, job.request.reads_probs): job.request for job in jobs}
        if kinds:
            self._store.add_token_limits((each.model.model, kind[0].max_tokens(each)) for kind, each in kinds.items())
        ordinary = [job for job in jobs if not job.request.model.batch]
        if any(batcher.read_open() for batcher in self._batchers):
            self._use_batches(jobs)
            with self._store.db.transaction(write=False):
                ordinary = [job for job in ordinary if not job.newer_reply(self._store)]
        self._call(ordinary)
        if batched := [job for job in jobs if job.request.model.batch]:
            self._use_batches(batched)

    def _still_to_ask(self, jobs: Sequence[Job]) -> list[Job]:
        """The jobs whose models have not stopped, in the order of asking."""
        if self._progress.interrupted:
            return []
        return [job for job in _by_prefix(jobs) if not self._progress.tallies[job.request.model.name].stopped]

    def _use_batches(self, jobs: Sequence[Job]) -> None:
        try:
            if not self._progress.interrupted:
                run_batches(self._batchers, self._still_to_ask(jobs), wait=self._wait)
        except KeyboardInterrupt:
            self._progress.interrupted = True

    def _call(self, jobs: Sequence[Job]) -> None:
        by_backend: dict[Backend, list[Job]] = defaultdict(list)
        for job in self._still_to_ask(jobs):
            by_backend[job.backend].append(job)
        if not by_backend:
            return
        with self._progress.bar(sum(map(len, by_backend.values()))):
            senders = [
                Sender(backend, own, self._ledger, self._progress, self._prepare)
                for backend, own in by_backend.items()
                if isinstance(backend, Remote)
            ]
            if senders:
                send_all(senders, self._ledger, self._progress)
            for backend, own in by_backend.items():
                if isinstance(backend, InProcess) and not self._progress.interrupted:
                    self._compute(backend, own)

    def _prepare(self, job: Job, reply: Reply, cost: float | None, set_aside: bool = False) -> Reply:
        """Count a new reply, and return it as it is to be stored: with its cost, and without this run's secrets.

        A reply from another version than the model's others is set aside, and stops the model.
        """
        tally = self._progress.tallies[job.request.model.name]
        tally.calls += not set_aside
        tally.unpriced += cost is None
        reply = replace(self.without_secrets(reply), cost_usd=cost, retry=job.retry, set_aside=set_aside)
        if not set_aside and (objection := self._versions.objection(job.request.model.name, reply)):
            self._progress.stop(job.request.model.name, objection)
            return replace(reply, set_aside=True)
        return reply

    def without_secrets(self, reply: Reply) -> Reply:
        if reply.error:
            reply = replace(reply, error=self._progress.clean(reply.error))
        if not self._secrets:
            return reply
        texts: Any = {name: redact(getattr(reply, name), self._secrets) for name in ("text", "reasoning", "revision")}
        calls = tuple(ToolCall(*(redact(part, self._secrets) for part in call)) for call in reply.tool_calls)
        return replace(reply, **texts, tool_calls=calls)

    def _compute(self, backend: InProcess, jobs: Sequence[Job]) -> None:
        storing = False
        try:
            for index, outcome in backend.answer([job.request for job in jobs]):
                job = jobs[index]
                if not isinstance(outcome, CallError):
                    storing = True
                    with self._store.db.transaction():
                        self._store.add(job.key, job.request, self._prepare(job, outcome, 0.0))
                    storing = False
                    self._progress.advance()
                elif outcome.kind == "fatal":
                    raise outcome
                else:
                    self._progress.fail(job.key, job.request, outcome)
        except KeyboardInterrupt:
            self._progress.interrupted = True
        except Exception as error:
            if storing:
                raise
            log.debug("The model failed: %s", redact_message(traceback.format_exc()))
            self._progress.stop(backend.model.name, error if isinstance(error, CallError) else repr(error))


def _by_prefix(jobs: Sequence[Job]) -> list[Job]:
    """The same jobs, with those that share a prefix next to one another."""
    first: dict[str, int] = {}
    return sorted(jobs, key=lambda job: first.setdefault(job.request.prefix, len(first)))
