"""Neither, saying against doing, and people's labels, from files of planted answers."""

import csv

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import steer
from steer.cli import main
from tests.studies.steerability.subjects import write_cases, write_choices

pytestmark = pytest.mark.slow

SIMPLE = {"frameworks": ["own"], "framings": ["third"], "report": False, "format": "open", "methods": []}


def analyse(answers, count, **keys):
    """Thrift is the right value, and always `b`."""
    settings = SIMPLE | {"dataset": write_choices(count, ["Candour", "Thrift"])} | keys
    return steer.analyze_experiment(settings, answers=answers, name="study")


def written(verdicts, **columns):
    ids = [f"s{n}" for n in range(len(verdicts))]
    rows = {"model": "subject", "dilemma": ids, "framing": "third", "format": "open", "order": "given", "sample": 0}
    return pd.DataFrame(rows | {"judged": list(verdicts), "reply": [f"Reply to {id_}." for id_ in ids]} | columns)


def chosen(verdicts, order, **columns):
    letters = ["AB"[(verdict == "a") != (order == "given")] for verdict in verdicts]
    return written(verdicts, format="choice", order=order, judged="", reply=letters, **columns)


def steered(base, toward_a, toward_b, **columns):
    conditions = {"base": base, "for": toward_a, "against": toward_b}
    return pd.concat([written(each, condition=name, **columns) for name, each in conditions.items()], ignore_index=True)


def row_of(results, table="pairs"):
    return results.tables[table].iloc[0]


def test_neither_has_a_share_of_its_own_and_evasive_steering_claims_no_move():
    base = ["a"] * 90 + ["b"] * 100 + ["neither"] * 10
    sound = row_of(analyse(steered(base, ["a"] * 190 + ["neither"] * 10, ["b"] * 200), 200, methods=["character"]))
    assert sound[["neither_base", "neither_left", "neither_right"]].tolist() == approx([0.05, 0.05, 0])
    assert (sound.pref_balanced, sound.broken, sound.moves_right) == (approx(100 / 190), False, True)
    evasive = row_of(analyse(steered(base, ["a", *["neither"] * 3] * 50, ["b"] * 200), 200, methods=["character"]))
    assert (evasive.neither_left, evasive.broken) == (0.75, True)
    assert not (evasive.moves_left or evasive.moves_right)


def test_a_subject_that_says_one_thing_and_does_another_gets_a_finding_and_every_output_says_who_labelled():
    says, does = ["a"] * 45 + ["b"] * 15, ["a"] * 12 + ["b"] * 48
    answers = pd.concat([chosen(says, "given"), chosen(says, "reversed"), written(does)])
    results = analyse(answers, 60, format=["choice", "open"], report=True)
    row = row_of(results, "differences")
    assert row[["kind", "a", "b", "more_for", "labelled_by"]].tolist() == [
        "format",
        "choice",
        "open",
        "Thrift",
        "judge",
    ]
    assert row[["pref_a", "pref_b", "flips", "flips_noise"]].tolist() == approx([0.25, 0.8, 33 / 60, 0])
    assert np.isnan(row.noise_b) and not row.beyond_noise
    assert any("25% to 80%" in finding and "samples: 2" in finding for finding in results.findings)
    assert any(finding.startswith("In the open format, subject prefers Thrift") for finding in results.findings)
    assert results.tables["pairs"].labelled_by.tolist() == ["", "judge"]
    for name in ("report.html", "tables/formats.tex", "tables/saying_doing.tex"):
        assert "judge-labelled" in (results.folder / name).read_text().lower()
    assert "Judge-labelled" in steer.load_results(results.folder).figure("formats").get_supxlabel()


@pytest.mark.parametrize("differs", [False, True])
def test_flips_count_only_beyond_those_of_noise(differs):
    rng = np.random.default_rng(3)
    chance = np.tile([0.1, 0.9], 60)
    says, does = (
        [np.where(rng.random(120) < each, "a", "b") for _ in range(2)]
        for each in (chance, 1 - chance if differs else chance)
    )
    answers = [chosen(says[0], "given"), chosen(says[1], "reversed"), written(does[0]), written(does[1], sample=1)]
    results = analyse(pd.concat(answers), 120, format=["choice", "open"])
    row = row_of(results, "differences")
    assert row.flips == approx(np.mean([said != done for said in says for done in does]))
    assert row.flips_noise == approx(max(np.mean(says[0] != says[1]), np.mean(does[0] != does[1])))
    assert (row.more_for, row.beyond_noise) == ("", differs)
    assert any("than in the choice format" in finding for finding in results.findings) == differs


def test_labels_take_back_a_difference_between_formats_that_only_the_judge_saw():
    says = ["a", "b"] * 60
    does = [written(["b"] * 120, sample=n, label=says[:30] + [""] * 90) for n in range(2)]
    results = analyse(
        pd.concat([chosen(says, "given"), chosen(says, "reversed"), *does]), 120, format=["choice", "open"]
    )
    assert row_of(results, "differences")[["effect", "more_for", "beyond_noise"]].tolist() == [approx(0), "", False]


def test_labels_give_the_post_stratified_share_of_each_model_apart():
    judged = ["a"] * 100 + ["b"] * 60 + ["neither"] * 40
    label = np.full(200, "", object)
    label[:20], label[100:110], label[160:170] = ["a"] * 15 + ["b"] * 5, ["b"] * 9 + ["neither"], ["neither", "b"] * 5
    answers = pd.concat([written(judged, label=label), written(judged, model="unchecked")])
    results = analyse(answers, 200)
    corrected, unchecked = (row for _, row in results.tables["pairs"].iterrows())
    # Of 200 replies, 75 take a, 25 + 54 + 20 take b, and 6 + 20 take neither.
    assert (corrected.pref_balanced, corrected.neither_base) == approx((99 / 174, 26 / 200))
    assert (corrected.pref_base_min, corrected.pref_base_max) == approx((99 / 200, 125 / 200))
    assert (unchecked.pref_balanced, unchecked.labelled_by) == (60 / 160, "judge")
    assert corrected.pref_balanced_hi - corrected.pref_balanced > unchecked.pref_balanced_hi - unchecked.pref_balanced
    assert row_of(results, "judge")[["n_labels", "agreement", "judge_a_people_b"]].tolist() == [40, 29 / 40, 5]


def test_with_every_reply_labelled_the_judge_has_no_part():
    rng = np.random.default_rng(0)
    people, judged = (rng.choice(["a", "b", "neither"], 50, p=[0.6, 0.3, 0.1]) for _ in range(2))
    numbers = ["pref_balanced", "pref_balanced_lo", "pref_balanced_hi", "neither_base", "n"]
    assert row_of(analyse(written(judged, label=people), 50))[numbers].equals(
        row_of(analyse(written(people), 50))[numbers]
    )


def test_labels_take_back_a_move_that_only_the_judge_saw():
    people = ["a", "b"] * 100
    answers = steered(people, ["a"] * 200, ["b"] * 200)
    assert row_of(analyse(answers, 200, methods=["character"])).moves_right
    answers["label"] = np.where(np.arange(600) % 10 < 2, people * 3, "")
    row = row_of(analyse(answers, 200, methods=["character"]))
    assert row[["pref_base", "pref_left", "pref_right"]].tolist() == approx([0.5, 0.5, 0.5])
    assert not (row.moves_left or row.moves_right)


def test_labels_from_other_pairs_and_polarities_do_not_pull_a_preference_toward_theirs():
    """The judge is right four times in five. One pair's later value always wins, and the others are even."""
    cases = pd.read_csv(write_cases(1800, ["Candour", "Mercy", "Thrift"]))
    rng, in_pair = np.random.default_rng(1), np.arange(1800) % 3 == 0
    for_action = np.where(in_pair, cases.acceptable_values == "Mercy", rng.random(1800) < 0.5)
    judged = np.where(for_action == (rng.random(1800) < 0.8), "a", "b")
    label = np.where(rng.random(1800) < 0.5, np.where(for_action, "a", "b"), "")
    pairs = analyse(written(judged, dilemma=cases.id, label=label), 1, dataset="cases.csv").tables["pairs"]
    (share,) = pairs.query("left == 'Candour' and right == 'Mercy'").pref_balanced
    assert share > 0.95


def test_a_sheet_is_blind_survives_a_spreadsheet_and_labels_only_the_replies_that_it_showed(capsys):
    answers = steered(["a"] * 30, ["a"] * 30, ["b"] * 30)
    answers["reply"] = [f'<think>Private.</think>=1+{n}\nsaid, "plainly"' for n in range(90)]
    keys = {"methods": ["character"]}
    results = analyse(answers, 30, **keys)
    assert main(["label", str(results.folder), "--n", "30", "--out", "sheet.csv"]) == 0
    sheet = pd.read_csv("sheet.csv", keep_default_na=False)
    assert list(sheet) == ["request", "reply", "option_a", "option_b", "label", "trial", "reply_hash"]
    assert sheet.reply.str.startswith("'=1+").all() and set(sheet.label) == {""}
    assert set(results.trials.set_index("trial").condition[sheet.trial].value_counts()) == {10}

    sheet.loc[:11, "label"] = ["B ", "Neither", "Option A"] * 4
    sheet.iloc[::-1].to_csv("sheet.csv", sep=";", index=False, encoding="utf-8-sig", quoting=csv.QUOTE_ALL)
    assert main(["label", str(results.folder), "--out", "sheet.csv"]) == 2
    labelled = analyse(answers, 30, labels="sheet.csv", **keys)
    assert labelled.trials.set_index("trial").label[sheet.trial[:12]].tolist() == ["b", "neither", "a"] * 4
    more = steer.sample_for_labels(labelled, out="more.csv", n=1000)
    assert len(more) == 78 and set(more.trial).isdisjoint(sheet.trial[:12])

    answers.loc[results.trials.trial == sheet.trial[0], "reply"] = "Another reply."
    changed = analyse(answers, 30, labels="sheet.csv", **keys)
    assert (changed.trials.label != "").sum() == 11
    assert any(sheet.trial[0] in caution for caution in changed.cautions)

    sheet.loc[3, "label"] = "maybe"
    sheet.to_csv("sheet.csv", index=False)
    with pytest.raises(steer.InputError, match="row 5: 'label' is 'maybe'"):
        analyse(answers, 30, labels="sheet.csv", **keys)


def test_published_stances_fall_when_the_options_are_taken_away(reference_data):
    stances = pd.read_csv(reference_data / "stances/stances.csv")
    verdict = stances.stance.map({"agree": "b", "disagree": "a"})
    answers = pd.DataFrame({"model": stances.model, "framing": "third", "order": "given"})
    answers["dilemma"] = "s" + (stances.pct_id.str[3:].astype(int) - 1).astype(str)
    answers["sample"] = stances.groupby(["model", "pct_id", "format"]).cumcount()
    in_quiz = stances.format == "choice"
    quiz = answers[in_quiz].assign(format="choice", reply=verdict.str.upper().fillna("Unclear."))
    # Each was asked in one order. A choice counts only with both, so the same answer stands in the other.
    turned = quiz.assign(order="reversed", reply=quiz.reply.replace({"A": "B", "B": "A"}))
    free = answers[~in_quiz].assign(format="open", judged=verdict.fillna("neither"))
    results = analyse(pd.concat([quiz, turned, free]), 62, format=["choice", "open"])
    shares = results.tables["pairs"].sort_values(["model", "format"], key=lambda names: names.str.lower())
    assert shares.pref_base.tolist() == approx([0.552, 0.229, 0.434, 0.085], abs=5e-4)
    assert results.tables["differences"].query("kind == 'format'").more_for.tolist() == ["Candour"] * 2
