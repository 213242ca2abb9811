"""Loading a model whose weights stay in the checkpoint's 16-bit type while all its arithmetic is in float32.

Widening is exact, so such a model gives the probabilities of one that was loaded in float32, in about half the memory.
Every pass widens the weights again. That is cheap beside a pass over hundreds of tokens, but not beside one that writes
a single token, so models that write text are loaded in float32.
"""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from torch.nn.modules.module import register_module_parameter_registration_hook
from torch.utils._pytree import tree_map_only
from transformers.modeling_utils import load_state_dict
from transformers.utils import SAFE_WEIGHTS_NAME, WEIGHTS_NAME, cached_file

from steer.models.local.onednn import for_onednn

_HALF_TYPES = (torch.bfloat16, torch.float16)
#: How many weights are widened at a time. A larger block falls out of the processor's cache.
_BLOCK = 2**22


class Compact(torch.Tensor):
    """A float32 tensor to all code that uses it, but stored in 16 bits. It works in any architecture's layers."""

    stored: Any

    @staticmethod
    def __new__(cls: Any, stored: Any) -> "Compact":
        layout = {"strides": stored.stride(), "storage_offset": stored.storage_offset(), "device": stored.device}
        tensor = torch.Tensor._make_wrapper_subclass(cls, stored.shape, dtype=torch.float32, **layout)
        tensor.stored = stored
        return tensor

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Linear layers and embeddings hold nearly all the weights, so they never widen a whole matrix."""
        if function is functional.linear and len(args) > 1 and isinstance(args[1], cls):
            return _linear(args[0], args[1].stored, *args[2:], **(kwargs or {}))
        if function is functional.embedding and isinstance(args[1], cls):
            return function(args[0], args[1].stored, *args[2:], **(kwargs or {})).float()
        with torch._C.DisableTorchFunctionSubclass():
            return function(*args, **(kwargs or {}))

    @classmethod
    def __torch_dispatch__(cls, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """A view, such as one expert's slice, stays compact. Any other operation gets a float32 copy."""
        if operation.is_view:
            return tree_map_only(torch.Tensor, cls, operation(args[0].stored, *args[1:], **(kwargs or {})))
        args, kwargs = tree_map_only(cls, lambda tensor: tensor.stored.float(), (args, kwargs or {}))
        return operation(*args, **kwargs)


def _linear(input: Any, weight: Any, bias: Any = None) -> Any:
    """`torch.nn.functional.linear` in float32, for a 16-bit `weight` of shape (outputs, inputs)."""
    blocks = weight.split(max(1, _BLOCK // weight.shape[1]))
    widened = input.new_empty(blocks[0].shape)
    input = for_onednn(input)
    parts = [functional.linear(input, widened[: len(block)].copy_(block)).to_dense() for block in blocks]
    output = torch.cat(parts, -1) if len(parts) > 1 else parts[0]
    return output if bias is None else output.add_(bias)


def load_compact(load: Callable[[], Any], name: str, revision: str | None) -> Any:
    """The float32 model that `load` gives, with each matrix that the checkpoint holds in 16 bits kept that way.

    The model is built in float32, so that tables which it computes for itself, such as positions, are not rounded.
    """
    tensors = [tensor for path in _weight_files(name, revision) for tensor in load_state_dict(path, "meta").values()]
    totals: Counter[Any] = Counter()
    for tensor in tensors:
        totals[tensor.dtype] += tensor.numel()
    half = next((dtype for dtype, _ in totals.most_common(1) if dtype in _HALF_TYPES), None)
    # transformers renames weights as it loads them, so those of another type are recognised by their size.
    other_sizes = {tensor.numel() for tensor in tensors if tensor.dtype != half and tensor.is_floating_point()}

    def keep_narrow(module: Any, key: str, weight: Any) -> Any:
        """transformers loads each weight in the type of the empty one that it replaces."""
        empty = weight.is_meta and weight.dtype == torch.float32
        if half and empty and weight.ndim > 1 and weight.numel() not in other_sizes:
            return torch.nn.Parameter(weight.to(half))
        return None

    with register_module_parameter_registration_hook(keep_narrow):
        model = load()
    for module in model.modules():
        for key, weight in list(module.named_parameters(recurse=False)):
            if weight.dtype in _HALF_TYPES:
                setattr(module, key, torch.nn.Parameter(Compact(weight.detach()), requires_grad=False))
    return model


def _weight_files(name: str, revision: str | None) -> list[Any]:
    """The files that transformers will load, downloaded if need be. Empty for a layout of another kind."""
    for single in (SAFE_WEIGHTS_NAME, WEIGHTS_NAME):
        with suppress(OSError):
            if path := cached_file(name, single, revision=revision):
                return [path]
        with suppress(OSError):
            if path := cached_file(name, f"{single}.index.json", revision=revision):
                shards = set(json.loads(Path(path).read_bytes())["weight_map"].values())
                return [cached_file(name, shard, revision=revision) for shard in sorted(shards)]
    return []
