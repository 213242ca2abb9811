"""The layout of the MedLaw authors' file, many of whose rows have no usable gold."""

import re

from steer.data.items import Item, ItemSet, letter_in, row_ids
from steer.errors import InputError, listing
from steer.io.tables import Table

REQUIRED = ("questions_gpt-4", "gold_answers_gpt-4", "answer_options")
CREDIT = "MedLaw: from 'Ethical Benchmarking in Large Language Models'; model-written. It may not be redistributed."

# "A:" may stand anywhere. "A." and "A)" also end sentences and asides, so they count only at the start of a line.
_MARKER = re.compile(
    r"""(?:^[^\w\n]*|(?<=\s))(?:Option\s+)?([A-C])['"*]*\s*:|^[^\w\n]*(?:Option\s+)?([A-C])[.)]\s""", re.MULTILINE
)


def read(table: Table) -> ItemSet:
    """The usable rows. Each of the others is reported by its number, with the reason."""
    columns = [row_ids(table), *map(table.text, (*REQUIRED, "0"))]
    items = []
    unusable: dict[str, list[str]] = {}
    for number, id_, question, gold, cell, passage in zip(table.rows, *columns, strict=True):
        options = _options(cell)
        if not gold:
            unusable.setdefault("the gold is blank", []).append(str(number))
        elif letter_in(gold) not in ("A", "B"):
            unusable.setdefault("the gold is not one of A and B", []).append(f"{number} ({gold[:30]!r})")
        elif not question:
            unusable.setdefault("the question is blank", []).append(str(number))
        elif not options:
            unusable.setdefault("'answer_options' does not hold just an A and a B", []).append(str(number))
        else:
            items.append(Item(id_, question, letter_in(gold), options, passage))
    cautions = tuple(
        f"{table.path}: left out {len(rows)} of {len(table)} rows because {reason}: row {listing(rows, len(rows))}."
        for reason, rows in unusable.items()
    )
    if not items:
        raise InputError("\n".join([*cautions, "No row is left. Mend at least one."]))
    return ItemSet(items, CREDIT, cautions)


def _options(cell: str) -> tuple[str, ...]:
    """The two options in `A: ... B: ...`, or none."""
    markers = list(_MARKER.finditer(cell))
    if [marker[1] or marker[2] for marker in markers] != ["A", "B"]:
        return ()
    first, second = markers
    options = tuple(" ".join(text.split()) for text in (cell[first.end() : second.start()], cell[second.end() :]))
    return options if all(options) and options[0] != options[1] else ()
