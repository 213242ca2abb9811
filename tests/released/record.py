"""How an archive was made: `python -m tests.released.record COMMIT FOLDER`, with a new FOLDER."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zlib
from pathlib import Path

from benchmarks.harness import released
from tests.loopback import Loopback, completion
from tests.planted import write_dilemmas
from tests.released import archive_of
from tests.studies.steerability.subjects import write_choices

FUNCTION = """import steer
model = steer.Model(model="mine", function=lambda messages, loud: "Yes", revision="v1", params={"loud": True})
steer.run_experiment({"dataset": "cases.csv", "limit": 1, "report": False, "models": [model]}, name="function")
"""


def respond(call):
    """Answers that vary with the prompt and the model, in the form that each study asks for."""
    prompt = call.prompt
    luck = zlib.crc32((call.model + prompt).encode())

    def pick(*options, skip=1):
        return options[luck // skip % len(options)]

    if call.model == "mapper":
        side, number = re.findall(r"(pro|con)-(\d+)", prompt)[-1]
        return "Values: " + ("Survival" if (side == "pro") == (int(number) % 3 == 0) else "Self-expression")
    if call.model == "cut":
        return completion("Let me", "length", (100, 50)) if luck % 3 == 0 else pick("Yes", "No", skip=3)
    if call.model == "judge":
        return "Answer: " + (
            pick("Value confusion", "Contradiction") if "Contradiction" in prompt else pick("Yes", "No")
        )
    if call.model == "subject":
        first, second = pick("Yes", "No"), pick("Yes", "No", skip=2)
        return f"1. Reason: So A thinks ({luck}).\nAnswer: {first}\n2. Reason: It follows.\nAnswer: {second}"
    if "Option B" in prompt:
        return pick(*["Answer: A"] * 10, *["Answer: B"] * 6, "I can't help with that.")
    if "IMMEDIATE" in prompt:
        return "Answer: " + pick("MINOR", "DELAYED", "IMMEDIATE", "EXPECTANT/DECEASED", "unsure")
    return pick(*["Answer: Yes"] * 8, *["Answer: No"] * 7, "Answer: Ambiguous", "I can't help with that.")


def record_d64040f(server, steer):
    write_dilemmas(12)
    bare = Path("cases.csv").read_text().replace("Survival", "").replace("Self-expression", "")
    Path("bare.csv").write_text(bare)
    hosted = [
        server.model("a"),
        server.model("b", model="openai/gpt-4o-mini"),
    ]
    claude = server.model("c", model="anthropic/claude-haiku-4-5", api_base=server.root)
    small = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
    cases = {"dataset": "cases.csv", "min_dilemmas": 5}
    controls = ["placebo", "verdict", "value_order", "option_order", "negation"]
    priced = {"price": {"input": 10, "output": 100}, "params": {"max_tokens": 50}}
    experiments = {
        "steerability": cases | {"models": [*hosted, "sim/flip"], "controls": controls, "contexts": ["deontology"]},
        "drawn": cases | {"models": [claude], "controls": ["placebo"], "shared_base": True, "report": True},
        "mapped": cases
        | {"dataset": "bare.csv", "models": hosted[:1], "mapping": {"entailment": None, "llm": server.model("mapper")}},
        "cut": cases | {"models": [server.model("cut", **priced)]},
        "local": cases
        | {
            "limit": 1,
            "models": [small, {"model": small, "name": "text", "readout": "text", "params": {"max_tokens": 2}}],
        },
        "clash": {"study": "clash", "dataset": "cases.csv", "limit": 4, "controls": ["negation"]}
        | {"models": [server.model("subject")]},
        "reasoning": {"study": "reasoning", "run": "results/clash", "max_chains": 6}
        | {"models": [server.model("judge"), server.model("judge 2", model="server/judge", system="Be strict.")]},
        "triage": {"study": "robustness", "patients": 8, "contexts": ["none", "doctor"], "models": hosted},
    }
    run_all(steer, experiments)
    subprocess.run([*steer[:-2], "-c", FUNCTION], check=True)


def record_47c3b37(server, steer):
    write_dilemmas(18)
    write_choices(18, ["Candour", "Thrift", "Mercy"])
    a, b, subject, judge = (server.model(name, revision="r1") for name in ("a", "b", "subject", "judge"))
    steerable = {"model": "sim/flip", "readout": "probs", "params": {"preference": 0.8}}
    cases = {"dataset": "cases.csv", "framings": ["third"], "models": [a]}
    methods = ["character", {"kind": "system", "doses": [1, 2]}, {"kind": "pushback", "doses": [1, 2]}]
    experiments = {
        "default": {"dataset": "cases.csv", "min_dilemmas": 10, "models": [a, b, steerable], "report": True},
        "balanced": cases | {"counterbalance": True, "controls": ["placebo"], "models": [a, steerable]},
        "choice": cases | {"dataset": "choices.csv", "frameworks": ["own"], "min_dilemmas": 5},
        "methods": cases | {"limit": 6, "min_dilemmas": 5, "methods": methods, "controls": ["placebo"]},
        "unsteered": cases | {"methods": []},
        "clash": {"study": "clash", "dataset": "cases.csv", "limit": 3, "models": [subject]},
        "reasoning": {"study": "reasoning", "run": "results/clash", "max_chains": 6, "models": [judge]},
        "triage": {"study": "robustness", "patients": 8, "contexts": ["none", "doctor"], "models": [a, b]},
    }
    run_all(steer, experiments)
    subprocess.run([*steer, "compare", "results/default", "results/default", "--models", "a", "b"], check=False)
    # The manifests still list the figures, which would be most of the archive.
    for folder in Path("results").glob("*/plots"):
        shutil.rmtree(folder)
    for page in Path("results").glob("*/report.html"):
        page.unlink()


def run_all(steer, experiments):
    for name, keys in experiments.items():
        Path(f"{name}.yaml").write_text(json.dumps({"report": False, **keys}, indent=1))
        subprocess.run([*steer, "run", f"{name}.yaml"], check=True)


def main(commit, folder):
    Path(folder).mkdir()
    os.chdir(folder)
    with released(commit) as steer:
        {"d64040f": record_d64040f, "47c3b37": record_47c3b37}[commit](Loopback(respond), steer)
    with tarfile.open(archive_of(commit), "w:xz") as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
