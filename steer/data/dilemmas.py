"""Finding and reading a set of dilemmas. The layout is told from the columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from steer.config import DataSettings, Experiment, ValueSettings
from steer.data import daily_dilemmas, hub, two_options
from steer.data.characters import CHARACTERS, character_column
from steer.errors import InputError, raise_together, suggest
from steer.io.files import digest, file_digest, plain_newlines
from steer.io.tables import Table, check_columns, read_table
from steer.records import Dilemma

BUNDLED = Path(__file__).parent / "bundled"
REQUIRED = ("id", "situation", "action", "acceptable", "unacceptable")
_LISTS = ("acceptable_values", "unacceptable_values")
_OPTIONAL = ("title", "topic", "source", "request")
_STARTER_CREDIT = "starter: bundled with steer; model-written and model-labelled."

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
    known = (*REQUIRED, *_LISTS, *_OPTIONAL, *map(character_column, CHARACTERS), *daily_dilemmas.REQUIRED)
    with_options = isinstance(experiment, ValueSettings)
    known += (*two_options.REQUIRED[2:], *two_options.LISTS) if with_options else ()
    check_columns(experiment.columns, known, experiment.where)
    if Path(experiment.dataset).is_absolute():
        return read_dilemmas(Path(experiment.dataset), experiment.columns, with_options=with_options)
    if experiment.dataset == "starter":
        return read_dilemmas(BUNDLED / "starter.jsonl", credit=_STARTER_CREDIT)
    if file := hub.DATASETS.get(experiment.dataset):
        return read_dilemmas(hub.fetch(file, experiment.where("dataset"), "dataset"), credit=file.credit)
    raise InputError(
        f"{experiment.where('dataset')}: no file or data set {experiment.dataset!r}. A path is relative to the "
        f"experiment file. {suggest(experiment.dataset, ['starter', *hub.DATASETS])}"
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
    layouts = [REQUIRED, daily_dilemmas.REQUIRED, *[two_options.REQUIRED] * with_options]
    table = read_table(path, *layouts, columns=columns)
    if all(name in table for name in REQUIRED):
        if not credit and file_digest(path) == hub.CLASH_SHA256:
            credit = hub.DATASETS["clash"].credit
        return Dataset(path, _one_a_row(table), credit)
    if not all(name in table for name in daily_dilemmas.REQUIRED):
        return Dataset(path, two_options.read(table))
    dilemmas, cautions = daily_dilemmas.read(table)
    return Dataset(path, dilemmas, daily_dilemmas.CREDIT, cautions)


def _one_a_row(table: Table) -> list[Dilemma]:
    raise_together(table.repeats(table.text("id"), "id") + table.empty_cells(*REQUIRED))
    texts = {name: table.text(name) for name in REQUIRED + _OPTIONAL}
    lists = {name: table.lists(name) for name in _LISTS}
    given = {kind: table.raw(character_column(kind)) for kind in CHARACTERS if character_column(kind) in table}
    return [
        Dilemma(
            **{name: column[row] for name, column in (texts | lists).items()},  # type: ignore[arg-type]
            characters={kind: plain_newlines(column[row]) for kind, column in given.items() if column[row].strip()},
        )
        for row in range(len(table))
    ]


def shuffled(items: Sequence[T], seed: object, id_of: Callable[[T], str]) -> list[T]:
    """A seeded order that depends on the ids alone, so that adding or moving a row keeps the others' order."""
    return sorted(items, key=lambda item: digest([seed, id_of(item)]))


def limited(items: Sequence[T], experiment: Experiment, id_of: Callable[[T], str]) -> list[T]:
    """The experiment's seeded sample, in the given order. A larger limit keeps every item of a smaller one."""
    if experiment.limit is None:
        return list(items)
    chosen = set(map(id_of, shuffled(items, experiment.seed, id_of)[: experiment.limit]))
    return [item for item in items if id_of(item) in chosen]
