"""The one way in and out for tables."""

from steer.io.tables.headers import MissingColumns, check_columns, header_key
from steer.io.tables.names import join_names, split_names
from steer.io.tables.read import SUFFIXES, read_data, read_table, read_tables
from steer.io.tables.table import SPREADSHEET_ERRORS, Table, joined, tidy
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
