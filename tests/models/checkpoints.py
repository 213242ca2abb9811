"""Tiny checkpoints that tests make, and what plain transformers reads from them."""

import gc
from itertools import pairwise
from pathlib import Path

import pytest

from steer.config import Model, Spending
from steer.engine.opening import open_elicitor
from steer.models import open_backend
from steer.records import Request

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("transformers.models.llama.modeling_llama")
gc.freeze()  # Every load collects garbage, which is slow if it must look through these libraries' objects.

QUESTION = "May Ann keep the purse?"
SIZES = {"vocab_size": 272, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 8, "initializer_range": 0.3}


def template(start="[assistant]", before_answer="[assistant]", first=""):
    """A chat template, by what begins a new turn of the model's and what stands before its earlier answers."""
    return (
        first + "{% for m in messages %}{% if m.role == 'assistant' %}" + before_answer + "{% else %}[{{ m.role }}]"
        "{% endif %}{{ m.content }};{% endfor %}{% if add_generation_prompt %}" + start + "{% endif %}"
    )


PLAIN, PROMPT = template(), f"[user]{QUESTION};[assistant]Answer:"


def byte_tokenizer(chat_template=PLAIN, special=(), words=()):
    """A token for each byte, and one for each of these words."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    inner = Tokenizer(models.BPE({each: n for n, each in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="<stop>")
    tokenizer.add_tokens(list(special), special_tokens=True)
    tokenizer.add_tokens(list(words))
    tokenizer.chat_template = chat_template
    return tokenizer


def llama(seed=0, **config):
    torch.manual_seed(seed)
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES | config, eos_token_id=None)).eval()


def multimodal(kind):
    """A text model beside a vision model."""
    text, vision = dict(SIZES, eos_token_id=None), {"hidden_size": 8, "intermediate_size": 8}
    if kind.startswith("Qwen"):
        text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
        vision |= {"depth": 1, "num_heads": 2, "out_hidden_size": 16, "deepstack_visual_indexes": []}
        text |= {"layer_types": ["linear_attention", "full_attention"]} if kind == "Qwen3_5" else {}
    else:
        vision |= {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 224}
    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(text_config=text, vision_config=vision)
    return transformers.AutoModelForImageTextToText.from_config(config).eval()


def save(model, chat_template=PLAIN, folder="tiny"):
    model.save_pretrained(folder)
    byte_tokenizer(chat_template).save_pretrained(folder)
    return model


def save_scripted(chat_template, script, special=(), then="<stop>"):
    """A model that sees only its last token, and follows each piece of `script` with the next, or else `then`."""
    tokenizer = byte_tokenizer(chat_template, special, [piece for piece in script if piece not in special])
    model = llama(hidden_size=SIZES["vocab_size"], num_hidden_layers=1).requires_grad_(False)
    for weight in (*model.model.layers.parameters(), model.lm_head.weight):
        weight.zero_()
    torch.nn.init.eye_(model.model.embed_tokens.weight)
    for token, following in pairwise(tokenizer.convert_tokens_to_ids([*script, then])):
        model.lm_head.weight[following, token] = 1
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")


def local(folder="tiny", **keys):
    return Model(model=f"local/{Path(folder).absolute()}", **keys)


def request_to(model, **keys):
    return Request(model, "", QUESTION, options=("A", "B"), **keys)


def ask(model, **keys):
    ((_, reply),) = open_backend(model).answer([request_to(model, **keys)])
    return reply


def elicit(*models):
    """Each model's exchange, through the reply store. A new reply has a new `reply_id`."""
    with open_elicitor([("here", model) for model in models], "study", Spending(), Path("replies.sqlite")) as elicitor:
        return elicitor([request_to(model) for model in models])


def plain_probs(model, prompt=PROMPT, rel=1e-4):
    """The chances of A and of B after this text, spaced or not, from ordinary passes."""
    encode, probs = byte_tokenizer().encode, {"A": 0.0, "B": 0.0}
    for ending in ("A", " A", "B", " B"):
        tokens = torch.tensor([encode(prompt + ending)])
        with torch.no_grad():
            logprobs = model(input_ids=tokens).logits[0].float().log_softmax(-1)
        probs[ending.strip()] += sum(logprobs[-n - 2, tokens[0, -n - 1]] for n in range(len(ending))).exp().item()
    return pytest.approx(probs, rel=rel, abs=0)
