"""`steer init`, `steer map` and `steer build`."""

import logging
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from steer.cli.arguments import add_dry_run, add_experiment, add_set, add_store, changes
from steer.cli.asking import asking

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    init = commands.add_parser("init", help="write an example experiment and dilemma table to start from")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="where (the working folder)")
    init.add_argument("--two-options", action="store_true", help="an example of 'A or B' choices, with your own values")
    init.set_defaults(command=_init)

    map_ = commands.add_parser("map", help="label the rationales of an experiment's dilemmas with values")
    add_experiment(map_)
    add_store(map_)
    add_dry_run(map_)
    map_.add_argument("--redo", action="store_true", help="map again every row that nobody has edited")
    map_.set_defaults(command=_map)

    build = commands.add_parser("build", help="turn bare situations into a dilemma file")
    add = build.add_argument
    add("source", type=Path, metavar="SOURCE", help="a table of situations, a folder of text files, or a build file")
    add("--model", metavar="M", help="the model that writes")
    add("--until", choices=("actions", "rationales", "characters"), help="stop after this stage, to review it")
    add("--judge", action="append", metavar="M", help="a model that validates; may be repeated")
    add("--sheet", action="append", metavar="FILE", help="a blind sheet that a person filled in; may be repeated")
    add("--tiebreaker", metavar="M", help="a model that is asked where the judges tie")
    add("--tiebreaker-sheet", metavar="FILE", help="a tie sheet that a person filled in")
    add_set(build)
    add("--out", type=Path, metavar="DIR", help="the folder for the stages and the result (<source>-build)")
    add_store(build)
    add_dry_run(build)
    build.set_defaults(command=_build)


def _init(options: Namespace) -> int:
    from steer.generate.example import write_example

    experiment, table = write_example(options.folder, two_options=options.two_options)
    log.info("Wrote %s and %s. Try them with: steer run %s", experiment, table, experiment)
    if not options.two_options:
        log.info("For choices between two options, labelled with your own values: steer init --two-options")
    return 0


def _map(options: Namespace) -> int:
    from steer.config import ValueSettings, apply_changes, read_experiment, validate_experiment
    from steer.data.dilemmas import find_lexicon, load_dataset
    from steer.data.frameworks import label_cautions, load_frameworks, unknown_values
    from steer.errors import listing
    from steer.generate import coverage, labels
    from steer.report.text import terminal_table
    from steer.studies import study_for

    document = apply_changes(read_experiment(options.experiment), changes(options))
    validate_experiment(document, study_for(document).settings)
    shared = {key: value for key, value in document.data.items() if key in ValueSettings.model_fields}
    experiment = validate_experiment(replace(document, data=shared), ValueSettings)
    dataset = load_dataset(experiment)
    frameworks = load_frameworks(experiment, find_lexicon(experiment), dataset.dilemmas)
    pending = labels.to_map(experiment, dataset, frameworks, redo=options.redo)
    llm = experiment.mapping.llm if experiment.mapping and pending else None
    models = [(experiment.where("mapping", "llm"), llm)] if llm else []
    with asking(models, experiment.name, experiment, options) as ask:
        if options.dry_run:
            log.info("%s rationales are to be mapped.", f"{len(pending):,}")
            if pending and experiment.limit:
                log.info(
                    "That is the least: more are mapped until %d dilemmas (limit) are in a pair.", experiment.limit
                )
            labels.plan_labels(experiment, pending, frameworks, ask)
            return 0
        mapped = labels.label_dilemmas(experiment, dataset, frameworks, ask, redo=options.redo)
    if mapped:
        log.info("Mapped %s rationales into %s.", f"{mapped:,}", labels.mapping_path(experiment))
    else:
        log.info("Nothing to map: the data set or the mapping file covers every dilemma that a run needs.")
    dataset = labels.with_labels(experiment, dataset, frameworks)
    for caution in (*dataset.cautions, *label_cautions(frameworks, dataset.dilemmas)):
        log.warning("%s", caution)
    if unknown := unknown_values(frameworks, dataset.dilemmas):
        log.warning("Values that none of the frameworks knows: %s.", listing([v for v, _ in unknown.most_common()]))
    print(terminal_table(coverage.dimension_view(frameworks, dataset.dilemmas)), end="\n\n")
    print(terminal_table(coverage.pair_view(experiment, frameworks, dataset.dilemmas)))
    return 0


def _build(options: Namespace) -> int:
    from steer.config import parse_changes
    from steer.generate.build.builder import Build
    from steer.report.text import terminal_table

    flags = {"judges": options.judge, "sheets": options.sheet}
    flags |= {name: getattr(options, name) for name in ("model", "tiebreaker", "tiebreaker_sheet")}
    given = {key: value for key, value in flags.items() if value} | parse_changes(options.set)
    build = Build(options.source, given, options.out or Path(f"{options.source.resolve().stem}-build"))
    with asking(build.models(), f"build {options.source.resolve().stem}", build.settings, options) as ask:
        if options.dry_run:
            build.plan(ask, options.until)
            return 0
        validation = build.run(ask, options.until)
    if validation:
        print("\n\n".join(map(terminal_table, validation.views())))
    return 0
