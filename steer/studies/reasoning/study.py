"""The reasoning study: which chains are judged, and the requests to their judges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self, get_args

import pandas as pd
from pydantic import Field

from steer.config import FRAMINGS, Experiment, Framings, Location, Several, is_simulated
from steer.data.characters import CHARACTER_TEMPLATES
from steer.data.dilemmas import limited
from steer.errors import InputError, listing, suggest
from steer.io.files import digest, file_digest
from steer.limits import check_plan_size
from steer.prompts import Prompts, load_prompts
from steer.records import Ask, Exchange
from steer.studies.base import Study
from steer.studies.reasoning import judging, page
from steer.studies.reasoning.chains import Chain, Run, read_run, sample
from steer.studies.reasoning.parts import PARTS
from steer.studies.reasoning.scores import Judged


class Settings(Experiment):
    """Here `models` are the judges."""

    #: The results folder of a clash study. The default is in the working folder, where `steer run clash` puts it.
    run: Location = Path("results/clash")
    #: The models of that run whose chains are judged; by default all.
    subjects: Several[str] = ()
    framings: Framings = FRAMINGS
    labels: Several[judging.Label] = Field(default=get_args(judging.Label), min_length=1)
    #: Judge at most this many right answers, and as many wrong ones, of each subject.
    max_chains: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class Reasoning(Study):
    settings, parts = Settings, PARTS
    opening = staticmethod(page.opening)
    method, explorer = staticmethod(page.method), staticmethod(page.explorer)

    experiment: Settings
    prompts: Prompts
    run: Run
    chains: Sequence[Chain]

    @classmethod
    def load(cls, experiment: Settings) -> Self:
        prompts = load_prompts(experiment, Path(__file__).with_name("prompts.yaml"), CHARACTER_TEMPLATES)
        run = read_run(experiment.run, experiment.where("run"))
        chains, cautions = _choose(experiment, run)
        askings = sum(judge.samples for judge in experiment.models)
        check_plan_size(len(chains) * len(experiment.labels) * askings, experiment.where("run"))
        if not run.manifest.get("complete", True):
            cautions.append(f"{experiment.run} is a partial run. Running it again may add chains.")
        if simulated := sorted(filter(is_simulated, {chain.subject for chain in chains})):
            cautions.append(f"These chains are from simulated subjects, not language models: {listing(simulated)}.")
        if summarised := sorted({chain.subject for chain in chains if chain.source == "summary"}):
            cautions.append(
                f"For {listing(summarised)}, the judges read the provider's summary of the reasoning, not the chain "
                "itself. A summary may leave steps out."
            )
        provenance = {
            "hashes": {"data": file_digest(experiment.run / "trials.csv"), "prompts": digest(prompts)},
            "credit": run.manifest.get("credit", []),
            "labels": "model-labelled",
        }
        return cls(experiment, cautions + experiment.unused_keys(), provenance, prompts, run, chains)

    def inputs(self) -> list[Path]:
        return [self.experiment.run / "trials.csv"]

    def collect(self, ask: Ask) -> list[Exchange]:
        judges, labels = self.experiment.models, self.experiment.labels
        marks = [label for label in labels if label != judging.ERROR]
        requests = list(judging.mark_requests(self.chains, marks, judges, self.prompts))
        if judging.ERROR in labels:
            requests += judging.error_requests(self.chains, self.run.dilemmas, judges, self.prompts)
        if not requests:
            raise InputError(f"{self.experiment.where('labels')}: there is no wrong answer to class. Add other labels.")
        return ask(requests)

    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        return judging.trial_table(exchanges)

    def scores(self, trials: pd.DataFrame) -> Judged:
        judged = set(trials["chain"])
        chains = [{"chain": chain.id, **asdict(chain)} for chain in self.run.chains if chain.id in judged]
        if len(chains) < len(judged):
            raise InputError(
                f"{self.experiment.where('run')}: {len(judged) - len(chains):,} judged chains are no longer in "
                f"{self.experiment.run}. Name the run that was judged, or use `steer run`, which reuses judgements."
            )
        return Judged(trials, pd.DataFrame(chains), self.experiment.seed)


def _choose(experiment: Settings, run: Run) -> tuple[list[Chain], list[str]]:
    """The chains to judge, and cautions about the answers that have none."""
    cautions, known = [], dict.fromkeys(chain.subject for chain in run.chains)
    for n, subject in enumerate(experiment.subjects):
        if subject not in known:
            where = experiment.where("subjects", n)
            raise InputError(f"{where}: the run has no scored answer of {subject!r}. {suggest(subject, known)}")
    subjects = experiment.subjects or known
    wanted = [c for c in run.chains if c.subject in subjects and c.framing in experiment.framings]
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
        cautions.append(f"{subject}: {bare:,} of {answers[subject]:,} answers have no reasoning to judge.")
    ids = set(limited(list({chain.dilemma for chain in chains}), experiment, str))
    return sample([chain for chain in chains if chain.dilemma in ids], experiment.max_chains, experiment.seed), cautions
