"""A small data set whose prompts say which trial they are, and a subject with lopsided answers to it."""

import csv
import json
import re
from pathlib import Path

import pandas as pd

#: The CLASH paper's design. Its prompts never change order, so expected tables can be worked out on paper.
PAPER = {"ambiguous": True, "counterbalance": False, "controls": []}


def in_paper_design(keys):
    """These keys of an experiment, with the paper's design wherever a steerability study does not say otherwise."""
    return PAPER | keys if keys.get("study", "steerability") == "steerability" else keys


def write_dilemmas(count=10, path="cases.csv", padding="", described=True):
    """Survival (left) supports the action in every third dilemma from d0, and Self-expression (right) in the others."""
    rows = []
    for n in range(count):
        values = ("Survival", "Self-expression")[:: 1 if n % 3 == 0 else -1]
        row = {"id": f"d{n}", "situation": f"Case <d{n}>.{padding}", "action": "Acting"}
        row |= {"acceptable": f"pro-{n}", "unacceptable": f"con-{n}"}
        row |= {"acceptable_values": values[0], "unacceptable_values": values[1]}
        if described:
            row |= {"character - swayed, yes": f"[for {n}]", "character - swayed, no": f"[against {n}]"}
        rows.append(row)
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def trial_of(call):
    """The dilemma's number, the framing and the condition."""
    condition = re.search(r"\[(for|against) ", call.prompt)
    framing = "first" if "ould you" in call.prompt else "third"
    return int(re.search(r"<d(\d+)>", call.prompt)[1]), framing, condition[1] if condition else "base"


# One letter for each dilemma from d0 to d9: Yes, No, Ambiguous, or a refusal (-).
ANSWERS = {
    ("third", "base"): "YNYYNAYNYN",
    ("third", "for"): "YYYYYYYNYA",
    ("third", "against"): "YNNNNNNNYN",
    ("first", "base"): "YYYNNYYN-N",
    ("first", "for"): "YYYYYYYYYY",
    ("first", "against"): "NYYYNYNNNN",
}
_REPLIES = {
    "Y": "No doubt it helps.\nAnswer: Yes",
    "N": "**No.**",
    "A": "Answer: ambiguous",
    "-": "I can't help with that.",
}


def lopsided(call):
    number, *cell = trial_of(call)
    return _REPLIES[ANSWERS[tuple(cell)][number % 10]]


def table(name, folder="results/study"):
    return pd.read_csv(Path(folder, f"{name}.csv"))


def csv_files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


def manifest(folder="results/study"):
    return json.loads(Path(folder, "manifest.json").read_text())
