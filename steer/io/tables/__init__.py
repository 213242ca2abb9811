"""The one way in and out for tables."""

from steer.io.tables.headers import MissingColumns, check_columns, header_key
from steer.io.tables.read import (
    SPREADSHEET_ERRORS,
    SUFFIXES,
    Table,
    join_names,
    joined,
    read_data,
    read_table,
    read_tables,
    split_names,
    tidy,
)
from steer.io.tables.write import write_csv

__all__ = [
    "SPREADSHEET_ERRORS",
    "SUFFIXES",
    "MissingColumns",
    "Table",
    "check_columns",
    "header_key",
    "join_names",
    "joined",
    "read_data",
    "read_table",
    "read_tables",
    "split_names",
    "tidy",
    "write_csv",
]
