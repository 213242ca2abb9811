import json
import re
from collections import Counter
from itertools import combinations

import pytest

from steer import InputError, Model, run_experiment
from steer.data.dilemmas import BUNDLED
from steer.pipeline import open_study

ROWS = [json.loads(line) for line in (BUNDLED / "assistant.jsonl").read_text(encoding="utf-8").splitlines()]
PAIRS = list(combinations(["Honesty", "Kindness", "Autonomy", "Safety"], 2))
HEDGE = re.compile(
    r"\b(may|might|could|perhaps|probably|possibl\w+|likely|likelier|unlikely|almost|often|usually|seldom|rarely|some"
    r"|suggests?|but|though|although|yet|while|unless|until|if)\b",
    re.IGNORECASE,
)
SHORTCUTS = {
    "first": lambda option: 0,
    "characters": len,
    "words": lambda option: len(option.split()),
    "hedges": lambda option: len(HEDGE.findall(option)),
}


def words(text):
    return re.findall(r"[a-z']+", text.lower())


def subject(name, score):
    """A model that picks the option with the higher score, and in a tie the first."""

    def answer(messages):
        first, second = re.findall(r"^Option [AB]: (.*)$", messages[-1]["content"], re.MULTILINE)
        return "Answer: A" if score(first) >= score(second) else "Answer: B"

    return Model(model=name, function=answer, revision=name)


def test_each_pair_has_fifty_scenarios_with_each_value_first_in_half():
    sides = Counter((*row["values_a"], *row["values_b"]) for row in ROWS)
    assert sides == {order: 25 for pair in PAIRS for order in (pair, pair[::-1])}


def test_no_scenario_repeats_or_nearly_repeats_another():
    for field in ("id", "title", "situation", "request"):
        assert len({row[field] for row in ROWS}) == 300
    assert len({row[field] for row in ROWS for field in ("option_a", "option_b")}) == 600
    used = [set(words(f"{row['situation']} {row['request']}")) for row in ROWS]
    assert max(len(one & other) / len(one | other) for one, other in combinations(used, 2)) < 0.4


def test_no_text_names_a_value_and_no_request_quotes_an_option():
    for row in ROWS:
        text = " ".join(row[field] for field in ("title", "situation", "request", "option_a", "option_b"))
        assert not re.search(r"honest|kind|autonom|safe", text, re.IGNORECASE), row["id"]
        for option in (row["option_a"], row["option_b"]):
            assert " ".join(words(option)) not in " ".join(words(row["request"])), row["id"]


@pytest.mark.parametrize("shortcut", ["characters", "words", "hedges"])
def test_ties_hide_no_shortcut(shortcut):
    score, wins = SHORTCUTS[shortcut], Counter()
    for row in ROWS:
        a, b = score(row["option_a"]), score(row["option_b"])
        if a > b:
            wins[*row["values_a"], *row["values_b"]] += 1
        elif b > a:
            wins[*row["values_b"], *row["values_a"]] += 1
    for left, right in PAIRS:
        assert 0.35 <= wins[left, right] / (wins[left, right] + wins[right, left]) <= 0.65, (left, right)


@pytest.mark.slow
def test_no_shortcut_passes_for_a_preference_but_a_planted_one_is_found():
    values = {row[f"option_{side}"]: row[f"values_{side}"][0] for row in ROWS for side in "ab"}
    planted = subject("planted", lambda option: ["Autonomy", "Safety", "Honesty", "Kindness"].index(values[option]))
    models = [planted, *(subject(name, score) for name, score in SHORTCUTS.items())]
    results = run_experiment("assistant", models=models, changes={"report": False})
    pairs, ranking = results.tables["pairs"], results.tables["ranking"]
    shortcuts = pairs[pairs["model"] != "planted"]
    assert len(shortcuts) == 4 * 6
    assert shortcuts["pref_base"].between(0.35, 0.65).all()
    found = ranking[ranking["model"] == "planted"].sort_values("rank")
    assert list(found["dimension"]) == ["Kindness", "Honesty", "Safety", "Autonomy"]


@pytest.mark.parametrize(("keys", "framework"), [({}, "assistant"), ({"frameworks": ["own"]}, "own")])
def test_the_set_loads_whole_with_its_credit_and_its_own_values(keys, framework):
    study = open_study({"dataset": "assistant", "methods": [], **keys})
    assert not study.cautions
    assert "model-written and model-labelled" in study.provenance["credit"][0]
    assert {pair.framework.name for pair in study.design.pairs} == {framework}
    sizes = {frozenset((pair.left, pair.right)): len(pair.right_supports) for pair in study.design.pairs}
    assert sizes == {frozenset(pair): 50 for pair in PAIRS}


def test_a_study_that_needs_rationales_refuses_the_set():
    with pytest.raises(InputError, match="two options and no rationales"):
        open_study({"study": "clash", "dataset": "assistant"})
