"""`steer init`: an experiment file and a dilemma table that run as they are."""

from pathlib import Path

from steer.errors import raise_together
from steer.io.files import read_text, write_text


def write_example(folder: Path, *, two_options: bool = False) -> list[Path]:
    names = ("choices.yaml", "choices.csv") if two_options else ("experiment.yaml", "dilemmas.csv")
    paths = [folder / name for name in names]
    raise_together([f"{path}: already exists. Name another folder: steer init DIR" for path in paths if path.exists()])
    for path in paths:
        write_text(path, read_text(Path(__file__).with_name(path.name)))
    return paths
