"""The one road: experiment, requests, reply store, trials, tables, report."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from steer.config import DEFAULT_STORE, apply_changes, is_simulated, read_experiment, validate_experiment
from steer.config.shown import secrets_in
from steer.engine import Elicitor, open_elicitor, stored_exchanges
from steer.engine.store import Store
from steer.engine.usage import usage_cautions
from steer.errors import InputError, listing, suggest
from steer.io.files import file_digest, find_bundled
from steer.io.yamlfile import Document
from steer.parsing import STATUSES
from steer.past_runs import choose_run
from steer.records import Ask, Exchange
from steer.registry import load_plugins
from steer.report.cautions import SOURCE, Caution, merge_cautions
from steer.results import FORMAT_VERSION, Results
from steer.results.folder import check_folder
from steer.results.migrations import migrate_manifest
from steer.studies import study_for
from steer.studies.base import Study
from steer.studies.parts import Saved
from steer.studies.trials import KEY, check_versions, model_cautions, redact_trials

log = logging.getLogger(__name__)


def open_study(source: str | Path | Mapping[str, Any] | Document, changes: Mapping[str, Any] | None = None) -> Study:
    """Read and check an experiment and everything that it names."""
    document = apply_changes(source if isinstance(source, Document) else read_experiment(source), changes or {})
    load_plugins(document.data.get("plugins") or (), Path(document.name).parent, document.where("plugins"))
    kind = study_for(document)
    study = kind.load(validate_experiment(document, kind.settings))
    for caution in study.cautions:
        log.warning("%s", caution)
    return study


def run(
    study: Study,
    out: Path | None = None,
    store: Path = DEFAULT_STORE,
    scheduler: str | None = None,
    retry: Collection[str] = (),
    wait: bool = True,
) -> Results:
    """Ask what the store lacks, and again where a stored reply has a status in `retry`. Then write the results."""
    experiment, folder = study.experiment, _folder(study, out, store)
    _check_statuses(retry)
    with open_elicitor(study.models(), experiment.name, experiment, store, scheduler=scheduler, wait=wait) as ask:
        study, exchanges = _collect(study, ask, retry, dry_run=False)
        manifest = _manifest(study, ask.usage())
        manifest["total_spent_usd"] = ask.total_spent()
        manifest["complete"] &= not ask.interrupted
        ask.store.save_run(experiment.name, experiment.path, manifest, exchanges, experiment.model_dump())
    return _finish(study, study.trials(exchanges), manifest, folder, exchanges)


def evaluate(study: Study, ask: Ask) -> dict[str, pd.DataFrame]:
    """The study's tables, `trials` among them, with no folder. `study.only(ids)` is the study of some dilemmas."""
    trials = study.trials(study.collect(ask)).drop(columns=KEY)
    check_versions(trials)
    return {"trials": trials, **study.tables(trials)}


def dry_run(study: Study, store: Path = DEFAULT_STORE, retry: Collection[str] = ()) -> pd.DataFrame:
    """What `run` would send, and what that may cost. It calls and downloads no model, and writes nothing."""
    experiment = study.experiment
    _check_statuses(retry)
    with open_elicitor(study.models(), experiment.name, experiment, store, dry_run=True) as ask:
        _collect(study, ask, retry, dry_run=True)
        return pd.DataFrame(ask.estimates())


def analyze(
    study: Study, out: Path | None = None, store: Path = DEFAULT_STORE, answers: Sequence[Path] = ()
) -> Results:
    """Rebuild the results from files of answers, or from the stored run that best fits the experiment."""
    files = [path if path.exists() else find_bundled("experiments", str(path), ".csv") or path for path in answers]
    experiment, folder = study.experiment, _folder(study, out, store, *files)
    if answers:
        study, trials = study.import_answers(files)
        trials = redact_trials(trials, secrets_in(experiment.model_dump()))
        read = [{"path": str(path), "sha256": file_digest(file)} for path, file in zip(answers, files, strict=True)]
        manifest = _manifest(study, {}) | {"answers": read[0] | {"files": read}}
        return _finish(study, trials, manifest, folder, study.imported)
    with closing(Store(store, write=False)) as replies:
        stored = [replace(run, manifest=migrate_manifest(run.manifest)) for run in replies.runs(experiment.name)]
        past, study, notes = choose_run(stored, study, str(store))
        exchanges = stored_exchanges(replies, past)
        manifest = _manifest(study, past.manifest["models"]) | {"collected": past.manifest}
        manifest["complete"] = past.manifest["complete"]
        return _finish(study, study.trials(exchanges), manifest, folder, exchanges, notes)


def _check_statuses(statuses: Collection[str]) -> None:
    for status in set(statuses) - set(STATUSES):
        raise InputError(f"--retry: no reply has the status {status!r}. {suggest(status, STATUSES)}")


def _collect(study: Study, ask: Elicitor, retry: Collection[str], *, dry_run: bool) -> tuple[Study, list[Exchange]]:
    warned, study = study.cautions, study.prepared(ask, dry_run=dry_run)
    for caution in study.cautions:
        if caution not in warned:
            log.warning("%s", caution)
    ask.to_retry = partial(_keys_with_status, study, retry) if retry else None
    return study, study.collect(ask)


def _keys_with_status(study: Study, statuses: Collection[str], exchanges: list[Exchange]) -> set[str]:
    """A reply's status is what the study reads in it. A reply to two questions counts if either has the status."""
    trials = study.trials(exchanges)
    return set(trials.loc[trials["status"].isin(statuses), KEY])


def _folder(study: Study, out: Path | None, *files: Path) -> Path:
    """Find out now, and not after the calls, that results cannot be written. `files` are inputs of the command."""
    experiment = study.experiment
    folder = out or Path("results", experiment.name)
    named = _paths_in(experiment.model_dump())
    check_folder(folder, study.output_patterns(), [*files, experiment.path, *study.inputs(), *named])
    return folder


def _paths_in(setting: Any) -> Iterator[Path]:
    """The files that settings name. Their paths have all been made absolute."""
    if isinstance(setting, dict):
        yield from _paths_in([value for key, value in setting.items() if key not in ("system", "params", "templates")])
    elif isinstance(setting, list | tuple):
        for item in setting:
            yield from _paths_in(item)
    elif isinstance(setting, str | Path) and Path(setting).is_absolute():
        yield Path(setting)


def _manifest(study: Study, usage: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    def total(name: str) -> float | None:
        values = [each[name] for each in usage.values()]
        return None if None in values else sum(values)

    return {
        "format_version": FORMAT_VERSION,
        "package_version": version("steer"),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "experiment": study.experiment.name,
        "study": study.experiment.study,
        "settings": study.experiment.model_dump(mode="json"),
        **study.provenance,
        "complete": not total("unanswered"),
        **{name: total(name) for name in ("calls", "spent_usd", "cost_usd")},
        "models": usage,
    }


def _finish(
    study: Study,
    trials: pd.DataFrame,
    manifest: dict[str, Any],
    folder: Path,
    exchanges: Sequence[Exchange] = (),
    notes: Sequence[str] = (),
) -> Results:
    by_key = {exchange.key: exchange for exchange in exchanges}
    keys = zip(trials["trial"], trials[KEY], strict=True) if by_key else ()
    transcripts = {trial: by_key[key].transcript for trial, key in keys if key in by_key}
    trials = trials.drop(columns=KEY, errors="ignore")
    check_versions(trials)
    simulated = [name for name in trials["model"].unique() if is_simulated(name)]
    cautions: list[Caution | str] = [*usage_cautions(manifest["models"]), *model_cautions(trials), *map(Caution, notes)]
    if simulated:
        cautions.append(Caution(f"Simulated subjects, not language models: {listing(simulated)}.", level=SOURCE))
    if "answers" in manifest:
        files = listing([each["path"] for each in manifest["answers"]["files"]])
        cautions.append(Caution(f"Recorded answers, from {files}. No model was asked in this run.", level=SOURCE))
        manifest["settings"]["models"] = []
    saved = Saved(manifest, trials, study.tables(trials))
    analysis = study.analysis(saved)
    for caution in merge_cautions([*cautions, *analysis.cautions]):
        log.warning("%s", caution.case)
    merged = merge_cautions([*cautions, *analysis.cautions, *study.cautions])
    analysis = replace(analysis, cautions=merged)
    manifest |= {"simulated": simulated, "findings": list(analysis.findings), "cautions": [c.case for c in merged]}
    manifest["summary"] = [answer._asdict() for answer in analysis.summary]
    presentation = study.presentation(saved) if study.experiment.report else None
    results = Results(folder, manifest, trials, analysis, presentation, partial(study.plots, saved))
    results.write(transcripts)
    return results
