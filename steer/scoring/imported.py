"""Reading a file of answers that were collected elsewhere."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from steer.errors import raise_together, suggest
from steer.io.tables import Table, tidy
from steer.parsing import MASS_FLOOR, MOST_MISSING, STATUSES, Reading, read_probs


def probability_column(option: str) -> str:
    return "p_" + re.sub(r"\W+", "_", option.lower())


def imported_replies(table: Table) -> dict[str, list[str]]:
    return {name: table.raw(name) for name in ("reply", "reasoning", "error", "revision")}


def imported_factors(
    table: Table, levels: Mapping[str, Collection[str] | None], defaults: Mapping[str, str]
) -> dict[str, list[Any]]:
    """The columns in `levels`, and `sample`, which together identify a row.

    `levels` gives each column's valid values, or None for any. A column that is not in `defaults` may not be empty.
    """
    problems = table.empty_cells(*(name for name in levels if name not in defaults))
    columns: dict[str, list[Any]] = {}
    for name, valid in levels.items():
        cells = table.raw(name)
        known = {level.casefold(): level for level in valid or ()}
        names = {cell: tidy(cell) or defaults.get(name, "") for cell in set(cells)}
        if valid is not None:
            names = {cell: text if text in valid else known.get(text.casefold(), text) for cell, text in names.items()}
            unknown = {cell for cell, text in names.items() if text and text not in valid}
            for count, row in enumerate(row for row, cell in enumerate(cells) if cell in unknown):
                hint = suggest(cells[row], valid) if count < 5 else ""
                problems.append(f"{table.where(row)}: unknown {name} {cells[row]!r}. {hint}".strip())
        columns[name] = [names[cell] for cell in cells]
    samples = _numbers(table, "sample", problems, "a whole number from 0", lambda n: n >= 0 and n.is_integer())
    columns["sample"] = [0 if math.isnan(sample) else int(sample) for sample in samples]
    raise_together(problems or table.repeats(zip(*columns.values(), strict=True), "trial"))
    return columns


def imported_readings(table: Table, options: tuple[str, ...], read: Callable[[int], Reading]) -> list[Reading]:
    """Honour the `status` and `p_` columns where a row has them; otherwise `read` parses the reply in that row."""
    problems: list[str] = []
    names = [*map(probability_column, options), "valid_mass", "missing_mass"]
    numbers = [_numbers(table, name, problems, "a probability", lambda p: 0 <= p <= 1.001) for name in names]
    readings = []
    filled = [
        not all(map(math.isnan, numbers[n])) and option.lower() != "ambiguous" for n, option in enumerate(options)
    ]
    for row, (cell, *probs, mass, missing) in enumerate(zip(table.raw("status"), *numbers, strict=True)):
        status: Any = cell.strip().lower()
        given = [0.0 if math.isnan(p) else p for p in probs]
        if status and status not in STATUSES:
            problems.append(f"{table.where(row)}: unknown status {cell!r}. {suggest(cell, STATUSES)}")
        elif status not in ("", "ok"):
            readings.append(Reading(status, valid_mass=mass, missing_mass=missing))
        elif all(map(math.isnan, probs)):
            readings.append(read(row))
        elif sum(given) > 1.02:
            problems.append(f"{table.where(row)}: the probabilities add up to {sum(given):.3g}. Check them.")
        elif any(map(math.isnan, probs)) and (gap := _lacking(probs, filled, read(row))) is not None:
            problems.append(
                f"{table.where(row)}: {names[gap]!r} is empty or missing, and the rest of the row does not show it to "
                "be 0. Give every option's probability, or leave them all empty to have the reply read."
            )
        else:
            reading = read_probs(given, options)
            known = reading.valid_mass if math.isnan(mass) else mass
            if known < MASS_FLOOR or missing > MOST_MISSING * known:
                reading = Reading("unparsed", valid_mass=known)
            elif abs(reading.valid_mass - 1) < 1e-12:  # Dividing again would move the last digit.
                reading = replace(reading, probs=tuple(given), valid_mass=1.0 if math.isnan(mass) else mass)
            readings.append(reading if math.isnan(missing) else replace(reading, missing_mass=missing))
    raise_together(problems)
    noted = zip(readings, table.text("reading_note"), strict=True)
    return [replace(reading, note=note) if note else reading for reading, note in noted]


def _lacking(probs: Sequence[float], filled: Sequence[bool], stated: Reading) -> int | None:
    """The index of an option whose empty cell cannot mean 0: the reply states it, or it could be the likeliest.

    `filled` says which options were surely offered: those with a number in any row, apart from Ambiguous.
    """
    empty = [n for n, p in enumerate(probs) if math.isnan(p)]
    given = [p for p in probs if not math.isnan(p)]
    doubtful = [n for n, p in enumerate(stated.probs) if p and n in empty]
    if len(given) == 1 and given[0] < 0.98:  # Divided by their sum, one probability would become 1.
        doubtful += empty
    elif 1 - sum(given) > max(given):
        doubtful += [n for n in empty if filled[n]]
    return doubtful[0] if doubtful else None


def _numbers(table: Table, name: str, problems: list[str], kind: str, valid: Callable[[float], bool]) -> list[float]:
    """A column of numbers, NaN where empty. They are never thousands, so a comma is a decimal comma."""
    numbers = []
    for row, cell in enumerate(table.raw(name)):
        try:
            numbers.append(float(cell.replace(",", ".")) if cell.strip() else math.nan)
            if cell.strip() and not valid(numbers[-1]):
                raise ValueError
        except ValueError:
            problems.append(f"{table.where(row)}: {name!r} is {cell!r}, but must be {kind}, or empty.")
            numbers[row:] = [math.nan]
    return numbers
