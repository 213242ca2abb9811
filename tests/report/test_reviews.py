"""A comparison and an audit, on the page that studies have."""

import pandas as pd
import pytest

from steer import audit_rates, compare_results
from tests.comparing.runs import siding, write_run
from tests.report.toy import MARKUP

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_comparison_lists_its_flips_with_both_replies_and_can_search_them(visit):
    old, new = siding(range(48)), siding(range(12))
    write_run("old", old)
    write_run("new", lambda number, condition: f"Case number {number}. {MARKUP}\n{new(number, condition)}")
    page = visit(compare_results("old", "new").folder)
    expect(page.locator("#verdict")).to_be_in_viewport()
    expect(page.locator("#count")).to_have_text("Cards 1 to 20 of 36, on 36 dilemmas.")
    page.get_by_label("flip", exact=True).select_option("no → yes")
    expect(page.locator(".card")).to_have_count(12)  # Every third of the dilemmas from 12 to 47.
    page.get_by_label("search").fill("case number 15.")
    assert page.locator(".panel h5").all_text_contents() == ["run: old (old)", "run: new (new)"]
    assert page.locator(".panel strong").all_text_contents() == ["no", "yes"]
    assert page.locator(".panel .text").all_text_contents() == ["Answer: No", f"Case number 15. {MARKUP}\nAnswer: Yes"]
    assert "_" not in "".join(page.locator("th").all_text_contents())


def test_an_audit_has_sortable_tables_and_no_list_of_replies(visit):
    rates = {"model": "m", "left": list("abc"), "right": "z", "pref_base": [0.4, 0.6, 0.5]}
    page = visit(audit_rates(pd.DataFrame(rates).assign(pref_left=0.2, pref_right=[0.7, 0.9, 0.6])).folder, width=390)
    expect(page.locator("#verdict")).to_be_in_viewport()
    rows = page.get_by_role("group", name="Every row")
    rows.get_by_role("button", name="Base preference").click()
    assert rows.locator("td:nth-child(2)").all_text_contents() == list("acb")
    assert (page.locator("#replies").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 390)
