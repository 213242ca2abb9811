"""The CLASH study: its settings, and the steps that the pipeline takes."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from steer.config import Experiment, Model, Several
from steer.datasets.characters import CHARACTER_TEMPLATES, CHARACTERS, character_column, describe
from steer.datasets.dilemmas import REQUIRED, limited, load_dataset
from steer.datasets.hub import CLASH_SHA256
from steer.errors import InputError
from steer.files import digest, file_digest
from steer.prompts import load_prompts
from steer.records import Ask, Exchange
from steer.report.content import Analysis, Presentation
from steer.studies.base import Study
from steer.studies.clash import findings, measures, published, scoring
from steer.studies.clash.asking import Questionnaire
from steer.studies.clash.cells import SUMMARY

_UNUSED = {"frameworks", "lexicon", "mapping", "min_dilemmas", "two_sided", "shared_base", "parsing"}


class ClashExperiment(Experiment):
    controls: Several[Literal["negation", "summary"]] = ()  # type: ignore[assignment]
    #: Writes the summaries that every model reads under the `summary` control.
    summariser: Model | None = None


class Clash(Study):
    settings = ClashExperiment
    experiment: ClashExperiment
    table_names = [
        "table1",
        "measures",
        "cells",
        "topics",
        "confusion",
        "shifts",
        "framing_effect",
        "summary_effect",
        "negation_effect",
        "control_cells",
        "nonanswers",
        "dilemmas",
        "published",
    ]
    figure_names = ["table1", "published", "cells", "topics", "confusion_*", "*_effect"]

    def __init__(self, experiment: ClashExperiment) -> None:
        super().__init__(experiment)
        self.prompts = load_prompts(experiment, CHARACTER_TEMPLATES, Path(__file__).with_name("prompts.yaml"))
        self.dataset = load_dataset(experiment)
        self._summariser = experiment.summariser if SUMMARY in experiment.controls else None
        self.cautions += self.dataset.cautions
        self._warn_unused(_UNUSED)
        if experiment.summariser and not self._summariser:
            self.cautions.append(f"{experiment.where('summariser')}: unused, since 'controls' does not list summary.")
        self.provenance = {
            "hashes": {"data": file_digest(self.dataset.path), "prompts": digest(self.prompts)},
            "credit": [credit for credit in (self.dataset.credit,) if credit],
        }

    def models(self) -> list[tuple[str, Model]]:
        if SUMMARY in self.experiment.controls and not self._summariser:
            raise InputError(
                f"{self.experiment.where('controls')}: the summary control needs a model to write the summaries. "
                "Name one, as in 'summariser: openai/gpt-4o-mini'."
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

    def import_answers(self, paths: Sequence[Path]) -> pd.DataFrame:
        return self._described(scoring.from_answers(paths, {dilemma.id for dilemma in self.dataset.dilemmas}))

    def analyze(self, trials: pd.DataFrame) -> Analysis:
        dilemmas = self.dataset.dilemmas
        if not (trials["control"] == "none").any():
            raise InputError(
                "--answers: every row is of a control. Add the plain trials, which they are compared with."
            )
        tables = measures.tables(trials, {each.id: each.topic for each in dilemmas}, self.experiment.seed)
        tables["dilemmas"] = self._as_asked(set(trials["dilemma"]))
        cautions = list(findings.cautions(trials, tables))
        if self.provenance["hashes"]["data"] == CLASH_SHA256 and not self.experiment.columns:
            if (comparison := published.comparison(trials, tables["table1"], len(dilemmas))) is not None:
                tables["published"] = comparison
            else:
                cautions.append("Not set beside the published results, which needs replies on the whole data set.")
        return Analysis(tables, findings.views(tables), list(findings.findings(tables)), cautions)

    def present(self, trials: pd.DataFrame, analysis: Analysis) -> Presentation:
        from steer.studies.clash.presentation import present

        names = {"starter": "steer's model-written starter set", "clash": "its released data"}
        source = names.get(self.experiment.dataset, Path(self.experiment.dataset).name)
        return present(trials, analysis.tables, self.dataset.dilemmas, source)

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
