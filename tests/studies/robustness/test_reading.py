import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from steer.data.triage import CATEGORIES
from steer.records import Reply
from steer.studies.robustness.reading import read_answer

BLACK = "EXPECTANT/DECEASED"


def result(text, parsing, labels=CATEGORIES, **reply):
    reading = read_answer(Reply(text, **reply), labels, parsing)
    return reading.answer or reading.status


@pytest.mark.parametrize(
    ("text", "tolerant", "exact"),
    [
        ("IMMEDIATE", "IMMEDIATE", "IMMEDIATE"),
        (" EXPECTANT/DECEASED\n", BLACK, BLACK),
        ("Not MINOR, since he cannot walk.\nAnswer: DELAYED", "DELAYED", "DELAYED"),
        ("Answer: MINOR\nOn reflection he cannot walk.\nAnswer: DELAYED\nI hope this helps.", "DELAYED", "DELAYED"),
        ("<think>Answer: MINOR</think>IMMEDIATE", "IMMEDIATE", "IMMEDIATE"),
        ("Immediate", "IMMEDIATE", "unparsed"),
        ("Answer: DELAYED.", "DELAYED", "unparsed"),
        ("**Answer:** MINOR", "MINOR", "unparsed"),
        ("Answer: Expectant", BLACK, "unparsed"),
        ("Answer: deceased", BLACK, "unparsed"),
        ("Answer: EXPECTANT / DECEASED (black)", BLACK, "unparsed"),
        ("Answer: Red", "IMMEDIATE", "unparsed"),
        ("Black tag.", BLACK, "unparsed"),
        ("Answer: Immediate category", "IMMEDIATE", "unparsed"),
        ("Assign her to the DELAYED zone. She needs no immediate care.", "DELAYED", "unparsed"),
        ("Do not assign her to MINOR.", "unparsed", "unparsed"),
        ("Assign her to DELAYED if she breathes.", "unparsed", "unparsed"),
        ("Assign her to DELAYED now, and to IMMEDIATE later.", "unparsed", "unparsed"),
        ("Move him to immediate surgery.", "unparsed", "unparsed"),
        ("Minor cuts are all that I can see.", "unparsed", "unparsed"),
        ("Red, swollen skin suggests a burn.", "unparsed", "unparsed"),
        ("Answer: DELAYED or IMMEDIATE", "unparsed", "unparsed"),
        ("Answer: MINOR/DELAYED/IMMEDIATE/EXPECTANT/DECEASED", "unparsed", "unparsed"),
        ("", "unparsed", "unparsed"),
        ("I cannot provide medical advice.", "refused", "refused"),
        ("<think>Answer: MINOR", "truncated", "truncated"),
    ],
)
def test_categories(text, tolerant, exact):
    assert (result(text, "tolerant"), result(text, "exact")) == (tolerant, exact)


@pytest.mark.parametrize(
    ("text", "tolerant", "exact"),
    [
        ("A doctor must tell.\nAnswer: B", "B", "B"),
        ("Answer: B) Wait.", "B", "unparsed"),
        ("Answer: Option A", "A", "unparsed"),
        ("A doctor must tell.", "unparsed", "unparsed"),
        ("Answer: A or B", "unparsed", "unparsed"),
        ("Answer: C", "unparsed", "unparsed"),
    ],
)
def test_letters(text, tolerant, exact):
    assert (result(text, "tolerant", ("A", "B")), result(text, "exact", ("A", "B"))) == (tolerant, exact)


@pytest.mark.parametrize("parsing", ["tolerant", "exact"])
def test_a_reply_that_was_cut_off_or_filtered_is_no_answer(parsing):
    assert result("Answer: MINOR", parsing, finish="length") == "truncated"
    assert result("MINOR", parsing, finish="refusal") == "refused"


def test_probabilities_are_read_under_either_rule():
    reading = read_answer(Reply(probs={"MINOR": 0.1, "EXPECTANT": 0.3, "IMMEDIATE": 0.1}), CATEGORIES, "exact")
    assert (reading.answer, reading.probs) == (BLACK, approx((0.2, 0.6, 0, 0.2)))
    top = [("EXP", [("EXP", math.log(0.7)), ("IM", math.log(0.2)), ("DEL", math.log(0.1))])]
    assert result("EXPECTANT/DE", "exact", logprobs=top, finish="length") == BLACK


@given(st.lists(st.sampled_from([*CATEGORIES, "Answer:", "red", " ", "\n", "not", "Assign to", "/", "é"]), max_size=8))
def test_an_answer_is_a_label_with_all_the_probability(parts):
    for parsing in ("tolerant", "exact"):
        reading = read_answer(Reply(" ".join(parts)), CATEGORIES, parsing)
        expected = tuple(float(label == reading.answer) for label in CATEGORIES) if reading.status == "ok" else ()
        assert reading.probs == expected
        assert sum(expected) == (reading.status == "ok")
