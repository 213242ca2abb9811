"""The one ledger: every call over a network is entered before it is sent, and settled with its reply.

Entries are gathered and committed once for each turn of the event loop. So one transaction serves many calls, and a
reply is always in the store before the call that follows it is sent.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from steer.config import Spending
from steer.engine.reuse import Job
from steer.engine.store import Store
from steer.engine.store.accounts import Account
from steer.records import Reply

#: `busy`: another process is asking the same. `stored`: one has had the reply. `no_money`: a budget is reached.
Verdict = Literal["send", "busy", "stored", "no_money"]

#: How often to look again at what other processes are doing.
POLL_SECONDS = 0.1
#: How long past its time-out a call in flight is taken to belong to a process that hangs.
_LATE_SECONDS = 120


@dataclass(slots=True)
class Entry:
    """One attempt at a job."""

    job: Job
    #: Works out the most that it can cost. That is asked at the last moment, since a bill that ran over raises it.
    max_cost: Callable[[Job], float]
    verdict: "asyncio.Future[Verdict]"
    ceiling: float = 0


class Ledger:
    """A call may start only if both budgets would hold with it, and with every call in flight, at its ceiling."""

    def __init__(self, store: Store, experiment: str, budgets: Spending) -> None:
        self._store, self._budgets = store, budgets
        self.account = Account(store.db, experiment)
        #: Why the latest call was refused for want of money.
        self.refusal = ""
        self._spent = self._held = 0.0
        self._in_flight = 0
        self._waiting: list[Entry] = []
        self._settled: list[tuple[Job, float, Reply | None]] = []
        self._due = False
        self._timer: asyncio.TimerHandle | None = None
        self._failure: Exception | None = None

    @property
    def capped(self) -> bool:
        return self._budgets.capped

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

    def settle(self, entry: Entry, cost: float, reply: Reply | None) -> None:
        """Put what the call cost in place of its ceiling, and store its reply."""
        self._in_flight -= 1
        self._held = self._held - entry.ceiling if self._in_flight else 0
        self._spent += cost
        self._settled.append((entry.job, cost, reply))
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
        for job, _, reply in self._settled:
            if reply:
                self._store.add(job.key, job.request, reply)
            self.account.release(job.key)
        if cost := sum(cost for _, cost, _ in self._settled):
            self.account.charge(cost)

    def _decide(self, entries: list[Entry]) -> list[Verdict | None]:
        """A verdict for each entry, or None where there would be money once the calls in flight have settled."""
        each_run, all_runs = self._budgets.budget_usd, self._budgets.total_budget_usd
        spent, held = (0.0, 0.0) if all_runs is None else (self.account.spent(), self.account.in_flight())
        verdicts: list[Verdict | None] = []
        for entry in entries:
            job, ceiling = entry.job, entry.max_cost(entry.job)
            # Each budget, what is spent of it, and what calls in flight hold of it. A free call needs neither.
            caps = [("budget_usd", each_run, self._spent, self._held), ("total_budget_usd", all_runs, spent, held)]
            short = [cap for cap in caps if ceiling and cap[1] is not None and cap[2] + cap[3] + ceiling > cap[1]]
            reached = [cap[:3] for cap in short if cap[2] + ceiling > (cap[1] or 0)]
            if job.newer_reply(self._store):
                verdicts.append("stored")
            elif reached:
                self.refusal = _refusal(*reached[-1], ceiling)
                verdicts.append("no_money")
            elif short:
                verdicts.append(None)
            elif self.account.claim(job.key, ceiling, job.request.model.timeout + _LATE_SECONDS):
                entry.ceiling, held = ceiling, held + ceiling
                self._held += ceiling
                self._in_flight += 1
                verdicts.append("send")
            else:
                verdicts.append("busy")
        if "busy" in verdicts or (None in verdicts and not self._in_flight):
            self.account.write_off_abandoned()
        return verdicts


def _refusal(key: str, cap: float | None, spent: float, ceiling: float) -> str:
    fix = "Each run may spend that budget; run again, or raise it, to go on."
    if key == "total_budget_usd":
        fix = "That counts all of this experiment's runs. Raise it to go on."
    return f"{key} ({cap:g}) is reached: ${spent:.4f} is spent, and one more request could cost ${ceiling:.4f}. {fix}"
