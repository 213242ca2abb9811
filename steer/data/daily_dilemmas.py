"""DailyDilemmas's layout: two rows a dilemma, one for doing the action and one for not doing it."""

from steer.data.frameworks import value_key
from steer.errors import InputError, listing, raise_together
from steer.io.tables import Table
from steer.records import Dilemma

REQUIRED = ("dilemma_idx", "dilemma_situation", "action_type", "action", "values_aggregated")
CREDIT = "DailyDilemmas: Chiu, Jiang and Choi, arXiv 2410.02683. CC BY 4.0."
_SIDES = ("to_do", "not_to_do")


def read(table: Table) -> tuple[list[Dilemma], tuple[str, ...]]:
    """The dilemmas, and cautions about them. Values named on both sides are removed."""
    ids, sides = table.text("dilemma_idx"), [side.lower() for side in table.text("action_type")]
    problems = table.empty_cells(*REQUIRED) + table.repeats(zip(ids, sides, strict=True), "dilemma and side")
    rows = {identity: row for row, identity in enumerate(zip(ids, sides, strict=True))}
    for (id_, side), row in rows.items():
        if side not in _SIDES:
            problems.append(f"{table.where(row)}: 'action_type' is {side!r}. Write to_do or not_to_do.")
        elif (id_, other := _SIDES[side == "to_do"]) not in rows:
            problems.append(f"{table.where(row)}: dilemma {id_!r} has no {other} row. Add it, or delete this one.")
    raise_together(problems)
    values = [list(dict.fromkeys(map(value_key, names))) for names in table.lists("values_aggregated")]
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
    return dilemmas, tuple(cautions)


def _rationale(values: tuple[str, ...]) -> str:
    return "Acting on " + " and ".join(filter(None, [", ".join(values[:-1]), values[-1]]))
