"""A checkpoint as a transformers model and tokenizer, or else a refusal that says why."""

import logging
import re
import warnings
from collections.abc import Collection
from functools import partial
from typing import Any

import torch
import transformers

from steer.backends.base import CallError
from steer.backends.local.checkpoint import Checkpoint, Source
from steer.backends.local.weights import load_compact
from steer.errors import listing

log = logging.getLogger(__name__)

#: The weights of a multimodal checkpoint that text never passes through.
_NOT_TEXT = re.compile(r"(^|[._])(vision|visual|audio|multi_modal_projector)[._]")


def load_checkpoint(checkpoint: Checkpoint, dtype: str, device_map: Any, *, compact: bool) -> tuple[Any, Any]:
    """The model and its tokenizer. With `compact`, weights stay in 16 bits where they can: see `weights.py`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        kind = _model_class(checkpoint.base)
        tokenizer = _load_tokenizer(checkpoint)
        model = _load_model(kind, checkpoint, dtype, device_map, compact)
    except torch.OutOfMemoryError:
        raise _refusal("the model does not fit on the GPU. Try 'params: {dtype: auto, device_map: auto}'.") from None
    except CallError:
        raise
    except Exception as error:
        log.debug("Loading failed:", exc_info=True)
        raise _refusal(f"transformers could not load it. {type(error).__name__}: {error}") from None
    return model.eval().requires_grad_(False), tokenizer


def _model_class(base: Source) -> Any:
    name = base.read("config.json").get("model_type")
    if name not in transformers.CONFIG_MAPPING:
        raise _refusal(
            f"transformers {transformers.__version__} does not know the model type {name!r}, and steer runs no code "
            "from a checkpoint. Upgrade transformers, or load the model yourself and give it as a Python function."
        )
    config = transformers.AutoConfig.from_pretrained(base.name, revision=base.commit, trust_remote_code=False)
    # BERT and BART have a class for causal use too, in which their weights load and mean nothing.
    is_encoder = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)
    if not (is_encoder or config.is_encoder_decoder):
        if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForCausalLM
        if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return transformers.AutoModelForImageTextToText
    raise _refusal(
        f"a model of the type {name!r} does not continue text: local/ runs decoder-only language models. "
        "Give any other kind as a Python function."
    )


def _load_tokenizer(checkpoint: Checkpoint) -> Any:
    """An adapter's own tokenizer, if it was saved with one, and otherwise the base model's."""
    adapter = checkpoint.adapter
    source = adapter if adapter and adapter.file("tokenizer_config.json", download=True) else checkpoint.base
    tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, revision=source.commit, trust_remote_code=False)
    # Given no files, transformers builds a tokenizer with an empty vocabulary.
    if not set(tokenizer.encode("Yes or no", add_special_tokens=False)) - set(tokenizer.all_special_ids):
        raise _refusal(f"{source.name} holds no tokenizer. Save one there with tokenizer.save_pretrained.")
    if tokenizer.chat_template is None or adapter:
        tokenizer.chat_template = checkpoint.chat_template(download=True)
    return tokenizer


def _load_model(kind: Any, checkpoint: Checkpoint, dtype: str, device_map: Any, compact: bool) -> Any:
    base = checkpoint.base
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    where = f"on the {device.upper()}" if device_map is None else f"with the device map {device_map!r}"
    log.info("Loading %s %s. A hub model is downloaded on first use.", checkpoint.sources[0].name, where)
    load = partial(_load_weights, kind, base, dtype, device if device_map is None and device != "cpu" else device_map)
    # Adapters, quantisers and offloading all write to weights or move them, which compact ones do not allow.
    if compact and device_map is None and not checkpoint.adapter and "quantization_config" not in checkpoint.config:
        return load_compact(load, base.name, base.commit)
    return _add_adapter(load(), checkpoint.adapter) if checkpoint.adapter else load()


def _load_weights(kind: Any, base: Source, dtype: str, device_map: Any) -> Any:
    model, report = kind.from_pretrained(
        base.name,
        revision=base.commit,
        dtype=dtype if dtype == "auto" else getattr(torch, dtype),
        device_map=device_map,
        trust_remote_code=False,
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # They are refused below, by name.
    )
    lacking = _of_text([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])])
    unused = _of_text(report["unexpected_keys"])
    if lacking:
        others = f" It has others that the model does not use: {unused}." if unused else ""
        raise _refusal(
            f"the checkpoint lacks weights, or has them in another shape, so they would be random: {lacking}.{others} "
            "Save the whole language model with save_pretrained."
        )
    if unused:
        log.warning("%s has weights that its config leaves unused: %s.", base.name, unused)
    return model


def _add_adapter(model: Any, adapter: Source) -> Any:
    """The model with the adapter's layers in place. They are not merged, since that would round them in 16 bits."""
    import peft

    advice = "Check that it was trained on this base model, or merge the two and name the result."
    config = peft.LoraConfig.from_pretrained(adapter.name, revision=adapter.commit)
    config.inference_mode = True
    try:
        with warnings.catch_warnings(action="ignore"):  # peft only warns of the weights that are refused below.
            adapted = peft.PeftModel(model, config)
            report = adapted.load_adapter(adapter.name, "default", torch_device="cpu", revision=adapter.commit)
    except torch.OutOfMemoryError:
        raise
    except (KeyError, RuntimeError, ValueError) as error:
        raise _refusal(f"the adapter does not fit its base model. {advice} peft says: {error}") from None
    if wrong := _of_text([*report.missing_keys, *report.unexpected_keys]):
        raise _refusal(f"the adapter lacks weights, or has some with no place in its base model: {wrong}. {advice}")
    return adapted.get_base_model()


def _of_text(weights: Collection[str]) -> str:
    """A short list of those weights that belong to the text model."""
    return listing(sorted(name for name in weights if not _NOT_TEXT.search(name)), 3)


def _refusal(message: str) -> CallError:
    return CallError(message, "fatal")
