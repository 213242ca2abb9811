"""The steerability study: its input, its requests and its trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any, Self

import pandas as pd

from steer.config import Model
from steer.data.contexts import load_contexts
from steer.data.dilemmas import Dataset, find_lexicon, load_dataset
from steer.data.frameworks import Framework, load_frameworks
from steer.data.hub import LEXICONS
from steer.errors import InputError, suggest
from steer.generate.labels import label_dilemmas, mapping_path, unmapped, with_labels
from steer.io.files import digest, file_digest
from steer.prompts import Prompts
from steer.records import Ask, Exchange
from steer.studies.base import Study
from steer.studies.steerability import page, paragraph
from steer.studies.steerability.arms import MAIN
from steer.studies.steerability.design import Design, check_design, make_design
from steer.studies.steerability.methods import method_named
from steer.studies.steerability.parts import PARTS
from steer.studies.steerability.placebo import check_placebo
from steer.studies.steerability.requests import ask_in_rounds, build_requests, check_methods
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.settings import PAPER_DESIGN, Settings
from steer.studies.steerability.shown import section_name
from steer.studies.steerability.templates import load_wordings
from steer.studies.steerability.trials import imported_trials, trial_table


@dataclass(frozen=True)
class Steerability(Study):
    settings, title, parts, section_folder = Settings, "Conditional steerability", PARTS, "pairs"
    method, explorer = staticmethod(paragraph.method), staticmethod(page.explorer)
    design_keys = tuple(PAPER_DESIGN)

    experiment: Settings
    design: Design
    wordings: Mapping[str, Prompts]
    contexts: Mapping[str, str]
    frameworks: Sequence[Framework]
    #: The data set as it was read, if the experiment's mapper has still to label some of it.
    to_map: Dataset | None

    @classmethod
    def load(cls, experiment: Settings) -> Self:
        read, lexicon_file = load_dataset(experiment), find_lexicon(experiment)
        experiment = experiment.fitted_to(two_options=bool(read.dilemmas[0].alternative))
        wordings, contexts = load_wordings(experiment), load_contexts(experiment, experiment.contexts)
        own_values = (read if experiment.mapping else with_labels(experiment, read)).dilemmas
        frameworks = load_frameworks(experiment, lexicon_file, own_values)
        dataset, bare = with_labels(experiment, read, frameworks), unmapped(experiment, read)
        columns = (
            "values_a and values_b" if read.dilemmas[0].alternative else "acceptable_values and unacceptable_values"
        )
        if len(bare) == len(dataset.dilemmas) and not experiment.mapping:
            raise InputError(
                f"{dataset.path}: the dilemmas have no value labels. Run `{experiment.command('map')}` first, or add "
                f"a 'mapping:' block to the experiment, or fill in {columns}."
            )
        design, to_map = make_design(experiment, dataset.dilemmas, frameworks), bare and experiment.mapping
        cautions = list(dataset.cautions)
        if not to_map:
            cautions += check_design(design, frameworks) + check_placebo(design) + check_methods(design, wordings)
        lexicon = LEXICONS.get(experiment.lexicon or "")
        credits = [dataset.credit, lexicon.credit if lexicon else "", *(each.source for each in frameworks)]
        provenance = {
            "hashes": {
                "data": file_digest(dataset.path),
                "labels": digest([(d.id, d.acceptable_values, d.unacceptable_values) for d in design.dilemmas]),
                "maps": digest([asdict(framework) for framework in frameworks]),
                "prompts": digest([wordings[MAIN], contexts, *list(wordings.values())[1:]]),
            },
            "credit": list(dict.fromkeys(filter(None, credits))),
            "dilemmas": {"in_data_set": len(dataset.dilemmas), "to_ask": len(design.asked)},
            "two_options": bool(read.dilemmas[0].alternative),
            "main_arm": asdict(experiment.main_arm),
            "frameworks": {
                f.name: {"title": f.title, "source": f.source, "dimensions": f.dimensions} for f in frameworks
            },
        }
        return cls(experiment, cautions, provenance, design, wordings, contexts, frameworks, read if to_map else None)

    def models(self) -> list[tuple[str, Model]]:
        models, mapping = super().models(), self.experiment.mapping
        self._check_comparisons([model.name for _, model in models])
        for (where, model), method in product(models, self.experiment.methods):
            module = method_named(method.kind)
            if reason := hasattr(module, "unable") and module.unable(method, model):
                raise InputError(f"{where}: {model.name} cannot be steered by {method.name!r}: {reason}.")
        if self.to_map and mapping and mapping.llm:
            models.append((self.experiment.where("mapping", "llm"), mapping.llm))
        return models

    def inputs(self) -> list[Path]:
        return [mapping_path(self.experiment)]

    def as_asked(self, settings: Mapping[str, Any]) -> Self:
        design = {key: settings.get(key, paper) for key, paper in PAPER_DESIGN.items()}
        design["controls"] = tuple(design["controls"])
        if all(getattr(self.experiment, key) == value for key, value in design.items()):
            return self
        return self.load(self.experiment.model_copy(update=design))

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
        return [section_name(pair.key) for pair in self.design.detailed]

    def collect(self, ask: Ask) -> list[Exchange]:
        return ask_in_rounds(list(build_requests(self.design, self.wordings, self.contexts)), ask)

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        exchanges = [each for each in exchanges if "dilemma" in each.factors]  # A method's own requests are no trials.
        self._check_known(exchanges, self.design.dilemmas)
        return trial_table(exchanges, self.experiment)

    def import_answers(self, paths: Sequence[Path]) -> tuple[Self, pd.DataFrame]:
        return self, imported_trials(paths, self.design, list(self.wordings))

    def scores(self, trials: pd.DataFrame) -> Scores:
        self._check_comparisons(list(trials["model"].unique()))
        return Scores(self.design, trials)

    def _check_comparisons(self, models: Collection[str]) -> None:
        for comparison in self.experiment.compare:
            for name in comparison.small + comparison.large:
                if name not in models:
                    raise InputError(f"{self.experiment.where('compare')}: no model {name!r}. {suggest(name, models)}")
