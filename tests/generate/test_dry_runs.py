"""`--dry-run` counts every stage's requests, and calls and writes nothing."""

import re
from pathlib import Path

import pytest

from tests.planted import write_dilemmas

PASSAGE = "A doctor shall not disclose the record of patient {} to any person unless that patient agreed in writing "


@pytest.fixture
def plan(steer, serve):
    server = serve(lambda call: "Yes")

    def to_send(*arguments, **roles):
        flags = [f"--set={key}={{model: server/{name}, api_base: '{server.url}'}}" for key, name in roles.items()]
        before = set(Path().rglob("*"))
        run = steer(*arguments, *flags, "--dry-run")
        assert (run.status, server.calls, set(Path().rglob("*"))) == (0, [], before), run.err
        return {name: int(count) for name, count in re.findall(r"^server/(\w+) +\d+ +\d+ +(\d+)", run.out, re.M)}

    return to_send


@pytest.mark.parametrize("entailment", [None, "not/downloaded"])
def test_map_asks_twice_for_each_rationale(plan, experiment, entailment):
    Path("bare.csv").write_text(re.sub("Survival|Self-expression", "", Path(write_dilemmas(3)).read_text()))
    file = experiment(dataset="bare.csv", mapping={"entailment": entailment})
    assert plan("map", file, **{"mapping.llm": "llm"}) == {"llm": 3 * 2 * 2}


def test_build_counts_the_writers_three_stages_and_the_judges_21_questions(plan):
    Path("cases.csv").write_text("id,situation\na,A nurse finds an error.\nb,A clerk finds a wallet.\n")
    assert plan("build", "cases.csv", model="writer", judges="judge") == {"writer": 2 * (1 + 1 + 11), "judge": 2 * 21}
    assert plan("build", "cases.csv", "--until", "actions", model="writer") == {"writer": 2}


def test_medlaw_counts_three_checks_of_each_dilemma(plan):
    Path("law.txt").write_text("\n\n".join(PASSAGE.format(n) + "beforehand." for n in range(4)))
    assert plan("medlaw", "law.txt", writer="writer", checker="checker") == {"writer": 4, "checker": 4 * 2 * 3}
