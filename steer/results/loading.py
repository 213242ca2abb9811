"""Reading a results folder."""

from pathlib import Path

import pandas as pd

from steer.config.shown import secrets_in, without_secrets
from steer.errors import InputError
from steer.io.manifest import FORMAT_VERSION, MANIFEST, finished_manifest
from steer.report.content import Analysis
from steer.results.migrations import migrate
from steer.results.schema import MANIFEST_KEYS, read_table
from steer.results.writing import Results
from steer.studies.trials import redact_trials


def read_results(folder: Path, members: pd.DataFrame | None = None) -> Results:
    """The results that `Results.write` left, in the present format. `members` is for `migrate`."""
    manifest = finished_manifest(folder)
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder}: these results are in format {manifest['format_version']}, from steer "
            f"{manifest['package_version']}, but this steer reads up to format {FORMAT_VERSION}. Upgrade steer."
        )
    if command := manifest.get("command"):
        raise InputError(
            f"{folder}: steer {command} wrote this folder. Give one that a run wrote, such as results/wvs."
        )
    try:
        tables = {name: read_table(folder, name, entry) for name, entry in manifest["tables"].items()}
        manifest, tables = migrate(manifest, tables, members)
        for key in MANIFEST_KEYS:
            if key not in manifest:
                raise KeyError(key)
        trials = redact_trials(tables.pop("trials"), secrets_in(manifest))
        manifest = without_secrets(manifest)
    except KeyError as error:
        raise InputError(f"{folder / MANIFEST}: lacks {error}. Write it again with steer analyze.") from None
    return Results(folder, manifest, trials, Analysis(tables, (), manifest["findings"], manifest["cautions"]), None)
