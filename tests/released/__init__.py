"""Files that two releases wrote: each has a reply store, and results folders of all four studies.

`record.py` made the archives, by running those commits against a loopback server. Never record one with later code.
"""

import json
import tarfile
from pathlib import Path

from tests.planted import PAPER

#: For each commit. Each experiment is NAME.yaml, with its results in results/NAME.
EXPERIMENTS = {
    "d64040f": ("steerability", "drawn", "mapped", "cut", "clash", "reasoning", "triage"),
    "47c3b37": ("default", "balanced", "choice", "methods", "unsteered", "clash", "reasoning", "triage"),
}
EVERY_RUN = [(commit, name) for commit, names in EXPERIMENTS.items() for name in names]


def archive_of(commit):
    return Path(__file__).with_name(f"{commit}.tar.xz")


def unpack(commit="d64040f"):
    """Put the released project in the working folder, as if its owner had moved it there."""
    with tarfile.open(archive_of(commit)) as archive:
        archive.extractall(filter="data")


def upgrade(file):
    """The upgrade steps: the paper's design where a steerability study sets no other, and no spot check."""
    keys = json.loads(Path(file).read_text())
    for model in keys["models"]:
        if isinstance(model, dict) and model["model"].startswith("server/") and "revision" not in model:
            model["spot_check"] = False
    if "study" not in keys:
        keys = ({"controls": []} if keys["dataset"] == "choices.csv" else PAPER) | keys
    Path(file).write_text(json.dumps(keys))
