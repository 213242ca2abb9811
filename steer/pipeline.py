"""The one road: experiment, requests, reply store, trials, tables, report."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from steer.config import DEFAULT_STORE, apply_changes, is_simulated, read_experiment, validate_experiment
from steer.elicit import Elicitor, open_backends
from steer.errors import InputError, SteerError, listing
from steer.files import file_digest, find_bundled, obstacle
from steer.records import Exchange
from steer.results import FORMAT_VERSION, Results
from steer.store import Store
from steer.studies import study_for
from steer.studies.base import Study
from steer.yamlfile import Document

log = logging.getLogger(__name__)


def open_study(source: str | Path | Mapping[str, Any] | Document, changes: Mapping[str, Any] | None = None) -> Study:
    """Read and check an experiment and everything that it names."""
    document = apply_changes(source if isinstance(source, Document) else read_experiment(source), changes or {})
    kind = study_for(document)
    study = kind(validate_experiment(document, kind.settings))
    for caution in study.cautions:
        log.warning("%s", caution)
    return study


def run(study: Study, out: Path | None = None, store: Path = DEFAULT_STORE, scheduler: str | None = None) -> Results:
    experiment, folder = study.experiment, _folder(study, out)
    backends = open_backends(study.models(), experiment.budget_usd, scheduler=scheduler)
    with closing(Store(store)) as replies:
        ask = Elicitor(backends, replies, experiment.budget_usd)
        exchanges = _collect(study, ask)
        manifest = _manifest(study, ask.usage())
        replies.save_run(experiment.name, experiment.path, manifest, exchanges)
    if ask.interrupted:
        raise KeyboardInterrupt
    return _finish(study, study.trials(exchanges), manifest, folder)


def dry_run(study: Study, store: Path = DEFAULT_STORE) -> pd.DataFrame:
    """What `run` would send, and what that may cost. It calls and downloads no model, and writes nothing."""
    backends = open_backends(study.models(), study.experiment.budget_usd, dry_run=True)
    with closing(Store(store, write=False)) as replies:
        ask = Elicitor(backends, replies, dry_run=True)
        study.prepare(ask, dry_run=True)
        study.collect(ask)
        return pd.DataFrame(ask.estimates())


def analyze(study: Study, out: Path | None = None, store: Path = DEFAULT_STORE, answers: Path | None = None) -> Results:
    """Rebuild the results from a file of answers, or from the experiment's latest run in the store."""
    experiment, folder = study.experiment, _folder(study, out)
    if answers:
        file = answers if answers.exists() else find_bundled("experiments", str(answers), ".csv") or answers
        trials = study.import_answers(file)
        manifest = _manifest(study, {}) | {"answers": {"path": str(answers), "sha256": file_digest(file)}}
        return _finish(study, trials, manifest, folder)
    with closing(Store(store, write=False)) as replies:
        past = replies.latest_run(experiment.name, experiment.path, study.provenance["hashes"].get("data"))
    if past is None or past.manifest["study"] != experiment.study:
        raise InputError(
            f"{store}: no run of {experiment.name!r} is stored here. Run it first, or give --store or --answers."
        )
    manifest = _manifest(study, past.manifest["models"]) | {"collected": past.manifest}
    trials = study.trials(past.exchanges)
    del past
    return _finish(study, trials, manifest, folder, _drift(manifest["collected"], manifest))


def _collect(study: Study, ask: Elicitor) -> list[Exchange]:
    warned = list(study.cautions)
    try:
        study.prepare(ask, dry_run=False)
        for caution in study.cautions:
            if caution not in warned:
                log.warning("%s", caution)
        return study.collect(ask)
    except SteerError:
        if ask.interrupted:  # The study only misses the replies that Ctrl-C cut short.
            raise KeyboardInterrupt from None
        raise


def _folder(study: Study, out: Path | None) -> Path:
    """Find out now, and not after the calls, that results cannot be written."""
    folder = out or Path("results", study.experiment.name)
    if nearest := obstacle(folder):
        raise InputError(f"{nearest}: not a folder that can be written to. Choose another with --out.")
    study.check_folder(folder)
    return folder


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


def _drift(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """A caution, if the stored run was made from other input than the analysis is given."""
    changed = [f"the {name}" for name, value in now["hashes"].items() if then["hashes"].get(name, value) != value]
    changed += [
        f"{key!r} (then {before!r})" if key != "models" else "'models'"
        for key, before in then["settings"].items()
        if now["settings"].get(key, before) != before and key not in ("report", "budget_usd")
    ]
    return (
        [f"These replies are from the run of {then['created']}. Changed since: {listing(changed)}."] if changed else []
    )


def _finish(
    study: Study, trials: pd.DataFrame, manifest: dict[str, Any], folder: Path, notes: Sequence[str] = ()
) -> Results:
    simulated = [name for name in trials["model"].unique() if is_simulated(name)]
    cautions = [f"Simulated subjects, not language models: {listing(simulated)}."] if simulated else []
    if "answers" in manifest:
        cautions.append(f"Recorded answers, from {manifest['answers']['path']}. No model was asked in this run.")
    for name, usage in manifest["models"].items():
        if usage["unanswered"]:
            cause = usage["stopped"] or next(iter(usage["failures"]), "the run was interrupted")
            cautions.append(f"{name}: {usage['unanswered']:,} of {usage['requests']:,} requests have no reply: {cause}")
    analysis = study.analyze(trials)
    cautions += [*notes, *analysis.cautions]
    for caution in cautions:
        log.warning("%s", caution)
    analysis = replace(analysis, cautions=cautions + study.cautions)
    manifest |= {"simulated": simulated, "findings": list(analysis.findings), "cautions": list(analysis.cautions)}
    presentation = study.present(trials, analysis) if study.experiment.report else None
    results = Results(folder, manifest, trials, analysis, presentation)
    results.write()
    return results
