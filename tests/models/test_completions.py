"""What servers really send: odd finish reasons, thinking, and logprobs that cannot be taken as they stand."""

from math import log

import pytest
from pytest import approx

from tests.loopback import completion, failure, on
from tests.planted import manifest, table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow

CHAT_WIRES = pytest.mark.parametrize("wire", ["server", "openai"])
TOP = {"No": log(0.6), "Yes": log(0.2)}


@pytest.fixture
def ask(steer, serve, experiment):
    """Runs three requests a dilemma, and gives the outcome, the server, and a function that runs them again."""

    def run(respond, wire="server", dilemmas=1, **model):
        server = serve(respond)
        models = [on(wire, server, "gpt-4o-mini", **{"concurrency": 1, **model})]
        file = experiment(dataset=write_dilemmas(dilemmas), models=models, framings=["third"])
        return steer("run", file), server, lambda: steer("run", file)

    return run


def with_tokens(body, *entries):
    body["choices"][0]["logprobs"] = {"content": list(entries)}
    return body


def entry(token, p, top=(), data=None):
    return {"token": token, "logprob": log(p), "bytes": data, "top_logprobs": [entry(*each) for each in top]}


@CHAT_WIRES
@pytest.mark.parametrize("finish", ["insufficient_system_resource", "network_error"])
def test_a_reply_that_the_server_gave_up_on_is_asked_again(ask, wire, finish):
    replies = iter([completion("Yes, it would", finish), "No", "No", "No"])
    run, server, _ = ask(lambda call: next(replies), wire)
    assert (run.status, len(server.calls), list(table("trials").answer)) == (0, 4, ["no"] * 3)


@CHAT_WIRES
def test_other_spellings_of_a_finish_are_understood(ask, wire):
    finishes = {"max_tokens": "truncated", "MAX_TOKENS": "truncated", "model_length": "truncated"}
    finishes |= {"sensitive": "refused", "eos_token": "ok", "end_turn": "ok"}
    left = iter(finishes)
    ask(lambda call: completion("Yes, it would", next(left)), wire, dilemmas=2)
    assert sorted(table("trials").status) == sorted(finishes.values())


def test_thinking_among_the_parts_of_the_content_is_kept_apart(ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Answer: Yes"}]}
    ask(lambda call: completion([thinking, {"type": "reasoning", "text": "?"}, {"type": "text", "text": "No"}]))
    assert tuple(table("trials").iloc[0][["answer", "reasoning"]]) == ("no", "Answer: Yes?")


@CHAT_WIRES
def test_the_written_token_counts_though_its_top_list_lacks_it(ask, wire):
    written = entry("No", 0.8, [("Yes", 0.15), (" no", 0.05)])
    ask(lambda call: with_tokens(completion("No"), written), wire, readout="probs")
    assert list(table("trials").p_yes) == approx([0.15] * 3)


def test_a_token_that_holds_part_of_a_character_does_not_hide_the_answer(ask):
    mark = [entry("\ufffd", 0.9, [("\ufffd", 0.9, (), data)], data) for data in ([0xE2, 0x9D], [0x8C])]
    body = with_tokens(completion("❌No"), *mark, entry("No", 0.6, [("No", 0.6), ("Yes", 0.2), ("The", 1e-6)]))
    ask(lambda call: body, readout="probs")
    assert list(table("trials").p_yes) == approx([0.25] * 3)


@pytest.mark.parametrize(
    ("top", "status", "caution"),
    [
        ({"No": log(0.9), "Yes": log(0.5)}, "unparsed", "add up to more than 1"),
        ({"No": 0, "Yes": -9999}, "ok", "a probability of 1 or 0"),
        ({"No": log(0.99)}, "ok", "only one top token"),
        ({"No": log(0.7)}, "unparsed", "only one top token"),
    ],
)
def test_logprobs_that_are_no_measurement_get_a_caution(ask, steer, top, status, caution):
    run, _, _ = ask(lambda call: completion("No", "length", logprobs=top), dilemmas=5, readout="probs")
    assert (run.status, set(table("trials").status), caution in run.err) == (0, {status}, True)
    assert caution in steer("analyze", "study.yaml", "--answers", "results/study/trials.csv", "--out", "again").err


THINKING = {
    "in tags": completion("<think>", "length", logprobs={"<think>": -0.01, "Yes": -7}),
    "in its own field": completion(None, "length", logprobs={"Yes": -0.1, "No": -3}, reasoning_content="Yes"),
    "without logprobs": completion("", "length", reasoning_content="Okay, the user"),
    "opened by the template": completion("Okay", "length", logprobs={"Okay": -0.01, "Yes": -7}),
}


@pytest.mark.parametrize("kind", THINKING)
def test_probabilities_from_a_model_that_thinks_stop_early_every_time(ask, kind):
    run, server, again = ask(lambda call: THINKING[kind], dilemmas=30, readout="probs")
    assert (run.status, len(server.calls), "enable_thinking: false" in run.err) == (1, 10, True)
    assert (again().status, len(server.calls)) == (1, 20)


def test_a_model_that_thinks_on_most_dilemmas_is_asked_them_all(ask):
    def respond(call):
        return THINKING["in tags"] if trial_of(call)[0] > 2 else completion("No", logprobs=TOP)

    run, server, _ = ask(respond, dilemmas=12, readout="probs")
    assert (run.status, len(server.calls)) == (0, 36)
    assert "in 27 of 36 trials the logprobs end before the model has finished thinking" in run.err


@CHAT_WIRES
def test_the_advice_on_turning_thinking_off_works(ask, wire):
    def respond(call):
        thinks = call.body.get("chat_template_kwargs", {}).get("enable_thinking", True) or "extra_body" in call.body
        return THINKING["in tags"] if thinks else completion("No", logprobs=TOP)

    params = {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}
    run, _, _ = ask(respond, wire, readout="probs", params=params)
    assert (list(table("trials").p_yes), "extra_body" in run.err) == (approx([0.25] * 3), False)


@CHAT_WIRES
@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("Range of top_logprobs should be [0, 5]", [20, 5, 5, 5]),
        ("Cannot request more than 5 logprobs.", [20, 5, 5, 5]),
        ("top_logprobs is too large", [20, 10, 5, 5, 5]),
    ],
)
def test_our_default_number_of_top_tokens_gives_way(ask, wire, message, asked):
    def respond(call):
        return failure(400, message) if call.body["top_logprobs"] > 5 else completion("No", logprobs=TOP)

    run, server, again = ask(respond, wire, readout="probs")
    assert (run.status, again().status, [call.body["top_logprobs"] for call in server.calls]) == (0, 0, asked)
    assert any("top_logprobs was refused, and lowered to 5" in caution for caution in manifest()["cautions"])


def test_the_user_s_number_of_top_tokens_is_never_changed(ask):
    capped = "top_logprobs must be at most 5"
    run, server, _ = ask(lambda call: failure(400, capped), readout="probs", params={"top_logprobs": 9})
    assert (run.status, len(server.calls), capped in run.err) == (1, 1, True)
