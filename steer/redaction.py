"""Keep secrets out of text that is stored or shown, and control codes out of the terminal."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^\s/@]*:[^\s/]*(?=@)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Shorter keys are placeholders such as EMPTY, and hiding those would mangle ordinary words.
_SHORTEST = 8
_MARK = "[redacted]"

#: The secrets of every model block that has been read, for messages that cannot know which model they are about.
seen_secrets: set[str] = set()


def environment_secrets() -> list[str]:
    """Whatever looks like a secret in the environment. It is kept out of errors, but a reply may well use the word."""
    return [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]


def secrets(*keys: str | None) -> tuple[str, ...]:
    """The keys that are long enough to be real."""
    return tuple({key.strip() for key in keys if key and len(key.strip()) >= _SHORTEST})


def unlike_words(values: Iterable[str]) -> tuple[str, ...]:
    """The values that no reply or message would hold by chance, as it might hold a header's `research`."""
    return secrets(*(value for value in values if not re.fullmatch(r"([A-Z]?[a-z]{1,14}( |$))+", value)))


def spellings(secret: str) -> set[str]:
    """The secret as it is, and as JSON, Python or an address would quote it."""
    in_json = json.dumps(secret)[1:-1]
    quoted = {json.dumps(secret, ensure_ascii=False)[1:-1], json.dumps(in_json)[1:-1], in_json.replace("/", "\\/")}
    return {secret, in_json, *quoted, repr(secret)[1:-1], quote(secret, safe="", errors="replace")}


def redact(text: str, hidden: Iterable[str]) -> str:
    """The text without these secrets. A short one goes only where it stands apart from other letters and digits."""
    for secret in sorted((each for each in hidden if each in text), key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, _MARK)
        else:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", _MARK, text)
    return text


def redact_message(text: str, hidden: Iterable[str] = ()) -> str:
    """An error or a log line without these secrets, any others that are known, or the login of any address."""
    return _LOGIN.sub(_MARK, redact(text, [*hidden, *secrets(*environment_secrets()), *seen_secrets]))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)
