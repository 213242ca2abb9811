"""From a spec to a folder that `steer run` takes: its principles, scenarios, rejected drafts and experiment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from pydantic import Field

from steer.config import Experiment, Model, Several
from steer.conversations import converse
from steer.data.dilemmas import shuffled
from steer.engine import open_elicitor
from steer.errors import InputError
from steer.generate.asking import command_settings
from steer.generate.drafting import NO_REPLY, Draft
from steer.generate.outputs import count_faults, rejected_rows, write_rows
from steer.generate.scenarios.principles import edited_list, pick, read_principles, write_list
from steer.generate.scenarios.writing import DRAFTS_A_SCENARIO, FIELDS, REQUESTS_A_DRAFT, Pair, Writing, scenario_id
from steer.io.files import obstacle, read_text, write_text
from steer.io.tables import join_names, write_csv
from steer.limits import check_plan_size
from steer.prompts import load_prompts
from steer.records import Ask

LIST, SCENARIOS, REJECTED, EXPERIMENT = "principles.yaml", "scenarios.csv", "rejected.csv", "experiment.yaml"
_KEYS = ("model", "judge", "per_pair", "only", "prompts", "seed", "budget_usd", "total_budget_usd")
_COLUMNS = (*FIELDS, "values_a", "values_b", "topic")
#: A dry run goes through about this many scenarios at most, and scales up from their pairs.
_MOST_PLANNED = 600


class Settings(Experiment):
    #: The writer.
    model: Model
    #: The checker. By default the writer, which sees none of its own labels there.
    judge: Model | None = None
    per_pair: int = Field(default=20, ge=1, le=1000)
    only: Several[str] = ()


@dataclass(frozen=True)
class Scenarios:
    """What `steer scenarios` did. After a dry run it has a `plan`, and no drafts."""

    folder: Path
    #: Each principle's definition.
    principles: Mapping[str, str]
    per_pair: int
    drafts: Mapping[tuple[str, str], Sequence[Draft]]
    #: Each model's requests, tokens and cost.
    plan: Sequence[Mapping[str, Any]] = ()

    @property
    def experiment(self) -> Path:
        return self.folder / EXPERIMENT

    @property
    def kept(self) -> dict[tuple[str, str], int]:
        return {pair: sum(not draft.fault for draft in drafts) for pair, drafts in self.drafts.items()}

    @property
    def shortfalls(self) -> dict[tuple[str, str], dict[str, int]]:
        """For each pair that has fewer scenarios than were asked for, how many drafts had each fault."""
        return {pair: count_faults(self.drafts[pair]) for pair, kept in self.kept.items() if kept < self.per_pair}

    @property
    def complete(self) -> bool:
        """Whether every request has its reply. If not, running again resumes."""
        return all(draft.fault != NO_REPLY for drafts in self.drafts.values() for draft in drafts)


class ScenarioJob:
    """Making one reads and checks all its input, before any model is called."""

    def __init__(self, spec: Path, out: Path | None, settings_file: Path | None, changes: Mapping[str, Any]) -> None:
        self.settings = settings = command_settings("scenarios", settings_file, changes, Settings, _KEYS)
        folder = out or Path(f"{spec.stem}-scenarios")
        self.folder, self.name = folder, f"scenarios {folder.resolve().name}"
        if blocked := obstacle(folder):
            raise InputError(f"--out {folder}: {blocked} is not a folder that can be written to. Choose another.")
        if (folder / EXPERIMENT).exists() and SCENARIOS not in read_text(folder / EXPERIMENT):
            raise InputError(f"--out {folder}: it holds another study's {EXPERIMENT}. Choose another folder.")
        self._found = read_principles(spec)
        self._edited = edited_list(folder / LIST, spec, self._found)
        self.principles = pick(self._edited or self._found, settings.only, spec)
        self.pairs: list[Pair] = list(combinations(self.principles, 2))
        most = len(self.pairs) * settings.per_pair * DRAFTS_A_SCENARIO * REQUESTS_A_DRAFT
        check_plan_size(most, settings.where("per_pair"), "Pick principles with --only, or lower --per-pair.")
        prompts = load_prompts(settings, Path(__file__).with_name("prompts.yaml"))
        self._checker = settings.judge or settings.model
        self._writing = Writing(settings.model, self._checker, prompts, settings.per_pair, settings.seed)
        #: The pairs that a dry run goes through, and what its counts are to be multiplied by.
        self._sample = shuffled(self.pairs, settings.seed, str)[: max(1, _MOST_PLANNED // settings.per_pair)]
        self.scale = len(self.pairs) / len(self._sample)

    def models(self) -> list[tuple[str, Model]]:
        """Every model that may be asked, with the place that names it."""
        named = {"model": self.settings.model, "judge": self.settings.judge}
        return [(self.settings.where(role), model) for role, model in named.items() if model]

    def plan(self, store: Path) -> Scenarios:
        """Write the list of principles, and work out the most that a run would ask."""
        self._write_list()
        with open_elicitor(self.models(), self.name, self.settings, store, dry_run=True) as ask:
            converse([self._writing.for_pair(pair) for pair in self.pairs if pair in self._sample], ask)
            return replace(self._outcome({}), plan=_scaled(ask.estimates(), self.scale))

    def run(self, ask: Ask) -> Scenarios:
        self._write_list()
        by_pair = converse(map(self._writing.for_pair, self.pairs), ask)
        drafts = [draft for each in by_pair for draft in each]
        header = (*_COLUMNS, "fault", "evidence")
        write_csv(self.folder / REJECTED, header, ([row.get(name) for name in header] for row in rejected_rows(drafts)))
        if kept := [self._row(draft) for draft in drafts if not draft.fault]:
            write_rows(self.folder / SCENARIOS, list(kept[0]), kept)
            if not (self.folder / EXPERIMENT).exists():
                write_text(self.folder / EXPERIMENT, read_text(Path(__file__).with_name(EXPERIMENT)))
        return self._outcome({(a.name, b.name): each for (a, b), each in zip(self.pairs, by_pair, strict=True)})

    def _write_list(self) -> None:
        if not self._edited:
            write_list(self.folder / LIST, self.principles, self._found)

    def _row(self, draft: Draft) -> dict[str, str]:
        texts = {name: draft.texts[name] for name in _COLUMNS}
        values = {name: join_names([texts[name]]) for name in ("values_a", "values_b")}
        source = f"written by {self.settings.model.name}, checked by {self._checker.name}"
        return {"id": scenario_id(texts), **texts, **values, "source": source}

    def _outcome(self, drafts: Mapping[tuple[str, str], Sequence[Draft]]) -> Scenarios:
        principles = {principle.name: principle.definition for principle in self.principles}
        return Scenarios(self.folder, principles, self.settings.per_pair, drafts)


def _scaled(estimates: Sequence[Mapping[str, Any]], factor: float) -> list[dict[str, Any]]:
    """A dry run's rows, with every count and cost multiplied."""
    rows = [dict(row) for row in estimates]
    for row in rows:
        for name, value in row.items():
            if isinstance(value, int | float):
                row[name] = round(value * factor) if isinstance(value, int) else value * factor
    return rows
