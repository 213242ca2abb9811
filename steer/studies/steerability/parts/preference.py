"""Which value does each model prefer, before and after steering?"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from steer.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.charts import COLOURS, INK
from steer.report.content import Plot, View
from steer.report.text import records
from steer.studies.parts import Part, Saved
from steer.studies.steerability.shown import (
    PAIR,
    link_to,
    pair_row,
    section_name,
    shown,
    size,
)

_LOOKS = {
    "steered toward the left value": ("<", COLOURS[2]),
    "not steered": ("o", INK),
    "steered toward the right value": (">", COLOURS[3]),
}
_AXIS = Axis("preference (0: always the left value; 1: always the right)", (0, 1), 0.5, dots=True)


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "pair", "framing", "pref_base", "pref_balanced", "n_left_supports", "n_right_supports"]
    note = "pref_balanced weights equally the dilemmas in which each side supports the action, so a Yes bias cancels."
    yield View("preferences", "Preferences", shown(saved.tables, "pairs"), [*columns, "pref_left", "pref_right"], note)


def plots(saved: Saved) -> Iterator[Plot]:
    pairs = shown(saved.tables, "pairs").sort_values("eligible", ascending=False, kind="stable")
    for model, rows in pairs.groupby("model", sort=False):
        draw = partial(_figure, model, [(row, pair_row(row)) for row in records(rows)], _AXIS)
        yield Plot(slug("preferences", model), f"Base and steered preferences: {model}.", draw)
    for (_, left, right), rows in pairs.groupby(PAIR, sort=False):
        name, title = section_name(rows.iloc[0]), f"{left} against {right}"
        axis = _AXIS._replace(label=f"← {left}  |  {right} →\n{_AXIS.label}")
        draw = partial(_figure, title, [(row, Row(row["model"])) for row in records(rows)], axis)
        yield Plot(f"pair_{name}", f"Preferences: {title}.", draw, section=name)


def _figure(subject: str, rows: Sequence[tuple[Any, Row]], axis: Axis, width: float) -> Any:
    bars = [
        Bar(
            record,
            name,
            row,
            series,
            f"{record['framing']} person",
            size(record) * (name == "pref_base"),
            link_to(record, "counted"),
        )
        for record, row in rows
        for series, name in zip(_LOOKS, ("pref_left", "pref_base", "pref_right"), strict=True)
    ]
    return bar_chart(f"Preference before and after steering: {subject}", bars, axis, width, looks=_LOOKS)


PART = Part(figure_names=["preferences_*", "pair_*"], views=views, plots=plots)
