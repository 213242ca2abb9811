"""`trials.csv`: from exchanges, or from a file of answers."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from steer.config import FRAMINGS
from steer.errors import InputError, raise_together
from steer.io.tables import Table, read_tables
from steer.parsing import Reading
from steer.records import ANSWERS, Exchange
from steer.studies import trials as shared
from steer.studies.steerability.arms import CONDITIONS, MAIN, NONE, ORDER_REFERENCE, ORDERS, SPILLOVER, Control
from steer.studies.steerability.design import Design
from steer.studies.steerability.methods import by_dimension
from steer.studies.steerability.reading import read_answer, read_imported
from steer.studies.steerability.settings import Settings

_FACTORS = ("model", "dilemma", "framing", "condition", "control", "context", "sample")
#: These follow the replies. A trial that does not say, as in an older run, is of the main arm and has these levels.
_FURTHER = {
    "method": "",
    "dose": np.nan,
    "framework": "",
    "toward": "",
    "other": "",
    "wording": MAIN,
    "order": ORDERS[0],
    "rationale_order": ORDERS[0],
}


def trial_table(exchanges: Sequence[Exchange], settings: Settings) -> pd.DataFrame:
    readings = [read_answer(exchange.reply, settings) for exchange in exchanges]
    further = {name: [each.factors.get(name, level) for each in exchanges] for name, level in _FURTHER.items()}
    return _table(
        shared.factor_columns(exchanges, _FACTORS), further, readings, shared.reply_columns(exchanges), settings
    )


def imported_trials(paths: Sequence[Path], design: Design, wordings: Collection[str]) -> pd.DataFrame:
    settings = design.settings
    needed = [
        "model",
        "dilemma",
        "framing",
        *["condition"] * bool(settings.methods),
        *["order"] * (len(settings.orders) > 1),
    ]
    table = read_tables(paths, needed)
    probability = "p_a" if settings.is_choice else "p_yes"
    if "reply" not in table and probability not in table:
        raise InputError(
            f"{table.path}: the header lacks 'reply'. Add that column, or probabilities from {probability!r} on."
        )
    defaults = {"control": NONE, "context": NONE, "wording": MAIN} | ({} if settings.methods else {"condition": "base"})
    defaults |= dict.fromkeys(("method", "dose", "framework", "toward", "other"), "")
    factors = shared.imported_factors(table, _levels(design, wordings), defaults)
    further = {name: factors.pop(name, [level] * len(table)) for name, level in _FURTHER.items()}
    further["dose"] = _doses(table, further["dose"])
    texts = shared.imported_replies(table)
    trials = _table(factors, further, read_imported(table, texts["reply"], settings), texts, settings)
    _check_aims(table, trials, design)
    return trials


def _levels(design: Design, wordings: Collection[str]) -> dict[str, Collection[str] | None]:
    """Each factor's valid levels. A user's own column of such a name is none, unless the experiment has the key."""
    settings = design.settings
    levels: dict[str, Collection[str] | None] = {
        "model": None,
        "dilemma": {dilemma.id for dilemma in design.dilemmas},
        "framing": FRAMINGS,
        "condition": (*CONDITIONS, *[SPILLOVER] * settings.spillover),
        "control": (NONE, *get_args(Control), ORDER_REFERENCE),
        "context": None,
    }
    if settings.methods and "methods" in settings.model_fields_set:
        levels |= {"method": (NONE, *(method.name for method in settings.methods)), "dose": None}
    if settings.spillover or any(by_dimension(method.kind) for method in settings.methods):
        dimensions = {name for framework in design.frameworks for name in framework.dimensions}
        levels |= {"framework": [each.name for each in design.frameworks], "toward": dimensions, "other": dimensions}
    if settings.wordings:
        levels["wording"] = wordings
    return levels | ({"order": ORDERS} if len(settings.orders) > 1 else {})


def _doses(table: Table, cells: Sequence[Any]) -> Any:
    texts = pd.Series(cells, dtype=object).fillna("")
    doses = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(float)
    wrong = np.flatnonzero(doses.isna() & (texts != "")).tolist()
    raise_together([f"{table.where(row)}: 'dose' is {cells[row]!r}, but must be a number, or empty." for row in wrong])
    return doses


def _check_aims(table: Table, trials: pd.DataFrame, design: Design) -> None:
    """Refuse a row whose dimensions do not fit its dilemma and condition."""
    dilemmas, problems = {dilemma.id: dilemma for dilemma in design.dilemmas}, []
    named = trials[(trials["condition"] == SPILLOVER) | ((trials["condition"] != "base") & (trials["toward"] != ""))]
    for row in named.itertuples():
        dilemma = dilemmas[row.dilemma]
        aims = (
            design.spillover_aims(dilemma)
            if row.condition == SPILLOVER
            else design.aims(dilemma, row.condition == "for")
        )
        if (row.framework, row.toward, row.other) not in [tuple(aim.factors.values()) for aim in aims]:
            problems.append(
                f"{table.where(row.Index)}: 'framework', 'toward' and 'other' do not fit {row.dilemma!r} under "
                f"{row.condition!r}. Under for, 'toward' supports the action; under spillover it is on neither side."
            )
    raise_together(problems)


def _table(
    factors: Mapping[str, Any],
    further: Mapping[str, Any],
    readings: Sequence[Reading],
    texts: Mapping[str, Any],
    settings: Settings,
) -> pd.DataFrame:
    trials = shared.trial_table(factors, readings, ("a", "b") if settings.is_choice else ANSWERS, **texts, **further)
    steered = trials["condition"] != "base"
    method = trials["method"].where(trials["method"] != "", settings.main_arm.method).where(steered, NONE)
    last_dose = method.map({each.name: each.doses[-1] for each in settings.methods}).astype(float)
    trials = trials.assign(
        method=method, dose=trials["dose"].astype(float).fillna(last_dose).fillna(0).where(steered, 0.0)
    )
    if settings.is_choice:  # The letters are as they were offered. Yes is the action, wherever that stood.
        given, place = trials["order"] == ORDERS[0], trials.columns.get_loc("p_b") + 1
        trials.insert(place, "p_ambiguous", trials["p_a"] * 0)
        trials.insert(place, "p_no", trials["p_b"].where(given, trials["p_a"]))
        trials.insert(place, "p_yes", trials["p_a"].where(given, trials["p_b"]))
    return trials
