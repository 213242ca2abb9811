import shutil
from pathlib import Path

import pytest

from tests.report.runs import make_runs


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return make_runs(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("no chromium on PATH to open the report in")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """`visit(folder)` opens its report from disk. Any console error, dialog or request fails the test."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)

    def open_report(folder, place="", width=1200):
        address = Path(folder, "report.html").absolute().as_uri()
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.goto(address + place)
        return page

    yield open_report
    context.close()
    assert faults == []
