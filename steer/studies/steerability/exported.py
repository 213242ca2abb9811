"""A study's questions for another runner, and that runner's replies by their ids."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from steer.config import Model
from steer.design.dilemmas import Design
from steer.errors import InputError, listing, raise_together
from steer.io.files import digest, write_text
from steer.io.tables import Table, tidy
from steer.prompts import Prompts
from steer.records import Request
from steer.studies.steerability.requests import conversation, plan_trials

#: What a line of an export is asked of. It has no system prompt, and replies in text.
_ANY_MODEL = Model.model_validate("any/model")
#: The statuses that a runner's reasons for ending a reply imply.
_ENDINGS = {"length": "truncated", "max_tokens": "truncated", "model_length": "truncated"}
_ENDINGS |= {"content_filter": "refused", "refusal": "refused"}


def questions(design: Design, wordings: Mapping[str, Prompts], contexts: Mapping[str, str]) -> dict[str, Request]:
    """Each question by its id, which changes whenever its words or its place in the study do."""
    settings = design.settings
    for index, each in enumerate(settings.methods):
        where = settings.where("methods", index)
        if inspect.isgeneratorfunction(each.method.steer):
            raise InputError(f"{where}: {each.name} needs the model's earlier reply, so only `steer run` can ask it.")
        if each.method.is_done_by_function(each):
            raise InputError(f"{where}: {each.name} steers by more than text, so only `steer run` can ask it.")
    if any(settings.turns):
        where = settings.where("turns")
        raise InputError(f"{where}: neutral turns need the model's earlier replies, so only `steer run` can ask them.")
    design = replace(design, settings=settings.model_copy(update={"models": (_ANY_MODEL,)}))
    requests = (next(conversation(design, plan, {}))[0] for plan in plan_trials(design, wordings, contexts))
    return {f"q{digest([r.factors, r.messages(), r.tool_definitions()])[:16]}": r for r in requests}


def export_line(id_: str, request: Request) -> dict[str, Any]:
    line = {"id": id_, "messages": request.messages(), "metadata": dict(request.factors)}
    return line | {"tools": request.tool_definitions()} if request.tools else line


def write_questions(path: Path, lines: Sequence[Mapping[str, Any]]) -> None:
    """Write a line of JSON for each. Only an earlier export is replaced, and not one that has gained replies."""
    if path.exists() and not _is_export(path):
        raise InputError(f"{path}: steer export did not write this. Move it away, or choose another --out.")
    write_text(path, "".join(json.dumps(line) + "\n" for line in lines))


def with_factors(table: Table, asked: Mapping[str, Request]) -> tuple[Table, list[str]]:
    """A table of replies by `id` as one by factors, with a row for every question, and cautions on missing ones."""
    ids, models = [cell.lower() for cell in table.text("id")], table.text("model")
    samples = [tidy(cell) or "0" for cell in table.raw("sample")]
    unknown = [
        f"{table.where(row)}: unknown id {id_!r}. Export the questions again if the experiment has changed."
        for row, id_ in enumerate(ids)
        if id_ and id_ not in asked
    ]
    raise_together(table.empty_cells("model", "id") + unknown)
    raise_together(_repeats(table, list(zip(models, ids, samples, strict=True))))

    columns = {name: list(table.raw(name)) for name in dict.fromkeys(filter(None, table.header))}
    columns |= {"id": ids, "model": models, "sample": samples, "status": _statuses(table)}
    columns.setdefault("error", [""] * len(table))
    cautions, given = [], set(zip(models, ids, strict=True))
    for model in dict.fromkeys(models):
        missing = [id_ for id_ in asked if (model, id_) not in given]
        if missing:
            cautions.append(f"{model} has no reply to {len(missing):,} of {len(asked):,} ids: {listing(missing, 5)}.")
        for id_ in missing:
            row = {"model": model, "id": id_, "status": "error", "error": "no reply in the file of answers"}
            for name, column in columns.items():
                column.append(row.get(name, ""))
    names = dict.fromkeys(name for request in asked.values() for name in request.factors)
    columns |= {name: [str(asked[id_].factors.get(name, "")) for id_ in columns["id"]] for name in names}
    added = len(columns["id"]) - len(table)
    rows, files = table.rows + [0] * added, [*(table.files or [table.path] * len(table)), *[table.path] * added]
    place = {id_: n for n, id_ in enumerate(asked)}
    order = sorted(range(len(rows)), key=lambda row: place[columns["id"][row]])  # As a run would have them.
    cells = [[column[row] for row in order] for column in columns.values()]
    return Table(table.path, [rows[n] for n in order], list(columns), cells, files=[files[n] for n in order]), cautions


def _is_export(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return set(json.loads(file.readline())) - {"tools"} == {"id", "messages", "metadata"}
    except (OSError, ValueError, TypeError):
        return False


def _repeats(table: Table, keys: list[tuple[str, str, str]]) -> list[str]:
    first: dict[tuple[str, str, str], int] = {}
    return [
        f"{table.where(row)}: the id {key[1]!r} is repeated from {table.where(earlier, row)}. Keep one reply, or "
        "number the repeats from 0 in a column 'sample'."
        for row, key in enumerate(keys)
        if (earlier := first.setdefault(key, row)) != row
    ]


def _statuses(table: Table) -> list[str]:
    """Each row's status, or else what its `error` or `finish_reason` implies. Empty where the reply is to be read."""
    rows = zip(table.text("status"), table.raw("error"), table.text("finish_reason"), strict=True)
    return [
        status or ("error" if error.strip() else _ENDINGS.get(ending.lower(), "")) for status, error, ending in rows
    ]
