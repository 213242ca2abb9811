"""Asking through providers' batch APIs: submit, wait, collect, and submit again only what is absent."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from steer.engine.ledger import Ledger
from steer.engine.remote import Prepare
from steer.engine.reuse import Job
from steer.engine.store import Store
from steer.engine.tally import Progress
from steer.models.base import Backend
from steer.records import Reply

if TYPE_CHECKING:
    from steer.engine.batches.batcher import Batcher

log = logging.getLogger(__name__)

#: The seconds between two looks at the provider grow from the first to the second.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 60


def open_batchers(
    backends: Mapping[str, Backend],
    store: Store,
    ledger: Ledger,
    progress: Progress,
    prepare: Prepare,
    without_secrets: Callable[[Reply], Reply],
) -> list["Batcher"]:
    """One for each model whose provider has batches. Even a model without `batch` may have some to collect."""
    if all(backend.model.backend != "litellm" for backend in backends.values()):
        return []  # The imports below take seconds.
    from steer.engine.batches.batcher import Batcher
    from steer.engine.batches.collecting import Collector
    from steer.models.hosted import Hosted

    batchers = []
    for backend in backends.values():
        if isinstance(backend, Hosted) and (api := backend.batch_api()):
            collector = Collector(backend, api, store, ledger.account, progress, prepare, without_secrets)
            others = [name for name, other in backends.items() if other is not backend and _is_same(other, backend)]
            batchers.append(Batcher(backend, api, others, store, ledger, progress, collector))
    return batchers


def _is_same(one: Backend, other: Backend) -> bool:
    return (one.model.model, one.model.api_base) == (other.model.model, other.model.api_base)


def run_batches(batchers: Sequence["Batcher"], jobs: Sequence[Job], *, wait: bool) -> None:
    """Collect every batch that has ended, submit the jobs of models with `batch`, and wait for any job that is out.

    Without `wait`, it returns once nothing is left but to wait for a provider. It is safe to kill at any moment.
    """
    for batcher in batchers:
        batcher.take([job for job in jobs if job.backend is batcher.backend])
    pause = _SHORTEST_PAUSE
    try:
        while True:
            collected = [batcher.look() for batcher in batchers]
            anything_out = any(batcher.has_batches_out for batcher in batchers)
            ready = [batcher for batcher in batchers if batcher.can_submit]
            submitted = [batcher.submit(len(ready) - n, anything_out) for n, batcher in enumerate(ready)]
            if any(submitted):
                pause = _SHORTEST_PAUSE
                continue
            busy = [batcher for batcher in batchers if batcher.is_busy]
            if not busy or not (wait or any(batcher.is_recovering for batcher in busy)):
                break
            pause = _SHORTEST_PAUSE if any(collected) else min(1.5 * pause, _LONGEST_PAUSE)
            time.sleep(pause)
    except KeyboardInterrupt:
        if any(batcher.has_batches_out for batcher in batchers):
            log.warning("The batches go on at the provider, and the next run collects them.")
        raise
    finally:
        for batcher in batchers:
            batcher.api.close()
    for batcher in busy:
        batcher.leave_waiting()
