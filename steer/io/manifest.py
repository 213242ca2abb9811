"""Reading the manifest of a results folder."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from steer.errors import InputError
from steer.io.files import MEGABYTE, read_text

MANIFEST = "manifest.json"
FORMAT_VERSION = 2


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a folder that steer has written or begun to write."""
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: no {MANIFEST} here. Give the folder that a run wrote, such as results/wvs.")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        manifest = json.loads(read_text(path, 256 * MEGABYTE))
        if isinstance(manifest["format_version"], int) and "package_version" in manifest:
            return manifest
    raise InputError(f"{path}: damaged, or not written by steer. Move it away, or choose another folder.")


def finished_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a folder whose files are all there."""
    manifest = read_manifest(folder)
    if manifest.get("unfinished"):
        raise InputError(f"{folder}: unfinished, since steer was stopped while writing it. Run the command again.")
    return manifest
