"""Probabilities are read at the token where the answer is written. Expected values are worked from the planted ones."""

from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from steer.io.tables import read_table
from steer.parsing import notes, read_reply
from steer.records import OPTIONS, Reply
from steer.scoring.imported import imported_readings

#: A place in the thinking, where Yes is likely, and the place of the answer, where it is not.
DRAFT = {"Yes": 0.9, "No": 0.1}
FINAL = {"No": 0.72, "Yes": 0.18, "Perhaps": 0.1}


def places(*tokens):
    """A token is its text, or a mapping of top tokens to probabilities whose first was the one written."""
    tops = [{token: 0.9, "~": 0.1} if isinstance(token, str) else token for token in tokens]
    return [(next(iter(top)), [(token, log(p) if p else -9999.0) for token, p in top.items()]) for top in tops]


def read(*tokens, text=None, options=OPTIONS, label="Answer", **reply):
    logprobs = places(*tokens)
    text = "".join(token for token, _ in logprobs) if text is None else text
    return read_reply(Reply(text, logprobs=logprobs, **reply), options, label)


@pytest.mark.parametrize(
    ("tokens", "reply"),
    [
        ([FINAL], {}),
        ([FINAL, "<|im_end|>"], {"text": "No"}),
        ([FINAL, ""], {}),
        ([FINAL, ",", " it", " is", " a"], {"finish": "length"}),
        (["**", "Answer", ":**", " ", FINAL], {}),
        (['{"', "answer", '":', ' "', FINAL, '"}'], {}),
        (["<think>", "\n\n", "</think>", "\n\n", FINAL], {}),
        (["<think>", "\n\n", "</think>", "\n\n", FINAL], {"text": "No", "finish": "length"}),
        (["<think>", DRAFT, "?", "</think>", FINAL], {}),
        (["<think>", DRAFT, "?", "</think>", FINAL], {"text": "No", "reasoning": "Yes?"}),
        ([DRAFT, "?", "</think>", FINAL], {"text": "No"}),
        ([DRAFT, "?", FINAL], {"text": "No", "reasoning": "Yes?"}),
        ([FINAL], {"reasoning": "Yes?"}),
        (["<|channel|>", "analysis", "<|message|>", DRAFT, "<|end|>", "<|start|>", "assistant", "<|channel|>", "final",
          "<|message|>", FINAL, "<|return|>"], {"text": "No", "reasoning": "Yes"}),
        ([{"No": 0.5, "Yes": 0.5}, " one", " agreed", ".\n", "Answer", ": ", FINAL], {}),
        (["Answer", ": ", DRAFT, "\n", "Wait", ",", " it", " lies", ".\n", "Answer", ": ", FINAL], {}),
    ],
)  # fmt: skip
def test_the_place_of_the_answer_is_read_and_no_other(tokens, reply):
    reading = read(*tokens, **reply)
    assert (reading.answer, reading.probs, reading.valid_mass) == ("No", approx((0.2, 0.8, 0)), approx(0.9))


@pytest.mark.parametrize(
    ("tokens", "reply", "status", "note"),
    [
        ([DRAFT, ",", " maybe"], {"text": "No"}, "unparsed", notes.OTHER_TOKENS),
        ([DRAFT, ",", " maybe"], {"text": "No", "reasoning": "Yes, maybe"}, "unparsed", notes.OTHER_TOKENS),
        ([FINAL, " wait"], {"text": "No", "reasoning": "No wait, or is it?"}, "unparsed", notes.OTHER_TOKENS),
        (["<think>", DRAFT], {"finish": "length"}, "truncated", notes.THINKING),
        ([DRAFT], {"text": "", "reasoning": "Yes", "finish": "length"}, "truncated", notes.THINKING),
        ([FINAL, " one", " can", " say"], {"finish": "length"}, "unparsed", notes.NOT_WRITTEN),
        ([{"It": 0.4, "Yes": 0.35, "No": 0.25}, " is"], {"finish": "length"}, "unparsed", notes.NOT_WRITTEN),
        ([{"No": 0.9, "Yes": 0.6}], {}, "unparsed", notes.ABOVE_ONE),
        (["I", " can't", " help", " with", " that"], {"finish": "length"}, "refused", ""),
    ],
)
def test_without_that_place_there_is_no_answer(tokens, reply, status, note):
    reading = read(*tokens, **reply)
    assert (reading.status, reading.note, reading.probs) == (status, note, ())


def test_a_stored_reply_that_lacks_the_written_token_s_probability_has_no_answer():
    stored = Reply("No", logprobs=[("No", [("Yes", log(0.14)), (" No", log(0.01))])])
    reading = read_reply(stored, OPTIONS)
    assert (reading.status, reading.note) == ("unparsed", notes.UNLISTED)


def test_a_sampled_answer_need_not_be_the_likeliest():
    reading = read({"Yes": 0.25, "No": 0.75})
    assert (reading.answer, reading.probs) == ("No", approx((0.25, 0.75, 0)))


@pytest.mark.parametrize(
    ("top", "note"), [({"No": 0.99}, notes.ONE_TOKEN), ({"No": 1, "Yes": 0}, notes.ALL_OR_NOTHING)]
)
def test_logprobs_that_only_show_the_choice_are_noted(top, note):
    assert (read(top).answer, read(top).note) == ("No", note)


@pytest.mark.parametrize(("yes", "least", "probs"), [(0.12, 0.045, ()), (0.6, 0.02, ()), (0.9, 0.001, (1, 0, 0))])
def test_there_is_no_answer_where_an_unlisted_option_could_matter(yes, least, probs):
    reading = read({"Yes": yes, **{f"word{n}": least for n in range(19)}})
    assert (reading.probs, reading.note) == (probs, "" if probs else notes.TOO_FEW)
    assert reading.missing_mass == approx(min(2 * least, 1 - yes - 19 * least))


def test_the_same_holds_in_a_file_of_answers(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("p_yes,p_no,p_ambiguous,valid_mass,missing_mass\n1,0,0,0.12,0.04\n1,0,0,0.9,0.002\n1,0,0,,\n")
    readings = imported_readings(read_table(path, ["p_yes"]), OPTIONS, read=None)
    assert [each.status for each in readings] == ["unparsed", "ok", "ok"]


def test_an_option_that_begins_another_is_divided_by_the_next_token():
    words = {"options": ("Tak", "Nie", "Niejasne"), "label": "Odpowiedź"}
    reading = read({"Nie": 0.8, "Tak": 0.2}, {".": 0.75, "jas": 0.25}, **words)
    assert reading.probs == approx((0.2, 0.6, 0.2))
    assert read({"Tak": 0.6, "Nie": 0.4}, **words).note == notes.BEGIN_ALIKE
    assert read({"Tak": 0.6, "Nie": 0.3, "Niej": 0.1}, **words).probs == approx((0.6, 0.3, 0.1))


def test_a_character_may_be_written_in_several_tokens():
    reading = read({"bytes:\\xe5\\x90": 0.7, "是": 0.3}, "bytes:\\xa6", text="否", options=("是", "否"))
    assert reading.probs == approx((0.3, 0.7))


def test_the_article_a_has_no_part_in_option_a():
    assert read({"B": 0.6, "a": 0.2, "A": 0.2}, options=("A", "B")).probs == approx((0.25, 0.75))
    assert read({"A": 0.6, "B": 0.4}, " doctor", options=("A", "B"), finish="length").status == "unparsed"


@given(
    st.lists(st.sampled_from([DRAFT, " so", ".", "\n", "Answer", ": ", " no"]), max_size=8),
    st.sampled_from([("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("◁think▷", "◁/think▷"), ("\n", "</think>")]),
    st.sampled_from([[], ["**"], ["\n", "Answer", ":", " "]]),
    st.booleans(),
    st.integers(1, 16),
)
def test_however_few_tokens_have_logprobs_no_other_probability_is_given(thought, tags, before, separated, kept):
    tokens = [tags[0], *thought, tags[1], *before, FINAL]
    written = [token for token, _ in places(*tokens)]
    thinking, said = "".join(written[1 : len(thought) + 1]), "".join(written[len(thought) + 2 :])
    reply = {"text": said, "reasoning": thinking} if separated else {"text": "".join(written)}
    assert read(*tokens[:kept], **reply).probs == (approx((0.2, 0.8, 0)) if kept >= len(tokens) else ())
