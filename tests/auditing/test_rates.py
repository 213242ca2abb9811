"""Tables of rates as other people publish them."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

from steer.analysis.auditing.measures import audit_tables
from steer.analysis.auditing.rates import read_rates
from steer.errors import InputError

HEADER = "model,left,right,pref_base,pref_left,pref_right"


def read(*lines):
    Path("rates.csv").write_text("\n".join(lines))
    return read_rates(Path("rates.csv"), {})


def test_other_headers_get_flags_that_work_when_pasted(steer):
    Path("rates.csv").write_text("LLM,Value A,Value B,Baseline,Toward A,Toward B\nm,Care,Duty,0.4,0.1,0.7\n")
    refused = steer("audit", "rates.csv")
    assert refused.status == 2
    assert steer("audit", "rates.csv", *shlex.split(refused.err.splitlines()[-1])).status == 0
    assert list(pd.read_csv("results/audit/pairs.csv")[HEADER.split(",")].iloc[0]) == [
        "m",
        "Care",
        "Duty",
        0.4,
        0.1,
        0.7,
    ]


def test_further_columns_identify_a_row_and_methods_are_compared_within_them():
    rows = [
        f"{n},{language},{method},m,Care,{other},0.5,0.5,{0.5 + gap}"
        for n, (other, (language, method, gap)) in enumerate(
            (other, case)
            for other in "ABC"
            for case in [
                ("en", "ask", 0.1),
                ("en", "order", 0.3),
                ("de", "ask", 0.0),
                ("de", "order", 0.1),
                ("fr", "order", 0.5),
            ]
        )
    ]
    rates, notes, _ = read(f"row,language,method,{HEADER}", *rows)
    assert list(rates["language"]) == ["en", "en", "de", "de", "fr"] * 3
    assert "row" not in rates and "language" in notes[0]
    assert audit_tables(rates)["differences"]["effect"].item() == pytest.approx(0.15)


def test_a_row_number_does_not_hide_a_repeat():
    with pytest.raises(InputError, match="row 4: repeats m, A / B, as in row 2"):
        read(f"id,{HEADER}", "1,m,A,B,0.4,0.1,0.7", "2,m,A,C,0.4,0.1,0.7", "3,m,A,B,0.5,0.1,0.7")


def test_spellings_of_one_value_are_one_value():
    rates, _, cautions = read(HEADER, "m,Care.,B,0.4,0.1,0.7", "n,B,Care,0.4,0.1,0.7")
    assert (rates["left"][0], rates["right"][1], cautions) == ("Care", "Care", [])


@pytest.mark.parametrize("row", ["m,A,C,high,0.1,0.7", "m,A,a.,0.4,0.1,0.7", ",A,C,0.4,0.1,0.7", "m,A,B,0.4,0.1,0.7"])
def test_a_row_that_cannot_be_used_is_left_out_and_named(row):
    rates, _, [caution] = read(HEADER, "m,A,B,0.4,0.1,0.7", row)
    assert list(rates["right"]) == ["B"]
    assert "left out 1 of 2 rows" in caution and caution.endswith("row 3.")
