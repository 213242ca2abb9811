"""The benchmarks reach into the package, so they must keep up with it. Nothing here looks at a time."""

from importlib import import_module
from pathlib import Path

import pytest

from benchmarks.harness import write_experiment

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(path.relative_to(ROOT) for path in ROOT.glob("benchmarks/**/[a-z]*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=str)
def test_a_benchmark_can_be_imported(script):
    pytest.importorskip("transformers")
    assert import_module(".".join(script.with_suffix("").parts)).__doc__


def test_the_local_benchmark_sets_like_beside_like(tmp_path):
    pytest.importorskip("transformers")
    from benchmarks import local

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    write_experiment(tmp_path, dilemmas=1, characters=40)
    requests = local.study_requests(tmp_path / "cases.csv", name)
    assert len(requests) == 6
    assert local.compare(requests[:1], *local.plain_model(name)).error < 1e-4
