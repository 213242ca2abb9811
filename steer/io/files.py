"""Finding, decoding, hashing and safely replacing files."""

import hashlib
import json
import logging
import os
import re
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from steer.errors import InputError, SteerError
from steer.limits import MEGABYTE, TEXT_FILE_BYTES

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]


def bundled(folder: str, suffix: str = ".yaml") -> dict[str, Path]:
    """The files of `value_maps` or `experiments` by name: a wheel's copies, or the checkout's own."""
    root = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
    return {path.stem: path for path in sorted((root / folder).glob(f"*{suffix}"))}


def find_bundled(folder: str, name: str, suffix: str = ".yaml") -> Path | None:
    """The bundled file that `wvs`, `wvs.yaml` or `<folder>/wvs.yaml` names."""
    path = Path(name)
    if path.parent in (Path(), Path(folder)) and path.suffix in ("", suffix):
        return bundled(folder, suffix).get(path.stem)
    return None


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(
                f"{path}: larger than the limit of {limit // MEGABYTE:,} MB. Use a part of it, or split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def decode(data: bytes, path: Path) -> str:
    """A file's text, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    best = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]).best()
    if best is None:
        raise InputError(f"{path}: not text in a known encoding. Save the file as UTF-8.")
    text = str(best)
    if best.encoding == "cp1252" and not text.isascii():  # UTF-8 with one stray byte is taken for it too.
        number, line = next((n, line) for n, line in enumerate(text.splitlines(), 1) if not line.isascii())
        start = max(0, next(n for n, character in enumerate(line) if not character.isascii()) - 30)
        shown = line[start : start + 70]
        log.warning("%s is not UTF-8, so it was read as Windows-1252. Check line %d: %s", path, number, shown)
    return text


def read_text(path: Path, limit: int = TEXT_FILE_BYTES) -> str:
    return unicodedata.normalize("NFC", plain_newlines(decode(read_bytes(path, limit), path)))


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """The text without the code fence round it, if it was copied with one. Line numbers stay as they are."""
    if not re.match(r"\s*```", text):
        return text
    return re.sub(r"```\w*", "", text, count=1).rstrip().removesuffix("```")


def digest(value: object) -> str:
    """SHA-256 of a value's JSON form. Reply keys depend on it, so it must never change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def drawn_number(*seeds: object) -> int:
    """A number below 2**32 that looks random, and is always the same for the same `seeds`. Prompts depend on it."""
    return int(digest(seeds)[:8], 16)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def slug(*names: str) -> str:
    """A file name that is safe everywhere. Where that drops more than case and spaces, a hash keeps names apart."""
    parts = [re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:50] for name in names]
    exact = parts == [name.lower().replace(" ", "-") for name in names]
    return "_".join(parts if exact else [*parts, digest(names)[:8]])


def obstacle(folder: Path) -> Path | None:
    """What would stop files being written in `folder`: it, or its nearest existing parent, if no writable folder."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return None if nearest.is_dir() and os.access(nearest, os.W_OK) else nearest


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write, and move it over `path` only once it is whole."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SteerError(
            f"{path}: cannot be written ({error.strerror}). Any earlier copy is untouched; mend that and run again."
        ) from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
