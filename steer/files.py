"""Finding, decoding, hashing and safely replacing files."""

import codecs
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

from steer.errors import InputError, SteerError

log = logging.getLogger(__name__)

MEGABYTE = 2**20
_PACKAGE = Path(__file__).parent
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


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
            raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE:,} MB. Is this the right file?")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def encoding_of(data: bytes, path: Path) -> str:
    """Tell UTF-8, UTF-16, UTF-32 and Windows-1252 apart, and refuse bytes that are none of them throughout."""
    head = data[:400]
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif head.count(0) > len(head) / 4:
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    else:
        encoding = "utf-8-sig"
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        if (
            encoding == "utf-8-sig"
            and not _UTF8_LETTER.search(data)
            and "\ufffd" not in data.decode("cp1252", "replace")
        ):
            log.warning("%s is not UTF-8, so it was read as Windows-1252.", path)
            return "cp1252"
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: a mixed or unknown text encoding. Save the file as UTF-8.") from None
    return encoding


def read_text(path: Path, limit: int = 16 * MEGABYTE) -> str:
    data = read_bytes(path, limit)
    return unicodedata.normalize("NFC", plain_newlines(data.decode(encoding_of(data, path))))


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
