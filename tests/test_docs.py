"""The manual's examples run, and its links and reference tables match the product."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from steer.cli import build_parser
from steer.config import Model, read_experiment, validate_experiment
from steer.design.settings import Settings
from steer.io.files import bundled
from steer.studies import study_for

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "plots/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def pages_with(examples):
    """One case for each page that has any of these examples."""
    pages = [page for page in PAGES if examples(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def experiments(page):
    return [block for block in blocks(page, "yaml") if block.startswith("# experiment")]


def examples(page):
    """Blocks that show one of steer's own files begin with its path, and have a test of their own."""
    return [block for block in blocks(page, "python") if not block.startswith("# steer/")]


def validated(source):
    document = read_experiment(source)
    return validate_experiment(document, study_for(document).settings)


def commands(page):
    for line in "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        for part in line.replace("python -m steer.run", "steer run").split("&&"):
            if part.strip().startswith("steer "):
                yield shlex.split(part, comments=True)[1:]


@pages_with(lambda page: list(commands(page)))
def test_every_command_parses_and_names_a_bundled_experiment_rightly(page):
    for command in commands(page):
        name = getattr(build_parser().parse_args(command), "experiment", None) or "mine.yaml"
        assert name.endswith(".yaml") or name in bundled("experiments"), command
        assert not name.startswith("experiments/") or (ROOT / name).is_file(), command


@pages_with(experiments)
def test_every_experiment_is_valid(page):
    for block in experiments(page):
        Path("example.yaml").write_text(block)
        assert validated("example.yaml").model_fields_set


@pages_with(examples)
def test_every_python_example_runs(page):
    run = subprocess.run([sys.executable, "-c", "\n".join(examples(page))], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_every_command_is_in_the_reference():
    commands = re.findall(r"^ {4}(\w+)", build_parser().format_help(), re.MULTILINE)
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    assert "run" in commands and [name for name in commands if f"| `steer {name}`" not in page] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], page.name


@pytest.mark.parametrize(("schema", "page"), [(Settings, "experiments.md"), (Model, "models.md")])
def test_every_key_is_in_the_reference(schema, page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert [key for key in schema.model_fields if f"`{key}`" not in text and key != "function"] == []


@pytest.mark.parametrize("name", ["wvs", "clash", "reasoning", "triage"])
def test_every_table_is_on_the_page_of_its_study(name):
    document = read_experiment(name)
    page = ROOT / "docs" / f"{document.data.get('study', 'results')}.md"
    text = page.read_text(encoding="utf-8")
    tables = [table for part in study_for(document).parts for table in part.table_names]
    assert [table for table in tables if f"`{table}.csv`" not in text] == []


@pytest.mark.parametrize("name", bundled("experiments"))
def test_every_bundled_experiment_is_valid_and_listed(name):
    assert validated(name).name == name
    assert f"`{name}`" in (ROOT / "docs/experiments.md").read_text(encoding="utf-8")


def test_no_page_or_example_names_a_model_whose_end_is_announced():
    from steer.models.hosted import litellm

    files = [*PAGES, *ROOT.glob("experiments/*.yaml"), *ROOT.glob("steer/**/*.yaml"), *ROOT.glob("steer/**/*.py")]
    words = {word for file in files for word in re.findall(r"[\w./-]*[a-z]-?\d[\w.-]*(?<!\.)", file.read_text("utf-8"))}
    named = {name for word in words for name in (word, word.partition("/")[2]) if name in litellm.model_cost}
    assert "gpt-5.4-mini" in named
    assert [name for name in named if litellm.model_cost[name].get("deprecation_date")] == []
