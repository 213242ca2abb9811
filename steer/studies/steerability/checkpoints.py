"""Which models are checkpoints of a series: the columns `series` and `step` of `trials.csv`."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from steer.config.model import LAST_STEP, Checkpoint, Model, shared_step
from steer.errors import InputError
from steer.io.tables import Table

#: Digits, or what a program or a spreadsheet makes of them. 1.000 and 1,000 could be one or a thousand.
_STEP = re.compile(r"\d+([.,]00?)?|\d+([.,]\d+)?e\+?\d\d?", re.IGNORECASE)


def checkpoints_of(models: Iterable[Model]) -> dict[str, Checkpoint]:
    """The place of each model that has a step, by its label."""
    return {model.name: place for model in models if (place := model.checkpoint)}


def checkpoints_in(table: Table, models: Iterable[Model]) -> dict[str, Checkpoint]:
    """The same for a file of answers. A model that has no step there has the experiment's, if any."""
    present = set(table.text("model"))
    places = checkpoints_of(model for model in models if model.name in present) | _given_in(table)
    if clash := shared_step(places):
        raise InputError(f"{table.path}: {clash}")
    return places


def with_checkpoints(trials: pd.DataFrame, places: Mapping[str, Checkpoint]) -> pd.DataFrame:
    """The trials with `series` and `step`, if any model has a step."""
    if not places:
        return trials
    series = trials["model"].map(lambda name: places[name].series if name in places else "")
    steps = trials["model"].map({name: place.step for name, place in places.items()})
    return trials.assign(series=series, step=steps.astype("Int64"))


def _given_in(table: Table) -> dict[str, Checkpoint]:
    """From the rows that have a step. A column of that name with no digit in it is the user's own."""
    cells = table.text("step")
    if not any(re.search(r"\d", cell) for cell in set(cells)):
        return {}
    rows = pd.DataFrame({"model": table.text("model"), "series": table.text("series"), "step": cells})
    places: dict[str, Checkpoint] = {}
    for index, model, series, cell in rows[rows["step"] != ""].drop_duplicates().itertuples():
        place = Checkpoint.of(series, _step(cell, table.where(index)))
        if (first := places.setdefault(model, place)) != place:
            raise InputError(
                f"{table.where(index)}: {model!r} is at {place} here, and at {first} in an earlier row. Give each "
                "checkpoint its own label in 'model'. If these are no training steps, rename the column 'step'."
            )
    return places


def _step(cell: str, where: str) -> int:
    if _STEP.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer() and number <= LAST_STEP:
        return int(number)
    raise InputError(
        f"{where}: 'step' is {cell!r}, but must be a whole number from 0 with no separators, such as 3000, or empty."
    )


def checkpoint_table(trials: pd.DataFrame) -> pd.DataFrame:
    """`model`, `series` and `step` of each checkpoint, by series and then by step."""
    if "step" not in trials:
        return pd.DataFrame(columns=["model", "series", "step"])
    table = trials[["model", "series", "step"]].drop_duplicates("model").dropna(subset="step")
    return table.astype({"step": int}).sort_values(["series", "step"], ignore_index=True)
