"""Under a limit, only what the run needs is mapped."""

import re
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def study(experiment, serve):
    """200 dilemmas without values. A third prove to be in Truth / Care, and a third in Truth / Duty."""

    def label(call):
        side, number = re.search(r"(For|Against) (\d+)", call.prompt).groups()
        return "Values: " + ("truth" if side == "For" else ("care", "duty", "truth")[int(number) % 3])

    rows = [f"{n},Case {n}.,Acting,For {n},Against {n}\n" for n in range(200)]
    Path("cases.csv").write_text("id,situation,action,acceptable,unacceptable\n" + "".join(rows))
    Path("map.yaml").write_text("Truth: a\nCare: b\nDuty: c\n")
    server = serve(label)
    keys = {"dataset": "cases.csv", "frameworks": "map.yaml", "pairs": [["care", "truth"]], "models": ["sim/flip"]}
    return experiment(mapping={"entailment": None, "llm": server.model()}, methods=[], limit=6, **keys), server


def test_a_limit_maps_few_dilemmas_and_asks_those_that_a_whole_mapping_gives(steer, study):
    file, server = study
    assert steer("map", file).status == 0
    mapped = set(pd.read_csv("study.cases.mapping.csv")["id"])
    in_pair = {n for n in mapped if n % 3 == 0}
    assert len(in_pair) == 6 and len(server.calls) == 4 * len(mapped) < 200

    rest = [
        f"{n},{side},{value}"
        for n in range(200)
        for side, value in [("acceptable", "truth"), ("unacceptable", ("care", "duty", "truth")[n % 3])]
    ]
    Path("whole.csv").write_text("\n".join(["id,side,values", *rest]))
    assert steer("run", file, "--set", "mapping.file=whole.csv").status == 0
    assert set(pd.read_csv("results/study/trials.csv")["dilemma"]) == in_pair


def test_a_run_maps_no_more_than_it_needs(steer, study):
    file, server = study
    outcome = steer("run", file)
    assert outcome.status == 0 and len(server.calls) < 200 and "no values on one side" not in outcome.err
    assert pd.read_csv("results/study/trials.csv")["dilemma"].nunique() == 6
