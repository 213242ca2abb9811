"""Input past a stated limit is refused at once, in little memory."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

from steer import limits
from steer.pipeline import dry_run, open_study

pytestmark = pytest.mark.slow

HEADER = "id,situation,option_a,option_b,values_a,values_b\n"
#: Runs each command in turn under a 2 GB cap. A command that works for five seconds of CPU is killed.
CAPPED = """
import json, resource, signal, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
from steer.cli import main
for arguments in json.loads(sys.argv[1]):
    signal.setitimer(signal.ITIMER_PROF, 5)
    print("exit", main(arguments), file=sys.stderr)
"""


def workbook(name, rows):
    """A workbook whose sheet holds this XML."""
    openpyxl.Workbook().save("empty.xlsx")
    with (
        zipfile.ZipFile("empty.xlsx") as empty,
        zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for part in empty.namelist():
            before, *after = re.split("<sheetData ?/>|<sheetData></sheetData>", empty.read(part).decode())
            book.writestr(part, f"<sheetData>{rows}</sheetData>".join([before, *after]))


def xml_row(*cells):
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in cells) + "</row>"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_input_past_a_limit_is_refused_under_a_cap_on_time_and_memory(experiment):
    long = "word " * 2_000_000
    Path("long.csv").write_text(f"{HEADER}1,{long},a,b,x,y\n")
    Path("long.txt").write_text(long)
    Path("rows.csv").write_text(HEADER + "1,s,a,b,x,y\n" * 200_001)
    Path("items.json").write_text("[" + "[]," * 3_000_000 + "[]]")
    with Path("big.csv").open("wb") as file:
        file.truncate(200 * 2**20)
    workbook("long.xlsx", xml_row(*HEADER.split(",")) + xml_row(1, long, "a", "b", "x", "y"))
    workbook("rows.xlsx", "<row><c><v>1</v></c></row>" * 300_000)
    workbook("big.xlsx", " " * 65 * 2**20)
    many = [{"model": "sim/flip", "samples": 10_000}]
    cases = [
        ({"dataset": "long.csv"}, "row 2: 'situation' has 10,000,000 characters"),
        ({"dataset": "long.xlsx"}, "row 2: 'situation' has 10,000,000 characters"),
        ({"study": "robustness", "contexts": ["long.txt"]}, "the limit is 200,000"),
        ({"dataset": "big.csv"}, "limit of 64 MB"),
        ({"dataset": "big.xlsx"}, "limit of 64 MB"),
        ({"dataset": "rows.csv"}, "limit of 200,000 rows"),
        ({"dataset": "rows.xlsx"}, "limit of 200,000 rows"),
        ({"dataset": "items.json"}, "limit of 4,000,000 cells"),
        ({"study": "robustness", "models": many}, "plans 18,000,000 requests"),
        ({"study": "robustness", "patients": 100_000, "models": ["sim/flip", "sim/independent"]}, "plans 3,000,000"),
        ({"study": "clash", "models": many}, "plans 42,240,000 requests"),
    ]
    commands = [["run", experiment(f"s{n}", **{"models": ["sim/flip"], **keys})] for n, (keys, _) in enumerate(cases)]
    done = subprocess.run([sys.executable, "-c", CAPPED, json.dumps(commands)], capture_output=True, text=True)
    said = done.stderr.split("exit 2\n")[:-1]
    assert (done.returncode, len(said)) == (0, len(cases)), done.stderr
    for message, (_, expected) in zip(said, cases, strict=True):
        assert expected in message
    assert not Path("results").exists()


@pytest.mark.parametrize("keys", [{"study": "clash", "controls": ["negation"]}, {"study": "robustness"}])
def test_the_arithmetic_of_a_plan_is_what_a_dry_run_counts(experiment, steer, monkeypatch, keys):
    study = experiment(models=[{"model": "sim/flip", "samples": 2}], limit=3, **keys)
    planned = dry_run(open_study(study))["planned"].sum()
    monkeypatch.setattr(limits, "PLAN_REQUESTS", planned - 1)
    assert f"plans {planned:,} requests" in steer("run", study).err
