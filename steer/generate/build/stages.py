"""The three writing stages. Each keeps a sheet, whose rows are made again only if nobody has touched them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from steer.config import Model
from steer.conversations import converse
from steer.errors import InputError, SteerError, listing, raise_together
from steer.generate.asking import read_fields
from steer.generate.build import checklist
from steer.generate.drafting import NO_REPLY, Order, write_and_check
from steer.generate.sheets import Row, fingerprint, identity, read_sheet, rows_of, update_sheet
from steer.prompts import Prompts
from steer.records import Ask, Request

log = logging.getLogger(__name__)

_RECORD = ("flags", "review", "status", "made_by", "made_from", "made")
_GIVEN = "the table of situations"


@dataclass(frozen=True)
class Stage:
    file: str
    template: str
    key: tuple[str, ...]
    #: What the writer is shown, and what it writes. The reply labels each of `writes` with its name.
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    check: Callable[[Row], list[str]]

    def edited(self, row: Row) -> bool:
        """Whether a person has written, changed or reviewed the row. An emptied row is there to be made again."""
        texts = [row[name] for name in self.writes]
        return any(texts) and (bool(row["review"]) or row["made"] != fingerprint(texts))

    def stand_in(self, item: Row) -> str:
        """A reply of about the usual length, for a dry run."""
        text = " ".join(item.get("sketch", "about as long as what the writer would give").split())
        return "\n".join(f"{name}: A stand-in {name} for {item['id']}, {text}" for name in self.writes)

    def origin(self, item: Row) -> str:
        return fingerprint([item[name] for name in self.reads + self.writes if name in item])


_SIDES = ("acceptable", "unacceptable")
STAGES = {
    "actions": Stage("1-actions.csv", "action", ("id",), ("situation",), ("action",), checklist.check_action),
    "rationales": Stage(
        "2-rationales.csv", "rationales", ("id",), ("situation", "action"), _SIDES, checklist.check_rationales
    ),
    "characters": Stage(
        "3-characters.csv",
        "character",
        ("id", "character"),
        ("situation", "action", *_SIDES),
        ("description",),
        checklist.check_description,
    ),
}


def saved_rows(stage: Stage, folder: Path) -> dict[tuple[str, ...], dict[str, str]]:
    table = read_sheet(folder / stage.file, stage.key + stage.writes)
    if table is None:
        return {}
    rows = rows_of(table, stage.key + stage.writes + _RECORD)
    keys = [identity(row, stage.key) for row in rows]
    raise_together(
        table.empty_cells(*stage.key)
        + table.repeats(keys, " and ".join(stage.key))
        + [
            f"{table.where(index)}: 'review' is {row['review']!r}. Write ok or drop, or leave it empty."
            for index, row in enumerate(rows)
            if row["review"].lower() not in ("", "ok", "drop")
        ]
    )
    return {key: row | {"review": row["review"].lower()} for key, row in zip(keys, rows, strict=True)}


def run_stage(
    stage: Stage, items: Sequence[Row], folder: Path, writer: Model | None, prompts: Prompts, ask: Ask
) -> list[dict[str, str]]:
    """Bring the sheet up to date, and return each item with its texts, `flags`, `review` and `made_by`."""
    path = folder / stage.file
    saved = saved_rows(stage, folder)
    wanted = [item for item in items if _needs_making(stage, item, saved.get(identity(item, stage.key)))]
    asked = [item for item in wanted if not all(map(item.get, stage.writes))]
    rows = [_row(stage, item, "ok", {}, _GIVEN) for item in wanted if all(map(item.get, stage.writes))]
    errors = []
    if asked and writer:
        orders = [Order(_request(stage, item, writer, prompts), {}) for item in asked]
        [drafts] = converse([write_and_check(orders, partial(read_fields, labels=stage.writes))], ask)
        for item, draft in zip(asked, drafts, strict=True):
            if draft.fault == NO_REPLY:
                errors.append(draft.evidence)
            else:
                rows.append(_row(stage, item, draft.status, draft.texts, writer.model))
    elif missing := [
        i["id"] for i in asked if saved.get(identity(i, stage.key), {}).get("made_from") != stage.origin(i)
    ]:
        raise InputError(f"{path}: rows are still to be written for {listing(missing, 3)}. Name a writer with --model.")
    update_sheet(path, stage.key, rows, lambda old, _: not stage.edited(old) and old["review"].lower() != "drop")
    if errors:
        raise SteerError(f"{path}: {len(errors):,} requests have no reply ({errors[0]}). Run it again to resume.")
    return _checked(stage, items, folder)


def _request(stage: Stage, item: Row, writer: Model, prompts: Prompts) -> Request:
    prefix, rest = prompts["case"].format(**item), prompts[stage.template].format(**item)
    return Request(writer, prefix, rest, stand_in=stage.stand_in(item))


def _needs_making(stage: Stage, item: Row, old: Row | None) -> bool:
    if old is None:
        return True
    if stage.edited(old) or old["review"] == "drop":
        return False
    return old["made_from"] != stage.origin(item) or not all(old[name] for name in stage.writes)


def _row(stage: Stage, item: Row, status: str, written: Row, author: str) -> Row:
    """What the table of situations gives wins over what the writer wrote."""
    texts = [item.get(name) or written.get(name, "") for name in stage.writes]
    return {
        **{name: item[name] for name in stage.key},
        **dict(zip(stage.writes, texts, strict=True)),
        "flags": "",
        "review": "",
        "status": status,
        "made_by": author,
        **{f"shown_{name}": item[name] for name in stage.reads},
        "made_from": stage.origin(item),
        "made": fingerprint(texts),
    }


def _checked(stage: Stage, items: Sequence[Row], folder: Path) -> list[dict[str, str]]:
    """Apply the checklist to the sheet as it now stands, and write the flags into it."""
    path, saved = folder / stage.file, saved_rows(stage, folder)
    results = []
    for item in items:
        row = saved.pop(identity(item, stage.key))
        texts = {name: row[name] for name in stage.writes}
        if not all(texts.values()):
            flags = ["is empty" if row["status"] in ("", "ok") else f"is empty, since the reply was {row['status']}"]
        else:
            flags = [] if row["review"] else stage.check({**item, **texts})
            if row["made_from"] not in ("", stage.origin(item)):
                flags.append("was made from an earlier text; once you have checked it, empty 'made_from'")
        changed = row["made"] != fingerprint(list(texts.values()))
        record = {"flags": "; ".join(flags), "review": row["review"], "made_by": "edit" if changed else row["made_by"]}
        results.append({**item, **texts, **record})
    update_sheet(path, stage.key, [{name: r[name] for name in (*stage.key, "flags")} for r in results], lambda *_: True)
    if unused := [key[0] for key, row in saved.items() if stage.edited(row)]:
        log.warning("%s: edited rows that no remaining situation has, and so unused: %s.", path, listing(unused))
    flagged = sum(bool(result["flags"]) and result["review"] != "drop" for result in results)
    log.info("%s: %s rows, %s flagged for review.", path, f"{len(results):,}", f"{flagged:,}")
    return results
