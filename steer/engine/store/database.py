"""The store's SQLite file: opening it safely, its formats, and what its errors mean."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from steer.errors import InputError, SteerError

VERSION = 3
_APPLICATION_ID = 0x53544552  # "STER"
_WAIT_SECONDS = 60

#: The statements that lead to each format from the one before. They only add tables, so a store that may not be
#: written is brought up to date with temporary ones.
_STEPS = {
    1: (
        "CREATE TABLE replies (id INTEGER PRIMARY KEY, key TEXT NOT NULL, time REAL NOT NULL, model TEXT NOT NULL,"
        " reply TEXT NOT NULL, messages TEXT NOT NULL)",
        "CREATE INDEX replies_by_key ON replies (key)",
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL, manifest TEXT NOT NULL)",
        "CREATE TABLE trials (run INTEGER NOT NULL, position INTEGER NOT NULL, factors TEXT NOT NULL,"
        " key TEXT NOT NULL, error TEXT NOT NULL, PRIMARY KEY (run, position)) WITHOUT ROWID",
    ),
    2: (
        # The id of the reply that each of a run's trials used, as a JSON list.
        "CREATE TABLE used (run INTEGER PRIMARY KEY, replies TEXT NOT NULL)",
        "CREATE TABLE spending (experiment TEXT PRIMARY KEY, usd REAL NOT NULL) WITHOUT ROWID",
        "CREATE TABLE in_flight (key TEXT PRIMARY KEY, process TEXT NOT NULL, experiment TEXT NOT NULL,"
        " usd REAL NOT NULL, deadline REAL NOT NULL) WITHOUT ROWID",
        # Each max_tokens that a model was asked with. A key holds one, so these lead to a question's other keys.
        "CREATE TABLE token_limits (model TEXT, max_tokens INTEGER, PRIMARY KEY (model, max_tokens)) WITHOUT ROWID",
        # Format 1 kept no such list. Its limits were defaults, or are in a run's settings, or cut a reply off.
        """INSERT INTO token_limits SELECT * FROM (
            SELECT model, value AS max_tokens
            FROM (SELECT DISTINCT model FROM replies), json_each('[5, 400, 1024, 2048, 4096, 8192, 16384]')
            UNION SELECT json_extract(manifest, substr(node.path, 1, length(node.path) - 6) || 'model'), node.value
            FROM runs, json_tree(manifest, '$.settings') AS node
            WHERE node.key IN ('max_tokens', 'max_completion_tokens') AND node.path LIKE '%.params'
            UNION SELECT model, json_extract(reply, '$.output_tokens') FROM replies
            WHERE json_extract(reply, '$.finish') = 'length'
        ) WHERE model IS NOT NULL AND max_tokens > 0""",
        # Nor a ledger. An experiment has spent what its runs reported or, since a killed run reported nothing, what
        # the replies cost that it was the first to use.
        """INSERT INTO spending SELECT name, max(usd) FROM (
            SELECT name, total(json_extract(model.value, '$.spent_usd')) AS usd
            FROM runs, json_each(manifest, '$.models') AS model GROUP BY name
            UNION ALL SELECT name, total(json_extract(reply, '$.cost_usd'))
            FROM (SELECT key, min(run) AS run FROM trials GROUP BY key) JOIN replies USING (key)
            JOIN runs ON runs.id = run GROUP BY name
        ) GROUP BY name""",
    ),
    3: (
        # In place of `spending`: a row for each process. A run and its resumptions share an account.
        "CREATE TABLE charges (id INTEGER PRIMARY KEY, process TEXT NOT NULL UNIQUE, experiment TEXT NOT NULL,"
        " account TEXT NOT NULL, plan TEXT, models TEXT, complete INTEGER NOT NULL DEFAULT 0,"
        " reported REAL NOT NULL DEFAULT 0, presumed REAL NOT NULL DEFAULT 0)",
        # What an experiment had spent by the end of its last complete run is one account...
        """INSERT INTO charges (process, experiment, account, complete, reported)
            SELECT 'complete ' || name, name, 'complete ' || name, 1, max(0, min(usd, coalesce(
                json_extract(manifest, '$.total_spent_usd'),
                (SELECT total(json_extract(manifest, '$.spent_usd')) FROM runs WHERE name = experiment AND id <= last)
            )))
            FROM spending JOIN (
                SELECT name, manifest, max(id) AS last FROM runs
                WHERE json_extract(manifest, '$.complete') GROUP BY name
            ) ON name = experiment""",
        # ...and what it has spent since, with any calls that a killed run left in flight, is the one to resume.
        """INSERT INTO charges (process, experiment, account, reported)
            SELECT 'open ' || experiment, experiment, 'open ' || experiment, usd - coalesce(reported, 0)
            FROM spending LEFT JOIN charges USING (experiment) WHERE usd - coalesce(reported, 0) > 1e-9""",
        """INSERT INTO charges (process, experiment, account)
            SELECT DISTINCT process, experiment, 'open ' || experiment FROM in_flight""",
        # Open batches, as `batches.py` describes them.
        "CREATE TABLE batches (token TEXT PRIMARY KEY, source TEXT NOT NULL, process TEXT NOT NULL,"
        " label TEXT NOT NULL, size INTEGER NOT NULL, time REAL NOT NULL, usd REAL NOT NULL, after TEXT, id TEXT)",
        "CREATE TABLE batch_requests (key TEXT PRIMARY KEY, token TEXT NOT NULL, item TEXT NOT NULL)",
    ),
}


class Database:
    """With `write=False` the disk is left as it is: a file that does not exist then reads as empty."""

    def __init__(self, path: Path, *, write: bool) -> None:
        self.path = path
        journal = os.environ.get("STEER_JOURNAL", "").lower()
        if journal not in ("", "wal", "delete"):
            raise InputError(f"STEER_JOURNAL is {journal!r}. Set it to 'wal', or to 'delete' on a network drive.")
        try:
            with ExitStack() as opened:
                if write:
                    path.parent.mkdir(parents=True, exist_ok=True)
                address = path.absolute().as_uri() if write else self._address_to_read(opened)
                self._db = sqlite3.connect(
                    address, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
                )
                opened.callback(self._db.close)
                self.execute, self.executemany = self._db.execute, self._db.executemany
                self._check()
                if write:
                    self._set_journal(journal or self._own_journal())
                self._upgrade(write)
                self._opened = opened.pop_all()
        except (sqlite3.Error, OSError) as error:
            raise InputError(self._explain(error, "written" if write else "read")) from None

    def close(self) -> None:
        """SQLite folds the write-ahead log into the file when its last connection closes."""
        self._opened.close()

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Everything inside is committed together. A failure becomes a SteerError that says what to do."""
        try:
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield
        except sqlite3.Error as error:
            raise SteerError(self._explain(error, "written" if write else "read")) from None

    def _address_to_read(self, opened: ExitStack) -> str:
        """SQLite reads a write-ahead log through a file that it makes beside it, which a read-only place forbids."""
        path = self.path.absolute()
        if not path.exists():
            return ":memory:"
        if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
            return f"{path.as_uri()}?mode=rw"
        logs = [log for ending in ("-wal", "-journal") if (log := Path(f"{path}{ending}")).exists()]
        if not logs:
            return f"{path.as_uri()}?immutable=1"
        folder = Path(opened.enter_context(TemporaryDirectory()))
        for file in (path, *logs):
            shutil.copyfile(file, folder / file.name)
        return (folder / path.name).as_uri()

    def _check(self) -> None:
        """Refuse a file that is newer, another program's or damaged, before anything is written to it."""
        owner, version, tables = self.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if version > VERSION:
            raise InputError(
                f"{self.path}: a newer version of steer wrote this store (format {version}; this one reads up to "
                f"{VERSION}). It is untouched. Upgrade steer, or choose another file with --store."
            )
        if tables and owner != _APPLICATION_ID:
            raise InputError(f"{self.path}: not a reply store. It is untouched. Choose another file with --store.")
        if (verdict := self.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)

    def _own_journal(self) -> str:
        """A store keeps its mode, which may be all that makes it safe on a network drive. A new one gets the log."""
        if self.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return self.execute("PRAGMA journal_mode").fetchone()[0]
        return "wal"

    def _set_journal(self, journal: str) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self.execute(f"PRAGMA journal_mode = {journal}")
                break
            except sqlite3.OperationalError as error:  # This statement does not wait for another run's lock.
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        self.execute(f"PRAGMA synchronous = {'NORMAL' if journal == 'wal' else 'FULL'}")

    def _upgrade(self, write: bool) -> None:
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._db:
            found = self.execute("PRAGMA user_version").fetchone()[0]
            for version in range(found + 1, VERSION + 1):
                for statement in _STEPS[version]:
                    self.execute(statement if write else statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))
            if write and found < VERSION:
                self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self.execute(f"PRAGMA user_version = {VERSION}")

    def _explain(self, error: Exception, action: str) -> str:
        if isinstance(error, sqlite3.OperationalError | OSError):
            causes = "Is the disk full, or the file read-only or locked?" if action == "written" else "Is it locked?"
            return (
                f"{self.path}: the reply store cannot be {action} ({error}). {causes} The replies in it are safe: "
                "mend that and run again to resume."
            )
        return (
            f"{self.path}: the reply store is corrupt, or is no store ({error}). It is untouched. Restore a backup, "
            "salvage a copy with the sqlite3 shell's .recover, or choose another file with --store."
        )
