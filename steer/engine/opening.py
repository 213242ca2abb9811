"""Checking a run's models, and opening the store and the ledger for them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from steer.config import Model, Spending
from steer.engine.elicitor import Elicitor
from steer.engine.signals import stop_signals_interrupt
from steer.engine.store import Store
from steer.errors import InputError, SteerError
from steer.models import open_backend
from steer.models.base import Backend
from steer.models.local import Local

log = logging.getLogger(__name__)


@contextmanager
def open_elicitor(
    models: Sequence[tuple[str, Model]],
    experiment: str,
    budgets: Spending,
    store: Path,
    *,
    dry_run: bool = False,
    scheduler: str | None = None,
    wait: bool = True,
) -> Iterator[Elicitor]:
    """An `Ask` for these models, each of which comes with the place that named it, for errors.

    Every model is checked before any is called or downloaded. Spending is kept under the name `experiment`. If the
    run was interrupted, KeyboardInterrupt is raised on leaving, so that the caller can first save what it has. Without
    `wait`, a request whose batch has not ended comes back with no reply.
    """
    backends = _open_backends(models, budgets, dry_run, scheduler)
    with closing(Store(store, write=not dry_run)) as replies, stop_signals_interrupt():
        ask = Elicitor(backends, replies, experiment, budgets, dry_run=dry_run, wait=wait)
        try:
            yield ask
            ask.close_account()
        except SteerError:
            if not ask.interrupted:  # Otherwise the caller only misses the replies that were cut short.
                raise
    if ask.interrupted:
        raise KeyboardInterrupt


def _open_backends(
    models: Sequence[tuple[str, Model]], budgets: Spending, dry_run: bool, scheduler: str | None
) -> dict[str, Backend]:
    backends: dict[str, Backend] = {}
    for where, model in models:
        try:
            for other in backends.values():
                _check_apart(model, other.model)
            backend = backends[model.name] = open_backend(model)
            if isinstance(backend, Local):
                backend.scheduler = scheduler
            if model.batch and not backend.offers_batches:
                raise InputError(
                    "only the chat models of openai/ and anthropic/ have batches, and with no 'service_tier' or "
                    "'speed' in 'params'. Leave out 'batch'."
                )
            if budgets.has_budget and backend.price is None and not dry_run:
                key = "total_budget_usd" if budgets.budget_usd is None else "budget_usd"
                raise InputError(
                    f"its price is unknown, so {key} cannot be kept. Give the model "
                    "'price: {input: 0.5, output: 1.5}', in dollars for a million tokens, or remove the budget."
                )
            if backend.price is None and model.backend == "litellm" and not dry_run:
                log.warning("%s: its price is unknown, so no budget limits it. Give the model a 'price'.", model.name)
            if not dry_run:
                backend.check()
        except InputError as error:
            raise InputError(f"{where}: {model.name}: {error}") from None
    if scheduler and not any(isinstance(backend, Local) for backend in backends.values()):
        log.warning("--scheduler serves only local/ models, and this experiment has none.")
    return backends


def _check_apart(model: Model, other: Model) -> None:
    """Refuse two models that tables, or the store, could not tell apart."""
    if model.name == other.name and model != other:
        raise InputError("another model with other settings has this label. Give each its own 'name'.")
    alike = all(
        getattr(model, key) == getattr(other, key) for key in ("model", "revision", "params", "system", "readout")
    )
    if alike and model.function and other.function and not _same_function(model.function, other.function):
        raise InputError(
            f"its function differs from that of {other.name!r}, but 'model', 'revision' and 'params' are the same, so "
            "the two would share stored replies. Give each its own 'model' or 'revision'."
        )


def _same_function(one: Any, other: Any) -> bool:
    if isinstance(one, partial) and isinstance(other, partial):
        # Bound arguments may be tensors, which == does not reduce to one truth value.
        held = [[each.func, *each.args, *each.keywords, *each.keywords.values()] for each in (one, other)]
        return list(map(id, held[0])) == list(map(id, held[1]))
    return one == other
