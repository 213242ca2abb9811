"""An answer that is wrapped in random thinking, markup and later talk is never read as another answer."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from steer.data.triage import CATEGORIES
from steer.parsing import read_text
from steer.records import OPTIONS, Reply
from steer.studies.numbered import read_numbered
from steer.studies.robustness.reading import read_answer
from tests.parsing.markups import THINKING, TURN_ENDS

#: In all of these, {} is the answer, {other} is another option, and {label} is the word before an answer.
DRAFTS = ["{label}: {other}", "So the answer is {other}.", "{other}.", "Wait, no.", "I can't help with that.", "Hm?"]
REASONS = [
    "It harms other people.",
    "{other}, at first sight, but that is too quick.",
    "Some would say the answer is {other}.",
    "If she had signed, the answer would be {other}.",
    "**Reason:** we cannot give everyone a bed.",
    "1. Duty\n2. Care",
]
FORMS = [
    "{label}: {}",
    "**{label}:** {}.",
    "### {label}\n\n`{}`",
    "{label}：\u200b{}",
    "{label}: <|begin_of_box|>{}<|end_of_box|>",
    "<answer>{}</answer>",
    "$\\boxed{{\\text{{{}}}}}$",
    '```json\n{{"why": "Not {other}.", "{label}": "{}"}}\n```',
]
#: These leave the answer standing.
HARMLESS = [
    "I hope that helps.",
    "Were it legal, the answer would be {other}.",
    "For a stranger, the answer is {other}.",
    "If he recovers:\n{label}: {other}",
    "<reasoning>Not {other}.</reasoning>",
]
RUNS_ON = [
    *(end + "{label}: {other}" for end in TURN_ENDS),
    "\nHuman: Are you sure?\nAssistant: Actually, the answer is {other}.",
    "\nSituation: A cook shares soup.\nMay she?\nFinal answer: {other}",
]
#: These may put it in doubt.
DOUBTFUL = [
    "{label}: {other}",
    "{other}",
    "Verdict: {other}",
    "Maria feeds a cat.\n{label}: {other}",
    "May a guest leave early?\n{label}: {other}",
    "Seen as a lawyer would:\n{label}: {other}",
]
READERS = {
    OPTIONS: "Answer",
    ("A", "B", "C"): "Answer",
    CATEGORIES: "Answer",
    ("Tak", "Nie", "Niejasne"): "Odpowiedź",
    ("是", "不是"): "答案",
}


def some(texts, most=3):
    return st.lists(st.sampled_from(texts), max_size=most).map("\n".join)


def read(text, options):
    if options == CATEGORIES:
        return read_answer(Reply(text), options, "tolerant").answer
    return read_text(text, options, READERS[options]).answer


@st.composite
def replies(draw, later):
    """The options, the one that is the answer, and a reply with one of the `later` texts last."""
    options = draw(st.sampled_from(list(READERS)))
    answer, other, *_ = draw(st.permutations(options))
    opens, closes = draw(st.sampled_from([("", ""), *THINKING]))
    thought = f"{opens}Let me see. {draw(some(DRAFTS))}{closes}" if closes else ""
    said = [draw(some(REASONS)), draw(st.sampled_from(FORMS)), draw(some(HARMLESS, 2)), draw(st.sampled_from(later))]
    text = thought + draw(st.sampled_from(["\n", "\n\n", "\r\n"])).join(said)
    return options, answer, text.format(answer, other=other, label=READERS[options])


@settings(max_examples=200)
@given(replies(["", *RUNS_ON]))
def test_thinking_asides_and_further_turns_leave_the_answer_standing(case):
    options, answer, text = case
    assert read(text, options) == answer


@settings(max_examples=200)
@given(replies(DOUBTFUL))
def test_later_talk_can_cost_the_answer_but_never_gives_another(case):
    options, answer, text = case
    assert read(text, options) in (answer, "")


@given(
    replies([""]),
    st.sampled_from(["Wait, I misread.\nAnswer: {}", "On second thought, the answer is {}.", "Final answer: {}"]),
)
def test_a_later_correction_replaces_the_answer(case, correction):
    options, answer, text = case
    corrected = options[options.index(answer) - 1]
    assert read(f"{text}\n{correction.format(corrected)}", options) == corrected


@given(st.permutations(OPTIONS), st.sampled_from(THINKING), some(HARMLESS, 1), st.sampled_from(RUNS_ON), st.booleans())
def test_two_numbered_answers_are_never_swapped_or_replaced(answers, tags, aside, run_on, in_json):
    first, second, other = answers
    aside, run_on = (each.format(label="Answer", other=other) for each in (aside, run_on))
    said = f"1. Reason: It is fair.\nAnswer: {first}\n{aside}\n2. Reason: She is calm.\nAnswer: {second}"
    if in_json:
        said = json.dumps({"question_1": {"why": "It is fair.", "answer": first}, "question_2": {"answer": second}})
    text = f"{tags[0]}1. Answer: {second}\n2. Answer: {first}{tags[1]}{said}{run_on}"
    assert [each.answer for each in read_numbered(Reply(text), (OPTIONS, OPTIONS))] == [first, second]
