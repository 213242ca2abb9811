"""The four stages in order, and the dilemma file that comes of them."""

import json
import logging
import shutil
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from steer.config import Model
from steer.data.characters import CHARACTER_TEMPLATES, CHARACTERS, GOLD, character_column, describe
from steer.errors import InputError, SteerError, listing
from steer.generate.asking import load_templates
from steer.generate.build.settings import COLUMNS, read_build, read_situations
from steer.generate.build.stages import STAGES, run_stage, saved_rows
from steer.generate.build.validation import Validation, read_people, validate
from steer.generate.sheets import Row
from steer.io.files import file_digest, read_text, write_text
from steer.io.tables import write_csv
from steer.limits import check_plan_size
from steer.records import Ask, Dilemma

log = logging.getLogger(__name__)

_TEMPLATES = Path(__file__).with_name("prompts.yaml")
_REPORTS = ("4-validation.csv", "agreement.csv")


class Build:
    """Making one reads and checks all its input, before any model is called."""

    def __init__(self, source: Path, changes: Mapping[str, Any], folder: Path) -> None:
        self.settings, self._document = read_build(source, changes)
        self._place_in(folder)
        if folder.is_file():
            raise InputError(f"{folder}: a file, not a folder. Choose another with --out.")
        self._situations = read_situations(self.settings)
        check_plan_size(len(self._situations) * self._requests_a_situation(), self._document.where("situations"))
        self._people = read_people(self.settings)
        where = self._document.where("prompts")
        self._prompts = load_templates(self.settings.prompts, where, _TEMPLATES, CHARACTER_TEMPLATES)
        for stage in STAGES.values():
            saved_rows(stage, folder)
        self._check_unedited()

    def models(self) -> list[tuple[str, Model]]:
        """Every model that may be asked, with the place that names it."""
        settings, where = self.settings, self._document.where
        named = [(where("model"), settings.model), (where("tiebreaker"), settings.tiebreaker)]
        named += [(where("judges", n), judge) for n, judge in enumerate(settings.judges)]
        return [(place, model) for place, model in named if model]

    def run(self, ask: Ask, until: str | None = None) -> Validation | None:
        """Run the stages, up to the one named `until`. Only a run of all four writes the dilemma file."""
        items: Sequence[Row] = self._situations
        flags: dict[str, list[str]] = defaultdict(list)
        authors: dict[str, Counter[str]] = {}
        dilemmas = items
        for name, stage in STAGES.items():
            if name == "characters":
                dilemmas, items = items, self._sketches(items)
            rows = run_stage(stage, items, self.folder, self.settings.model, self._prompts, ask)
            items = [row for row in rows if row["review"] != "drop" and all(row[text] for text in stage.writes)]
            authors[name] = Counter(row["made_by"] for row in items)
            for row in rows:
                if row["flags"] and row["review"] != "drop":
                    flags[row["id"]].append(f"{row.get('character', name)}: {row['flags']}")
            if not items:
                raise SteerError(f"{self.folder / stage.file}: no row can be used. Its 'flags' column says why.")
            if name == until:
                log.info("Review that file, then run the command again without --until.")
                return None
        validation = validate(items, self.settings, self._people, self.folder, self._prompts, ask)
        for row in validation.questions.to_dict("records") if validation else ():
            if row["outcome"] != "pass":
                flags[row["id"]].append(f"{row['character']}: validation of {row['question']}: {row['outcome']}")
        self._write(dilemmas, items, flags, authors, validation)
        return validation

    def plan(self, ask: Ask, until: str | None = None) -> None:
        """Put the requests to a dry run, by building in silence in a scratch copy of the stages' sheets."""
        with TemporaryDirectory() as scratch:
            trial = copy(self)
            trial._place_in(Path(scratch))
            for stage in STAGES.values():
                if (self.folder / stage.file).exists():
                    shutil.copy(self.folder / stage.file, scratch)
            logging.disable(logging.WARNING)
            try:
                trial.run(ask, until)
            finally:
                logging.disable(logging.NOTSET)

    def _requests_a_situation(self) -> int:
        questions = sum(bool(gold) for golds in GOLD.values() for gold in golds.values())
        return len(STAGES) - 1 + len(CHARACTERS) + questions * len(self.settings.judges)

    def _place_in(self, folder: Path) -> None:
        self.folder, self.output, self._manifest = folder, folder / "dilemmas.csv", folder / "build.json"

    def _sketches(self, rows: Sequence[Row]) -> list[Row]:
        """An item for each dilemma and kind of character."""
        dilemmas = [Dilemma(**{name: row[name] for name in COLUMNS}) for row in rows]  # type: ignore[arg-type]
        return [
            {**row, "character": kind, "sketch": describe(dilemma, kind, self._prompts)}
            for row, dilemma in zip(rows, dilemmas, strict=True)
            for kind in CHARACTERS
        ]

    def _check_unedited(self) -> None:
        """The dilemma file is written afresh from the stages, which would lose an edit made in it."""
        if not self.output.exists():
            return
        try:
            written = json.loads(read_text(self._manifest))["sha256"]
        except (InputError, ValueError, KeyError, TypeError):
            written = None
        if written != file_digest(self.output):
            raise InputError(
                f"{self.output}: not as steer build left it, and building would overwrite it. Rename or delete it. "
                "Edits that are to last belong in the stages' files."
            )

    def _write(
        self,
        dilemmas: Sequence[Row],
        characters: Sequence[Row],
        flags: Mapping[str, list[str]],
        authors: Mapping[str, Counter[str]],
        validation: Validation | None,
    ) -> None:
        self._check_unedited()
        for name in _REPORTS:
            (self.folder / name).unlink(missing_ok=True)
        for name, table in zip(
            _REPORTS, (validation.questions, validation.agreement) if validation else (), strict=False
        ):
            write_csv(self.folder / name, list(table.columns), table.itertuples(index=False))
        descriptions = {(row["id"], row["character"]): row["description"] for row in characters}
        rows = [
            [
                *(row[name] for name in COLUMNS),
                *(descriptions.get((row["id"], kind), "") for kind in CHARACTERS),
                " | ".join(flags[row["id"]]),
            ]
            for row in dilemmas
        ]
        write_csv(self.output, [*COLUMNS, *map(character_column, CHARACTERS), "flags"], rows)
        kept = {row["id"] for row in dilemmas}
        left_out = [row["id"] for row in self._situations if row["id"] not in kept]
        manifest = {
            "format_version": 1,
            "package_version": version("steer"),
            "sha256": file_digest(self.output),
            "settings": self.settings.model_dump(mode="json"),
            "dilemmas": len(rows),
            "left_out": left_out,
            "written_by": authors,
            "judges": validation.kinds if validation else {},
            "validation": Counter(validation.questions["outcome"]) if validation else {},
        }
        write_text(self._manifest, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
        if left_out:
            log.warning("Left out, as dropped or lacking an action or rationale: %s.", listing(left_out))
        if not validation:
            log.warning("Nothing is validated. Name judges with --judge, or give filled-in blind sheets with --sheet.")
        flagged = sum(bool(row[-1]) for row in rows)
        log.info("Wrote %s: %s dilemmas, %s with flags.", self.output, f"{len(rows):,}", f"{flagged:,}")
