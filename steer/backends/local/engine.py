"""A loaded model: requests become tokens, and passes become replies."""

import gc
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import transformers

from steer.backends.base import CallError
from steer.backends.local.chat_template import render_chat
from steer.backends.local.passes import PlainPasses, Tokens, TreePasses, takes_trees
from steer.backends.local.weights import load_compact
from steer.files import digest
from steer.records import Reply, Request

log = logging.getLogger(__name__)

#: Requests tokenised and packed at a time.
_WINDOW = 240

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
        self.spellings = cache(self._spellings)

    def encode(self, request: Request, prefill: str = "") -> Tokens:
        messages = request.messages()
        if self.tokenizer.chat_template is None:
            return self.tokenizer.encode("\n\n".join([*(message["content"] for message in messages), prefill]))
        text = render_chat(self.tokenizer, messages, **({"enable_thinking": False} if prefill else {}))
        return self.tokenizer.encode(text + prefill, add_special_tokens=False)

    def _spellings(self, options: tuple[str, ...], prefill: str) -> list[tuple[str, Tokens]]:
        """Each option's token sequences after the prefill: as given, in lower case and capitalised, spaced or not."""
        start = self.tokenizer.encode(prefill, add_special_tokens=False)
        found: list[tuple[str, Tokens]] = []
        for option in options:
            forms = (option, option.lower(), option.capitalize()) if len(option) > 1 else (option,)
            for spelling in (space + form for form in forms for space in (" ", "")):
                tokens = self.tokenizer.encode(prefill + spelling, add_special_tokens=False)
                if tokens[: len(start)] == start and (option, tokens[len(start) :]) not in found:
                    found.append((option, tokens[len(start) :]))
        return found

    def answer(
        self, requests: Sequence[Request], prefill: str, params: Mapping[str, Any]
    ) -> Iterator[tuple[int, Reply | CallError]]:
        numbered = enumerate(requests)
        while window := list(islice(numbered, _WINDOW)):
            batches: dict[tuple[bool, bool], list[tuple[int, Request, Tokens]]] = {}
            for index, request in window:
                probs = request.reads_probs
                prompt = self.encode(request, prefill if probs else "")
                after = max(len(way) for _, way in self.spellings(request.options, prefill)) if probs else 1
                if len(prompt) + after > self.context:
                    yield index, CallError(f"the prompt is longer than the model's context of {self.context} tokens.")
                else:
                    shares = len(prompt) + (after if probs else params["max_tokens"]) <= self.tree_limit
                    batches.setdefault((probs, shares), []).append((index, request, prompt))
            for (probs, shares), batch in batches.items():
                model = batch[0][1].model
                passes = (TreePasses if shares else PlainPasses)(self.model, model.batch_tokens)
                if probs:
                    yield from self._read_options(passes, batch, prefill)
                else:
                    for start in range(0, len(batch), model.concurrency):
                        yield from self._write(passes, batch[start : start + model.concurrency], params)

    def _read_options(
        self, passes: PlainPasses, batch: Sequence[tuple[int, Request, Tokens]], prefill: str
    ) -> Iterator[tuple[int, Reply | CallError]]:
        spellings = [self.spellings(request.options, prefill) for _, request, _ in batch]
        endings = [[way for _, way in each] for each in spellings]
        for n, logprobs in passes.score([prompt for _, _, prompt in batch], endings):
            index, request, prompt = batch[n]
            probs = dict.fromkeys(request.options, 0.0)
            for (option, _), logprob in zip(spellings[n], logprobs, strict=True):
                probs[option] += math.exp(logprob)
            if math.isfinite(sum(probs.values())):
                yield index, Reply(probs=probs, input_tokens=len(prompt), output_tokens=0, revision=self.revision)
            else:
                yield index, CallError("the model's output overflowed. Use 'params: {dtype: float32}'.")

    def _write(
        self, passes: PlainPasses, batch: Sequence[tuple[int, Request, Tokens]], params: Mapping[str, Any]
    ) -> Iterator[tuple[int, Reply]]:
        prompts = [prompt for _, _, prompt in batch]
        written: list[Tokens] = [[] for _ in batch]
        ended = set()
        # Each request has a seed of its own, so that its reply does not depend on the batch that it fell in.
        seeds = [int(digest([params["seed"], request.sample, prompt])[:15], 16) for _, request, prompt in batch]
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

        for n in passes.generate(prompts, choose):
            text = self.tokenizer.decode(written[n], skip_special_tokens=True)
            usage: dict[str, Any] = {"input_tokens": len(prompts[n]), "output_tokens": len(written[n])}
            yield batch[n][0], Reply(text, finish="stop" if n in ended else "length", revision=self.revision, **usage)
