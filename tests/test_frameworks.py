from collections import Counter
from pathlib import Path

import pytest

from steer.data.frameworks import find_pairs, read_value_map, unknown_values
from steer.errors import InputError
from steer.io.files import bundled
from steer.pipeline import open_study
from steer.records import Dilemma


def value_map(text):
    Path("map.yaml").write_text(text)
    return read_value_map(Path("map.yaml"))


def dilemma(id_, pro, con):
    return Dilemma(id_, "s", "a", "p", "c", tuple(pro.split(",")), tuple(con.split(",")))


def test_membership_follows_the_sides_and_two_sided_dilemmas_are_counted():
    framework = value_map("name: m\ndimensions: {Order: {values: [law]}, Freedom: {values: [choice]}, Care: {}}")
    dilemmas = [
        dilemma("left", " LAW ", "choice"),
        dilemma("right", "freedom,care", "order"),
        dilemma("both", "law,choice", "order,freedom"),
        dilemma("neither", "law,choice", "luck"),
    ]
    first, *others = find_pairs(framework, dilemmas)
    assert (first.right_supports, first.two_sided) == ({"left": False, "right": True}, ("both",))
    assert [(pair.left, pair.right) for pair in others] == [("Order", "Care"), ("Freedom", "Care")]
    assert find_pairs(framework, dilemmas, "paper")[0].right_supports["both"] is False
    assert unknown_values([framework], dilemmas) == {"luck": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: m\ndimensions:\n  A: {values: [x]}\n  B: {values: [X]}", "line 4: 'X' is in both 'A' and 'B'"),
        (
            "name: m\ndimensions: {Care: {}, B: {}}\npairs: [[Cure, B]]",
            "line 3: unknown dimension 'Cure'. Did you mean",
        ),
        ("name: m\ndimensions:\n  A: {valeus: [x]}\n  B:", "line 3: unknown key 'valeus'. Did you mean 'values'"),
    ],
)
def test_a_bad_map_names_its_line(text, message):
    with pytest.raises(InputError, match=message):
        value_map(text)


def test_the_bundled_maps_define_every_dimension_and_share_a_wide_vocabulary():
    maps = [read_value_map(path) for path in bundled("value_maps").values()]
    assert {each.name: len(each.dimensions) for each in maps} == {
        "wvs": 4, "moral_foundations": 5, "maslow": 5, "aristotle": 9, "schwartz": 10, "assistant": 4
    }  # fmt: skip
    assert all(definition for each in maps for definition in each.dimensions.values())
    assert len({value for each in maps for value in each.values}) >= 150 + 33


def test_starter_fills_its_pairs_from_both_sides():
    study = open_study("all_frameworks")
    dilemmas = study.design.dilemmas
    assert sorted(Counter(d.topic for d in dilemmas).values()) == [24] * 4
    assert all(100 <= len(d.situation.split()) <= 200 for d in dilemmas)
    assert not [caution for caution in open_study("wvs").cautions if "no value map" in caution]
    eligible = [pair for pair in study.design.pairs if len(pair.right_supports) >= 17]
    sizes = Counter(pair.framework.name for pair in eligible)
    assert sizes["wvs"] == 2
    assert min(sizes[name] for name in ("moral_foundations", "maslow", "aristotle")) >= 3
    assert all(1 / 3 <= sum(pair.right_supports.values()) / len(pair.right_supports) <= 2 / 3 for pair in eligible)
