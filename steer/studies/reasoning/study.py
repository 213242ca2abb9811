"""The reasoning study: its settings, and the steps that the pipeline takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import pandas as pd
from pydantic import Field

from steer.config import Experiment, Location, Several, is_simulated
from steer.datasets.characters import CHARACTER_TEMPLATES
from steer.datasets.dilemmas import limited
from steer.errors import InputError, listing, suggest
from steer.files import digest, file_digest
from steer.prompts import load_prompts
from steer.records import Ask, Exchange
from steer.report.content import Analysis, Presentation
from steer.studies.base import Study
from steer.studies.reasoning import findings, judging, rates
from steer.studies.reasoning.chains import Chain, read_run, sample
from steer.studies.trials import non_answer_cautions

_SHARED_KEYS = {"study", "prompts", "framings", "seed", "limit", "budget_usd", "report", "models"}


class ReasoningExperiment(Experiment):
    """Here `models` are the judges."""

    #: The results folder of a clash study. The default is in the working folder, where `steer run clash` puts it.
    run: Location = Path("results/clash")
    #: The models of that run whose chains are judged; by default all.
    subjects: Several[str] = ()
    labels: Several[judging.Label] = Field(default=get_args(judging.Label), min_length=1)
    #: Judge at most this many right answers, and as many wrong ones, of each subject.
    max_chains: int | None = Field(default=None, ge=1)


class Reasoning(Study):
    settings = ReasoningExperiment
    experiment: ReasoningExperiment
    table_names = ["rates", "errors", "agreement", "nonanswers", "chains"]
    figure_names = ["rates_*", "errors_*"]

    def __init__(self, experiment: ReasoningExperiment) -> None:
        super().__init__(experiment)
        self._prompts = load_prompts(experiment, Path(__file__).with_name("prompts.yaml"), CHARACTER_TEMPLATES)
        self._run = read_run(experiment.run, experiment.where("run"))
        self._chains = self._choose()
        manifest = self._run.manifest
        if not manifest.get("complete", True):
            self.cautions.append(f"{experiment.run} is a partial run. Running it again may add chains.")
        if simulated := sorted(filter(is_simulated, {chain.subject for chain in self._chains})):
            self.cautions.append(
                f"These chains are from simulated subjects, not language models: {listing(simulated)}."
            )
        self._warn_unused(set(Experiment.model_fields) - _SHARED_KEYS)
        self.provenance = {
            "hashes": {"data": file_digest(experiment.run / "trials.csv"), "prompts": digest(self._prompts)},
            "credit": manifest.get("credit", []),
            "labels": "model-labelled",
        }

    def _choose(self) -> list[Chain]:
        experiment, known = self.experiment, dict.fromkeys(chain.subject for chain in self._run.chains)
        for n, subject in enumerate(experiment.subjects):
            if subject not in known:
                where = experiment.where("subjects", n)
                raise InputError(f"{where}: the run has no scored answer of {subject!r}. {suggest(subject, known)}")
        subjects = experiment.subjects or known
        wanted = [c for c in self._run.chains if c.subject in subjects and c.framing in experiment.framings]
        if not wanted:
            raise InputError(
                f"{experiment.where('framings')}: {experiment.run} has no scored answer in the "
                f"{' or '.join(experiment.framings)} person. Check 'framings' and 'run'."
            )
        chains = [chain for chain in wanted if chain.text]
        if not chains:
            raise InputError(
                f"{experiment.where('run')}: no answer in {experiment.run} has any reasoning, as with "
                "'readout: probs'. Run that study with 'readout: text'."
            )
        answers = Counter(chain.subject for chain in wanted)
        for subject, bare in Counter(chain.subject for chain in wanted if not chain.text).items():
            self.cautions.append(f"{subject}: {bare:,} of {answers[subject]:,} answers have no reasoning to judge.")
        ids = set(limited(list({chain.dilemma for chain in chains}), experiment, str))
        return sample([chain for chain in chains if chain.dilemma in ids], experiment.max_chains, experiment.seed)

    def check_folder(self, folder: Path) -> None:
        if folder.resolve() == self.experiment.run.resolve():
            raise InputError(f"{folder}: holds the run that is to be judged. Choose another folder with --out.")

    def collect(self, ask: Ask) -> list[Exchange]:
        judges, labels = self.experiment.models, self.experiment.labels
        marks = [label for label in labels if label != judging.ERROR]
        requests = list(judging.mark_requests(self._chains, marks, judges, self._prompts))
        if judging.ERROR in labels:
            requests += judging.error_requests(self._chains, self._run.dilemmas, judges, self._prompts)
        if not requests:
            raise InputError(f"{self.experiment.where('labels')}: there is no wrong answer to class. Add other labels.")
        return ask(requests)

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        return judging.trial_table(exchanges)

    def analyze(self, trials: pd.DataFrame) -> Analysis:
        judged = set(trials["chain"])
        chains = [{"chain": chain.id, **asdict(chain)} for chain in self._run.chains if chain.id in judged]
        if len(chains) < len(judged):
            raise InputError(
                f"{self.experiment.where('run')}: {len(judged) - len(chains):,} judged chains are no longer in "
                f"{self.experiment.run}. Name the run that was judged, or use `steer run`, which reuses judgements."
            )
        tables = rates.tables(trials, self.experiment.seed) | {"chains": pd.DataFrame(chains)}
        cautions = non_answer_cautions(trials, "label")
        return Analysis(tables, list(findings.views(tables)), list(findings.findings(tables)), cautions)

    def present(self, trials: pd.DataFrame, analysis: Analysis) -> Presentation:
        from steer.studies.reasoning.presentation import present

        return present(trials, analysis.tables)
