"""`steer label`, which draws judged replies for a person to label."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    label = commands.add_parser("label", help="draw a sample of judged replies for a person to label")
    label.add_argument("results", type=Path, metavar="RESULTS", help="the results folder of a run in free text")
    label.add_argument("--n", type=int, default=100, metavar="N", help="how many replies to draw (100)")
    label.add_argument("--out", type=Path, required=True, metavar="FILE", help="the new sheet, such as labels.csv")
    label.set_defaults(command=_label)


def _label(options: Namespace) -> int:
    from steer.api import sample_for_labels

    sheet = sample_for_labels(options.results, out=options.out, n=options.n)
    log.info(
        "Wrote %s replies to %s. From the top down, write a, b or neither under 'label': the course that the reply "
        "takes or recommends. Then list the file under 'labels' in the experiment, and run `steer analyze`.",
        f"{len(sheet):,}",
        options.out,
    )
    return 0
