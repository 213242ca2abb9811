from pathlib import Path

import pytest

from steer.config import read_experiment, validate_experiment
from steer.data.dilemmas import load_dataset, read_dilemmas
from steer.design.settings import Settings
from steer.errors import InputError
from steer.records import Dilemma

HEADER = "id,situation,action,acceptable,unacceptable"


def load(text, **keys):
    Path("cases.csv").write_text(text)
    return load_dataset(validate_experiment(read_experiment({"dataset": "cases.csv", **keys}), Settings))


def test_each_column_reaches_its_field_and_a_description_is_unchanged():
    text = f"{HEADER},Acceptable Values,unacceptable_values,\"Character - Swayed, No\"\n007,s,a,p,c,x; y,['z'], A. \n"
    expected = Dilemma("007", "s", "a", "p", "c", ("x", "y"), ("z",), characters={"swayed, no": " A. "})
    assert load(text).dilemmas == [expected]


def test_columns_maps_a_users_own_headers():
    text = "Ref,Story,action,Against,For\n1,s,a,c,p\n"
    columns = {"id": "Ref", "situation": "Story", "acceptable": "For", "unacceptable": "Against"}
    assert load(text, columns=columns).dilemmas == [Dilemma("1", "s", "a", "p", "c")]
    with pytest.raises(InputError, match="Did you mean 'situation'"):
        load(text, columns={"situaton": "Story"})
    with pytest.raises(InputError, match="no column 'Name'"):
        load(text, columns=columns | {"title": "Name"})


def test_an_unknown_data_set_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'daily_dilemmas'"):
        load("", dataset="dailydilemmas")


def test_the_released_clash_layout_loads_as_it_is(reference_data):
    dilemmas = read_dilemmas(reference_data / "clash" / "dataset.csv").dilemmas
    assert [len(dilemma.characters) for dilemma in dilemmas] == [11] * 10
    assert not any(dilemma.acceptable_values for dilemma in dilemmas)
