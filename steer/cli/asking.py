"""What the commands that call models share: the dry run's table, and the word on what was spent."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from steer.errors import SteerError

if TYPE_CHECKING:
    from steer.config import Model, Spending
    from steer.records import Ask

log = logging.getLogger(__name__)


@contextmanager
def asking(
    models: Sequence[tuple[str, "Model"]], name: str, budgets: "Spending", options: Namespace
) -> Iterator["Ask"]:
    """An `Ask` for these models, whose spending is kept under `name`. On closing, it reports the cost or the plan."""
    from steer.engine import open_elicitor
    from steer.engine.usage import spending_summary, usage_cautions

    if not models:
        yield lambda requests: []
        if options.dry_run:
            print("Dry run: no model would be paid.")
        return
    with open_elicitor(models, name, budgets, options.store, dry_run=options.dry_run) as ask:
        try:
            yield ask
        except SteerError:
            if options.dry_run:
                raise
            log.info("%s", spending_summary(ask.usage()))
            raise
        if options.dry_run:
            print_plan(ask.estimates(), "Requests that depend on replies not yet stored are counted from stand-ins.")
            return
        for model, usage in ask.usage().items():
            for caution in usage_cautions({model: usage}):
                log.warning("%s %s", caution.case, caution.advice)
            log.info("%s: %s", model, spending_summary({model: usage}))


def print_plan(estimates: Sequence[Mapping[str, Any]], remark: str = "") -> None:
    import pandas as pd

    from steer.report.content import View
    from steer.report.text import terminal_table

    columns = ["model", "planned", "stored", "to_send", "input_tokens", "output_tokens", "cost"]
    rows = [
        {
            **row,
            "output_tokens": f"{row['output_tokens_low']} to {row['output_tokens_high']}",
            "cost": "unknown" if pd.isna(row["usd_low"]) else f"${row['usd_low']:.4f} to ${row['usd_high']:.4f}",
        }
        for row in estimates
    ]
    notes = [
        "Tokens are estimated from length. The top of a range has every reply, reasoning included, fill max_tokens, "
        "and every possible follow-up asked."
    ]
    notes = [*_totals(estimates), *notes]
    if any(row["cost"] == "unknown" for row in rows):
        notes.append("Where the price is unknown, add 'price: {input: 0.5, output: 1.5}' (dollars a million tokens).")
    table = pd.DataFrame(rows, columns=columns)
    print(terminal_table(View("plan", "Dry run: nothing was called.", table, columns, "\n".join([*notes, remark]))))


def _totals(estimates: Sequence[Mapping[str, Any]]) -> list[str]:
    """Sentences on the cost of all the models together, as they are set and with batches on or off."""
    import pandas as pd

    priced = [row for row in estimates if not pd.isna(row["usd_low"])]

    def total(suffix: str) -> str:
        return " to ".join(f"${sum(row[end + suffix] for row in priced):.4f}" for end in ("usd_low", "usd_high"))

    lines = []
    if priced:
        lines.append(f"Total{'' if len(priced) == len(estimates) else ' where the price is known'}: {total('')}.")
    if total("_with_batches") != total(""):
        lines.append(f"With 'batch: true' on every model that can have it: {total('_with_batches')}.")
    if total("_without_batches") != total(""):
        lines.append(f"Without batches: {total('_without_batches')}.")
    if waiting := sum(row["in_batches"] for row in estimates):
        lines.append(f"{waiting:,} requests are in batches already, and are not counted.")
    return lines
