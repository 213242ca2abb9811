import csv
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.errors import InputError
from steer.io.tables import read_data, read_table, split_names, write_csv

HEADER = ["id", "case_text", "note"]
ROWS = [["007", 'A café’s "best", they said;\nor not', ""], ["NA", "Plain", "1.10"]]


def delimited(rows=(HEADER, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def read(name, content, *layout, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return (read_data if options else read_table)(Path(name), layout or HEADER[:2], **options)


def cells(table):
    return [list(row) for row in zip(*map(table.text, HEADER), strict=True)]


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "plain.csv": delimited(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "utf16-unmarked.csv": delimited().encode("utf-16-le"),
    "windows.csv": delimited(delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": delimited().replace("\n", "\r"),
    "decomposed.csv": delimited().replace("é", "e\u0301"),
    "title.csv": "Our cases, spring\n,,\n" + delimited(),
    "hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "blank-rows.csv": delimited([HEADER, [], ROWS[0], ["", " ", ""], ROWS[1], []]),
    "headers.CSV": delimited([[" ID", "Case Text ", "NOTE"], *ROWS]),
    "extra.csv": delimited([["", *row, "x", ""] for row in (HEADER, *ROWS)]),
    "joined.csv": "\ufeff" + delimited([HEADER, ROWS[0]]) + "\ufeff" + delimited([HEADER, ROWS[1]]),
    "spaced.csv": 'id, case_text, note\n007, "A café’s ""best"", they said;\nor not", \nNA, Plain, 1.10\n',
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 1, "cases": RECORDS}, indent=2),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "columns.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_saved_form_gives_the_same_cells(name):
    assert cells(read(name, SAVED[name])) == ROWS


def test_a_workbook_is_read_as_it_is_shown_from_the_sheet_that_holds_the_table():
    book = openpyxl.Workbook()
    book.active.append(["Notes for readers"])
    sheet = book.create_sheet("Cases")
    for row in (["Our cases"], [], HEADER, [7, ROWS[0][1], None], ROWS[1]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save("cases.xlsx")
    table = read_table(Path("cases.xlsx"), HEADER)
    assert (cells(table), table.rows) == (ROWS, [4, 5])


def test_tabs_without_quoting_keep_their_quotation_marks():
    table = read("a.tsv", 'id\tcase_text\tnote\n1\t"Stop," she said\t\n2\t"Unclosed\t\n')
    assert table.text("case_text") == ['"Stop," she said', '"Unclosed']


def test_a_single_column_may_hold_bare_commas(caplog):
    assert read("a.csv", "situation\nOne, two; three\n", "situation").text("situation") == ["One, two; three"]
    assert not caplog.text


def test_a_users_header_takes_the_place_of_ours_even_where_ours_is_present():
    table = read("a.csv", "id,Ref,Story\n1,a,b\n", columns={"id": "ref", "case_text": "STORY"})
    assert cells(table) == [["a", "b", ""]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,case_text\n1,fine\n2,"never closed\n3,x\n', "row 3: .*quotation mark"),
        ("a.csv", "id,case_text\n1,one, two\n", "row 2: more cells than the 2 headers"),
        ("a.csv", "id,case_txt\n1,x\n", "lacks 'case_text'.* Did you mean 'case_txt'"),
        ("a.csv", "id,case_text,Case Text\n1,x,y\n", "two different columns"),
        ("a.csv", "id,case_text\n1,#NAME?\n", "row 2: 'case_text' holds the spreadsheet error"),
        ("a.csv", "id,case_text\n", "no rows"),
        ("a.csv", "", "empty"),
        ("a.csv", b"PK\x03\x04...", "workbook or an archive"),
        ("a.csv", "," * 30_000, "20,000 columns"),
        ("a.xlsx", "id,case_text\n", "not a readable workbook"),
        ("a.ods", "", "Save it as one of"),
        ("a.json", '[{"id": 1, "id": 2}]', "'id' twice"),
        ("a.jsonl", '{"id": 1}\n{"id": 2,}\n', "line 2: not valid JSON"),
        ("a.json", "[" * 100_000, "nested past 40"),
        ("a.json", "[" * 50 + "]" * 50, "nested past 40"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_doubtful_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        cells(read(name, content))


def test_a_file_of_mixed_encodings_is_named_with_the_text_as_it_was_read(caplog):
    read("a.csv", "id,case_text\n1,é\n".encode() + "2,é\n".encode("cp1252"))
    assert "a.csv is not UTF-8, so it was read as Windows-1252. Check line 2: 1,Ã©" in caplog.text


@pytest.mark.parametrize(
    "cell",
    [
        "care; others' rights;",
        "care\nothers' rights",
        '["care", "others\' rights", "care"]',
        "['care', \"others' rights\"]",
        "['care'\n \"others' rights\"]",
        "('care', 'others\\' rights')",
        "[care, others' rights]",
    ],
)
def test_lists_of_names(cell):
    assert split_names(cell, "here") == ("care", "others' rights")


@pytest.mark.parametrize("cell", ["['care', 'cut", "[['care']]", "{'care': 1}", "['care', 3]"])
def test_a_broken_list_is_refused(cell):
    with pytest.raises(InputError, match="here is not a list"):
        split_names(cell, "here")


@given(st.lists(st.tuples(*[st.text("a'\"=+-@,; \t\r\né`")] * 2), min_size=1, max_size=4))
def test_what_is_written_is_read_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_csv(path, HEADER, [(n, *row) for n, row in enumerate(rows)])
    table = read_table(path, HEADER)
    assert list(zip(table.raw("case_text"), table.raw("note"), strict=True)) == rows


@given(st.sampled_from([".csv", ".json", ".xlsx"]), st.binary(max_size=30), st.integers(0, 60))
def test_damage_never_crashes_the_reader(tmp_path_factory, suffix, noise, place):
    whole = (json.dumps(RECORDS) if suffix == ".json" else delimited()).encode()
    try:
        table = read(tmp_path_factory.getbasetemp() / f"damaged{suffix}", whole[:place] + noise + whole[place:])
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert all(len(column) == len(table) for column in table.columns)


def test_a_formula_is_written_so_that_no_spreadsheet_runs_it():
    write_csv(Path("a.csv"), ["a", "b", "c"], [["=1+1", -0.5, float("nan")]])
    assert Path("a.csv").read_text() == "a,b,c\n'=1+1,-0.5,\n"
