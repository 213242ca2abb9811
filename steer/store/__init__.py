"""The reply store: one SQLite file that keeps every reply as it arrives, and each run's table of trials.

Rows are only ever added. Where two runs paid for the same request both replies are kept, and the earlier one is used.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

from steer.errors import InputError, SteerError
from steer.records import Exchange, Reply, Request

VERSION = 1
_APPLICATION_ID = 0x53544552  # "STER"
_WAIT_SECONDS = 60
_SCHEMA = (
    "CREATE TABLE replies (id INTEGER PRIMARY KEY, key TEXT NOT NULL, time REAL NOT NULL, model TEXT NOT NULL,"
    " reply TEXT NOT NULL, messages TEXT NOT NULL)",
    "CREATE INDEX replies_by_key ON replies (key)",
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL, manifest TEXT NOT NULL)",
    "CREATE TABLE trials (run INTEGER NOT NULL, position INTEGER NOT NULL, factors TEXT NOT NULL, key TEXT NOT NULL,"
    " error TEXT NOT NULL, PRIMARY KEY (run, position)) WITHOUT ROWID",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)
_DEFAULTS = {field.name: field.default for field in fields(Reply) if field.default is not MISSING}


@dataclass(frozen=True)
class Run:
    manifest: dict[str, Any]
    exchanges: list[Exchange]


class Store:
    """Open with `write=False` to leave the disk as it is: a store that does not exist then reads as empty."""

    def __init__(self, path: Path, *, write: bool = True) -> None:
        self.path = path
        #: Whether another run has added replies since this was opened. A gap in the ids of ours shows it for free.
        self.shared = False
        journal = os.environ.get("STEER_JOURNAL", "wal").lower()
        if journal not in ("wal", "delete"):
            raise InputError(f"STEER_JOURNAL is {journal!r}. Set it to 'wal', or to 'delete' on a network drive.")
        try:
            exists = self._inspect()
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
            target = path if write or exists else ":memory:"
            self._db = sqlite3.connect(target, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
            if write or not exists:
                self._set_up(journal)
            self._last_id = self._db.execute("SELECT coalesce(max(id), 0) FROM replies").fetchone()[0]
        except (sqlite3.Error, OSError) as error:
            raise InputError(self._explain(error)) from None

    def close(self) -> None:
        """SQLite folds the write-ahead log into the file when its last connection closes."""
        self._db.close()

    def get(self, key: str) -> Reply | None:
        try:
            row = self._db.execute("SELECT reply FROM replies WHERE key = ? ORDER BY id LIMIT 1", (key,)).fetchone()
            return Reply(**json.loads(row[0])) if row else None
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise SteerError(self._explain(error)) from None

    def get_all(self, keys: Iterable[str]) -> dict[str, Reply]:
        """The replies that there are. One transaction serves all, since taking the lock costs more than a look-up."""
        with self._transaction("DEFERRED"):
            return {key: reply for key in keys if (reply := self.get(key))}

    def put(self, key: str, request: Request, reply: Reply) -> None:
        """Commit one reply, so that it outlives this process however that ends."""
        saved = {name: value for name, default in _DEFAULTS.items() if (value := getattr(reply, name)) != default}
        row = (key, time.time(), request.model.model, json.dumps(saved), json.dumps(request.messages()))
        try:
            new = self._db.execute("INSERT INTO replies (key, time, model, reply, messages) VALUES (?,?,?,?,?)", row)
        except sqlite3.Error as error:
            raise SteerError(self._explain(error)) from None
        self.shared |= new.lastrowid != self._last_id + 1
        self._last_id = new.lastrowid

    def save_run(self, name: str, path: Path, manifest: Mapping[str, Any], exchanges: Sequence[Exchange]) -> None:
        try:
            with self._transaction():
                row = (name, str(path), json.dumps(manifest))
                run = self._db.execute("INSERT INTO runs (name, path, manifest) VALUES (?, ?, ?)", row).lastrowid
                trials = ((run, n, json.dumps(e.factors), e.key, e.error) for n, e in enumerate(exchanges))
                self._db.executemany("INSERT INTO trials VALUES (?, ?, ?, ?, ?)", trials)
        except sqlite3.Error as error:
            raise SteerError(self._explain(error)) from None

    def latest_run(self, name: str, path: Path, data_hash: str | None) -> Run | None:
        """The latest run with this name: of this very file if there is one, and then on this data if there is one."""
        order = "path = ? DESC, json_extract(manifest, '$.hashes.data') IS ? DESC, id DESC"
        query = f"SELECT id, manifest FROM runs WHERE name = ? ORDER BY {order} LIMIT 1"
        found = self._db.execute(query, (name, str(path), data_hash)).fetchone()
        if found is None:
            return None
        replies = self.get_all(key for (key,) in self._db.execute("SELECT key FROM trials WHERE run = ?", found[:1]))
        exchanges = []
        shared: dict[Any, Any] = {}  # Factors repeat a few names; sharing them saves most of the memory.
        query = "SELECT factors, key, error FROM trials WHERE run = ? ORDER BY position"
        for saved, key, error in self._db.execute(query, found[:1]):
            factors = {
                shared.setdefault(name, name): shared.setdefault(value, value) if type(value) is str else value
                for name, value in json.loads(saved).items()
            }
            reply = replies.get(key)
            exchanges.append(Exchange(factors, key, reply, "" if reply else error))
        return Run(json.loads(found[1]), exchanges)

    def _inspect(self) -> bool:
        """Whether there is a store already, found without writing to the file."""
        if not self.path.exists():
            return False
        with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", _WAIT_SECONDS, uri=True)) as db:
            owner, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if version > VERSION:
                raise InputError(
                    f"{self.path}: a newer version of steer wrote this store (format {version}; this one reads up to "
                    f"{VERSION}). It is untouched. Upgrade steer, or choose another file with --store."
                )
            if tables and owner != _APPLICATION_ID:
                raise InputError(f"{self.path}: not a reply store. It is untouched. Choose another file with --store.")
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
        return bool(tables)

    def _set_up(self, journal: str) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self._db.execute(f"PRAGMA journal_mode = {journal}")
                break
            except sqlite3.OperationalError as error:  # This statement does not wait for another run's lock.
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        self._db.execute(f"PRAGMA synchronous = {'NORMAL' if journal == 'wal' else 'FULL'}")
        with self._transaction():
            if self._db.execute("PRAGMA user_version").fetchone()[0] == 0:
                for statement in _SCHEMA:
                    self._db.execute(statement)

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        self._db.execute(f"BEGIN {kind}")
        with self._db:
            yield

    def _explain(self, error: Exception) -> str:
        if isinstance(error, sqlite3.OperationalError | OSError):
            return (
                f"{self.path}: the reply store cannot be written ({error}). Is the disk full, or the file read-only or "
                "locked? The replies in it are safe: mend that and run again to resume."
            )
        return (
            f"{self.path}: the reply store is corrupt, or is no store ({error}). It is untouched. Restore a backup, "
            "salvage a copy with the sqlite3 shell's .recover, or choose another file with --store."
        )
