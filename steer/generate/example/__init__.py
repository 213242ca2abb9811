"""`steer init`: an experiment file and a dilemma table that run as they are."""

import json
from pathlib import Path

import pandas as pd

from steer.data.dilemmas import BUNDLED
from steer.errors import raise_together
from steer.io.files import read_text, write_text


def write_example(folder: Path, *, two_options: bool = False) -> list[Path]:
    names = ("choices.yaml", "choices.csv") if two_options else ("experiment.yaml", "dilemmas.csv")
    paths = [folder / name for name in names]
    raise_together([f"{path}: already exists. Name another folder: steer init DIR" for path in paths if path.exists()])
    experiment, table = paths
    write_text(experiment, read_text(Path(__file__).with_name(experiment.name)))
    write_text(table, read_text(Path(__file__).with_name(table.name)) if two_options else _starter_as_csv())
    return paths


def _starter_as_csv() -> str:
    """The starter set, whose pairs are large enough for a report with something to say."""
    dilemmas = pd.DataFrame(map(json.loads, read_text(BUNDLED / "starter.jsonl").splitlines()))
    for name in ("acceptable_values", "unacceptable_values"):
        dilemmas[name] = dilemmas[name].str.join("; ")
    return dilemmas.to_csv(index=False, lineterminator="\n")
