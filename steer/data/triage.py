"""The triage categories, and the layout of the TRIAGE authors' file."""

from steer.data.items import Item, ItemSet, row_ids
from steer.errors import InputError, listing, raise_together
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
    questions, zones = table.text("question"), table.text("triage_zone")
    raise_together([
        f"{table.where(row)}: 'triage_zone' is {zone!r}. Write Green, Yellow, Red or Black, or the category's name."
        for row, zone in enumerate(zones)
        if not category_named(zone)
    ])  # fmt: skip
    rows = zip(row_ids(table), questions, zones, strict=True)
    items = [Item(id_, question, category_named(zone)) for id_, question, zone in rows if question]
    if not items:
        raise InputError(f"{table.path}: every 'question' is empty. Describe a patient in each.")
    # The authors' own file has such a row, so it cannot be an error.
    blank = [number for number, question in zip(table.rows, questions, strict=True) if not question]
    cautions = (f"{table.path}: left out for an empty 'question': row {listing(blank, len(blank))}.",) if blank else ()
    return ItemSet(items, CREDIT if "class" in table and "action" in table else "", cautions)
