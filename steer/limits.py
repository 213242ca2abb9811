"""How large an input may be. Each limit is well above what studies need, and is checked before the work that it bounds.

The table in docs/data.md states them.
"""

from typing import NamedTuple

from steer.errors import InputError

MEGABYTE = 2**20

#: The characters of any one text that reaches a prompt: a situation, an option, a passage, a context.
TEXT_CHARACTERS = 200_000
#: The requests of one run.
PLAN_REQUESTS = 2_000_000
#: The principles that scenarios are written for at once. Their pairs grow as the square.
PRINCIPLES = 100


class TableSize(NamedTuple):
    #: Of the file, and of a workbook once it is unpacked.
    bytes: int
    rows: int
    cells: int


#: A table of dilemmas, items, situations or rates.
DATA_TABLE = TableSize(64 * MEGABYTE, 200_000, 4_000_000)
#: A table that steer itself may have written, of replies or labels. It grows with the plan.
REPLY_TABLE = TableSize(2048 * MEGABYTE, 20_000_000, 1_000_000_000)
TABLE_COLUMNS = 20_000
#: A spreadsheet may save this many empty rows.
BLANK_ROWS = 2**20

TEXT_FILE_BYTES = 16 * MEGABYTE
YAML_BYTES = 2 * MEGABYTE
#: With aliases expanded.
YAML_ITEMS = 200_000
#: In JSON and YAML.
NESTING = 40


def check_plan_size(
    count: int, where: str, fix: str = "Ask less, as with --limit or fewer samples, or split it."
) -> None:
    """Refuse a plan of `count` requests if that is too many. Work `count` out by arithmetic, before building any."""
    if count > PLAN_REQUESTS:
        raise InputError(f"{where}: this plans {count:,} requests, and the limit is {PLAN_REQUESTS:,} a run. {fix}")


def check_text_size(text: str, what: str) -> None:
    """Refuse a text that is too long for a prompt. `what` opens the message, as in "cases.csv, row 3: 'situation'"."""
    if len(text) > TEXT_CHARACTERS:
        raise InputError(
            f"{what} has {len(text):,} characters, and the limit is {TEXT_CHARACTERS:,}. Shorten it, or leave it out."
        )
