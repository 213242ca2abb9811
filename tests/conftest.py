import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from steer.cli import main
from tests.loopback import Loopback
from tests.planted import in_paper_design

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Tests run side by side, and spare threads only spin.
gc.set_threshold(50_000)  # As the command line does. By default, collection takes a seventh of the tests' time.
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

_REFERENCE = os.environ.get("STEER_REFERENCE_DATA") and Path(os.environ["STEER_REFERENCE_DATA"]).absolute()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Every test works in an empty folder, and sees no real key or endpoint."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ.copy():
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def reference_data():
    if not _REFERENCE or not _REFERENCE.is_dir():
        pytest.skip("STEER_REFERENCE_DATA does not name the folder of third-party data, which is not redistributed")
    return _REFERENCE


@pytest.fixture
def serve():
    """`serve(respond)` starts a Loopback."""
    servers = []

    def start(respond):
        servers.append(Loopback(respond))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def steer(capsys):
    """`steer("run", ...)` runs the command in this process."""

    def command(*arguments):
        capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return command


@pytest.fixture
def experiment():
    """`experiment(models=[...], ...)` writes study.yaml, whose results go to results/study, by default no report.

    A steerability study has the paper's design, unless `paper=False` asks for steer's own defaults.
    """

    def write(name="study", paper=True, **keys):
        keys = in_paper_design(keys) if paper else keys
        lines = [f"{key}: {json.dumps(value, default=str)}\n" for key, value in {"report": False, **keys}.items()]
        Path(f"{name}.yaml").write_text("".join(lines))
        return f"{name}.yaml"

    return write
