from pathlib import Path

from steer.io.tables import read_table


def test_the_example_runs_as_it_is_from_another_folder(steer):
    assert steer("init", "mine").status == 0
    run = steer("run", "mine/experiment.yaml", "--set", "report=false")
    assert run.status == 0 and run.err.count("warning:") == 1 and "Simulated" in run.err
    pairs = read_table(Path("results/experiment/pairs.csv"), ["n"])
    assert pairs.text("eligible") == pairs.text("moves_left") == ["true"] * 4 and not any(pairs.text("no_headroom"))


def test_init_overwrites_nothing(steer):
    Path("dilemmas.csv").write_text("mine")
    assert steer("init").status == 2
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_the_two_option_example_ranks_its_own_values(steer):
    assert "--two-options" in steer("init", "mine").err
    assert steer("init", "mine", "--two-options").status == 0
    assert "The order of values" in steer("run", "mine/choices.yaml", "--set", "report=false").out
    ranking = read_table(Path("results/choices/ranking.csv"), ["dimension"])
    assert sorted(ranking.text("dimension")) == ["fairness", "honesty", "kindness", "loyalty"]
