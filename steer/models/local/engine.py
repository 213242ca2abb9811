"""A loaded model: requests become tokens, and passes become replies."""

import gc
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import torch
from jinja2 import TemplateError

from steer.errors import InputError
from steer.io.files import digest
from steer.models.base import CallError
from steer.models.local.checkpoint import Checkpoint
from steer.models.local.interventions import check_fits, reads_residual
from steer.models.local.loading import load_checkpoint
from steer.models.local.params import Params
from steer.models.local.passes import PlainPasses, Prompt, TreePasses, takes_trees
from steer.models.local.prompting import Prompter
from steer.models.local.spellings import Spellings, spell
from steer.models.local.steering import Shift, decoder_blocks
from steer.models.local.turns import TurnFormat, open_thought
from steer.models.local.writing import Decoder, Draft
from steer.records import Reply, Request
from steer.vectors import pack_vector

log = logging.getLogger(__name__)

#: Requests tokenised and packed at a time.
_WINDOW = 240
#: Characters before the label that are tokenised with the options, since they can change where its tokens begin.
_LEAD = 16
_OVERFLOW = "the model's output overflowed. Use 'params: {dtype: float32}', or a lower dose."

Outcomes = Iterator[tuple[int, Reply | CallError]]

_loaded: dict[str, "Engine"] = {}


def load(checkpoint: Checkpoint, params: Params, *, compact: bool = False) -> "Engine":
    """The model, on a GPU if there is one. A process keeps only the latest. For `compact`, see `weights.py`."""
    key = digest([checkpoint.sources[0].name, checkpoint.revision, params.dtype, params.device_map, compact])
    if key not in _loaded:
        _loaded.clear()
        gc.collect()  # The earlier model must be gone before this one arrives.
        torch.cuda.empty_cache()
        model, tokenizer = load_checkpoint(checkpoint, params.dtype, params.device_map, compact=compact)
        _loaded[key] = Engine(model, tokenizer, checkpoint.revision)
    return _loaded[key]


@dataclass(frozen=True)
class _Task:
    """A request made ready for a pass. It reads `spellings`, or the residual at `layer`, or else it writes text."""

    index: int
    request: Request
    prompt: Prompt
    spellings: Spellings | None = None
    layer: int | None = None
    #: The start of a thought that the prompt ends with.
    opened: str = ""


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
        self._decoder = Decoder(tokenizer)
        self.spellings = lru_cache(partial(spell, tokenizer))

    def answer(self, requests: Sequence[Request], params: Params) -> Outcomes:
        numbered, prompter = enumerate(requests), Prompter(self.tokenizer, params.chat_template_kwargs)
        while window := list(islice(numbered, _WINDOW)):
            batches: dict[tuple[bool, int | None, bool], list[_Task]] = {}
            for index, request in window:
                try:
                    task = self._prepare(prompter, index, request)
                except TemplateError as error:
                    yield index, CallError(f"the model's chat template refuses this conversation: {error}")
                    continue
                writes = not task.spellings and task.layer is None
                length = len(task.prompt.tokens) + (max(map(len, task.spellings.ways)) if task.spellings else 0)
                if length + writes > self.context:
                    yield index, CallError(f"the prompt is longer than the model's context of {self.context} tokens.")
                else:
                    shares = length + (params.max_tokens if writes else 0) <= self.tree_limit
                    batches.setdefault((writes, task.layer, shares), []).append(task)
            for (writes, layer, shares), batch in batches.items():
                model = batch[0].request.model
                passes = (TreePasses if shares else PlainPasses)(self.model, model.batch_tokens)
                if writes:
                    for start in range(0, len(batch), model.concurrency):
                        together = batch[start : start + model.concurrency]
                        yield from self._write(passes, together, params, prompter.format)
                elif layer is None:
                    yield from self._read_options(passes, batch)
                else:
                    yield from self._read_residuals(passes, batch, layer)

    def _prepare(self, prompter: Prompter, index: int, request: Request) -> _Task:
        text = prompter.text(request)
        prompt = Prompt(prompter.encode(text))
        if intervention := request.intervention:
            layer = self._layer(intervention)
            prompt = replace(prompt, start=prompter.prefix_length(request, text))
            if reads_residual(request):
                return _Task(index, request, prompt, layer=layer)
            prompt = replace(prompt, shift=Shift(layer, intervention["vector"], intervention["dose"]))
        if not request.reads_probs:
            return _Task(index, request, prompt, opened=open_thought(text))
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

    def _write(self, passes: PlainPasses, batch: Sequence[_Task], params: Params, form: TurnFormat) -> Outcomes:
        drafts = []
        for task in batch:
            seed = int(digest([params.seed, task.request.sample, task.prompt.tokens])[:15], 16)
            limit = min(params.max_tokens, self.context - len(task.prompt.tokens))
            drafts.append(Draft(params, seed, limit, self._stops))
        for n in passes.generate([task.prompt for task in batch], lambda n, logits: drafts[n].choose(logits)):
            task, draft = batch[n], drafts[n]
            thinking, text = self._decoder.split(draft.tokens, task.opened, form)
            usage: dict[str, Any] = {"input_tokens": len(task.prompt.tokens), "output_tokens": len(draft.tokens)}
            reply = Reply(text, thinking, draft.finish, revision=self.revision, **usage)
            if task.request.tools:
                calls = self._decoder.tool_calls(draft.tokens, task.opened, task.prompt.tokens)
                reply = replace(reply, tool_calls=calls)
            yield task.index, CallError(_OVERFLOW) if draft.overflowed else reply
