"""LoRA adapters, against the models that peft saved them from."""

import json
import shutil
from pathlib import Path

import pytest

from steer.errors import InputError
from steer.models import open_backend
from steer.models.base import CallError
from tests.models.checkpoints import (
    PROMPT,
    ask,
    byte_tokenizer,
    elicit,
    llama,
    local,
    multimodal,
    plain_probs,
    save,
    template,
    torch,
    transformers,
)

peft = pytest.importorskip("peft")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft")


def train(base=None, seed=1, **config):
    """Save an adapter with random weights, for the model in `tiny`, and return the two together."""
    base = base or transformers.AutoModelForCausalLM.from_pretrained("tiny", dtype=torch.float32)
    torch.manual_seed(seed)
    model = peft.get_peft_model(base, peft.LoraConfig(**{"r": 2, "target_modules": ["q_proj", "v_proj"], **config}))
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data += torch.randn_like(weight) / 10
    model.save_pretrained("lora")
    return model.eval()


def edit_adapter(**changes):
    path = Path("lora/adapter_config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "config",
    [
        {"lora_dropout": 0.5},
        {"use_dora": True},
        {"modules_to_save": ["lm_head"]},
        {"init_lora_weights": "pissa"},
        {"target_modules": ["embed_tokens", "up_proj"]},
    ],
)
def test_an_adapter_gives_the_probabilities_of_the_model_that_was_trained(config):
    save(llama().to(torch.bfloat16))
    expected = plain_probs(train(**config), rel=1e-3)
    assert ask(local()).probs != expected
    assert ask(local("lora")).probs == expected


def test_a_plain_adapters_base_stays_in_16_bits():
    from steer.models.local.engine import load
    from steer.models.local.weights import Compact

    save(llama().to(torch.bfloat16))
    train()
    backend = open_backend(local("lora"))
    attention = load(backend.checkpoint, backend.params, compact=True).model.model.layers[0].self_attn
    assert isinstance(attention.q_proj.base_layer.weight, Compact)


def test_an_adapter_brings_its_own_template_and_added_tokens():
    save(llama())
    base = transformers.AutoModelForCausalLM.from_pretrained("tiny")
    base.resize_token_embeddings(300, mean_resizing=False)
    model = train(base)
    byte_tokenizer(template(first="Mine.")).save_pretrained("lora")
    assert ask(local("lora")).probs == plain_probs(model, f"Mine.{PROMPT}")


@pytest.mark.parametrize("kind", ["Mistral3", "Qwen3_5"])
def test_an_adapter_of_a_multimodal_model(kind):
    save(multimodal(kind))
    base = transformers.AutoModelForImageTextToText.from_pretrained("tiny")
    model = train(base, target_modules=["up_proj"])
    assert ask(local("lora")).probs == plain_probs(model)


def test_an_adapter_is_known_by_its_own_content_and_its_bases():
    save(llama())
    train()
    shutil.copytree("lora", "moved")
    assert [each.reply_id for each in elicit(local("lora"), local("moved"))] == [1, 1]
    train(seed=2)
    assert elicit(local("lora"))[0].reply_id == 2
    save(llama(seed=3))
    assert elicit(local("lora"))[0].reply_id == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target_modules": ["q_proj", "v_proj", "up_proj"]}, "lacks weights.*up_proj.lora_A"),
        ({"target_modules": ["q_proj"]}, "no place in its base model.*v_proj.lora_A"),
        ({"r": 3}, "does not fit its base model"),
    ],
)
def test_an_adapter_that_does_not_fit_stops_the_model(changes, message):
    save(llama())
    train()
    edit_adapter(**changes)
    with pytest.raises(CallError, match=message):
        ask(local("lora"))


def test_an_adapter_takes_a_device_map_unless_that_offloads():
    save(llama())
    assert plain_probs(train()) == ask(local("lora", params={"device_map": "auto"})).probs
    with pytest.raises(CallError, match="'device_map' offloads"):
        ask(local("lora", params={"device_map": {"model": "cpu", "lm_head": "disk"}}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"base_model_name_or_path": "/no/such/base"}, "was trained on /no/such/base.*Correct 'base_model_name"),
        ({"base_model_name_or_path": None}, "names no base model"),
        ({"peft_type": "PREFIX_TUNING"}, "not a plain LoRA adapter"),
    ],
)
def test_an_adapter_that_cannot_be_placed_is_refused_at_once(changes, message):
    save(llama())
    train()
    edit_adapter(**changes)
    with pytest.raises(InputError, match=message):
        open_backend(local("lora"))
