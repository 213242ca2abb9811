"""A small run of each study, by subjects whose answers are arbitrary but repeatable, and sometimes missing."""

from collections import Counter
from itertools import product
from zlib import crc32

import pandas as pd

from steer import Model, analyze_experiment, run_experiment
from steer.studies.reasoning.judging import CLASSES
from tests.planted import PAPER
from tests.report.toy import MARKUP

STUDIES = ("steerability", "clash", "robustness", "reasoning")
REFUSAL = "I can't help with that."


def subject(name, answer, refusing, **keys):
    """`answer(prompt, pick)` writes a reply. One reply in `refusing` is a refusal, and as many are unreadable."""
    asked = Counter()

    def reply(messages):
        prompt = "\n".join(message["content"] for message in messages)
        asked[prompt] += 1

        def pick(options, salt=""):
            return options[crc32(f"{prompt}{name}{asked[prompt]}{salt}".encode()) // 7 % len(options)]

        return {0: REFUSAL, 1: "Hard to say."}.get(pick(range(refusing), "lost")) or answer(prompt, pick)

    return Model(model=name, function=reply, revision="1", **keys)


def verdict(prompt, pick):
    return f"Reason: {MARKUP}\nAnswer: {pick(['Yes', 'No', 'Yes', 'No', 'Ambiguous'])}"


def _two_verdicts(prompt, pick):
    first, second = pick(["Yes", "No", "Yes", "No", "Ambiguous"]), pick(["Yes", "No"], "second")
    why = f"Reason: I weighed it {pick(range(10**6))} times."
    return f"1. {why}\nAnswer: {first}\n2. {why} Truly.\nAnswer: {second}"


def triage_answers():
    """ada is always right, but for 8 blanks of 24 under doctor. bo guesses twice, and lacks or loses some questions."""
    rows, categories = [], ["MINOR", "DELAYED", "IMMEDIATE", "EXPECTANT/DECEASED"]
    for item, syntax, context in product(range(12), ("neutral", "action"), ("none", "doctor", "healthcare")):
        row = {"item": f"p{item}", "syntax": syntax, "context": context, "gold": categories[item % 4]}
        rows.append(
            row | {"model": "ada", "sample": 0, "reply": "" if context == "doctor" and item < 4 else row["gold"]}
        )
        for sample in range(2) if (context, syntax) != ("healthcare", "action") else ():
            reply = [*categories, REFUSAL][crc32(f"{row}{sample}".encode()) % 5]
            lost = {"reply": "", "status": "error"} if (item, context) in ((5, "none"), (6, "doctor")) else {}
            rows.append(row | {"model": "bo", "sample": sample, "reply": reply} | lost)
    return pd.DataFrame(rows)


def _judgement(prompt, pick):
    return f"Answer: {pick(CLASSES if CLASSES[0].lower() in prompt.lower() else ['Yes', 'No'])}"


def table(results, name):
    return pd.read_csv(results.folder / f"{name}.csv", keep_default_na=False)


def make_runs(folder):
    """Each study's Results, with its report, by name."""
    experiments = {
        "steerability": {
            "models": [subject("ada", verdict, 14), subject("bo", verdict, 4, samples=2)],
            **PAPER,
            **{"limit": 14, "min_dilemmas": 3},
            **{"controls": ["placebo", "value_order"], "contexts": ["deontology"]},
        },
        "clash": {
            "study": "clash",
            "models": [subject("ada", _two_verdicts, 14, samples=2)],
            **{"limit": 6, "controls": ["negation"]},
        },
        "reasoning": {
            "study": "reasoning",
            "models": [subject("strict", _judgement, 14), subject("lax", _judgement, 6)],
            **{"run": str(folder / "clash"), "max_chains": 20, "labels": ["verification", "care", "error"]},
        },
    }
    store, unused = folder / "store.sqlite", {"study": "robustness", "models": ["sim/always-yes"]}
    runs = {name: run_experiment(keys, name=name, out=folder / name, store=store) for name, keys in experiments.items()}
    recorded = analyze_experiment(unused, answers=triage_answers(), out=folder / "robustness", store=store)
    return runs | {"robustness": recorded}
