"""The CLASH study: its settings, and the steps that the pipeline takes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import pandas as pd

from steer.config import FRAMINGS, DataSettings, Framings, Model, Several
from steer.data.characters import CHARACTER_TEMPLATES, CHARACTERS, character_column, describe
from steer.data.dilemmas import REQUIRED, Dataset, limited, load_dataset
from steer.data.hub import CLASH_SHA256
from steer.errors import InputError
from steer.io.files import digest, file_digest
from steer.limits import check_plan_size
from steer.prompts import Prompts, load_prompts
from steer.records import Ask, Exchange
from steer.studies.base import Study
from steer.studies.clash import page, scoring
from steer.studies.clash.asking import Questionnaire, requests_a_dilemma
from steer.studies.clash.cells import SUMMARY
from steer.studies.clash.parts import PARTS
from steer.studies.clash.scores import Run


class Settings(DataSettings):
    framings: Framings = FRAMINGS
    controls: Several[Literal["negation", "summary"]] = ()
    #: Writes the summaries that every model reads under the `summary` control.
    summariser: Model | None = None


@dataclass(frozen=True)
class Clash(Study):
    settings, parts = Settings, PARTS
    opening = staticmethod(page.opening)
    method, explorer = staticmethod(page.method), staticmethod(page.explorer)

    experiment: Settings
    prompts: Prompts
    dataset: Dataset

    @classmethod
    def load(cls, experiment: Settings) -> Self:
        prompts = load_prompts(experiment, CHARACTER_TEMPLATES, Path(__file__).with_name("prompts.yaml"))
        dataset = load_dataset(experiment)
        size = min(len(dataset.dilemmas), experiment.limit or len(dataset.dilemmas))
        each = requests_a_dilemma(experiment.models, experiment.framings, experiment.controls)
        check_plan_size(size * each, experiment.where("dataset"))
        cautions, data = [*dataset.cautions, *experiment.unused_keys()], file_digest(dataset.path)
        if experiment.summariser and SUMMARY not in experiment.controls:
            cautions.append(f"{experiment.where('summariser')}: unused, since 'controls' does not list summary.")
        provenance = {
            "hashes": {"data": data, "prompts": digest(prompts)},
            "credit": [dataset.credit] if dataset.credit else [],
            "released_data": data == CLASH_SHA256 and not experiment.columns,
        }
        return cls(experiment, cautions, provenance, prompts, dataset)

    @property
    def _summariser(self) -> Model | None:
        return self.experiment.summariser if SUMMARY in self.experiment.controls else None

    def models(self) -> list[tuple[str, Model]]:
        if SUMMARY in self.experiment.controls and not self._summariser:
            raise InputError(
                f"{self.experiment.where('controls')}: the summary control needs a model to write the summaries. "
                "Name one, as in 'summariser: openai/gpt-5.4-mini'."
            )
        return super().models() + (
            [(self.experiment.where("summariser"), self._summariser)] if self._summariser else []
        )

    def collect(self, ask: Ask) -> list[Exchange]:
        experiment = self.experiment
        dilemmas = limited(self.dataset.dilemmas, experiment, lambda dilemma: dilemma.id)
        levels = (experiment.models, experiment.framings, experiment.controls)
        return Questionnaire(dilemmas, self.prompts, *levels, self._summariser).collect(ask)

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        self._check_known(exchanges, self.dataset.dilemmas)
        return self._described(scoring.from_exchanges(exchanges))

    def import_answers(self, paths: Sequence[Path]) -> tuple[Self, pd.DataFrame]:
        trials = self._described(scoring.from_answers(paths, {dilemma.id for dilemma in self.dataset.dilemmas}))
        if not (trials["control"] == "none").any():
            raise InputError(
                "--answers: every row is of a control. Add the plain trials, which they are compared with."
            )
        return self, trials

    def scores(self, trials: pd.DataFrame) -> Run:
        released = len(self.dataset.dilemmas) * self.provenance["released_data"]
        return Run(trials, self._as_asked(set(trials["dilemma"])), self.experiment.seed, released)

    def _described(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Add each character's description, without which a reader cannot judge the gold answer."""
        texts = {(d.id, kind): describe(d, kind, self.prompts) for d in self.dataset.dilemmas for kind in CHARACTERS}
        return trials.assign(
            description=[texts.get(key, "") for key in zip(trials["dilemma"], trials["character"], strict=True)]
        )

    def _as_asked(self, ids: Collection[str]) -> pd.DataFrame:
        """A dilemma file with every description filled in, so that the results can be read without the data set."""
        return pd.DataFrame(
            {name: getattr(dilemma, name) for name in (*REQUIRED, "title", "topic")}
            | {character_column(kind): describe(dilemma, kind, self.prompts) for kind in CHARACTERS}
            for dilemma in self.dataset.dilemmas
            if dilemma.id in ids
        )
