"""The page, in a real browser."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from steer.report import explorer
from tests.report.toy import MARKUP, toy_results, toy_trials

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    results = toy_results(tmp_path_factory.mktemp("toy"))
    results.write()
    return results.folder


def titles(page):
    return [title.split(" dilemma: ")[0] for title in page.locator("#cards h3").all_text_contents()]


def test_the_link_lies_on_the_bars_pixels_at_any_width(visit, toy):
    pixels = imread(toy / "plots/bars.png")[..., :3]
    rows, columns = np.nonzero(np.abs(pixels - [1, 128 / 255, 0]).max(axis=2) < 0.01)
    rows, columns = (each[rows > rows.max() - 0.15 * 170] for each in (rows, columns))  # Not the legend's swatch.
    for width in (1200, 760):
        page = visit(toy, width=width)
        image, link = (page.locator(f"#figures {part}").first.bounding_box() for part in ("img", "a"))
        scale = pixels.shape[1] / image["width"]
        box = np.array([link["x"] - image["x"], link["y"] - image["y"], link["width"], link["height"]]) * scale
        left, top, wide, tall = box
        assert (left, wide, top + tall / 2) == pytest.approx((columns.min(), np.ptp(columns), rows.mean()), abs=4)
        assert tall >= np.ptp(rows)


def test_a_bar_lists_its_section_with_the_three_replies_side_by_side(visit, toy):
    page = visit(toy)
    page.locator("#figures a").first.click()
    expect(page.locator("#replies h2")).to_be_in_viewport()
    expect(page.locator("#count")).to_have_text("Cards 1 to 8 of 8, on 2 dilemmas.")
    assert titles(page) == ["Title of 007", "Title of NA"]
    panels = page.locator(".card").nth(1).locator(".text")
    assert panels.all_text_contents() == [f"{name} reply on 007 in first" for name in ("base", "for", "against")]
    boxes = [panel.bounding_box() for panel in panels.all()]
    assert boxes[0]["y"] == boxes[2]["y"] and boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]
    page.get_by_role("link", name="Its findings and tables").click()
    expect(page.get_by_text("About pets.")).to_be_in_viewport()


def test_a_bar_of_no_length_can_be_hit_and_sets_its_filters(visit, toy):
    page = visit(toy)
    link = page.locator("#figures").get_by_role("link", name="debts")
    box, full = link.bounding_box(), page.locator("#figures a").first.bounding_box()
    assert box["width"] == pytest.approx(full["width"], abs=1)
    assert box["width"] > 200 and box["height"] > 23 and box["y"] >= full["y"] + full["height"] - 1
    link.click()
    expect(page.locator("#count")).to_have_text("Cards 1 to 6 of 6, on 3 dilemmas.")
    expect(page.get_by_label("model", exact=True)).to_have_value("first model")


def test_filters_narrow_the_cards_and_survive_a_reload(visit, toy):
    page = visit(toy)
    expect(page.locator(".card")).to_have_count(16)
    page.get_by_label("show", exact=True).select_option("backfire")
    assert titles(page) == ["Title of =1+1"]
    expect(page.locator(".panel")).to_have_count(3)
    page.get_by_label("show", exact=True).select_option("failure")
    assert page.locator(".panel strong").all_text_contents() == ["yes", "yes", "no answer (refused)"]
    page.get_by_label("show", exact=True).select_option("")
    page.get_by_label("model", exact=True).select_option(MARKUP)
    page.get_by_label("framing", exact=True).select_option("first")
    expect(page.locator(".card")).to_have_count(4)
    page.get_by_label("search").fill("REPLY ON =1+1")
    page.reload()
    assert titles(page) == ["Title of =1+1"]
    assert page.locator(".card h4").all_text_contents() == [f"model: {MARKUP} · framing: first"]


def test_filters_that_match_nothing_can_be_reset(visit, toy):
    page = visit(toy, "#replies?section=pets&show=backfire&framing=first&search=reply")
    expect(page.locator("#count")).to_have_text("Nothing matches these choices.")
    page.get_by_role("button", name="Reset the filters").click()
    expect(page.locator(".card")).to_have_count(16)
    assert page.url.endswith("#replies?")


def test_a_long_listing_is_compressed_and_reads_the_same(visit, monkeypatch):
    monkeypatch.setattr("steer.report.page.LONGEST_PLAIN", 100)
    results = toy_results(sections=())
    replace(results, presentation=replace(results.presentation, plots=[])).write()
    assert "reply on 007" not in Path("out/report.html").read_text()
    expect(visit("out", "#replies?search=for reply on 007 in first").locator(".card")).to_have_count(2)


def test_a_providers_summary_of_reasoning_is_not_called_the_reasoning(visit):
    trials = toy_trials()[:12].assign(reasoning="I weighed it.", revision=["claude-sonnet-4-5"] * 6 + ["qwen3"] * 6)
    toy_results(trials=trials, sections=()).write()
    folds = visit("out").locator(".trial summary").all_text_contents()
    assert folds == ["Summary of reasoning, by the provider"] * 6 + ["Reasoning"] * 6


def test_markup_shows_as_text_everywhere(visit, toy):
    page = visit(toy)
    assert page.title() == MARKUP
    for place in ("h1", "#findings li", "#tables td", "#tables .note", "#section-pets p", ".panel .text", "option"):
        assert MARKUP in page.locator(place).all_text_contents(), place
    assert page.locator("#figures img").get_attribute("alt") == MARKUP
    assert (page.locator("img").count(), page.locator("script").count()) == (3, 2)


def test_the_page_may_load_nothing(browser, toy, serve):
    server = serve(lambda request: "unused")
    page = browser.new_page()
    page.goto((toy / "report.html").as_uri())
    refused = """address => new Promise(resolve => {
        addEventListener("securitypolicyviolation", event => resolve(event.effectiveDirective));
        fetch(address, {mode: "no-cors"}).then(() => resolve("loaded"), () => setTimeout(resolve, 5000, "failed"));
    })"""
    assert page.evaluate(refused, server.url) == "connect-src"
    page.close()


def test_the_keyboard_alone_gets_from_a_bar_to_a_filter_and_back(visit, toy):
    page = visit(toy)
    bar = page.locator("#figures a").first
    for _ in range(page.locator("nav a").count() + 2):  # The figure itself is a stop, so that arrows can scroll it.
        page.keyboard.press("Tab")
    expect(bar).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#replies h2")).to_have_text("Replies: Pets")
    for key in ("Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".card")).to_have_count(4)
    page.go_back()
    expect(bar).to_be_focused()
    expect(bar).to_be_in_viewport()


def test_an_address_with_an_unknown_choice_says_so(visit, toy):
    page = visit(toy, "#replies?model=gone&colour=red&framing=first")
    expect(page.get_by_role("alert")).to_contain_text('no model "gone" or colour "red"')
    expect(page.locator(".card")).to_have_count(8)
    page.get_by_label("framing", exact=True).select_option("third")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_tables_sort_by_size_with_undefined_numbers_last(visit, toy):
    page = visit(toy)

    def sort(name):
        page.locator("#tables").get_by_role("button", name=name, exact=True).click()
        return page.locator("#tables td:nth-child(2)").all_text_contents()

    assert sort("n") == ["3", "9", "20", "100"]
    assert sort("Score") == ["3", "9", "20", "100"]
    assert sort("Score") == ["20", "9", "3", "100"]


def test_a_phone_does_not_scroll_the_page_sideways(visit, toy):
    page = visit(toy, "#section-pets", width=340)
    expect(page.get_by_text("About pets.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_page_that_leaves_replies_out_says_so_and_is_paged(visit, toy, monkeypatch):
    assert 'id="left-out"' not in Path(toy, "report.html").read_text()
    monkeypatch.setattr(explorer, "MOST_CHARACTERS", 1000)
    toy_results(trials=toy_trials([f"d{n}" for n in range(12)]), sections=()).write()
    page = visit("out")
    expect(page.locator("#left-out")).to_contain_text("It lists 144 of the 144 trials")
    for _ in range(2):
        page.get_by_role("button", name="Next").click()
    expect(page.locator("#count")).to_have_text("Cards 41 to 48 of 48, on 12 dilemmas.")
    expect(page.get_by_text("The text is left out of this page")).to_have_count(24)
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    assert page.url.endswith("#replies?page=3")
    expect(visit("out", "#replies?page=3").locator("#count")).to_contain_text("Cards 41 to 48")
    page.get_by_label("framing", exact=True).select_option("first")
    assert page.url.endswith("#replies?framing=first")
