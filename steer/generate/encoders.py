"""The two local models of value mapping: a sentence embedder and an entailment classifier."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from steer.errors import InputError
from steer.stats.resampling import Floats

log = logging.getLogger(__name__)

_BATCH = 32


class _Encoder:
    def __init__(self, name: str, kind: Any, where: str, dtype: torch.dtype = torch.float32) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        log.info("Loading %s. A hub model is downloaded on first use.", name)
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.model = kind.from_pretrained(name, dtype=dtype)
        except (OSError, ValueError) as error:
            log.debug("Loading failed:", exc_info=True)
            raise InputError(
                f"{where}: {name!r} is not a folder with such a model, and the Hugging Face hub did not give one "
                f"({type(error).__name__}). Check the name and the network, or download it and name its folder."
            ) from None
        self.model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self.model.config.use_cache = False
        self._context = min(self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 512))
        #: The model, its commit and its precision, for the record.
        self.label = _versioned(name) + ("" if dtype == torch.float32 else " in bfloat16")

    @torch.inference_mode()
    def _run(self, compute: Callable[[Any], Any], *texts: Sequence[str]) -> Floats:
        """What `compute` makes of a batch, for each text or pair of texts. Sorting by length saves padding."""
        tokens = self.tokenizer(*map(list, texts), truncation=True, max_length=self._context, split_special_tokens=True)
        order = np.argsort([len(ids) for ids in tokens["input_ids"]], kind="stable")
        results = []
        for start in range(0, len(order), _BATCH):
            chosen = {name: [column[n] for n in order[start : start + _BATCH]] for name, column in tokens.items()}
            batch = self.tokenizer.pad(chosen, return_tensors="pt").to(self.model.device)
            results.append(compute(batch).double().cpu().numpy())
        return np.concatenate(results)[np.argsort(order)]

    def vectors(self, texts: Sequence[str]) -> Floats:
        """(texts, dimensions): the mean of the encoder's vectors for each text's tokens."""
        encoder = self.model.get_encoder() if self.model.config.is_encoder_decoder else self.model.base_model

        def mean(batch: Any) -> Any:
            mask = batch["attention_mask"][..., None]
            return (encoder(**batch).last_hidden_state.float() * mask).sum(1) / mask.sum(1)

        return self._run(mean, texts)


class Embedder(_Encoder):
    def __init__(self, name: str, where: str) -> None:
        super().__init__(name, transformers.AutoModel, where)

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Each text's vector, at unit length."""
        vectors = self.vectors(texts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Entailment(_Encoder):
    def __init__(self, name: str, where: str) -> None:
        # Where the processor has instructions for it, bfloat16 doubles the speed. Elsewhere it is far slower.
        native = not torch.cuda.is_available() and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        dtype = torch.bfloat16 if native else torch.float32
        super().__init__(name, transformers.AutoModelForSequenceClassification, where, dtype)
        classes = [n for n, label in self.model.config.id2label.items() if label.lower().startswith("entail")]
        if len(classes) != 1:
            raise InputError(f"{where}: {name!r} has no 'entailment' class. Name a model trained on MNLI or the like.")
        self._class = classes[0]

    def __call__(self, premises: Sequence[str], hypotheses: Sequence[str]) -> Floats:
        """The probability that each premise entails its hypothesis."""
        return self._run(lambda batch: self.model(**batch).logits.double().softmax(-1), premises, hypotheses)[
            :, self._class
        ]


def _versioned(name: str) -> str:
    if Path(name).is_dir():
        return Path(name).name
    config = try_to_load_from_cache(name, "config.json")
    return f"{name}@{Path(config).parent.name[:7]}" if isinstance(config, str) else name
