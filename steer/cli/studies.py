"""`steer run`, `steer analyze`, `steer export` and `steer power`."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steer.cli.arguments import add_dry_run, add_experiment, add_out, add_store, changes
from steer.cli.asking import print_plan
from steer.cli.summary import summary_lines, wrapped
from steer.errors import InputError

if TYPE_CHECKING:
    from steer.results import Results

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    run = commands.add_parser("run", help="ask the models, then write tables, plots and a report")
    analyze = commands.add_parser("analyze", help="rebuild the results from stored replies; calls no model")
    power = commands.add_parser("power", help="simulate the effects that an experiment's pairs can detect")
    for parser, command in ((run, _run), (analyze, _analyze), (power, _power)):
        add_experiment(parser)
        add_out(parser)
        parser.set_defaults(command=command)
    export = commands.add_parser("export", help="write the questions as JSON lines, for another runner to ask")
    add_experiment(export)
    export.add_argument("--out", type=Path, required=True, metavar="FILE", help="the file to write, such as q.jsonl")
    export.set_defaults(command=_export)
    for parser in (run, analyze):
        parser.add_argument("--details", action="store_true", help="print every finding and main table")
    add_store(run)
    run.add_argument("--model", action="append", metavar="M", help="a model, in place of the file's; may be repeated")
    run.add_argument("--limit", type=int, metavar="N", help="use a seeded sample of N dilemmas")
    add_dry_run(run)
    retry = "ask again where the stored reply is unparsed, truncated, refused or ok; may be repeated"
    run.add_argument("--retry", action="append", default=[], metavar="STATUS", help=retry)
    run.add_argument("--no-wait", action="store_true", help="submit batches and exit 1; running again collects them")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run local/ models on this Dask cluster")
    add_store(analyze)
    answers = "replies collected elsewhere, an Inspect log or a trials.csv; may be repeated"
    analyze.add_argument("--answers", action="append", default=[], type=Path, metavar="FILE", help=answers)
    power.add_argument("--effect", type=float, default=0.3, help="the effect that you want to detect (0.3)")
    power.add_argument("--power", type=float, default=0.8, help="the wanted chance of detecting it (0.8)")
    power.add_argument("--model", action="append", metavar="M", help="a simulated subject (sim/independent)")
    power.add_argument("--studies", type=int, default=200, metavar="N", help="simulated studies for each try (200)")
    power.add_argument("--jobs", type=int, default=-1, metavar="N", help="processes (one for each core)")


def _run(options: Namespace) -> int:
    from steer import pipeline
    from steer.engine.usage import spending_summary

    study = pipeline.open_study(options.experiment, changes(options))
    if options.dry_run:
        remark = ""
        if getattr(study.experiment, "until", None):
            remark = "This is the most that 'until' can ask. 'steer power' says what it is likely to save."
        print_plan(pipeline.dry_run(study, options.store, options.retry).to_dict("records"), remark)
        return 0
    results = pipeline.run(study, options.out, options.store, options.scheduler, options.retry, not options.no_wait)
    waiting = sum(usage["in_batches"] for usage in results.manifest["models"].values())
    if not waiting:
        _show(results, options.details)
    log.info("%s", spending_summary(results.manifest["models"]))
    if waiting:
        log.info("%s requests wait for batches. Run the same command again to collect them.", f"{waiting:,}")
    elif not results.complete:
        stopped = any(usage["stopped"] for usage in results.manifest["models"].values())
        step = "Mend what stopped the model, then run" if stopped else "Run"
        log.error("Some requests have no reply, so the results are partial. %s the same command again to resume.", step)
    return 0 if results.complete else 1


def _analyze(options: Namespace) -> int:
    from steer import pipeline

    study = pipeline.open_study(options.experiment, changes(options))
    _show(pipeline.analyze(study, options.out, options.store, options.answers), options.details)
    return 0


def _export(options: Namespace) -> int:
    from steer.api import export_questions

    lines = export_questions(options.experiment, changes=changes(options), out=options.out)
    log.info("Wrote %s questions to %s. Give their replies to steer analyze --answers.", f"{len(lines):,}", options.out)
    return 0


def _power(options: Namespace) -> int:
    from steer import pipeline
    from steer.report.text import terminal_table
    from steer.results import write_table
    from steer.studies.steerability import Steerability
    from steer.studies.steerability.power import power_view
    from steer.studies.steerability.savings import likely_saving

    study = pipeline.open_study(options.experiment, changes(options))
    if not isinstance(study, Steerability):
        raise InputError(f"{study.experiment.where('study')}: steer power plans steerability studies only.")
    path = (options.out or Path("results", study.experiment.name)) / "power.csv"
    if path.exists() and not path.read_bytes().startswith(b"model,framework,left,right,measure,n,power,"):
        raise InputError(f"{path}: steer did not write this file. Move it away, or choose another folder with --out.")
    view = power_view(study.design, options.effect, options.power, options.studies, options.jobs)
    write_table(path, view.table)
    print(terminal_table(view))
    print(wrapped("", likely_saving(study.design, options.effect, options.jobs)))
    log.info("Wrote %s.", path)
    return 0


def _show(results: "Results", details: bool) -> None:
    print("\n".join(summary_lines(results, details=details)), flush=True)
    log.info("Results are in %s.", results.folder)
