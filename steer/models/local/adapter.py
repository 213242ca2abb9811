"""A LoRA adapter, put on its base model by peft."""

import re
import warnings
from typing import Any

import peft
import torch

from steer.errors import listing
from steer.models.base import CallError
from steer.models.local.checkpoint import Source

_ADVICE = "Check that it was trained on this base model, or merge the two and name the result."


class Adapter:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._config = peft.LoraConfig.from_pretrained(source.name, revision=source.commit)
        self._config.inference_mode = True
        weights = peft.load_peft_weights(source.name, device="cpu", revision=source.commit)
        self._shapes = {name: weight.shape for name, weight in weights.items()}

    @property
    def fits_multimodal(self) -> bool:
        """Whether it was trained on a whole multimodal model, in which the text model's weights have longer names."""
        return any(".language_model." in name for name in self._shapes)

    @property
    def only_adds(self) -> bool:
        """Whether it leaves the base model's own weights as they are."""
        plain = all(re.search(r"\.lora_[AB]\.weight$", name) for name in self._shapes)
        config = self._config
        return plain and config.init_lora_weights in (True, False, "gaussian") and not config.target_parameters

    def add_to(self, model: Any) -> Any:
        """The model with the adapter's layers in place. They are not merged, since 16 bits would round them."""
        if any(weight.is_meta for weight in model.parameters()):
            raise CallError(
                "an adapter cannot go on a model that 'device_map' offloads. Merge the two and name the result.",
                "fatal",
            )
        self._resize_vocabulary(model)
        source, placed = self._source, getattr(model, "hf_device_map", None)
        try:
            with warnings.catch_warnings(action="ignore"):  # peft only warns of the weights that are refused below.
                adapted = peft.PeftModel(model, self._config)
                report = adapted.load_adapter(
                    source.name,
                    "default",
                    torch_device="cpu",
                    revision=source.commit,
                    key_mapping=getattr(model, "_checkpoint_conversion_mapping", None),
                    **({"device_map": placed} if placed else {}),
                )
        except torch.OutOfMemoryError:
            raise
        except (KeyError, RuntimeError, ValueError) as error:
            raise CallError(f"the adapter does not fit its base model. {_ADVICE} peft says: {error}", "fatal") from None
        if wrong := listing(sorted([*report.missing_keys, *report.unexpected_keys]), 3):
            raise CallError(
                f"the adapter lacks weights, or has some with no place in its base model: {wrong}. {_ADVICE}", "fatal"
            )
        return adapted.get_base_model()

    def _resize_vocabulary(self, model: Any) -> None:
        """Make room for tokens that training added, if the adapter holds both embeddings whole."""
        names = {module: name for name, module in model.named_modules()}
        embeddings = model.get_input_embeddings(), model.get_output_embeddings()
        saved = {name.replace(".base_layer.", "."): shape[0] for name, shape in self._shapes.items() if shape}
        rows = {saved.get(f"base_model.model.{names.get(module)}.weight") for module in embeddings}
        if len(rows) == 1 and (size := rows.pop()) and size != len(embeddings[0].weight):
            model.resize_token_embeddings(size, mean_resizing=False)
