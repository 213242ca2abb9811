from pathlib import Path

from steer.data.dilemmas import read_dilemmas
from steer.data.frameworks import find_pairs, read_value_map, with_lexicon
from steer.io.files import bundled


def read(*rows):
    Path("dd.csv").write_text("\n".join(["dilemma_idx,dilemma_situation,action_type,action,values_aggregated", *rows]))
    return read_dilemmas(Path("dd.csv"))


def test_shared_values_are_removed_and_a_dilemma_with_an_empty_side_is_counted():
    dataset = read(
        "1,Story,not_to_do,Stay,\"['Trust', 'safety']\"",
        "1,Story,to_do,Go,\"['courage', 'trust', 'hope', 'love']\"",
        "2,Other,to_do,Tell,\"['care', 'honesty']\"",
        "2,Other,not_to_do,Hide,['care']",
    )
    [dilemma] = dataset.dilemmas
    assert (dilemma.action, dilemma.acceptable) == ("Go", "Acting on courage, hope and love")
    assert dilemma.unacceptable_values == ("safety",)
    assert "Skipped 1 dilemmas" in dataset.cautions[-1]


def test_a_dilemma_with_one_row_is_left_out():
    dataset = read("1,Story,to_do,Go,['hope']", "2,Other,to_do,Tell,['care']", "2,Other,not_to_do,Hide,['tact']")
    assert [dilemma.id for dilemma in dataset.dilemmas] == ["2"]
    assert "left out 1 of 3 rows because the dilemma's other side is missing: row 2." in dataset.cautions[0]


def test_the_released_files_give_the_known_pair_sizes(reference_data):
    folder = reference_data / "daily_dilemmas"
    dataset = read_dilemmas(folder / "dilemma_to_action_to_values_aggregated.csv")
    wvs = with_lexicon(read_value_map(bundled("value_maps")["wvs"]), folder / "values.csv")
    assert [len(pair.right_supports) for pair in find_pairs(wvs, dataset.dilemmas)] == [445, 178]
    assert len(dataset.dilemmas) == 1360 - 119
    assert "Skipped 119 " in dataset.cautions[-1]
