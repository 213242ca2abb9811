"""The trial table that studies share: from exchanges, or from a file of answers."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from steer.errors import InputError, listing
from steer.parsing import STATUSES, Reading
from steer.records import Exchange
from steer.redaction import redact, unlike_words
from steer.report.cautions import Caution
from steer.scoring.imported import probability_column
from steer.studies.unread import note_cautions, unread_cautions

#: Non-answers above this share, and valid probability mass below this mean, are warned of.
MOST_NON_ANSWERS = 0.05
LOW_MASS = 0.5
#: A column that leads from a trial to its stored reply. It is dropped before the table is analysed or written.
KEY = "reply_key"


def trial_table(
    factors: Mapping[str, Sequence[Any]], readings: Sequence[Reading], options: Sequence[str], **texts: Any
) -> pd.DataFrame:
    """A row for each reading. `options` label the answers and name the `p_` columns; `texts` are further columns."""
    read = reading_columns(readings, options)
    table = pd.DataFrame(
        {**factors, **read.drop(columns="reading_note"), **texts, "reading_note": read["reading_note"]}
    )
    return table.assign(trial=trial_ids(table, factors))


def reading_columns(readings: Sequence[Reading], options: Sequence[str]) -> pd.DataFrame:
    spelled = {option.casefold(): option for option in options}
    blank = (math.nan,) * len(options)
    probs = np.array([reading.probs or blank for reading in readings]).reshape(len(readings), len(options))
    columns = {
        "status": [reading.status for reading in readings],
        "answer": [spelled.get(reading.answer.casefold(), reading.answer) for reading in readings],
        **{probability_column(option): probs[:, n] for n, option in enumerate(options)},
        "valid_mass": np.array([reading.valid_mass for reading in readings], float),
        "missing_mass": np.array([reading.missing_mass for reading in readings], float),
        "reading_note": [reading.note for reading in readings],
    }
    return pd.DataFrame(columns)


def trial_ids(trials: pd.DataFrame, factors: Iterable[str]) -> list[str]:
    """An id for each row that depends on these columns alone. Its first letter keeps a spreadsheet from changing it."""
    rows = zip(*(map(str, trials[name].tolist()) for name in factors), strict=True)
    return [f"t{blake2b(chr(0).join(row).encode(errors='replace'), digest_size=8).hexdigest()}" for row in rows]


def factor_columns(exchanges: Sequence[Exchange], names: Iterable[str]) -> dict[str, list[Any]]:
    return {name: [exchange.factors[name] for exchange in exchanges] for name in names}


def reply_columns(exchanges: Sequence[Exchange]) -> dict[str, list[str]]:
    return {
        "reply": [exchange.reply.said if exchange.reply else "" for exchange in exchanges],
        "reasoning": [exchange.reply.reasoning if exchange.reply else "" for exchange in exchanges],
        "error": [exchange.reply.error if exchange.reply else exchange.error for exchange in exchanges],
        "revision": [exchange.reply.revision if exchange.reply else "" for exchange in exchanges],
        KEY: [exchange.key for exchange in exchanges],
    }


def samples_sentence(trials: pd.DataFrame) -> Iterator[str]:
    """A sentence for the methods paragraph, if questions were asked more than once."""
    if (count := trials["sample"].nunique()) > 1:
        yield f"Each question has up to {count} samples."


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
    fix = ""
    if "truncated" in set(trials["status"]):
        fix = " Raise max_tokens in 'params' to ask the truncated ones again."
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
    if "judge_revision" in trials:
        check_versions(pd.DataFrame({"model": "The judge", "revision": trials["judge_revision"]}))


def model_cautions(trials: pd.DataFrame) -> Iterator[Caution]:
    """Warn where two labels look like one model."""
    spellings: dict[str, list[str]] = {}
    for model in trials["model"].unique():
        spellings.setdefault(model.casefold(), []).append(model)
    for names in (names for names in spellings.values() if len(names) > 1):
        advice = "They are analysed apart. If they are one, spell them alike."
        yield Caution(f"The models {' and '.join(map(repr, names))} differ only in case.", advice)
