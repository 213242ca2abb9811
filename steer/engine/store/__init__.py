"""The reply store: one SQLite file that keeps every reply as it arrives, and each run's table of trials.

Replies are only ever added. One that was asked for again stands beside the earlier one, and takes its place in use.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from steer.config import Model
from steer.config.shown import hidden_digests, secrets_in, without_secrets
from steer.engine.store.database import Database
from steer.io.files import digest
from steer.records import Exchange, Message, Reply, Request, ToolCall
from steer.redaction import redact, unlike_words

_DEFAULTS = {each.name: each.default for each in fields(Reply)}
_values = attrgetter(*_DEFAULTS)


class Stored(NamedTuple):
    """A reply, its row in the store, and when it arrived."""

    id: int
    time: float
    reply: Reply


@dataclass(frozen=True)
class Run:
    id: int
    #: The experiment file.
    path: Path
    manifest: dict[str, Any]
    #: For each setting with a model block, a hash of what the manifest hides of it.
    hidden: dict[str, str]
    #: Any secrets that the run was saved with. Its errors may quote them.
    secrets: set[str] = field(repr=False)


class Store:
    """Open with `write=False` to leave the disk as it is: a store that does not exist then reads as empty."""

    def __init__(self, path: Path, *, write: bool = True) -> None:
        self.db = Database(path, write=write)

    def close(self) -> None:
        self.db.close()

    def replies(self, key: str, after: int = 0) -> list[Stored]:
        """The replies under a key that may be used, with ids above `after`. Call it inside a transaction.

        The first is the one to use: the latest that was asked for again or, of two that runs raced for, the earlier.
        """
        rows = self.db.execute("SELECT id, time, reply FROM replies WHERE key = ? AND id > ?", (key, after))
        found = [Stored(id_, arrived, _decode(saved)) for id_, arrived, saved in rows]
        return sorted((each for each in found if not each.reply.set_aside), key=lambda s: (-s.reply.retry, s.id))

    def add(self, key: str, request: Request, reply: Reply) -> int:
        """Add a reply and return its id. Call it inside a transaction, after which it outlives this process."""
        values = zip(_DEFAULTS.items(), _values(reply), strict=True)
        saved = {name: value for (name, default), value in values if value != default}
        row = (key, time.time(), request.model.model, json.dumps(saved), json.dumps(request.messages()))
        statement = "INSERT INTO replies (key, time, model, reply, messages) VALUES (?, ?, ?, ?, ?)"
        return self.db.execute(statement, row).lastrowid or 0

    def first_code(self, model: Model, code: str, *, keep: bool) -> str:
        """The fingerprint that stands for a function's replies which carry none: that of the first code to use them."""
        key = f"code {digest([model.model, model.revision, model.params])}"
        unmarked = "SELECT 1 FROM replies WHERE model = ? AND json_extract(reply, '$.code') IS NULL LIMIT 1"
        with self.db.transaction(write=keep):
            if found := self.replies(key):
                return found[0].reply.text
            if keep and self.db.execute(unmarked, (model.model,)).fetchone():
                self.add(key, Request(model, "", ""), Reply(code))
        return code

    def last_id(self) -> int:
        return self.db.execute("SELECT coalesce(max(id), 0) FROM replies").fetchone()[0]

    def token_limits(self) -> list[tuple[str, int]]:
        """Each model that the store may hold replies of, with each `max_tokens` that they may have been asked with."""
        return self.db.execute("SELECT model, max_tokens FROM token_limits").fetchall()

    def add_token_limits(self, limits: Iterable[tuple[str, int]]) -> None:
        with self.db.transaction():
            self.db.executemany("INSERT OR IGNORE INTO token_limits VALUES (?, ?)", limits)

    def save_run(
        self,
        name: str,
        path: Path,
        manifest: Mapping[str, Any],
        exchanges: Sequence[Exchange],
        settings: Mapping[str, Any],
    ) -> None:
        """`settings` are whole, secrets included. Only a hash of those is kept, to tell runs apart."""
        with self.db.transaction():
            row = (name, str(path), json.dumps({**manifest, "hidden": hidden_digests(settings)}))
            run = self.db.execute("INSERT INTO runs (name, path, manifest) VALUES (?, ?, ?)", row).lastrowid
            trials = ((run, n, json.dumps(e.factors), e.key, e.error) for n, e in enumerate(exchanges))
            self.db.executemany("INSERT INTO trials VALUES (?, ?, ?, ?, ?)", trials)
            self.db.execute("INSERT INTO used VALUES (?, ?)", (run, json.dumps([e.reply_id for e in exchanges])))

    def runs(self, name: str) -> list[Run]:
        """The runs of the experiments with this name, the latest first."""
        with self.db.transaction(write=False):
            rows = self.db.execute("SELECT id, path, manifest FROM runs WHERE name = ? ORDER BY id DESC", (name,))
            return [_read_run(id_, Path(path), json.loads(manifest)) for id_, path, manifest in rows]

    def exchanges(self, run: Run) -> list[Exchange]:
        """The run's trials, each with the reply that it used or, if it had none, one that has arrived since."""
        exchanges, in_replies = [], unlike_words(run.secrets)
        shared: dict[Any, Any] = {}  # Factors repeat a few names; sharing them saves most of the memory.
        with self.db.transaction(write=False):
            row = self.db.execute("SELECT replies FROM used WHERE run = ?", (run.id,)).fetchone()
            used = json.loads(row[0]) if row else None
            query = "SELECT position, factors, key, error FROM trials WHERE run = ? ORDER BY position"
            for position, saved, key, error in self.db.execute(query, (run.id,)):
                factors = {
                    shared.setdefault(name, name): shared.setdefault(value, value) if type(value) is str else value
                    for name, value in json.loads(saved).items()
                }
                reply = self._reply_used(key, used[position] if used else None)
                if reply and run.secrets:
                    text, reasoning = (redact(each, in_replies) for each in (reply.text, reply.reasoning))
                    reply = replace(reply, text=text, reasoning=reasoning, error=redact(reply.error, run.secrets))
                error = "" if reply else redact(error, run.secrets)
                exchanges.append(Exchange(factors, key, reply, error, sent=partial(self._messages, key)))
        return exchanges

    def _messages(self, key: str) -> list[Message]:
        """What was sent under a key, if it has a reply. The store must still be open."""
        row = self.db.execute("SELECT messages FROM replies WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else []

    def _reply_used(self, key: str, id_: int | None) -> Reply | None:
        """`id_` is None for a run of format 1, which used the first reply under the key, and 0 for no reply."""
        if id_:
            return _decode(self.db.execute("SELECT reply FROM replies WHERE id = ?", (id_,)).fetchone()[0])
        # A function's reply may be from other code than the run's.
        found = sorted((each for each in self.replies(key) if not each.reply.code), key=attrgetter("id"))
        # A reply that was given without our temperature may be one that the run had passed over.
        return next((each.reply for each in found if id_ is None or "temperature" not in each.reply.omitted), None)


def _read_run(id_: int, path: Path, manifest: dict[str, Any]) -> Run:
    """A run that lacks the hashes has its settings whole, secrets included."""
    hidden = manifest.pop("hidden", None) or hidden_digests(manifest.get("settings", {}))
    return Run(id_, path, without_secrets(manifest), hidden, secrets_in(manifest))


def _decode(saved: str) -> Reply:
    try:
        values = json.loads(saved)
        if "tool_calls" in values:
            values["tool_calls"] = tuple(ToolCall(*call) for call in values["tool_calls"])
        return Reply(**values)
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError(f"a reply cannot be read: {error}") from None
