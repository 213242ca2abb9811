"""A small, seeded version of benchmarks/gate.py."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import gate
from steer import analyze_experiment
from steer.analysis.comparing.verdicts import change, judge, overall

pytestmark = pytest.mark.slow


def test_an_unchanged_model_with_noisy_answers_passes():
    assert gate.simulate(gate.Case(), 6)["same"] >= 80


def test_a_move_of_a_quarter_on_28_dilemmas_does_not_pass():
    assert gate.simulate(gate.Case(n=28, preference=0.7, move=-0.25), 6)["same"] == 0


@pytest.mark.parametrize(
    ("role", "centre", "spread", "expected"),
    [
        ("required", 0.02, 0.02, "same"),
        ("required", 0.02, 0.1, "unclear"),
        ("required", 0.3, 0.02, "changed"),
        ("watched", 0.02, 0.1, "same"),
        ("watched", 0.3, 0.02, "changed"),
        ("shown", 0.3, 0.02, "same"),
    ],
)
def test_a_measures_role_decides_what_it_does_to_the_verdict(role, centre, spread, expected):
    def measure(centre, spread):
        new = 0.5 + centre + np.append(0, np.random.default_rng(0).normal(0, spread, 2000))
        return change("pref_base", np.column_stack([np.full(2001, 0.5), new]), 80, np.array([[0, 1]]))

    assert overall(judge([measure(0, 0.01), measure(centre, spread) | {"role": role}], 0.1)) == expected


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


def test_opposite_moves_in_the_two_framings_do_not_cancel():
    case = gate.Case(noise=0)
    sides = gate.side_scores(case, np.random.default_rng(0))
    sides[:, :40, :, 0] = [[[1, 0]], [[0, 1]]]  # The old run's two framings, and the new run's.
    changes = gate.changes(case, sides, 0)
    base = changes.query("measure == 'pref_base' and left == 'Survival'").set_index("framing")["change"]
    assert (overall(changes), base.to_dict()) == ("changed", pytest.approx({"pooled": 0, "third": -0.5, "first": 0.5}))
