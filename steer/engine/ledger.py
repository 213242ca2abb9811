"""The one ledger: every call over a network is entered before it is sent, and settled with its reply.

Entries are gathered and committed once for each turn of the event loop. So one transaction serves many calls, and a
reply is always in the store before the call that follows it is sent.
"""

import asyncio
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from steer.config import Spending
from steer.config.spending import BUDGET_KEYS
from steer.engine.reuse import Job
from steer.engine.store import Store
from steer.engine.store.accounts import Account, Balance
from steer.engine.store.batches import Batches
from steer.io.files import digest
from steer.records import Reply

#: `busy`: another process is asking the same. `batched`: it is in a batch. `stored`: another process has had the
#: reply. `no_money`: a budget is reached.
Verdict = Literal["send", "busy", "batched", "stored", "no_money"]

#: How often to look again at what other processes are doing.
POLL_SECONDS = 0.1
#: How long past its time-out a call in flight is taken to belong to a process that hangs.
_LATE_SECONDS = 120
#: Whose spending each budget counts.
_SPENDERS = {"budget_usd": "this run, with any that it resumes, has", "total_budget_usd": "all runs have"}


@dataclass(slots=True)
class Entry:
    """One attempt at a job."""

    job: Job
    #: Works out the most that it can cost. That is asked at the last moment, since a bill that ran over raises it.
    max_cost: Callable[[Job], float]
    verdict: "asyncio.Future[Verdict]"
    ceiling: float = 0
    #: Why there is no money for it.
    refusal: str = ""


class Room(NamedTuple):
    """The dollars that the tightest budget has left."""

    unspent: float
    #: Less what open batches hold.
    without_calls: float
    #: Less what calls in flight hold as well.
    free: float


class Ledger:
    """A call may start only if the budgets would hold with it, and with every call in flight, at its ceiling.

    `settings` are the experiment's, and `models` names the models that it pays for.
    """

    def __init__(self, store: Store, experiment: str, settings: Spending, models: Collection[str]) -> None:
        self._store, self._caps, self._is_default = store, settings.caps(), not settings.has_budget
        plan = digest(settings.model_dump(mode="json", exclude=set(BUDGET_KEYS)))
        self.account = Account(store.db, experiment, plan, models)
        self._first_data_version = self._data_version()
        self._in_flight = 0
        self._waiting: list[Entry] = []
        self._settled: list[tuple[Entry, float | None, Reply | None]] = []
        self._due = False
        self._timer: asyncio.TimerHandle | None = None
        self._failure: Exception | None = None

    async def enter(self, job: Job, max_cost: Callable[[Job], float]) -> Entry:
        """Wait for a verdict. After `send`, the caller must `settle` the entry."""
        entry = Entry(job, max_cost, asyncio.get_running_loop().create_future())
        self._waiting.append(entry)
        self._commit_soon()
        try:
            await entry.verdict
        except asyncio.CancelledError:
            if not entry.verdict.cancelled() and not self._failure and entry.verdict.result() == "send":
                self.settle(entry, 0, None)
            raise
        return entry

    def settle(self, entry: Entry, cost: float | None, reply: Reply | None) -> None:
        """Put what the call cost in place of its ceiling, and store its reply. An unknown cost leaves the ceiling."""
        self._in_flight -= 1
        self._settled.append((entry, cost, reply))
        self._commit_soon()

    def finish(self) -> None:
        """Commit what is left, and raise any failure of the store."""
        self._commit()
        if self._failure:
            raise self._failure

    def _commit_soon(self) -> None:
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self._commit)

    def _commit(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting = [entry for entry in self._waiting if not entry.verdict.done()]
        self._due, self._timer, self._waiting = False, None, []
        verdicts: list[Verdict | None] = []
        try:
            if self._settled or waiting:
                with self._store.db.transaction():
                    self._write_settled()
                    verdicts = [] if self._failure else self._decide(waiting)
                self._settled.clear()
        except Exception as error:  # The replies stay in the list, in case the store takes them later.
            self._failure = error
        for n, entry in enumerate(waiting):
            if self._failure:
                entry.verdict.set_exception(self._failure)
            elif verdict := verdicts[n]:
                entry.verdict.set_result(verdict)
            else:
                self._waiting.append(entry)
        if self._waiting:
            self._timer = asyncio.get_running_loop().call_later(POLL_SECONDS, self._commit)

    def _write_settled(self) -> None:
        reported = presumed = 0.0
        for entry, cost, reply in self._settled:
            if reply:
                self._store.add(entry.job.key, entry.job.request, reply)
            self.account.release(entry.job.key)
            if cost is None:
                presumed += entry.ceiling
            else:
                reported += cost
        if reported or presumed:
            self.account.charge(reported, presumed)

    def balances(self) -> dict[str, Balance]:
        """What counts against each budget in force. Call it inside a transaction."""
        return {key: self.account.balance(all_runs=key == "total_budget_usd") for key in self._caps}

    def room(self) -> Room:
        """Call it inside a transaction."""
        rooms = []
        for key, balance in self.balances().items():
            unspent = self._caps[key] - balance.spent
            rooms.append((unspent, unspent - balance.in_batches, unspent - balance.in_batches - balance.held))
        return Room(*map(min, zip(*rooms, strict=True)))

    def _data_version(self) -> int:
        """A number that changes whenever another process has written to the store."""
        return self._store.db.execute("PRAGMA data_version").fetchone()[0]

    def _decide(self, entries: list[Entry]) -> list[Verdict | None]:
        """A verdict for each entry, or None where there would be money once the calls in flight have settled."""
        ceilings = [entry.max_cost(entry.job) for entry in entries]
        _, left, free = self.room() if any(ceilings) else (0, 0, 0)
        is_shared = self._data_version() != self._first_data_version
        verdicts: list[Verdict | None] = []
        for entry, ceiling in zip(entries, ceilings, strict=True):
            job = entry.job
            if is_shared and job.newer_reply(self._store):
                verdicts.append("stored")
            elif ceiling and ceiling > left:
                entry.refusal = self.refusal(ceiling)
                verdicts.append("no_money")
            elif ceiling and ceiling > free:
                verdicts.append(None)
            elif self.account.claim(job.key, ceiling, job.backend.timeout(job.request) + _LATE_SECONDS):
                entry.ceiling = ceiling
                free -= ceiling
                self._in_flight += 1
                verdicts.append("send")
            else:
                verdicts.append("batched" if Batches(self._store.db).holds(job.key) else "busy")
        if "busy" in verdicts or (None in verdicts and not self._in_flight):
            self.account.write_off_abandoned()
        return verdicts

    def refusal(self, ceiling: float) -> str:
        """Why a request with this ceiling cannot be sent, and how to go on. Call it inside a transaction."""
        balances = self.balances()
        key = min(balances, key=lambda key: self._caps[key] - balances[key].spent - balances[key].in_batches)
        cap, balance = self._caps[key], balances[key]
        fix = f"To go on, raise it: --set {key}={math.ceil(2 * max(cap, balance.spent + ceiling))}."
        if balance.in_batches:
            fix += " Or run again once the batches have ended."
        if balance.presumed:
            fix += " 'steer spending' settles what is presumed against your bill."
        return (
            f"{self._name(key)} is reached: {_SPENDERS[key]} {balance._replace(held=0).in_words()}, "
            f"and one more request could cost ${ceiling:.4f}. {fix}"
        )

    def describe(self) -> str:
        """Each budget in force, and what counts against it. Call it inside a transaction."""
        return " ".join(
            f"{_SPENDERS[key].capitalize()} {balance.in_words(self._name(key))}."
            for key, balance in self.balances().items()
        )

    def _name(self, key: str) -> str:
        return f"{'the default ' if self._is_default else ''}{key} ({self._caps[key]:g})"
