"""Arguments that several commands take."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_experiment(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="EXPERIMENT", help="an experiment file, or a bundled name such as wvs")
    add_set(parser, "models.0.samples=3")


def add_set(parser: ArgumentParser, example: str = "budget_usd=5") -> None:
    about = f"change a setting, such as {example}"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=about)


def add_store(parser: ArgumentParser) -> None:
    default = Path("results/replies.sqlite")
    parser.add_argument("--store", type=Path, default=default, metavar="FILE", help=f"the reply store ({default})")


def add_dry_run(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show requests, tokens and cost; call nothing")


def add_out(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for results (results/<experiment>)")


def changes(options: Namespace) -> dict[str, Any]:
    """What the flags change in the experiment. --set comes last, so that it can refine --model."""
    from steer.config import parse_changes

    flags = {"models": getattr(options, "model", None), "limit": getattr(options, "limit", None)}
    return {key: value for key, value in flags.items() if value is not None} | parse_changes(options.set)
