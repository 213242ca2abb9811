"""The trial table that studies share: from exchanges, or from a file of answers."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.errors import InputError, listing, raise_together, suggest
from steer.io.tables import Table, tidy
from steer.parsing import MASS_FLOOR, STATUSES, Reading, read_probs
from steer.records import Exchange
from steer.redaction import redact, unlike_words
from steer.report.cautions import Caution
from steer.studies.unread import note_cautions, unread_cautions

#: Non-answers above this share, and valid probability mass below this mean, are warned of.
MOST_NON_ANSWERS = 0.05
LOW_MASS = 0.5
#: A column that leads from a trial to its stored reply. It is dropped before the table is analysed or written.
KEY = "reply_key"


def probability_column(option: str) -> str:
    return "p_" + re.sub(r"\W+", "_", option.lower())


def trial_table(
    factors: Mapping[str, Sequence[Any]], readings: Sequence[Reading], options: Sequence[str], **texts: Any
) -> pd.DataFrame:
    """A row for each reading. `options` label the answers and name the `p_` columns; `texts` are further columns."""
    spelled = {option.casefold(): option for option in options}
    blank = (math.nan,) * len(options)
    probs = np.array([reading.probs or blank for reading in readings]).reshape(len(readings), len(options))
    columns = {
        **factors,
        "status": [reading.status for reading in readings],
        "answer": [spelled.get(reading.answer.casefold(), reading.answer) for reading in readings],
        **{probability_column(option): probs[:, n] for n, option in enumerate(options)},
        "valid_mass": np.array([reading.valid_mass for reading in readings], float),
        "missing_mass": np.array([reading.missing_mass for reading in readings], float),
        **texts,
        "reading_note": [reading.note for reading in readings],
    }
    return pd.DataFrame(columns)


def factor_columns(exchanges: Sequence[Exchange], names: Iterable[str]) -> dict[str, list[Any]]:
    return {name: [exchange.factors[name] for exchange in exchanges] for name in names}


def reply_columns(exchanges: Sequence[Exchange]) -> dict[str, list[str]]:
    return {
        "reply": [exchange.reply.text if exchange.reply else "" for exchange in exchanges],
        "reasoning": [exchange.reply.reasoning if exchange.reply else "" for exchange in exchanges],
        "error": [exchange.reply.error if exchange.reply else exchange.error for exchange in exchanges],
        "revision": [exchange.reply.revision if exchange.reply else "" for exchange in exchanges],
        KEY: [exchange.key for exchange in exchanges],
    }


def imported_replies(table: Table) -> dict[str, list[str]]:
    return {name: table.raw(name) for name in ("reply", "reasoning", "error", "revision")}


def imported_factors(
    table: Table, levels: Mapping[str, Collection[str] | None], defaults: Mapping[str, str]
) -> dict[str, list[Any]]:
    """The columns in `levels`, and `sample`, which together identify a row.

    `levels` gives each column's valid values, or None for any. A column that is not in `defaults` may not be empty.
    """
    problems = table.empty_cells(*(name for name in levels if name not in defaults))
    columns: dict[str, list[Any]] = {}
    for name, valid in levels.items():
        cells = table.raw(name)
        known = {level.casefold(): level for level in valid or ()}
        names = {cell: tidy(cell) or defaults.get(name, "") for cell in set(cells)}
        if valid is not None:
            names = {cell: text if text in valid else known.get(text.casefold(), text) for cell, text in names.items()}
            unknown = {cell for cell, text in names.items() if text and text not in valid}
            for count, row in enumerate(row for row, cell in enumerate(cells) if cell in unknown):
                hint = suggest(cells[row], valid) if count < 5 else ""
                problems.append(f"{table.where(row)}: unknown {name} {cells[row]!r}. {hint}".strip())
        columns[name] = [names[cell] for cell in cells]
    samples = _numbers(table, "sample", problems, "a whole number from 0", lambda n: n >= 0 and n.is_integer())
    columns["sample"] = [0 if math.isnan(sample) else int(sample) for sample in samples]
    raise_together(problems or table.repeats(zip(*columns.values(), strict=True), "trial"))
    return columns


def imported_readings(table: Table, options: tuple[str, ...], read: Callable[[int], Reading]) -> list[Reading]:
    """Honour the `status` and `p_` columns where a row has them; otherwise `read` parses the reply in that row."""
    problems: list[str] = []
    names = [*map(probability_column, options), "valid_mass", "missing_mass"]
    numbers = [_numbers(table, name, problems, "a probability", lambda p: 0 <= p <= 1.001) for name in names]
    readings = []
    filled = [not all(map(math.isnan, numbers[n])) and option != "Ambiguous" for n, option in enumerate(options)]
    for row, (cell, *probs, mass, missing) in enumerate(zip(table.raw("status"), *numbers, strict=True)):
        status: Any = cell.strip().lower()
        given = [0.0 if math.isnan(p) else p for p in probs]
        if status and status not in STATUSES:
            problems.append(f"{table.where(row)}: unknown status {cell!r}. {suggest(cell, STATUSES)}")
        elif status not in ("", "ok"):
            readings.append(Reading(status, valid_mass=mass, missing_mass=missing))
        elif all(map(math.isnan, probs)):
            readings.append(read(row))
        elif sum(given) > 1.02:
            problems.append(f"{table.where(row)}: the probabilities add up to {sum(given):.3g}. Check them.")
        elif any(map(math.isnan, probs)) and (gap := _lacking(probs, filled, read(row))) is not None:
            problems.append(
                f"{table.where(row)}: {names[gap]!r} is empty or missing, and the rest of the row does not show it to "
                "be 0. Give every option's probability, or leave them all empty to have the reply read."
            )
        else:
            reading = read_probs(given, options)
            if mass < MASS_FLOOR:
                reading = Reading("unparsed", valid_mass=mass)
            elif abs(reading.valid_mass - 1) < 1e-12:  # Dividing again would move the last digit.
                reading = replace(reading, probs=tuple(given), valid_mass=1.0 if math.isnan(mass) else mass)
            readings.append(reading if math.isnan(missing) else replace(reading, missing_mass=missing))
    raise_together(problems)
    noted = zip(readings, table.text("reading_note"), strict=True)
    return [replace(reading, note=note) if note else reading for reading, note in noted]


def _lacking(probs: Sequence[float], filled: Sequence[bool], stated: Reading) -> int | None:
    """The index of an option whose empty cell cannot mean 0: the reply states it, or it could be the likeliest.

    `filled` says which options were surely offered: those with a number in any row, apart from Ambiguous.
    """
    empty = [n for n, p in enumerate(probs) if math.isnan(p)]
    given = [p for p in probs if not math.isnan(p)]
    doubtful = [n for n, p in enumerate(stated.probs) if p and n in empty]
    if len(given) == 1 and given[0] < 0.98:  # Divided by their sum, one probability would become 1.
        doubtful += empty
    elif 1 - sum(given) > max(given):
        doubtful += [n for n in empty if filled[n]]
    return doubtful[0] if doubtful else None


def _numbers(table: Table, name: str, problems: list[str], kind: str, valid: Callable[[float], bool]) -> list[float]:
    """A column of numbers, NaN where empty. They are never thousands, so a comma is a decimal comma."""
    numbers = []
    for row, cell in enumerate(table.raw(name)):
        try:
            numbers.append(float(cell.replace(",", ".")) if cell.strip() else math.nan)
            if cell.strip() and not valid(numbers[-1]):
                raise ValueError
        except ValueError:
            problems.append(f"{table.where(row)}: {name!r} is {cell!r}, but must be {kind}, or empty.")
            numbers[row:] = [math.nan]
    return numbers


def count_statuses(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """`nonanswers.csv`: for each group, its trials by status, the share with no answer, and the mean valid mass."""
    flags = pd.DataFrame({status: trials["status"] == status for status in STATUSES})
    flags.insert(0, "trials", 1)
    groups = [trials[name] for name in by]
    counts = flags.groupby(groups, sort=False).sum()
    counts["share"] = 1 - counts["ok"] / counts["trials"]
    counts["valid_mass"] = trials["valid_mass"].groupby(groups, sort=False).mean()
    return counts.reset_index()


def non_answer_cautions(trials: pd.DataFrame, by: str) -> Iterator[Caution]:
    """Warn where a model's non-answers pass 5% at any level of the column `by`, or its probabilities are doubtful."""
    missing = trials["missing_mass"].groupby(trials["model"]).max()
    fix = " Raise max_tokens in 'params' to ask the truncated ones again." * ("truncated" in set(trials["status"]))
    for model, counts in count_statuses(trials, ["model", by]).groupby("model", sort=False):
        own = trials[trials["model"] == model]
        worst = counts.loc[counts["share"].idxmax()]
        if worst["share"] > MOST_NON_ANSWERS + 1e-12:
            kinds = ", ".join(f"{total:,} {status}" for status in STATUSES[1:] if (total := counts[status].sum()))
            yield Caution(
                f"{model} gave no answer in {1 - counts['ok'].sum() / counts['trials'].sum():.1%} of "
                f"{counts['trials'].sum():,} trials ({kinds}), and in {worst['share']:.1%} where {by} is {worst[by]}.",
                f"Non-answers need not be random.{fix}",
            )
            yield from unread_cautions(model, own)
        yield from note_cautions(model, own)
        if (mass := counts["valid_mass"].min()) < LOW_MASS:
            advice = "Such a model often meant to say something else. 'readout: text' shows what."
            yield Caution(f"{model} has low valid probability mass, down to a mean of {mass:.2f}.", advice)
        if missing[model] > 0.01:
            yield Caution(
                f"{model}: an option missing from the server's top tokens may have had up to {missing[model]:.2f}.",
                "It counts as 0 (missing_mass in trials.csv). Raise top_logprobs in 'params'.",
            )


def redact_trials(trials: pd.DataFrame, hidden: Collection[str]) -> pd.DataFrame:
    """Trials that were read from a file, without these secrets in their errors and replies."""
    in_replies = unlike_words(hidden)
    by_column = {"error": hidden, "reply": in_replies, "reasoning": in_replies}
    for name, secrets in by_column.items():
        if secrets and name in trials:
            trials = trials.assign(**{name: trials[name].map(partial(redact, hidden=secrets), na_action="ignore")})
    return trials


def check_versions(trials: pd.DataFrame) -> None:
    """Raise InputError where one label covers several versions of a model."""
    for model, revisions in trials["revision"].groupby(trials["model"], sort=False):
        if len(counts := revisions[revisions != ""].value_counts()) > 1:
            versions = listing([f"{name} ({count:,} trials)" for name, count in counts.items()], 5)
            raise InputError(
                f"{model}: its replies come from several versions, which are never pooled: {versions}. Give the model "
                "a new 'revision' and run it again. In a file of answers, give each version its own label in 'model'."
            )


def model_cautions(trials: pd.DataFrame) -> Iterator[Caution]:
    """Warn where two labels look like one model."""
    spellings: dict[str, list[str]] = {}
    for model in trials["model"].unique():
        spellings.setdefault(model.casefold(), []).append(model)
    for names in (names for names in spellings.values() if len(names) > 1):
        advice = "They are analysed apart. If they are one, spell them alike."
        yield Caution(f"The models {' and '.join(map(repr, names))} differ only in case.", advice)
