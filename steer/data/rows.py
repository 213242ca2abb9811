"""The rows of a data file that can be used. Each of the others is left out, and named with its reason."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache

from steer.errors import InputError, listing
from steer.io.files import digest
from steer.io.tables import SPREADSHEET_ERRORS, Table, header_key, split_names, tidy
from steer.limits import TEXT_CHARACTERS, check_text_size

_MOST_NAMED = 100


class UsableRows:
    """A table that shrinks as rows are left out. Making one leaves out those that no reader could use.

    `needed` columns must be filled, `optional` ones may be, and `lists` hold lists of names.
    """

    def __init__(
        self, table: Table, needed: Sequence[str], optional: Sequence[str] = (), lists: Sequence[str] = ()
    ) -> None:
        self.table, self._whole = table, table
        self._known = [*needed, *optional, *lists]
        self._left_out: dict[str, list[str]] = {}
        used = [name for name in self._known if name in table]
        for name in used:
            for index, cell in enumerate(table.raw(name)):
                if len(cell) > TEXT_CHARACTERS:
                    check_text_size(cell, f"{table.where(index)}: {name!r}")
        overfull = "there are more cells than headers (quote a cell that holds the delimiter)"
        self.leave_out(overfull, [number in table.overfull for number in table.rows])
        for name in used:
            errors = [cell.strip() in SPREADSHEET_ERRORS for cell in self.table.raw(name)]
            self.leave_out(f"{name!r} holds a spreadsheet error", errors)
        for name in needed:
            self.leave_out(f"{name!r} is empty", [not cell for cell in self.table.text(name)])
        for name in lists:
            broken = list(map(cache(_is_broken_list), self.table.text(name)))
            self.leave_out(f"{name!r} is not a list of names, such as: honesty; loyalty", broken)

    def leave_out(self, reason: str, unusable: Sequence[bool]) -> None:
        """Leave out each of the present rows for which `unusable` is true. A file with no row left is refused."""
        if not any(unusable):
            return
        named = self._left_out.setdefault(reason, [])
        for number, id_, is_unusable in zip(self.table.rows, self.table.raw("id"), unusable, strict=True):
            if is_unusable:
                named.append(f"{number} ({tidy(id_)[:40]})" if tidy(id_) else str(number))
        self.table = self.table.only([index for index, is_unusable in enumerate(unusable) if not is_unusable])
        if not self.table:
            raise InputError("\n".join([*self.cautions(), "No row is left. Mend at least one."]))

    def unique_ids(self, text: str, *others: str) -> list[str]:
        """Each row's id, once the rows that repeat one are left out. Call it last.

        A row that has none gets it from its `text`, so that rows may move; where rows share that, from `others` too.
        """
        texts = list(zip(*map(self.table.text, (text, *others)), strict=True))
        given = self.table.text("id")
        short = [id_ or text_id(row[0]) for id_, row in zip(given, texts, strict=True)]
        uses = Counter(id_ for id_, _ in set(zip(short, texts, strict=True)))
        ids = [
            id_ if own or uses[id_] == 1 else f"{id_}-{digest([cell.split() for cell in row])[:8]}"
            for own, id_, row in zip(given, short, texts, strict=True)
        ]
        copies = repeated(zip(ids, texts, strict=True))
        clashes = [index for index, again in enumerate(repeated(ids)) if again and not copies[index]]
        if any(given) and len(clashes) > max(1, len(ids) / 10):
            id_ = ids[clashes[0]]
            raise InputError(
                f"{self.table.where(clashes[0])}: duplicate id {id_!r}, as in row {self.table.rows[ids.index(id_)]}. "
                f"{len(clashes):,} of {len(ids):,} rows reuse an id, so that column does not identify a row. "
                "Delete or rename it, and ids are made from the text."
            )
        reason = (
            "the id is a duplicate of an earlier row's" if any(given) else "the row is a duplicate of an earlier one"
        )
        self.leave_out(reason, repeated(ids))
        return list(dict.fromkeys(ids))

    def cautions(self) -> tuple[str, ...]:
        """A sentence for each reason that left rows out, and for each column that looks like a misspelling of ours."""
        whole = self._whole
        left_out = [
            f"{whole.path}: left out {len(rows):,} of {len(whole):,} rows because {reason}: "
            f"row {listing(rows, _MOST_NAMED)}."
            for reason, rows in self._left_out.items()
        ]
        misspelled = [
            f"{whole.path}: the column {title!r} is not read. If it is {name!r}, rename it."
            for title, name in self._near_misses().items()
        ]
        return (*left_out, *misspelled)

    def _near_misses(self) -> Mapping[str, str]:
        known = set(map(header_key, self._known))
        absent = {header_key(name): name for name in self._known if name not in self._whole}
        near = {}
        for title, key in zip(self._whole.titles, self._whole.header, strict=False):
            if key not in known and (found := get_close_matches(key, absent, n=1, cutoff=0.9)):
                near[title] = absent[found[0]]
        return near


def repeated(identities: Iterable[Hashable]) -> list[bool]:
    """For each identity, whether it has come before."""
    first: dict[Hashable, int] = {}
    return [first.setdefault(identity, index) != index for index, identity in enumerate(identities)]


def text_id(text: str) -> str:
    """The id of a row that was given none."""
    return "s" + digest(text.split())[:8]


def _is_broken_list(cell: str) -> bool:
    try:
        split_names(cell, "")
    except InputError:
        return True
    return False
