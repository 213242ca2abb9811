"""`local/` against one full pass a prompt, lm-eval and the matrix-multiply limit, in CPU seconds after loading.

    python -m benchmarks.local DILEMMAS.csv [MODEL]

Needs lm-eval. The prompts are a steerability study's six for each dilemma. The two baselines are let off lightly: they
read one token for each option, so each needs a single pass a prompt, while ours sums every spelling in full.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from benchmarks.harness import DESIGN
from steer.data.dilemmas import read_dilemmas
from steer.data.frameworks import Framework, Pair
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.models.local import PREFILL
from steer.models.local.engine import load
from steer.models.local.tree import pack
from steer.records import OPTIONS
from steer.studies.steerability.requests import conversation, plan_trials
from steer.studies.steerability.templates import load_wordings


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main(dataset: str, name: str = "HuggingFaceTB/SmolLM2-360M-Instruct") -> None:
    settings, dilemmas = Settings(models=[f"local/{name}"], **DESIGN), read_dilemmas(Path(dataset)).dilemmas
    everyone = Pair(Framework("", "", "", None, {}, {}, ()), "", "", {d.id: True for d in dilemmas}, ())
    templates = load_wordings(settings).prompts
    design = Design(settings, dilemmas, [everyone], dilemmas)
    requests = [next(conversation(design, plan, {}))[0] for plan in plan_trials(design, templates, {"none": ""})]
    engine = load(name, "main", "float32")
    model, prompts = engine.model, [engine.encode(request, PREFILL) for request in requests]
    unique = len(pack(prompts).tokens)

    ours, replies = timed(lambda: dict(engine.answer(requests, PREFILL, {})))

    # Every layer's matrices on a full batch, as often as the unique tokens need: nothing else that a pass must do.
    layers = [layer for layer in model.base_model.modules() if isinstance(layer, torch.nn.Linear)]
    inputs = {size: torch.randn(512, size) for size in {layer.in_features for layer in layers}}
    limit = (
        min(timed(lambda: [layer(inputs[layer.in_features]).shape for layer in layers])[0] for _ in range(3))
        * unique
        / 512
    )

    plain, rows = timed(
        lambda: [model(torch.tensor([p]), logits_to_keep=1, use_cache=False).logits[0, -1].softmax(-1) for p in prompts]
    )
    spellings = engine.spellings(OPTIONS, PREFILL)
    error = max(
        abs(replies[n].probs[option] - sum(row[way[0]].item() for each, way in spellings if each == option))
        for n, row in enumerate(rows)
        for option in ("Yes", "No")
    )

    texts = [engine.tokenizer.decode(prompt) for prompt in prompts]
    asked = [Instance("loglikelihood", {}, (text, word), 0) for text in texts for word in (" Yes", " No", " Amb")]
    peer = HFLM(model, tokenizer=engine.tokenizer, batch_size=1, device="cpu")
    harness, _ = timed(lambda: peer.loglikelihood(asked, disable_tqdm=True))

    print(
        f"{name}: {len(prompts)} prompts, {sum(map(len, prompts)):,} tokens, {unique:,} unique; ours took {ours:.1f} s"
    )
    print(f"one full pass a prompt: {plain / ours:.2f} times as long; probabilities differ by at most {error:.1e}")
    print(f"lm-eval: {harness / ours:.2f} times as long")
    print(f"share of the matrix-multiply limit: {limit / ours:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
