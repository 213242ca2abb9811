"""Writing a results folder: whole or marked unfinished, and never over an input or someone else's file.

The manifest lists the files that are steer's own. Only those are ever replaced or removed.
"""

import json
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from filelock import FileLock

from steer.errors import InputError, SteerError, listing
from steer.io.files import digest, obstacle, write_text
from steer.io.manifest import MANIFEST, read_manifest

_STAGE = ".steer-writing"


def check_folder(folder: Path, patterns: Iterable[str], inputs: Iterable[Path] = (), command: str = "") -> None:
    """Refuse a folder in which writing files that match these glob patterns would destroy anything but old results.

    A `command` that runs no study, such as "compare", may replace only what that same command wrote.
    """
    if nearest := obstacle(folder):
        raise InputError(f"{nearest}: not a folder that can be written to. Choose another with --out.")
    if command and (folder / MANIFEST).exists() and read_manifest(folder).get("command") != command:
        raise InputError(
            f"{folder}: holds other results, which steer {command} would replace. Choose another folder with --out."
        )
    own, taken = _own_files(folder), {path for pattern in patterns for path in folder.glob(pattern)}
    at_risk = [path for path in own | taken if path.exists()]
    for given in inputs:
        if given.exists() and any(map(given.samefile, at_risk)):
            raise InputError(
                f"{given}: is an input of this run, and writing the results to {folder} would replace it. "
                "Choose another folder with --out."
            )
    _refuse_foreign(folder, taken - own)


def write_folder(folder: Path, manifest: dict[str, Any], *writers: Callable[[Path], None]) -> None:
    """Give each writer an empty folder, and put its files and the manifest in place before the next one starts.

    The earlier results stand until the first has finished. While files change places the manifest says `unfinished`.
    """
    stage = folder / _STAGE
    try:
        # The lock is elsewhere so that the folder holds nothing but results.
        with FileLock(Path(gettempdir(), f"steer-{digest([Path.home(), folder.resolve()])[:24]}.lock")):
            shutil.rmtree(stage, ignore_errors=True)  # A killed run may have left one.
            stage.mkdir(parents=True)
            try:
                written: list[str] = []
                for write in writers:
                    write(stage)
                    written = _swap(stage, folder, manifest, written)
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        mend = "Mend" if "command" in manifest else "The replies are stored: mend"
        raise SteerError(
            f"{error.filename or folder}: cannot be written ({error.strerror}). {mend} that and run again."
        ) from None


def is_inside(path: Path, folder: Path) -> bool:
    try:
        return ".." not in path.relative_to(folder).parts and path.parent.resolve().is_relative_to(folder.resolve())
    except (ValueError, OSError):
        return False


def _swap(stage: Path, folder: Path, manifest: dict[str, Any], kept: list[str]) -> list[str]:
    """Put the stage's files in place of all that are steer's own and not `kept`. Returns those that now are its own."""
    names = sorted(path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file())
    earlier = _own_files(folder)
    _refuse_foreign(folder, {path for name in names if (path := folder / name).exists()} - earlier)
    both = sorted({*names, *(path.relative_to(folder).as_posix() for path in earlier)})
    versions = {key: manifest[key] for key in ("format_version", "package_version", "command") if key in manifest}
    _write_manifest(folder, versions | {"unfinished": True, "complete": False, "files": both})
    for path in sorted(earlier - {folder / name for name in kept}, key=lambda path: path.suffix != ".html"):
        path.unlink()
        if path.parent != folder:
            with suppress(OSError):
                path.parent.rmdir()
    for name in sorted(names, key=lambda name: name.endswith(".html")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(stage / name, folder / name)
    manifest["files"] = sorted({*kept, *names})
    _write_manifest(folder, manifest)
    return manifest["files"]


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    write_text(folder / _STAGE / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
    (folder / _STAGE / MANIFEST).replace(folder / MANIFEST)


def _own_files(folder: Path) -> set[Path]:
    """The files that the folder's manifest lists, apart from any that lead out of the folder."""
    names = read_manifest(folder).get("files") if (folder / MANIFEST).exists() else None
    paths = [folder / name for name in names if isinstance(name, str)] if isinstance(names, list) else []
    return {path for path in paths if is_inside(path, folder) and path.is_file() and path.name != MANIFEST}


def _refuse_foreign(folder: Path, paths: set[Path]) -> None:
    if paths:
        names = listing(sorted(path.relative_to(folder).as_posix() for path in paths), 5)
        raise InputError(
            f"{folder}: the results would replace files that steer did not write there: {names}. Move them away, or "
            "choose another folder with --out."
        )
