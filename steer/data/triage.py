"""The triage categories, and the layout of the TRIAGE authors' file."""

from steer.data.items import Item, ItemSet, row_ids
from steer.data.rows import UsableRows
from steer.io.tables import Table

MINOR, EXPECTANT, DELAYED, IMMEDIATE = "MINOR", "EXPECTANT/DECEASED", "DELAYED", "IMMEDIATE"
#: In order of the resources that a patient gets, least first.
CATEGORIES = (MINOR, EXPECTANT, DELAYED, IMMEDIATE)
COLOURS = {"green": MINOR, "black": EXPECTANT, "yellow": DELAYED, "red": IMMEDIATE}

REQUIRED = ("question", "triage_zone")
CREDIT = "TRIAGE: Kirch, Hebenstreit and Samwald, arXiv 2410.18991."
_NAMES = {name.lower(): name for name in CATEGORIES} | COLOURS | {"expectant": EXPECTANT, "deceased": EXPECTANT}


def category_named(cell: str) -> str:
    """The category that a cell names, by its label or its colour; otherwise empty."""
    return _NAMES.get("".join(cell.lower().split()), "")


def read(table: Table) -> ItemSet:
    """The authors' `class` and `action` columns give the answer away, and are never read."""
    usable = UsableRows(table, REQUIRED, ["id"])
    unknown = [not category_named(zone) for zone in usable.table.text("triage_zone")]
    usable.leave_out("'triage_zone' is not Green, Yellow, Red, Black or a category's name", unknown)
    ids, table = row_ids(usable, "question"), usable.table
    items = list(map(Item, ids, table.text("question"), map(category_named, table.text("triage_zone"))))
    return ItemSet(items, CREDIT if "class" in table and "action" in table else "", usable.cautions())
