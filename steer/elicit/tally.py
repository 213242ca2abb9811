"""The record of one run's calls: each reply goes to the store, and each failure is counted."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from steer.elicit.cost import Budget, Estimate
from steer.records import Reply, Request
from steer.redaction import redact
from steer.store import Store

log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 500


@dataclass
class Tally:
    """One model's part in a run."""

    keys: set[str] = field(default_factory=set)
    stored: int = 0
    calls: int = 0
    retries: int = 0
    spent: float = 0
    #: Calls whose cost is unknown, for want of a price or of usage.
    unpriced: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    #: Why the model is asked no more.
    stopped: str = ""
    unsent: Estimate = field(default_factory=Estimate)


class Ledger:
    def __init__(self, store: Store, budget: Budget, secrets: tuple[str, ...]) -> None:
        self.store, self.budget, self._secrets = store, budget, secrets
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.errors: dict[str, str] = {}
        self.interrupted = False
        self._bar = tqdm(disable=True)

    @contextmanager
    def progress(self, total: int) -> Iterator[None]:
        interval = 0.2 if sys.stderr.isatty() else 15
        quiet = not total or logging.getLogger("steer").level > logging.INFO
        with tqdm(total=total, unit=" requests", mininterval=interval, smoothing=0, disable=quiet) as self._bar:
            yield

    def keep(self, key: str, request: Request, reply: Reply, cost: float | None) -> None:
        text, reasoning = redact(reply.text, self._secrets), redact(reply.reasoning, self._secrets)
        self.store.put(key, request, replace(reply, text=text, reasoning=reasoning, cost_usd=cost))
        self.tallies[request.model.name].calls += 1
        self.tallies[request.model.name].unpriced += cost is None
        self.advance()

    def fail(self, key: str, request: Request, error: Exception) -> None:
        self.errors[key] = self._clean(error)
        self.tallies[request.model.name].failures[self.errors[key]] += 1
        self.advance()

    def stop(self, name: str, reason: object) -> None:
        if not self.tallies[name].stopped:
            self.tallies[name].stopped = self._clean(reason)
            log.error("%s stopped: %s", name, self.tallies[name].stopped)

    def advance(self) -> None:
        spend = f"${self.budget.spent:.4f} spent, " if self.budget.spent else ""
        self._bar.set_postfix_str(f"{spend}{len(self.errors)} failed", refresh=False)
        self._bar.update()

    def _clean(self, message: object) -> str:
        """Keys go before the cut, which could otherwise leave half of one."""
        return " ".join(redact(str(message), self._secrets).split())[:_LONGEST_MESSAGE]
