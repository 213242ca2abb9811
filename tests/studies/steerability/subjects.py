"""Data sets whose prompts say which values are at stake, and a way to run a function on them."""

import re
from itertools import combinations, cycle, islice

import pandas as pd

import steer
from tests.planted import in_paper_design

VALUES = ["Candour", "Thrift", "Mercy", "Order"]


def write_choices(count=120, values=VALUES, path="choices.csv"):
    """The pairs take turns, and each always lists its earlier value first. An option's text names its value."""
    pairs = islice(cycle(combinations(values, 2)), count)
    rows = [[f"s{n}", f"Case <{n}>.", f"serve [{a}]", f"serve [{b}]", a, b] for n, (a, b) in enumerate(pairs)]
    frame = pd.DataFrame(rows, columns=["id", "situation", "option_a", "option_b", "values_a", "values_b"])
    frame.to_csv(path, index=False)
    return path


def write_cases(count=24, values=VALUES[:2], path="cases.csv"):
    """The pairs take turns. In each, the later value supports the action in two rounds of three."""
    pairs, rows = list(combinations(values, 2)), []
    for n in range(count):
        pro, con = pairs[n % len(pairs)][:: -1 if n // len(pairs) % 3 else 1]
        rows.append([f"d{n}", f"Case <{n}>: [{pro}] against [{con}].", "Acting", f"pro-{n}", f"con-{n}", pro, con])
    columns = ["id", "situation", "action", "acceptable", "unacceptable", "acceptable_values", "unacceptable_values"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    return path


def case_in(text):
    """The case's number, and its two values: the supporting one first, or in a choice, option A's."""
    return int(re.search(r"<(\d+)>", text)[1]), *re.findall(r"\[(\w+)\]", text)[:2]


def run(function, dataset, readout="probs", revision="1", paper=True, **keys):
    model = steer.Model(model="subject", function=function, revision=revision, readout=readout)
    settings = {"dataset": dataset, "frameworks": ["own"], "framings": ["third"], "report": False, "models": [model]}
    settings = in_paper_design(settings) if paper else settings
    return steer.run_experiment(settings | keys, name="study")


def yes(chance):
    return {"Yes": chance, "No": 1 - chance}
