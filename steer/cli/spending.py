"""`steer spending`."""

from argparse import Namespace
from typing import Any

from steer.cli.arguments import add_store
from steer.redaction import printable


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("spending", help="show what experiments have spent, or settle it against the bill")
    parser.add_argument("experiment", nargs="?", metavar="EXPERIMENT", help="an experiment's file or name (all)")
    billed = "what the provider billed for all of the experiment's runs; it replaces steer's own count"
    parser.add_argument("--billed", type=float, metavar="USD", help=billed)
    drop = "give up the experiment's open batches, so that the next run asks, and pays, again"
    parser.add_argument("--drop-batches", action="store_true", help=drop)
    add_store(parser)
    parser.set_defaults(command=_spending)


def _spending(options: Namespace) -> int:
    from steer.engine.spending import spending

    balances = spending(options.store, options.experiment, options.billed, options.drop_batches)
    for name, balance in balances.items():
        print(f"{printable(name)} has {balance.in_words()}.")
    if not balances:
        print("Nothing is spent.")
    elif any(balance.presumed for balance in balances.values()):
        print(
            "Calls that told no usage are presumed to cost the most that they could. "
            "To count the provider's bill instead: steer spending EXPERIMENT --billed USD"
        )
    return 0
