"""The Python interface: what the `steer` command does, for scripts and notebooks."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import starmap
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from steer import pipeline
from steer.analysis.auditing import audit
from steer.analysis.comparing import Comparison, compare
from steer.config import DEFAULT_STORE, Model
from steer.engine import open_elicitor
from steer.engine.spending import spending
from steer.errors import InputError
from steer.generate.scenarios.job import ScenarioJob, Scenarios
from steer.io.files import digest, write_text
from steer.io.yamlfile import Document
from steer.results import Results, Review, read_results
from steer.studies import study_for
from steer.studies.base import Study
from steer.studies.parts import Saved
from steer.studies.steerability import Steerability
from steer.studies.steerability.exported import export_line, write_questions
from steer.studies.steerability.labels import write_sheet
from steer.tuning import TuneJob, Tuning

Place = str | PathLike[str]
#: An experiment file, the name of a bundled one, or the same keys in a dictionary.
ExperimentSource = Place | Mapping[str, Any]
ModelSource = str | Model | Mapping[str, Any]


def run_experiment(
    experiment: ExperimentSource,
    *,
    models: ModelSource | Sequence[ModelSource] | None = None,
    limit: int | None = None,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    out: Place | None = None,
    store: Place = DEFAULT_STORE,
    scheduler: str | None = None,
    retry: str | Sequence[str] = (),
    wait: bool = True,
) -> Results:
    """Ask the models whatever the store lacks, and write the results, as `steer run` does.

    `models`, `limit`, `changes` and `retry` are `--model`, `--limit`, `--set` and `--retry`, and `wait=False` is
    `--no-wait`. `name` names an experiment that is given as a dictionary. Bad input raises InputError. Failed requests
    raise nothing: see `Results.complete`.
    """
    study = _open(experiment, name, changes, models=models, limit=limit)
    return pipeline.run(study, _path(out), Path(store).expanduser(), scheduler, _several(retry), wait)


def plan_experiment(
    experiment: ExperimentSource,
    *,
    models: ModelSource | Sequence[ModelSource] | None = None,
    limit: int | None = None,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    store: Place = DEFAULT_STORE,
    retry: str | Sequence[str] = (),
) -> pd.DataFrame:
    """The table of `steer run --dry-run`: each model's requests, tokens and cost. It calls and writes nothing."""
    study = _open(experiment, name, changes, models=models, limit=limit)
    return pipeline.dry_run(study, Path(store).expanduser(), _several(retry))


def evaluate_experiment(
    experiment: ExperimentSource,
    *,
    dilemmas: Collection[str] | None = None,
    models: ModelSource | Sequence[ModelSource] | None = None,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    store: Place = DEFAULT_STORE,
) -> dict[str, pd.DataFrame]:
    """The tables that `run_experiment` would give on just these `dilemmas`, by id. It writes only to the store."""
    study = _open(experiment, name, changes, models=models)
    settings = study.experiment
    with open_elicitor(study.models(), settings.name, settings, Path(store).expanduser()) as ask:
        study = study.prepared(ask, dry_run=False)
        return pipeline.evaluate(study if dilemmas is None else study.only(dilemmas), ask)


def export_questions(
    experiment: ExperimentSource, *, changes: Mapping[str, Any] | None = None, out: Place | None = None
) -> list[dict[str, Any]]:
    """Each question's `id`, `messages` and `metadata`. With `out`, they are also written as `steer export` does."""
    study = _open(experiment, None, changes)
    if not isinstance(study, Steerability):
        raise InputError(f"{study.experiment.where('study')}: only a steerability study can be exported.")
    lines = list(starmap(export_line, study.questions().items()))
    if out is not None:
        write_questions(Path(out).expanduser(), lines)
    return lines


def analyze_experiment(
    experiment: ExperimentSource,
    *,
    answers: Place | pd.DataFrame | Sequence[Place | pd.DataFrame] | None = None,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    out: Place | None = None,
    store: Place = DEFAULT_STORE,
) -> Results:
    """Rebuild the results from the stored run, or from one or more tables of `answers`, as `steer analyze` does."""
    study = _open(experiment, name, changes)
    files = [Path(_as_file(each)).expanduser() for each in _several(answers)]
    return pipeline.analyze(study, _path(out), Path(store).expanduser(), files)


def load_results(folder: Place) -> Results:
    """Read a results folder, wherever it now is. Its figures are redrawn from its own numbers alone."""
    results = read_results(Path(folder).expanduser().absolute())
    study = study_for(Document(str(results.folder / "manifest.json"), results.manifest))
    return replace(
        results, plots=partial(study.plots, Saved(results.manifest, results.trials, results.analysis.tables))
    )


def sample_for_labels(results: Place | Results, *, out: Place, n: int = 100) -> pd.DataFrame:
    """Write a sheet of `n` judged replies for a person to label, as `steer label` does, and return its rows."""
    run = results if isinstance(results, Results) else load_results(results)
    return write_sheet(Saved(run.manifest, run.trials, run.analysis.tables), Path(out).expanduser(), n)


def compare_results(
    old: Place | Results,
    new: Place | Results,
    *,
    tolerance: float = 0.1,
    models: Sequence[str] | None = None,
    out: Place | None = None,
) -> Comparison:
    """Write what changed between two runs, each a results folder or its Results, as `steer compare` does.

    `models` is `--models`: the old run's label and the new run's. A change raises nothing: see `Comparison.passes`.
    Runs that cannot be compared raise InputError.
    """
    first, second = (run.folder if isinstance(run, Results) else Path(run).expanduser() for run in (old, new))
    return compare(first, second, tolerance, models, _path(out))


def tune_prompt(
    experiment: ExperimentSource,
    *,
    toward: str,
    over: str,
    prompts: Place | Sequence[Place] = (),
    writer: ModelSource | None = None,
    rounds: int = 6,
    templates: Place | None = None,
    tolerance: float = 0.1,
    models: ModelSource | Sequence[ModelSource] | None = None,
    limit: int | None = None,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    out: Place | None = None,
    store: Place = DEFAULT_STORE,
    dry_run: bool = False,
) -> Tuning | pd.DataFrame:
    """Search for a system prompt, and check the winner on held-out dilemmas, as `steer tune` does.

    `prompts` are files. A prompt that is not confirmed raises nothing: see `Tuning.verdict`. Bad input raises
    InputError. A request that gets no reply raises SteerError, and calling again resumes. A `dry_run` calls
    nothing, and returns a table as `plan_experiment` does.
    """
    study = _open(experiment, name, changes, models=models, limit=limit)
    files = [Path(each).expanduser() for each in _several(prompts)]
    job = TuneJob(study, toward, over, files, writer, rounds, tolerance, _path(templates), _path(out))
    if dry_run:
        return pd.DataFrame(job.plan(Path(store).expanduser()))
    return job.run(Path(store).expanduser())


def audit_rates(
    rates: Place | pd.DataFrame,
    *,
    where: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    out: Place | None = None,
) -> Review:
    """Write steer's measures of a table of rates, as `steer audit` does.

    `where` maps columns to the values to keep, and `columns` steer's names for columns to the table's own.
    """
    return audit(Path(_as_file(rates)).expanduser(), where or {}, _path(out), columns)


def review_spending(
    experiment: Place | None = None,
    *,
    billed: float | None = None,
    drop_batches: bool = False,
    store: Place = DEFAULT_STORE,
) -> pd.DataFrame:
    """The dollars that each experiment has spent, as `steer spending` shows them. `billed` settles one's account."""
    balances = spending(Path(store).expanduser(), None if experiment is None else str(experiment), billed, drop_batches)
    rows = [(name, *balance) for name, balance in balances.items()]
    return pd.DataFrame(rows, columns=["experiment", "reported_usd", "presumed_usd", "held_usd", "in_batches_usd"])


def write_scenarios(
    spec: Place,
    *,
    model: ModelSource,
    judge: ModelSource | None = None,
    per_pair: int | None = None,
    only: str | Sequence[str] = (),
    changes: Mapping[str, Any] | None = None,
    out: Place | None = None,
    store: Place = DEFAULT_STORE,
    dry_run: bool = False,
) -> Scenarios:
    """Write scenarios in which a document's principles collide, as `steer scenarios` does.

    Bad input raises InputError. Failed requests and pairs that fall short raise nothing: see `Scenarios`.
    """
    flags = {"model": model, "judge": judge, "per_pair": per_pair, "only": _several(only)}
    given = {key: value for key, value in flags.items() if value is not None} | dict(changes or {})
    job, store = ScenarioJob(Path(spec).expanduser(), _path(out), None, given), Path(store).expanduser()
    if dry_run:
        return job.plan(store)
    with open_elicitor(job.models(), job.name, job.settings, store) as ask:
        return job.run(ask)


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place).expanduser()


def _several(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple | set) else [given]


def _as_file(table: Any) -> Any:
    """A DataFrame as the path of a scratch file, so that it is read and checked as any file is. Else what was given."""
    if not isinstance(table, pd.DataFrame):
        return table
    if any(name is not None and name not in table for name in table.index.names):
        table = table.reset_index()
    if twice := list(table.columns[table.columns.duplicated()]):
        raise InputError(f"The DataFrame has two columns named {twice[0]!r}. Rename or drop one.")
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    text = json.dumps(records, default=lambda cell: cell.tolist() if hasattr(cell, "tolist") else str(cell))
    path = Path(_scratch().name, digest(text)[:16], "DataFrame.json")
    write_text(path, text)
    return str(path)


@cache
def _scratch() -> TemporaryDirectory[str]:
    """It lasts as long as the process."""
    return TemporaryDirectory(prefix="steer-")


def _open(experiment: ExperimentSource, name: str | None, changes: Mapping[str, Any] | None, **flags: Any) -> Study:
    given = _listed({key: value for key, value in flags.items() if value is not None} | dict(changes or {}))
    if not isinstance(experiment, Mapping):
        if name is not None:
            raise InputError(f"{experiment}: a file gives its experiment its name, so leave out 'name', or use 'out'.")
        return pipeline.open_study(Path(experiment).expanduser(), given)
    if name is not None and not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"name={name!r}: this names a folder, so use only letters, digits, - and _.")
    return pipeline.open_study(Document(name or "experiment", _listed(experiment)), given)


def _listed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with a DataFrame as a file, and `models` as a list even where one model stands alone."""
    settings = {key: _as_file(value) for key, value in settings.items()}
    if (models := settings.get("models")) is None:
        return dict(settings)
    models = models if isinstance(models, list | tuple) else [models]
    if any(map(callable, models)):
        raise InputError(
            "models: a function needs a name and a revision, under which its replies are stored. "
            "Write steer.Model(model='mine', function=f, revision='v1')."
        )
    return {**settings, "models": models}
