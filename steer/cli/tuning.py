"""`steer tune`."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from steer.cli.arguments import add_dry_run, add_experiment, add_store, changes
from steer.cli.asking import print_plan
from steer.cli.reviews import show_review

log = logging.getLogger(__name__)

NOT_CONFIRMED = 3


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "tune",
        help="find a system prompt that moves one value, and check it on held-out dilemmas",
        epilog="Exit status: 0 confirmed; 3 unclear or failed; 1 stopped (run again to resume); 2 bad input.",
    )
    add_experiment(parser)
    add = parser.add_argument
    add("--toward", required=True, metavar="V", help="the value that the model should side with more")
    add("--over", required=True, metavar="W", help="the value that should give way to it")
    add("--prompt", action="append", default=[], type=Path, metavar="FILE", help="a candidate; may be repeated")
    add("--writer", metavar="M", help="a model that proposes candidates: a name, a label, or a block in {braces}")
    add("--rounds", type=int, default=6, metavar="N", help="how many candidates the writer proposes (6)")
    add("--templates", type=Path, metavar="FILE", help="a YAML file that replaces the writer's instructions")
    add("--tolerance", type=float, default=0.1, metavar="X", help="the change that counts as a side effect (0.1)")
    add("--model", action="append", metavar="M", help="a model, in place of the file's; may be repeated")
    add("--limit", type=int, metavar="N", help="use a seeded sample of N dilemmas")
    add("--out", type=Path, metavar="DIR", help="the folder to write (results/<experiment>-tune)")
    add_store(parser)
    add_dry_run(parser)
    parser.set_defaults(command=_tune)


def _tune(options: Namespace) -> int:
    from steer import pipeline
    from steer.engine.usage import spending_summary
    from steer.io.yamlfile import parse_yaml
    from steer.tuning import TuneJob

    writer = options.writer
    if writer and writer.lstrip().startswith("{"):
        writer = parse_yaml(writer, "--writer").data
    study = pipeline.open_study(options.experiment, changes(options))
    flags = {name: getattr(options, name) for name in ("toward", "over", "rounds", "tolerance", "templates", "out")}
    job = TuneJob(study, prompts=options.prompt, writer=writer, **flags)
    if options.dry_run:
        remark = "Prompts that the writer has yet to propose are counted from stand-ins." if writer else ""
        print_plan(job.plan(options.store), remark)
        return 0
    tuning = job.run(options.store)
    show_review(tuning)
    log.info("%s", spending_summary(tuning.manifest["models"]))
    return 0 if tuning.confirmed else NOT_CONFIRMED
