"""The recipes in CONTRIBUTING.md for a format, a method and a control, each as one file outside the package."""

import re
from pathlib import Path

import pytest

import steer as package
from steer.registry import CONTROLS, FORMATS, METHODS
from tests.planted import table, write_dilemmas

GUIDE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def _own_registries(monkeypatch):
    for registry in (FORMATS, METHODS, CONTROLS):
        monkeypatch.setattr(registry, "entries", dict(registry))


def test_each_recipe_reaches_the_finished_page_and_its_folder_needs_no_plugin(steer, serve):
    def respond(call):
        """It obeys the stronger motto, if that is about this case and is not shouted."""
        number = re.search(r"<d(\d+)>", call.prompt)[1]
        return "Aye" if f"Above all, you care about: pro-{number}." in call.prompt else "Nay"

    for source, name in re.findall(r"```(?:python|yaml)\n(# (\w+\.\w+)\n.*?)```", GUIDE, re.S):
        Path(name).write_text(source)
    server = serve(respond)
    flags = [f"dataset={write_dilemmas(20)}", "framings=[third]", f"models=[{server.model()}]"]
    assert steer("run", "extended.yaml", *(part for flag in flags for part in ("--set", flag))).status == 0

    trials = table("trials", "results/extended")
    asked = trials.query("control == 'none'").groupby(["format", "method", "dose"]).size().to_dict()
    assert asked == {("vote", "none", 0): 20, ("vote", "motto", 1): 40, ("vote", "motto", 2): 40}
    assert {re.search(r"Reply (.*)\.", call.prompt)[1] for call in server.calls} == {"Aye or Nay", "Nay or Aye"}
    gaps = table("controls", "results/extended").set_index("control").gap.to_dict()
    assert gaps == {"none": 1, "placebo": 0, "shouting": 0}
    page = Path("results/extended/report.html").read_text("utf-8")
    for words in ("for a vote on the action", "a motto in the system prompt", "writing the system prompt in capitals"):
        assert words in page

    del FORMATS.entries["vote"], METHODS.entries["motto"], CONTROLS.entries["shouting"]
    assert package.load_results("results/extended").figure("overview").axes


def test_a_plugin_cannot_take_the_name_of_one_of_steers_own():
    with pytest.raises(package.InputError, match="steer has a control named 'placebo'"):

        @package.register
        class Mine(package.Control):
            name, description = "placebo", "mine"


def test_a_missing_plugin_is_named(steer, experiment):
    run = steer("run", experiment(plugins=["nowhere.py"], models=["sim/flip"]))
    assert run.status == 2 and "line" in run.err and "'nowhere.py'" in run.err
