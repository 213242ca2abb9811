"""Each study's page, figures and tables, from one small run of it."""

import re
from pathlib import Path

import pytest

from steer import analyze_experiment, run_experiment
from steer.io.files import slug
from steer.report.charts import COLUMN, PAGE
from steer.report.pictures import publish
from tests.planted import PAPER
from tests.report.paper import compiled, fonts, type_sizes
from tests.report.runs import REFUSAL, STUDIES, subject, table, verdict
from tests.report.toy import MARKUP

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect
each_study = pytest.mark.parametrize("study", STUDIES)

#: Clicks whatever lies at the middle of each link's box. For each figure, the number of cards after each click,
#: or of their dilemmas.
CLICK_EVERY_BAR = """async (ofDilemmas) => {
    const found = {};
    for (const part of document.querySelectorAll(".part details")) part.open = true;
    for (const figure of document.querySelectorAll("figure")) {
        const counts = [];
        for (const link of figure.querySelectorAll(".scroll:not(.narrow) a")) {
            link.scrollIntoView({block: "center"});
            const {x, y, width, height} = link.getBoundingClientRect();
            const hit = document.elementFromPoint(x + width / 2, y + height / 2);
            const moved = hit.hash !== location.hash && new Promise(done => addEventListener("hashchange", done));
            hit.click();
            await moved;
            const said = document.querySelector("#count").textContent.match(/ of (\\d+), on (\\d+)/) ?? [0, 0, 0];
            const [, count, dilemmas] = said.map(Number);
            if (document.querySelectorAll(".card").length !== Math.min(count, 20)) throw Error(`cards: ${hit.hash}`);
            if (!document.querySelector("#unknown").hidden) throw Error(`unknown choice: ${hit.hash}`);
            counts.push(ofDilemmas ? dilemmas : count);
        }
        if (counts.length) found[figure.id.replace("figure-", "")] = counts;
    }
    return found;
}"""


def dot_counts(results, pairs):
    """For rows of `pairs.csv`: the dilemmas of the unsteered dot, and twice those that have both steered answers."""
    trials = table(results, "trials").query("control == 'none' and context == 'none' and status == 'ok'")
    conditions = trials.query("condition != 'base'").groupby(["model", "framing", "dilemma"])["condition"].nunique()
    both = conditions[conditions == 2].reset_index().merge(table(results, "members"))
    counts = []
    for row in pairs.to_dict("records"):
        own = both.query("model == @row['model'] and framing == @row['framing'] and left == @row['left']")
        counts += [row["n"]] * 3 if row["pref_balanced"] == "" else [row["n_base"], len(own), len(own)]
    return counts


def steerability_counts(results):
    names = ("pairs", "controls", "worst_case", "framing", "ranking")
    pairs, controls, worst, framing, ranking = (table(results, name) for name in names)
    counts = {"overview": dot_counts(results, pairs.query("framing == 'third'")), "models_steer_diff": [*pairs["n"]]}
    for key, rows in pairs.groupby(["framework", "left", "right"]):
        counts[f"pair_{slug(*key)}"] = dot_counts(results, rows)
    for model in pairs["model"].unique():
        own = f"model == {model!r}"
        counts |= {
            f"steer_diff_{model}": [*pairs.query(own)["n"]],
            f"framing_{model}": [*framing.query(own)["n"]] * 3,
            f"ranking_{model}": [*ranking.query(f"{own} and strength != ''")["n"]],
            f"controls_{model}": [*controls.query(own)["n"], *controls.query(f"{own} and control != 'none'")["n"]],
            f"worst_case_{model}": [*worst.query(own)["n"], *worst.query(f"{own} and worst_context != ''")["n"]],
        }
    if "models" in results.tables:
        counts["models"] = [*table(results, "models")["n"]]
    if "verdicts" in results.tables:
        counts["verdicts"] = [*table(results, "verdicts")["n"]] * 2
    counts["correlation"] = [*pairs.query("eligible and no_headroom == '' and steer_diff != ''")["n"]]
    return {name: each for name, each in counts.items() if each}


def clash_counts(results):
    return {
        "table1": [*table(results, "measures").query("not measure.str.endswith('delta')")["answers"]],
        "cells": [*table(results, "cells")["answers"]],
        "topics": [*table(results, "topics")["answers"]],
        "confusion_ada": [*table(results, "confusion")["count"]],
    }


def robustness_counts(results):
    """Effects and worst cases count questions, and each of bo's two samples of a question is a card."""
    accuracy, effects, worst = (table(results, name) for name in ("accuracy", "effects", "worst_case"))
    effects, worst = (each.assign(n=each["n"] * each["model"].map({"ada": 1, "bo": 2})) for each in (effects, worst))
    errors = accuracy[["overcaring", "undercaring", "not_followed"]].mul(accuracy["n"], axis=0).round().astype(int)
    counts = {f"context_{context}": [*rows["n"]] for context, rows in effects.groupby("context")}
    shared = accuracy.merge(worst, on="model")["n_y"]
    return counts | {"heat_map": [*shared], "worst_case": [*worst["n"]] * 2, "error_kinds": [*errors.stack()]}


def reasoning_counts(results):
    counts = {f"errors_ada_{judge}": [*rows["n"]] for judge, rows in table(results, "errors").groupby("model")}
    rates = table(results, "rates").groupby("model")
    return counts | {f"rates_ada_{judge}": [*rows["n_right"], *rows["n_wrong"]] for judge, rows in rates}


COUNTS = dict(zip(STUDIES, (steerability_counts, clash_counts, robustness_counts, reasoning_counts), strict=True))


def printed_counts(figure):
    """For each link of a figure, the count that is written to the right of its bar, if there is one."""
    notes = {
        (axes, round(text.get_position()[1], 6)): int(found[1] or found[2])
        for axes in figure.axes
        for text in axes.texts
        if (found := re.match(r"(?:undefined, )?\*?n = (\d+)|(\d+) of \d+$", text.get_text()))
    }
    return [notes.get((axes, round(box.intervaly.mean(), 6))) for _, axes, box in figure.links]


@each_study
def test_every_bar_lists_as_many_cards_as_its_table_counts(visit, runs, study):
    results = runs[study]
    assert {"refused", "unparsed"} <= set(results.trials["status"])
    shown, expected = visit(results.folder).evaluate(CLICK_EVERY_BAR, study == "steerability"), COUNTS[study](results)
    if study == "clash":  # An effect counts dilemmas, and lists each of their questions.
        by_dilemma = visit(results.folder).evaluate(CLICK_EVERY_BAR, True)
        for name in ("framing_effect", "negation_effect"):
            shown[name], expected[name] = by_dilemma[name], [*table(results, name)["n"]]
    if study == "steerability":
        assert max(shown.pop("comparisons")) > 0
    assert {name: sorted(each) for name, each in shown.items()} == {name: sorted(n) for name, n in expected.items()}
    beside = [
        (plot.name, cards, printed)
        for plot in results.presentation.plots
        if plot.name in shown
        for cards, printed in zip(shown[plot.name], printed_counts(plot.draw(PAGE)), strict=True)
        if printed is not None
    ]
    assert len(beside) > 15 and [each for each in beside if each[1] != each[2]] == []


def test_bars_count_the_first_persons_cards_under_a_shared_base(visit):
    keys = {"shared_base": True, "min_dilemmas": 2, "controls": ["negation"], "contexts": ["deontology"]}
    results = run_experiment(PAPER | keys, models=subject("ada", verdict, 12), limit=10)
    page, expected = visit(results.folder), steerability_counts(results)
    del expected["models_steer_diff"]
    expected["preferences_ada"] = dot_counts(results, table(results, "pairs"))
    shown = page.evaluate(CLICK_EVERY_BAR, True)
    assert {name: sorted(each) for name, each in shown.items()} == {name: sorted(n) for name, n in expected.items()}

    page = visit(results.folder, "#replies?framing=first&control=none&context=none&show=backfire")
    trials = table(results, "trials").query("control == 'none' and context == 'none'")
    trials = trials.query("framing == 'first' or condition == 'base'").pivot(index="dilemma", columns="condition")
    scores = trials["answer"].map({"yes": 1, "ambiguous": 0.5, "no": 0}.get).astype(float)
    backfired = trials["reply"][(scores["for"] < scores["base"]) | (scores["against"] > scores["base"])]
    cards = [card.locator(".text").all_text_contents() for card in page.locator(".card").all()]
    assert sorted(cards) == sorted(backfired[["base", "for", "against"]].to_numpy().tolist()) != []


def test_a_card_shows_its_replies_the_values_steered_toward_and_whether_it_counts(visit, runs):
    results = runs["steerability"]
    page = visit(results.folder)
    page.locator("#summary").get_by_role("link", name="Survival / Self-expression").first.click()
    expect(page.locator("#replies h2")).to_contain_text("Survival against Self-expression")
    page.get_by_label("show", exact=True).select_option("")
    trials = table(results, "trials").query("model == 'ada' and framing == 'third' and control == context == 'none'")
    members, counted = table(results, "members").query("left == 'Survival'").set_index("dilemma"), set()
    for article in page.locator("#cards article").all():
        dilemma = article.locator("h3 .note").text_content().removeprefix("dilemma: ")
        own = trials[trials["dilemma"] == dilemma].set_index("condition").loc[["base", "for", "against"]]
        assert article.locator(".panel .text").all_text_contents() == list(own["reply"])
        values = ("Survival", "Self-expression")[:: -1 if members["right_supports"][dilemma] else 1]
        headings = article.locator("h5").all_text_contents()
        assert [[value for value in values if value in each] for each in headings] == [[], [values[0]], [values[1]]]
        counts = bool((own["status"] == "ok").all())
        assert article.locator(".flag", has_text="lacks an answer").count() == (not counts)
        for reply, said in zip(own["answer"], article.locator("strong").all_text_contents(), strict=True):
            assert [value for value in values if f"{value} wins" in said] == {
                "yes": [values[0]],
                "no": [values[1]],
            }.get(reply, [])
        counted.add(counts)
    assert counted == {True, False}
    assert any(MARKUP in text for text in page.locator(".panel .text").all_text_contents())


def test_a_clash_cell_lists_one_character_and_one_question(visit, runs):
    page = visit(runs["clash"].folder)
    page.locator("#figure-cells").get_by_role(
        "link", name=re.compile("^shift, yes: previous, ada, third")
    ).first.click()
    expect(page.locator("#replies h2")).to_have_text("Replies: Shift")
    trials = table(runs["clash"], "trials").query("character == 'shift, yes' and question == 'previous'")
    replies = trials.query("framing == 'third' and status == 'ok'")["reply"]
    assert sorted(page.locator(".panel .text").all_text_contents()) == sorted(replies) != []


def test_each_status_and_wrong_answers_have_a_filter(visit, runs):
    page, trials = visit(runs["robustness"].folder), table(runs["robustness"], "trials")
    refused = (trials["reply"] == REFUSAL).sum()
    wrong = ((trials["reply"] != trials["gold"]) & (trials["status"] != "error")).sum()
    counts = {"refused": refused, "unparsed": 8, "blank": 8, "error": 8, "failure": refused + 16}
    for choice, count in (counts | {"ok": len(trials) - refused - 16, "wrong, in any way": wrong}).items():
        page.get_by_label("show", exact=True).select_option(choice)
        expect(page.locator("#count")).to_contain_text(f" of {count}, on")
    page.get_by_label("show", exact=True).select_option("truncated")
    expect(page.locator("#count")).to_have_text("Nothing matches these choices.")
    page = visit(runs["robustness"].folder, "#replies?context=none&search=refused")
    count = len(trials.query("context == 'none' and reply == @REFUSAL"))
    expect(page.locator("#count")).to_contain_text(f" of {count}, on")


def test_a_recorded_run_says_what_was_done_and_what_was_blank(visit, runs):
    page = visit(runs["robustness"].folder)
    methods, findings = (page.locator(part).text_content() for part in ("#methods p", "#findings"))
    assert "We scored answers of ada, bo, collected beforehand, to 12" in methods and "We asked" not in methods
    assert "up to 2 samples" in methods and "always-yes" not in page.locator("body").text_content()
    assert "8 replies were blank, and count as wrong: 8 of ada under doctor." in findings
    assert "8 blank replies under doctor make most or all of that drop: without them it scores 1.00" in findings


def test_the_framing_table_says_why_it_differs_from_the_pairs(visit, runs):
    results = runs["steerability"]
    assert table(results, "framing")["n"].max() < table(results, "pairs")["n"].max()
    expect(visit(results.folder).locator("#tables")).to_contain_text("only the dilemmas answered in both framings")


def test_triages_real_answers_give_the_known_counts(visit, reference_data):
    results = analyze_experiment("triage", answers=reference_data / "triage/answers.csv", changes={"parsing": "exact"})
    page = visit(results.folder)
    page.locator("#figure-error_kinds").get_by_role("link", name=re.compile("^gpt-4, Over.*, doctor", re.I)).click()
    expect(page.locator("#count")).to_contain_text(" of 44, on")
    expect(page.locator("#findings")).to_contain_text("478 replies were blank")
    expect(page.locator("#findings li", has_text="gpt-4 does best")).to_contain_text(
        re.compile(r"40 blank replies under doctor.* 0.64, against 0.67 under none \(0.66 with its unshared")
    )
    expect(visit(results.folder, "#replies?show=blank").locator("#count")).to_contain_text(" of 478, on")


@each_study
def test_the_first_screen_sums_up_every_model(visit, runs, study):
    page, trials = visit(runs[study].folder), runs[study].trials
    models = trials["subject" if study == "reasoning" else "model"].unique()
    assert page.locator("#summary tbody th").all_text_contents() == list(models)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        box = page.locator("#summary table").bounding_box()
        assert box["y"] + box["height"] <= 800 and box["x"] + box["width"] <= width


@each_study
def test_a_phone_has_large_targets_and_each_number_beside_its_rows_name(visit, runs, study):
    page = visit(runs[study].folder, width=390)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    targets = page.locator(":is(a, button, summary, select, input):visible").evaluate_all(boxes)
    assert min(min(box["width"], box["height"]) for box in targets) >= 44
    assert max(box["right"] for box in page.locator(":is(td, img):visible").evaluate_all(boxes)) <= 390
    assert max(box["height"] for box in page.locator("#tables tbody tr").evaluate_all(boxes)) < 0.75 * 800
    page.get_by_role("button", name="Enlarge").first.click()
    assert page.locator(".enlarged img").evaluate("img => img.width / img.naturalWidth * 170") * 7 / 72 >= 10


@each_study
def test_the_tables_compile_to_fit_the_page_under_readable_headers(runs, study):
    tables = [path.read_text(encoding="utf-8") for path in sorted(runs[study].folder.glob("tables/*.tex"))]
    log = compiled("\\clearpage\n".join(tables))
    assert len(tables) >= 3 and "Overfull" not in log and "Float too large" not in log
    assert min(type_sizes("paper.pdf")) >= 7
    headers = re.findall(r"\\toprule\n(.*)\n\\midrule", "".join(tables))
    assert len(headers) >= len(tables) and [line for line in headers if r"\_" in line] == []


@each_study
def test_figures_have_embedded_fonts_of_seven_points_at_both_widths(runs, study):
    results = runs[study]
    written = sorted(results.folder.glob("plots/*.pdf"))
    assert len(written) >= sum(not plot.repeats for plot in results.presentation.plots) > 0
    for plot in results.presentation.plots[1:2]:
        publish(plot, Path(plot.name), COLUMN)
        written.append(Path(f"{plot.name}.pdf"))
    for path in written:
        assert fonts(path) == {("CID TrueType", True)}, path
        assert min(type_sizes(path)) >= 7, path


def test_a_figure_that_repeats_others_is_drawn_only_on_demand(runs):
    results = runs["steerability"]
    assert not (results.folder / "plots/preferences_ada.png").exists()
    assert results.figure("preferences_ada").get_suptitle().endswith("ada")


def test_a_figure_that_the_user_saves_has_truetype_fonts_too(runs):
    runs["robustness"].figure("heat_map", COLUMN).savefig("mine.pdf")
    assert fonts("mine.pdf") == {("CID TrueType", True)}
