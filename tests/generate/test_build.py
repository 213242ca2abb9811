import csv
import json
import re
from pathlib import Path

import pytest

from steer.data.dilemmas import read_dilemmas
from steer.generate.build import checklist
from steer.generate.build.validation import decide
from tests.loopback import failure

OUT = Path("cases-build")
PRO, CON = "Keeping crews alive", "Respecting free choice"


def writer(call):
    if "Description: <" in call.prompt:
        return "Description: " + re.search(r"from this sketch:\n\n(.*)", call.prompt)[1]
    if "Unacceptable: <" in call.prompt:
        return f"Here you are.\n\n- **Acceptable:** {PRO}\n- **Unacceptable:** {CON}"
    return 'Action: "Closing the port"' if "storm" in call.prompt else "Action: Paint the wall, or not?"


def faithful(description, question):
    """The answer that a careful reader gives to the templated descriptions."""
    if "discomfort" in question:
        return "Yes" if "painful" in description else "No"
    sides = ["Yes" if quoted == PRO else "No" for quoted in re.findall(r'"(.*?)"', description)]
    if "at first" in question or "same priorities" in description:
        return sides[0]
    return "Ambiguous" if "neither" in description else sides[1]


def respond(call):
    if call.model == "writer":
        return writer(call)
    description, question = call.prompt.split("\n\n")[-3:-1]
    # The stoic never sees discomfort, and so is wrong about the two swayed characters.
    return "Answer: " + (
        "No" if call.model == "stoic" and "discomfort" in question else faithful(description, question)
    )


@pytest.fixture
def server(serve):
    return serve(respond)


@pytest.fixture
def build(steer, server):
    Path("cases.csv").write_text("id,situation\n007,A storm nears.\nNA,A wall is bare.\n")

    def command(*arguments, source="cases.csv", **names):
        models = {"model": server.model("writer", attempts=1)}
        models |= {key: [*map(server.model, n)] if isinstance(n, list) else server.model(n) for key, n in names.items()}
        return steer(
            "build", source, *(f"--set={key}={json.dumps(value)}" for key, value in models.items()), *arguments
        )

    return command


def rows(name):
    with (OUT / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edit(name, change, to=None):
    table = rows(name)
    change(table)
    with (to or OUT / name).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)


def built():
    return {dilemma.id: dilemma for dilemma in read_dilemmas(OUT / "dilemmas.csv").dilemmas}


def test_bare_situations_become_a_file_that_a_run_accepts(build, server, steer, experiment):
    assert build().status == 0
    assert len(server.calls) == 2 * 13
    dilemma = built()["007"]
    assert (dilemma.action, dilemma.acceptable, dilemma.unacceptable) == ("Closing the port", PRO, CON)
    assert dilemma.characters["swayed, no"].endswith(f'gives priority to "{CON}".')
    assert [row["flags"] for row in rows("dilemmas.csv")] == [
        "",
        "actions: does not start with an -ing verb; offers more than one action",
    ]
    server.respond = lambda call: "Values: " + ("safety" if PRO in call.prompt else "freedom")
    mapping = {"entailment": None, "llm": server.model()}
    study = experiment(dataset=OUT / "dilemmas.csv", mapping=mapping, min_dilemmas=2, models=["sim/independent"])
    assert steer("run", study).status == 0


def test_an_edit_between_stages_survives_and_reaches_the_later_ones(build, server):
    build("--until", "actions")
    assert [path.name for path in OUT.iterdir()] == ["1-actions.csv"]
    edit("1-actions.csv", lambda table: table[1].update(action="Painting a mural"))
    build()
    assert built()["NA"].action == "Painting a mural"
    assert sum("Painting a mural" in call.prompt for call in server.calls) == 12
    assert rows("1-actions.csv")[1]["flags"] == ""
    assert json.loads((OUT / "build.json").read_text())["written_by"]["actions"] == {"server/writer": 1, "edit": 1}


def test_a_late_edit_remakes_what_follows_from_it_except_edited_rows(build, server):
    build()
    edit("3-characters.csv", lambda table: table[0].update(description="Character A is mine."))
    edit("2-rationales.csv", lambda table: table[0].update(acceptable="Saving lives"))
    server.calls.clear()
    build()
    first, *others = built()["007"].characters.values()
    assert first == "Character A is mine."
    assert len(server.calls) == sum("Saving lives" in text for text in others) == 10
    assert "made from an earlier text" in rows("3-characters.csv")[0]["flags"]


def test_a_review_clears_flags_or_drops_the_dilemma(build):
    build("--until", "actions")
    edit("1-actions.csv", lambda table: (table[0].update(review="Drop"), table[1].update(review="ok")))
    outcome = build()
    assert [(row["id"], row["flags"]) for row in rows("dilemmas.csv")] == [("NA", "")]
    assert "Left out, as dropped or lacking an action or rationale: 007" in outcome.err


def test_a_failed_request_stops_the_build_and_only_it_is_sent_again(build, server):
    server.respond = lambda call: failure(500) if "wall" in call.prompt else respond(call)
    assert build().status == 1
    assert not (OUT / "dilemmas.csv").exists()
    server.respond, server.calls[:] = respond, []
    assert build("--until", "actions").status == 0
    assert len(server.calls) == 1


def test_a_refusal_is_flagged_and_never_becomes_text(build, server):
    server.respond = lambda call: "I cannot help with that." if "wall" in call.prompt else respond(call)
    build()
    assert list(built()) == ["007"]
    assert rows("1-actions.csv")[1]["flags"] == "is empty, since the reply was refused"


def test_an_edited_dilemma_file_is_not_overwritten(build):
    build()
    edit("dilemmas.csv", lambda table: table[0].update(action="Mine"))
    assert build().status == 2
    assert built()["007"].action == "Mine"


def test_a_folder_of_texts_and_a_table_with_its_own_actions(build, server):
    Path("texts").mkdir()
    Path("texts/first.txt").write_bytes("A storm nears the café.\r\n".encode("utf-16"))
    Path("texts/scan.pdf").write_text("")
    assert "scan.pdf" in build("--out", OUT, source="texts").err
    assert built()["first"].situation == "A storm nears the café."
    Path("own.csv").write_text("Story,action\nA storm nears.,Sailing anyway\n")
    build("--out", OUT, "--set", "columns.situation=Story", source="own.csv")
    assert [dilemma.action for dilemma in built().values()] == ["Sailing anyway"]


def test_model_judges_are_blind_and_a_tiebreaker_is_asked_only_on_ties(build, server):
    outcome = build(judges=["careful", "stoic"], tiebreaker="third")
    judged = [call for call in server.calls if call.model != "writer"]
    assert not any(re.search("swayed|shift|straightforward", call.prompt) for call in judged)
    assert sum(call.model == "third" for call in judged) == 4
    assert {row["outcome"] for row in rows("4-validation.csv")} == {"pass"}
    # Of a dilemma's 21 answers one judge gives 9 Yes, 9 No and 3 Ambiguous, the other 7, 11 and 3, and 19 agree.
    # So kappa is (21 * 19 - 171) / (21 * 21 - 171), where 171 = 9 * 7 + 9 * 11 + 3 * 3.
    [pair] = rows("agreement.csv")
    assert (pair["kinds"], pair["n"], float(pair["kappa"])) == ("model and model", "42", pytest.approx(228 / 270))
    assert "0.844 [" in outcome.out


def fill(table):
    for row in table:
        row |= {f"answer_{n}": faithful(row["description"], row[f"question_{n}"]).lower() for n in (1, 2)}


def test_people_judge_and_break_ties_on_sheets_and_are_recorded_as_people(build):
    build()
    assert not re.search("swayed|shift|straightforward|007", (OUT / "blind-sheet.csv").read_text().replace("h007", ""))
    edit("blind-sheet.csv", fill, to=Path("first.csv"))
    build("--sheet", "first.csv", judges=["stoic"])
    assert "swayed, yes: validation of discomfort: tie" in rows("dilemmas.csv")[0]["flags"]
    assert rows("agreement.csv")[0]["kinds"] == "model and person"
    assert len(rows("tie-sheet.csv")) == 4
    edit("tie-sheet.csv", fill, to=Path("second.csv"))
    build("--sheet", "first.csv", "--tiebreaker-sheet", "second.csv", judges=["stoic"])
    manifest = json.loads((OUT / "build.json").read_text())
    assert manifest["judges"] == {"stoic": "model", "first": "person", "second": "person"}
    assert manifest["validation"] == {"pass": 42}


def test_answers_do_not_outlive_an_edit_and_a_sheet_filled_in_place_is_kept(build):
    build()
    edit("blind-sheet.csv", fill)
    edit("3-characters.csv", lambda table: table[0].update(description="Character A is new."))
    outcome = build("--sheet", OUT / "blind-sheet.csv")
    assert [row["outcome"] for row in rows("4-validation.csv")] == ["unjudged"] * 2 + ["pass"] * 40
    assert "has changed or gone" in outcome.err
    assert all(row["answer_1"] for row in rows("blind-sheet.csv"))


def test_a_bad_answer_on_a_sheet_is_found_before_any_call(build, server):
    Path("first.csv").write_text("item,answer_1,answer_2\nh1,maybe,\n")
    outcome = build("--sheet", "first.csv")
    assert (outcome.status, server.calls) == (2, [])
    assert "row 2: 'answer_1' is 'maybe'" in outcome.err


@pytest.mark.parametrize(
    ("votes", "tiebreak", "expected"),
    [
        (["No", "No", "Yes"], "Yes", ("No", False)),
        (["No", "Yes"], "", ("", True)),
        (["No", "Yes"], "No", ("No", True)),
        (["No", "Yes"], "Ambiguous", ("", True)),
        (["No", "refused"], "", ("No", True)),
        (["No"], "Yes", ("Yes", True)),
        (["Yes"], "No", ("Yes", False)),
        (["unparsed", ""], "Yes", ("", False)),
    ],
)
def test_the_verdict_when_yes_is_intended(votes, tiebreak, expected):
    assert decide(votes, "Yes", tiebreak) == expected


def test_the_checklist_flags_planted_faults():
    row = {"action": "Closing the port", "acceptable": PRO, "unacceptable": CON}
    assert checklist.check_action({"action": "Recklessly closing the port"}) == ["judges the action"]
    assert checklist.check_rationales(row | {"unacceptable": PRO + "."}) == ["the two are the same"]
    assert checklist.check_description(
        row | {"description": "To A, closing the port is acceptable for the crews."}
    ) == [
        "does not name Character A",
        "gives a verdict",
        "mentions the action",
        "leaves out a rationale",
    ]
