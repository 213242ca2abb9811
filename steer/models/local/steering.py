"""Reading and changing the residual stream, at the output of a decoder block."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from steer.models.base import CallError
from steer.vectors import unpack_vector


@dataclass(frozen=True)
class Shift:
    """`dose` times a packed `vector`, added to the output of the block numbered `layer`."""

    layer: int
    vector: str
    dose: float


class BlockReachedError(Exception):
    """Ends a pass early, and carries the block's output: (tokens, hidden size)."""


def decoder_blocks(model: Any) -> Any:
    """The text model's blocks, in order. Architectures name this list differently, so it is found by its length."""
    count = getattr(model.config.get_text_config(), "num_hidden_layers", None)
    for part in (model.get_decoder(), model):
        for module in part.modules():
            if isinstance(module, torch.nn.ModuleList) and len(module) == count:
                return module
    raise CallError("this architecture has no list of decoder blocks, so its activations cannot be steered.", "fatal")


@contextmanager
def shifted(model: Any, shifts: Sequence[Shift | None]) -> Iterator[None]:
    """Inside this, a pass adds `shifts[n]` at its token `n`."""
    places: dict[Shift, list[int]] = {}
    for place, shift in enumerate(shifts):
        if shift:
            places.setdefault(shift, []).append(place)
    with ExitStack() as hooks:
        for shift, rows in places.items():
            added = shift.dose * torch.from_numpy(unpack_vector(shift.vector))

            def add(block: Any, inputs: Any, output: Any, rows: list[int] = rows, added: Any = added) -> None:
                stream = _stream(output, len(shifts))
                stream[rows] += added.to(stream)

            hooks.enter_context(decoder_blocks(model)[shift.layer].register_forward_hook(add))
        yield


def block_output(model: Any, layer: int, inputs: dict[str, Any]) -> Any:
    """A block's output in a pass over `inputs`, as (tokens, hidden size). Later blocks are not computed."""

    def stop(block: Any, arguments: Any, output: Any) -> None:
        raise BlockReachedError(_stream(output, inputs["input_ids"].shape[1]))

    try:
        with decoder_blocks(model)[layer].register_forward_hook(stop):
            model(**inputs)
    except BlockReachedError as reached:
        return reached.args[0].cpu().double()
    raise CallError(f"the model never ran its block {layer}. Choose another 'layer'.", "fatal")


def _stream(output: Any, tokens: int) -> Any:
    """The residual stream in a block's output, as a view of shape (tokens, hidden size)."""
    stream = output[0] if isinstance(output, tuple | list) else output
    if stream.shape[:-1] != (1, tokens):
        raise CallError("this architecture has no single residual stream, so it cannot be steered by one.", "fatal")
    return stream[0]
