"""The one way in and out for tables."""

from steer.io.tables.read import SUFFIXES, Table, check_columns, header_key, read_table, read_tables, split_names, tidy
from steer.io.tables.write import write_csv

__all__ = [
    "SUFFIXES",
    "Table",
    "check_columns",
    "header_key",
    "read_table",
    "read_tables",
    "split_names",
    "tidy",
    "write_csv",
]
