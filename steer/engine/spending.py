"""Showing what a store's experiments have spent, and settling it against the provider's bill."""

import math
from contextlib import closing
from pathlib import Path

from steer.engine.store import Store
from steer.engine.store.accounts import Account, Balance, experiments
from steer.engine.store.batches import Batches
from steer.errors import InputError, suggest


def spending(
    store: Path, experiment: str | None = None, billed: float | None = None, drop_batches: bool = False
) -> dict[str, Balance]:
    """The balance of one experiment, or of each.

    With `billed`, that becomes what the experiment has spent. With `drop_batches`, its open batches are presumed spent.
    """
    write = billed is not None or drop_batches
    if not store.is_file():
        raise InputError(f"{store}: there is no such reply store. Name yours with --store.")
    if write and experiment is None:
        raise InputError("Name the experiment whose account is to change: steer spending EXPERIMENT.")
    if billed is not None and not 0 <= billed < math.inf:
        raise InputError(f"--billed {billed}: give the dollars that the provider billed, 0 or more.")
    with closing(Store(store, write=write)) as replies, replies.db.transaction(write=write):
        names = experiments(replies.db)
        if experiment is not None:
            name = experiment if experiment in names else Path(experiment).stem
            if name not in names:
                raise InputError(f"{store}: no experiment named {name!r} has spent anything. {suggest(name, names)}")
            names = [name]
        accounts = {name: Account(replies.db, name) for name in names}
        if drop_batches:
            for process, usd in Batches(replies.db).drop(names[0]):
                accounts[names[0]].charge(0, usd, process)
        if billed is not None:
            _settle(accounts[names[0]], billed)
        return {name: account.balance(all_runs=True) for name, account in accounts.items()}


def _settle(account: Account, billed: float) -> None:
    account.write_off_abandoned()
    balance = account.balance(all_runs=True)
    if balance.held or balance.in_batches:
        raise InputError("--billed: the experiment has calls or batches under way. Let its run end first.")
    account.settle(billed)
