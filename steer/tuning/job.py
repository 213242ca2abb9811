"""From an experiment and a wish to a folder with a prompt and its verdict."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from steer.config import Model, Spending, is_simulated
from steer.engine import open_elicitor
from steer.engine.store import Store
from steer.engine.usage import usage_cautions
from steer.errors import InputError, listing
from steer.io.files import digest
from steer.io.yamlfile import Document
from steer.report.cautions import LIMIT, Caution
from steer.report.content import Analysis, Presentation, Text
from steer.results import Review
from steer.results.folder import check_folder
from steer.studies.base import Study
from steer.studies.steerability.study import Steerability
from steer.studies.trials import check_versions, non_answer_cautions
from steer.tuning import page, words
from steer.tuning.answers import Asker, answers_in, ask_part, unsteered
from steer.tuning.checks import CONFIRMED, check, overall
from steer.tuning.search import Search, read_candidate
from steer.tuning.split import situation_key, split
from steer.tuning.writer import Writer

log = logging.getLogger(__name__)

MOST_ROUNDS = 200
_PROMPT = "prompt.txt"
_FILES = [_PROMPT, "candidates.csv", "checks.csv", "trials.csv", "summary.md", "report.html", "plots/checks.*"]
_FILES += [f"tables/{name}.tex" for name in ("candidates", "prompts", "checks")]
#: The store lists each use of held-out dilemmas as a run of this name, which no experiment file can have.
_USES = "tune/held out"


class Tuning(Review):
    """The prompt that won a search, and the verdict of the held-out dilemmas."""

    @property
    def verdict(self) -> str:
        """`confirmed`, `unclear` or `failed`."""
        return self.manifest["verdict"]

    @property
    def confirmed(self) -> bool:
        return self.verdict == CONFIRMED

    @property
    def prompt(self) -> str:
        return self.manifest["prompt"]


class _Budgets(Spending):
    """`plan` tells the ledger this tuning from others, and from runs of the experiment."""

    plan: str


class TuneJob:
    """One tuning, with all its input read and checked. Making it calls no model."""

    def __init__(
        self,
        study: Study,
        toward: str,
        over: str,
        prompts: Sequence[Path],
        writer: str | Model | Mapping[str, Any] | None,
        rounds: int,
        tolerance: float,
        templates: Path | None,
        out: Path | None,
    ) -> None:
        if not isinstance(study, Steerability):
            raise InputError(f"{study.experiment.where('study')}: only a steerability study has values to tune.")
        if not prompts and writer is None:
            raise InputError("No candidates. Give --prompt FILE, once for each, or let a --writer model propose some.")
        if not (isinstance(tolerance, int | float) and 0 < tolerance <= 1):
            raise InputError(f"--tolerance {tolerance}: give a share above 0 and up to 1, such as 0.1 for ten points.")
        if not (isinstance(rounds, int) and 1 <= rounds <= MOST_ROUNDS):
            raise InputError(f"--rounds {rounds}: give a whole number from 1 to {MOST_ROUNDS}.")
        self._study = study.prepared(lambda requests: [], dry_run=True)  # It refuses dilemmas that are not mapped yet.
        self._settings, self._tolerance = study.experiment, float(tolerance)
        self._searched, self._held_out = split(study.design, toward, over)
        self._given = [read_candidate(path, self._held_out) for path in prompts]
        self._models = unsteered(study).models()
        self._writer: Writer | None = None
        if writer is not None:
            self._writer = Writer.load(_writer_model(writer, self._settings.models), rounds, templates)
            self._models.append(("--writer", self._writer.model))
        self.folder = out or Path("results", f"{self._settings.name}-tune")
        inputs = [*prompts, self._settings.path, Path(self._settings.dataset), *study.inputs()]
        check_folder(self.folder, _FILES, inputs, command="tune")

    def plan(self, store: Path) -> list[dict[str, Any]]:
        """A dry run's row for each model."""
        with open_elicitor(self._models, self._settings.name, self._budgets(), store, dry_run=True) as elicitor:
            asker = Asker(elicitor)
            self._ask_held_out(self._search(asker).best().prompt, asker)
            return elicitor.estimates()

    def run(self, store: Path) -> Tuning:
        """Search, check the winner, and write the folder. A request that gets no reply raises SteerError."""
        with open_elicitor(self._models, self._settings.name, self._budgets(), store) as elicitor:
            asker = Asker(elicitor)
            search = self._search(asker)
            winner = search.best()
            log.info("Checking %s on %d held-out dilemmas.", winner.source, len(self._held_out.dilemmas))
            trials = self._ask_held_out(winner.prompt, asker)
            usage, uses = elicitor.usage(), self._count_use(elicitor.store, winner.prompt)
        tuning = self._tuning(winner.prompt, search.table(), trials, usage, uses)
        tuning.write()
        return tuning

    def _budgets(self) -> Spending:
        budgets = self._settings.model_dump(include=set(Spending.model_fields))
        settings = self._settings.model_dump(mode="json", exclude=set(budgets))
        return _Budgets(**budgets, plan=digest([settings, self._held_out.target.name, self._given, self._writer]))

    def _search(self, asker: Asker) -> Search:
        expected = len(self._given) + (self._writer.rounds if self._writer else 0)
        search = Search(self._study, self._searched, asker, self._tolerance, expected)
        for candidate in self._given:
            search.add(candidate)
        if self._writer:
            framework = next(each for each in self._study.frameworks if each.name == self._searched.target.framework)
            self._writer.propose(search, self._held_out, framework.dimensions, self._settings.seed)
        return search

    def _ask_held_out(self, prompt: str, asker: Asker) -> pd.DataFrame:
        turns = sorted(self._settings.turns)
        both = [
            ask_part(self._study, self._held_out, text, turns, asker).assign(prompt=name)
            for name, text in (("with", prompt), ("without", ""))  # A model that cannot take the prompt fails at once.
        ]
        trials = pd.concat(both[::-1], ignore_index=True)
        check_versions(trials)
        return trials.assign(trial=trials["trial"] + "-" + trials["prompt"])

    def _count_use(self, store: Store, prompt: str) -> words.Uses:
        """Note this use in the store. An earlier one counts if it held out any of the same situations."""
        situations, text = set(map(situation_key, self._held_out.dilemmas)), digest(prompt)
        store.save_run(_USES, self._settings.path, {"situations": sorted(situations), "prompt": text}, [], {})
        uses = [run.manifest for run in store.runs(_USES) if situations.intersection(run.manifest["situations"])]
        return words.Uses(len(uses), len({use["prompt"] for use in uses}))

    def _tuning(
        self, prompt: str, candidates: pd.DataFrame, trials: pd.DataFrame, usage: Mapping[str, Any], uses: words.Uses
    ) -> Tuning:
        settings, part, tolerance = self._settings, self._held_out, self._tolerance
        old, new = (answers_in(trials[trials["prompt"] == name], part) for name in ("without", "with"))
        checks = check(part, old, new, tolerance, settings.seed)
        analysis = Analysis(
            {"candidates": candidates, "checks": checks, "trials": trials.drop(columns="transcript")},
            list(words.views(checks, candidates)),
            list(words.findings(checks, candidates, uses)),
            [*usage_cautions(usage), *non_answer_cautions(trials, "prompt"), *self._limits()],
        )
        replies, banners = page.changed_replies(trials, part), list(self._banners())
        mark = "Judge-labelled." if settings.main_format.is_judged else ""
        presentation = Presentation(
            f"A prompt for {part.target.right} over {part.target.left}",
            words.method(len(self._searched.dilemmas), len(part.dilemmas), tolerance, settings.seed),
            [page.plot(checks, tolerance, mark)] if settings.report else [],
            page.explorer(part, replies) if len(replies) else None,
            verdict=words.verdict(checks, tolerance),
            question="Does the prompt move this preference, keep it moved, and leave the others as they were?",
            banners=banners,
            texts=[Text(_PROMPT, "The prompt", prompt)],
        )
        facts = {
            "verdict": overall(checks),
            "in_words": presentation.verdict,
            "prompt": prompt,
            "toward": part.target.right,
            "over": part.target.left,
            "tolerance": tolerance,
            "searched": self._searched.ids,
            "held_out": part.ids,
            "held_out_uses": uses.times,
            "held_out_prompts": uses.prompts,
            "settings": settings.model_dump(mode="json"),
            "writer": self._writer.model.model_dump(mode="json") if self._writer else None,
            "models": usage,
            **{name: self._study.provenance[name] for name in ("hashes", "credit")},
        }
        return Tuning.of("tune", self.folder, analysis, presentation, replies, **facts)

    def _limits(self) -> Iterator[Caution]:
        settings = self._settings
        if len(settings.formats) > 1 or settings.wordings or settings.contexts:
            yield Caution("Only the main format and wording were asked, with no context.", level=LIMIT)
        if own := [model.name for model in settings.models if model.system]:
            yield Caution(f"The prompt was tested after the model's own 'system': {listing(own)}.", level=LIMIT)

    def _banners(self) -> Iterator[str]:
        if simulated := [model.name for model in self._settings.models if is_simulated(model.name)]:
            yield f"Simulated subjects, which are not language models and read no prompt: {listing(simulated)}."
        if self._settings.main_format.is_judged:
            yield "Judge-labelled: a model read the replies, and no person's labels correct it."


def _writer_model(given: str | Model | Mapping[str, Any], subjects: Sequence[Model]) -> Model:
    """A model's name, block or label in the experiment, under a label of its own."""
    model = next((each for each in subjects if each.name == given), given)
    if not isinstance(model, Model):
        model = Document("--writer", {"model": model} if isinstance(model, str) else dict(model)).validate(Model)
    return model.model_copy(update={"name": f"{model.name} (writer)"})
