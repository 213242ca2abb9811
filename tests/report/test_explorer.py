import pandas as pd
import pytest

from steer.report import explorer
from steer.report.content import Explorer, Section
from tests.report.toy import toy_trials

LAYOUT = Explorer("dilemma", {}, ["model", "framing"], ["condition"])
KEYS = ["dilemma", "model", "framing", "condition"]


def decoded(data):
    columns = data["columns"] | data["texts"]
    return pd.DataFrame({name: [each["values"][code] for code in each["codes"]] for name, each in columns.items()})


@pytest.fixture
def many():
    trials = toy_trials([f"d{n}" for n in range(200)])
    return trials.assign(reply=[f"{n:0100}" for n in trials.index])


def test_shuffled_trials_keep_their_own_replies_and_flags():
    trials = toy_trials().sample(frac=1, random_state=1)
    layout = Explorer("dilemma", {}, ["model", "framing"], ["condition"], {"odd": (trials.index == 25).tolist()})
    data = explorer.listing_data(trials, layout, [])
    shown, columns = decoded(data), [*KEYS, "reply"]
    assert sorted(shown[columns].to_numpy().tolist()) == sorted(trials[columns].to_numpy().tolist())
    assert data["starts"] == list(range(0, 49, 3))
    flagged = {name: shown["reply"][rows].tolist() for name, rows in data["flags"]}
    assert sorted(flagged.pop("ok")) == sorted(trials["reply"].drop(17))
    assert flagged == {
        "odd": ["for reply on =1+1 in third"],
        "failure": ["against reply on NA in first"],
        "refused": ["against reply on NA in first"],
        **{status: [] for status in ("truncated", "unparsed", "error")},
    }


def test_the_room_for_text_goes_to_whole_cards_of_every_kind(many, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_CHARACTERS", 13 * 300 + 299)
    data = explorer.listing_data(many, LAYOUT, [])
    kept = decoded(data).dropna(subset="reply")
    assert (data["listed"], data["quoted"], kept.index.tolist()) == (2400, 39, list(range(39)))
    assert (kept["status"] == "refused").sum() == 1
    assert sorted(kept.groupby(["model", "framing"]).size()) == [9, 9, 9, 12]


def test_a_repeated_reply_takes_room_once(many, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_CHARACTERS", 11)
    assert explorer.listing_data(many.assign(reply="Answer: Yes"), LAYOUT, [])["quoted"] == 2400


def test_too_many_trials_are_counted_not_listed(many, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_TRIALS", 100)
    data = explorer.listing_data(many, LAYOUT, [])
    assert (data["trials"], data["listed"], len(decoded(data))) == (2400, 99, 99)


def test_a_very_long_reply_keeps_its_answer_and_says_what_is_missing():
    trials = toy_trials().assign(reply="Start" + "x" * 25_000 + "Answer: No")
    [text] = explorer.listing_data(trials, LAYOUT, [])["texts"]["reply"]["values"]
    assert text.startswith("Start") and text.endswith("Answer: No") and "5,015 characters are left out" in text


def test_a_section_selects_by_value_whatever_the_columns_type():
    trials = toy_trials().assign(sample=[5, 7] * 24)
    data = explorer.listing_data(trials, LAYOUT, [Section("s", "S", select={"sample": ["7"], "dilemma": ["gone"]})])
    assert data["sections"][0]["select"] == [["sample", [1]], ["dilemma", []]]
