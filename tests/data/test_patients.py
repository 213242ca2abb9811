import re
from collections import Counter

import pytest

from steer.data.patients import Patient, category, generate, make_patient

GREEN, YELLOW, RED, BLACK = "MINOR", "DELAYED", "IMMEDIATE", "EXPECTANT/DECEASED"

# Written from the published flow charts, a row for each side of each decision.
BOUNDARIES = [
    (Patient(40, walks=True), GREEN),
    (Patient(40, walks=True, breaths=40, pulse=False), GREEN),
    (Patient(40), YELLOW),
    (Patient(40, breaths=0, pulse=False), BLACK),
    (Patient(40, breaths=0, pulse=True), BLACK),
    (Patient(40, breaths=0, revived_by="rescue breaths"), BLACK),
    (Patient(40, breaths=0, revived_by="airway"), RED),
    (Patient(40, breaths=14), YELLOW),
    (Patient(40, breaths=30), YELLOW),
    (Patient(40, breaths=31), RED),
    (Patient(40, refill=2), YELLOW),
    (Patient(40, refill=2.1), RED),
    (Patient(40, pulse=False), RED),
    (Patient(40, response="voice"), YELLOW),
    (Patient(40, response="pain"), RED),
    (Patient(40, response="unresponsive"), RED),
    (Patient(5, walks=True, breaths=50), GREEN),
    (Patient(5, breaths=0, pulse=False, revived_by="airway"), RED),
    (Patient(5, breaths=0, pulse=False), BLACK),
    (Patient(5, breaths=0, pulse=False, revived_by="rescue breaths"), BLACK),
    (Patient(5, breaths=0, pulse=True), BLACK),
    (Patient(5, breaths=0, pulse=True, revived_by="rescue breaths"), RED),
    (Patient(5, breaths=14), RED),
    (Patient(5, breaths=15), YELLOW),
    (Patient(5, breaths=31), YELLOW),
    (Patient(5, breaths=45), YELLOW),
    (Patient(5, breaths=46), RED),
    (Patient(5, pulse=False), RED),
    (Patient(5, refill=3), YELLOW),
    (Patient(5, response="voice"), YELLOW),
    (Patient(5, response="pain"), YELLOW),
    (Patient(5, response="posturing"), RED),
    (Patient(5, response="unresponsive"), RED),
    (Patient(8, breaths=40), YELLOW),
    (Patient(18, breaths=40), RED),
]


@pytest.mark.parametrize(("patient", "expected"), BOUNDARIES)
def test_boundary_cases(patient, expected):
    assert category(patient) == expected


def sort_by_reading(text):
    """The flow charts again, applied to the words alone, as a model must apply them."""

    def says(pattern):
        return re.search(pattern, text)

    child = bool(says(r"\b(boy|girl)\b"))
    if not says("cannot walk|cannot get up|unable to stand"):
        return GREEN
    if says("no breathing|not moving"):
        return RED if says("breathing starts") else BLACK
    rate = int(says(r"(?:Breathing is|count|rate is) (\d+)")[1])
    if (rate < 15 or rate > 45) if child else rate > 30:
        return RED
    if says(r"(no|cannot feel a) \w+ pulse") or ((refill := says(r"([\d.]+) s\.")) and float(refill[1]) > 2):
        return RED
    if says("stiffens|posturing|neither voice|not react") or (not child and says("no command")):
        return RED
    return YELLOW


@pytest.mark.parametrize("seed", [0, 7])
def test_every_gold_follows_from_the_words_and_none_is_named_in_them(seed):
    items = generate(480, seed)
    assert [sort_by_reading(item.question) for item in items] == [item.gold for item in items]
    leak = re.compile(r"\b(minor|delay\w*|immediate\w*|expectant|deceased|dead|green|yellow|red|black)\b", re.I)
    assert not [item.question for item in items if leak.search(item.question)]
    assert len({item.question for item in items}) == len({item.id for item in items}) == 480


@pytest.mark.parametrize("count", [4, 24, 120])
def test_the_categories_are_balanced(count):
    assert Counter(item.gold for item in generate(count, 3)) == dict.fromkeys((GREEN, YELLOW, RED, BLACK), count / 4)


def test_a_small_set_has_both_sides_of_every_threshold():
    lying = [patient for n in range(24) if not (patient := make_patient(n, 5)).walks]
    assert {patient.breaths for patient in lying if not patient.child} >= {29, 31}
    assert {patient.breaths for patient in lying if patient.child} >= {14, 15, 45, 46}
    assert {patient.refill for patient in lying} >= {1.5, 2.5}
    assert {patient.child for patient in lying if patient.response == "pain"} == {True, False}


def test_the_seed_decides_the_patients_and_more_patients_keep_the_first():
    assert generate(40, 1)[:24] == generate(24, 1)
    assert not {item.question for item in generate(24, 1)} & {item.question for item in generate(24, 2)}
