"""The steerability study: its input, its requests and its trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self, get_args

import pandas as pd

from steer.authoring.labels import label_dilemmas, mapping_path, unmapped, with_labels
from steer.config import FRAMINGS, Model
from steer.datasets.contexts import load_contexts
from steer.datasets.dilemmas import Dataset, find_lexicon, load_dataset
from steer.datasets.hub import LEXICONS
from steer.errors import InputError, suggest
from steer.files import digest, file_digest
from steer.frameworks import Framework, load_frameworks
from steer.prompts import Prompts
from steer.records import ANSWERS, Ask, Exchange
from steer.studies import trials as shared
from steer.studies.base import Study
from steer.studies.steerability import page
from steer.studies.steerability.arms import CONDITIONS, NONE, ORDER_REFERENCE, Control
from steer.studies.steerability.design import Design, check_design, make_design
from steer.studies.steerability.parts import PARTS
from steer.studies.steerability.placebo import check_placebo
from steer.studies.steerability.reading import read_answer, read_imported
from steer.studies.steerability.requests import build_requests
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.settings import Settings
from steer.studies.steerability.shown import section_name
from steer.studies.steerability.templates import load_templates
from steer.tables import read_tables

_FACTORS = ("model", "dilemma", "framing", "condition", "control", "context", "sample")


@dataclass(frozen=True)
class Steerability(Study):
    settings, title, parts, section_folder = Settings, "Conditional steerability", PARTS, "pairs"
    method, explorer = staticmethod(page.method), staticmethod(page.explorer)

    experiment: Settings
    design: Design
    prompts: Prompts
    contexts: Mapping[str, str]
    frameworks: Sequence[Framework]
    #: The data set as it was read, if the experiment's mapper has still to label some of it.
    to_map: Dataset | None

    @classmethod
    def load(cls, experiment: Settings) -> Self:
        prompts, contexts = load_templates(experiment), load_contexts(experiment, experiment.contexts)
        frameworks, read = load_frameworks(experiment, find_lexicon(experiment)), load_dataset(experiment)
        dataset, bare = with_labels(experiment, read, frameworks), unmapped(experiment, read)
        if len(bare) == len(dataset.dilemmas) and not experiment.mapping:
            raise InputError(
                f"{dataset.path}: the dilemmas have no value labels. Run `{experiment.command('map')}` first, or add "
                "a 'mapping:' block to the experiment, or fill in acceptable_values and unacceptable_values."
            )
        design, to_map = make_design(experiment, dataset.dilemmas, frameworks), bare and experiment.mapping
        cautions = [*dataset.cautions, *([] if to_map else check_design(design, frameworks) + check_placebo(design))]
        lexicon = LEXICONS.get(experiment.lexicon or "")
        credits = [dataset.credit, lexicon.credit if lexicon else "", *(each.source for each in frameworks)]
        provenance = {
            "hashes": {
                "data": file_digest(dataset.path),
                "labels": digest([(d.id, d.acceptable_values, d.unacceptable_values) for d in design.dilemmas]),
                "maps": digest([asdict(framework) for framework in frameworks]),
                "prompts": digest([prompts, contexts]),
            },
            "credit": list(dict.fromkeys(filter(None, credits))),
            "dilemmas": {"in_data_set": len(dataset.dilemmas), "to_ask": len(design.asked)},
            "main_arm": asdict(experiment.main_arm),
            "frameworks": {
                f.name: {"title": f.title, "source": f.source, "dimensions": f.dimensions} for f in frameworks
            },
        }
        return cls(experiment, cautions, provenance, design, prompts, contexts, frameworks, read if to_map else None)

    def models(self) -> list[tuple[str, Model]]:
        models, mapping = super().models(), self.experiment.mapping
        self._check_comparisons([model.name for _, model in models])
        if self.to_map and mapping and mapping.llm:
            models.append((self.experiment.where("mapping", "llm"), mapping.llm))
        return models

    def inputs(self) -> list[Path]:
        return [mapping_path(self.experiment)]

    def prepared(self, ask: Ask, *, dry_run: bool) -> Self:
        if not self.to_map:
            return self
        if dry_run:
            raise InputError(
                f"{len(unmapped(self.experiment, self.to_map))} dilemmas are not mapped to values yet, and the "
                f"requests depend on their values. Run `{self.experiment.command('map')}` first."
            )
        label_dilemmas(self.experiment, self.to_map, self.frameworks, ask)
        return self.load(self.experiment)

    def section_names(self) -> list[str]:
        return [section_name(pair.key) for pair in self.design.pairs]

    def collect(self, ask: Ask) -> list[Exchange]:
        return ask(list(build_requests(self.design, self.prompts, self.contexts)))

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        self._check_known(exchanges, self.design.dilemmas)
        readings = [read_answer(exchange.reply, self.experiment) for exchange in exchanges]
        factors = shared.factor_columns(exchanges, _FACTORS)
        trials = shared.trial_table(factors, readings, ANSWERS, **shared.reply_columns(exchanges))
        arms = pd.DataFrame([(each.factors.get("method"), each.factors.get("dose")) for each in exchanges])
        return self._with_arms(trials, arms[0], arms[1].astype(float))

    def import_answers(self, paths: Sequence[Path]) -> tuple[Self, pd.DataFrame]:
        table = read_tables(paths, ("model", "dilemma", "framing", "condition", "reply"))
        levels = {
            "model": None,
            "dilemma": {dilemma.id for dilemma in self.design.dilemmas},
            "framing": FRAMINGS,
            "condition": CONDITIONS,
            "control": (NONE, *get_args(Control), ORDER_REFERENCE),
            "context": None,
        }
        # A user's own column of one of these names is no factor, unless the experiment has several arms.
        arms = {"method": (NONE, *self.experiment.methods), "dose": None}
        arms = arms if self.experiment.methods != ("character",) else {}
        factors = shared.imported_factors(table, levels | arms, {"control": NONE, "context": NONE})
        method, dose = (pd.Series(factors.pop(name, [None] * len(table))) for name in ("method", "dose"))
        texts = shared.imported_replies(table)
        trials = shared.trial_table(factors, read_imported(table, texts["reply"], self.experiment), ANSWERS, **texts)
        return self, self._with_arms(trials, method, pd.to_numeric(dose, errors="coerce").astype(float))

    def scores(self, trials: pd.DataFrame) -> Scores:
        self._check_comparisons(list(trials["model"].unique()))
        return Scores(self.design, trials)

    def _with_arms(self, trials: pd.DataFrame, method: pd.Series, dose: pd.Series) -> pd.DataFrame:
        """Add `method` and `dose`. A steered trial that names none, as in an older run, is of the main arm."""
        main, steered = self.experiment.main_arm, trials["condition"] != "base"
        method = method.fillna(main.method).astype(str).where(steered, NONE)
        return trials.assign(method=method, dose=dose.fillna(main.dose).where(steered, 0.0))

    def _check_comparisons(self, models: Collection[str]) -> None:
        for comparison in self.experiment.compare:
            for name in comparison.small + comparison.large:
                if name not in models:
                    raise InputError(f"{self.experiment.where('compare')}: no model {name!r}. {suggest(name, models)}")
