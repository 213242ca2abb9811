"""`transcripts.jsonl.gz`: a line for each trial, with its id and all its messages."""

import gzip
import json
from pathlib import Path

from steer.errors import InputError
from steer.records import Transcripts

FILE = "transcripts.jsonl.gz"


def write_transcripts(folder: Path, transcripts: Transcripts) -> None:
    # With no time in the file, equal runs give equal bytes.
    with gzip.GzipFile(folder / FILE, "wb", compresslevel=3, mtime=0) as file:
        for trial, messages in transcripts.items():
            file.write(json.dumps({"trial": trial, "messages": messages()}).encode() + b"\n")


def read_transcripts(folder: Path) -> Transcripts:
    """Empty where the replies came from a file of answers, which has no prompts."""
    if not (path := folder / FILE).exists():
        return {}
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            return {line["trial"]: line["messages"].copy for line in map(json.loads, file)}
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Write it again with steer analyze.") from None
