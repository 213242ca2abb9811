import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.errors import InputError
from steer.report.content import Plot
from steer.results import read_results
from tests.report.toy import bars, toy_results, toy_trials

OUT = Path("out")
TABLES = {"manifest.json", "scores.csv", "trials.csv"}


def on_disk():
    return {path.relative_to(OUT).as_posix() for path in OUT.rglob("*") if path.is_file()}


def edit_manifest(**changes):
    path = OUT / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_manifest_lists_every_file_and_each_figure_is_drawn_once():
    results, drawn = toy_results(), []
    plot = Plot("bars", "", lambda width: drawn.append(1) or bars(width), section="pets")
    replace(results, presentation=replace(results.presentation, plots=[plot])).write()
    report = {"report.html", "plots/bars.png", "plots/bars.pdf", "tables/scores.tex", "pairs/pets.md", "pairs/debts.md"}
    assert on_disk() == TABLES | report == {"manifest.json", *read_results(OUT).manifest["files"]}
    assert (OUT / "plots/bars.pdf").read_bytes().startswith(b"%PDF") and drawn == [1]


def test_an_earlier_runs_files_go_and_the_users_own_stay():
    toy_results().write()
    (OUT / "pairs/notes.md").write_text("mine")
    toy_results(report=False).write()
    assert on_disk() == TABLES | {"pairs/notes.md"}
    assert not (OUT / "plots").exists()


def test_a_manifest_cannot_have_anything_outside_the_folder_removed():
    toy_results(report=False).write()
    Path("elsewhere").mkdir()
    kept = Path("elsewhere/kept.txt").absolute()
    kept.write_text("mine")
    (OUT / "linked").symlink_to(kept.parent)
    edit_manifest(files=[*TABLES, "../elsewhere/kept.txt", str(kept), "linked/kept.txt", "", ".", "linked", "a\0/b", 7])
    toy_results(report=False).write()
    assert kept.read_text() == "mine"


@pytest.mark.parametrize("manifest", ['{"files": ["app.js"]}', "[1]", "{broken"])
def test_another_programs_manifest_removes_nothing(manifest):
    OUT.mkdir()
    (OUT / "app.js").write_text("mine")
    (OUT / "manifest.json").write_text(manifest)
    with pytest.raises(InputError, match="not written by steer"):
        toy_results(report=False).write()
    assert on_disk() == {"manifest.json", "app.js"}


def test_a_users_file_that_no_check_foresaw_is_not_replaced():
    (OUT / "pairs").mkdir(parents=True)
    (OUT / "pairs/pets.md").write_text("mine")
    with pytest.raises(InputError, match=r"pairs/pets\.md"):
        toy_results().write()
    assert (on_disk(), (OUT / "pairs/pets.md").read_text()) == (TABLES | {"tables/scores.tex", "pairs/pets.md"}, "mine")


def test_a_figure_that_fails_leaves_the_new_tables_and_nothing_of_the_earlier_report(caplog):
    toy_results().write()
    results, seen = toy_results(trials=toy_trials()[:2]), []
    plot = Plot("bad", "", lambda width: seen.append(len(read_results(OUT).trials)) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        replace(results, presentation=replace(results.presentation, plots=[plot])).write()
    assert seen == [2] and "The tables are in" in caplog.text
    assert on_disk() == TABLES | {"tables/scores.tex"} == {"manifest.json", *read_results(OUT).manifest["files"]}


def test_a_table_that_fails_leaves_the_earlier_results_whole():
    toy_results(report=False).write()
    before = (OUT / "trials.csv").read_bytes()
    with pytest.raises(ZeroDivisionError):
        toy_results(trials=toy_trials()[:2]).write({"t1": lambda: 1 / 0})
    assert (on_disk(), (OUT / "trials.csv").read_bytes()) == (TABLES, before)


def test_a_table_that_changed_after_the_manifest_is_warned_of(caplog):
    toy_results(report=False).write()
    read_results(OUT)
    assert not caplog.text
    (OUT / "scores.csv").write_text((OUT / "scores.csv").read_text() + "total,132,,,,\n")
    assert len(read_results(OUT).tables["scores"]) == 5
    assert "scores.csv was edited" in caplog.text


def test_tables_come_back_exactly_from_a_moved_folder():
    written = toy_results(report=False)
    written.write()
    assert "\n'=1+1," in (OUT / "trials.csv").read_text()
    loaded = read_results(OUT.rename("moved"))
    assert list(loaded.tables) == ["trials", "scores"] and loaded.cautions == ["Few dilemmas."]
    for name, table in written.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, check_exact=True)


@given(st.lists(st.text("'=+-@\t\r\n\",; 07aé\0") | st.sampled_from(["NA", "nan", "true"]), min_size=1, max_size=4))
def test_any_reply_comes_back_as_it_was(replies):
    toy_results(trials=toy_trials()[: len(replies)].assign(reply=replies), report=False).write()
    assert read_results(OUT).trials["reply"].tolist() == replies


def test_missing_values_of_every_kind_are_empty_cells():
    trials = toy_trials()[:2].assign(count=pd.array([3, None], "Int64"), right=pd.array([None, False], "boolean"))
    toy_results(trials=trials, report=False).write()
    loaded = read_results(OUT).trials
    assert (loaded["count"][0], loaded["right"][1]) == (3, False)
    assert loaded[["count", "right"]].isna().to_numpy().tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: edit_manifest(format_version=3, tables=None), "format 3.*Upgrade steer"),
        (lambda: edit_manifest(tables={"../secret": {}}), "outside the folder"),
        (lambda: edit_manifest(tables={}), "manifest.json: lacks 'trials'"),
        (lambda: (OUT / "manifest.json").unlink(), "no manifest.json here"),
        (lambda: (OUT / "manifest.json").write_text("{"), "manifest.json: damaged"),
        (lambda: (OUT / "scores.csv").unlink(), "scores.csv: cannot be read"),
        (lambda: (OUT / "scores.csv").write_text("name;n\n"), "scores.csv, row 1: not the columns"),
        (
            lambda: (OUT / "scores.csv").write_text((OUT / "scores.csv").read_text().replace("-0.25", "-0,25")),
            "scores.csv, row 2: the cells do not fit",
        ),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_refused_clearly(damage, message):
    toy_results(report=False).write()
    damage()
    with pytest.raises(InputError, match=message):
        read_results(OUT)
