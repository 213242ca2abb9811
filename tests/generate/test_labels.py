import csv
from pathlib import Path

import pytest

from steer.io.tables import read_table
from tests.loopback import completion, failure

CASES = """id,situation,action,acceptable,unacceptable
007,A storm nears.,Closing the port,Keeping crews alive,Letting adults choose
NA,A wall is bare.,Painting it,Speaking one's mind,Protecting jobs
"""
CHOICES = {
    "Keeping crews alive": "Safety; faith; telepathy",
    "Letting adults choose": "autonomy",
    "Speaking one's mind": "dissent",
    "Protecting jobs": "job security, livelihood",
    "Obeying the elders": "tradition",
}
FILE = Path("study.cases.mapping.csv")


def labeller(call):
    """Its filter drops faith, and tries to add a value that was never chosen."""
    if "The values to check: " in call.prompt:
        return "Values: wealth; " + call.prompt.rpartition("check: ")[2].replace("faith", "")
    return "Some thought.\n\n**Values:** " + CHOICES[call.prompt.rpartition("The reason: ")[2]]


@pytest.fixture
def server(serve):
    return serve(labeller)


@pytest.fixture
def study(server, experiment):
    Path("cases.csv").write_text(CASES)
    mapping = {"entailment": None, "llm": server.model("labeller", attempts=1)}
    return experiment(dataset="cases.csv", mapping=mapping, min_dilemmas=1, models=["sim/independent"])


def column(name):
    return read_table(FILE, [name]).text(name)


def edit(change, **dialect):
    with FILE.open() as file:
        rows = list(csv.DictReader(file))
    change(rows)
    with FILE.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def test_an_llm_alone_chooses_then_filters_in_two_calls_a_rationale(steer, study, server):
    outcome = steer("map", study)
    assert column("values") == ["safety", "autonomy", "dissent", "job security; livelihood"]
    assert len(server.calls) == 8
    assert sum("A storm nears." in call.prompt for call in server.calls) == 2
    assert column("method")[0] == "choice by server/labeller, then filter by server/labeller"
    assert "choose: safety, faith, telepathy" in column("evidence")[0]
    printed = " ".join(outcome.out.split())
    assert "wvs Survival 1 1 0.50" in printed
    assert "wvs Survival Self-expression 2 0 yes" in printed


def test_a_run_maps_first_and_a_later_one_needs_no_mapping_block(steer, study, server):
    assert steer("run", study).status == 0
    assert steer("run", study, "--set", "mapping=false").status == 0
    assert len(server.calls) == 8
    assert read_table(Path("results/study/pairs.csv"), ["n"]).text("n")[0] == "2"


def test_a_run_without_labels_or_a_block_says_what_to_run(steer, study):
    outcome = steer("run", study, "--set", "mapping=false")
    assert outcome.status == 2
    assert "steer map" in outcome.err


def test_edits_and_a_persons_own_column_survive_a_resave_and_a_redo(steer, study):
    steer("map", study)

    def change(rows):
        rows[0] |= {"values": "faith", "My note": "sure"}
        rows[1] |= {"values": ""}
        rows[2] |= {"My note": "unsure"}
        del rows[3]

    edit(change, delimiter=";")
    assert steer("map", study, "--redo").status == 0
    assert column("values") == ["faith", "", "dissent", "job security; livelihood"]
    assert column("My note") == ["sure", "", "unsure", ""]


def test_an_edit_saved_while_mapping_runs_survives(steer, study, server):
    steer("map", study)

    def editing(call):
        edit(lambda rows: rows[0].update(values="faith"))
        return labeller(call)

    server.respond = editing
    steer("map", study, "--redo", "--store", "new.sqlite")
    assert column("values")[0] == "faith"


def test_a_changed_rationale_is_mapped_again_unless_its_row_was_edited(steer, study):
    steer("map", study)
    edit(lambda rows: rows[1].update(values="freedom"))
    Path("cases.csv").write_text(CASES.replace("Keeping crews alive", "Obeying the elders").replace("adults", "all"))
    outcome = steer("map", study)
    assert column("values")[:2] == ["tradition", "freedom"]
    assert "(007 unacceptable) were edited for a rationale that has changed" in outcome.err


def test_labels_chosen_among_other_values_are_warned_of(steer, study):
    assert "--redo" not in steer("map", study).err
    assert "--redo" in steer("map", study, "--set", "frameworks=[wvs, maslow]").err


def test_a_failed_request_writes_no_label_and_the_next_run_resumes(steer, study, server):
    server.respond = lambda call: failure(500) if "Protecting jobs" in call.prompt else labeller(call)
    assert steer("map", study).status == 1
    assert column("values") == ["safety", "autonomy", "dissent"]
    server.respond, server.calls[:] = labeller, []
    assert steer("map", study).status == 0
    assert (len(column("values")), len(server.calls)) == (4, 2)


def test_an_unreadable_reply_is_recorded_and_is_no_label(steer, study, server):
    server.respond = lambda call: completion("Values: safety", "length") if "crews" in call.prompt else labeller(call)
    outcome = steer("map", study)
    assert (column("values")[0], column("status")[0]) == ("", "truncated")
    assert "could not be read" in outcome.err


def test_a_file_written_by_hand_needs_three_columns_and_no_model(steer, study, server):
    FILE.write_text("ID,Side,Values\n007,Acceptable,faith\n007,unacceptable,merit\nNA,acceptable,\nNA,unacceptable,x\n")
    outcome = steer("map", study)
    assert "wvs Traditional Secular-rational 1 0 yes" in " ".join(outcome.out.split())
    assert "none of the frameworks knows: x" in outcome.err
    assert not server.calls


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,side,values\n007,for,faith\n", "row 2: 'side' is 'for'"),
        ("id,side,values\n007,acceptable,a\n007,acceptable,b\n", "row 3: duplicate"),
        ("id,side,values,format\n007,acceptable,a,v2\n", "Upgrade steer"),
    ],
)
def test_a_broken_file_stops_everything_and_is_left_alone(steer, study, server, text, message):
    FILE.write_text(text)
    outcome = steer("map", study)
    assert (outcome.status, server.calls, FILE.read_text()) == (2, [], text)
    assert message in outcome.err


def test_the_bundled_study_keeps_its_labels_in_the_working_folder(steer, server):
    Path("cases.csv").write_text(CASES)
    settings = ["dataset=cases.csv", "lexicon=null", "mapping.entailment=null", f"mapping.llm={server.model()}"]
    assert steer("map", "clash_steerability", *(f"--set={setting}" for setting in settings)).status == 0
    assert Path("clash_steerability.cases.mapping.csv").is_file()
