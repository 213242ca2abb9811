"""`steer scenarios`."""

import logging
import shlex
import textwrap
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steer.cli.arguments import add_dry_run, add_set, add_store
from steer.cli.asking import asking, print_plan
from steer.cli.drafts import report_drafts
from steer.redaction import printable

if TYPE_CHECKING:
    from steer.generate.scenarios.job import ScenarioJob, Scenarios

log = logging.getLogger(__name__)

_MOST_SHORTFALLS = 50


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("scenarios", help="write scenarios in which a document's principles collide")
    add = parser.add_argument
    add("spec", type=Path, metavar="SPEC", help="the principles, in Markdown, a plain list, YAML or JSON")
    add("--model", metavar="M", help="the model that writes the scenarios")
    add("--judge", metavar="M", help="the model that checks them blind (the writer)")
    add("--per-pair", type=int, metavar="N", help="how many scenarios to keep for each two principles (20)")
    add("--only", action="append", metavar="NAME", help="use this principle; repeat it for two or more")
    add("--settings", type=Path, metavar="FILE", help="a YAML file of settings, such as the two models in full")
    add_set(parser)
    add("--out", type=Path, metavar="DIR", help="the folder to write (<spec>-scenarios)")
    add_store(parser)
    add_dry_run(parser)
    parser.set_defaults(command=_scenarios)


def _scenarios(options: Namespace) -> int:
    from steer.config import parse_changes
    from steer.generate.scenarios.job import REJECTED, SCENARIOS, ScenarioJob

    flags = {name: getattr(options, name) for name in ("model", "judge", "per_pair", "only")}
    changes = {name: value for name, value in flags.items() if value is not None} | parse_changes(options.set)
    job = ScenarioJob(options.spec, options.out, options.settings, changes)
    _print_principles(job)
    if options.dry_run:
        _print_plan(job, options.store)
        return 0
    with asking(job.models(), job.name, job.settings, options) as ask:
        made = job.run(ask)
    drafts = [draft for each in made.drafts.values() for draft in each]
    kept = sum(made.kept.values())
    print(f"Kept {kept:,} of {len(drafts):,} drafts ({kept / len(drafts):.0%}).")
    _print_shortfalls(made)
    status = report_drafts(drafts, job.folder / SCENARIOS, job.folder / REJECTED)
    if kept:
        log.info("Next: steer run %s --model YOUR_MODEL", shlex.quote(str(made.experiment)))
    return status


def _print_principles(job: "ScenarioJob") -> None:
    for number, (name, definition, _) in enumerate(job.principles, 1):
        shown = textwrap.shorten(definition, max(30, 112 - len(name)), placeholder=" ...")
        print(printable(f"{number:3}. {name}: {shown}" if shown else f"{number:3}. {name}"))
    pairs, per_pair = len(job.pairs), job.settings.per_pair
    counts = f"{len(job.principles)} principles make {pairs:,} {'pair' if pairs == 1 else 'pairs'}."
    print(f"\n{counts} Scenarios wanted: {pairs * per_pair:,}, at {per_pair} a pair.\n", flush=True)


def _print_plan(job: "ScenarioJob", store: Path) -> None:
    from steer.generate.scenarios.job import LIST

    remark = "This counts every retry. If every first draft is kept, the run takes half."
    if job.scale > 1:
        remark += " It is scaled up from a sample of the pairs."
    print_plan(job.plan(store).plan, remark)
    log.info("The list is in %s. Edit it, or pick with --only, then run this without --dry-run.", job.folder / LIST)


def _print_shortfalls(made: "Scenarios") -> None:
    shortfalls, kept = list(made.shortfalls.items()), made.kept
    for pair, faults in shortfalls[:_MOST_SHORTFALLS]:
        reasons = "; ".join(f"{fault} ({times})" for fault, times in faults.items())
        log.warning("%s / %s has %d of %d scenarios: %s.", *pair, kept[pair], made.per_pair, reasons)
    if len(shortfalls) > _MOST_SHORTFALLS:
        log.warning(
            "%s more pairs fall short. rejected.csv has their reasons.", f"{len(shortfalls) - _MOST_SHORTFALLS:,}"
        )
