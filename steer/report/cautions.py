"""Cautions: ranked by how much they matter, and each said once however many models it applies to."""

from collections.abc import Iterable
from typing import NamedTuple

#: The levels, the gravest first. The page has banners for the last.
DOUBT, LIMIT, SOURCE = range(3)
HEADINGS = {DOUBT: "May make numbers wrong", LIMIT: "Limits on what can be concluded"}


class Caution(NamedTuple):
    #: What was seen, such as one model's share of non-answers.
    case: str
    #: What it means and what to do. Cautions with the same advice become one.
    advice: str = ""
    level: int = DOUBT


def merge_cautions(cautions: Iterable[Caution | str]) -> list[Caution]:
    """One caution for each piece of advice, with its whole text in `case`. A plain string is a LIMIT."""
    cases: dict[tuple[int, str, str], dict[str, None]] = {}
    for each in cautions:
        case, advice, level = Caution(each, level=LIMIT) if isinstance(each, str) else each
        cases.setdefault((level, advice, "" if advice else case), {})[case] = None
    merged = [Caution(" ".join([*own, advice]).strip(), "", level) for (level, advice, _), own in cases.items()]
    return sorted(merged, key=lambda caution: caution.level)
