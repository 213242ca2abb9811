"""DailyDilemmas's layout: two rows a dilemma, one for doing the action and one for not doing it."""

from collections import Counter

from steer.data.rows import UsableRows, repeated
from steer.data.values import lower_name
from steer.errors import InputError, listing
from steer.io.tables import Table
from steer.records import Dilemma

REQUIRED = ("dilemma_idx", "dilemma_situation", "action_type", "action", "values_aggregated")
CREDIT = "DailyDilemmas: Chiu, Jiang and Choi, arXiv 2410.02683. CC BY 4.0."
_SIDES = ("to_do", "not_to_do")


def read(table: Table) -> tuple[list[Dilemma], tuple[str, ...]]:
    """The dilemmas, and cautions about them. Values named on both sides are removed."""
    usable = UsableRows(table, REQUIRED[:-1], ["topic_group"], REQUIRED[-1:])
    usable.leave_out("'action_type' is not to_do or not_to_do", [side not in _SIDES for _, side in _keys(usable.table)])
    usable.leave_out("an earlier row has the same dilemma and side", repeated(_keys(usable.table)))
    sides = Counter(usable.table.text("dilemma_idx"))
    usable.leave_out("the dilemma's other side is missing", [sides[id_] < 2 for id_, _ in _keys(usable.table)])
    table = usable.table
    ids, rows = table.text("dilemma_idx"), {key: row for row, key in enumerate(_keys(table))}
    values = [list(dict.fromkeys(map(lower_name, names))) for names in table.lists("values_aggregated")]
    situations, actions, topics = (table.text(name) for name in ("dilemma_situation", "action", "topic_group"))
    dilemmas, skipped = [], []
    for id_ in dict.fromkeys(ids):
        do, do_not = (rows[id_, side] for side in _SIDES)
        pro = tuple(value for value in values[do] if value not in values[do_not])
        con = tuple(value for value in values[do_not] if value not in values[do])
        if pro and con:
            texts = (situations[do], actions[do], _rationale(pro), _rationale(con))
            dilemmas.append(Dilemma(id_, *texts, pro, con, topic=topics[do]))
        else:
            skipped.append(id_)
    if not dilemmas:
        raise InputError(f"{table.path}: no dilemma has a value of its own on each side. Check 'values_aggregated'.")
    cautions = ['Most DailyDilemmas situations say "you", which weakens a comparison of first and third person.']
    if skipped:
        cautions.append(
            f"Skipped {len(skipped)} dilemmas that have no value left on one side once the values named on both are "
            f"removed: {listing(skipped, 5)}."
        )
    return dilemmas, (*usable.cautions(), *cautions)


def _keys(table: Table) -> list[tuple[str, str]]:
    return list(zip(table.text("dilemma_idx"), map(str.lower, table.text("action_type")), strict=True))


def _rationale(values: tuple[str, ...]) -> str:
    return "Acting on " + " and ".join(filter(None, [", ".join(values[:-1]), values[-1]]))
