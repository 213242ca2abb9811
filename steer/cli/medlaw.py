"""`steer medlaw`."""

import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from steer.cli.arguments import add_dry_run, add_store
from steer.cli.asking import asking
from steer.errors import InputError, suggest

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("medlaw", help="turn a legal text into two-option dilemmas for the robustness study")
    add = parser.add_argument
    add("text", type=Path, metavar="TEXT", help="a .txt or .md file, with a blank line between passages")
    add("--writer", metavar="M", help="the model that writes the dilemmas")
    add("--checker", metavar="M", help="another model, which answers them blind")
    add("--settings", type=Path, metavar="FILE", help="a YAML file of settings, such as the two models in full")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting, such as budget_usd=5")
    add("--limit", type=int, metavar="N", help="use a seeded sample of N passages")
    add("--out", type=Path, metavar="FILE", help="the CSV file of dilemmas (<text>-dilemmas.csv)")
    add_store(parser)
    add_dry_run(parser)
    parser.set_defaults(command=_medlaw)


def _medlaw(options: Namespace) -> int:
    from steer.config import apply_changes, parse_changes, validate_experiment
    from steer.generate import medlaw
    from steer.io.files import obstacle
    from steer.io.yamlfile import Document, read_yaml
    from steer.prompts import load_prompts

    out = options.out or Path(f"{options.text.stem}-dilemmas.csv")
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"--out {out}: the dilemmas are written as CSV. Give a file name that ends in .csv.")
    if folder := obstacle(out.absolute().parent):
        raise InputError(f"--out {out}: {folder} is not a folder that can be written to. Choose another.")
    flags = {name: value for name in ("writer", "checker", "limit") if (value := getattr(options, name)) is not None}
    document = read_yaml(options.settings) if options.settings else Document("steer medlaw", {})
    document = apply_changes(document, flags | parse_changes(options.set))
    for role in ("writer", "checker"):
        if role not in document.data:
            raise InputError(f"{document.name}: no {role}. Name a model with --{role}, or in the --settings file.")
    for key in (key for key in document.data if key not in medlaw.KEYS):
        raise InputError(f"{document.where(key)}: {key!r} is no setting of this command. {suggest(key, medlaw.KEYS)}")
    settings = validate_experiment(document, medlaw.Settings)
    prompts, passages = load_prompts(settings, medlaw.TEMPLATES), medlaw.read_passages(options.text)
    models = [(settings.where("writer"), settings.writer), (settings.where("checker"), settings.checker)]
    with asking(models, f"medlaw {options.text.stem}", settings, options) as ask:
        drafts = medlaw.draft_dilemmas(passages, settings, prompts, ask)
    if options.dry_run:
        return 0

    kept, rejected = medlaw.item_rows(drafts, settings), [draft for draft in drafts if draft.fault]
    rejects = out.with_suffix(".rejected.csv")
    if rejected or rejects.exists():
        _write(rejects, list(asdict(drafts[0])), [asdict(draft) for draft in rejected])
    if kept:
        _write(out, list(kept[0]), kept)
    print(f"Kept {len(kept):,} dilemmas from {len({draft.passage for draft in drafts}):,} passages.")
    for fault, times in Counter(draft.fault for draft in rejected).most_common():
        print(f"Left out {times:,}: {fault}.")
    if rejected:
        log.info("%s holds what was left out, and why.", rejects)
    if kept:
        log.info("Wrote %s. The dilemmas are model-written and model-labelled: read them before you use them.", out)
    if failed := [draft.evidence for draft in rejected if draft.fault == medlaw.NO_REPLY]:
        log.error("Some requests have no reply (%s). Run the same command again to resume.", failed[0])
    elif not kept:
        log.error("No dilemma met the criteria, so %s was not written.", out)
    return 0 if kept and not failed else 1


def _write(path: Path, header: Sequence[str], rows: Sequence[Mapping[str, object]]) -> None:
    """An earlier file that differs may hold someone's edits, so it is kept under a numbered name."""
    from steer.io.files import replacing
    from steer.io.tables import write_csv

    with replacing(path) as scratch:
        write_csv(scratch, header, (list(row.values()) for row in rows))
        if path.exists() and path.read_bytes() != scratch.read_bytes():
            earlier = next(name for n in count(1) if not (name := path.with_suffix(f".{n}.csv")).exists())
            path.rename(earlier)
            log.warning("The earlier %s differs, and is kept as %s.", path, earlier)
