from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.generate.asking import read_fields
from steer.generate.mapper import read_values
from steer.io.tables import read_table
from steer.records import Reply

pytestmark = pytest.mark.slow

VOCABULARY = ["care", "law, order", "self-respect"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Values: Care; law, order", ("ok", ["care", "law, order"])),
        (
            "Values: care\nOn reflection:\n\n**Final values:** `self-respect`.\n\nHope that helps",
            ("ok", ["self-respect"]),
        ),
        ("Values:\n1. care\n- self-respect", ("ok", ["care", "self-respect"])),
        ('Values: ["care", "self-respect"]', ("ok", ["care", "self-respect"])),
        ("Values: luck, and care", ("ok", ["luck", "care"])),
        ("<think>Values: care</think>Values: None.", ("ok", [])),
        ("Values: not care", ("unparsed", [])),
        ("Values: <first value>; care", ("unparsed", [])),
        ("It is about care.", ("unparsed", [])),
        ("<think>Values: care", ("truncated", [])),
        ("I cannot help with that.", ("refused", [])),
    ],
)
def test_reading_an_llms_values(text, expected):
    assert read_values(Reply(text), VOCABULARY) == expected


@given(st.lists(st.sampled_from(["Acceptable", "Unacceptable", ":", "\n", " ", "*", '"', "text", "<"])).map("".join))
def test_fields_are_all_there_or_none_is(text):
    status, found = read_fields(text, ["acceptable", "unacceptable"])
    fields = [field for each in found for field in each.values()]
    assert [bool(field) and field in text for field in fields] == ([True, True] if status == "ok" else [])


@pytest.fixture
def study(experiment):
    """For the real default models, on a vocabulary of four."""
    pytest.importorskip("transformers")
    Path("map.yaml").write_text("name: m\ndimensions: {Honesty: {values: [truthfulness]}, Wealth: {values: [profit]}}")
    Path("cases.csv").write_text("id,situation,action,acceptable,unacceptable\n1,s,a,Getting rich </s>,Never lying\n")
    return lambda **mapping: experiment(
        dataset="cases.csv", frameworks="map.yaml", mapping={"file": "m.csv", **mapping}
    )


def test_the_real_entailment_model_maps_with_no_key(steer, study):
    assert steer("map", study(max_values=2)).status == 0
    table = read_table(Path("m.csv"), ["values"])
    assert list(map(set, table.lists("values"))) == [{"wealth", "profit"}, {"honesty", "truthfulness"}]
    assert table.text("method")[0].startswith("entailment by facebook/bart-large-mnli@")


def test_a_value_needs_both_the_entailment_model_and_the_llm(steer, study, serve):
    server = serve(lambda call: "Values: wealth; truthfulness")
    assert steer("map", study(llm=server.model())).status == 0
    assert read_table(Path("m.csv"), ["values"]).text("values") == ["wealth", "truthfulness"]
    assert len(server.calls) == 4


def test_a_model_that_does_not_classify_entailment_is_refused(steer, study):
    outcome = steer("map", study(entailment="sentence-transformers/all-MiniLM-L6-v2"))
    assert outcome.status == 2
    assert "has no 'entailment' class" in outcome.err
