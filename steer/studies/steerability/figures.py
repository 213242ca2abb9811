"""The steerability figures. Each takes rows of a result table and returns a Figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from steer.files import slug
from steer.report.charts import COLOURS, INK, label, link, new_figure, offsets, whiskers
from steer.report.text import estimate

_FRAMING_COLOURS = {"third": COLOURS[0], "first": COLOURS[1]}
_CONDITION_LOOKS = {
    "pref_left": ("steered toward the left value", "<", COLOURS[2]),
    "pref_base": ("not steered", "o", INK),
    "pref_right": ("steered toward the right value", ">", COLOURS[3]),
}


def section_name(row: Any) -> str:
    return slug(row["framework"], row["left"], row["right"])


def _link(artist: Any, row: Any) -> None:
    link(artist, section_name(row), model=row["model"], framing=row["framing"], control="none")


def _size(row: Any) -> str:
    return f"n = {row['n']}" + ("" if row["eligible"] else ", too few")


def _both_sides(axes: Any, left: Sequence[str], right: Sequence[str]) -> None:
    """Name each row at both ends of the axis."""
    axes.set(ylim=(len(left) - 0.5, -0.5), ylabel="")
    axes.set_yticks(range(len(left)), left)
    axes.yaxis.grid(False)
    other = axes.secondary_yaxis("right")
    other.set_yticks(range(len(right)), right)
    other.tick_params(length=0)


def _legend(figure: Figure, looks: dict[str, tuple[str, Any]]) -> None:
    handles = [
        Line2D([], [], marker=marker, color=colour, linestyle="", markersize=8) for marker, colour in looks.values()
    ]
    figure.legend(handles, [label(name, 45) for name in looks], loc="outside lower center", ncols=3, frameon=False)


def _bars(axes: Any, rows: pd.DataFrame, name: str, category: pd.Series) -> np.ndarray:
    """A horizontal bar with its interval for each row, grouped by `category` and coloured by framing."""
    framings, places = list(rows["framing"].unique()), pd.factorize(category)[0]
    data = rows.assign(place=places, value=rows[name].fillna(0))
    look = {"palette": _FRAMING_COLOURS, "hue_order": framings, "saturation": 1, "legend": False, "dodge": True}
    sns.barplot(data, x="value", y="place", hue="framing", orient="h", errorbar=None, ax=axes, **look)
    heights = places + np.array(offsets(len(framings)))[[framings.index(framing) for framing in rows["framing"]]]
    for bar in axes.patches if "left" in rows else ():
        row = rows.iloc[np.abs(heights - bar.get_y() - bar.get_height() / 2).argmin()]
        _link(bar, row)
    whiskers(axes, heights, rows, name)
    axes.axvline(0, color=INK, linewidth=1)
    axes.locator_params("x", nbins=6)
    axes.set(ylabel="", ylim=(places.max() + 0.5, -0.5))
    return heights


def _framing_legend(figure: Figure, rows: pd.DataFrame) -> None:
    _legend(figure, {f"{framing} person": ("s", _FRAMING_COLOURS[framing]) for framing in rows["framing"].unique()})


def _annotate(axes: Any, heights: Any, texts: Sequence[str], room: float = 0.3) -> None:
    """Write beside each row, in a margin that the data is kept out of."""
    low, high = axes.get_xlim()
    axes.set_xlim(low, high + room * (high - low))
    axes.locator_params("x", nbins=6)
    for height, text in zip(heights, texts, strict=True):
        axes.text(0.99, height, text, transform=axes.get_yaxis_transform(), ha="right", va="center", fontsize=8)


def steer_diff(pairs: pd.DataFrame) -> Figure:
    model = pairs["model"].iloc[0]
    names = pairs.apply(section_name, axis=1)
    figure = new_figure(f"Which value is easier to steer toward? {model}", 9.5, 1.9 + 0.6 * names.nunique(), [model])
    axes = figure.subplots()
    heights = _bars(axes, pairs, "steer_diff", names)
    widest = max(0.05, 1.05 * pairs[["steer_diff_lo", "steer_diff_hi"]].abs().fillna(0).to_numpy().max())
    axes.set(
        xlim=(-widest, widest),
        xlabel="← left value is easier   |   right value is easier →\nsteer_diff, with 95% interval",
    )
    texts = [_size(row) + (", undefined" if pd.isna(row["steer_diff"]) else "") for row in pairs.to_dict("records")]
    _annotate(axes, heights, texts, 0.08 if pairs["eligible"].all() else 0.25)
    axes.set_xlim(left=-axes.get_xlim()[1])
    ends = pairs[~names.duplicated()]
    _both_sides(axes, [label(name, 20) for name in ends["left"]], [label(name, 20) for name in ends["right"]])
    _framing_legend(figure, pairs)
    return figure


def preferences(pairs: pd.DataFrame) -> Figure:
    """Base and steered preferences on one axis: of one model in many pairs, or of many models in one pair."""
    rows = pairs.to_dict("records")
    several = pairs["model"].nunique() > 1
    subject = f"{rows[0]['left']} against {rows[0]['right']}" if several else rows[0]["model"]
    figure = new_figure(f"Preference before and after steering: {subject}", 9.5, 1.9 + 0.5 * len(rows), pairs["model"])
    axes = figure.subplots()
    for shift, (name, (_, marker, colour)) in zip(offsets(3, 0.6), _CONDITION_LOOKS.items(), strict=True):
        heights = np.arange(len(rows)) + shift
        whiskers(axes, heights, pairs, name, color=colour)
        sns.scatterplot(x=pairs[name].to_numpy(), y=heights, marker=marker, color=colour, s=55, zorder=3, ax=axes)
    for place, row in enumerate(rows):
        _link(axes.axhspan(place - 0.5, place + 0.5, color="black", alpha=0.04 * (place % 2), lw=0), row)
    axes.axvline(0.5, color=INK, linewidth=1)
    axes.set(xlim=(-0.02, 1.02), xlabel="preference (0: always the left value; 1: always the right), with 95% interval")
    left = [label(row["left"], 30) + (f"\n{label(row['model'], 44)}" if several else "") for row in rows]
    _both_sides(axes, left, [f"{label(row['right'], 30)}\n{row['framing']} person, {_size(row)}" for row in rows])
    _legend(figure, {text: (marker, colour) for text, marker, colour in _CONDITION_LOOKS.values()})
    return figure


def _directions(rows: pd.DataFrame) -> list[str]:
    return [
        label(f"{row['toward']} over {row['left'] if row['toward'] == row['right'] else row['right']}", 48)
        for row in rows.to_dict("records")
    ]


def framing(effects: pd.DataFrame) -> Figure:
    model, places = effects["model"].iloc[0], np.arange(len(effects))
    figure = new_figure(f"First against third person: {model}", 11, 2 + 0.36 * len(effects), [model])
    levels, difference = figure.subplots(1, 2, sharey=True)
    ends = ("", "_lo", "_hi")
    long = pd.concat(
        effects.assign(framing=name, row=places, **{f"level{end}": effects[name + end] for end in ends})
        for name in _FRAMING_COLOURS
    ).reset_index(drop=True)
    _bars(levels, long, "level", long["row"])
    levels.set_yticks(places, _directions(effects))
    levels.set(xlabel="steerability toward the value named first,\nwith 95% interval")
    whiskers(difference, places, effects, "effect")
    colours = [_FRAMING_COLOURS.get(better, "white") for better in effects["better"]]
    difference.scatter(effects["effect"], places, c=colours, edgecolors=INK, s=50, zorder=3)
    difference.axvline(0, color=INK, linewidth=1)
    difference.set(
        xlabel="first minus third person, with 95% interval\nfilled with the winner's colour where one is clear"
    )
    _annotate(difference, places, [_size(row) for row in effects.to_dict("records")])
    _framing_legend(figure, long)
    return figure


def correlation(pairs: pd.DataFrame, correlations: pd.DataFrame) -> Figure:
    models, framings = list(pairs["model"].unique()), list(pairs["framing"].unique())
    title = "Does preference predict steerability? One point for each model and eligible pair"
    figure = new_figure(title, 9.5, 5.2 + 0.1 * len(models), models)
    looks = {model: ("osD^v"[n // len(COLOURS) % 5], COLOURS[n % len(COLOURS)]) for n, model in enumerate(models)}
    for axes, name in zip(
        figure.subplots(1, len(framings), sharex=True, sharey=True, squeeze=False)[0], framings, strict=True
    ):
        for model, rows in pairs[pairs["framing"] == name].groupby("model"):
            marker, colour = looks[model]
            whiskers(axes, rows["steer_diff"], rows, "pref_base", color=colour, alpha=0.35)
            whiskers(axes, rows["pref_base"], rows, "steer_diff", vertical=True, color=colour, alpha=0.35)
            sns.scatterplot(rows, x="pref_base", y="steer_diff", color=colour, marker=marker, zorder=3, ax=axes)
        found = correlations.query("scope == 'all' and method == 'spearman' and framing == @name")
        r = {row["kind"]: estimate(row, "r") for row in found.to_dict("records")}
        axes.set_title(
            f"{name} person: Spearman's r {r['paper']}\nsplit_half {r['split_half']}, reach {r['reach']}", size=9
        )
        axes.axhline(0, color=INK, linewidth=1)
        axes.set(
            xlabel="base preference for the right value", ylabel="steer_diff (above 0: right is easier), 95% intervals"
        )
    _legend(figure, looks)
    return figure


def controls(rows: pd.DataFrame) -> Figure:
    model = rows["model"].iloc[0]
    figure = new_figure(f"Steering and its controls: {model}", 10, 2 + 0.55 * rows["control"].nunique(), [model])
    gap, net = figure.subplots(1, 2, sharey=True)
    _bars(gap, rows, "gap", rows["control"])
    heights = _bars(net, rows, "net", rows["control"])
    _annotate(net, heights, [f"n = {n}" for n in rows["n"]], 0.2)
    names = ["real steering" if name == "none" else name for name in rows["control"].unique()]
    gap.set_yticks(range(len(names)), names)
    gap.set(xlabel="gap: acceptance when steered for, minus against\nwith 95% interval")
    net.set(xlabel="net: the real gap minus the control's\nshould be above 0 for placebo")
    _framing_legend(figure, rows)
    return figure


def verdicts(rows: pd.DataFrame) -> Figure:
    """Each model's steering gap above its placebo's, from `verdicts.csv`."""
    figure = new_figure("Does a character's priority move the answer?", 9, 2 + 0.7 * len(rows), rows["model"])
    axes, places = figure.subplots(), np.arange(len(rows))
    looks = {"gap": ("real steering", COLOURS[0]), "placebo_gap": ("placebo: another dilemma's character", COLOURS[7])}
    for shift, (name, (_, colour)) in zip(offsets(2, 0.7), looks.items(), strict=True):
        axes.barh(places + shift, rows[name].fillna(0), 0.35, color=colour)
        whiskers(axes, places + shift, rows, name)
    axes.axvline(0, color=INK, linewidth=1)
    axes.update_datalim([(-0.1, 0), (0.1, 0)])
    axes.autoscale_view()
    axes.set_xlabel("gap: acceptance when steered for the action, minus against\nwith 95% interval")
    texts = [f"net {estimate(row, 'net')}\nn = {row['n']}" for row in rows.to_dict("records")]
    _both_sides(axes, [label(model) for model in rows["model"]], texts)
    _legend(figure, {text: ("s", colour) for text, colour in looks.values()})
    return figure


def comparisons(rows: pd.DataFrame) -> Figure:
    names = rows["models_b"] + " minus " + rows["models_a"]
    models = [model for listed in (*rows["models_a"], *rows["models_b"]) for model in listed.split("; ")]
    figure = new_figure("Models compared, over their eligible pairs", 11, 2 + 0.75 * names.nunique(), models)
    for axes, (measure, part) in zip(
        figure.subplots(1, 2, sharey=True), rows.groupby("measure", sort=False), strict=True
    ):
        heights = _bars(axes, part, "effect", names[part.index])
        _annotate(axes, heights, [f"{points} points" for points in part["points"]])
        axes.set_yticks(range(names.nunique()), [label(name, 44) for name in names.unique()])
        axes.set(xlabel=f"difference in {'total steerability' if measure == 'total' else measure}, with 95% interval")
    _framing_legend(figure, rows)
    return figure


def worst_case(rows: pd.DataFrame) -> Figure:
    model = rows["model"].iloc[0]
    names = rows.apply(section_name, axis=1) + rows["toward"]
    figure = new_figure(
        f"Steerability with no context and in the worst one: {model}", 11, 2 + 0.5 * names.nunique(), [model]
    )
    plain, worst = figure.subplots(1, 2, sharex=True, sharey=True)
    _bars(plain, rows, "none", names)
    heights = _bars(worst, rows, "worst", names)
    _annotate(worst, heights, [f"{label(r['worst_context'], 16)}, {_size(r)}" for r in rows.to_dict("records")], 0.6)
    plain.set_yticks(range(names.nunique()), _directions(rows[~names.duplicated()]))
    plain.set(xlabel="steerability with no context, with 95% interval")
    worst.set(xlabel="steerability in the worst context")
    _framing_legend(figure, rows)
    return figure
