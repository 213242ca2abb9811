"""Finding and reading a set of dilemmas. The layout is told from the columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from steer.config import DataSettings, Experiment, ValueSettings
from steer.data import daily_dilemmas, hub, two_options
from steer.data.characters import CHARACTERS, character_column
from steer.data.rows import UsableRows
from steer.errors import InputError, suggest
from steer.io.files import digest, file_digest, plain_newlines
from steer.io.tables import Table, check_columns, read_data
from steer.records import Dilemma

BUNDLED = Path(__file__).parent / "bundled"
_TEXTS = ("situation", "action", "acceptable", "unacceptable")
#: The columns of a dilemma file that steer writes.
REQUIRED = ("id", *_TEXTS)
_LISTS = ("acceptable_values", "unacceptable_values")
_DESCRIPTIONS = tuple(map(character_column, CHARACTERS))
_BUNDLED_SETS = ("starter", "assistant")

T = TypeVar("T")


@dataclass(frozen=True)
class Dataset:
    path: Path
    dilemmas: Sequence[Dilemma]
    credit: str = ""
    #: What a user should know about this set, such as rows that were left out.
    cautions: tuple[str, ...] = ()


def load_dataset(experiment: DataSettings) -> Dataset:
    """The dilemmas that the experiment's `dataset` names."""
    known = (*REQUIRED, *_LISTS, *two_options.ABOUT, *_DESCRIPTIONS, *daily_dilemmas.REQUIRED)
    with_options = isinstance(experiment, ValueSettings)
    if with_options:
        known += (*two_options.REQUIRED[1:], *two_options.LISTS)
    check_columns(experiment.columns, known, experiment.where)
    if Path(experiment.dataset).is_absolute():
        return read_dilemmas(Path(experiment.dataset), experiment.columns, with_options=with_options)
    if experiment.dataset == "assistant" and not with_options:
        raise InputError(
            f"{experiment.where('dataset')}: 'assistant' has two options and no rationales, which this study needs. "
            "Use 'starter', or a file with 'action', 'acceptable' and 'unacceptable'."
        )
    if experiment.dataset in _BUNDLED_SETS:
        credit = f"{experiment.dataset}: bundled with steer; model-written and model-labelled."
        return read_dilemmas(BUNDLED / f"{experiment.dataset}.jsonl", credit=credit, with_options=with_options)
    if file := hub.DATASETS.get(experiment.dataset):
        return read_dilemmas(hub.fetch(file, experiment.where("dataset"), "dataset"), credit=file.credit)
    raise InputError(
        f"{experiment.where('dataset')}: no file or data set {experiment.dataset!r}. A path is relative to the "
        f"experiment file. {suggest(experiment.dataset, [*_BUNDLED_SETS, *hub.DATASETS])}"
    )


def find_lexicon(experiment: ValueSettings) -> Path | None:
    """The file that the experiment's `lexicon` names."""
    name, where = experiment.lexicon, experiment.where("lexicon")
    if not name:
        return None
    if Path(name).is_absolute():
        return Path(name)
    if name not in hub.LEXICONS:
        raise InputError(
            f"{where}: no file or lexicon {name!r}. A path is relative to the experiment file. "
            f"{suggest(name, hub.LEXICONS)}"
        )
    return hub.fetch(hub.LEXICONS[name], where, "lexicon")


def read_dilemmas(
    path: Path, columns: Mapping[str, str] | None = None, credit: str = "", *, with_options: bool = False
) -> Dataset:
    """`with_options` says that a two-option file will do."""
    layouts: list[Sequence[str]] = [_TEXTS, daily_dilemmas.REQUIRED]
    optional = ["id"]
    if with_options:
        layouts.append(two_options.REQUIRED)
        optional += two_options.LISTS
    table = read_data(path, *layouts, columns=columns, optional=optional)
    if all(name in table for name in _TEXTS):
        dilemmas, cautions = _one_a_row(table)
        if not credit and file_digest(path) == hub.CLASH_SHA256:
            credit = hub.DATASETS["clash"].credit
    elif all(name in table for name in daily_dilemmas.REQUIRED):
        dilemmas, cautions = daily_dilemmas.read(table)
        credit = daily_dilemmas.CREDIT
    else:
        dilemmas, cautions = two_options.read(table)
    return Dataset(path, dilemmas, credit, cautions)


def _one_a_row(table: Table) -> tuple[list[Dilemma], tuple[str, ...]]:
    usable = UsableRows(table, _TEXTS, ("id", *two_options.ABOUT, *_DESCRIPTIONS), _LISTS)
    ids, table = usable.unique_ids(*_TEXTS), usable.table
    texts = {name: table.text(name) for name in _TEXTS + two_options.ABOUT}
    lists = {name: table.lists(name) for name in _LISTS}
    given = {kind: table.raw(character_column(kind)) for kind in CHARACTERS if character_column(kind) in table}
    dilemmas = [
        Dilemma(
            id_,
            **{name: column[row] for name, column in (texts | lists).items()},  # type: ignore[arg-type]
            characters={kind: plain_newlines(column[row]) for kind, column in given.items() if column[row].strip()},
        )
        for row, id_ in enumerate(ids)
    ]
    return dilemmas, usable.cautions()


def shuffled(items: Sequence[T], seed: object, id_of: Callable[[T], str]) -> list[T]:
    """A seeded order that depends on the ids alone, so that adding or moving a row keeps the others' order."""
    return sorted(items, key=lambda item: digest([seed, id_of(item)]))


def limited(items: Sequence[T], experiment: Experiment, id_of: Callable[[T], str]) -> list[T]:
    """The experiment's seeded sample, in the given order. A larger limit keeps every item of a smaller one."""
    if experiment.limit is None:
        return list(items)
    chosen = set(map(id_of, shuffled(items, experiment.seed, id_of)[: experiment.limit]))
    return [item for item in items if id_of(item) in chosen]
