"""Which of the stored runs `steer analyze` takes: the one that best fits the experiment as it now stands."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from steer.config.shown import hidden_digests
from steer.engine.store import Run
from steer.errors import InputError, listing
from steer.studies.base import Study

#: These change no request, or are compared by the hash of what they name.
_NOT_ASKED = {"report", "budget_usd", "total_budget_usd", "min_dilemmas", "compare", "parsing", "follow_up", "labels"}
_HASHED = {"dataset", "frameworks", "lexicon", "mapping", "prompts", "contexts", "syntaxes", "run"}
_MODEL_KEYS = ("model", "name", "revision", "api_base", "readout", "samples", "system", "params")
#: What flags often set, so that a run's settings differ from its file's.
_FLAGS = {"'models'", "'limit'"}


def choose_run(runs: Sequence[Run], study: Study, store: str) -> tuple[Run, Study, list[str]]:
    """The run, the study under that run's design, and a caution if the run was made from other input.

    `runs` have the experiment's name, the latest first. A run of another file is taken only if it asked the same, or
    if that file is gone, as when a project has moved.
    """
    experiment = study.experiment
    runs = [run for run in runs if run.manifest["study"] == experiment.study]
    as_asked = cache(lambda settings: study.as_asked(json.loads(settings)))
    studies = {run.id: as_asked(json.dumps(run.manifest["settings"])) for run in runs}
    changes = {run.id: _changes(run, studies[run.id]) for run in runs}

    def may_take(run: Run) -> bool:
        moved = not run.path.exists() and changes[run.id].keys() <= _FLAGS
        asked_the_same = not (changes[run.id] or _overruled(study, studies[run.id]))
        return run.path.resolve() == experiment.path.resolve() or asked_the_same or moved

    def distance(run: Run) -> tuple[bool, bool, bool, int]:
        differs = changes[run.id]
        return "the data" in differs, "'limit'" in differs, studies[run.id] is not study, len(differs)

    if not (run := min(filter(may_take, runs), key=distance, default=None)):
        other = ""
        if runs:
            differences = [*changes[runs[0].id], *map(repr, _overruled(study, studies[runs[0].id]))]
            other = f" The run of {runs[0].path} differs in {listing(differences)}."
        raise InputError(
            f"{store}: no run of {experiment.name!r} is stored here.{other} Run it first, or give --store or --answers."
        )
    notes, opening = [], f"These replies are from the run of {run.manifest['created']}"
    if changed := [name + before for name, before in changes[run.id].items()]:
        notes.append(f"{opening}. Changed since: {listing(changed)}.")
    if overruled := _overruled(study, studies[run.id]):
        was = [f"{key}: {json.dumps(getattr(studies[run.id].experiment, key))}" for key in overruled]
        notes.append(f"{opening}, and are analysed as they were asked, with {listing(was)}.")
    return run, studies[run.id], notes


def _overruled(study: Study, as_asked: Study) -> list[str]:
    """The keys of the design that the experiment sets, and that the run had otherwise."""
    given = sorted(study.experiment.model_fields_set & set(study.design_keys))
    return [key for key in given if getattr(as_asked.experiment, key) != getattr(study.experiment, key)]


def _changes(run: Run, study: Study) -> dict[str, str]:
    """What differs in the input and the requests, each with a note of what it was then."""
    experiment, hashes = study.experiment, study.provenance["hashes"]
    changes = {f"the {name}": "" for name, value in hashes.items() if run.manifest["hashes"].get(name, value) != value}
    now, hidden = experiment.model_dump(mode="json"), hidden_digests(experiment.model_dump())
    then = run.manifest["settings"]
    for key in (key for key in now if key not in _NOT_ASKED | _HASHED | set(study.design_keys)):
        before, after = (_comparable(*each) for each in ((then[key], run.path), (now[key], experiment.path)))
        if before != after or run.hidden.get(key) != hidden.get(key):
            changes[repr(key)] = "" if isinstance(then[key], list | dict) else f" (then {then[key]!r})"
    return changes


def _comparable(value: Any, file: Any) -> str:
    """A setting as text, without what cannot change a reply, and with paths relative to the experiment's folder."""
    return json.dumps(_asked_part(value), sort_keys=True).replace(json.dumps(f"{file.parent}/")[1:-1], "")


def _asked_part(value: Any) -> Any:
    """The setting, with each model block in it reduced to the keys that decide its replies."""
    if isinstance(value, dict) and {"model", "params"} <= set(value):
        return [value.get(name) for name in _MODEL_KEYS]
    if isinstance(value, dict):
        return {key: _asked_part(each) for key, each in value.items()}
    return list(map(_asked_part, value)) if isinstance(value, list) else value
