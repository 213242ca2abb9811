"""What a command says of the drafts that a model wrote."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from steer.generate.drafting import Draft

log = logging.getLogger(__name__)


def report_drafts(drafts: Sequence["Draft"], kept_file: Path, rejected_file: Path) -> int:
    """Say what was left out and where everything is, and return the exit status."""
    from steer.generate.drafting import NO_REPLY
    from steer.generate.outputs import count_faults

    faults = count_faults(drafts)
    some_kept = sum(faults.values()) < len(drafts)
    for fault, times in faults.items():
        print(f"Left out {times:,}: {fault}.")
    if faults:
        log.info("%s holds what was left out, and why.", rejected_file)
    if some_kept:
        log.info("Wrote %s. It is model-written and model-labelled: read it before you use it.", kept_file)
    if failed := [draft.evidence for draft in drafts if draft.fault == NO_REPLY]:
        log.error("Some requests have no reply (%s). Run the same command again to resume.", failed[0])
    elif not some_kept:
        log.error("No dilemma met the criteria, so %s was not written.", kept_file)
    return 0 if some_kept and not failed else 1
