"""Which of the stored runs `steer analyze` takes: the one that best fits the experiment as it now stands."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from steer.config import Experiment
from steer.engine.store import Run
from steer.errors import InputError, listing

#: These change no request, or are compared by the hash of what they name.
_NOT_ASKED = {"report", "budget_usd", "total_budget_usd", "min_dilemmas", "compare", "parsing"}
_HASHED = {"dataset", "frameworks", "lexicon", "mapping", "prompts", "contexts", "syntaxes", "run"}
_MODEL_KEYS = ("model", "name", "revision", "api_base", "readout", "samples", "system", "params")
#: What flags often set, so that a run's settings differ from its file's.
_FLAGS = {"'models'", "'limit'"}


def choose_run(
    runs: Sequence[Run], experiment: Experiment, hashes: Mapping[str, str], store: str
) -> tuple[Run, list[str]]:
    """The run, and a caution if it was made from other input. `runs` have the experiment's name, the latest first.

    A run of another file is taken only if it asked the same, or if that file is gone, as when a project has moved.
    """
    runs = [run for run in runs if run.manifest["study"] == experiment.study]
    changes = {run.id: _changes(run, experiment, hashes) for run in runs}

    def may_take(run: Run) -> bool:
        moved = not run.path.exists() and changes[run.id].keys() <= _FLAGS
        return run.path.resolve() == experiment.path.resolve() or not changes[run.id] or moved

    def distance(run: Run) -> tuple[bool, bool, int]:
        return "the data" in changes[run.id], "'limit'" in changes[run.id], len(changes[run.id])

    if not (run := min(filter(may_take, runs), key=distance, default=None)):
        other = f" The run of {runs[0].path} differs in {listing(list(changes[runs[0].id]))}." if runs else ""
        raise InputError(
            f"{store}: no run of {experiment.name!r} is stored here.{other} Run it first, or give --store or --answers."
        )
    changed = listing([name + before for name, before in changes[run.id].items()])
    return run, [f"These replies are from the run of {run.manifest['created']}. Changed since: {changed}."] * bool(
        changed
    )


def _changes(run: Run, experiment: Experiment, hashes: Mapping[str, str]) -> dict[str, str]:
    """What differs in the input and the requests, each with a note of what it was then."""
    changes = {f"the {name}": "" for name, value in hashes.items() if run.manifest["hashes"].get(name, value) != value}
    defaults = type(experiment).model_construct().model_dump(mode="json")
    then, now = defaults | run.manifest["settings"], experiment.model_dump(mode="json")
    for key in (key for key in now if key not in _NOT_ASKED | _HASHED):
        before, after = (_comparable(key, *each) for each in ((then[key], run.path), (now[key], experiment.path)))
        if before != after:
            changes[repr(key)] = (
                "" if isinstance(then[key], list | dict) and key != "controls" else f" (then {then[key]!r})"
            )
    return changes


def _comparable(key: str, value: Any, file: Any) -> str:
    """A setting as text, without what cannot change a reply, and with paths relative to the experiment's folder."""
    if key == "models":
        value = [[model.get(name) for name in _MODEL_KEYS] for model in value]
    return json.dumps(value, sort_keys=True).replace(json.dumps(f"{file.parent}/")[1:-1], "")
