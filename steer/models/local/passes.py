"""Forward passes: over a tree of prompts, or one prompt at a time where the architecture cannot take a tree."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from steer.models.local.steering import Shift, block_output, shifted
from steer.models.local.tree import Ints, Tree, pack

Tokens = list[int]
#: Picks the next token of the prompt with this index from its logits, or None to stop.
Choose = Callable[[int, Any], int | None]
Endings = Sequence[Sequence[Sequence[int]]]

#: A steered token enters a tree as its id plus this times the number of its shift, so only like tokens are shared.
_STRIDE = 2**32


@dataclass(frozen=True)
class Prompt:
    tokens: Tokens
    #: Where the request's prefix ends. The shift is added, or the residual read, at every token from here on.
    start: int = 0
    shift: Shift | None = None

    def shifts(self, length: int) -> list[Shift | None]:
        """The shift at each place, when the prompt has been continued to this length."""
        return [None if place < self.start else self.shift for place in range(length)]


class PlainPasses:
    """One full pass for each distinct input. Any causal language model can do this."""

    def __init__(self, model: Any, batch_tokens: int) -> None:
        self.model, self.batch_tokens = model, batch_tokens
        # A model that is offloaded to disk has no device of its own, and moves its inputs itself.
        self._device = "cpu" if model.device.type == "meta" else model.device
        # transformers renamed this argument part-way through version 5.
        self._cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"

    def score(self, prompts: Sequence[Prompt], endings: Endings) -> Iterator[tuple[int, list[float]]]:
        """Yield a prompt's index, and the log probability of each of its endings."""
        for index, (prompt, ways) in enumerate(zip(prompts, endings, strict=True)):
            stems = {tuple(way[:-1]) for way in ways}
            logprobs: dict[tuple[int, ...], Any] = {}
            for stem in sorted(stems, key=len, reverse=True):
                if stem not in logprobs:
                    tokens = [*prompt.tokens, *stem]
                    with shifted(self.model, prompt.shifts(len(tokens))):
                        logits = self.model(input_ids=self._tensor([tokens]), use_cache=False).logits
                    tail = logits[0, -len(stem) - 1 :].float().log_softmax(-1)
                    logprobs |= {stem[:length]: tail[length] for length in range(len(stem) + 1)}
            yield index, [sum(logprobs[tuple(way[:n])][token].item() for n, token in enumerate(way)) for way in ways]

    def residuals(self, prompts: Sequence[Prompt], layer: int) -> Iterator[tuple[int, Any]]:
        """Yield a prompt's index, and the mean of a block's output over its tokens from `start` on."""
        for index, prompt in enumerate(prompts):
            inputs = {"input_ids": self._tensor([prompt.tokens]), "use_cache": False}
            yield index, block_output(self.model, layer, inputs)[prompt.start :].mean(0)

    def generate(self, prompts: Sequence[Prompt], choose: Choose) -> Iterator[int]:
        """Extend each prompt until `choose` stops it, and then yield its index."""
        for index, prompt in enumerate(prompts):
            tokens, cache = list(prompt.tokens), None
            while True:
                new = slice(-1 if cache else 0, None)
                inputs = {"input_ids": self._tensor([tokens[new]]), "use_cache": True}
                with shifted(self.model, prompt.shifts(len(tokens))[new]):
                    output = self.model(**inputs, **({self._cache_name: cache} if cache else {}))
                if (token := choose(index, output.logits[0, -1])) is None:
                    break
                tokens.append(token)
                cache = output.get(self._cache_name) or output.get("past_key_values")
            yield index

    def _tensor(self, values: Any) -> Any:
        return torch.as_tensor(np.asarray(values), device=self._device)


class TreePasses(PlainPasses):
    """Each shared token is computed once, `batch_tokens` at a time, and logits only where they are read."""

    def __init__(self, model: Any, batch_tokens: int) -> None:
        super().__init__(model, batch_tokens)
        self._shift_numbers: dict[Shift | None, int] = {None: 0}

    def score(self, prompts: Sequence[Prompt], endings: Endings) -> Iterator[tuple[int, list[float]]]:
        ways = [(index, n, way) for index, each in enumerate(endings) for n, way in enumerate(each)]
        tree = pack([self._marked(prompts[index], way[:-1]) for index, _, way in ways])
        reads = defaultdict(list)
        for (index, n, way), path in zip(ways, tree.paths, strict=True):
            for node, token in zip(path[-len(way) :].tolist(), way, strict=True):
                reads[node].append((index, n, token))
        totals = [[0.0] * len(each) for each in endings]
        waiting = [sum(map(len, each)) for each in endings]
        for node, logits in self._logits(tree, np.array(sorted(reads)), DynamicCache(), forget=True):
            logprobs = logits.float().log_softmax(-1)
            for index, n, token in reads[node]:
                totals[index][n] += logprobs[token].item()
                waiting[index] -= 1
                if not waiting[index]:
                    yield index, totals[index]

    def residuals(self, prompts: Sequence[Prompt], layer: int) -> Iterator[tuple[int, Any]]:
        tree, cache = pack([prompt.tokens for prompt in prompts]), DynamicCache()
        spans = {index: path[prompts[index].start :] for index, path in enumerate(tree.paths)}
        totals: dict[int, Any] = defaultdict(float)
        for nodes, sees in self._walk(tree, cache, forget=True):
            output = block_output(self.model, layer, self._inputs(tree.tokens[nodes], tree.depths[nodes], sees, cache))
            for index, span in list(spans.items()):
                totals[index] += output[np.intersect1d(span, nodes) - nodes[0]].sum(0)
                if tree.paths[index][-1] <= nodes[-1]:
                    yield index, totals.pop(index) / len(spans.pop(index))

    def generate(self, prompts: Sequence[Prompt], choose: Choose) -> Iterator[int]:
        """After the tree, each pass adds one token to every prompt that is still going."""
        tree, cache = pack([self._marked(prompt) for prompt in prompts]), DynamicCache()
        marks = np.array([self._mark(prompt) for prompt in prompts])
        last = np.array([path[-1] for path in tree.paths])
        first = dict(self._logits(tree, np.unique(last), cache, forget=False))
        logits = [first[node] for node in last.tolist()]
        live, positions = np.arange(len(prompts)), tree.depths[last]
        sees = tree.sees(last, np.arange(len(tree.tokens)))
        while True:
            chosen = [choose(index, row) for index, row in zip(live.tolist(), logits, strict=True)]
            going = np.array([token is not None for token in chosen])
            yield from live[~going].tolist()
            if not going.any():
                return
            live, positions = live[going], positions[going] + 1
            sees = np.hstack([sees[going], np.eye(len(live), dtype=bool)])
            tokens = np.array([token for token in chosen if token is not None]) + marks[live]
            logits = self._forward(tokens, positions, sees, cache, np.arange(len(live)))

    def _mark(self, prompt: Prompt) -> int:
        return _STRIDE * self._shift_numbers.setdefault(prompt.shift, len(self._shift_numbers))

    def _marked(self, prompt: Prompt, ending: Sequence[int] = ()) -> Tokens:
        mark, tokens = self._mark(prompt), [*prompt.tokens, *ending]
        return tokens[: prompt.start] + [token + mark for token in tokens[prompt.start :]] if mark else tokens

    def _walk(self, tree: Tree, cache: Any, *, forget: bool) -> Iterator[tuple[Ints, Any]]:
        """Yield each pass's nodes and attention mask. With `forget`, the cache keeps only what later nodes can see."""
        cached = tree.tokens[:0]
        for start in range(0, len(tree.tokens), self.batch_tokens):
            nodes = np.arange(start, min(start + self.batch_tokens, len(tree.tokens)))
            if forget and start:
                keep = np.flatnonzero(tree.ends[cached] > start)
                cached, kept = cached[keep], torch.as_tensor(keep)
                for layer in cache.layers:
                    layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
            cached = np.concatenate([cached, nodes])
            yield nodes, tree.sees(nodes, cached)

    def _logits(self, tree: Tree, wanted: Ints, cache: Any, *, forget: bool) -> Iterator[tuple[int, Any]]:
        """Yield each of the `wanted` nodes with its logits."""
        for nodes, sees in self._walk(tree, cache, forget=forget):
            read = np.intersect1d(wanted, nodes)
            logits = self._forward(tree.tokens[nodes], tree.depths[nodes], sees, cache, read - nodes[0])
            yield from zip(read.tolist(), logits, strict=True)

    def _forward(self, marked: Ints, positions: Ints, sees: Any, cache: Any, read: Ints) -> Any:
        shifts, (numbers, tokens) = list(self._shift_numbers), np.divmod(marked, _STRIDE)
        with shifted(self.model, [shifts[number] for number in numbers]):
            inputs = self._inputs(tokens, positions, sees, cache)
            # An array can index on any GPU, but accelerate would move a tensor to the first one.
            return self.model(**inputs, logits_to_keep=read).logits[0]

    def _inputs(self, tokens: Ints, positions: Ints, sees: Any, cache: Any) -> dict[str, Any]:
        mask = torch.zeros(sees.shape, dtype=self.model.dtype, device=self._device)
        mask.masked_fill_(self._tensor(~sees), torch.finfo(mask.dtype).min)
        return {
            "input_ids": self._tensor(tokens[None]),
            "position_ids": self._tensor(positions[None]),
            "attention_mask": mask[None, None],
            "use_cache": True,
            self._cache_name: cache,
        }


def takes_trees(model: Any) -> bool:
    """Try a small tree against plain passes. Recurrent models fail, as do those that take position from the mask."""
    prompts = [Prompt([5, 6, 7, 8, 9, 10, 11]), Prompt([5, 6, 12, 13]), Prompt([5, 6, 12, 14, 15])]
    endings = [[[16], [17, 18]]] * len(prompts)
    plain = dict(PlainPasses(model, 4).score(prompts, endings))
    try:
        tree = dict(TreePasses(model, 4).score(prompts, endings))
    except Exception:
        return False
    tolerance = 1e-3 if model.dtype == torch.float32 else 0.3
    return all(np.allclose(tree[index], plain[index], atol=tolerance, rtol=0) for index in plain)
