"""The `Ask` that studies are given."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from steer.config import Spending
from steer.config.shown import secrets_in
from steer.engine import spot_check
from steer.engine.cost import max_cost, prompt_was_cut
from steer.engine.dispatcher import Dispatcher
from steer.engine.estimate import StandIns
from steer.engine.ledger import Ledger
from steer.engine.reuse import Job, find_reply, reply_key
from steer.engine.store import Store, Stored
from steer.engine.store.batches import Batches
from steer.engine.tally import Progress
from steer.engine.usage import model_estimate, model_usage
from steer.engine.versions import Versions
from steer.errors import InputError, SteerError
from steer.models.base import Backend, Remote
from steer.models.function import Function
from steer.records import Exchange, Reply, Request
from steer.redaction import secrets, unlike_words

log = logging.getLogger(__name__)


class Elicitor:
    """Call it with requests to get their exchanges. Equal requests are sent once, and stored ones only on demand."""

    def __init__(
        self,
        backends: Mapping[str, Backend],
        store: Store,
        experiment: str,
        budgets: Spending,
        *,
        dry_run: bool,
        wait: bool,
    ) -> None:
        self._backends, self.store, self.dry_run = backends, store, dry_run
        #: Given exchanges whose replies are stored, returns the keys of those that are to be asked again.
        self.to_retry: Callable[[list[Exchange]], Collection[str]] | None = None
        keys = [key for backend in backends.values() if isinstance(backend, Remote) for key in backend.credentials]
        hidden = secrets_in([backend.model.model_dump() for backend in backends.values()])
        self._progress = Progress((*secrets(*keys), *hidden))
        paid = {backend.model.model for backend in backends.values() if backend.is_paid}
        self._ledger = Ledger(store, experiment, budgets, paid)
        self._stand_ins = StandIns()
        #: Replies come only from the store, so that results never rest on anything that it lacks.
        self._replies: dict[str, Stored] = {}
        self._seen: set[str] = set()
        #: The jobs that have not been asked for yet, by key; and the keys of planned requests, by the requests' `id`.
        self._jobs: dict[str, Job] = {}
        self._planned: dict[int, str] = {}
        #: The keys that were to be asked again, but still have their earlier replies.
        self._stale: set[str] = set()
        self._first_id = store.last_id() + 1
        self._versions = Versions()
        #: The labels whose stored replies are yet to be spot-checked.
        self._unchecked = {name for name, backend in backends.items() if backend.model.needs_spot_check}
        self._dispatcher = Dispatcher(
            backends, store, self._ledger, self._progress, self._versions, secrets(*keys, *unlike_words(hidden)), wait
        )
        for backend in backends.values():
            if isinstance(backend, Function):
                backend.code_of_unmarked = store.first_code(backend.model, backend.code, keep=not dry_run)
        for name, backend in () if dry_run else backends.items():
            try:
                backend.fetch()
            except InputError as error:
                raise InputError(f"{name}: {error}") from None

    @property
    def interrupted(self) -> bool:
        return self._progress.interrupted

    def interrupt(self) -> None:
        self._progress.interrupted = True

    def __call__(self, requests: Sequence[Request]) -> list[Exchange]:
        unplanned = iter(self._look_up([request for request in requests if id(request) not in self._planned]))
        keys = [self._planned.get(id(request)) or next(unplanned) for request in requests]
        jobs = [self._jobs.pop(key) for key in keys if key in self._jobs]
        if self.dry_run:
            self._estimate(jobs)
        else:
            self._send(jobs)
            self._check_versions(zip(keys, requests, strict=True))
            self._count_cut_prompts({job.key: job.request for job in jobs})
        return [self._exchange(key, request) for key, request in zip(keys, requests, strict=True)]

    @contextmanager
    def planned(self, requests: Sequence[Request]) -> Iterator[None]:
        """Within this, they will all be asked, in parts. They are checked now, and share one progress bar."""
        self._planned = dict(zip(map(id, requests), self._look_up(requests), strict=True))
        try:
            with self._progress.bar(0 if self.dry_run else _count_calls(self._jobs.values())):
                yield
        finally:
            self._planned = {}

    def affordable(self, groups: Iterable[Sequence[Request]]) -> int:
        """How many of these groups of planned requests, from the first, the budgets cover at their ceilings."""
        batches, count = Batches(self.store.db), 0
        with self.store.db.transaction(write=False):
            free = max(self._ledger.room().free, 0)
            for group in groups:
                for job in filter(None, (self._jobs.get(self._planned[id(request)]) for request in group)):
                    if not (self.dry_run or self._progress.tallies[job.request.model.name].stopped):
                        ceiling = max_cost(job.request, job.backend, batched=job.request.model.batch)
                        free -= 0 if batches.holds(job.key) else ceiling
                if free < 0:
                    break
                count += 1
        return count

    def _look_up(self, requests: Sequence[Request]) -> list[str]:
        """The requests' keys. Their stored replies are taken and checked, and the rest become jobs."""
        self.check(requests)
        keys = [reply_key(self._backends[request.model.name].identity(request), request) for request in requests]
        new: dict[str, Request] = {}
        for key, request in zip(keys, requests, strict=True):
            tally = self._progress.tallies[request.model.name]
            if key not in self._seen:
                new[key] = request
                self._seen.add(key)
            elif key not in tally.keys:  # Another label of the same model has asked it.
                tally.stored += 1
            tally.keys.add(key)
        jobs = {job.key: job for job in self._find_jobs(new)}
        self._jobs |= jobs
        self._progress.expect(_count_calls(jobs.values()))
        reused = [(key, each) for key, each in zip(keys, requests, strict=True) if key not in self._stale]
        self._check_versions(reused)
        self._spot_check(dict(reused))
        self._count_cut_prompts({key: request for key, request in new.items() if key not in jobs})
        return keys

    def _count_cut_prompts(self, requests: Mapping[str, Request]) -> None:
        for key, request in requests.items():
            if stored := self._replies.get(key):
                self._progress.tallies[request.model.name].cut_prompts += prompt_was_cut(request, stored.reply)

    def usage(self) -> dict[str, dict[str, Any]]:
        """For each model: this run's calls and spending, and the tokens and cost of all the replies that it used."""
        usage = {}
        for name, tally in self._progress.tallies.items():
            used = [stored for key in sorted(tally.keys) if (stored := self._replies.get(key))]
            unanswered = len(tally.keys) - len(used) + len(tally.keys & self._stale)
            usage[name] = model_usage(tally, self._backends[name], used, unanswered, self._first_id)
        return usage

    def estimates(self) -> list[dict[str, Any]]:
        """A dry run's result: a row for each model."""
        return [model_estimate(tally, self._backends[name]) for name, tally in self._progress.tallies.items()]

    def total_spent(self) -> float:
        """What counts against `total_budget_usd`: all runs' spending, and calls in flight at their ceilings."""
        with self.store.db.transaction(write=False):
            return sum(self._ledger.account.balance(all_runs=True))

    def close_account(self) -> None:
        """Say what is spent of each budget. If every request has its reply, the next run will be a new one."""
        complete = not (self.dry_run or self.interrupted or self._stale) and self._seen <= self._replies.keys()
        with self.store.db.transaction(write=complete):
            if any(backend.is_paid for backend in self._backends.values()):
                log.info("%s", self._ledger.describe())
            if complete:
                self._ledger.account.mark_complete()

    def check(self, requests: Sequence[Request]) -> None:
        """Raise InputError if a model could not take one of them."""
        for request in requests:
            try:
                self._backends[request.model.name].check_request(request)
            except InputError as error:
                raise InputError(f"{request.model.name}: {error}") from None

    def _find_jobs(self, requests: Mapping[str, Request]) -> list[Job]:
        """Take what the store has, and return the rest as jobs."""
        with self.store.db.transaction(write=False):
            searched_to, limits = self.store.last_id(), defaultdict(list)
            for model, limit in self.store.token_limits():
                limits[model].append(limit)
            for key, request in requests.items() if searched_to else ():
                backend = self._backends[request.model.name]
                if stored := find_reply(self.store, backend, request, key, limits[request.model.model]):
                    self._replies[key] = stored._replace(reply=self._dispatcher.without_secrets(stored.reply))
                    self._learn_overrun(request, stored.reply)
            held = [self._exchange(key, requests[key]) for key in requests if self.to_retry and key in self._replies]
            again = set(self.to_retry(held)) if self.to_retry and held else set()
            jobs = []
            for key, request in requests.items():
                if key in self._replies and key not in again:
                    self._progress.tallies[request.model.name].stored += 1
                    continue
                earlier = [*self.store.replies(key), self._replies.get(key)] if searched_to else []
                retry = max((each.reply.retry + 1 for each in earlier if each), default=0)
                jobs.append(Job(key, request, self._backends[request.model.name], searched_to, retry))
        self._stale |= again
        return jobs

    def _check_versions(self, requests: Iterable[tuple[str, Request]]) -> None:
        self._versions.check(
            (each.model.name, self._replies[key].reply) for key, each in requests if key in self._replies
        )

    def _spot_check(self, requests: Mapping[str, Request]) -> None:
        """Raise SteerError unless each server still answers as it did when an earlier run stored these replies."""
        earlier = defaultdict(list)
        for key, request in requests.items():
            stored = self._replies.get(key)
            if request.model.name in self._unchecked and stored and stored.id < self._first_id:
                earlier[request.model.name].append(spot_check.Asked(request, stored.reply))
        self._unchecked -= earlier.keys()
        for name, asked in earlier.items():
            if self.dry_run:
                log.info(
                    "%s: a run would first spot-check its stored replies, with up to %d calls.",
                    name,
                    spot_check.MOST_CALLS,
                )
                for each in spot_check.choose(asked):
                    self._progress.tallies[name].unsent.add(each.request, self._backends[name], self._stand_ins)
            else:
                log.info("%s: spot-checking its stored replies, since it has no 'revision'.", name)
                spot_check.check(asked, self._ask_again)

    def _ask_again(self, requests: Sequence[Request]) -> list[Reply]:
        """New replies to a spot check's requests. They are paid for and stored as any, but no trial uses them."""
        name, searched_to = requests[0].model.name, self.store.last_id()
        backend = self._backends[name]
        jobs = [
            Job(f"check {reply_key(backend.identity(each), each)}", each, backend, searched_to) for each in requests
        ]
        self._send(jobs)
        if missing := [job.key for job in jobs if job.key not in self._replies]:
            cause = self._progress.tallies[name].stopped or self._progress.errors.get(missing[0])
            raise SteerError(f"{name}: {spot_check.NOT_DONE} Cause: {cause}")
        return [self._replies.pop(job.key).reply for job in jobs]

    def _learn_overrun(self, request: Request, reply: Reply) -> None:
        """A stored reply whose bill passed its ceiling shows that the next one's may too."""
        if reply.cost_usd:
            tally, backend = self._progress.tallies[request.model.name], self._backends[request.model.name]
            tally.overrun = max(tally.overrun, reply.cost_usd - max_cost(request, backend))

    def _estimate(self, jobs: Sequence[Job]) -> None:
        batches = Batches(self.store.db)
        with self.store.db.transaction(write=False):
            for job in jobs:
                tally = self._progress.tallies[job.request.model.name]
                if batches.holds(job.key):
                    tally.waiting += 1
                else:
                    tally.unsent.add(job.request, job.backend, self._stand_ins)

    def _send(self, jobs: Sequence[Job]) -> None:
        """Get the jobs' replies into the store, and take them from there."""
        self._dispatcher.send(jobs)
        with self.store.db.transaction(write=False):
            for job in jobs:
                if stored := job.newer_reply(self.store):
                    self._replies[job.key] = stored
                    self._stale.discard(job.key)

    def _exchange(self, key: str, request: Request) -> Exchange:
        factors = {"model": request.model.name, **request.factors, "sample": request.sample}
        if self.dry_run and request.stand_in and (key not in self._replies or key in self._stale):
            self._stand_ins.add(request.stand_in, self._backends[request.model.name].max_tokens(request))
            return Exchange(factors, key, Reply(request.stand_in), pending=True)
        if stored := self._replies.get(key):
            return Exchange(factors, key, stored.reply, reply_id=stored.id, sent=request.messages)
        stopped = self._progress.tallies[request.model.name].stopped
        error = self._progress.errors.get(key) or f"not answered: {stopped or 'the run stopped'}"
        return Exchange(factors, key, None, error, sent=request.messages, pending=key not in self._progress.errors)


def _count_calls(jobs: Iterable[Job]) -> int:
    """The jobs that a progress bar follows. Batches tell of their own progress."""
    return sum(not job.request.model.batch for job in jobs)
