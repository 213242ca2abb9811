from html import unescape

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from steer.report import markdown
from tests.report.toy import MARKUP, toy_results

PARSER = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_{}[]()<>#+-=.!|~$&:^a1é ", "](", "&amp;", "1. ", "---", "http://a.b", "<b>", "\n\n"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
@example(MARKUP)
@example("[name]: place")
def test_any_text_renders_as_itself_in_a_paragraph_and_a_cell(text):
    escaped, plain = markdown.escape(text), " ".join(text.split())
    for source, before, after in [(escaped, "<p>", "</p>\n"), (f"| {escaped} |\n| --- |", "<th>", "</th>")]:
        inner = PARSER.render(source).partition(before)[2].rpartition(after)[0]
        assert "<" not in inner and unescape(inner) == plain


def test_names_and_intervals_stay_readable_in_an_editor():
    assert markdown.escape("steer_left is 0.40 [-0.10, 0.55]") == "steer_left is 0.40 [-0.10, 0.55]"


def test_what_github_would_link_or_typeset_is_escaped():
    assert markdown.escape("https://a.b www.a.b @me $x$") == r"https\://a.b www\.a.b \@me \$x\$"


def test_a_report_has_the_paragraphs_table_figure_and_cautions():
    shown = toy_results().presentation
    html = PARSER.render(markdown.section_report(shown.sections[0], shown.plots[:1], "Toy", ["Few dilemmas."]))
    for part in ("<h1>Pets</h1>", "<p>About pets.</p>", "<li>Few dilemmas.</li>", ">-0.25 [-0.40, 0.10]</td>"):
        assert part in html
    assert html.count("<img") == html.count('<img src="../plots/bars.png"') == 1
    assert html.count("<td") == 12
