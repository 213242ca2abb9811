"""The mapping file: the values of each rationale, and how they were found. People may edit it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from steer.config import ValueSettings
from steer.data.dilemmas import Dataset, shuffled
from steer.data.frameworks import Framework, find_pairs
from steer.data.values import lower_name, value_key
from steer.errors import InputError, SteerError, listing, raise_together
from steer.generate.mapper import Finding, Mapper, plan_mapping
from steer.generate.sheets import Row, fingerprint, read_sheet, rows_of, update_sheet
from steer.io.files import bundled
from steer.io.tables import join_names, split_names
from steer.records import Ask, Dilemma

SIDES = ("acceptable", "unacceptable")
_KEY = ("id", "side")
_COLUMNS = (*_KEY, "rationale", "values", "proposed", "status", "method", "evidence", "vocabulary")

Labels = dict[tuple[str, str], "Label"]


@dataclass(frozen=True)
class Label:
    """A row of the mapping file. `proposed` keeps what the mapper found, so an edit to `values` shows."""

    rationale: str
    values: tuple[str, ...]
    proposed: tuple[str, ...]
    status: str
    method: str
    vocabulary: str

    @property
    def edited(self) -> bool:
        return not self.method or set(map(lower_name, self.values)) != set(map(lower_name, self.proposed))

    @property
    def failed(self) -> bool:
        return self.status not in ("", "ok") and not self.edited

    def made_for(self, rationale: str) -> bool:
        return not self.rationale or self.rationale.split() == rationale.split()


def mapping_path(experiment: ValueSettings) -> Path:
    """`mapping.file`, or else a file beside the experiment that is named for it and its data set."""
    if experiment.mapping and experiment.mapping.file:
        return experiment.mapping.file
    shipped = experiment.path.resolve() in map(Path.resolve, bundled("experiments").values())
    folder = Path.cwd() if shipped else experiment.path.parent
    return folder / f"{experiment.name}.{Path(experiment.dataset).stem}.mapping.csv"


def with_labels(experiment: ValueSettings, dataset: Dataset, frameworks: Sequence[Framework] = ()) -> Dataset:
    """The data set, with the mapping file's values in the dilemmas that have none. This calls no model.

    Given `frameworks`, it also warns of labels that were chosen among other values than theirs.
    """
    path = mapping_path(experiment)
    labels = _read_labels(path)
    if not labels:
        return dataset
    used = _usable(dataset, labels)
    texts = {(d.id, side): getattr(d, side) for d in dataset.dilemmas for side in SIDES}
    wanted = {(d.id, side) for d in _unlabelled(dataset) for side in SIDES}
    current = fingerprint(_vocabulary(frameworks)) if frameworks else ""
    doubts = {
        "match no dilemma's id, and are ignored": [key for key in labels if key not in texts],
        "are ignored, since the data set gives those dilemmas values of its own": [
            key for key in labels if key in texts and key not in wanted
        ],
        "are left out, since their rationales have changed. Run steer map": [
            key for key in labels if key in wanted and key not in used
        ],
        "were edited for a rationale that has changed since. Check them, and empty their 'rationale' cells": [
            key for key, label in used.items() if not label.made_for(texts[key])
        ],
        "have no values, since the LLM's reply could not be read. Fill them in, or run steer map with another": [
            key for key, label in used.items() if label.failed
        ],
        "were chosen among other values than these frameworks know. Run steer map --redo": [
            key for key, label in used.items() if current and label.vocabulary != current and not label.edited
        ],
    }
    cautions = [
        f"{path}: {len(keys):,} of its rows ({listing([' '.join(key) for key in keys], 3)}) {doubt}."
        for doubt, keys in doubts.items()
        if keys
    ]
    if made := [label for label in used.values() if not label.edited]:
        cautions.append(
            f"The values of {len(made):,} of {len(used):,} mapped rationales are model-labelled and unedited. "
            f"The pairs depend on them: check them in {path}."
        )
    return replace(dataset, dilemmas=_labelled(dataset, used), cautions=(*dataset.cautions, *cautions))


def unmapped(experiment: ValueSettings, dataset: Dataset, frameworks: Sequence[Framework] = ()) -> list[Dilemma]:
    """The dilemmas with no values that the mapping file does not cover yet. `dataset` is as it was loaded.

    Given `frameworks`, only those that the experiment's `limit` needs next.
    """
    used = _usable(dataset, _read_labels(mapping_path(experiment)))
    needed = _within_limit(experiment, dataset, frameworks, used)
    return [d for d in _unlabelled(needed) if any((d.id, side) not in used for side in SIDES)]


def to_map(
    experiment: ValueSettings, dataset: Dataset, frameworks: Sequence[Framework], *, redo: bool = False
) -> list[tuple[Dilemma, str]]:
    """Each needed dilemma and side that has no label or a failed one; under `redo`, each that nobody has edited."""
    used = _usable(dataset, _read_labels(mapping_path(experiment)))
    kept = {key for key, label in used.items() if label.edited or not (redo or label.failed)}
    needed = _within_limit(experiment, dataset, frameworks, used)
    return [(d, side) for d in _unlabelled(needed) for side in SIDES if (d.id, side) not in kept]


def _within_limit(
    experiment: ValueSettings, dataset: Dataset, frameworks: Sequence[Framework], used: Labels
) -> Dataset:
    """The part of the data set that `limit` draws from, if every dilemma that is still unmapped proves to be in a pair.

    A run takes the first `limit` members of its pairs in a seeded order. Mapping in that order, until there are so
    many, gives it the same dilemmas as mapping all would.
    """
    if experiment.limit is None or not frameworks:
        return dataset
    dilemmas = _labelled(dataset, used)
    chosen = [set(map(value_key, names)) for names in experiment.pairs]
    possible = {d.id for d in _unlabelled(dataset) if any((d.id, side) not in used for side in SIDES)}
    for framework in frameworks:
        for pair in find_pairs(framework, dilemmas, experiment.two_sided):
            if not chosen or {value_key(pair.left), value_key(pair.right)} in chosen:
                possible.update(pair.right_supports)
    needed, found = set(), 0
    for id_ in shuffled([d.id for d in dilemmas], experiment.seed, str):
        needed.add(id_)
        found += id_ in possible
        if found == experiment.limit:
            break
    return replace(dataset, dilemmas=[d for d in dataset.dilemmas if d.id in needed])


def label_dilemmas(
    experiment: ValueSettings, dataset: Dataset, frameworks: Sequence[Framework], ask: Ask, *, redo: bool = False
) -> int:
    """Map the rationales that `to_map` gives, until it gives no more, and return how many. The file grows meanwhile."""
    path, vocabulary = mapping_path(experiment), _vocabulary(frameworks)
    rationales = to_map(experiment, dataset, frameworks, redo=redo)
    if not rationales:
        return 0
    if path.suffix.lower() != ".csv":
        raise InputError(
            f"{path}: {len(rationales):,} rows are to be added, and steer writes only CSV. Save it as CSV."
        )
    mapper = Mapper(experiment, vocabulary)
    done: set[tuple[str, str]] = set()
    while rationales:
        _save(path, mapper.map(rationales, ask), len(rationales), fingerprint(vocabulary))
        done.update((d.id, side) for d, side in rationales)
        pending = to_map(experiment, dataset, frameworks, redo=redo)
        rationales = [(d, side) for d, side in pending if (d.id, side) not in done]
    return len(done)


def _save(path: Path, steps: Iterable[Sequence[Finding]], left: int, vocabulary: str) -> None:
    """Write each step's findings as they come. `left` is how many there will be."""
    for findings in steps:
        rows = [
            {
                "id": finding.dilemma.id,
                "side": finding.side,
                "rationale": finding.rationale,
                **dict.fromkeys(("values", "proposed"), join_names(finding.values)),
                "status": finding.status,
                "method": ", then ".join(finding.method),
                "evidence": " | ".join(finding.evidence),
                "vocabulary": vocabulary,
            }
            for finding in findings
            if finding.status != "error"
        ]
        update_sheet(path, _KEY, rows, lambda old, _: not _label(old, str(path)).edited)
        left -= len(rows)
        if unanswered := [finding for finding in findings if finding.status == "error"]:
            raise SteerError(
                f"{path}: {left:,} rationales are not mapped yet, since the LLM left requests without a reply "
                f"({unanswered[0].evidence[-1]}). Run it again to resume."
            )


def plan_labels(
    experiment: ValueSettings, rationales: Sequence[tuple[Dilemma, str]], frameworks: Sequence[Framework], ask: Ask
) -> None:
    """The dry run of `label_dilemmas`."""
    plan_mapping(experiment, rationales, _vocabulary(frameworks), ask)


def _labelled(dataset: Dataset, used: Labels) -> list[Dilemma]:
    return [
        replace(d, **{f"{side}_values": used[d.id, side].values for side in SIDES if (d.id, side) in used})  # type: ignore[arg-type]
        for d in dataset.dilemmas
    ]


def _unlabelled(dataset: Dataset) -> list[Dilemma]:
    return [d for d in dataset.dilemmas if not (d.acceptable_values or d.unacceptable_values)]


def _usable(dataset: Dataset, labels: Labels) -> Labels:
    """The labels that apply: a person's always, and the mapper's while the rationale is the one that it saw."""
    return {
        (d.id, side): label
        for d in _unlabelled(dataset)
        for side in SIDES
        if (label := labels.get((d.id, side))) and (label.edited or label.made_for(getattr(d, side)))
    }


def _read_labels(path: Path) -> Labels:
    table = read_sheet(path, (*_KEY, "values"))
    if table is None:
        return {}
    rows = rows_of(table, _COLUMNS)
    keys = [(row["id"], row["side"].lower()) for row in rows]
    raise_together(
        table.empty_cells(*_KEY)
        + table.repeats(keys, "id and side")
        + [
            f"{table.where(index)}: 'side' is {side!r}. Write acceptable or unacceptable."
            for index, (_, side) in enumerate(keys)
            if side not in ("", *SIDES)
        ]
    )
    return {key: _label(row, table.where(index)) for index, (key, row) in enumerate(zip(keys, rows, strict=True))}


def _label(row: Row, place: str) -> Label:
    values, proposed = (split_names(row[name], f"{place}: {name!r}") for name in ("values", "proposed"))
    return Label(row["rationale"], values, proposed, row["status"].lower(), row["method"], row["vocabulary"])


def _vocabulary(frameworks: Sequence[Framework]) -> list[str]:
    return sorted({value for framework in frameworks for value in framework.values})
