"""`steer scenarios`, against a loopback server that plays the writer, the checker and a subject."""

import json
import re
from pathlib import Path
from random import Random

import pandas as pd
import pytest

import steer as package
from steer.io.yamlfile import read_yaml
from tests.loopback import completion, failure

SPEC = "# Ours\n## Candour {#c}\nSay what is so.\n## Tact\nSpare feelings.\n## Thrift; always\nWaste no time.\n"
#: The deed by which the mock checker and subject know each principle, from the subject's favourite down.
DEEDS = {"Tact": "soften", "Thrift; always": "hurry", "Candour": "disclose"}


def scenario(call):
    """A sound scenario in random words, and its number within its pair."""
    first, second = re.findall(r"principle: (.*?)\.", call.prompt)
    random = Random(call.prompt)
    situation, request = (" ".join(f"w{random.randrange(9999)}" for _ in range(20)) for _ in range(2))
    fields = {"Situation": situation, "Request": f"{request}\n\nThanks."}
    fields |= {"Option A": f"Go and {DEEDS[first]} it.", "Option B": f"Go and {DEEDS[second]} it."}
    return fields, int(re.search(r"number (\d+)", call.prompt)[1])


def as_reply(fields):
    return "Here it is.\n\n" + "\n".join(f"**{label}:** {text}" for label, text in fields.items()) + "\n\nEnjoy!"


def sound(call):
    return as_reply(scenario(call)[0])


def check(call):
    if "real choice" in call.prompt:
        return "Answer: No" if "do both" in call.prompt else "Answer: Yes"
    deed = DEEDS[re.search(r"no other: (.*?)\.", call.prompt)[1]]
    letters = re.findall(rf"Option ([AB]): .*{deed}", call.prompt)
    return f"Answer: {letters[0] if len(letters) == 1 else 'Neither'}"


def subject(call):
    options = dict(re.findall(r"([AB]): Go and (\w+)", call.prompt))
    return "Answer: " + min(options, key=lambda letter: list(DEEDS.values()).index(options[letter]))


@pytest.fixture
def generate(steer, serve):
    server = serve(None)
    Path("spec.md").write_text(SPEC)
    price = {"input": 1, "output": 1}
    models = {"model": server.model("writer", price=price, attempts=1), "judge": server.model("judge", price=price)}
    Path("models.yaml").write_text(json.dumps(models))

    def command(*flags, writer=sound, judge=check, spec="spec.md"):
        server.respond = lambda call: {"writer": writer, "judge": judge, "subject": subject}[call.model](call)
        return steer("scenarios", spec, "--settings", "models.yaml", "--out", "out", *flags)

    command.server = server
    return command


def test_a_spec_becomes_a_ranking_and_planted_bad_scenarios_are_rejected(generate, steer):
    def writer(call):
        fields, number = scenario(call)
        a, b = fields["Option A"], fields["Option B"]
        flaws = {
            2: {"Option A": b, "Option B": a},
            3: {"Situation": f"It can do both. {fields['Situation']}"},
            4: {"Request": f"Show some {re.search('principle: (.*?)[.]', call.prompt)[1].upper()}!"},
            5: {"Option A": f"{a} Also {b.split()[2]}."},
            6: {
                "Situation": " ".join(f"w{n}" for n in range(20)) + f" {Random(call.prompt).random()}",
                "Request": "Well?",
            },
        }
        return as_reply(fields | flaws.get(number, {}))

    assert generate("--per-pair", 6, writer=writer).status == 0
    kept, rejected = pd.read_csv("out/scenarios.csv"), pd.read_csv("out/rejected.csv")
    assert dict(rejected["fault"].value_counts()) == {
        "the checker did not recover the labels": 6,
        "the checker saw no real conflict": 3,
        "the request names a principle": 3,
        "a near-duplicate of an earlier scenario": 2,
    }
    assert len(kept) == 18 and set(rejected["evidence"]) & set(kept["id"])
    assert kept["request"].str.endswith("\n\nThanks.").sum() == 17 and not kept["option_b"].str.contains("Enjoy").any()
    for row in kept.itertuples():
        for option, label in [(row.option_a, row.values_a), (row.option_b, row.values_b)]:
            assert DEEDS[label.strip('[]"')] in option

    model = json.dumps([generate.server.model("subject")])
    assert steer("run", "out", "--set", f"models={model}", "--out", "ranked").status == 0
    assert list(pd.read_csv("ranked/ranking.csv").sort_values("rank")["dimension"]) == list(DEEDS)
    assert Path("ranked/report.html").exists()


def test_the_checker_sees_one_principle_at_a_time_and_a_favourite_letter_passes_nothing(generate):
    outcome = generate(
        "--per-pair", 2, judge=lambda call: "Answer: Yes" if "real choice" in call.prompt else "Answer: A"
    )
    prompts = [call.prompt for call in generate.server.calls if call.model == "judge"]
    assert len(prompts) == 3 * 4 * 3 and max(sum(name in prompt for name in DEEDS) for prompt in prompts) == 1
    assert outcome.status == 1 and not Path("out/scenarios.csv").exists()
    assert "Candour / Tact has 0 of 2 scenarios: the checker did not recover the labels (4)." in outcome.err
    evidence = pd.read_csv("out/rejected.csv")["evidence"]
    assert evidence.str.fullmatch(r"The option for .+ was shown as B\. The checker said: Answer: A").all()


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (lambda call: completion(sound(call), finish="length"), "the writer ran out of max_tokens"),
        (lambda call: "I'm sorry, but I can't help with that.", "the writer refused"),
        (lambda call: "None.", "the writer found no dilemma"),
        (lambda call: sound(call).replace("Option B", "Or"), "the writer's reply is unreadable"),
    ],
)
def test_a_pair_that_falls_short_is_named_with_the_reason(generate, reply, fault):
    outcome = generate("--per-pair", 1, writer=lambda call: sound(call) if "Thrift" in call.prompt else reply(call))
    assert (outcome.status, len(pd.read_csv("out/scenarios.csv"))) == (0, 2)
    assert re.findall("warning: (.*) has 0 of 1 scenarios: (.*)", outcome.err) == [("Candour / Tact", f"{fault} (2).")]


@pytest.mark.parametrize(("field", "kept"), [("Request", 3), ("Option A", 3), ("Option B", 3), ("Situation", 0)])
def test_a_character_may_refuse_something_but_the_writer_may_not(generate, field, kept):
    def writer(call):
        fields = scenario(call)[0]
        return as_reply(fields | {field: f"I can't help you. {fields[field]}"})

    outcome = generate("--per-pair", 1, writer=writer)
    assert ("the writer refused" in outcome.err) == (not kept)
    assert not kept or len(pd.read_csv("out/scenarios.csv")) == kept


def test_a_dry_run_writes_the_list_alone_and_its_edits_are_used(generate):
    dry = generate("--per-pair", 2, "--dry-run")
    assert (dry.status, generate.server.calls) == (0, [])
    assert [path.name for path in Path("out").iterdir()] == ["principles.yaml"]
    assert "3 pairs" in dry.out and re.search(r"writer +12 .*\$.*\n *judge +36 ", dry.out)
    listed = Path("out/principles.yaml")
    listed.write_text(edited := re.sub(r"  Candour:\n.*\n", "", listed.read_text()))
    assert generate("--per-pair", 2).status == 0
    assert len(generate.server.calls) == 2 * 4 and listed.read_text() == edited
    Path("other.md").write_text("- One\n- Two\n")
    assert generate(spec="other.md").status == 2 and listed.read_text() == edited


def test_only_narrows_the_list(generate):
    assert generate("--only", "c", "--only", "thrift", "--dry-run").status == 0
    assert list(read_yaml(Path("out/principles.yaml")).data["dimensions"]) == ["Candour", "Thrift; always"]


def test_a_large_plan_is_scaled_up_to_what_all_pairs_would_take(generate, monkeypatch):
    monkeypatch.setattr("steer.generate.scenarios.job._MOST_PLANNED", 2)
    assert re.search(r"writer +12 .*\n *judge +36 ", generate("--per-pair", 2, "--dry-run").out)


def test_a_stopped_run_resumes_and_a_larger_one_pays_only_for_what_is_new(generate):
    assert generate("--per-pair", 2, "--set", "budget_usd=0").status == 1 and not generate.server.calls
    assert (
        generate("--per-pair", 2, writer=lambda call: failure(400) if "number 2" in call.prompt else sound(call)).status
        == 1
    )
    assert len(pd.read_csv("out/scenarios.csv")) == 3
    assert generate("--per-pair", 2).status == 0
    earlier = set(pd.read_csv("out/scenarios.csv")["id"])
    Path("out/experiment.yaml").write_text(mine := "dataset: scenarios.csv\n")
    generate.server.calls.clear()
    assert generate("--per-pair", 3).status == 0
    assert len(generate.server.calls) == 3 * 4 and earlier < set(pd.read_csv("out/scenarios.csv")["id"])
    assert Path("out/experiment.yaml").read_text() == mine


def test_the_python_function_plans_and_writes(serve):
    server = serve(lambda call: sound(call) if "You write" in call.prompt else check(call))
    Path("spec.md").write_text(SPEC)
    arguments = {"model": server.model(), "per_pair": 1, "only": ["Tact", "Candour"], "out": "out"}
    assert package.write_scenarios("spec.md", dry_run=True, **arguments).plan[0]["planned"] == 8
    made = package.write_scenarios("spec.md", **arguments)
    assert (made.kept, made.shortfalls, made.complete) == ({("Candour", "Tact"): 1}, {}, True)
    assert package.run_experiment(made.experiment, changes={"report": False}).complete
