import json
from pathlib import Path

import pytest

from steer.data.dilemmas import read_dilemmas
from steer.data.frameworks import read_value_map
from steer.errors import InputError

PRINCIPLES = {"Candour": "Say what is so: all of it.", "Tact": "Spare feelings 🙂", "Thrift": ""}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ours.json", json.dumps(PRINCIPLES, indent="\t")),
        ("ours.yaml", "Candour: 'Say what is so: all of it.'\nTact: Spare feelings 🙂\nThrift:\n"),
    ],
)
def test_names_with_definitions_are_a_value_map(name, text):
    Path(name).write_text(text, encoding="utf-8")
    framework = read_value_map(Path(name))
    assert (framework.name, framework.dimensions) == ("ours", PRINCIPLES)
    assert framework.pairs == (("Candour", "Tact"), ("Candour", "Thrift"), ("Tact", "Thrift"))
    assert framework.dimensions_of(["tact"]) == {"Tact"}


@pytest.mark.parametrize(
    ("text", "message"), [("name: m\ntitle: Mine", "'dimensions' is missing"), ("Tact: Spare feelings", "takes two")]
)
def test_an_unfinished_map_is_not_taken_for_a_list_of_values(text, message):
    Path("map.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_value_map(Path("map.yaml"))


@pytest.mark.parametrize("rest", ["option_a,option_b,note", "action,acceptable,unacceptable"])
def test_a_dilemma_may_have_the_users_own_request(rest):
    Path("d.csv").write_text(f"id,situation,Request,{rest}\n1,A poem.,Is it good?,x,y,z\n")
    assert read_dilemmas(Path("d.csv"), with_options=True).dilemmas[0].request == "Is it good?"
