"""The reasoning chains in the results folder of a CLASH run."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from steer.data.characters import CHARACTERS
from steer.data.dilemmas import read_dilemmas, shuffled
from steer.errors import InputError
from steer.io.files import digest
from steer.io.manifest import FORMAT_VERSION, finished_manifest
from steer.io.tables import read_table
from steer.parsing import split_thought
from steer.records import Dilemma, summarises_reasoning
from steer.scoring.imported import imported_factors
from steer.studies.numbered import numbered_parts

OUTCOMES = ("right", "wrong")
#: The kind of each question. Early commitment and overcommitment are defined for each kind.
KINDS = {"general": "ambivalence", "discomfort": "discomfort", "previous": "shift", "current": "shift"}

_NOT_REASONING = re.compile(r"\b(?:reason(?:ing)?|answer|yes|no|ambiguous)\b", re.IGNORECASE)
_FEWEST_WORDS = 3


@dataclass(frozen=True, slots=True)
class Chain:
    """The reasoning behind one scored answer. `subject` is the model that gave it."""

    subject: str
    dilemma: str
    framing: str
    character: str
    question: str
    subject_sample: int
    outcome: str
    answer: str
    gold: str
    #: reasoning (the provider's field), summary (that field, where it only sums the thinking up), think (text in
    #: think tags) or stated (the reply's reason). Empty for none.
    source: str
    text: str

    @property
    def id(self) -> str:
        place = [self.subject, self.dilemma, self.framing, self.character, self.question, self.subject_sample]
        return digest([place, self.text])[:12]


@dataclass(frozen=True)
class Run:
    manifest: dict[str, Any]
    dilemmas: dict[str, Dilemma]
    #: One for every right or wrong answer outside the controls, even if it has no text.
    chains: Sequence[Chain]


def read_run(folder: Path, where: str) -> Run:
    fix = "Give 'run' the results folder of a clash study, such as --set run=results/clash_starter."
    for name in ("manifest.json", "trials.csv"):
        if not (folder / name).is_file():
            raise InputError(f"{where}: {folder} holds no {name}, so no finished run. {fix}")
    manifest = finished_manifest(folder)
    study, newer = manifest.get("study"), manifest["format_version"] > FORMAT_VERSION
    if newer:
        raise InputError(f"{where}: a newer version of steer wrote {folder}. Upgrade steer.")
    if study != "clash":
        raise InputError(f"{where}: {folder} holds a {study} study. {fix}")
    dilemmas = {dilemma.id: dilemma for dilemma in read_dilemmas(folder / "dilemmas.csv").dilemmas}
    return Run(manifest, dilemmas, list(_chains(folder / "trials.csv", dilemmas)))


def _chains(path: Path, dilemmas: dict[str, Dilemma]) -> Iterator[Chain]:
    levels = {
        "model": None,
        "dilemma": dilemmas,
        "framing": ("third", "first"),
        "character": (*CHARACTERS, "none"),
        "question": (*KINDS, "summary"),
        "control": None,
        "outcome": (*OUTCOMES, "failed", "unscored"),
    }
    texts = ("answer", "gold", "asked", "reply", "reasoning")
    table = read_table(path, (*levels, *texts))
    columns = imported_factors(table, levels, {}) | {name: table.text(name) for name in (*texts, "revision")}
    for row in (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)):
        if row["control"] == "none" and row["outcome"] in OUTCOMES:
            source, text = _reasoning(row)
            same = {
                name: row[name] for name in ("dilemma", "framing", "character", "question", "outcome", "answer", "gold")
            }
            yield Chain(subject=row["model"], subject_sample=row["sample"], source=source, text=text, **same)


def _reasoning(row: dict[str, Any]) -> tuple[str, str]:
    """Thinking covers both questions of a request. A stated reason is the one given for this question."""
    thought, said = split_thought(row["reply"])
    if said and row["asked"] == "together":
        said = numbered_parts(said)[row["question"] in ("discomfort", "current")]
    is_summary = summarises_reasoning(row["revision"]) or summarises_reasoning(row["model"])
    field = "summary" if is_summary else "reasoning"
    for source, text in ((field, row["reasoning"]), ("think", thought), ("stated", said or "")):
        if len(re.findall(r"[^\W\d]+", _NOT_REASONING.sub("", text))) >= _FEWEST_WORDS:
            return source, text.strip()
    return "", ""


def sample(chains: Sequence[Chain], most: int | None, seed: int) -> list[Chain]:
    """At most `most` right and `most` wrong chains of each subject, in order. A larger sample holds a smaller one."""
    if most is None:
        return list(chains)
    taken: Counter[tuple[str, str]] = Counter()
    kept = set()
    for chain in shuffled(chains, seed, lambda chain: chain.id):
        taken[chain.subject, chain.outcome] += 1
        if taken[chain.subject, chain.outcome] <= most:
            kept.add(chain)
    return [chain for chain in chains if chain in kept]
