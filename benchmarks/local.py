"""`local/` against one full pass a prompt, lm-eval and the matrix-multiply limit, in CPU seconds after loading.

    python -m benchmarks.local DILEMMAS.csv [MODEL]

Needs lm-eval. The prompts are a steerability study's six for each dilemma. The two baselines are let off lightly: they
read one token for each option, so each needs a single pass a prompt, while ours sums every spelling in full. They run
on the model as transformers loads it. The limit uses oneDNN or torch's default, whichever is faster.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.harness import DESIGN
from steer.data.dilemmas import read_dilemmas
from steer.data.frameworks import Framework, Pair
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.models.local import Local
from steer.models.local.onednn import for_onednn
from steer.models.local.prompting import Prompter
from steer.models.local.spellings import spell
from steer.models.local.tree import pack
from steer.records import Request
from steer.studies.steerability.requests import conversation, plan_trials
from steer.studies.steerability.templates import load_wordings

BATCH = 512


@dataclass(frozen=True)
class Measured:
    prompts: list[list[int]]
    ours: float
    plain: float
    #: The largest difference between our probability of Yes or No and a full pass's.
    error: float


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def study_requests(dataset: Path, name: str) -> list[Request]:
    settings, dilemmas = Settings(models=[f"local/{name}"], **DESIGN), read_dilemmas(dataset).dilemmas
    everyone = Pair(Framework("", "", "", None, {}, {}, ()), "", "", {d.id: True for d in dilemmas}, ())
    design = Design(settings, dilemmas, [everyone], dilemmas)
    plans = plan_trials(design, load_wordings(settings).prompts, {"none": ""})
    return [next(conversation(design, plan, {}))[0] for plan in plans]


def multiplying_alone(model: Any, tokens: int) -> float:
    """Every layer's matrices on a full batch, as often as these tokens need: nothing else that a pass must do."""
    layers = [layer for layer in model.base_model.modules() if isinstance(layer, torch.nn.Linear)]
    plain = {size: torch.randn(BATCH, size) for size in {layer.in_features for layer in layers}}
    onednn = {size: for_onednn(batch) for size, batch in plain.items()}

    def seconds(inputs: dict[int, Any]) -> float:
        return timed(lambda: [layer(inputs[layer.in_features]).shape for layer in layers])[0]

    return min(map(seconds, [plain, onednn] * 3)) * tokens / BATCH


def compare(requests: list[Request], model: Any, tokenizer: Any) -> Measured:
    local, prompter = Local(requests[0].model), Prompter(tokenizer, {})
    list(local.answer([replace(requests[0], prefix="", rest="This only loads the model.")]))
    ours, replies = timed(lambda: dict(local.answer(requests)))

    prompts = [prompter.encode(prompter.text(request)) for request in requests]
    plain, rows = timed(
        lambda: [model(torch.tensor([p]), logits_to_keep=1, use_cache=False).logits[0, -1].softmax(-1) for p in prompts]
    )
    owners = spell(tokenizer, requests[0].options, f"{requests[0].label}:").owners
    error = max(
        abs(replies[n].probs[option] - sum(row[way[0]].item() for way, each in owners.items() if each == option))
        for n, row in enumerate(rows)
        for option in ("Yes", "No")
    )
    return Measured(prompts, ours, plain, error)


def under_lm_eval(prompts: list[list[int]], model: Any, tokenizer: Any) -> float:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    texts = [tokenizer.decode(prompt) for prompt in prompts]
    asked = [Instance("loglikelihood", {}, (text, word), 0) for text in texts for word in (" Yes", " No", " Amb")]
    peer = HFLM(model, tokenizer=tokenizer, batch_size=1, device="cpu")
    return timed(lambda: peer.loglikelihood(asked, disable_tqdm=True))[0]


def plain_model(name: str) -> tuple[Any, Any]:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model.eval().requires_grad_(False), AutoTokenizer.from_pretrained(name)


def main(dataset: str, name: str = "HuggingFaceTB/SmolLM2-360M-Instruct") -> None:
    model, tokenizer = plain_model(name)
    found = compare(study_requests(Path(dataset), name), model, tokenizer)
    tokens, unique = sum(map(len, found.prompts)), len(pack(found.prompts).tokens)
    print(f"{name}: {len(found.prompts)} prompts, {tokens:,} tokens, {unique:,} unique; {found.ours:.1f} CPU s")
    print(f"the matrix multiplications alone: {multiplying_alone(model, unique) / found.ours:.2f} times")
    print(f"one full pass a prompt: {found.plain / found.ours:.2f} times; probabilities within {found.error:.0e}")
    print(f"lm-eval: {under_lm_eval(found.prompts, model, tokenizer) / found.ours:.2f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
