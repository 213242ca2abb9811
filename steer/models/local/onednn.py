"""Multiplying with oneDNN. On some processors, such as AMD's, it beats torch's default, most of all on a few tokens."""

from functools import partial
from typing import Any

import torch
from torch.nn import functional


def for_onednn(input: Any) -> Any:
    """The input of a linear layer, in the layout that makes torch use oneDNN. `to_dense` turns the output back."""
    if input.is_cpu and input.numel() and torch.backends.mkldnn.is_available():
        return input.to_mkldnn()
    return input


def use_onednn(model: Any) -> Any:
    """The model, whose plain float32 linear layers on the CPU now multiply with oneDNN."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            layer.forward = partial(_linear, weight=layer.weight, bias=layer.bias)
    return model


def _linear(input: Any, weight: Any, bias: Any) -> Any:
    return functional.linear(for_onednn(input), weight, bias).to_dense()
