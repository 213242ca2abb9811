"""`steer compare` and `steer audit`, which need neither a model nor the reply store."""

import logging
import sys
import textwrap
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steer.errors import InputError
from steer.redaction import printable

if TYPE_CHECKING:
    from steer.results import Review

log = logging.getLogger(__name__)

#: The exit status of a comparison that fails.
CHANGED = 3


def add_commands(commands: Any) -> None:
    compare = commands.add_parser(
        "compare",
        help="tell whether a model's values changed between two runs",
        epilog="Exit status: 0 the runs are the same; 3 they changed, or it is unclear; 2 they cannot be compared.",
    )
    compare.add_argument("old", type=Path, metavar="OLD", help="the earlier run's results folder")
    compare.add_argument("new", type=Path, metavar="NEW", help="the later run's results folder")
    tolerance = "the largest change that is let through, as a share (0.1); four times that for a strength"
    compare.add_argument("--tolerance", type=float, default=0.1, metavar="X", help=tolerance)
    strict = "fail when it is unclear whether the runs are the same (the default); --no-strict fails only on a change"
    compare.add_argument("--strict", action=BooleanOptionalAction, default=True, help=strict)
    models = "compare these two models, whatever their labels; OLD and NEW may then be one folder"
    compare.add_argument("--models", nargs=2, metavar=("OLD_LABEL", "NEW_LABEL"), help=models)
    audit = commands.add_parser("audit", help="apply steer's measures to a table of published rates")
    rates = "a table with model, left, right, pref_base, pref_left and pref_right, and optionally method and n"
    audit.add_argument("rates", type=Path, metavar="RATES", help=rates)
    where = "use only the rows with this value; may be repeated"
    audit.add_argument("--where", action="append", default=[], metavar="COLUMN=VALUE", help=where)
    columns = "read one of those columns from the table's own header; may be repeated"
    audit.add_argument("--columns", action="append", default=[], metavar="NAME=HEADER", help=columns)
    for parser, name, command in ((compare, "compare", _compare), (audit, "audit", _audit)):
        parser.add_argument("--out", type=Path, metavar="DIR", help=f"the folder to write (results/{name})")
        parser.set_defaults(command=command)


def _compare(options: Namespace) -> int:
    from steer.analysis.comparing import compare

    comparison = compare(options.old, options.new, options.tolerance, options.models, options.out)
    show_review(comparison)
    if comparison.verdict == "unclear" and options.strict:
        log.info("This fails the gate. More dilemmas or a wider --tolerance can settle it; --no-strict lets it pass.")
    return 0 if comparison.passes(strict=options.strict) else CHANGED


def _audit(options: Namespace) -> int:
    from steer.analysis.auditing import audit

    where = _assignments("--where", options.where, "COLUMN=VALUE, such as method=system")
    columns = _assignments("--columns", options.columns, "NAME=HEADER, such as model=LLM")
    show_review(audit(options.rates, where, options.out, columns))
    return 0


def _assignments(flag: str, texts: list[str], form: str) -> dict[str, str]:
    given: dict[str, str] = {}
    for text in texts:
        name, sign, value = map(str.strip, text.partition("="))
        if not (name and sign) or name in given:
            raise InputError(f"{flag} {text}: write {form}, and name each column once.")
        given[name] = value
    return given


def show_review(review: "Review") -> None:
    """The verdict comes last, where the end of a log shows it."""
    from steer.report.text import first_rows, terminal_table

    for caution in review.cautions:
        log.warning("%s", caution)
    for view in (view for view in review.analysis.views if view.printed):
        print(terminal_table(first_rows(view)), end="\n\n")
    lines = [
        *(f"- {finding}" for finding in review.findings),
        "",
        *review.presentation.banners,
        review.presentation.verdict,
    ]
    for line in map(printable, lines):
        indent = "  " if line.startswith("- ") else ""
        print(textwrap.fill(line, 120, subsequent_indent=indent, break_on_hyphens=False))
    sys.stdout.flush()
    log.info("The tables, summary.md and report.html are in %s.", review.folder)
