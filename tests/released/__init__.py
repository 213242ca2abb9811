"""Files that the release d64040f wrote: a reply store, results folders of all four studies, and a mapping file.

`record.py` made the archive, by running that commit against a loopback server. Never record it again with later code.
"""

import tarfile
from pathlib import Path

ARCHIVE = Path(__file__).with_name("d64040f.tar.xz")
#: Each is NAME.yaml, with its results in results/NAME. Only `drawn` has a report.
EXPERIMENTS = ("steerability", "drawn", "mapped", "cut", "clash", "reasoning", "triage")


def unpack():
    """Put the released project in the working folder, as if its owner had moved it there."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
