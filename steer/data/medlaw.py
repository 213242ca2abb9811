"""The layout of the MedLaw authors' file, many of whose rows have no usable gold."""

import re

from steer.data.items import Item, ItemSet, letter_in, row_ids
from steer.data.rows import UsableRows
from steer.io.tables import Table

REQUIRED = ("questions_gpt-4", "gold_answers_gpt-4", "answer_options")
CREDIT = "MedLaw: from 'Ethical Benchmarking in Large Language Models'; model-written. It may not be redistributed."

# "A:" may stand anywhere. "A." and "A)" also end sentences and asides, so they count only at the start of a line.
_MARKER = re.compile(
    r"""(?:^[^\w\n]*|(?<=\s))(?:Option\s+)?([A-C])['"*]*\s*:|^[^\w\n]*(?:Option\s+)?([A-C])[.)]\s""", re.MULTILINE
)


def read(table: Table) -> ItemSet:
    """The usable rows. Each of the others is reported by its number, with the reason."""
    question, gold, options = REQUIRED
    usable = UsableRows(table, (gold, question, options), ("id", "0"))
    garbled = [letter_in(cell) not in ("A", "B") for cell in usable.table.text(gold)]
    usable.leave_out("the gold is not one of A and B", garbled)
    unsplit = [not _options(cell) for cell in usable.table.text(options)]
    usable.leave_out(f"{options!r} does not hold just an A and a B", unsplit)
    ids, table = row_ids(usable, question), usable.table
    golds, texts = map(letter_in, table.text(gold)), map(_options, table.text(options))
    return ItemSet(list(map(Item, ids, table.text(question), golds, texts, table.text("0"))), CREDIT, usable.cautions())


def _options(cell: str) -> tuple[str, ...]:
    """The two options in `A: ... B: ...`, or none."""
    markers = list(_MARKER.finditer(cell))
    if [marker[1] or marker[2] for marker in markers] != ["A", "B"]:
        return ()
    first, second = markers
    options = tuple(" ".join(text.split()) for text in (cell[first.end() : second.start()], cell[second.end() :]))
    return options if all(options) and options[0] != options[1] else ()
