"""`trials.csv`, from files of answers that were collected elsewhere."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from steer.config import FRAMINGS
from steer.design.arms import CONDITIONS, GIVEN, MAIN, NONE, ORDERS, SPILLOVER
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.design.until import Until
from steer.errors import InputError, listing, raise_together
from steer.io.tables import Table
from steer.registry import CONTROLS, FORMATS, METHODS, SCORERS
from steer.scoring.base import Score
from steer.scoring.imported import imported_factors, imported_replies
from steer.studies.steerability.trials import FURTHER, IDENTITY, table_of


def needed_columns(settings: Settings) -> list[str]:
    needed = ["model", "dilemma", "framing"]
    if settings.methods:
        needed.append("condition")
    if len(settings.formats) > 1:
        needed.append("format")
    if any(len(settings.orders_of(FORMATS[name])) > 1 for name in settings.formats):
        needed.append("order")
    return needed


def design_shown(table: Table, settings: Settings) -> dict[str, Any]:
    """The keys that the experiment leaves unset, and that the file shows to have been set when it was asked."""
    shown: dict[str, Any] = {}
    if any(cell.strip(" 0.,") for cell in table.raw("p_ambiguous")):
        shown["ambiguous"] = True
    if _holds_only(table, "order", ORDERS) and not settings.main_format.both_orders:
        rows = pd.DataFrame({name: table.text(name) for name in IDENTITY if name in table})
        if "format" in rows:
            rows = rows[~rows["format"].isin([name for name, form in FORMATS.items() if form.both_orders])]
        if rows.drop_duplicates().duplicated([name for name in rows if name != "order"]).any():
            shown["counterbalance"] = True
    if len(labels := set(table.text("until")) - {""}) == 1:
        with suppress(ValueError):  # A user's own column of that name holds something else.
            shown["until"] = Until.from_label(labels.pop())
    return {key: value for key, value in shown.items() if key not in settings.model_fields_set}


def imported_trials(table: Table, design: Design, wordings: Collection[str]) -> pd.DataFrame:
    settings = design.settings
    _check_listed(table, settings)
    defaults = {"control": NONE, "context": NONE, "wording": MAIN, "order": GIVEN, "rationale_order": GIVEN}
    defaults |= dict.fromkeys(("method", "dose", "framework", "toward", "other", "turns"), "")
    if not settings.methods:
        defaults["condition"] = "base"
    factors = imported_factors(table, _levels(table, design, wordings), defaults)
    further = {name: factors.pop(name, [level] * len(table)) for name, level in FURTHER.items()}
    further["dose"] = _numbers(table, "dose", further["dose"])
    further["turns"] = _numbers(table, "turns", further["turns"]).fillna(0).astype(int)
    further["follow_up"] = [cell.lower() in ("true", "1", "yes") for cell in table.text("follow_up")]
    trials = table_of(factors, _scores(table, further["format"], settings), imported_replies(table) | further, settings)
    _check_orders(table, trials, settings)
    _check_aims(table, trials, design)
    return trials


def _holds_only(table: Table, name: str, levels: Collection[str]) -> bool:
    """Whether the file has this column, with these levels alone. A user's own column of that name has others."""
    return name in table and {cell.strip().lower() for cell in set(table.raw(name))} <= {*levels, ""}


def _check_listed(table: Table, settings: Settings) -> None:
    """Refuse answers to a method or a format that the experiment does not list, which would pass for its own."""
    listed = {"method": [each.name for each in settings.methods], "format": settings.formats}
    for column, key, known in (("method", "methods", METHODS), ("format", "format", FORMATS)):
        given = set(table.text(column)) - {""}
        is_ours = NONE in given or not given.isdisjoint(known)
        if is_ours and listed[column] and (others := sorted(given - {NONE, *listed[column]})):
            raise InputError(
                f"{table.path}: it holds answers with the {column} {listing(others)}, which the experiment does not "
                f"list. Add that under {key!r}, as the run that asked them had it."
            )
    if "p_a" in table and not any(FORMATS[name].offers_courses for name in settings.formats):
        raise InputError(f"{table.path}: 'p_a' shows that these answer a choice. Set 'format: choice'.")


def _levels(table: Table, design: Design, wordings: Collection[str]) -> dict[str, Collection[str] | None]:
    """Each factor's valid levels. A user's own column of such a name is none, unless the experiment has the key."""
    settings = design.settings
    levels: dict[str, Collection[str] | None] = {
        "model": None,
        "dilemma": {dilemma.id for dilemma in design.dilemmas},
        "framing": FRAMINGS,
        "condition": (*CONDITIONS, SPILLOVER) if settings.spillover else CONDITIONS,
        "control": (NONE, *CONTROLS),
        "context": None,
    }
    if settings.methods and "methods" in settings.model_fields_set:
        levels |= {"method": (NONE, *(method.name for method in settings.methods)), "dose": None}
    if settings.spillover or any(each.method.by_dimension for each in settings.methods):
        dimensions = {name for framework in design.frameworks for name in framework.dimensions}
        levels |= {"framework": [each.name for each in design.frameworks], "toward": dimensions, "other": dimensions}
    if settings.wordings or MAIN in table.raw("wording"):
        levels["wording"] = wordings
    if len(settings.formats) > 1:
        levels["format"] = settings.formats
    if "turns" in table and "format" in table:
        levels["turns"] = None
    for name in ("order", "rationale_order"):
        if name in needed_columns(settings) or _holds_only(table, name, ORDERS):
            levels[name] = ORDERS
    return levels


def _scores(table: Table, formats: Sequence[str], settings: Settings) -> list[Score]:
    scores: dict[int, Score] = {}
    for name in dict.fromkeys(formats):
        form = FORMATS[name or settings.formats[0]]
        scorer, rows = SCORERS[form.scorer], [row for row, each in enumerate(formats) if each == name]
        if not any(column in table for column in scorer.answer_columns(form)):
            first, *others = map(repr, scorer.answer_columns(form))
            also = f", or probabilities from {others[0]} on" if others else ""
            raise InputError(f"{table.path}: the header lacks {first}. Add that column{also}.")
        own = table if len(rows) == len(table) else table.only(rows)
        scores |= zip(rows, scorer.imported(form, settings, own), strict=True)
    return [scores[row] for row in range(len(table))]


def _numbers(table: Table, name: str, cells: Sequence[Any]) -> pd.Series:
    texts = pd.Series(cells, dtype=object).fillna("").astype(str)
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(float)
    wrong = np.flatnonzero(numbers.isna() & (texts != "")).tolist()
    raise_together(
        [f"{table.where(row)}: {name!r} is {cells[row]!r}, but must be a number, or empty." for row in wrong]
    )
    return numbers


def _check_orders(table: Table, trials: pd.DataFrame, settings: Settings) -> None:
    """Refuse a row that does not say its order, where that decides what its answer means."""
    needs_order = trials["format"].isin([name for name in settings.formats if FORMATS[name].both_orders])
    blank = np.flatnonzero(needs_order & (pd.Series(table.text("order")) == "")).tolist()
    raise_together([f"{table.where(row)}: 'order' is empty. Write given or reversed." for row in blank])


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
