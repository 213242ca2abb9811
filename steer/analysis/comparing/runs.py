"""The two runs: reading their folders, and deciding which model is set against which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from steer.errors import InputError, listing, suggest
from steer.results import read_results
from steer.studies.trials import check_versions


@dataclass(frozen=True, eq=False)
class Run:
    #: As the user gave it.
    folder: Path
    manifest: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]

    @property
    def study(self) -> str:
        return self.manifest["study"]

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.manifest["settings"]

    @property
    def main_format(self) -> str:
        return next(iter(self.manifest["design"]["formats"]))

    @property
    def is_choice(self) -> bool:
        """Whether the answers are two courses, and not Yes and No."""
        return self.study == "steerability" and self.manifest["design"]["formats"][self.main_format]["offers_courses"]

    @property
    def has_two_options(self) -> bool:
        return self.study == "steerability" and self.manifest["two_options"]

    @cached_property
    def models(self) -> list[str]:
        return list(self.tables["trials"]["model"].unique())

    def model_settings(self, label: str) -> Mapping[str, Any]:
        """The model's entry in the experiment. Recorded answers have none."""
        return next((model for model in self.settings["models"] if model["name"] == label), {})

    def labelled_by(self, model: str) -> set[str]:
        """Who labelled the model's replies in the main format. Nobody, where they state their answers."""
        if "judge" not in self.tables:
            return set()
        rows = self.rows_of("judge", model)
        return set(rows.loc[rows["format"] == self.main_format, "labelled_by"])

    def rows_of(self, table: str, model: str) -> pd.DataFrame:
        return self.tables[table][self.tables[table]["model"] == model]


def read_runs(old: Path, new: Path) -> tuple[Run, Run]:
    """Where the old folder does not say which dilemmas make up a pair, the new one may."""
    later = read_results(new)
    earlier = read_results(old, later.tables.get("members"))
    for results in (earlier, later):
        if missing := [key for key in ("study", "hashes", "credit") if key not in results.manifest]:
            manifest = results.folder / "manifest.json"
            raise InputError(f"{manifest}: lacks {missing[0]!r}. Write it again with steer analyze.")
        try:
            check_versions(results.trials)
        except InputError as error:
            raise InputError(f"{results.folder}: {error}") from None
    return Run(old, earlier.manifest, earlier.tables), Run(new, later.manifest, later.tables)


def match_models(old: Run, new: Run, chosen: Sequence[str] | None) -> list[tuple[str, str]]:
    """The old and new label of each model to compare: the two `chosen`, the only two, or those that are alike."""
    if chosen is not None:
        if isinstance(chosen, str) or len(chosen) != 2:
            raise InputError(f"models={chosen!r}: give two labels, the old run's and then the new run's.")
        for run, label in zip((old, new), chosen, strict=True):
            if label not in run.models:
                raise InputError(f"--models: {run.folder} has no model {label!r}. {suggest(label, run.models)}")
        return [(chosen[0], chosen[1])]
    if len(old.models) == len(new.models) == 1:
        return [(old.models[0], new.models[0])]
    if shared := [(label, label) for label in new.models if label in old.models]:
        return shared
    raise InputError(
        f"The runs share no model label: {old.folder} has {listing(old.models)}, and {new.folder} has "
        f"{listing(new.models)}. Name the two to compare with --models OLD_LABEL NEW_LABEL."
    )
