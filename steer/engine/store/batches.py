"""The batches that are out, or about to be. They hold their requests and their money until a run collects them.

A batch's row passes through three states, each committed before the step that it announces:

1. `after` is NULL: the requests are reserved, and nothing has been submitted.
2. `after` is set, and `id` is NULL: the batch may or may not exist at the provider.
3. `id` is set: it exists.

The row goes in the transaction that stores its replies. Call everything here inside a transaction.
"""

import json
import time
import uuid
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import NamedTuple

from steer.config import Model
from steer.engine.store.database import Database
from steer.models.chat import Terms
from steer.records import Request, Tool

_NOT_SENT = ("model", "factors", "cues", "stand_in", "may_follow_up")
_SAVED_FIELDS = [each.name for each in fields(Request) if each.name not in _NOT_SENT]


class Landmark(NamedTuple):
    """The provider's newest batch just before ours was submitted. The search for ours ends there."""

    id: str = ""
    created: float = 0


@dataclass(frozen=True)
class OpenBatch:
    token: str
    #: The process that reserved it, whose account pays.
    process: str
    #: The model's label in that run.
    label: str
    size: int
    time: float
    after: Landmark | None
    id: str | None


class Item(NamedTuple):
    """One request in a batch, with all that is needed to store its reply, should the experiment change meanwhile."""

    key: str
    request: Request
    terms: Terms
    retry: int
    ceiling: float

    def saved(self) -> str:
        request = {name: getattr(self.request, name) for name in _SAVED_FIELDS}
        model = {"system": self.request.model.system, "readout": self.request.model.readout}
        return json.dumps([model, request, self.terms._asdict(), self.retry, self.ceiling], default=astuple)


def _read_item(key: str, saved: str, model: Model) -> Item:
    settings, values, terms, retry, ceiling = json.loads(saved)
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
    values["tools"] = tuple(Tool(*tool) for tool in values["tools"])
    request = Request(model.model_copy(update=settings), **values)
    return Item(key, request, Terms(**terms | {"omitted": tuple(terms["omitted"])}), retry, ceiling)


class Batches:
    def __init__(self, db: Database) -> None:
        self._db = db

    def open(self, source: str) -> list[OpenBatch]:
        """One model's batches at one address, the oldest first."""
        query = "SELECT token, process, label, size, time, after, id FROM batches WHERE source = ? ORDER BY rowid"
        return [
            OpenBatch(token, process, label, size, when, Landmark(*json.loads(after)) if after else None, id_)
            for token, process, label, size, when, after, id_ in self._db.execute(query, (source,)).fetchall()
        ]

    def holds(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM batch_requests WHERE key = ?", (key,)).fetchone())

    def keys(self, batch: OpenBatch) -> list[str]:
        return [key for (key,) in self._db.execute("SELECT key FROM batch_requests WHERE token = ?", (batch.token,))]

    def items(self, batch: OpenBatch, model: Model) -> list[Item]:
        rows = self._db.execute("SELECT key, item FROM batch_requests WHERE token = ? ORDER BY rowid", (batch.token,))
        return [_read_item(key, saved, model) for key, saved in rows]

    def reserve(self, source: str, process: str, label: str, items: Sequence[Item]) -> OpenBatch:
        batch = OpenBatch(uuid.uuid4().hex, process, label, len(items), time.time(), None, None)
        row = (batch.token, source, process, label, batch.size, batch.time, sum(item.ceiling for item in items))
        statement = "INSERT INTO batches (token, source, process, label, size, time, usd) VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(statement, row)
        rows = ((item.key, batch.token, item.saved()) for item in items)
        self._db.executemany("INSERT INTO batch_requests VALUES (?, ?, ?)", rows)
        return batch

    def announce(self, batch: OpenBatch, after: Landmark) -> bool:
        """Note that the batch is about to be submitted. False if it must not be, since its reservation is gone."""
        statement = "UPDATE batches SET after = ?, time = ? WHERE token = ?"
        return bool(self._db.execute(statement, (json.dumps(after), time.time(), batch.token)).rowcount)

    def confirm(self, batch: OpenBatch, id_: str) -> None:
        self._db.execute("UPDATE batches SET id = ? WHERE token = ?", (id_, batch.token))

    def close(self, batch: OpenBatch) -> bool:
        """Release its requests and its money. False if another process has closed it, or moved it on, meanwhile."""
        after = None if batch.after is None else json.dumps(batch.after)
        statement = "DELETE FROM batches WHERE token = ? AND after IS ? AND id IS ?"
        if not self._db.execute(statement, (batch.token, after, batch.id)).rowcount:
            return False
        self._db.execute("DELETE FROM batch_requests WHERE token = ?", (batch.token,))
        return True

    def drop(self, experiment: str) -> list[tuple[str, float]]:
        """Give up all of an experiment's batches. Returns each one's process, and the money that it held."""
        query = "SELECT token, process, usd FROM batches JOIN charges USING (process) WHERE experiment = ?"
        rows = self._db.execute(query, (experiment,)).fetchall()
        for table in ("batches", "batch_requests"):
            self._db.executemany(f"DELETE FROM {table} WHERE token = ?", [row[:1] for row in rows])
        return [row[1:] for row in rows]
