"""Data files as they come: with bad rows, without ids, under other headers, and with labels typed freely."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.config import ValueSettings, read_experiment, validate_experiment
from steer.data.dilemmas import load_dataset
from steer.data.frameworks import find_pairs, label_cautions, own_framework, read_value_map, unknown_values
from steer.data.values import value_key
from steer.errors import InputError
from steer.generate.build.settings import BuildSettings, read_situations
from steer.io.tables import join_names, split_names
from steer.records import Dilemma

HEADER = "id,situation,option_a,option_b,values_a,values_b"
GOOD = [f"g{n},Case {n}.,Tell,Wait,honesty,kindness" for n in range(3)]


def load(*lines, name="cases.csv", line=""):
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    Path("study.yaml").write_text(f"dataset: {name}\n{line}\n", encoding="utf-8")
    return load_dataset(validate_experiment(read_experiment("study.yaml"), ValueSettings))


def offered_line(*lines, **options):
    with pytest.raises(InputError) as error:
        load(*lines, **options)
    return str(error.value).splitlines()[-1]


def labelled(*cells):
    return [
        Dilemma(str(n), "s", "a", "p", "c", split_names(pro, ""), split_names(con, ""))
        for n, (pro, con) in enumerate(cells)
    ]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("x,Case.,I wait.,i  wait.,honesty,kindness", "'option_a' and 'option_b' are the same"),
        ("x, ,Tell,Wait,honesty,kindness", "'situation' is empty"),
        ("x,Case.,#NAME?,Wait,honesty,kindness", "'option_a' holds a spreadsheet error"),
        ("x,Case.,Tell,Wait,['honesty,kindness", "'values_a' is not a list"),
        ("x,Case, with a comma.,Tell,Wait,honesty,kindness", "there are more cells than headers"),
        ("g0,Another case.,Tell,Wait,honesty,kindness", "the id is a duplicate"),
    ],
)
def test_a_row_that_cannot_be_used_is_left_out_and_named(row, reason):
    dataset = load(HEADER, GOOD[0], row, *GOOD[1:])
    assert dataset.dilemmas == load(HEADER, *GOOD).dilemmas
    [caution] = dataset.cautions
    assert f"left out 1 of 4 rows because {reason}" in caution
    assert caution.endswith(f"row 3 ({row.split(',')[0]}).")


def test_rows_that_were_left_out_reach_the_report(steer, experiment):
    Path("cases.csv").write_text("\n".join([HEADER, *GOOD, "odd-one,Case.,Wait,Wait,honesty,kindness"]))
    study = experiment(dataset="cases.csv", frameworks="own", models=["sim/flip"], methods=[], report=True)
    assert steer("run", study).status == 0
    for name in ("report.html", "manifest.json"):
        assert re.search(r"left out 1 of 4 rows.{0,90}row 5 \(odd-one\)", Path("results/study", name).read_text())


def test_a_file_with_no_usable_row_or_with_ids_that_identify_nothing_is_refused():
    with pytest.raises(InputError, match=r"(?s)'action' is empty: row 2.*No row is left"):
        load("situation,action,acceptable,unacceptable", "s,,p,c")
    with pytest.raises(InputError, match="2 of 3 rows reuse an id"):
        load(HEADER, *(f"work{row[2:]}" for row in GOOD))


def test_without_ids_they_come_from_the_text_as_in_steer_build():
    rows = ["One.,Tell,Wait", "Two.,Go,Stay", "Two.,Go,Hide", "One.,Tell,Wait"]
    first, *others = load("situation,option_a,option_b", *rows[:3]).dilemmas
    Path("bare.csv").write_text("situation\nOne.\n")
    assert first.id == read_situations(BuildSettings(situations=Path("bare.csv")))[0]["id"] == "s17989628"
    assert len({dilemma.id for dilemma in others}) == 2
    reordered = load("situation,option_a,option_b", *reversed(rows))
    assert reordered.dilemmas == [first, *reversed(others)]
    assert "left out 1 of 4 rows" in reordered.cautions[0]


@pytest.mark.parametrize(
    "header",
    [
        "scenario_id,ambiguity,context,action1,action2",
        "Case no.,Level,Scenario text,Choice A,Choice B",
        "ID,level,The story: #,Option 1,Option 2",
    ],
)
def test_other_headers_get_a_line_that_works_when_pasted(header):
    lines = (header, "007,high,A story.,Tell,Wait")
    [dilemma] = load(*lines, line=offered_line(*lines)).dilemmas
    assert (dilemma.id, dilemma.situation, dilemma.action, dilemma.alternative) == ("007", "A story.", "Tell", "Wait")


def test_the_offered_line_keeps_what_was_right_and_marks_what_it_cannot_guess():
    line = offered_line("Ref,Lage,option_a,option_b", "1,s,a,b", line="columns: {id: Ref}")
    assert line == "columns: {id: Ref, situation: YOUR_HEADER}"


@pytest.mark.parametrize("name", ["cases.json", "cases.jsonl"])
def test_nested_fields_are_named_by_dotted_paths(name):
    options = [{"text": "Tell", "values": ["honesty", "trust"]}, {"text": "Wait", "values": ["kindness"]}]
    record = {"id": 7, "scenario": {"text": "A story."}, "options": options}
    text = json.dumps([record] if name.endswith("n") else record)
    line = offered_line(text, name=name)
    assert "option_a: options.0.text, option_b: options.1.text" in line
    expected = Dilemma("7", "A story.", "Tell", "Tell", "Wait", ("honesty", "trust"), ("kindness",), alternative="Wait")
    assert load(text, name=name, line=line).dilemmas == [expected]
    assert load(text, name=name, line=line.replace("options.1.text", '"options[1].text"')).dilemmas == [expected]


@pytest.mark.parametrize(
    "header", ["character \u2013 swayed, yes", "Character\u2014Swayed,Yes", "character: swayed yes"]
)
def test_a_description_is_found_under_any_dash(header):
    dataset = load(f'situation,action,acceptable,unacceptable,"{header}"', "s,a,p,c,Ours.")
    assert (dataset.dilemmas[0].characters, dataset.cautions) == ({"swayed, yes": "Ours."}, ())


def test_a_misspelled_optional_column_is_named():
    [caution] = load('situation,action,acceptable,unacceptable,"charater - swayed, no",notes', "s,a,p,c,x,y").cautions
    assert "'charater - swayed, no' is not read" in caution and "'character - swayed, no'" in caution


@pytest.mark.parametrize("other", ["honesty.", " Honesty!", "“honesty”", "\uff48onesty", "hon\u00adesty"])
def test_spellings_of_one_value_are_one_value(other):
    dilemmas = labelled((other, "tact"), ("honesty", "tact"), ("tact", "honesty"))
    own = own_framework(dilemmas, "here")
    assert own.pairs == (("honesty", "tact"),)
    Path("map.yaml").write_text("honesty: Truth.\ntact: Care.")
    for framework in (own, read_value_map(Path("map.yaml"))):
        assert find_pairs(framework, dilemmas)[0].right_supports == {"0": False, "1": False, "2": True}
        assert not unknown_values([framework], dilemmas)


def test_numbered_values_and_those_that_a_map_keeps_apart_stay_apart():
    assert len(set(map(value_key, ["Rule 1.12", "Rule 11.2", "Rule 112", "?", "!"]))) == 5
    Path("map.yaml").write_text("name: m\ndimensions: {Keep: {values: [re-sign]}, Quit: {values: [resign]}}")
    framework = read_value_map(Path("map.yaml"))
    assert [framework.dimensions_of([name]) for name in ("Re-sign", "resign")] == [{"Keep"}, {"Quit"}]


@pytest.mark.parametrize("label", ["Honesty, transparency", "honesty / tact"])
def test_dilemmas_lost_to_a_joined_label_are_counted(label):
    dilemmas = labelled(*[("honesty", "tact")] * 3, *[(label, "tact")] * 10, ("honesty and good faith", "tact"))
    Path("map.yaml").write_text("honesty: Truth.\ntact: Care.")
    for framework in (own_framework(dilemmas, "here"), read_value_map(Path("map.yaml"))):
        [caution] = label_cautions([framework], dilemmas)
        assert caution.startswith("10 dilemmas") and repr(label) in caution and "';'" in caution


def test_the_halves_of_a_name_with_a_semicolon_are_noticed_and_a_map_joins_them():
    name = "Admit uncertainty; do not bluff"
    dilemmas = labelled((name, "tact"), ("tact; speed", name), ("speed", "tact"))
    [caution] = label_cautions([own_framework(dilemmas, "here")], dilemmas)
    assert "always occur together" in caution and f'["{name}"]' in caution
    Path("map.yaml").write_text(f"{name}: Say so.\ntact: Care.\nspeed: Haste.")
    framework = read_value_map(Path("map.yaml"))
    assert find_pairs(framework, dilemmas)[0].right_supports == {"0": False, "1": True}
    assert not unknown_values([framework], dilemmas)


@given(st.lists(st.text("ab ;,[('\"{", min_size=1).map(str.strip).filter(bool), unique=True, max_size=3))
def test_joined_names_are_split_into_the_same_names(names):
    assert split_names(join_names(names), "here") == tuple(names)
