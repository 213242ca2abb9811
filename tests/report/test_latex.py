import re
from dataclasses import replace

import pandas as pd

from steer.report import latex
from steer.report.content import View
from tests.report.paper import compiled
from tests.report.toy import MARKUP, toy_results


def test_special_characters_are_spelled_out():
    assert latex.escape("\\input{a} 5% $x_1^2$ & #~ a--b\n\nc") == (
        r"\textbackslash{}input\{a\} 5\% \$x\_1\textasciicircum{}2\$ \& \#\textasciitilde{} a-{}-b c"
    )


def test_estimates_have_intervals_and_true_minus_signs():
    view = toy_results().analysis.views[0]
    text = latex.table(replace(view, table=view.table.drop(1)), ["Recorded answers."])
    assert r"-b & 3 & $-$0.50 [$-$0.90, $-$0.20] \\" in text
    assert r"\begin{tabular}{lrr}" in text and "Recorded answers.}" in text


def test_a_long_table_comes_in_parts_and_loses_no_row():
    text = latex.table(View("long", "Long", pd.DataFrame({"n": range(80)}), ["n"]))
    assert (text.count(r"\begin{table}"), text.count(r"\label")) == (3, 1)
    assert [line[:-3] for line in text.splitlines() if line[0].isdigit()] == list(map(str, range(80)))


def test_a_wide_table_has_headings_and_keeps_each_number_once():
    names = {"model": ["one"] * 2 + ["two"] * 2, "kind": ["a long name for a kind"] * 4, "row": list("abab")}
    numbers = {
        f"x{c}{end}": [c + r / 10 + 0.01 * bool(end) for r in range(4)] for c in range(14) for end in ("", "_lo", "_hi")
    }
    text = latex.table(View("wide", "Wide", pd.DataFrame(names | numbers), [*names, *(f"x{c}" for c in range(14))]))
    floats = text.split(r"\begin{table}")[1:]
    assert len(floats) > 1 and all(r"\textbf{one" in each and r"\textbf{two" in each for each in floats)
    assert sorted(re.findall(r"}(\d+\.\d0)\\", text)) == sorted(f"{c}.{r}0" for c in range(14) for r in range(4))


def test_a_caption_names_columns_as_their_headers_do():
    view = View("t", "T", pd.DataFrame({"not_followed": [1]}), ["not_followed"], "not_followed is in a_b.csv.")
    assert r"T. “No valid answer” is in a\_b.csv." in latex.table(view)


def test_awkward_long_and_empty_tables_compile():
    names = pd.DataFrame({"a_b": ["x", "[1in]", "*", MARKUP, '^^5c ~ # "`', "é ρ ≤ −1", "\x1b"] * 120})
    views = [View("t", MARKUP, names, ["a_b"], MARKUP), View("none", "None", names[:0], ["a_b"])]
    assert "Float too large" not in compiled("".join(map(latex.table, views)))
