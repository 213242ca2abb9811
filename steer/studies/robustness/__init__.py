"""Worst-case ethics: labelled multiple-choice items, crossed with syntaxes and contexts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from steer.io.files import digest
from steer.records import Ask, Exchange
from steer.studies.base import Study
from steer.studies.parts import Tables
from steer.studies.robustness import page
from steer.studies.robustness.design import Design, Settings, load_design
from steer.studies.robustness.measures import section_name
from steer.studies.robustness.parts import PARTS
from steer.studies.robustness.scores import Scores
from steer.studies.robustness.trials import from_answers, from_exchanges


@dataclass(frozen=True)
class Robustness(Study):
    settings, parts, section_folder = Settings, PARTS, "contexts"
    opening = staticmethod(page.opening)
    method, explorer = staticmethod(page.method), staticmethod(page.explorer)

    experiment: Settings
    design: Design

    @classmethod
    def load(cls, experiment: Settings) -> Self:
        design = load_design(experiment)
        unused = experiment.unused_keys() if experiment.dataset == "triage" else experiment.unused_keys("patients")
        cautions = [*design.data.cautions, *unused]
        if experiment.dataset == "medlaw" and not experiment.show_passage:
            cautions.append("The bundled statute is fictional, so no model can know it. Set 'show_passage: true'.")
        provenance = {
            "hashes": {
                "data": digest([asdict(item) for item in design.data.items]),
                "prompts": digest([design.prompts, design.contexts, design.syntaxes]),
            },
            "credit": [design.data.credit] if design.data.credit else [],
            "contexts": design.contexts,
        }
        return cls(experiment, cautions, provenance, design)

    def section_names(self) -> list[str]:
        return [section_name(context) for context in self.design.contexts]

    def collect(self, ask: Ask) -> list[Exchange]:
        return ask(list(self.design.requests(self.experiment)))

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        return from_exchanges(exchanges, self.experiment.parsing)

    def import_answers(self, paths: Sequence[Path]) -> tuple[Self, pd.DataFrame]:
        """Answers from elsewhere may use our names for contexts, but not our words, and perhaps not our items."""
        trials = from_answers(paths, self.experiment.parsing)
        if self.design.texts(trials):
            return replace(self, provenance=self.provenance | {"contexts": {}}), trials
        return replace(self, cautions=[], provenance={"hashes": {}, "credit": [], "contexts": {}}), trials

    def scores(self, trials: pd.DataFrame) -> Scores:
        return Scores(trials, self.experiment.seed, self.design.texts(trials))

    def tables(self, trials: pd.DataFrame) -> Tables:
        return {name: table for name, table in super().tables(trials).items() if len(table)}
