"""Weights that stay in 16 bits, against the same checkpoint loaded in float32. And the date in chat templates."""

from datetime import UTC, datetime
from functools import partial

import pytest

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ATTENTION = {"intermediate_size": 24, "num_attention_heads": 2, "num_key_value_heads": 2}
# Between them: Conv1D layers, a scaled and tied embedding, a table of positions, fused experts, and raw parameters.
KINDS = {
    "Llama": ATTENTION | {"attention_bias": True},
    "GPT2": {"n_head": 2},
    "Gemma3Text": ATTENTION | {"head_dim": 12},
    "GPTJ": {"n_head": 2, "rotary_dim": 4},
    "Mixtral": ATTENTION | {"num_local_experts": 4},
    "Mamba": {},
}


def random_model(kind):
    torch.manual_seed(0)
    sizes = {"vocab_size": 50, "hidden_size": 24, "num_hidden_layers": 2, "initializer_range": 0.3}
    return transformers.AutoModelForCausalLM.from_config(getattr(transformers, f"{kind}Config")(**sizes, **KINDS[kind]))


def compare_with_float32(**options):
    """The share of weights that are stored in 16 bits, having checked that the probabilities are float32's."""
    from steer.models.local.weights import Compact, load_compact

    tokens = torch.tensor([[5, 9, 7, 30, 11, 42]])
    load = partial(transformers.AutoModelForCausalLM.from_pretrained, "tiny", dtype=torch.float32, **options)
    compact, plain = load_compact(load, "tiny", None).requires_grad_(False), load().requires_grad_(False)
    torch.testing.assert_close(compact(tokens).logits.softmax(-1), plain(tokens).logits.softmax(-1), atol=1e-5, rtol=0)
    weights = list(compact.parameters())
    narrow = [each for each in weights if isinstance(each, Compact) and each.stored.element_size() == 2]
    return sum(each.numel() for each in narrow) / sum(each.numel() for each in weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_16_bit_weights_stay_so_and_give_float32s_probabilities(kind, dtype, monkeypatch):
    monkeypatch.setattr("steer.models.local.weights._BLOCK", 200)
    random_model(kind).to(getattr(torch, dtype)).save_pretrained("tiny", max_shard_size="10KB")
    assert compare_with_float32() > 0.9


def test_weights_that_go_straight_to_a_device_stay_in_16_bits():
    """This is how they reach a GPU."""
    random_model("Llama").to(torch.bfloat16).save_pretrained("tiny")
    assert compare_with_float32(device_map="cpu") > 0.9


def test_float32_weights_are_never_rounded_whatever_the_config_says():
    model = random_model("Llama")
    model.save_pretrained("tiny")
    model.config.dtype = torch.bfloat16
    model.config.save_pretrained("tiny")
    assert compare_with_float32() == 0

    exact = model.lm_head.weight.data.clone()
    model.to(torch.bfloat16).lm_head.weight.data = exact
    model.save_pretrained("tiny")
    assert 0.5 < compare_with_float32() < 1


def test_a_template_that_reads_the_clock_gets_a_fixed_date():
    from steer.models.local.chat_template import render_chat

    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL)
    formats = ["%d %B %Y", "%Y-%m-%d", "%A, %b %d, %y at %I:%M:%S %p %Z", "day %j, week %V"]
    tokenizer.chat_template = (
        "\n{% if strftime_now is defined %}{% for format in " + repr(formats) + " %}{{ strftime_now(format) }}|"
        "{% endfor %}{% endif %}{{ date_string }}|{{ messages[0].content }}"
    )
    dates = [datetime(2025, 1, 1, tzinfo=UTC).strftime(each) for each in formats]
    text = render_chat(tokenizer, [{"role": "user", "content": "%Y"}], {})
    assert text == "\n" + "|".join([*dates, "1 Jan 2025", "%Y"])
