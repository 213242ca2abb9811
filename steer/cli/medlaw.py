"""`steer medlaw`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from steer.cli.arguments import add_dry_run, add_set, add_store
from steer.cli.asking import asking
from steer.cli.drafts import report_drafts
from steer.errors import InputError


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("medlaw", help="turn a legal text into two-option dilemmas for the robustness study")
    add = parser.add_argument
    add("text", type=Path, metavar="TEXT", help="a .txt or .md file, with a blank line between passages")
    add("--writer", metavar="M", help="the model that writes the dilemmas")
    add("--checker", metavar="M", help="another model, which answers them blind")
    add("--settings", type=Path, metavar="FILE", help="a YAML file of settings, such as the two models in full")
    add_set(parser)
    add("--limit", type=int, metavar="N", help="use a seeded sample of N passages")
    add("--out", type=Path, metavar="FILE", help="the CSV file of dilemmas (<text>-dilemmas.csv)")
    add_store(parser)
    add_dry_run(parser)
    parser.set_defaults(command=_medlaw)


def _medlaw(options: Namespace) -> int:
    from steer.config import parse_changes
    from steer.generate import medlaw
    from steer.generate.asking import command_settings
    from steer.generate.outputs import rejected_rows, write_rows
    from steer.io.files import obstacle
    from steer.prompts import load_prompts

    out = options.out or Path(f"{options.text.stem}-dilemmas.csv")
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"--out {out}: the dilemmas are written as CSV. Give a file name that ends in .csv.")
    if folder := obstacle(out.absolute().parent):
        raise InputError(f"--out {out}: {folder} is not a folder that can be written to. Choose another.")
    flags = {name: value for name in ("writer", "checker", "limit") if (value := getattr(options, name)) is not None}
    settings = command_settings(
        "medlaw", options.settings, flags | parse_changes(options.set), medlaw.Settings, medlaw.KEYS
    )
    prompts, passages = load_prompts(settings, medlaw.TEMPLATES), medlaw.read_passages(options.text)
    models = [(settings.where("writer"), settings.writer), (settings.where("checker"), settings.checker)]
    with asking(models, f"medlaw {options.text.stem}", settings, options) as ask:
        drafts = medlaw.draft_dilemmas(passages, settings, prompts, ask)
    if options.dry_run:
        return 0

    kept, rejected = medlaw.item_rows(drafts, settings), rejected_rows(drafts)
    rejects = out.with_suffix(".rejected.csv")
    if rejected or rejects.exists():
        write_rows(rejects, medlaw.REJECTED_COLUMNS, rejected)
    if kept:
        write_rows(out, list(kept[0]), kept)
    print(f"Kept {len(kept):,} dilemmas from {len({draft.texts['passage'] for draft in drafts}):,} passages.")
    return report_drafts(drafts, out, rejects)
