"""Keep keys out of everything that is stored or shown, and control codes out of the terminal."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Shorter values are placeholders such as EMPTY, and hiding those would mangle ordinary words.
_SHORTEST = 8


def environment_secrets() -> list[str]:
    """Whatever looks like a secret in the environment. It is kept out of errors, but a reply may well use the word."""
    return [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]


def secrets(*keys: str | None) -> tuple[str, ...]:
    """The keys that are long enough to be real, longest first."""
    return tuple(sorted({key.strip() for key in keys if key and len(key.strip()) >= _SHORTEST}, key=len, reverse=True))


def redact(text: str, hidden: tuple[str, ...]) -> str:
    for secret in hidden:
        text = text.replace(secret, "[redacted]")
    return text


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)
