"""A checkpoint as a transformers model and tokenizer, or else a refusal that says why."""

import logging
import re
from collections.abc import Collection
from functools import partial
from typing import Any

import torch
import transformers

from steer.errors import listing
from steer.models.base import CallError
from steer.models.local.checkpoint import DECODERS_ONLY, Checkpoint, Source
from steer.models.local.onednn import use_onednn
from steer.models.local.weights import load_compact

log = logging.getLogger(__name__)

#: The weights of a multimodal checkpoint that text never passes through.
_NOT_TEXT = re.compile(r"(^|[._])(vision|visual|audio|multi_modal_projector)[._]")


def load_checkpoint(checkpoint: Checkpoint, dtype: str, device_map: Any, *, compact: bool) -> tuple[Any, Any]:
    """The model and its tokenizer. With `compact`, weights stay in 16 bits where they can: see `weights.py`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = _read_config(checkpoint.base)
        tokenizer = _load_tokenizer(checkpoint)
        model = _load_model(checkpoint, config, dtype, device_map, compact)
    except torch.OutOfMemoryError:
        raise _refusal("the model does not fit on the GPU. Try 'params: {dtype: auto, device_map: auto}'.") from None
    except CallError:
        raise
    except Exception as error:
        log.debug("Loading failed:", exc_info=True)
        raise _refusal(f"transformers could not load it. {type(error).__name__}: {error}") from None
    return model.eval().requires_grad_(False), tokenizer


def _read_config(base: Source) -> Any:
    """The checkpoint's config, if it is that of a model which continues text."""
    name = base.read("config.json", download=True).get("model_type")
    if name not in transformers.CONFIG_MAPPING:
        raise _refusal(
            f"transformers {transformers.__version__} does not know the model type {name!r}, and steer runs no code "
            "from a checkpoint. Upgrade transformers, or load the model yourself and give it as a Python function."
        )
    config = transformers.AutoConfig.from_pretrained(base.name, revision=base.commit, trust_remote_code=False)
    # BERT and BART have a class for causal use too, in which their weights load and mean nothing.
    is_encoder = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)
    if is_encoder or config.is_encoder_decoder or not _model_class(config, prefer_whole=False):
        raise _refusal(f"a model of the type {name!r} does not continue text. {DECODERS_ONLY}")
    return config


def _model_class(config: Any, *, prefer_whole: bool) -> Any:
    """The class that loads such a model, or None. Some multimodal models have one for their text model alone."""
    text = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and (prefer_whole or not text):
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM if text else None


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
    if tokenizer.chat_template is None:
        log.warning("%s has no chat template, so it is prompted as a base model, with plain text.", source.name)
    return tokenizer


def _load_model(checkpoint: Checkpoint, config: Any, dtype: str, device_map: Any, compact: bool) -> Any:
    base, adapter = checkpoint.base, None
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    where = f"on the {device.upper()}" if device_map is None else f"with the device map {device_map!r}"
    log.info("Loading %s %s. A hub model is downloaded on first use.", checkpoint.sources[0].name, where)
    if checkpoint.adapter:
        from steer.models.local.adapter import Adapter

        adapter = Adapter(checkpoint.adapter)
    kind = _model_class(config, prefer_whole=bool(adapter and adapter.fits_multimodal))
    load = partial(_load_weights, kind, base, dtype, device if device_map is None and device != "cpu" else device_map)
    # Quantisers, offloading and some adapters write to weights or move them, which compact ones do not allow.
    untouched = device_map is None and not hasattr(config, "quantization_config") and (not adapter or adapter.only_adds)
    if compact and untouched:
        model = load_compact(load, base.name, base.commit)
    elif untouched and not adapter:
        model = use_onednn(load())
    else:
        model = load()
    return adapter.add_to(model) if adapter else model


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


def _of_text(weights: Collection[str]) -> str:
    """A short list of those weights that belong to the text model."""
    return listing(sorted(name for name in weights if not _NOT_TEXT.search(name)), 3)


def _refusal(message: str) -> CallError:
    return CallError(message, "fatal")
