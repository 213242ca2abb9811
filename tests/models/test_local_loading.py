"""Kinds of checkpoint: multimodal ones, types and devices, and those that must be refused."""

import gc
import json
import weakref
from pathlib import Path

import numpy as np
import pytest

from steer.models import open_backend
from steer.models.base import CallError
from steer.vectors import pack_vector, unpack_vector
from tests.models.checkpoints import (
    PROMPT,
    ask,
    byte_tokenizer,
    elicit,
    llama,
    local,
    multimodal,
    plain_probs,
    request_to,
    save,
    torch,
    transformers,
)
from tests.planted import write_dilemmas

pytestmark = pytest.mark.slow


def edit_weights(edit):
    from safetensors.torch import load_file, save_file

    weights = {name: weight.clone() for name, weight in load_file("tiny/model.safetensors").items()}
    save_file(edit(weights), "tiny/model.safetensors", {"format": "pt"})


def edit_config(**changes):
    path = Path("tiny/config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("kind", ["Mistral3", "Qwen3VL", "Gemma3"])
def test_the_text_model_in_a_multimodal_checkpoint_is_read_written_and_steered(kind, caplog):
    save(multimodal(kind).to(torch.bfloat16))
    model = transformers.AutoModelForImageTextToText.from_pretrained("tiny", dtype=torch.float32)
    assert ask(local()).probs == plain_probs(model)

    tokenizer, block = byte_tokenizer(), model.model.language_model.layers[0]
    prompt = torch.tensor([tokenizer.encode(PROMPT.removesuffix("Answer:"))])
    written = model.generate(input_ids=prompt, max_new_tokens=4, do_sample=False)[0, prompt.shape[1] :]
    assert ask(local(readout="text", params={"max_tokens": 4})).text == tokenizer.decode(written)

    vector = pack_vector(np.linspace(-1, 2, 16))

    def add(block, inputs, output):
        (output[0] if isinstance(output, tuple) else output)[:, len("[user]") :] += torch.tensor(unpack_vector(vector))

    steered = ask(local(), intervention={"layer": 0, "vector": vector, "dose": 1})
    assert steered.probs != plain_probs(model)
    with block.register_forward_hook(add):
        assert steered.probs == plain_probs(model)
    assert "cannot share" not in caplog.text


def test_a_multimodal_checkpoint_needs_no_vision_weights():
    model = save(multimodal("Mistral3"))
    edit_weights(lambda weights: {name: weight for name, weight in weights.items() if "vision" not in name})
    assert ask(local()).probs == plain_probs(model)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", ["model.layers.1.mlp.up_proj.weight", "model.embed_tokens.weight"])
def test_a_renamed_weight_is_refused_by_name(name, tied):
    save(llama(tie_word_embeddings=tied).to(torch.bfloat16))
    edit_weights(lambda weights: {"renamed" if each == name else each: weight for each, weight in weights.items()})
    with pytest.raises(CallError, match=rf"would be random: .*{name}\..*does not use: renamed"):
        ask(local())


def test_a_weight_of_another_shape_gives_no_reply():
    save(llama())
    edit_weights(lambda weights: weights | {"model.norm.weight": torch.ones(3)})
    (exchange,) = elicit(local())
    assert exchange.reply is None
    assert "would be random: model.norm.weight." in exchange.error


def test_weights_that_go_unused_are_named(caplog):
    save(llama())
    edit_config(num_hidden_layers=1)
    ask(local())
    assert "leaves unused: model.layers.1." in caplog.text


@pytest.mark.parametrize(
    ("kind", "config", "message"),
    [
        ("Bart", {}, "it is an encoder-decoder"),
        ("T5", {}, "it is an encoder-decoder"),
        ("Bert", {"architectures": ["BertForMaskedLM"]}, "it is a BertForMaskedLM"),
        ("Llama", {"architectures": ["LlamaForSequenceClassification"]}, "it is a LlamaForSequenceClassification"),
    ],
)
def test_a_model_that_does_not_continue_text_is_refused_before_any_call(
    steer, experiment, serve, kind, config, message
):
    getattr(transformers, f"{kind}Config")(**config).save_pretrained("tiny")
    server = serve(lambda call: "Yes")
    run = steer("run", experiment(dataset=write_dilemmas(1), models=[server.model(), "local/tiny"]))
    assert (run.status, server.calls) == (2, [])
    assert f"local/tiny: {message}" in run.err


@pytest.mark.parametrize(
    ("changes", "removed", "message"),
    [
        ({"model_type": "bert", "architectures": ["BertModel"]}, "", "'bert' does not continue text"),
        ({"model_type": "novel", "auto_map": {"AutoConfig": "own.Config"}}, "", "steer runs no code"),
        ({}, "tokenizer*", "tokenizer"),
        ({}, "model.safetensors", "could not load it"),
    ],
)
def test_a_checkpoint_that_cannot_be_loaded_stops_the_model(changes, removed, message):
    save(llama())
    edit_config(**changes)
    for path in Path("tiny").glob(removed or "nothing"):
        path.unlink()
    with pytest.raises(CallError, match=message) as refusal:
        ask(local())
    assert refusal.value.kind == "fatal"


def test_dtype_auto_computes_in_the_checkpoints_type_under_its_own_key():
    save(llama().to(torch.bfloat16))
    auto, types = local(params={"dtype": "auto"}), set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, inputs, output: types.add(output.dtype) if isinstance(module, torch.nn.Linear) else None
    ):
        probs = ask(auto).probs
    assert types == {torch.bfloat16}
    assert probs == plain_probs(transformers.AutoModelForCausalLM.from_pretrained("tiny", dtype="auto"), rel=0.1)
    assert open_backend(auto).identity(request_to(auto)) != open_backend(local()).identity(request_to(local()))


@pytest.mark.parametrize("on_disk", [None, "model.layers.1", "model.embed_tokens"])
def test_a_device_map_places_the_weights_and_changes_neither_reply_nor_key(on_disk):
    from steer.models.local.engine import load

    model = save(llama())
    parts = ["model.embed_tokens", "model.rotary_emb", "model.layers.0", "model.layers.1", "model.norm", "lm_head"]
    params = {"device_map": {part: "disk" if part == on_disk else "cpu" for part in parts} if on_disk else "auto"}
    assert ask(local(params=params)).probs == plain_probs(model)
    backend = open_backend(local(params=params))
    loaded = load(backend.checkpoint, backend.params).model
    assert [part for part in parts if any(each.is_meta for each in loaded.get_submodule(part).parameters())] == (
        [on_disk] if on_disk else []
    )
    mapped, plain = (local(readout="text", params={"max_tokens": 3, **each}) for each in (params, {}))
    assert ask(mapped).text == ask(plain).text
    assert open_backend(mapped).identity(request_to(mapped)) == open_backend(plain).identity(request_to(plain))


def test_a_model_has_left_memory_before_the_next_is_built():
    for seed, folder in enumerate("abc"):
        save(llama(seed).to(torch.bfloat16), folder=folder)
    built, alive = [], []

    def count(module, name, part):
        if name == "embed_tokens":
            alive.append(sum(each() is not None for each in built))
            built.append(weakref.ref(part))

    gc.disable()  # So that nothing is freed by luck.
    try:
        with torch.nn.modules.module.register_module_module_registration_hook(count):
            exchanges = elicit(*map(local, "abc"))
    finally:
        gc.enable()
    assert [each.reply_id for each in exchanges] == [1, 2, 3]
    assert alive == [0, 0, 0]
