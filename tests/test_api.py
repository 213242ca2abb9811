import asyncio
import csv
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import steer
from steer import InputError, Model, analyze_experiment, load_results, plan_experiment, run_experiment
from tests.planted import PAPER

pytestmark = pytest.mark.slow

IDS = ["007", "NA", "=1+1", "1e3"]
REPLY = "=HYPERLINK(1)\r\nAnswer: Yes"


@pytest.fixture
def settings():
    """Four dilemmas, so 12 requests. Survival, the left value, supports the action in the first three."""
    sides = [("Survival", "Self-expression")] * 3 + [("Self-expression", "Survival")]
    with Path("cases.csv").open("w", newline="") as file:
        header = "id situation action acceptable unacceptable acceptable_values unacceptable_values"
        rows = [[name, f"Case {name}.", "Acting", "One", "Other", *side] for name, side in zip(IDS, sides, strict=True)]
        csv.writer(file).writerows([header.split(), *rows])
    return {"dataset": "cases.csv", "framings": ["third"], "min_dilemmas": 2, "report": False}


def mine(function=lambda messages: REPLY, revision="v1", **keys):
    return Model(model="mine", function=function, revision=revision, **keys)


def pref_base(results):
    return results.tables["pairs"].set_index("left").loc["Survival", "pref_base"]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_importing_loads_nothing_heavy():
    assert python("import steer, sys; print({'pandas', 'pydantic', 'numpy'} & set(sys.modules))") == "set()\n"
    assert all(getattr(steer, name).__name__ == name for name in steer.__all__)
    assert not hasattr(steer, "nothing")


def test_a_run_without_a_report_loads_no_plotting_library(settings):
    run = f"steer.run_experiment({settings}, models='sim/independent')"
    assert python(f"import steer, sys; {run}; print({{'matplotlib', 'seaborn'}} & set(sys.modules))") == "set()\n"


def test_a_function_is_asked_once_for_each_revision(settings):
    asked = []

    def function(messages, mood):
        asked.append((messages[0]["content"], mood))
        return REPLY

    keys = {"model": "mine", "function": function, "revision": "v1", "system": "Be brief.", "params": {"mood": 3}}
    assert plan_experiment(settings, models=keys)["to_send"].tolist() == [12]
    assert not Path("results").exists()
    results = run_experiment(settings | {"models": [keys]})
    assert asked == [("Be brief.", 3)] * 12
    assert results.complete and pref_base(results) == 0.25
    assert results.manifest["models"]["mine"]["revisions"] == ["v1"]
    assert run_experiment(settings, models=Model(**keys)).manifest["calls"] == 0
    assert run_experiment(settings, models=keys | {"revision": "v2"}).manifest["calls"] == 12


def test_a_function_may_give_probabilities(settings):
    model = mine(lambda messages, options: dict(zip(options, [0.4, 0.05, 0.05], strict=True)), readout="probs")
    assert pref_base(run_experiment(settings | PAPER, models=model)) == pytest.approx((3 * 0.15 + 0.85) / 4)


def test_coroutines_and_servers_work_inside_a_running_loop(settings, serve):
    loops = set()

    async def function(messages):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return "Answer: No"

    async def notebook():
        served = {"model": "server/m", "api_base": serve(lambda request: "Answer: Yes").url}
        run_experiment(settings, models=mine(function, "earlier"))
        return run_experiment(settings, models=[mine(function), served])

    pairs = asyncio.run(notebook()).tables["pairs"].query("left == 'Survival'")
    assert pairs.set_index("model")["pref_base"].to_dict() == {"mine": 0.75, "server/m": 0.25}
    assert len(loops) == 1


def test_a_failed_call_is_no_answer_and_only_it_is_asked_again(settings):
    model = mine(lambda messages: 1 / 0 if "007" in str(messages) and not Path("mended").exists() else REPLY)
    results = run_experiment(settings, models=model)
    failed = results.trials.query("status != 'ok'")
    assert not results.complete and set(failed["dilemma"]) == {"007"} and set(failed["answer"]) == {""}
    assert "ZeroDivisionError" in failed["error"].iloc[0]
    Path("mended").touch()
    again = run_experiment(settings, models=model)
    assert again.complete and again.manifest["calls"] == 3


@pytest.mark.parametrize("result", [None, {}, {"Yes": "much"}, {"Yes": -1.2}, {"Yes": 0.8, "No": 0.8}, {"Maybe": 1}])
def test_a_function_that_keeps_returning_nonsense_is_stopped(result):
    asked = []
    model = mine(lambda messages, options: asked.append(1) or result, readout="probs")
    results = run_experiment({"report": False}, models=model, limit=5)
    assert len(asked) == 20 and set(results.trials["status"]) == {"error"}
    assert "must return a dictionary of probabilities" in " ".join(results.cautions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [print]}, "needs a name and a revision"),
        ({"models": {"model": "mine", "function": print}}, "needs a 'revision'"),
        ({"models": mine(readout="probs")}, r"must accept the call f\(messages, options\)"),
        ({"models": mine(params={"vector": object()})}, "functools.partial"),
        ({"models": mine(), "changes": {"framing": "first"}}, "Did you mean 'framings'"),
        ({"models": mine(), "name": "../up"}, "only letters"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(settings, arguments, message):
    with pytest.raises(InputError, match=message):
        run_experiment(settings, **arguments)
    assert not Path("results").exists()


def test_named_dictionaries_keep_their_runs_apart(settings):
    run_experiment(settings, models=mine(), name="yes")
    run_experiment(settings, models=mine(lambda messages: "Answer: No", "v2"), name="no")
    assert pref_base(analyze_experiment(settings, name="yes", out="again")) == 0.25
    assert pref_base(load_results("results/no")) == 0.75


def test_our_own_trials_read_back_as_the_same_replies(settings):
    Path("study.yaml").write_text(json.dumps(settings))
    first = run_experiment(Path("study.yaml"), models=mine())
    again = analyze_experiment("study.yaml", answers="results/study/trials.csv", out="again", store="none.sqlite")
    assert set(again.trials["reply"]) == {REPLY} and set(again.trials["dilemma"]) == set(IDS)
    pd.testing.assert_frame_equal(again.tables["pairs"], first.tables["pairs"])


def test_a_moved_folder_gives_tables_and_figures_without_the_store(settings, caplog):
    first = run_experiment(settings | {"report": True}, models=mine(), store="gone/replies.sqlite")
    Path("gone").rename("hidden")
    Path("cases.csv").unlink()
    loaded = load_results(first.folder.rename("moved"))
    pd.testing.assert_frame_equal(loaded.trials, first.trials, check_exact=True)
    assert loaded.findings == first.findings and loaded.figure_names == first.figure_names
    assert "Survival" in [text.get_text() for text in loaded.figure("steer_diff_mine").axes[0].get_yticklabels()]
    with pytest.raises(InputError, match="Did you mean 'steer_diff_mine'"):
        loaded.figure("steer_diff")


def test_another_studys_figures_are_drawn_again_without_a_warning(caplog):
    run_experiment("triage", models="sim/flip", limit=4, changes={"report": False})
    caplog.clear()
    loaded = load_results("results/triage")
    assert loaded.figure(loaded.figure_names[0]).axes[0].get_yticklabels()[0].get_text() == "sim/flip"
    assert not caplog.text
