"""What a study must do."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
from threadpoolctl import threadpool_limits

from steer.config import Experiment, Model
from steer.errors import InputError, listing
from steer.records import Ask, Dilemma, Exchange
from steer.report.content import Analysis, Explorer, Plot, Presentation
from steer.report.terms import OF_ACCURACY
from steer.studies.parts import Opening, Part, Saved, Tables


@dataclass(frozen=True)
class Study(ABC):
    """A study asks and reads. Its `parts` analyse."""

    settings: ClassVar[type[Experiment]]
    parts: ClassVar[list[Part]]
    #: Where each section of the page is also written as Markdown, if anywhere.
    section_folder: ClassVar[str | None] = None
    #: The terms that its page explains.
    terms: ClassVar[Mapping[str, str]] = OF_ACCURACY
    #: The keys that a stored run keeps when it is analysed again.
    design_keys: ClassVar[tuple[str, ...]] = ()

    experiment: Experiment
    #: Shown before any call, and again with the results.
    cautions: Sequence[str]
    #: For the manifest: `hashes` of the input, `credit`, and whatever else the page needs beside the tables.
    provenance: dict[str, Any]
    #: After `import_answers`: the trials' exchanges, where their prompts are known.
    imported: Sequence[Exchange] = field(default=(), kw_only=True)

    @classmethod
    @abstractmethod
    def load(cls, experiment: Any) -> Self:
        """The study, with all its input read and checked. This calls and downloads no model."""

    def models(self) -> list[tuple[str, Model]]:
        """Every model that may be asked, with the place in the experiment that names it."""
        if not self.experiment.models:
            where = self.experiment.where("models")
            raise InputError(f"{where}: no models. List them under 'models', or give --model.")
        return [(self.experiment.where("models", n), model) for n, model in enumerate(self.experiment.models)]

    def inputs(self) -> list[Path]:
        """The files that it reads, beyond those that its settings name. Results are never written over them."""
        return []

    def as_asked(self, settings: Mapping[str, Any]) -> Self:
        """The study under the design of a stored run, whose manifest has these settings."""
        return self

    def prepared(self, ask: Ask, *, dry_run: bool) -> Self:
        """The study, once any input that it lacks, such as value labels, has been made."""
        return self

    @abstractmethod
    def collect(self, ask: Ask) -> list[Exchange]:
        """Ask, in as many rounds as it takes, and return the exchanges that `trials` needs. The store keeps them."""

    @abstractmethod
    def trials(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        """`trials.csv`: factor columns, and at least `model`, `status`, `answer` and `reply`."""

    def import_answers(self, paths: Sequence[Path]) -> tuple[Self, pd.DataFrame]:
        """The study as it applies to replies that were collected elsewhere, and their trials."""
        raise InputError(f"--answers: the {self.experiment.study} study takes no file of answers.")

    @abstractmethod
    def scores(self, trials: pd.DataFrame) -> Any:
        """What the parts make their tables from. Its models and levels follow from `trials`, not from the settings."""

    @staticmethod
    @abstractmethod
    def opening(saved: Saved) -> Opening:
        """The page's title, and the question that the run answers."""

    @staticmethod
    @abstractmethod
    def method(saved: Saved) -> str:
        """A paragraph for a paper's methods section."""

    @staticmethod
    @abstractmethod
    def explorer(saved: Saved) -> Explorer:
        """How the page lists the trials."""

    @staticmethod
    def mark(saved: Saved) -> str:
        """What every figure must say of how the replies were scored."""
        return ""

    @staticmethod
    def focus(saved: Saved) -> Saved:
        """The results as most parts are to see them."""
        return saved

    def only(self, dilemmas: Collection[str]) -> Self:
        """The study of just these dilemmas, by id."""
        raise InputError(f"{self.experiment.where('study')}: only a steerability study takes a list of dilemmas.")

    def tables(self, trials: pd.DataFrame) -> Tables:
        with threadpool_limits(1, "blas"):  # The matrices are small, and spare threads only spin.
            scores = self.scores(trials)
            return {name: table for part in self.parts for name, table in part.tables(scores).items()}

    def section_names(self) -> list[str]:
        """The sections that may get a file in `section_folder`."""
        return []

    def output_patterns(self) -> list[str]:
        """Glob patterns for the files that the results may hold."""
        tables = [name for part in self.parts for name in part.table_names]
        report = ["report.html", *(f"tables/{name}.tex" for name in tables)]
        report += [f"plots/{name}.p[nd][gf]" for part in self.parts for name in part.figure_names]
        report += [f"{self.section_folder}/{name}.md" for name in self.section_names()]
        always = ["transcripts.jsonl.gz", *(f"{name}.csv" for name in ("trials", *tables))]
        return always + report if self.experiment.report else always

    @classmethod
    def analysis(cls, saved: Saved) -> Analysis:
        return Analysis(
            saved.tables, *(cls._gather(kind, saved) for kind in ("views", "findings", "cautions", "summary"))
        )

    @classmethod
    def plots(cls, saved: Saved) -> list[Plot]:
        mark, recorded = cls.mark(saved), "Recorded answers." if saved.recorded else ""
        return [replace(plot, mark=f"{recorded} {plot.mark or mark}".strip()) for plot in cls._gather("plots", saved)]

    @classmethod
    def presentation(cls, saved: Saved) -> Presentation:
        opening, plots = cls.opening(saved), cls.plots(saved)
        if leading := [plot for plot in plots if opening.figure and plot.name.startswith(opening.figure)]:
            plots = [replace(plot, headline=plot is leading[0]) for plot in plots]
        return Presentation(
            opening.title,
            cls.method(saved),
            plots,
            cls.explorer(saved),
            cls._gather("sections", saved),
            cls.section_folder,
            question=opening.question,
            leading=opening.answer,
            terms=cls.terms,
        )

    @classmethod
    def _gather(cls, kind: str, saved: Saved) -> list[Any]:
        saved = cls.focus(saved)
        present = [part for part in cls.parts if not part.table_names or set(part.table_names) & set(saved.tables)]
        return [item for part in present if part.applies(saved) for item in getattr(part, kind)(saved)]

    def _check_known(self, exchanges: Iterable[Exchange], dilemmas: Iterable[Dilemma]) -> None:
        if gone := sorted({exchange.factors["dilemma"] for exchange in exchanges} - {d.id for d in dilemmas}):
            raise InputError(
                f"{self.experiment.where('dataset')}: it lacks dilemmas of the stored run: {listing(gone, 3)}. "
                "Name that run's data set, or use `steer run`, which reuses its replies."
            )
