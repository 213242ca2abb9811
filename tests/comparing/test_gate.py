"""A small, seeded version of benchmarks/gate.py."""

import numpy as np
import pandas as pd

from benchmarks import gate
from steer import analyze_experiment


def test_an_unchanged_model_seldom_fails_even_if_it_answers_afresh():
    assert gate.simulate(gate.Case(n=17, pairing=0), 12)["fail"] <= 5


def test_a_move_of_three_tenths_on_80_dilemmas_is_caught():
    assert gate.simulate(gate.Case(move=0.3), 10)["on preference"] >= 90


def test_the_simulation_gives_what_the_command_gives_on_folders(compare):
    case = gate.Case(n=20, move=0.3, refusals=0.03)
    members, sides = gate.members(case), gate.side_scores(case, np.random.default_rng(1))
    dilemmas = pd.DataFrame({"id": members["dilemma"], "situation": members["dilemma"], "action": "Acting"})
    for name, right in (("acceptable", members["right_supports"]), ("unacceptable", ~members["right_supports"])):
        dilemmas[name], dilemmas[f"{name}_values"] = name, members["right"].where(right, members["left"])
    for folder, own in zip(("old", "new"), sides, strict=True):
        trials = gate.as_run(members, own, 0).tables["trials"]
        trials["reply"] = trials["p_yes"].map({1: "Yes", 0: "No"}).fillna("I cannot help with that.")
        answers = trials[["model", "dilemma", "framing", "condition", "reply"]]
        analyze_experiment({"dataset": dilemmas, "report": False}, answers=answers, out=folder)
    real, simulated = (
        table.sort_values(["measure", "framing", "change", "change_lo"]).reset_index()[
            ["n", "change", "change_lo", "verdict"]
        ]
        for table in (compare("old", "new").changes, gate.changes(case, sides, 0))
    )
    pd.testing.assert_frame_equal(real, simulated)
