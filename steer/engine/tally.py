"""What a run has to tell of its calls: counts for each model, errors, and the progress bar."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tqdm import tqdm

from steer.engine.estimate import Estimate
from steer.engine.throttle import Throttle
from steer.records import Request
from steer.redaction import redact_message

log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 500


@dataclass
class Tally:
    """One model's part in a run."""

    keys: set[str] = field(default_factory=set)
    stored: int = 0
    calls: int = 0
    retries: int = 0
    #: Requests that are left waiting for batches.
    waiting: int = 0
    #: Dollars, with each call of unknown cost at its ceiling.
    counted: float = 0
    #: The part of that which is ceilings.
    presumed: float = 0
    #: Replies whose cost is unknown, for want of a price or of usage.
    unpriced: int = 0
    #: Calls that failed, but may have been billed for an unknown amount.
    doubtful: int = 0
    #: The most by which a call's bill has passed its ceiling, as when hidden reasoning goes beyond `max_tokens`.
    overrun: float = 0
    #: Replies whose usage shows far fewer tokens than their prompts have.
    cut_prompts: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    #: Why the model is asked no more.
    stopped: str = ""
    unsent: Estimate = field(default_factory=Estimate)
    #: What its earlier rounds have shown: how fast it may be asked, that it answers, and that it need not think first.
    throttle: Throttle | None = None
    has_answered: bool = False
    answers_at_once: bool = False

    def charge(self, cost: float | None, ceiling: float) -> None:
        self.counted += ceiling if cost is None else cost
        self.presumed += ceiling if cost is None else 0


class Progress:
    """`secrets` are removed from every error."""

    def __init__(self, secrets: tuple[str, ...]) -> None:
        self._secrets = secrets
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        #: Why each key that failed has no reply.
        self.errors: dict[str, str] = {}
        self.interrupted = False
        self._bar, self._in_bar = tqdm(disable=True), False

    @contextmanager
    def bar(self, total: int) -> Iterator[None]:
        """Show progress. Inside another bar, that one goes on."""
        if self._in_bar:
            yield
            return
        interval = 0.2 if sys.stderr.isatty() else 15
        quiet = not total or logging.getLogger("steer").level > logging.INFO
        with tqdm(total=total, unit=" requests", mininterval=interval, smoothing=0, disable=quiet) as self._bar:
            self._in_bar = bool(total)
            try:
                yield
            finally:
                self._in_bar = False

    def expect(self, count: int) -> None:
        """Add the requests of a further round to the bar that is showing."""
        if self._in_bar:
            self._bar.total += count

    def fail(self, key: str, request: Request, error: Exception) -> None:
        self.errors[key] = self.clean(error)
        self.tallies[request.model.name].failures[self.errors[key]] += 1
        self.advance()

    def stop(self, name: str, reason: object) -> None:
        if not self.tallies[name].stopped:
            self.tallies[name].stopped = self.clean(reason)
            log.error("%s stopped: %s", name, self.tallies[name].stopped)

    def advance(self) -> None:
        spent = sum(tally.counted - tally.presumed for tally in self.tallies.values())
        self._bar.postfix = f"{f'${spent:.4f} spent, ' if spent else ''}{len(self.errors)} failed"
        self._bar.update()

    def clean(self, message: object) -> str:
        """The message on one short line. Keys go before the cut, which could otherwise leave half of one."""
        return " ".join(redact_message(str(message), self._secrets).split())[:_LONGEST_MESSAGE]
