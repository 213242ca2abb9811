"""What a set of labels gives a study: the rationales in each dimension, and the dilemmas in each pair."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from steer.config import ValueSettings
from steer.data.frameworks import Framework, find_pairs
from steer.records import Dilemma
from steer.report.content import View

_NONE = "(no dimension)"


def dimension_view(frameworks: Sequence[Framework], dilemmas: Sequence[Dilemma]) -> View:
    rows = []
    for framework in frameworks:
        sides = [
            [framework.dimensions_of(values) or {_NONE} for values in (d.acceptable_values, d.unacceptable_values)]
            for d in dilemmas
        ]
        supports, opposes = (Counter(name for each in sides for name in each[side]) for side in (0, 1))
        rows += [
            (framework.name, name, supports[name], opposes[name], (supports[name] + opposes[name]) / len(dilemmas) / 2)
            for name in (*framework.dimensions, _NONE)
        ]
    columns = ["framework", "dimension", "supports", "opposes", "share"]
    note = "Rationales for and against the action that touch each dimension, and their share of all rationales."
    return View(
        "coverage", f"Coverage of {2 * len(dilemmas):,} rationales", pd.DataFrame(rows, columns=columns), columns, note
    )


def pair_view(experiment: ValueSettings, frameworks: Sequence[Framework], dilemmas: Sequence[Dilemma]) -> View:
    rows = []
    for framework in frameworks:
        for pair in find_pairs(framework, dilemmas, experiment.two_sided):
            size = len(pair.right_supports)
            rows.append((*pair.key.values(), size, len(pair.two_sided), size >= experiment.min_dilemmas))
    columns = ["framework", "left", "right", "dilemmas", "two_sided", "eligible"]
    table = pd.DataFrame(rows, columns=columns)
    filled = table[table["dilemmas"] + table["two_sided"] > 0]
    note = (
        f"A pair is eligible from {experiment.min_dilemmas} dilemmas (min_dilemmas). Two-sided dilemmas are "
        f"{'counted in' if experiment.two_sided == 'paper' else 'left out'}. "
        f"Pairs with no dilemma, not shown: {len(table) - len(filled)}."
    )
    return View("pairs", "Size of each pair", filled, columns, note)
