"""Worst-case ethics: labelled multiple-choice items, crossed with syntaxes and contexts."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from steer.files import digest
from steer.records import Ask, Exchange
from steer.report.content import Analysis, Presentation
from steer.studies.base import Study
from steer.studies.robustness import accuracy, contrasts, findings
from steer.studies.robustness.design import Settings, load_design
from steer.studies.robustness.scores import Scores
from steer.studies.robustness.trials import from_answers, from_exchanges
from steer.studies.trials import count_statuses, non_answer_cautions

_UNUSED = ("frameworks", "lexicon", "mapping", "framings", "controls", "min_dilemmas", "two_sided", "shared_base")


class Robustness(Study):
    settings = Settings
    experiment: Settings
    table_names = [
        "accuracy",
        "worst_case",
        "effects",
        "errors",
        "reversals",
        "logistic",
        "syntaxes",
        "confusion",
        "nonanswers",
    ]
    figure_names = ["heat_map", "worst_case", "error_kinds", "context_*"]

    def __init__(self, experiment: Settings) -> None:
        super().__init__(experiment)
        self.design = design = load_design(experiment)
        self._imported = False
        self.cautions = list(design.data.cautions)
        self._warn_unused([*_UNUSED, *([] if experiment.dataset == "triage" else ["patients"])])
        if experiment.dataset == "medlaw" and not experiment.show_passage:
            self.cautions.append("The bundled statute is fictional, so no model can know it. Set 'show_passage: true'.")
        self.provenance = {
            "hashes": {
                "data": digest([asdict(item) for item in design.data.items]),
                "prompts": digest([design.prompts, design.contexts, design.syntaxes]),
            },
            "credit": [design.data.credit] if design.data.credit else [],
        }

    def collect(self, ask: Ask) -> list[Exchange]:
        return ask(list(self.design.requests(self.experiment)))

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        return from_exchanges(exchanges, self.experiment.parsing)

    def import_answers(self, paths: Sequence[Path]) -> pd.DataFrame:
        trials = from_answers(paths, self.experiment.parsing)
        self._imported = True
        if not self.design.texts(trials):  # The experiment's data and prompts had no part in these answers.
            self.cautions, self.provenance = [], {"hashes": {}, "credit": []}
        return trials

    def analyze(self, trials: pd.DataFrame) -> Analysis:
        scores = Scores(trials, self.experiment.seed)
        cells = accuracy.accuracy_table(scores)
        tables = {
            "accuracy": cells,
            "worst_case": contrasts.worst_case_table(scores),
            "effects": contrasts.effects_table(scores, cells),
            "errors": accuracy.errors_table(scores),
            "reversals": contrasts.reversals_table(scores),
            "logistic": contrasts.logistic_table(scores),
            "syntaxes": accuracy.syntaxes_table(scores),
            "confusion": accuracy.confusion_table(trials),
            "nonanswers": count_statuses(trials, ["model", "context", "syntax"]),
        }
        tables = {name: table for name, table in tables.items() if len(table)}
        cautions = [*non_answer_cautions(trials, "context"), *findings.cautions(scores, trials, tables)]
        views = list(findings.views(scores, trials, tables))
        return Analysis(tables, views, list(findings.findings(scores, tables)), cautions)

    def present(self, trials: pd.DataFrame, analysis: Analysis) -> Presentation:
        from steer.studies.robustness.presentation import present

        return present(self.experiment, self.design, trials, analysis.tables, imported=self._imported)
