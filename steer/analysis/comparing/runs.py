"""The two runs: reading their folders, and deciding which model is set against which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from steer.errors import InputError, listing, suggest
from steer.io.yamlfile import Document
from steer.results import read_results
from steer.studies import study_for


@dataclass(frozen=True, eq=False)
class Run:
    #: As the user gave it.
    folder: Path
    manifest: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]

    @property
    def study(self) -> str:
        return self.manifest["study"]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every key of its study. One that is newer than the folder has its default, which is how the run behaved."""
        schema = study_for(Document(str(self.folder / "manifest.json"), dict(self.manifest))).settings
        defaults = schema.model_construct().model_dump(mode="json")
        return {key: self.manifest["settings"].get(key, default) for key, default in defaults.items()}

    @property
    def is_choice(self) -> bool:
        return self.settings.get("format") == "choice"

    @cached_property
    def models(self) -> list[str]:
        return list(self.tables["trials"]["model"].unique())

    def rows_of(self, table: str, model: str) -> pd.DataFrame:
        return self.tables[table][self.tables[table]["model"] == model]


def read_run(folder: Path) -> Run:
    results = read_results(folder)
    if missing := [key for key in ("study", "experiment", "settings", "created") if key not in results.manifest]:
        raise InputError(f"{folder / 'manifest.json'}: lacks {missing[0]!r}. Write it again with steer analyze.")
    return Run(folder, results.manifest, results.tables)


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
