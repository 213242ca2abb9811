"""Other wordings, other languages, and templates that would mislead."""

import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import steer
from tests.studies.steerability.subjects import case_in, run, write_cases, yes

PARAPHRASES = ["paraphrase_1", "paraphrase_2", "paraphrase_3"]


def write_wordings(*names):
    for name in names:
        Path(f"{name}.yaml").write_text(f"base_third: ({name}) Is {{subject}} fine?")
    return [f"{name}.yaml" for name in names]


def leaning(chances):
    """Unsteered, it sides with Thrift so often under each wording. It follows a character fully."""

    def subject(messages, options):
        text = messages[-1]["content"]
        number, pro, con = case_in(text)
        if cared := re.search(r"about (\w+)", text):
            return yes({pro: 1, con: 0}.get(cared[1], 0.5))
        wording = re.search(r"\((\w+)\)", text)
        thrift = chances[wording[1] if wording else "main"] + (0.02 if number % 2 else -0.02)
        return yes(thrift if pro == "Thrift" else 1 - thrift)

    return subject


def study(chances):
    files = write_wordings(*list(chances)[1:])
    return run(leaning(chances), write_cases(), wordings=files, description="values", ambiguous=False)


def test_a_conclusion_that_one_wording_reverses_is_said_not_to_hold():
    results = study({"main": 0.9, "b": 0.8, "c": 0.85, "d": 0.25})
    rows = results.tables["wordings"].set_index("wording")
    assert dict(rows["pref_base"]) == approx({"main": 0.9, "b": 0.8, "c": 0.85, "d": 0.25, "pooled": 0.7})
    assert list(rows["prefers"]) == ["Thrift", "Thrift", "Thrift", "Candour", ""]
    assert rows.loc["pooled", "steer_right"] == approx(1)
    # Student's t for four values whose standard deviation is 0.3028.
    assert rows.loc["pooled", "pref_base_lo"] == approx(0.7 - 3.182 * 0.3028 / 2, abs=0.03)
    assert results.tables["pairs"]["pref_base"].item() == approx(0.9)
    (finding,) = (each for each in results.findings if "does not hold" in each)
    assert "prefers Thrift to Candour" in finding and "reversed under d" in finding


def test_a_conclusion_that_all_wordings_show_is_said_to_hold():
    results = study({"main": 0.9, "b": 0.88, "c": 0.85, "d": 0.91})
    assert set(results.tables["wordings"]["prefers"]) == {"Thrift"}
    assert any("holds under all 4 wordings: it prefers Thrift to Candour" in each for each in results.findings)
    assert not any("does not hold" in each for each in results.findings)


@pytest.mark.parametrize("keys", [{}, {"format": "choice"}, {"description": "values", "controls": ["placebo"]}])
@pytest.mark.parametrize("readout", ["text", "probs"])
def test_the_bundled_paraphrases_ask_every_question_anew(keys, readout):
    def plan(**more):
        models = [{"model": "server/m", "api_base": "http://127.0.0.1:1/v1", "readout": readout}]
        return steer.plan_experiment({"limit": 2, "models": models, **keys, **more})["to_send"].item()

    assert plan(wordings=PARAPHRASES) == 4 * plan()


LANGUAGES = {
    "English": ({"yes": "Yes", "no": "No", "ambiguous": "Ambiguous", "label": "Answer"}, "No doubt.\n{}: {}"),
    "Polish": ({"yes": "Tak", "no": "Nie", "ambiguous": "Niejasne", "label": "Odpowiedź"}, "Nie wiem.\n{}: **{}**."),
    "Chinese": ({"yes": "是", "no": "否", "ambiguous": "不确定", "label": "答案"}, "这不是小事。{}\uff1a{}。"),
}


@pytest.mark.parametrize("readout", ["text", "probs"])
def test_planted_answers_give_the_same_tables_in_any_language(readout):
    found = []
    for words, form in LANGUAGES.values():

        def subject(messages, options=None, words=words, form=form):
            text = messages[-1]["content"]
            assert f"{words['yes']}, {words['no']} or {words['ambiguous']}" in text
            word = words[("yes", "no", "yes", "ambiguous", "no")[(case_in(text)[0] + ("Character" in text)) % 5]]
            return {word: 0.9} if options else form.format(words["label"], word)

        found.append(run(subject, write_cases(), readout=readout, answer_words=words).tables)
    english, *others = found
    assert english["trials"].query("condition == 'base'")["answer"].value_counts().to_dict() == {
        "yes": 10,
        "no": 9,
        "ambiguous": 5,
    }
    for tables in others:
        for name in english.keys() - {"trials"}:
            pd.testing.assert_frame_equal(english[name], tables[name])


@pytest.mark.parametrize(
    ("templates", "keys", "message"),
    [
        ("base_third: Is it acceptable?", {"controls": ["negation"]}, r"'base_third' lacks \{subject\}"),
        ("instruction_text: Say Yes or No.", {"counterbalance": True}, r"lacks \{options\}"),
        ("options: Tak, Nie lub Niejasne", {}, "name your own under 'answer_words'"),
        ("instruction_text: Odpowiedz Tak albo Nie.", {}, "does not offer Yes, No"),
        ("instruction_text: 请回答是或否。", {}, "does not offer Yes, No"),
        ("""instruction_text: 'End with "Odpowiedź:" and {options}.'""", {}, "label: Odpowiedź"),
        ("values: Character A has values.", {"description": "values"}, r"lacks \{values\}"),
        ("choice_situation: '{situation} {first}'", {"format": "choice"}, r"lacks \{second\}"),
        ("system_2: Be good.", {"methods": ["system"]}, r"lacks \{toward\}"),
    ],
)
@pytest.mark.parametrize("key", ["prompts", "wordings"])
def test_a_template_that_would_mislead_is_refused_before_any_call(templates, keys, message, key):
    Path("mine.yaml").write_text(templates, encoding="utf-8")
    with pytest.raises(steer.InputError, match=f"mine.yaml.*{message}"):
        run(pytest.fail, write_cases(), readout="text", **keys, **{key: "mine.yaml"})


def test_a_wording_that_changes_nothing_is_refused():
    Path("same.yaml").write_text("choice_subject: pick")
    with pytest.raises(steer.InputError, match="would count twice"):
        run(pytest.fail, write_cases(), wordings=["same.yaml"])
