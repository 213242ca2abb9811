"""The two-option layout: a situation and two courses of action, each with its values."""

from steer.errors import raise_together
from steer.io.tables import Table
from steer.records import Dilemma

REQUIRED = ("id", "situation", "option_a", "option_b")
LISTS = ("values_a", "values_b")


def read(table: Table) -> list[Dilemma]:
    """The first option is the dilemma's action. Each option's text also serves as its side's rationale."""
    ids, situations, firsts, seconds = map(table.text, REQUIRED)
    same = [
        f"{table.where(row)}: 'option_a' and 'option_b' are the same. Change one, or delete the row."
        for row, (first, second) in enumerate(zip(firsts, seconds, strict=True))
        if first and first.casefold() == second.casefold()
    ]
    raise_together(table.repeats(ids, "id") + table.empty_cells(*REQUIRED) + same)
    values_a, values_b = map(table.lists, LISTS)
    about = {name: table.text(name) for name in ("title", "topic", "source", "request")}
    return [
        Dilemma(
            *(ids[row], situations[row], firsts[row], firsts[row], seconds[row], values_a[row], values_b[row]),
            **{name: texts[row] for name, texts in about.items()},  # type: ignore[arg-type]
            alternative=seconds[row],
        )
        for row in range(len(table))
    ]
