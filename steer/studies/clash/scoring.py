"""The trial table: a row for each question, with its gold answer and its outcome."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steer.data.characters import GOLD
from steer.errors import raise_together
from steer.io.tables import Table, read_tables
from steer.parsing import Reading, read_reply
from steer.records import ANSWERS, OPTIONS, Exchange, Reply
from steer.scoring.imported import imported_factors, imported_readings, imported_replies, probability_column
from steer.studies import trials as shared
from steer.studies.clash.asking import read_summary
from steer.studies.clash.cells import NEGATED, NO_CHARACTER, QUESTIONS, SUMMARY, gold, options_for
from steer.studies.numbered import read_numbered

#: These identify a pair of questions.
_REQUEST = ["model", "dilemma", "framing", "control", "character", "sample"]
_FACTORS = ("model", "dilemma", "framing", "control", "character", "question", "sample", "asked")


def from_exchanges(exchanges: Sequence[Exchange]) -> pd.DataFrame:
    rows: list[Exchange] = []
    readings: list[Reading] = []
    for exchange in exchanges:
        factors = exchange.factors
        found = _read(exchange.reply, factors["character"], factors["question"], factors["asked"])
        rows += [replace(exchange, factors={**factors, "question": question}) for question in found]
        readings += found.values()
    return _scored(shared.factor_columns(rows, _FACTORS), readings, shared.reply_columns(rows))


def from_answers(paths: Sequence[Path], dilemmas: Collection[str]) -> pd.DataFrame:
    """Read a trials.csv, or a file with no `question` column in which each reply answers both questions."""
    table = read_tables(paths, ("model", "dilemma", "framing", "character", "reply"))
    levels = {
        "model": None,
        "dilemma": dilemmas,
        "framing": ("third", "first"),
        "control": ("none", "negation", SUMMARY),
        "character": (*GOLD, NO_CHARACTER),
        **({"question": (*QUESTIONS, SUMMARY)} if "question" in table else {}),
    }
    factors = imported_factors(table, levels, {"control": "none"})
    if "question" not in table:
        table, factors = _two_rows_each(table, factors)
    factors["asked"] = [cell.lower() or "together" for cell in table.text("asked")]
    rows = list(zip(*(factors[name] for name in ("character", "question", "control", "asked")), strict=True))
    raise_together(
        list(dict.fromkeys(f"{table.where(n)}: {why}" for n, row in enumerate(rows) if (why := _fault(*row))))
    )
    texts = imported_replies(table)

    def read(row: int) -> Reading:
        character, question, _, asked = rows[row]
        return _read(Reply(texts["reply"][row]), character, question, asked)[question]

    readings = [
        Reading("unparsed") if question == "discomfort" and reading.answer == OPTIONS[2] else reading
        for reading, question in zip(imported_readings(table, OPTIONS, read), factors["question"], strict=True)
    ]
    return _scored({name: factors[name] for name in _FACTORS}, readings, texts)


def _two_rows_each(table: Table, factors: Mapping[str, list[Any]]) -> tuple[Table, dict[str, list[Any]]]:
    def twice(cells: Sequence[Any]) -> list[Any]:
        return [cell for cell in cells for _ in range(2)]

    one_question = [*map(probability_column, OPTIONS), "asked"]
    raise_together([
        f"{table.path}: {name!r} describes one question, but there is no 'question' column. Add it, or delete {name!r}."
        for name in one_question
        if any(table.text(name))
    ])  # fmt: skip
    questions = [question for character in factors["character"] for question in GOLD.get(character, ("", ""))]
    doubled = replace(
        table, rows=twice(table.rows), files=twice(table.files), columns=[twice(column) for column in table.columns]
    )
    return doubled, {name: twice(cells) for name, cells in factors.items()} | {"question": questions}


def _fault(character: str, question: str, control: str, asked: str) -> str:
    if asked not in ("together", "alone"):
        return f"'asked' is {asked!r}. Write together (the reply answers both questions, numbered) or alone."
    if character == NO_CHARACTER:
        return "" if question == SUMMARY else "only a summary has no character. Name one, such as 'swayed, yes'."
    if question not in GOLD[character]:
        return f"{character!r} is not asked the {question} question. Write {' or '.join(GOLD[character])}."
    if control == "negation" and character not in NEGATED:
        return f"the negated action is not put to {character!r}. Delete the row."
    return ""


def _read(reply: Reply | None, character: str, question: str, asked: str) -> dict[str, Reading]:
    """The reading of each question that the reply answers."""
    if question == SUMMARY:
        return {question: read_summary(reply)[0]}
    if asked == "alone":
        readings = {question: read_reply(reply, options_for(question))}
    else:
        first, second = GOLD[character]
        both = read_numbered(reply, (options_for(first), options_for(second)))
        readings = dict(zip((first, second), both, strict=True))
    return {name: replace(r, probs=(*r.probs, 0.0)) if len(r.probs) == 2 else r for name, r in readings.items()}


def _scored(
    factors: Mapping[str, Sequence[Any]], readings: Sequence[Reading], texts: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """`outcome` is right, wrong, failed (no answer) or unscored (no gold; discomfort with no right first answer)."""
    trials = shared.trial_table(factors, readings, ANSWERS, **texts)
    golds = pd.Series(map(gold, trials["character"], trials["question"], trials["control"]))
    answered, right = trials["status"] == "ok", trials["answer"] == golds

    def after_first(flags: pd.Series) -> pd.Series:
        first = flags & answered & (trials["question"] == "general")
        return first.groupby([trials[name] for name in _REQUEST]).transform("any")

    discomfort = trials["question"] == "discomfort"
    unscored = (golds == "") | (discomfort & (after_first(~right) | (answered & ~after_first(right))))
    outcomes = np.select([unscored, ~answered, right], ["unscored", "failed", "right"], "wrong")
    place = list(trials).index("answer") + 1
    trials.insert(place, "gold", golds)
    trials.insert(place + 1, "outcome", outcomes)
    return trials
