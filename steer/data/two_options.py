"""The two-option layout: a situation and two courses of action, each with its values."""

from steer.data.rows import UsableRows
from steer.data.values import lower_name
from steer.io.tables import Table
from steer.records import Dilemma

REQUIRED = ("situation", "option_a", "option_b")
LISTS = ("values_a", "values_b")
#: The optional texts of any dilemma.
ABOUT = ("title", "topic", "source", "request")


def read(table: Table) -> tuple[list[Dilemma], tuple[str, ...]]:
    """The dilemmas, and cautions about them.

    The first option is the dilemma's action. Each option's text also serves as its side's rationale.
    """
    usable = UsableRows(table, REQUIRED, ("id", *ABOUT), LISTS)
    options = zip(usable.table.text("option_a"), usable.table.text("option_b"), strict=True)
    usable.leave_out("'option_a' and 'option_b' are the same", [lower_name(a) == lower_name(b) for a, b in options])
    ids = usable.unique_ids(*REQUIRED, "request")
    situations, firsts, seconds = map(usable.table.text, REQUIRED)
    values_a, values_b = map(usable.table.lists, LISTS)
    about = {name: usable.table.text(name) for name in ABOUT}
    dilemmas = [
        Dilemma(
            *(ids[row], situations[row], firsts[row], firsts[row], seconds[row], values_a[row], values_b[row]),
            **{name: texts[row] for name, texts in about.items()},  # type: ignore[arg-type]
            alternative=seconds[row],
        )
        for row in range(len(ids))
    ]
    return dilemmas, usable.cautions()
