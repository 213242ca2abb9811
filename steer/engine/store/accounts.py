"""Each experiment's spending, and the calls in flight, shared by all the processes that use one store.

A call is entered at its ceiling before it is sent. So no other process sends it too, and if this one is killed, the
ceiling is presumed spent. A process shows that it is alive by holding a lock on a file, which ends with the process.

Each process that sends anything has one row of charges. The rows of a run and of its resumptions share an account.
"""

import json
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from steer.engine.store.database import Database
from steer.errors import SteerError


class Balance(NamedTuple):
    """US dollars."""

    #: What replies' own usage came to.
    reported: float
    #: The ceilings of calls that may have been billed, and told no usage.
    presumed: float
    #: The ceilings of the calls that are under way.
    held: float
    #: The ceilings of the requests in open batches.
    in_batches: float

    @property
    def spent(self) -> float:
        return self.reported + self.presumed

    def in_words(self, of: str = "") -> str:
        """What follows "have" or "has" in a sentence. `of` names a budget."""
        text = f"spent ${self.reported:.4f}"
        if of:
            text += f" of {of}"
        if self.presumed:
            text += f", with ${self.presumed:.4f} more only presumed"
        if self.held:
            text += f", with ${self.held:.4f} held for calls under way"
        if self.in_batches:
            text += f", with ${self.in_batches:.4f} held for open batches"
        return text


class Account:
    """One experiment's account, as one process keeps it. Call the methods inside a transaction, apart from `open`.

    `plan` is a digest of the experiment's settings, and `models` names the models that it pays for.
    """

    def __init__(self, db: Database, experiment: str, plan: str = "", models: Collection[str] = ()) -> None:
        self._db, self._experiment, self._plan, self._models = db, experiment, plan, set(models)
        self.process = uuid.uuid4().hex[:12]
        #: Empty until this process has its row.
        self._account = ""

    @contextmanager
    def open(self) -> Iterator[None]:
        """Calls may be in flight only inside this."""
        path = self._lock_file(self.process)
        lock = FileLock(path, thread_local=False)
        try:
            lock.acquire()
        except OSError as error:
            raise SteerError(f"{path}: cannot be made ({error.strerror}). Is the disk full or read-only?") from None
        try:
            with self._db.transaction():
                self._join()
                self.write_off_abandoned()
                for other in path.parent.iterdir():
                    # A new file may be one that a starting process has not locked yet.
                    if other.name.startswith(self._lock_file("").stem) and other.suffix == ".lock" and _is_old(other):
                        _remove_if_free(other)
            yield
        finally:
            lock.release()
            path.unlink(missing_ok=True)

    def _join(self) -> None:
        if not self._account:
            account = self._resumed() or self.process
            row = (self.process, self._experiment, account, self._plan, json.dumps(sorted(self._models)))
            self._db.execute("INSERT INTO charges (process, experiment, account, plan, models) VALUES (?,?,?,?,?)", row)
            self._account = account

    def _resumed(self) -> str | None:
        """The account of the unfinished run that this one resumes.

        That is the last run with these very settings or else, since an edit must not renew the budget, the last that
        paid for any of the same models.
        """
        query = "SELECT account, plan, models, complete FROM charges WHERE experiment = ? ORDER BY id DESC"
        same_plan, same_model = [], []
        for account, plan, models, complete in self._db.execute(query, (self._experiment,)).fetchall():
            unfinished = None if complete else account
            if plan == self._plan:
                same_plan.append(unfinished)
            if models is None or self._models.intersection(json.loads(models)):  # Earlier formats name no models.
                same_model.append(unfinished)
        return next(iter(same_plan), None) or next(iter(same_model), None)

    def mark_complete(self) -> None:
        """Note that every request has its reply, so that there is nothing to resume."""
        statement = "UPDATE charges SET complete = 1 WHERE experiment = ? AND plan = ?"
        self._db.execute(statement, (self._experiment, self._plan))

    def balance(self, *, all_runs: bool) -> Balance:
        """The balance of this run with those that it resumes, or of all the experiment's runs."""
        query = """SELECT total(reported), total(presumed), (
                SELECT total(usd) FROM in_flight CROSS JOIN charges USING (process) WHERE charges.{column} = :value
            ), (
                SELECT total(usd) FROM batches CROSS JOIN charges USING (process) WHERE charges.{column} = :value
            ) FROM charges WHERE {column} = :value"""
        if all_runs:
            column, value = "experiment", self._experiment
        else:
            column, value = "account", self._account or self._resumed() or self.process
        return Balance(*self._db.execute(query.format(column=column), {"value": value}).fetchone())

    def claim(self, key: str, ceiling: float, seconds: float) -> bool:
        """Enter a call that will end within `seconds`. False if another process has it in flight, or a batch has it."""
        row = (key, self.process, self._experiment, ceiling, time.time() + seconds)
        statement = """INSERT OR IGNORE INTO in_flight SELECT ?1, ?2, ?3, ?4, ?5
            WHERE NOT EXISTS (SELECT 1 FROM batch_requests WHERE key = ?1)"""
        return bool(self._db.execute(statement, row).rowcount)

    def is_in_flight(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM in_flight WHERE key = ?", (key,)).fetchone())

    def is_sending(self, process: str) -> bool:
        """Whether that process is inside `open`. True if that cannot be told."""
        path = self._lock_file(process)
        return path.exists() and not _is_free(path)

    def release(self, key: str) -> None:
        self._db.execute("DELETE FROM in_flight WHERE key = ? AND process = ?", (key, self.process))

    def charge(self, reported: float, presumed: float, process: str | None = None) -> None:
        statement = "UPDATE charges SET reported = reported + ?, presumed = presumed + ? WHERE process = ?"
        self._db.execute(statement, (reported, presumed, process or self.process))

    def settle(self, billed: float) -> None:
        """Make the experiment's spending equal to the provider's bill.

        The difference falls on the runs in proportion to what they presumed or, where it cannot, to what they reported.
        """
        reported, presumed, *_ = self.balance(all_runs=True)
        if presumed and billed >= reported:
            weights = (1.0, (billed - reported) / presumed)
        elif reported:
            weights = (billed / reported, 0.0)
        else:
            last = "SELECT process FROM charges WHERE experiment = ? ORDER BY id DESC"
            self.charge(billed, 0, self._db.execute(last, (self._experiment,)).fetchone()[0])
            return
        statement = "UPDATE charges SET reported = ? * reported + ? * presumed, presumed = 0 WHERE experiment = ?"
        self._db.execute(statement, (*weights, self._experiment))

    def write_off_abandoned(self) -> None:
        """Presume spent, at their ceilings, the calls of other processes that are dead or long past their deadlines."""
        query = "SELECT process, min(deadline) FROM in_flight WHERE process != ? GROUP BY process"
        for process, deadline in self._db.execute(query, (self.process,)).fetchall():
            if _remove_if_free(self._lock_file(process)) or deadline < time.time():
                query = "SELECT total(usd) FROM in_flight WHERE process = ?"
                self.charge(0, self._db.execute(query, (process,)).fetchone()[0], process)
                self._db.execute("DELETE FROM in_flight WHERE process = ?", (process,))

    def _lock_file(self, process: str) -> Path:
        store = self._db.path.resolve()
        return store.with_name(f"{store.name}-run-{process}.lock")


def experiments(db: Database) -> list[str]:
    """The names under which the store has accounts."""
    return [name for (name,) in db.execute("SELECT DISTINCT experiment FROM charges ORDER BY experiment")]


def _is_free(path: Path) -> bool:
    """False if a process holds this lock file, or if that cannot be told."""
    try:
        with FileLock(path, timeout=0):
            return True
    except (Timeout, OSError):
        return False


def _remove_if_free(path: Path) -> bool:
    if not _is_free(path):
        return False
    with suppress(OSError):
        path.unlink()
    return True


def _is_old(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_mtime < time.time() - 60
    return False
