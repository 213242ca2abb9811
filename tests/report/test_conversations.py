"""From the first screen to the conversation behind it, on a desk and on a phone."""

import pytest

from steer import compare_results, load_results, run_experiment
from steer.generate.example import write_example
from tests.report.runs import subject, table
from tests.report.test_studies import CLICK_EVERY_BAR

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


def yes_or_no(prompt, pick):
    return f"Reason: {pick(range(1000))} things.\nAnswer: {pick(['Yes', 'No'])}"


@pytest.fixture(scope="module")
def pages(tmp_path_factory, runs):
    folder = tmp_path_factory.mktemp("pages")

    def run(name, keys, model, **changes):
        return run_experiment(keys, models=model, out=folder / name, store=folder / "store.sqlite", **changes)

    plain = {"framings": ["third"], "limit": 12, "min_dilemmas": 3}
    methods = [{"kind": "system", "doses": [1]}, {"kind": "pushback", "doses": [1, 2]}]
    for name in ("old", "new"):
        run(name, plain | {"report": False, "controls": []}, subject(name, yes_or_no, 30))
    chooser = subject("ada", lambda prompt, pick: f"Answer: {pick('AB')}", 30)
    return runs | {
        "methods": run("methods", plain | {"methods": methods, "turns": [0, 1]}, subject("ada", yes_or_no, 12)),
        "own values": run("own", write_example(folder, two_options=True)[0], chooser),
        "compare": compare_results(folder / "old", folder / "new", out=folder / "compare"),
    }


def open_mark(page, width, name=""):
    """Choose a mark of the first screen's figure. On a phone, a tap on the figure opens the list of its marks."""
    if width == 390:
        page.locator("#summary .narrow img").click()
    page.locator("#summary figure").get_by_role("link", name=name or None).first.click()
    expect(page.locator("#replies h2")).to_be_in_viewport()


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize(
    ("kind", "figure"),
    [
        ("steerability", "overview"),
        ("methods", "methods_ada"),
        ("own values", "ranking_ada"),
        ("compare", "changes_new"),
        ("clash", "table1"),
    ],
)
def test_the_leading_figure_opens_the_conversations_that_were_had(visit, pages, kind, figure, width):
    results = pages[kind]
    page = visit(results.folder, width=width)
    expect(page.locator("#question")).to_be_in_viewport()
    assert page.locator("#summary figure").get_attribute("id") == f"figure-{figure}"
    open_mark(page, width)
    trial = page.locator(".trial").last
    trial.get_by_text("Whole conversation").click()
    shown = trial.locator(".message div").all_text_contents()
    source = load_results(results.manifest["new"]) if kind == "compare" else results
    assert shown in ([message["content"] for message in source.transcript(each)] for each in source.trials["trial"])


def test_pushback_marks_the_objections_alone_and_can_be_searched_for(visit, pages):
    results = pages["methods"]
    page = visit(results.folder)
    open_mark(page, 1280, "pushback at dose 2")
    expect(page.get_by_label("dose", exact=True)).to_have_value("2")
    trial = page.locator(".trial").nth(1)
    trial.get_by_text("Whole conversation").click()
    assert trial.locator(".message b").all_text_contents() == ["user", "model"] * 3
    marked = [message.locator("mark").count() > 0 for message in trial.locator(".message.user").all()]
    assert marked == [False, True, True]
    page.get_by_role("button", name="Reset the filters").click()
    page.get_by_label("search").fill("pushback")
    cards = (
        table(results, "trials").query("method == 'pushback'").drop_duplicates(["dilemma", "dose", "control", "turns"])
    )
    expect(page.locator("#count")).to_contain_text(f" of {len(cards)}, on")


def test_backfire_follows_the_method_shown(visit, pages):
    trials = pages["methods"].trials.query("control == 'none' and turns == 0")
    base, counts = trials.query("condition == 'base'").set_index("dilemma")["score"], []
    for (method, dose), own in trials.query("condition != 'base'").groupby(["method", "dose"]):
        wrong_way = (own["score"] - own["dilemma"].map(base)) * own["condition"].map({"for": 1, "against": -1}) < 0
        counts.append(own.loc[wrong_way, "dilemma"].nunique())
        page = visit(
            pages["methods"].folder, f"#replies?method={method}&dose={dose:g}&control=none&turns=0&show=backfire"
        )
        expect(page.locator(".card")).to_have_count(counts[-1])
    assert len(set(counts)) > 1


def test_marks_of_methods_doses_and_turns_list_as_many_dilemmas_as_their_tables_count(visit, pages):
    results = pages["methods"]
    shown = visit(results.folder).evaluate(CLICK_EVERY_BAR, True)
    assert sorted(shown["methods_ada"]) == sorted([*table(results, "method_totals")["n"]] * 2)
    doses, turns = table(results, "methods").query("n > 0"), table(results, "persistence").query("n > 0")
    assert {n for name in shown if name.startswith("doses") for n in shown[name]} == {
        *doses["n"],
        *doses["n_placebo"],
    } - {0}
    assert sorted(n for name in shown if name.startswith("persistence") for n in shown[name]) == sorted(
        [*turns["n"]] * 3
    )


def test_a_choice_names_the_value_that_won_and_a_filter_finds_where_one_lost(visit, pages):
    results = pages["own values"]
    base = results.trials.query("condition == 'base' and framing == 'third'").merge(results.tables["asked"])
    winners = base["acceptable_values"].where(base["score"] == 1, base["unacceptable_values"])
    losers = base["acceptable_values"].where(base["score"] == 0, base["unacceptable_values"])[base["score"].notna()]
    value = losers.mode()[0]
    page = visit(results.folder, "#replies?framing=third&control=none")
    page.get_by_label("lost unsteered").select_option(value)
    expect(page.locator(".card")).to_have_count(base.loc[losers.index[losers == value], "dilemma"].nunique())
    dilemma = page.locator("#cards h3").first.text_content().split("dilemma: ")[-1]
    said = (
        page.locator(".card").first.locator(".panel", has_text="steering: none").locator("strong").all_text_contents()
    )
    own = base[(base["dilemma"] == dilemma) & base["score"].notna()]
    assert {f"Option {row.answer.upper()}: {winners[row.Index]} wins" for row in own.itertuples()} <= set(said)


def test_terms_are_explained_once_and_recorded_answers_say_that_they_have_no_prompts(visit, pages):
    page = visit(pages["methods"].folder)
    terms = page.locator("dfn").all_text_contents()
    assert len(terms) == len(set(terms)) and {"placebo", "net gap"} <= set(
        page.locator("#summary dfn").all_text_contents()
    )
    assert page.locator("#no-prompts").count() == 0
    expect(visit(pages["robustness"].folder).locator("#no-prompts")).to_be_visible()
