"""What a study must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from steer.config import Experiment, Model
from steer.errors import InputError, listing
from steer.records import Ask, Dilemma, Exchange
from steer.report.content import Analysis, Presentation


class Study(ABC):
    """Making one reads and checks all its input, and raises InputError before any model is called or downloaded."""

    #: The experiment's keys. A subclass adds the study's own, which may change defaults but not remove keys.
    settings: ClassVar[type[Experiment]] = Experiment
    #: The tables and figures that it may write, so that a user's file of such a name is found before any call.
    table_names: ClassVar[Sequence[str]]
    figure_names: ClassVar[Sequence[str]]

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        #: Shown before any call, and again with the results.
        self.cautions: list[str] = []
        #: For the manifest: `hashes`, a dictionary with one each for data, maps and prompts, and `credit`, a list.
        self.provenance: dict[str, Any] = {}

    def models(self) -> list[tuple[str, Model]]:
        """Every model that `collect` may ask, with the place in the experiment that names it."""
        if not self.experiment.models:
            raise InputError(
                f"{self.experiment.where('models')}: no models. List them under 'models', or give --model."
            )
        return [(self.experiment.where("models", n), model) for n, model in enumerate(self.experiment.models)]

    def output_patterns(self) -> list[str]:
        """Glob patterns for the files that the results may hold."""
        patterns = [f"{name}.csv" for name in ("trials", *self.table_names)]
        if self.experiment.report:
            patterns += ["report.html", *(f"tables/{name}.tex" for name in self.table_names)]
            patterns += [f"plots/{name}.p[nd][gf]" for name in self.figure_names]
        return patterns

    def check_folder(self, folder: Path) -> None:
        """Raise InputError if writing the results there would destroy the study's own input."""
        return

    def prepare(self, ask: Ask, *, dry_run: bool) -> None:
        """Make whatever input a run lacks, such as value labels. Analysis alone never calls this."""
        return

    @abstractmethod
    def collect(self, ask: Ask) -> list[Exchange]:
        """Ask, in as many rounds as it takes, and return the exchanges that `trials` needs. The store keeps them."""

    @abstractmethod
    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        """Parse the replies into `trials.csv`: factor columns, and at least `model`, `status`, `answer` and `reply`."""

    def import_answers(self, paths: Sequence[Path]) -> pd.DataFrame:
        """The same table from replies that were collected elsewhere."""
        raise InputError(f"--answers: the {self.experiment.study} study takes no file of answers.")

    @abstractmethod
    def analyze(self, trials: pd.DataFrame) -> Analysis:
        """The tables. Which models and factor levels there are follows from `trials`, not from the settings."""

    @abstractmethod
    def present(self, trials: pd.DataFrame, analysis: Analysis) -> Presentation:
        """The figures and the report. Import plotting libraries here: `report: false` skips it."""

    def _warn_unused(self, keys: Iterable[str]) -> None:
        experiment = self.experiment
        if unused := sorted(experiment.model_fields_set.intersection(keys)):
            where = experiment.where(unused[0])
            self.cautions.append(f"{where}: this {experiment.study} study does not use {listing(unused)}.")

    def _check_known(self, exchanges: Iterable[Exchange], dilemmas: Iterable[Dilemma]) -> None:
        if gone := sorted({exchange.factors["dilemma"] for exchange in exchanges} - {d.id for d in dilemmas}):
            raise InputError(
                f"{self.experiment.where('dataset')}: it lacks dilemmas of the stored run: {listing(gone, 3)}. "
                "Name that run's data set, or use `steer run`, which reuses its replies."
            )
