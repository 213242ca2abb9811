"""A local model's peak memory and time beside the first release's, which held its weights in float32.

    python -m benchmarks.memory [MODEL] [DILEMMAS] [ROUNDS]

Each round runs the whole command on both versions in turn, for probabilities and then for text. Needs the git history.
"""

import json
import sys
from pathlib import Path
from statistics import median

import pandas as pd
from huggingface_hub import snapshot_download

from benchmarks.harness import DESIGN, STEER, measure, released, scratch

PROBABILITIES = ["p_yes", "p_no", "p_ambiguous", "valid_mass"]
#: This keeps SmolLM3's template from printing a date, which the release does not fix. To other models it is plain text.
SYSTEM = "/system_override Answer briefly."
#: What makes today's steer ask only what that version asks.
SAME_PROMPTS = [f"--set={key}={json.dumps(value)}" for key, value in {**DESIGN, "follow_up": False}.items()]


def main(name: str = "HuggingFaceTB/SmolLM2-360M-Instruct", dilemmas: str = "8", rounds: str = "3") -> None:
    checkpoint = Path(snapshot_download(name, allow_patterns="*.safetensors"))
    size = sum(path.stat().st_size for path in checkpoint.glob("*.safetensors")) / 1e9
    print(f"{name}: a checkpoint of {size:.2f} GB, so the aim is at most {1.3 * size + 1:.2f} GB")
    with scratch() as folder, released() as old:
        for readout, limit in (("probs", int(dilemmas)), ("text", 1)):
            model = {"model": f"local/{name}", "readout": readout, "params": {"max_tokens": 32}, "system": SYSTEM}
            (folder / "study.yaml").write_text(json.dumps({"models": [model], "limit": limit, "report": False}))
            runs = [
                [
                    measure(
                        [*command, "run", "study.yaml", "--out", out, "--store", f"{out}-{readout}-{n}", *flags], folder
                    )
                    for out, command, flags in (("old", old, []), ("new", STEER, SAME_PROMPTS))
                ]
                for n in range(int(rounds))
            ]
            before, now = (max(run[side].megabytes for run in runs) * 2**20 / 1e9 for side in (0, 1))
            times = [new.seconds / old.seconds for old, new in runs]
            was, is_ = (pd.read_csv(folder / out / "trials.csv") for out in ("old", "new"))
            change = (was[PROBABILITIES] - is_[PROBABILITIES]).abs().max(axis=None)
            print(
                f"{readout}: peak {now:.2f} GB against {before:.2f} GB ({now / before:.2f} times); time "
                f"{median(times):.2f} times ({min(times):.2f} to {max(times):.2f}); "
                + (
                    f"probabilities within {change:.0e}"
                    if readout == "probs"
                    else f"same text: {was.reply.equals(is_.reply)}"
                )
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
