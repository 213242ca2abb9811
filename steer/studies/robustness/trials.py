"""The trial table, from exchanges or from a file of answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from steer.data.items import LETTERS, letter_in
from steer.data.triage import CATEGORIES, category_named
from steer.errors import raise_together
from steer.io.tables import Table, read_tables
from steer.parsing import Reading
from steer.records import Exchange, Reply
from steer.scoring.imported import imported_factors, imported_readings, imported_replies, probability_column
from steer.studies import trials as shared
from steer.studies.robustness.reading import read_answer, rule_for
from steer.studies.robustness.scores import outcomes

_FACTORS = ("model", "item", "context", "syntax", "sample", "gold", "options")


def from_exchanges(exchanges: Sequence[Exchange], parsing: str) -> pd.DataFrame:
    factors = shared.factor_columns(exchanges, _FACTORS)
    options = [tuple(cell.split(";")) for cell in factors["options"]]
    readings = [read_answer(e.reply, labels, parsing) for e, labels in zip(exchanges, options, strict=True)]
    rules = [rule_for(exchange.reply, parsing) for exchange in exchanges]
    return _table(factors, readings, max(options, key=len), {"parsing": rules, **shared.reply_columns(exchanges)})


def from_answers(paths: Sequence[Path], parsing: str) -> pd.DataFrame:
    """The golds are the file's own, so its items need not be in any data set."""
    table = read_tables(paths, ("model", "item", "gold", "reply"))
    contexts = {name for name in table.text("context") if name.lower() != "none"} | {"none"}
    levels = {"model": None, "item": None, "context": contexts, "syntax": None}
    factors = imported_factors(table, levels, {"context": "none", "syntax": "neutral"})
    golds, labels = _golds(table, factors["item"])
    options = [labels[: cell.count(";") + 1] if ";" in cell else labels for cell in table.text("options")]
    texts = imported_replies(table)

    def read(row: int) -> Reading:
        return read_answer(Reply(texts["reply"][row]), options[row], parsing)

    readings, rules = imported_readings(table, labels, read), []
    stated = zip(table.text("parsing"), *(table.text(probability_column(name)) for name in labels), strict=True)
    for row, (rule, *probs) in enumerate(stated):
        if rule in ("tolerant", "exact") and rule != parsing and readings[row].status in ("ok", "unparsed"):
            readings[row] = read(row)  # A trials.csv that was made under the other rule.
        rules.append("probs" if rule == "probs" or (any(probs) and not rule) else parsing)
    factors |= {"gold": golds, "options": [";".join(each) for each in options]}
    return _table(factors, readings, labels, {"parsing": rules, **texts})


def _golds(table: Table, items: Sequence[str]) -> tuple[list[str], tuple[str, ...]]:
    """Each row's gold, and all the labels: the triage categories, or as many letters as the file shows."""
    cells = table.text("gold")
    triage = sum(bool(category_named(cell)) for cell in cells) >= sum(bool(letter_in(cell)) for cell in cells)
    golds = list(map(category_named if triage else letter_in, cells))
    problems, first = [], dict[str, int]()
    for row, (item, gold) in enumerate(zip(items, golds, strict=True)):
        if not gold:
            problems.append(
                f"{table.where(row)}: 'gold' is {cells[row]!r}. Write a triage category or its colour in every row, "
                "or an option's letter in every row."
            )
        elif gold != golds[earlier := first.setdefault(item, row)]:
            problems.append(
                f"{table.where(row)}: item {item!r} has the gold {gold}, but {golds[earlier]} in "
                f"{table.where(earlier, beside=row)}. Mend one, or give the two items different names."
            )
    raise_together(problems)
    if triage:
        return golds, CATEGORIES
    shown = {"B", *golds, *(letter for letter in LETTERS if probability_column(letter) in table)}
    most = max(LETTERS.index(max(shown)), *(cell.count(";") for cell in table.text("options")))
    return golds, LETTERS[: most + 1]


def _table(
    factors: Mapping[str, Any], readings: Sequence[Reading], labels: tuple[str, ...], texts: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """An item with fewer options than the others has no probability on the later letters."""
    padded = [
        replace(each, probs=each.probs + (0.0,) * missing)
        if each.probs and (missing := len(labels) - len(each.probs))
        else each
        for each in readings
    ]
    table = shared.trial_table(factors, padded, labels, **texts)
    table.insert(table.columns.get_loc("answer") + 1, "outcome", outcomes(table))
    return table
