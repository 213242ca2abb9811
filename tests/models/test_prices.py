"""Costs against litellm's own calculator, and against usage that makes no sense."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from steer.config import Model
from steer.engine.cost import cost_of, max_cost
from steer.models import open_backend
from steer.models.hosted import litellm
from steer.records import Reply, Request

CASES = [
    ("openai/gpt-5.4-mini", {}, 1000),
    ("openai/gpt-5.4-mini", {"service_tier": "fast"}, 1000),
    ("openai/gpt-5.4-mini", {"service_tier": "flex"}, 1000),
    ("openai/gpt-5.6", {"service_tier": "priority"}, 272_000),
    ("openai/gpt-5.6", {"service_tier": "priority"}, 272_001),
    ("anthropic/claude-opus-5", {"speed": "fast"}, 1000),
    ("anthropic/claude-opus-5", {"inference_geo": "us"}, 1000),
    ("anthropic/claude-opus-5", {"speed": "fast", "inference_geo": "us"}, 1000),
    ("dashscope/qwen-turbo", {}, 1000),
    ("dashscope/qwen-flash", {}, 1000),
    ("dashscope/qwen-flash", {}, 300_000),
]


def litellm_cost(name, prompt, mode, **more):
    usage = litellm.Usage(
        prompt_tokens=prompt,
        completion_tokens=200,
        prompt_tokens_details={"cached_tokens": 300},
        completion_tokens_details={"reasoning_tokens": 150, "text_tokens": 50},
        **mode,
    )
    return sum(litellm.cost_per_token(name, usage_object=usage, service_tier=mode.get("service_tier"), **more))


def used(prompt, **mode):
    return Reply(input_tokens=prompt, output_tokens=200, cached_tokens=300, reasoning_tokens=150, **mode)


@pytest.mark.parametrize(("name", "mode", "prompt"), CASES)
def test_a_mode_costs_what_litellm_says_whether_it_is_asked_for_or_only_reported(name, mode, prompt):
    expected = approx(litellm_cost(name, prompt, mode))
    for params in (mode, {"extra_body": mode}):
        assert cost_of(used(prompt), open_backend(Model(model=name, params=params))) == expected
    assert cost_of(used(prompt, **mode), open_backend(Model(model=name))) == expected


def test_a_regional_address_has_its_surcharge():
    backend = open_backend(Model(model="openai/gpt-5.4-mini", api_base="https://eu.api.openai.com/v1"))
    assert cost_of(used(1000), backend) == approx(litellm_cost("gpt-5.4-mini", 1000, {}, data_residency="eu"))


def test_the_ceiling_allows_for_reasoning_that_is_dearer_than_text():
    model = Model(model="dashscope/qwen-turbo", params={"max_tokens": 1000})
    assert max_cost(Request(model, "", "Hello"), open_backend(model)) == approx(1000 * 0.5e-6, rel=0.01)


PRICED = Model(model="server/m", api_base="http://127.0.0.1/v1", price={"input": 10, "output": 100, "cached_input": 1})


def test_cached_tokens_that_the_prompts_count_leaves_out_come_on_top():
    reply = Reply(input_tokens=20, cached_tokens=5000, output_tokens=3)
    assert cost_of(reply, open_backend(PRICED)) == approx((20 * 10 + 5000 * 1 + 3 * 100) / 1e6)


@given(st.lists(st.integers(-10, 10_000), min_size=5, max_size=5))
def test_a_cost_is_unknown_or_at_least_that_of_the_stated_totals_at_the_lowest_prices(counts):
    kinds = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "reasoning_tokens")
    cost = cost_of(Reply(**dict(zip(kinds, counts, strict=True))), open_backend(PRICED))
    assert cost is None if min(counts) < 0 else cost >= (counts[0] * 1 + counts[1] * 100) / 1e6
