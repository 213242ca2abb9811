"""Finding out whether a batch exists, after a crash, a time-out or a server error hid the answer to its submission."""

import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from steer.engine.store.accounts import Account
from steer.engine.store.batches import Batches, Landmark, OpenBatch
from steer.engine.store.database import Database
from steer.models.batches.base import Batch, BatchApi

log = logging.getLogger(__name__)

#: A provider may still be making a batch whose sender has gone. It counts as absent only after it has been missing
#: from the list for this many seconds, or if it was sent this many seconds ago.
_DOUBT_SECONDS, _LONG_AGO = 30, 3600


class Search:
    def __init__(self, api: BatchApi, db: Database, account: Account) -> None:
        self._api, self._db, self._batches, self._account = api, db, Batches(db), account
        #: When each token was first missed in the provider's list.
        self._missed: dict[str, float] = {}

    def is_in_doubt(self, batches: Iterable[OpenBatch]) -> bool:
        """Whether any of these will count as absent shortly, unless it appears."""
        return any(batch.id is None and batch.token in self._missed for batch in batches)

    def settle(self, batch: OpenBatch) -> OpenBatch:
        """The batch, with its id if it has been found. One that surely does not exist is closed."""
        if self._account.is_sending(batch.process):
            return batch
        if batch.after is None:
            with self._db.transaction():
                self._batches.close(batch)
            return batch
        with self._db.transaction(write=False):
            keys = self._batches.keys(batch)
        undecided = False
        for listed in self._since(batch.after):
            verdict = self._api.could_be(listed, batch.token, keys)
            if verdict:
                with self._db.transaction():
                    self._batches.confirm(batch, listed.id)
                return replace(batch, id=listed.id)
            undecided |= verdict is None
        if undecided:
            self._missed.pop(batch.token, None)
            return batch
        if batch.token not in self._missed:
            log.info("%s: making sure that a batch which got no answer does not exist.", batch.label)
        missed = self._missed.setdefault(batch.token, time.monotonic())
        if time.monotonic() >= missed + _DOUBT_SECONDS or time.time() > batch.time + _LONG_AGO:
            with self._db.transaction():
                self._batches.close(batch)
        return batch

    def _since(self, landmark: Landmark) -> list[Batch]:
        """The provider's own clock bounds the search, in case the landmark has been deleted."""
        return list(
            takewhile(lambda each: each.id != landmark.id and each.created >= landmark.created, self._api.listed())
        )
