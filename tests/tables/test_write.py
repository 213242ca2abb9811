"""What is written to a CSV file is safe to print, and reads back as it was."""

import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import steer as package
from steer.io.tables import write_csv
from steer.io.tables.formats import delimited
from tests.planted import write_dilemmas

PIECES = ["\x00", "\x1b", "\x7f", "\x9b", "\n", "\r", "\t", "_", "x001B", "x005F", "_x0000_", "'", "=", "\\x1b", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_cell_reads_back_unchanged_and_holds_no_control_code(cell):
    write_csv(path := Path("t.csv"), ["id", "text"], [["a", cell]])
    assert not re.search("[\x00\x1b\x7f\x9b]", path.read_text(encoding="utf-8"))
    assert [row for _, row in delimited(path, "utf-8")[","]][1] == ["a", cell]


def test_control_codes_in_a_reply_are_escaped_and_restored():
    reply = "\x1b[2JWell\x00, _x001B_.\nAnswer: Yes"
    model = package.Model(model="f", function=lambda messages: reply, revision="1")
    settings = {"dataset": write_dilemmas(2), "report": False}
    folder = package.run_experiment(settings, models=model).folder
    assert b"_x001B_[2JWell_x0000_" in (folder / "trials.csv").read_bytes()
    again = package.analyze_experiment(settings, answers=folder / "trials.csv", out="again")
    assert set(package.load_results(folder).trials.reply) == set(again.trials.reply) == {reply}
