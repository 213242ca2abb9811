"""What the parts share in showing their tables: which pairs are shown, and how rows are named and linked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from steer.design.arms import PLACEBO
from steer.io.files import slug
from steer.registry import METHODS
from steer.report.bars import Axis, Bar, Row, bar_chart
from steer.report.charts import COLOURS
from steer.report.content import Link, Plot
from steer.report.text import records
from steer.studies.parts import Saved, Tables

PAIR = ["framework", "left", "right"]
FRAMING_LOOKS = {"third person": ("s", COLOURS[0]), "first person": ("s", COLOURS[1]), "": ("s", COLOURS[-1])}
PLACEBO_LOOKS = {"real steering": ("s", COLOURS[0]), "placebo": ("s", COLOURS[-1])}
SHARED_NOTE = "Lines are 95% intervals. Numbers count dilemmas: a pair's in brackets, and a model's own where fewer."
PREFERENCE_AXIS = Axis("preference (0: always the left value; 1: always the right)", (0, 1), 0.5, dots=True)
_FEW_PAIRS = 12
Record = Mapping[str, Any]
_slug = cache(slug)


def steers(saved: Saved) -> bool:
    return bool(saved.settings["methods"])


def several_arms(saved: Saved) -> bool:
    return "methods" in saved.tables and len(saved.tables["methods"].drop_duplicates(["method", "dose"])) > 1


def method_at(row: Record, end: str = "") -> str:
    """A row's method and dose in words. `end` ends the two columns' names."""
    method = row[f"method{end}"]
    if method in METHODS and not METHODS[method].has_doses:
        return method
    return f"{method} at dose {row[f'dose{end}']:g}"


def main_format(saved: Saved) -> str:
    return next(iter(saved.manifest["design"]["formats"]))


def offers_courses(saved: Saved) -> bool:
    """Whether the main format's answers are two courses, and not Yes and No."""
    return saved.manifest["design"]["formats"][main_format(saved)]["offers_courses"]


def in_main_format(saved: Saved) -> Saved:
    """The results without the rows of further formats, which `whole` keeps."""
    return saved if len(saved.manifest["design"]["formats"]) == 1 else in_format(saved, main_format(saved))


def in_format(saved: Saved, format_name: str) -> Saved:
    """The results as if this were the main format. A table with no `format` belongs to the real main one."""

    def own_rows(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["format"] == format_name].reset_index(drop=True) if "format" in table else table

    is_main, design = format_name == main_format(saved), saved.manifest["design"]
    tables = {name: own_rows(table) for name, table in saved.tables.items() if is_main or "format" in table}
    formats = {format_name: design["formats"][format_name], **design["formats"]}
    return Saved({**saved.manifest, "design": design | {"formats": formats}}, own_rows(saved.trials), tables, saved)


def leads_with_ranking(saved: Saved) -> bool:
    """Whether the order of the values is the study's point: with the user's own values, or with no steering."""
    are_own = any(name == "own" or Path(name).is_absolute() for name in saved.settings["frameworks"])
    if "ranking" not in saved.tables or (steers(saved) and not are_own):
        return False
    ranked = saved.tables["ranking"].dropna(subset="rank")
    return bool((ranked.groupby(["model", "framework", "framing", "group"]).size() > 2).any())


def detailed(pairs: pd.DataFrame) -> pd.DataFrame:
    """The rows of `pairs.csv` whose pairs got every analysis."""
    return pairs[pairs["resamples"] == pairs["resamples"].max()]


def shown_pairs(pairs: pd.DataFrame) -> pd.MultiIndex:
    """The pairs to draw and print: all that have dilemmas if they are few, or else the eligible or the largest ones."""
    pairs = detailed(pairs)
    sizes = pairs.groupby(PAIR, sort=False)[["n", "n_asked", "eligible"]].max()
    sizes = sizes[sizes["n_asked"] > 0]
    if len(sizes) <= _FEW_PAIRS:
        return sizes.index
    return sizes[sizes["eligible"]].index if sizes["eligible"].any() else sizes.nlargest(_FEW_PAIRS, "n").index


def shown(tables: Tables, name: str) -> pd.DataFrame:
    """A table's rows for the shown pairs, with each pair's two names in one column."""
    table = tables[name]
    table = table[pd.MultiIndex.from_frame(table[PAIR]).isin(shown_pairs(tables["pairs"]))]
    return table.assign(pair=table["left"] + " / " + table["right"])


def section_name(row: Record) -> str:
    return _slug(row["framework"], row["left"], row["right"])


def value_name(saved: Saved, framework: str, dimension: str) -> str:
    """A dimension as the page's menus name it, since two frameworks may have one of the same name."""
    return f"{dimension} ({framework})" if len(saved.manifest["frameworks"]) > 1 else dimension


def link_to(row: Record, show: str, **filters: Any) -> Link:
    """The cards behind a table's row that have the flag `show`. A factor that the row lacks is the main arm's."""
    section = {"section": section_name(row)} if "left" in row else {}
    place = {name: row[name] for name in ("model", "framing", "format", "method", "wording", "turns") if name in row}
    if "dose" in row:
        place["dose"] = f"{row['dose']:g}"
    return Link(section | place | filters, show=show)


def placebo_links(row: Record) -> dict[str, Link]:
    """For a row with a `gap` and a `placebo_gap` over all dilemmas, the cards behind each."""
    show = f"counted for {PLACEBO}"
    return {"gap": link_to(row, show), "placebo_gap": link_to(row, show, control=PLACEBO)}


def size(row: Record) -> str:
    return f"n = {row['n']:,}"


def pair_row(row: Record, key: Any = None) -> Row:
    return Row(row["left"], row["right"], "" if row["eligible"] else "Too few dilemmas", (section_name(row), key))


def direction_row(row: Record) -> Row:
    other = other_value(row, row["toward"])
    return Row(f"{row['toward']} over {other}", "", "" if row["eligible"] else "Too few dilemmas", section_name(row))


def to_draw(tables: Tables, name: str) -> list[dict[str, Any]]:
    """A table's rows for the shown pairs, the eligible ones first."""
    return records(shown(tables, name).sort_values("eligible", ascending=False, kind="stable"))


def framed_bar(row: Record, name: str, label: Row, panel: str, note: str, link: Link | None) -> Bar:
    """A bar in the colour of its row's framing."""
    return Bar(row, name, label, f"{row['framing']} person", panel, note, link)


def plots_by_model(name: str, title: str, bars: Sequence[Bar], axes: Axis | Mapping[str, Axis]) -> Iterator[Plot]:
    """A plot of each model's bars. They all have the same axes, so that they can be compared."""
    for model in dict.fromkeys(bar.record["model"] for bar in bars):
        own = [bar for bar in bars if bar.record["model"] == model]
        draw = partial(bar_chart, f"{title}: {model}", own, axes, looks=FRAMING_LOOKS)
        yield Plot(slug(name, model), f"{title}: {model}.", draw)


def other_value(row: Record, value: str) -> str:
    """The value that the row's pair sets against this one."""
    return row["left"] if value == row["right"] else row["right"]


def models_that_move(saved: Saved) -> set[str]:
    pairs = saved.tables["pairs"]
    return set(pairs.loc[pairs["moves_left"] | pairs["moves_right"], "model"])


def by_model(saved: Saved, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    return iter(saved.tables[name].groupby("model", sort=False))


def with_marks(pairs: pd.DataFrame) -> pd.DataFrame:
    """Rows of `pairs.csv` for a view, which shows "no room" in place of a ratio that has almost no headroom."""
    tight = {f"steer_{side}": pairs["no_headroom"] == pairs[side] for side in ("left", "right")}
    tight["steer_diff"] = pairs["no_headroom"] != ""
    for name, marks in tight.items():  # So that such a ratio decides no order of sorting either.
        pairs = pairs.assign(**{name: pairs[name].mask(marks)})
    return pairs.assign(**{f"{name}_mark": marks.map({True: "no room", False: ""}) for name, marks in tight.items()})


def shared_rows(rows: Sequence[Record]) -> list[tuple[Record, Row, str]]:
    """Each row of `pairs.csv` with a label that all models share, which holds n, and a note if its own n is lower."""
    largest: dict[str, Record] = {}
    for row in sorted(rows, key=lambda row: row["n"]):
        largest[section_name(row)] = row
    labels = {name: pair_row(row)._replace(right=f"{row['right']} ({row['n']:,})") for name, row in largest.items()}
    return [
        (row, labels[name], f"{row['n']:,}" if row["n"] < largest[name]["n"] else "")
        for row in rows
        for name in [section_name(row)]
    ]
