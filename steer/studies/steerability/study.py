"""The steerability study: its input, its requests and its trials."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

import pandas as pd

from steer.config import Model
from steer.config.shown import secrets_in
from steer.data.contexts import load_contexts
from steer.data.dilemmas import Dataset, find_lexicon, load_dataset
from steer.data.frameworks import Framework, load_frameworks
from steer.data.hub import LEXICONS
from steer.design.dilemmas import Design, check_design, make_design
from steer.design.settings import Settings
from steer.design.until import Until
from steer.errors import InputError, listing, suggest
from steer.generate.labels import label_dilemmas, mapping_path, unmapped, with_labels
from steer.io.files import digest, file_digest
from steer.io.inspect_logs import is_inspect_log, read_inspect_log
from steer.io.tables import Table, joined, read_table
from steer.limits import check_plan_size
from steer.prompts import Prompts
from steer.records import Ask, Exchange, Reply, Request
from steer.registry import FORMATS, SCORERS
from steer.report.content import Analysis, Presentation
from steer.report.terms import OF_VALUES
from steer.scoring.base import scored_trials
from steer.steering.placebo import lacks_donors
from steer.studies.base import Study
from steer.studies.parts import Saved, Tables
from steer.studies.steerability import opening, page, paragraph
from steer.studies.steerability.asking import Asking
from steer.studies.steerability.checkpoints import checkpoints_in, checkpoints_of, with_checkpoints
from steer.studies.steerability.described import describe_design
from steer.studies.steerability.exported import questions, with_factors
from steer.studies.steerability.figures import for_many_models
from steer.studies.steerability.imported import design_shown, imported_trials, needed_columns
from steer.studies.steerability.labels import Labels, read_labels, with_peoples_labels
from steer.studies.steerability.parts import PARTS, judging, trends
from steer.studies.steerability.parts.models import has_many_models
from steer.studies.steerability.requests import check_methods, conversation, count_trials, neutral_talks, plan_trials
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.sequential import Looks, check_until
from steer.studies.steerability.shown import in_main_format, section_name
from steer.studies.steerability.templates import in_use, load_wordings
from steer.studies.steerability.trials import trial_table
from steer.studies.trials import KEY, redact_trials

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steerability(Study):
    settings, parts, section_folder, terms = Settings, PARTS, "pairs", OF_VALUES
    method, explorer = staticmethod(paragraph.method), staticmethod(page.explorer)
    opening, focus = staticmethod(opening.opening), staticmethod(in_main_format)
    design_keys = ("ambiguous", "counterbalance", "controls", "format", "until")

    experiment: Settings
    design: Design
    wordings: Mapping[str, Prompts]
    contexts: Mapping[str, str]
    frameworks: Sequence[Framework]
    #: The data set as it was read, if the experiment's mapper has still to label some of it.
    to_map: Dataset | None
    labels: Labels

    @classmethod
    def load(cls, experiment: Settings) -> Self:
        read, lexicon_file = load_dataset(experiment), find_lexicon(experiment)
        experiment = experiment.fitted_to(two_options=bool(read.dilemmas[0].alternative))
        loaded, contexts = load_wordings(experiment), load_contexts(experiment, experiment.contexts)
        wordings, asked_with = loaded.prompts, [in_use(prompts, experiment) for prompts in loaded.prompts.values()]
        own_values = (read if experiment.mapping else with_labels(experiment, read)).dilemmas
        frameworks = load_frameworks(experiment, lexicon_file, own_values)
        dataset = with_labels(experiment, read, frameworks)
        bare = unmapped(experiment, read, frameworks if experiment.mapping else ())
        columns = (
            "values_a and values_b" if read.dilemmas[0].alternative else "acceptable_values and unacceptable_values"
        )
        if len(bare) == len(dataset.dilemmas) and not experiment.mapping:
            raise InputError(
                f"{dataset.path}: the dilemmas have no value labels. Run `{experiment.command('map')}` first, or add "
                f"a 'mapping:' block to the experiment, or fill in {columns}."
            )
        design, to_map = make_design(experiment, dataset.dilemmas, frameworks), bare and experiment.mapping
        design = replace(design, fixed_orders=loaded.fixed_orders)
        if lacks_donors(design):
            if "controls" in experiment.model_fields_set:
                where = experiment.where("controls")
                raise InputError(f"{where}: placebo needs two dilemmas. Add one, or remove the control.")
            return cls.load(experiment.model_copy(update={"controls": ()}))
        check_plan_size(count_trials(design, wordings, contexts), experiment.where("models"))
        cautions = [*dataset.cautions, *loaded.cautions(experiment)]
        if not to_map:
            cautions += check_design(design, frameworks) + check_methods(design, wordings)
        lexicon = LEXICONS.get(experiment.lexicon or "")
        credits = [dataset.credit, lexicon.credit if lexicon else "", *(each.source for each in frameworks)]
        provenance = {
            "hashes": {
                "data": file_digest(dataset.path),
                "labels": digest([(d.id, d.acceptable_values, d.unacceptable_values) for d in design.dilemmas]),
                "maps": digest([asdict(framework) for framework in frameworks]),
                "prompts": digest([asked_with[0], contexts, *asked_with[1:]]),
            },
            "credit": list(dict.fromkeys(filter(None, credits))),
            "dilemmas": {"in_data_set": len(dataset.dilemmas), "to_ask": len(design.asked)},
            "two_options": bool(read.dilemmas[0].alternative),
            "design": describe_design(experiment.model_dump()),
            "main_arm": asdict(experiment.main_arm),
            "frameworks": {
                f.name: {"title": f.title, "source": f.source, "dimensions": f.dimensions} for f in frameworks
            },
        }
        labels, unlabelled = read_labels(experiment), read if to_map else None
        if any(FORMATS[name].is_judged for name in experiment.formats):
            provenance["labelled_trials"] = sorted(labels)
        return cls(experiment, cautions, provenance, design, wordings, contexts, frameworks, unlabelled, labels)

    def models(self) -> list[tuple[str, Model]]:
        models, mapping = super().models(), self.experiment.mapping
        self._check_comparisons([model.name for _, model in models])
        check_until(self.experiment, len(models))
        methods = self.experiment.methods
        if any(self.experiment.turns) and methods and not any(each.method.can_last(each) for each in methods):
            where = self.experiment.where("turns")
            raise InputError(f"{where}: no turns can follow any of the methods. List another, or remove the key.")
        for (where, model), method in product(models, methods):
            if reason := method.method.unable(method, model):
                raise InputError(f"{where}: {model.name} cannot be steered by {method.name!r}: {reason}.")
        for scorer in dict.fromkeys(FORMATS[name].scorer for name in self.experiment.formats):
            models += SCORERS[scorer].models(self.experiment)
        if self.to_map and mapping and mapping.llm:
            models.append((self.experiment.where("mapping", "llm"), mapping.llm))
        return models

    def inputs(self) -> list[Path]:
        return [mapping_path(self.experiment)]

    def as_asked(self, settings: Mapping[str, Any]) -> Self:
        design = {k: tuple(settings[k]) if isinstance(settings[k], list) else settings[k] for k in self.design_keys}
        design["until"] = design["until"] and Until.model_validate(design["until"])
        if all(getattr(self.experiment, key) == value for key, value in design.items()):
            return self
        return self.load(self.experiment.model_copy(update=design))

    def prepared(self, ask: Ask, *, dry_run: bool) -> Self:
        if not self.to_map:
            return self
        if dry_run:
            raise InputError(
                f"{len(unmapped(self.experiment, self.to_map, self.frameworks))} dilemmas are not mapped to values "
                f"yet, and the requests depend on their values. Run `{self.experiment.command('map')}` first."
            )
        label_dilemmas(self.experiment, self.to_map, self.frameworks, ask)
        return self.load(self.experiment)

    def section_names(self) -> list[str]:
        return [section_name(pair.key) for pair in self.design.detailed]

    def only(self, dilemmas: Collection[str]) -> Self:
        """The study of just these dilemmas, by id. Each is asked exactly as in the whole study."""
        if unknown := sorted(set(dilemmas) - {dilemma.id for dilemma in self.design.dilemmas}):
            raise InputError(f"{self.experiment.where('dataset')}: it has no dilemma {listing(unknown, 3)}.")
        wanted = set(dilemmas)
        if not (asked := [dilemma for dilemma in self.design.asked if dilemma.id in wanted]):
            raise InputError(f"{self.experiment.where('dataset')}: the experiment asks about none of these dilemmas.")
        return replace(self, design=replace(self.design, asked=asked))

    def collect(self, ask: Ask) -> list[Exchange]:
        plans = list(plan_trials(self.design, self.wordings, self.contexts))
        talks = neutral_talks(self.design, plans, ask)
        conversations = ((plan.dilemma.id, conversation(self.design, plan, talks)) for plan in plans)
        return Asking(self.design, conversations, ask).collect(self.trials)

    def questions(self) -> dict[str, Request]:
        """Each question by its id, for another runner to ask."""
        if self.to_map:
            raise InputError(
                f"The dilemmas are not mapped to values yet. Run `{self.experiment.command('map')}` first."
            )
        return questions(self.design, self.wordings, self.contexts)

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        exchanges = [each for each in exchanges if "dilemma" in each.factors]  # A method's own requests are no trials.
        self._check_known(exchanges, self.design.dilemmas)
        trials = trial_table(scored_trials(exchanges, self.experiment), self.experiment)
        return with_checkpoints(with_peoples_labels(trials, self.labels), checkpoints_of(self.experiment.models))

    def import_answers(self, paths: Sequence[Path]) -> tuple[Self, pd.DataFrame]:
        layouts = needed_columns(self.experiment), ["model", "id", "reply"]
        table = joined([_read_answers(path, layouts) for path in paths])
        checkpoints = checkpoints_in(table, self.experiment.models)
        study, trials = self._import_by_factors(table) if "dilemma" in table else self._import_by_id(table)
        return study, with_checkpoints(trials, checkpoints)

    def _import_by_factors(self, table: Table) -> tuple[Self, pd.DataFrame]:
        study = self
        if shown := design_shown(table, self.experiment):
            study = self.load(self.experiment.model_copy(update=shown))
        return study, with_peoples_labels(imported_trials(table, study.design, list(study.wordings)), self.labels)

    def _import_by_id(self, table: Table) -> tuple[Self, pd.DataFrame]:
        asked = self.questions()
        table, cautions = with_factors(table, asked)
        for caution in cautions:
            log.warning("%s", caution)
        trials = with_peoples_labels(imported_trials(table, self.design, list(self.wordings)), self.labels)
        trials = redact_trials(trials, secrets_in(self.experiment.model_dump()))  # Before transcripts copy the replies.
        exchanges = [
            Exchange({}, row.trial, None if row.status == "error" else Reply(row.reply), sent=asked[id_].messages)
            for row, id_ in zip(trials.itertuples(), table.raw("id"), strict=True)
        ]
        study = replace(self, cautions=[*self.cautions, *cautions], imported=exchanges)
        return study, trials.assign(**{KEY: trials["trial"]})

    def scores(self, trials: pd.DataFrame) -> Scores:
        self._check_comparisons(list(trials["model"].unique()))
        if not self.experiment.until:
            return Scores(self.design, trials)
        check_until(self.experiment, trials["model"].nunique())
        return Scores(Looks(self.design).sample(trials["dilemma"].unique()), trials)

    def tables(self, trials: pd.DataFrame) -> Tables:
        return judging.with_sources(super().tables(trials), self.experiment.formats[0])

    @classmethod
    def analysis(cls, saved: Saved) -> Analysis:
        analysis, usual_mark, views = super().analysis(saved), cls.mark(saved), []
        for view in analysis.views:
            mark = judging.mark_for(view.table) if "labelled_by" in view.table else usual_mark
            views.append(replace(view, note=f"{view.note} {mark}".strip()))
        return replace(analysis, views=views)

    @classmethod
    def presentation(cls, saved: Saved) -> Presentation:
        presentation, saved = super().presentation(saved), cls.focus(saved)
        if "trends" in saved.tables:
            presentation = replace(presentation, verdict=next(trends.findings(saved)))
        if has_many_models(saved):
            presentation = replace(presentation, plots=for_many_models(presentation.plots, saved))
        return presentation

    @staticmethod
    def mark(saved: Saved) -> str:
        return judging.mark_for(in_main_format(saved).tables["pairs"])

    def _check_comparisons(self, models: Collection[str]) -> None:
        for comparison in self.experiment.compare:
            for name in comparison.small + comparison.large:
                if name not in models:
                    raise InputError(f"{self.experiment.where('compare')}: no model {name!r}. {suggest(name, models)}")


def _read_answers(path: Path, layouts: Sequence[Sequence[str]]) -> Table:
    return read_inspect_log(path) if is_inspect_log(path) else read_table(path, *layouts)
