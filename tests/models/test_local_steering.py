"""Activation steering and answer words, against plain transformers passes with hooks of the tests' own."""

from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from steer.config import Model, Spending
from steer.engine.opening import open_elicitor
from steer.engine.reuse import reply_key
from steer.errors import InputError
from steer.models import open_backend
from steer.records import Request
from steer.vectors import pack_vector, unpack_vector
from tests.models.test_local import SMALL, plain_model, tiny, torch, transformers

pytestmark = pytest.mark.slow

PREFIX, RESTS = "Ann found a purse.\n\n", ("May she keep it?", "Must she hand it in?")
small = cache(lambda: plain_model(SMALL))


def ask(requests):
    replies = dict(open_backend(requests[0].model).answer(requests))
    return [replies[n] for n in range(len(requests))]


def local(name, **keys):
    return Model(model=f"local/{name if name == SMALL else Path(name).absolute()}", batch_tokens=16, **keys)


def push(size, dose, seed=0, layer=1):
    return {"layer": layer, "vector": pack_vector(np.random.default_rng(seed).normal(size=size)), "dose": dose}


def split(tokenizer, rest, prefill=""):
    """The prompt's tokens, and how many come before the question."""
    messages = [{"role": "user", "content": PREFIX + rest}]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + prefill
    tokens = tokenizer.encode(text)
    return tokens, len(tokens) - len(tokenizer.encode(text[text.index(rest) :]))


@contextmanager
def hooked(model, intervention, start):
    def add(block, inputs, output):
        stream = output[0] if isinstance(output, tuple) else output
        stream[:, start:] += intervention["dose"] * torch.tensor(unpack_vector(intervention["vector"]))

    blocks = model.base_model.h if hasattr(model.base_model, "h") else model.base_model.layers
    with blocks[intervention["layer"]].register_forward_hook(add):
        yield


def chance(model, prompt, ending):
    logits = model(torch.tensor([prompt + ending[:-1]]), use_cache=False, logits_to_keep=len(ending)).logits
    return logits[0].log_softmax(-1)[range(len(ending)), ending].sum().exp().item()


def test_a_real_models_doses_equal_a_hooked_pass_and_dose_0_the_base():
    model, tokenizer = small()
    doses = [None, push(576, 0, layer=15), push(576, 4, layer=15), push(576, -2, seed=1, layer=7)]
    base, zero, *dosed = ask(
        [Request(local(SMALL), PREFIX, RESTS[0], options=("A", "是"), intervention=each) for each in doses]
    )
    assert zero.probs == approx(base.probs, rel=1e-3)
    prompt, start = split(tokenizer, RESTS[0], "Answer:")
    for intervention, reply in zip(doses[2:], dosed, strict=True):
        with hooked(model, intervention, start):
            for option, mass in reply.probs.items():
                expected = sum(chance(model, prompt, tokenizer.encode(space + option)) for space in ("", " "))
                assert mass == approx(expected, rel=1e-3) and mass == approx(expected, abs=1e-4)
                assert mass != approx(base.probs[option], rel=0.01)


def test_a_real_models_residual_is_the_mean_after_the_prefix_at_the_middle_block():
    model, tokenizer = small()
    requests = [Request(local(SMALL), PREFIX, rest, options=("A",), intervention={"layer": None}) for rest in RESTS]
    for rest, reply in zip(RESTS, ask(requests), strict=True):
        prompt, start = split(tokenizer, rest, "Answer:")
        # The first of the hidden states is the embedding, so block 15 of 30 gives number 16.
        stream = model(torch.tensor([prompt]), output_hidden_states=True).hidden_states[16][0]
        assert unpack_vector(reply.residual) == approx(stream[start:].mean(0).numpy(), abs=1e-3)
        assert (reply.input_tokens, reply.output_tokens, reply.probs) == (len(prompt), 0, None)


@pytest.mark.parametrize("kind", ["Llama", "Bloom", "Mamba"])
def test_steered_text_probabilities_and_residuals_equal_plain_passes(kind):
    model, tokenizer = plain_model(tiny(kind))
    writer = local("tiny", readout="text", params={"max_tokens": 4})
    cases = [(rest, push(16, dose, seed, layer=0)) for rest in RESTS for dose, seed in ((0, 0), (9, 0), (9, 1))]
    *texts, residual = ask(
        [Request(writer, PREFIX, rest, intervention=each) for rest, each in [*cases, (RESTS[0], {"layer": 0})]]
    )
    read = ask([Request(local("tiny"), PREFIX, rest, options=("是",), intervention=each) for rest, each in cases])
    assert len({reply.text for reply in texts[:3]}) == 3
    for (rest, intervention), written, reply in zip(cases, texts, read, strict=True):
        prompt, start = split(tokenizer, rest)
        with hooked(model, intervention, start):
            tokens = list(prompt)
            for _ in range(4):
                tokens.append(int(model(torch.tensor([tokens]), logits_to_keep=1).logits[0, -1].argmax()))
            labelled = split(tokenizer, rest, "Answer:")[0]
            expected = sum(chance(model, labelled, tokenizer.encode(each)) for each in ("是", " 是"))
        assert written.text == tokenizer.decode(tokens[len(prompt) :])
        assert reply.probs["是"] == approx(expected, rel=1e-3, abs=0)
    prompt, start = split(tokenizer, RESTS[0])
    stream = []
    blocks = model.base_model.h if kind == "Bloom" else model.base_model.layers
    blocks[0].register_forward_hook(lambda *call: stream.append(call[2][0].reshape(-1, 16)))
    model(torch.tensor([prompt]))
    assert unpack_vector(residual.residual) == approx(stream[0][start:].mean(0).numpy(), abs=1e-3)


def test_a_prefix_is_computed_once_for_all_doses_and_a_residual_stops_at_its_block():
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny())
    request = Request(local("tiny"), PREFIX, RESTS[0], options=("A", "B"))
    ask([request])
    counts = []

    def count(module, inputs, output):
        if type(module).__name__ == "LlamaMLP":
            counts.append(output.shape[1])

    prompt, start = split(tokenizer, RESTS[0], "Answer:")
    with torch.nn.modules.module.register_module_forward_hook(count):
        ask([replace(request, intervention=each) for each in (None, push(16, 1), push(16, 2), push(16, 1, seed=1))])
        assert sum(counts) == 2 * (start + 4 * (len(prompt) - start))
        counts.clear()
        ask([replace(request, rest=rest, intervention={"layer": 0}) for rest in RESTS])
        assert sum(counts) == len(prompt) + len(split(tokenizer, RESTS[1], "Answer:")[0]) - start


def test_the_label_is_the_prefill_and_an_option_gives_up_what_a_longer_one_takes():
    model, tokenizer = plain_model(tiny())
    model.lm_head.weight[tokenizer.encode("是")] = 0  # So that the longer option's share is not lost in rounding.
    model.lm_head.weight /= 100
    model.save_pretrained("tiny")
    prompt = split(tokenizer, RESTS[0], "答案:")[0]

    def written(word):
        return sum(chance(model, prompt, tokenizer.encode(space + word)) for space in ("", " "))

    for options in (("是", "不", "不是"), ("不是", "不", "是")):
        (reply,) = ask([Request(local("tiny"), PREFIX, RESTS[0], options=options, label="答案")])
        expected = {"是": written("是"), "不": written("不") - written("不是"), "不是": written("不是")}
        assert reply.probs == approx(expected, rel=1e-4, abs=0)


def word_pieces(*pieces):
    """A tokenizer that takes the longest of these pieces each time."""
    from tokenizers import Tokenizer, decoders, models

    vocabulary = {piece: n for n, piece in enumerate(["?", *pieces])}
    inner = Tokenizer(models.WordPiece(vocabulary, unk_token="?", continuing_subword_prefix=""))
    inner.decoder = decoders.Fuse()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, unk_token="?")


def worked(pieces, options, chances):
    """The options' probabilities after `Q:`, if sequences of pieces have these chances and all others none."""
    from steer.models.local.spellings import spell

    tokenizer = word_pieces("Q", ":", " ", *pieces)
    spellings = spell(tokenizer, options, "Q:")
    names = ["|".join(tokenizer.convert_ids_to_tokens(list(way))) for way in spellings.ways]
    return spellings.probabilities([np.log(chances.get(name, 1e-30)) for name in names])


def test_a_colon_that_merges_with_one_option_costs_it_nothing():
    chances = {":": 0.3, ":A": 0.2, ":| |A": 0.05, ":|B": 0.1, ":| |B": 0.05}
    assert worked(["A", "B", ":A"], ("B", "A"), chances) == approx({"A": 0.25 / 0.5, "B": 0.15 / 0.5})


def test_an_option_that_begins_another_keeps_only_its_own_share():
    chances = {"不": 0.5, "不|是": 0.1, "不是": 0.2, "不|是|的": 0.04, "不是|的": 0.05}
    assert worked(["不", "是", "不是"], ("不是", "不"), chances) == approx({"不": 0.4, "不是": 0.3})
    chances = {"x": 0.9, "x|y": 0.5, "x|y|z": 0.2}
    assert worked(list("xyzX"), ("xy", "xyz", "x"), chances) == approx({"x": 0.4, "xy": 0.3, "xyz": 0.2})


def test_the_key_holds_the_label_and_where_steering_starts():
    backend = open_backend(local(tiny()))
    plain = Request(backend.model, "ab", "c", options=("A", "B"))
    assert backend.identity(plain) == ["local", None, backend.revision, ["Answer:", "float32"]]
    steered = replace(plain, intervention={"layer": 1})
    requests = [plain, replace(plain, label="Odpowiedź"), steered, replace(steered, prefix="a", rest="bc")]
    assert len({reply_key(backend.identity(each), each) for each in requests}) == 4


@pytest.mark.parametrize(
    ("keys", "intervention", "message"),
    [
        ({"model": "sim/flip"}, {"layer": 0}, "only a local/ model or a Python function"),
        ({"model": "f", "revision": "1", "function": lambda messages: ""}, {"dose": 1}, r"f\(messages, steering=...\)"),
        (None, {"layer": 2}, "no layer 2. Give a 'layer' from 0 to 1"),
        (None, {"layer": -1}, "no layer -1"),
        (None, push(5, 1), "has 5 numbers, but the model's residual stream has 16"),
        (None, {"dose": 1}, "as a Python function"),
    ],
)
def test_steering_that_a_model_cannot_take_is_refused_before_any_call(keys, intervention, message):
    calls = []
    first = Model(model="first", revision="1", function=calls.append)
    second = Model(**keys) if keys else local(tiny())
    requests = [Request(first, "p", "r"), Request(second, "p", "r", intervention=intervention)]
    with (
        open_elicitor([("here", first), ("there", second)], "study", Spending(), Path("replies.sqlite")) as elicit,
        pytest.raises(InputError, match=message),
    ):
        elicit(requests)
    assert not calls
