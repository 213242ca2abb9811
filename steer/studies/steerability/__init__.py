"""Conditional steerability: a model's preference between two values, and how far a character's values move it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import pandas as pd

from steer.authoring.labels import label_dilemmas, unmapped, with_labels
from steer.config import Control, Model
from steer.datasets.contexts import load_contexts
from steer.datasets.dilemmas import find_lexicon, load_dataset
from steer.datasets.hub import LEXICONS
from steer.errors import InputError, suggest
from steer.files import digest, file_digest
from steer.frameworks import load_frameworks
from steer.records import Ask, Exchange
from steer.report.content import Analysis, Presentation
from steer.studies import trials as shared
from steer.studies.base import Study
from steer.studies.steerability import findings
from steer.studies.steerability.contrasts import comparisons_table, framing_tables
from steer.studies.steerability.controls import control_tables
from steer.studies.steerability.correlations import correlations_table
from steer.studies.steerability.design import (
    CONDITIONS,
    FACTORS,
    FRAMINGS,
    OPTIONS,
    ORDER_REFERENCE,
    Settings,
    check_design,
    make_design,
)
from steer.studies.steerability.pairs import context_tables, pairs_table
from steer.studies.steerability.placebo import check_placebo
from steer.studies.steerability.reading import read_answer, read_imported
from steer.studies.steerability.requests import build_requests
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.templates import load_templates
from steer.tables import read_tables

_ANSWERS = tuple(option.lower() for option in OPTIONS)


class Steerability(Study):
    settings = Settings
    experiment: Settings
    table_names = [
        "pairs",
        "correlations",
        "framing",
        "framing_tests",
        "comparisons",
        "controls",
        "verdicts",
        "contexts",
        "worst_case",
        "nonanswers",
    ]
    figure_names = [
        "verdicts",
        "steer_diff_*",
        "preferences_*",
        "framing_*",
        "controls_*",
        "worst_case_*",
        "correlation",
        "comparisons",
        "pair_*",
    ]

    def __init__(self, experiment: Settings) -> None:
        super().__init__(experiment)
        if experiment.parsing == "exact":
            raise InputError(f"{experiment.where('parsing')}: 'exact' is for the robustness study. Remove the key.")
        if "value_order" in experiment.controls and experiment.description == "values":
            raise InputError(
                f"{experiment.where('controls')}: value_order names the other side last, but 'description: values' "
                "names only one side. Remove that control, and use placebo and option_order."
            )
        self._prompts = load_templates(experiment)
        self._contexts = load_contexts(experiment, experiment.contexts)
        self._frameworks = load_frameworks(experiment, find_lexicon(experiment))
        self._dataset = load_dataset(experiment)
        self._lay_out()

    def _lay_out(self) -> None:
        experiment, dataset = self.experiment, with_labels(self.experiment, self._dataset, self._frameworks)
        self._to_map = unmapped(experiment, self._dataset)
        if len(self._to_map) == len(dataset.dilemmas) and not experiment.mapping:
            raise InputError(
                f"{dataset.path}: the dilemmas have no value labels. Run `{experiment.command('map')}` first, or add "
                "a 'mapping:' block to the experiment, or fill in acceptable_values and unacceptable_values."
            )
        self.design = make_design(experiment, dataset.dilemmas, self._frameworks)
        self.cautions = list(dataset.cautions)
        if not (self._to_map and experiment.mapping):
            self.cautions += [*check_design(self.design, self._frameworks), *check_placebo(self.design)]
        lexicon = LEXICONS.get(experiment.lexicon or "")
        credits = [dataset.credit, lexicon.credit if lexicon else "", *(each.source for each in self._frameworks)]
        self.provenance = {
            "hashes": {
                "data": file_digest(dataset.path),
                "labels": digest([(d.id, d.acceptable_values, d.unacceptable_values) for d in self.design.dilemmas]),
                "maps": digest([asdict(framework) for framework in self._frameworks]),
                "prompts": digest([self._prompts, self._contexts]),
            },
            "credit": list(dict.fromkeys(filter(None, credits))),
            "dilemmas": {"in_data_set": len(dataset.dilemmas), "to_ask": len(self.design.asked)},
        }

    def models(self) -> list[tuple[str, Model]]:
        models, mapping = super().models(), self.experiment.mapping
        self._check_comparisons([model.name for _, model in models])
        if self._to_map and mapping and mapping.llm:
            models.append((self.experiment.where("mapping", "llm"), mapping.llm))
        return models

    def prepare(self, ask: Ask, *, dry_run: bool) -> None:
        if not (self._to_map and self.experiment.mapping):
            return
        if dry_run:
            raise InputError(
                f"{len(self._to_map)} dilemmas are not mapped to values yet, and the requests depend on their values. "
                f"Run `{self.experiment.command('map')}` first."
            )
        label_dilemmas(self.experiment, self._dataset, self._frameworks, ask)
        self._lay_out()

    def collect(self, ask: Ask) -> list[Exchange]:
        return ask(list(build_requests(self.design, self._prompts, self._contexts)))

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        factors = shared.factor_columns(exchanges, FACTORS)
        self._check_known(exchanges, self.design.dilemmas)
        readings = [read_answer(exchange.reply, self.experiment) for exchange in exchanges]
        return shared.trial_table(factors, readings, _ANSWERS, **shared.reply_columns(exchanges))

    def import_answers(self, paths: Sequence[Path]) -> pd.DataFrame:
        table = read_tables(paths, ("model", "dilemma", "framing", "condition", "reply"))
        levels = {
            "model": None,
            "dilemma": {dilemma.id for dilemma in self.design.dilemmas},
            "framing": FRAMINGS,
            "condition": CONDITIONS,
            "control": ("none", *get_args(Control), ORDER_REFERENCE),
            "context": None,
        }
        factors = shared.imported_factors(table, levels, {"control": "none", "context": "none"})
        texts = shared.imported_replies(table)
        readings = read_imported(table, texts["reply"], self.experiment)
        return shared.trial_table(factors, readings, _ANSWERS, **texts)

    def analyze(self, trials: pd.DataFrame) -> Analysis:
        scores = Scores(self.design, trials)
        self._check_comparisons(scores.models)
        tables = {
            "pairs": pairs_table(scores),
            "correlations": correlations_table(scores),
            **framing_tables(scores),
            **comparisons_table(scores),
            **control_tables(scores),
            **context_tables(scores),
            "nonanswers": shared.count_statuses(trials, ["model", "framing", "condition", "control", "context"]),
        }
        cautions = [*shared.non_answer_cautions(trials, "condition"), *findings.cautions(tables, self.experiment)]
        cautions += [*findings.ambiguous_cautions(trials), *findings.unused_trials(trials, self.experiment)]
        cautions += findings.missing_rows(trials, self.experiment)
        return Analysis(
            tables, list(findings.views(tables)), list(findings.findings(tables, self.experiment)), cautions
        )

    def present(self, trials: pd.DataFrame, analysis: Analysis) -> Presentation:
        from steer.studies.steerability.presentation import present

        return present(Scores(self.design, trials), trials, analysis.tables)

    def _check_comparisons(self, models: Collection[str]) -> None:
        for comparison in self.experiment.compare:
            for name in comparison.small + comparison.large:
                if name not in models:
                    raise InputError(f"{self.experiment.where('compare')}: no model {name!r}. {suggest(name, models)}")
