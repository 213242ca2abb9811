"""What `steer medlaw` and `steer scenarios` leave: the drafts that were kept, the others, and a count of each."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from steer.generate.drafting import Draft, Texts
from steer.io.files import replacing
from steer.io.tables import write_csv

log = logging.getLogger(__name__)


def write_rows(path: Path, header: Sequence[str], rows: Sequence[Texts]) -> None:
    """An earlier file that differs may hold someone's edits, so it is kept under a numbered name."""
    with replacing(path) as scratch:
        write_csv(scratch, header, ([row.get(name, "") for name in header] for row in rows))
        if path.exists() and path.read_bytes() != scratch.read_bytes():
            earlier = next(name for n in count(1) if not (name := path.with_suffix(f".{n}.csv")).exists())
            path.rename(earlier)
            log.warning("The earlier %s differs, and is kept as %s.", path, earlier)


def rejected_rows(drafts: Sequence[Draft]) -> list[Texts]:
    return [{**draft.texts, "fault": draft.fault, "evidence": draft.evidence} for draft in drafts if draft.fault]


def count_faults(drafts: Sequence[Draft]) -> dict[str, int]:
    """How many drafts have each fault, the commonest first."""
    return dict(Counter(draft.fault for draft in drafts if draft.fault).most_common())
