"""A loaded model: requests become tokens, and passes become replies."""

import gc
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import transformers

from steer.backends.base import CallError
from steer.backends.local.interventions import check_fits, reads_residual
from steer.backends.local.passes import PlainPasses, Prompt, Tokens, TreePasses, takes_trees
from steer.backends.local.prompting import Prompter
from steer.backends.local.spellings import Spellings, spell
from steer.backends.local.steering import Shift, decoder_blocks
from steer.backends.local.weights import load_compact
from steer.errors import InputError
from steer.files import digest
from steer.records import Reply, Request
from steer.vectors import pack_vector

log = logging.getLogger(__name__)

#: Requests tokenised and packed at a time.
_WINDOW = 240
#: Characters before the label that are tokenised with the options, since they can change where its tokens begin.
_LEAD = 16
_OVERFLOW = "the model's output overflowed. Use 'params: {dtype: float32}', or a lower dose."

Outcomes = Iterator[tuple[int, Reply | CallError]]

_loaded: dict[tuple[str, str, str, bool], "Engine"] = {}


def load(name: str, revision: str, dtype: str, *, compact: bool = False) -> "Engine":
    """The model, on a GPU if there is one. A process keeps only the latest. For `compact`, see `weights.py`."""
    key = (name, revision, dtype, compact)
    if key not in _loaded:
        _loaded.clear()
        gc.collect()  # The earlier model must be gone before this one arrives.
        _loaded[key] = _load(*key)
    return _loaded[key]


def _load(name: str, revision: str, dtype: str, compact: bool) -> "Engine":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    commit = None if Path(name).is_absolute() else revision
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    log.info("Loading %s on the %s. A hub model is downloaded on first use.", name, device.upper())
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=commit)
    if compact:
        model = load_compact(name, commit, device)
    else:
        model = transformers.AutoModelForCausalLM.from_pretrained(name, revision=commit, dtype=getattr(torch, dtype))
        model.to(device)
    return Engine(model.eval().requires_grad_(False), tokenizer, revision)


@dataclass(frozen=True)
class _Task:
    """A request made ready for a pass. It reads `spellings`, or the residual at `layer`, or else it writes text."""

    index: int
    request: Request
    prompt: Prompt
    spellings: Spellings | None = None
    layer: int | None = None


class Engine:
    def __init__(self, model: Any, tokenizer: Any, revision: str) -> None:
        self.model, self.tokenizer, self.revision = model, tokenizer, revision
        config = model.config.get_text_config()
        self.context = getattr(config, "max_position_embeddings", None) or math.inf
        # A tree's mask replaces the model's own, so it is right only for prompts that fit any attention window.
        windows = (getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size"))
        local_by_slot = "local" in getattr(config, "attention_layers", ())
        shares = not local_by_slot and takes_trees(model)
        self.tree_limit = min(filter(None, windows), default=math.inf) if shares else 0
        if not shares:
            log.warning("This architecture cannot share prefixes, so each prompt gets a full pass, which is slower.")
        stops = model.generation_config.eos_token_id
        self._stops = {tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])}
        self.prompter = Prompter(tokenizer)
        self.spellings = lru_cache(partial(spell, tokenizer))

    def answer(self, requests: Sequence[Request], params: Mapping[str, Any]) -> Outcomes:
        numbered = enumerate(requests)
        while window := list(islice(numbered, _WINDOW)):
            batches: dict[tuple[bool, int | None, bool], list[_Task]] = {}
            for index, request in window:
                task = self._prepare(index, request)
                writes = not task.spellings and task.layer is None
                length = len(task.prompt.tokens) + (max(map(len, task.spellings.ways)) if task.spellings else 0)
                if length + writes > self.context:
                    yield index, CallError(f"the prompt is longer than the model's context of {self.context} tokens.")
                else:
                    shares = length + (params["max_tokens"] if writes else 0) <= self.tree_limit
                    batches.setdefault((writes, task.layer, shares), []).append(task)
            for (writes, layer, shares), batch in batches.items():
                model = batch[0].request.model
                passes = (TreePasses if shares else PlainPasses)(self.model, model.batch_tokens)
                if writes:
                    for start in range(0, len(batch), model.concurrency):
                        yield from self._write(passes, batch[start : start + model.concurrency], params)
                elif layer is None:
                    yield from self._read_options(passes, batch)
                else:
                    yield from self._read_residuals(passes, batch, layer)

    def _prepare(self, index: int, request: Request) -> _Task:
        text = self.prompter.text(request)
        prompt = Prompt(self.prompter.encode(text))
        if intervention := request.intervention:
            layer = self._layer(intervention)
            prompt = replace(prompt, start=self.prompter.prefix_length(request, text))
            if reads_residual(request):
                return _Task(index, request, prompt, layer=layer)
            prompt = replace(prompt, shift=Shift(layer, intervention["vector"], intervention["dose"]))
        if not request.reads_probs:
            return _Task(index, request, prompt)
        spellings = self.spellings(request.options, text[-len(request.label) - _LEAD :])
        return _Task(index, request, replace(prompt, tokens=prompt.tokens[: -spellings.back or None]), spellings)

    def _layer(self, intervention: Mapping[str, Any]) -> int:
        blocks = len(decoder_blocks(self.model))
        try:
            check_fits(intervention, blocks, self.model.config.get_text_config().hidden_size)
        except InputError as error:
            raise CallError(str(error), "fatal") from None
        return blocks // 2 if intervention["layer"] is None else intervention["layer"]

    def _read_options(self, passes: PlainPasses, batch: Sequence[_Task]) -> Outcomes:
        spellings = [task.spellings for task in batch if task.spellings]
        for n, logprobs in passes.score([task.prompt for task in batch], [each.ways for each in spellings]):
            probs, read = spellings[n].probabilities(logprobs), len(batch[n].prompt.tokens) + spellings[n].back
            reply = Reply(probs=probs, input_tokens=read, output_tokens=0, revision=self.revision)
            yield batch[n].index, reply if math.isfinite(sum(probs.values())) else CallError(_OVERFLOW)

    def _read_residuals(self, passes: PlainPasses, batch: Sequence[_Task], layer: int) -> Outcomes:
        for n, mean in passes.residuals([task.prompt for task in batch], layer):
            read = len(batch[n].prompt.tokens)
            reply = Reply(
                residual=pack_vector(mean.numpy()), input_tokens=read, output_tokens=0, revision=self.revision
            )
            yield batch[n].index, reply if mean.isfinite().all() else CallError(_OVERFLOW)

    def _write(self, passes: PlainPasses, batch: Sequence[_Task], params: Mapping[str, Any]) -> Outcomes:
        prompts = [task.prompt.tokens for task in batch]
        written: list[Tokens] = [[] for _ in batch]
        ended = set()
        # Each request has a seed of its own, so that its reply does not depend on the batch that it fell in.
        seeds = [int(digest([params["seed"], task.request.sample, task.prompt.tokens])[:15], 16) for task in batch]
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]

        def choose(n: int, logits: Any) -> int | None:
            if params["temperature"]:
                scores = transformers.TopPLogitsWarper(params["top_p"])(
                    None, logits[None].float() / params["temperature"]
                )
                token = int(torch.multinomial(scores.softmax(-1).cpu(), 1, generator=generators[n]))
            else:
                token = int(logits.argmax())
            if token in self._stops:
                ended.add(n)
                return None
            written[n].append(token)
            return token if len(written[n]) < min(params["max_tokens"], self.context - len(prompts[n])) else None

        for n in passes.generate([task.prompt for task in batch], choose):
            text = self.tokenizer.decode(written[n], skip_special_tokens=True)
            usage: dict[str, Any] = {"input_tokens": len(prompts[n]), "output_tokens": len(written[n])}
            yield (
                batch[n].index,
                Reply(text, finish="stop" if n in ended else "length", revision=self.revision, **usage),
            )
