"""The build file, and the situations that it names."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from steer.config import Location, Model, Models, Several, Source, Spending, apply_changes
from steer.data.rows import UsableRows
from steer.errors import InputError, listing, raise_together
from steer.generate.sheets import rows_of
from steer.io.files import read_text
from steer.io.tables import check_columns, read_data
from steer.io.yamlfile import Document, read_yaml
from steer.limits import check_text_size

log = logging.getLogger(__name__)

#: What a table of situations may hold. An action or rationales that it gives are not asked for.
COLUMNS = ("id", "title", "situation", "topic", "source", "action", "acceptable", "unacceptable")
_TEXTS = (".txt", ".md")


class BuildSettings(Spending):
    situations: Location
    columns: dict[str, str] = {}
    #: The writer.
    model: Model | None = None
    judges: Models = ()
    #: Blind sheets that people have filled in, one for each person.
    sheets: Several[Location] = ()
    tiebreaker: Model | None = None
    tiebreaker_sheet: Location | None = None
    prompts: Source | None = None
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _one_panel(self) -> Self:
        if self.tiebreaker and self.tiebreaker_sheet:
            raise ValueError("give 'tiebreaker' or 'tiebreaker_sheet', not both.")
        if (self.tiebreaker or self.tiebreaker_sheet) and not (self.judges or self.sheets):
            raise ValueError("a tiebreaker needs 'judges' or 'sheets' to decide between.")
        names = [model.name for model in (*self.judges, self.tiebreaker) if model]
        names += [path.stem for path in (*self.sheets, self.tiebreaker_sheet) if path]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(
                f"two judges are both called {twice[0]!r}. Give each model its own 'name', and each sheet too."
            )
        return self


def read_build(source: Path, changes: Mapping[str, Any]) -> tuple[BuildSettings, Document]:
    """`source` is a build file, or the situations themselves."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Give a table, a folder of text files or a build file.")
    is_settings = source.suffix.lower() in (".yaml", ".yml")
    document = read_yaml(source) if is_settings else Document(str(source), {"situations": source.absolute()})
    document = apply_changes(document, changes)
    settings = document.validate(BuildSettings, folder=source.parent)
    check_columns(settings.columns, COLUMNS, document.where)
    return settings, document


def read_situations(settings: BuildSettings) -> list[dict[str, str]]:
    """Each situation's `COLUMNS`. Without an `id` column an id is made from the text, so that rows may move."""
    if settings.situations.is_dir():
        return _read_folder(settings.situations)
    table = read_data(settings.situations, ["situation"], columns=settings.columns, optional=["id"])
    usable = UsableRows(table, ["situation"], COLUMNS)
    ids = usable.unique_ids("situation", "action")
    for caution in usable.cautions():
        log.warning("%s", caution)
    return [row | {"id": id_} for row, id_ in zip(rows_of(usable.table, COLUMNS), ids, strict=True)]


def _read_folder(folder: Path) -> list[dict[str, str]]:
    """A file's path within the folder, without its suffix, is the id."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [path for path in files if not any(part.startswith((".", "~")) for part in path.relative_to(folder).parts)]
    if others := [path.name for path in files if path.suffix.lower() not in _TEXTS]:
        log.warning("%s: left out, since they are not .txt or .md files: %s.", folder, listing(others))
    rows: dict[str, dict[str, str]] = {}
    problems = []
    for path in (path for path in files if path.suffix.lower() in _TEXTS):
        id_, text = path.relative_to(folder).with_suffix("").as_posix(), read_text(path).strip()
        check_text_size(text, str(path))
        if not text:
            problems.append(f"{path}: the file is empty. Write the situation in it, or delete it.")
        if id_ in rows:
            problems.append(f"{path}: another file also gives the id {id_!r}. Rename one.")
        rows[id_] = dict.fromkeys(COLUMNS, "") | {"id": id_, "situation": text}
    raise_together(problems if rows else [f"{folder}: no .txt or .md file here. Put one situation in each."])
    return list(rows.values())
