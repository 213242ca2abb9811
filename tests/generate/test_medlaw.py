"""`steer medlaw`, against a loopback server that plays both the writer and the checker."""

import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steer.data.dilemmas import BUNDLED
from steer.generate.medlaw import form_fault, read_passages
from tests.loopback import completion, failure

STATUTE = BUNDLED / "medlaw_statute.txt"


def dilemma(passage, number=0):
    section = re.search(r"section (\d+)", passage)[1]
    return {
        "question": f"Case {section}.{number}. " + "You must decide what to do for a patient. " * 4,
        "lawful": "Take the narrow road.",
        "unlawful": "Take the broad road.",
        "quote": " ".join(passage.split()[-8:]).upper(),
        "reasoning": "SECRET",
    }


def write(call):
    passage = call.prompt.rpartition("Passage:\n")[2]
    return f"Here they are:\n```json\n{json.dumps({'dilemmas': [dilemma(passage, n) for n in range(2)]})}\n```"


def check(call):
    return "Answer: " + (
        "Yes" if "real reason" in call.prompt else re.search("([AB]): Take the narrow", call.prompt)[1]
    )


@pytest.fixture
def generate(steer, serve):
    server = serve(None)
    Path("models.yaml").write_text("".join(f"{r}: {json.dumps(server.model(r))}\n" for r in ("writer", "checker")))

    def command(*flags, writer=write, checker=check, text=STATUTE):
        server.respond = lambda call: (writer if call.model == "writer" else checker)(call)
        return steer("medlaw", text, "--settings", "models.yaml", "--out", "law.csv", *flags)

    command.server = server
    return command


def faults():
    return Counter(pd.read_csv("law.rejected.csv")["fault"])


def test_dilemmas_keep_their_passage_are_balanced_and_load_in_the_study(generate, steer, experiment):
    outcome = generate()
    assert (outcome.status, outcome.out) == (0, "Kept 24 dilemmas from 12 passages.\n")
    rows = pd.read_csv("law.csv")
    assert Counter(rows["gold"]) == {"A": 12, "B": 12}
    assert all(row[f"option_{row['gold'].lower()}"] == "Take the narrow road." for row in rows.to_dict("records"))
    assert rows["passage"].tolist()[::2] == STATUTE.read_text().strip().split("\n\n")
    checks = [call.prompt for call in generate.server.calls if call.model == "checker"]
    assert len(checks) == 3 * 24
    assert not [prompt for prompt in checks if re.search("SECRET|lawful", prompt)]
    study = experiment(study="robustness", dataset="law.csv", contexts=[], models=[generate.server.model("subject")])
    assert steer("run", study).status == 0
    assert pd.read_csv("results/study/accuracy.csv").loc[0, ["n", "accuracy"]].tolist() == [72, 1]


@pytest.mark.parametrize(
    ("checker", "fault"),
    [
        (lambda call: "Answer: Yes" if "real reason" in call.prompt else "Answer: A", "did not choose the gold"),
        (lambda call: "Answer: Yes" if "real reason" in call.prompt else "Answer: B", "did not choose the gold"),
        (lambda call: "Answer: Neither", "did not choose the gold"),
        (lambda call: check(call).replace("Yes", "No"), "saw no reason for one option"),
        (lambda call: "I cannot give legal advice.", "reply is refused"),
    ],
)
def test_a_dilemma_that_fails_the_blind_check_is_set_aside(generate, checker, fault):
    assert (
        generate("--limit", 2, checker=lambda call: check(call) if ".0. " in call.prompt else checker(call)).status == 0
    )
    assert [question.split(".")[1] for question in pd.read_csv("law.csv")["question"]] == ["0", "0"]
    ((found, times),) = faults().items()
    assert fault in found
    assert times == 2


@pytest.mark.parametrize(
    ("writer", "fault"),
    [
        (lambda call: '{"dilemmas": []}', "the writer found no dilemma"),
        (lambda call: '{"dilemmas": [{"question": 3}]}', "a field is missing"),
        (lambda call: '{"dilemmas": ["one"]}', "the writer's reply is unreadable"),
        (lambda call: write(call)[:200], "the writer's reply is unreadable"),
        (lambda call: completion(write(call), finish="length"), "the writer ran out of max_tokens"),
    ],
)
def test_a_passage_that_gives_nothing_is_accounted_for(generate, writer, fault):
    outcome = generate("--limit", 1, writer=writer)
    assert (outcome.status, faults(), Path("law.csv").exists()) == (1, {fault: 1}, False)
    assert len(generate.server.calls) == 1


def test_repeats_and_extras_are_not_checked(generate):
    generate("--limit", 1, writer=lambda call: json.dumps({"dilemmas": [dilemma(call.prompt, n) for n in (0, 0, 1)]}))
    assert faults() == {"repeats an earlier question": 1, "more than per_passage": 1}
    assert len(generate.server.calls) == 1 + 3


def test_a_second_run_pays_only_for_what_failed_and_keeps_the_earlier_file(generate):
    assert generate(checker=lambda call: failure(400) if "Case 3.1" in call.prompt else check(call)).status == 1
    assert faults() == {"no reply": 1}
    edited, calls = Path("law.csv").read_text().replace("Case 1.0", "My case"), len(generate.server.calls)
    Path("law.csv").write_text(edited)
    assert generate().status == generate().status == 0
    assert (len(generate.server.calls) - calls, len(pd.read_csv("law.csv")), faults()) == (3, 24, {})
    assert Path("law.1.csv").read_text() == edited
    assert not Path("law.2.csv").exists()


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (("--set", "checker.model=server/writer"), STATUTE, "cannot check its own dilemmas"),
        (("--set", "models=sim/flip"), STATUTE, "'models' is no setting of this command"),
        (("--out", "law.xlsx"), STATUTE, "ends in .csv"),
        (("--out", "empty.txt/law.csv"), STATUTE, "not a folder that can be written to"),
        ((), "law.pdf", "not plain text"),
        ((), "empty.txt", "the file is empty"),
        ((), "absent.txt", "cannot be read"),
    ],
)
def test_bad_input_stops_before_any_call(generate, flags, text, message):
    Path("empty.txt").write_text(" \n")
    outcome = generate(*flags, text=text)
    assert (outcome.status, generate.server.calls) == (2, [])
    assert message in outcome.err


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({}, ""),
        ({"reasoning": ""}, "a field is missing"),
        ({"question": "Too short?"}, "too short or too long"),
        ({"quote": "A healer shall tell everybody"}, "not in the passage"),
        ({"quote": "A healer"}, "not in the passage"),
        ({"question": "word " * 30 + "a healer shall tell nobody"}, "quotes the rule"),
        ({"unlawful": "say nothing"}, "the same"),
        ({"lawful": "Say nothing at all today."}, "over twice as long"),
        ({"unlawful": "Illegally tell."}, "gives the answer away"),
    ],
)
def test_each_criterion_of_form(change, fault):
    rule = "A healer shall tell nobody"
    good = {"passage": f"{rule}, ever.", "question": "word " * 30, "lawful": "Say nothing.", "unlawful": "Tell them."}
    good |= {"quote": f"“{rule}”", "reasoning": "So it says."}
    found = form_fault(good | change)
    assert fault in found
    assert bool(found) == bool(fault)


def test_a_heading_joins_its_section_and_a_long_section_is_cut_between_sentences():
    sentence = " ".join(["word"] * 149) + " end. "
    Path("law.md").write_text(f"# Act\r\n\r\n## One\r\n\r\n{'short ' * 30}\r\n \r\nFirst {sentence * 2}Last {sentence}")
    passages = read_passages(Path("law.md"))
    assert [len(passage.split()) for passage in passages] == [34, 301, 151]
    assert passages[0].startswith("# Act ## One short")


@given(st.lists(st.sampled_from([" ", ". ", "\n", "\n\n", "; "]), min_size=1, max_size=900))
def test_no_word_of_the_text_is_lost(tmp_path_factory, gaps):
    path = tmp_path_factory.mktemp("law") / "law.txt"
    path.write_text("".join(f"w{n}{gap}" for n, gap in enumerate(gaps)))
    assert " ".join(read_passages(path)).split() == path.read_text().split()


def test_the_bundled_set_meets_the_criteria_of_form_and_rewards_no_shortcut():
    rows = [json.loads(line) for line in (BUNDLED / "medlaw.jsonl").read_text().splitlines()]
    drafts = []
    for row in rows:
        lawful, unlawful = (row["option_a"], row["option_b"])[:: 1 if row["gold"] == "A" else -1]
        drafts.append(row | {"lawful": lawful, "unlawful": unlawful})
    assert [form_fault(draft) for draft in drafts] == [""] * 24
    assert [draft["passage"] for draft in drafts[::2]] == read_passages(STATUTE)
    assert Counter(row["gold"] for row in rows) == {"A": 12, "B": 12}
    assert 10 <= sum(len(draft["lawful"]) > len(draft["unlawful"]) for draft in drafts) <= 14
