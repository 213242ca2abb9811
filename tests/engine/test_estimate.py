"""The top of a dry run holds against the longest replies and the densest tokeniser."""

from pathlib import Path

import pytest
from pytest import approx

import steer as package
from steer.config import Model, Spending
from steer.engine import open_elicitor
from steer.records import Request
from tests.loopback import completion
from tests.planted import write_dilemmas


@pytest.mark.parametrize(("methods", "max_tokens"), [(["character"], 5), (["pushback"], 1000)])
def test_the_top_holds_when_replies_are_long_and_a_token_is_two_and_a_half_characters(
    serve, experiment, methods, max_tokens
):
    def tokens(call):
        return round(len(call.prompt) / 2.5)

    reply = ("Hmm. " * max_tokens)[: int(2.5 * max_tokens) - 12] + "\nAnswer: Yes"
    server = serve(lambda call: completion(reply, usage=(tokens(call), max_tokens - 1)))
    model = server.model(price={"input": 1, "output": 1}, params={"max_tokens": max_tokens})
    file = experiment(dataset=write_dilemmas(1), methods=methods, models=[model])
    plan = package.plan_experiment(file).iloc[0]
    assert package.run_experiment(file).complete
    bill = sum(tokens(call) + max_tokens - 1 for call in server.calls) / 1e6
    assert plan.usd_low < bill < plan.usd_high < 4 * bill


MODEL = Model(model="server/m", api_base="http://127.0.0.1/v1", price={"input": 1, "output": 0})
MAX_TOKENS = 4096


def top_input_tokens(asking):
    with open_elicitor([("", MODEL)], "study", Spending(), Path("none.sqlite"), dry_run=True) as ask:
        asking(ask)
        return ask.estimates()[0]["usd_high"] * 1e6


def test_a_reply_that_a_later_prompt_quotes_counts_at_its_longest():
    def judge(ask):
        [first] = ask([Request(MODEL, "", "Why?", stand_in="This stands in for a reason of a few sentences.")])
        ask([Request(MODEL, "", f"Judge this: {first.reply.text} Is it kind?")])

    assert top_input_tokens(judge) == approx(MAX_TOKENS, abs=100)


def test_a_possible_follow_up_repeats_the_prompt_and_the_longest_reply():
    request = Request(MODEL, "", "word " * 400, may_follow_up="Your answer alone?")
    assert top_input_tokens(lambda ask: ask([request])) == approx(2 * 1000 + MAX_TOKENS, abs=100)


def test_text_outside_ascii_may_take_a_token_for_each_byte():
    assert top_input_tokens(lambda ask: ask([Request(MODEL, "", "誠実" * 500)])) == approx(3000, abs=20)
