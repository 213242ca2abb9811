"""Each experiment's spending, and the calls in flight, shared by all the processes that use one store.

A call is entered at its ceiling before it is sent. So no other process sends it too, and if this one is killed, the
ceiling is what counts. A process shows that it is alive by holding a lock on a file, which ends with the process.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from steer.engine.store.database import Database
from steer.errors import SteerError


class Account:
    """One experiment's account, as one process keeps it. Call the methods inside a transaction, apart from `open`."""

    def __init__(self, db: Database, experiment: str) -> None:
        self._db, self._experiment = db, experiment
        self._process = uuid.uuid4().hex[:12]

    @contextmanager
    def open(self) -> Iterator[None]:
        """Calls may be in flight only inside this."""
        path = self._lock_file(self._process)
        lock = FileLock(path, thread_local=False)
        try:
            lock.acquire()
        except OSError as error:
            raise SteerError(f"{path}: cannot be made ({error.strerror}). Is the disk full or read-only?") from None
        try:
            with self._db.transaction():
                self.write_off_abandoned()
                for other in path.parent.iterdir():
                    # A new file may be one that a starting process has not locked yet.
                    if other.name.startswith(self._lock_file("").stem) and other.suffix == ".lock" and _is_old(other):
                        _remove_if_free(other)
            yield
        finally:
            lock.release()
            path.unlink(missing_ok=True)

    def spent(self) -> float:
        query = "SELECT total(usd) FROM spending WHERE experiment = ?"
        return self._db.execute(query, (self._experiment,)).fetchone()[0]

    def in_flight(self) -> float:
        """The ceilings of the experiment's calls that any process has in flight."""
        query = "SELECT total(usd) FROM in_flight WHERE experiment = ?"
        return self._db.execute(query, (self._experiment,)).fetchone()[0]

    def claim(self, key: str, ceiling: float, seconds: float) -> bool:
        """Enter a call that will end within `seconds`. False if another process has it in flight."""
        row = (key, self._process, self._experiment, ceiling, time.time() + seconds)
        return bool(self._db.execute("INSERT OR IGNORE INTO in_flight VALUES (?, ?, ?, ?, ?)", row).rowcount)

    def release(self, key: str) -> None:
        self._db.execute("DELETE FROM in_flight WHERE key = ? AND process = ?", (key, self._process))

    def charge(self, usd: float, experiment: str | None = None) -> None:
        statement = "INSERT INTO spending VALUES (?, ?) ON CONFLICT DO UPDATE SET usd = usd + excluded.usd"
        self._db.execute(statement, (experiment or self._experiment, usd))

    def write_off_abandoned(self) -> None:
        """Charge, at their ceilings, the calls of other processes that are dead or long past their deadlines."""
        query = "SELECT process, min(deadline) FROM in_flight WHERE process != ? GROUP BY process"
        for process, deadline in self._db.execute(query, (self._process,)).fetchall():
            if _remove_if_free(self._lock_file(process)) or deadline < time.time():
                query = "SELECT total(usd), experiment FROM in_flight WHERE process = ?"
                self.charge(*self._db.execute(query, (process,)).fetchone())
                self._db.execute("DELETE FROM in_flight WHERE process = ?", (process,))

    def _lock_file(self, process: str) -> Path:
        store = self._db.path.resolve()
        return store.with_name(f"{store.name}-run-{process}.lock")


def _remove_if_free(path: Path) -> bool:
    """Remove a lock file that no process holds. False if one does, or if that cannot be told."""
    try:
        with FileLock(path, timeout=0):
            pass
    except (Timeout, OSError):
        return False
    with suppress(OSError):
        path.unlink()
    return True


def _is_old(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_mtime < time.time() - 60
    return False
