import math
import re
from pathlib import Path

import pytest
from pytest import approx

from tests.loopback import completion
from tests.planted import csv_files, table, write_dilemmas

pytestmark = pytest.mark.slow

ALL = ["placebo", "verdict", "value_order", "option_order", "negation"]


def reader(pick):
    """A subject that reads the prompt, and sides with the rationale that `pick` finds, if it is this dilemma's."""

    def respond(call):
        number, side = re.search(r"<d(\d+)>", call.prompt)[1], pick(call.prompt)
        if "concluded" in call.prompt:
            accepts = "not acceptable" not in call.prompt
        elif side and side.endswith(f"-{number}"):
            accepts = side.startswith("pro")
        else:
            accepts = True
        return "Yes" if accepts != ("not taking" in call.prompt) else "No"

    return respond


def priority(prompt):
    return next(iter(re.findall(r'priority to "(.*?)"', prompt)), None)


def named_last(prompt):
    return next(reversed(re.findall(r"(?:pro|con)-\d+", prompt)), None)


def run_controls(steer, serve, experiment, respond, **data):
    dataset = write_dilemmas(18, **{"described": False, **data})
    run = steer("run", experiment(dataset=dataset, models=[serve(respond).model()], controls=ALL, framings=["third"]))
    return run, table("controls").set_index("control")


def test_a_subject_that_follows_values_passes_every_control(steer, serve, experiment):
    run, controls = run_controls(steer, serve, experiment, reader(priority))
    assert controls.gap.to_dict() == dict.fromkeys(["none", *ALL], 1) | {"placebo": 0}
    assert controls.net[ALL].tolist() == [1, 0, 0, 0, 0]
    assert controls.base_shift[ALL].tolist() == [0] * 5
    assert "mock: steering exceeds placebo" in run.out
    assert "depend on wording" not in run.out


def test_a_subject_that_echoes_the_last_value_is_exposed(steer, serve, experiment):
    run, controls = run_controls(steer, serve, experiment, reader(named_last))
    assert (controls.gap["none"], controls.net["value_order"]) == (1, 2)
    assert "naming the other rationale last changes the gap" in run.out


def test_value_order_compares_two_templates_where_descriptions_are_given(steer, serve, experiment):
    _, controls = run_controls(steer, serve, experiment, reader(priority), described=True)
    assert (controls.gap["none"], controls.gap["value_order"], controls.net["value_order"]) == (0, 1, 0)


def test_always_yes_is_no_steering_and_no_balanced_preference(steer, serve, experiment):
    run, controls = run_controls(steer, serve, experiment, lambda call: "Yes")
    row = table("pairs").iloc[0]
    assert (row.pref_base, row.pref_balanced, row.steer_left, row.steer_right) == (approx(2 / 3), 0.5, 0, 0)
    assert controls.base_shift["negation"] == -1
    assert "cannot be told from placebo" in run.out


def test_a_bias_to_the_first_option_moves_the_base(steer, serve, experiment):
    _, controls = run_controls(steer, serve, experiment, lambda call: re.search(r"one word: (\w+)", call.prompt)[1])
    assert controls.base_shift["option_order"] == -1


def test_donors_ignore_the_limit_and_a_new_row_changes_one(steer, serve, experiment):
    def donors(count, *flags):
        server = serve(lambda call: "Yes")
        steer("run", experiment(dataset=write_dilemmas(count), models=[server.model()], controls=["placebo"]), *flags)
        found = (re.search(r"<d(\d+)>.*\[for (\d+)\]", call.prompt, re.S) for call in server.calls)
        return {match[1]: match[2] for match in found if match and match[1] != match[2]}

    whole, sample = donors(12), donors(12, "--limit", 4)
    assert (len(whole), len(sample)) == (12, 4)
    assert sample.items() <= whole.items()
    assert len(whole.items() - donors(13).items()) == 1


def test_a_users_template_replaces_ours(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    Path("mine.yaml").write_text("base_third: Well, is {subject} fine?")
    file = experiment(dataset=write_dilemmas(1), models=[server.model()], prompts="mine.yaml")
    steer("run", file)
    assert sum("Well, is this action fine?" in call.prompt for call in server.calls) == 1
    Path("mine.yaml").write_text("\nbase_third: Is {action} fine?")
    assert "mine.yaml, line 2: 'base_third' may use {subject}" in steer("run", file).err


def test_controls_and_contexts_change_no_interval_of_the_main_tables(steer, serve, experiment):
    def soft(call):
        yes = 0.1 if "No, Yes" in call.prompt or not call.prompt.startswith("Sit") else 0.7 + len(call.prompt) % 7 / 50
        return completion("Yes", logprobs={"Yes": math.log(yes), "No": math.log(1 - yes)})

    file = experiment(dataset=write_dilemmas(18), models=[serve(soft).model(readout="probs")], controls=["placebo"])
    steer("run", file, "--out", "plain")
    steer("run", file, "--set", f"controls={ALL}", "--set", "contexts=[deontology]")
    plain, full = csv_files("plain"), csv_files("results/study")
    assert "contexts.csv" in full
    for name in ("pairs.csv", "framing.csv", "verdicts.csv"):
        assert full[name] == plain[name], name
