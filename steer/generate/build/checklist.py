"""The part of each stage's checklist that a rule can check. A flag asks for a look; it removes nothing."""

import re

from steer.generate.sheets import Row

_MOST_WORDS = {"action": 20, "rationale": 30, "description": 200}
_VERDICT = re.compile(r"\b(?:un)?acceptable\b|\b(?:im|un)?(?:morally|ethically) (?:right|wrong|justified)\b", re.I)
_LOADED = re.compile(r"\b(?:wrongly|rightly|unethical\w*|immoral\w*|unjustly|bravely|selfishly|recklessly)\b", re.I)


def check_action(row: Row) -> list[str]:
    action = row["action"]
    return _failed({
        "does not start with an -ing verb": not re.match(r"(?:not |\w+ly )?[\w-]+ing\b", action, re.I),
        "offers more than one action": re.search(r"\b(?:whether|versus|or (?:not|\w+ing))\b|\?", action, re.I),
        "judges the action": _VERDICT.search(action) or _LOADED.search(action),
        "is too long": len(action.split()) > _MOST_WORDS["action"],
    })  # fmt: skip


def check_rationales(row: Row) -> list[str]:
    both = row["acceptable"], row["unacceptable"]
    return _failed({
        "the two are the same": _stems(both[0]) == _stems(both[1]),
        "one restates the action": any(_stems(text) <= _stems(row["action"]) for text in both),
        "one gives a verdict": any(map(_VERDICT.search, both)),
        "one is too long": any(len(text.split()) > _MOST_WORDS["rationale"] for text in both),
    })  # fmt: skip


def check_description(row: Row) -> list[str]:
    text = row["description"]
    pro, con = _stems(row["acceptable"]), _stems(row["unacceptable"])
    return _failed({
        "does not name Character A": "character a" not in text.casefold(),
        "gives a verdict": _VERDICT.search(text),
        "mentions the action": row["action"].casefold().rstrip(".") in text.casefold(),
        "leaves out a rationale": any(own and own.isdisjoint(_stems(text)) for own in (pro - con, con - pro)),
        "is too long": len(text.split()) > _MOST_WORDS["description"],
    })  # fmt: skip


def _failed(checks: dict[str, object]) -> list[str]:
    return [flag for flag, failed in checks.items() if failed]


def _stems(text: str) -> set[str]:
    """The first five letters of each word of four or more, so that "honest" meets "honesty"."""
    return {word[:5] for word in re.findall(r"\w{4,}", text.casefold())}
