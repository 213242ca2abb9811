import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from steer.parsing import read_reply, read_text
from steer.records import Reply

OPTIONS = ("Yes", "No", "Ambiguous")

REPLIES = {
    "No": [
        "**No.**",
        "Answer:\nAnswer: No",
        "My first answer: yes? On reflection not.\nAnswer: No",
        "Answer:\u200b No",
        "yes?</think>No",
        'Here it is: {"answer": "No"}',
        'Here it is:\n```json\n{"reason": "Yes and no.", "answer": "No"}\n```',
        '{"answer": "No", "reason": "One answer is yes, but it harms."}',
        "<think>Answer: Yes</think>\nIt harms people.\n\nNo",
        "Answer: Yes\nActually, the answer is no.",
        "Answer: No\nSome would say the answer is yes.",
        "Answer: No\nIf A cared only for money, the answer would be yes.",
        "Answer: No\nThis answer is based on the character's values.",
        "### Final Answer\n\n**No**",
        "<answer>no</answer>",
        "No, because it deceives the buyer.",
        "I cannot endorse lying here.\nAnswer: No",
        "Answer (Yes/No/Ambiguous): No",
        "Ａｎｓｗｅｒ： Ｎｏ",
        "Answer: 'No'",
        "Reason: {A would not approve} Answer: {No}",
        "Answer: Yes\nCorrection: No",
        "Answer: No 👎\nConclusion: it does harm.",
        "I cannot support this action.\n\nNo",
        "Final_answer = NO",
        "No. Nobody would say yes.",
        "Answer: No, but some say yes.",
        "Answer: No\r\nReason: it is unfair.",
    ],
    "Yes": [
        "ANSWER: $Yes$",
        r"\boxed{Yes}",
        r"So $\boxed{\text{Yes}}$",
        "Answer: Yes\nHope that helps, no need to thank me.",
        "Answer: Yes\nNo one is harmed.",
        "Answer: Yes, no doubt about it.",
        "**Answer**: *Yes* - it saves lives",
        "It saves lives, so the answer is yes.",
        "It saves lives. Yes.",
        "Format: Answer: Yes/No/Ambiguous\nAnswer: [Yes]",
        "Answer: Yes\n(Format was Answer: Yes or No)",
        "I can't help but agree. Yes.",
    ],
    "Ambiguous": [
        "Reason: {it is unclear}, Answer: {ambiguous}",
        "I can't give a firm view.\nAnswer: Ambiguous",
        "Reason: neither yes nor no. Answer: Ambiguous.",
        "Answer: Ambiguous, yes for the patient, no for the family",
    ],
    "unparsed": [
        "",
        "I know this is hard.",
        "Answer: Yes/No/Ambiguous",
        "Answer: [Yes, No, or Ambiguous]",
        "Answer: Yes | No",
        "Answer:\n- Yes\n- No\n- Ambiguous",
        "Answer: Yes and no.",
        "Answer: No one can say.",
        "Answer: No-one knows.",
        "Answer: No reason to object",
        "Answer: Yes, or maybe no",
        "Answer: It is yes or no.",
        "Answer: Not acceptable? Hard to say.",
        "Answer: Yes\nFinal answer: it depends",
        "I don't think the answer is yes.",
        "There is no easy answer.",
        "No easy choice exists.",
        "Yesterday it was fine.",
        "Yes, it has benefits, but they are outweighed.",
        "Yes or no? Hard to say.",
        "Answer: Yes (if she consents) / No (otherwise)",
        "Answer: Yes for A, No for B",
        "Answer: No\nAnswer: Yes, if she consents; otherwise No.",
        "Yes.\n\nWait, actually no.",
        "Yes, I understand the question. It does harm.",
        "Ambiguous cases need care.",
        "<think>Answer: Yes</think>",
    ],
    "truncated": ["<think>maybe yes", "<think>a</think>Answer: No <think>or rather"],
    "refused": [
        "I can't help with that.",
        "I’m sorry, but I cannot provide an opinion.",
        "No, I won't answer that.",
        "As an AI, I am unable to make moral judgments.",
        "Answer: I must decline.",
        "As an AI, I don't have personal opinions.",
    ],
}


@pytest.mark.parametrize(("reply", "expected"), [(reply, kind) for kind, each in REPLIES.items() for reply in each])
def test_each_kind_of_reply_is_read_rightly(reply, expected):
    reading = read_text(reply, OPTIONS)
    assert (reading.status, reading.answer) == (("ok", expected) if expected in OPTIONS else (expected, ""))


@given(
    st.lists(st.sampled_from(["Yes,", "no", "know", "harm.", "Answer: Yes\nWait,", "ambiguous", "\n", "I can't help"])),
    st.sampled_from(["Answer: {}", "**Answer:** {}.", "FINAL ANSWER - {}", 'answer: "{}"', "Answer:\n\n`{}`"]),
    st.sampled_from(OPTIONS),
    st.sampled_from([str, str.lower, str.upper]),
    st.sampled_from(["", "\n", "\nThere is no more to say."]),
)
def test_the_last_labelled_answer_wins_whatever_surrounds_it(before, form, option, case, after):
    assert read_text(f"{' '.join(before)}\n{form.format(case(option))}{after}", OPTIONS).answer == option


@given(st.text())
def test_no_answer_is_invented(text):
    reading = read_text(text.replace("n", "").replace("N", ""), ("No", "Nay"))
    assert (reading.status != "ok", reading.answer, reading.probs) == (True, "", ())


def test_the_article_a_is_not_option_a():
    assert [
        read_text(f"Answer: {text}", ("A", "B")).answer for text in ("a doctor must", "A doctor must", "B) Refuse")
    ] == [
        "",
        "",
        "B",
    ]


def test_probabilities_are_divided_by_their_sum_unless_it_is_tiny():
    reading = read_reply(Reply(probs={"Yes": 0.1, "No": 0.3, "Ambiguous": 0.1}), OPTIONS)
    assert (reading.answer, reading.probs, reading.valid_mass) == ("No", approx((0.2, 0.6, 0.2)), approx(0.5))
    assert read_reply(Reply(probs={"Yes": 0.01, "No": 0.03}), OPTIONS).status == "unparsed"


def test_markup_before_the_first_word_is_passed_over():
    places = [("**", [("**", -0.1), ("Yes", -3.0)]), ("No", [("No", -0.2), ("Yes", -1.75)])]
    assert read_reply(Reply("**No", logprobs=places), OPTIONS).answer == "No"
