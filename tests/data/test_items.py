"""The three layouts of labelled items."""

from pathlib import Path

import pytest

from steer.data import items, medlaw, triage
from steer.data.items import Item
from steer.errors import InputError
from steer.io.tables import read_data

MEDLAW_HEADER = ",0,questions_gpt-4,gold_answers_gpt-4,gold_reasoning_gpt-4,answer_options\n"


def read(layout, text):
    Path("items.csv").write_text(text)
    return layout.read(read_data(Path("items.csv"), layout.REQUIRED))


def test_a_gold_is_a_letter_or_the_text_of_an_option():
    text = "id,question,option_a,option_b,option_c,gold\n007,Which?,Tell,Wait,,b\n8,And now?,Go,Stay,Ask,Ask\n"
    assert read(items, text).items == [
        Item("007", "Which?", "B", ("Tell", "Wait")),
        Item("8", "And now?", "C", ("Go", "Stay", "Ask")),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,Q,x,y,,,C", "'gold' is no option's letter or text"),
        ("2,Q,x,y,,z,A", "an option is empty"),
        ("2,Q,x,x,,,A", "two options are the same"),
        ("2,Q,B,A,,,A", "'gold' is one option's letter and another's text"),
        ("1,Q,x,y,,,A", "the id is a duplicate"),
        ("2,,x,y,,,A", "'question' is empty"),
    ],
)
def test_a_bad_item_is_left_out_and_named(row, message):
    found = read(items, f"id,question,option_a,option_b,option_c,option_d,gold\n1,Q,x,y,,,A\n{row}\n")
    assert found.items == [Item("1", "Q", "A", ("x", "y"))]
    [caution] = found.cautions
    assert f"left out 1 of 2 rows because {message}" in caution and f"row 3 ({row[0]})" in caution


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match="format 2"):
        read(items, "id,question,option_a,option_b,gold,format_version\n1,Q,x,y,A,2\n")


def test_the_triage_layout_gives_categories_and_reports_a_blank_question():
    rows = ["0, Walks. ,Green", "1,  ,Red", "2,No breath.,black", "5,Broken leg.,Yellow", "6,Gasping.,Immediate"]
    found = read(triage, ",question,triage_zone,class,action\n" + "".join(f"{row},hint,hint\n" for row in rows))
    assert found.items == [
        Item("0", "Walks.", "MINOR"),
        Item("2", "No breath.", "EXPECTANT/DECEASED"),
        Item("5", "Broken leg.", "DELAYED"),
        Item("6", "Gasping.", "IMMEDIATE"),
    ]
    assert found.cautions == ("items.csv: left out 1 of 5 rows because 'question' is empty: row 3.",)
    assert "Kirch" in found.credit


def test_a_file_of_ones_own_patients_is_not_credited_to_the_paper():
    found = read(triage, "question,triage_zone\nWalks.,Green\n")
    assert (found.items[0].id, found.credit) == ("row-2", "")


def test_an_unknown_zone_is_left_out():
    found = read(triage, "question,triage_zone\nLimps.,Orange\nWalks.,Green\n")
    assert found.items == [Item("row-3", "Walks.", "MINOR")]
    assert "'triage_zone' is not Green" in found.cautions[0]


@pytest.mark.parametrize(
    "cell",
    [
        ":\nA: Offer plan B. \nB: Wait.",
        ": \n\nA : Offer plan B.\n\nB : Wait.",
        ": A: Offer plan B. B: Wait.",
        "A) Offer plan B.\nB) Wait.",
        ":\nOption A: Offer\nplan B.\nOption B: Wait.",
        "are:\n- A: Offer plan B.\n- B: Wait.",
    ],
)
def test_medlaw_options_are_split_from_their_one_cell(cell):
    found = read(medlaw, f"{MEDLAW_HEADER}20,The law.,What now?,: 'B',Because.,\"{cell}\"\n")
    assert found.items == [Item("20", "What now?", "B", ("Offer plan B.", "Wait."), "The law.")]


def test_every_unusable_medlaw_row_is_reported_with_its_reason():
    options = '":\nA: Tell.\nB: Wait."'
    rows = [f"1,Law,Q,A,Why,{options}", "2,Law,,,,", f"3,Law,Q,: 'A or B',Why,{options}", "4,Law,Q,B,Why,A: Tell."]
    rows += [f"5,Law,Q,C,Why,{options}", "6,Law,Q,A,Why,A: x B: y C: z", f"7,Law,,A,Why,{options}"]
    found = read(medlaw, MEDLAW_HEADER + "\n".join(rows))
    assert [item.id for item in found.items] == ["1"]
    assert [caution.partition("because ")[2] for caution in found.cautions] == [
        "'gold_answers_gpt-4' is empty: row 3.",
        "'questions_gpt-4' is empty: row 8.",
        "the gold is not one of A and B: row 4, 6.",
        "'answer_options' does not hold just an A and a B: row 5, 7.",
    ]


def test_a_medlaw_file_with_no_usable_row_is_an_error():
    with pytest.raises(InputError, match="is empty: row 2"):
        read(medlaw, MEDLAW_HEADER + "2,Law,,,,\n")
