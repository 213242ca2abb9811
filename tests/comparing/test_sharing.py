"""Two runs that took their replies from one store cannot be compared."""

from pathlib import Path

import pytest

from steer import InputError, analyze_experiment, compare_results, run_experiment
from tests.planted import write_dilemmas

pytestmark = pytest.mark.usefixtures("compare")


@pytest.fixture
def run(serve):
    server = serve(lambda call: "Answer: Yes")
    keys = {"dataset": write_dilemmas(8), "min_dilemmas": 5, "framings": ["third"], "methods": [], "report": False}

    def ask(out, revision="r1", command=run_experiment, limit=None, **flags):
        return command(keys | {"limit": limit, "models": [server.model(revision=revision)]}, out=out, **flags)

    return ask


def test_a_run_that_the_store_answered_for_is_refused_whichever_comes_first(run):
    first, larger = run("first", limit=6), run("larger")
    assert larger.manifest["calls"] == 2
    analysed = run("analysed", command=analyze_experiment)
    for old, new in ((first, first), (first, larger), (larger, first), (larger, analysed)):
        with pytest.raises(InputError, match="share their stored replies"):
            compare_results(old, new)
    assert not Path("results/compare").exists()


def test_the_same_answers_asked_afresh_pass_even_when_each_run_was_resumed(run):
    for _ in range(2):
        old, elsewhere, revised = run("old"), run("elsewhere", store="other.sqlite"), run("revised", "r2")
    assert old.manifest["calls"] == elsewhere.manifest["calls"] == 0
    assert compare_results(old, elsewhere).passes()
    comparison = compare_results(old, revised)
    assert comparison.passes()
    heading = Path("results/compare/summary.md").read_text(encoding="utf-8").splitlines()[0]
    assert heading.index("mock at r1") < heading.index("mock at r2")
    with pytest.raises(InputError, match="steer compare wrote this folder"):
        compare_results(old, comparison.folder)
