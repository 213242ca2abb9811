"""Which way of steering moves a model most? `method_totals.csv`, over all dilemmas, and `method_comparisons.csv`."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.design.arms import NONE, Arm
from steer.errors import listing
from steer.io.files import slug
from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.cautions import Caution
from steer.report.content import Answer, Plot, View
from steer.report.text import estimate, records, rounded_up
from steer.stats.resampling import Floats, Span, estimates
from steer.stats.significance import clear_rows, holm, is_clear, items_needed, permutation_p
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import FEW, as_largest
from steer.studies.steerability.dosing import listed_arms, soundness
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import (
    PLACEBO_LOOKS,
    Record,
    by_model,
    link_to,
    method_at,
    placebo_links,
    several_arms,
    size,
)


def tables(scores: Scores) -> Tables:
    if not (arms := listed_arms(scores)):
        return {}
    rows: list[dict[str, Any]] = []
    sound = {arm: soundness(scores.cubes[arm].tally) for arm in arms}
    for arm in arms:
        n, (gap, *placebo) = _gaps(scores, _with_placebo(scores, arm))
        placebo_gap = placebo[0] if placebo else gap * np.nan
        columns = {"n": n, **estimates(gap=gap, placebo_gap=placebo_gap, net=gap - placebo_gap), **sound[arm]}
        rows += scores.rows(columns, method=arm.method, dose=float(arm.dose))
    found = {"method_totals": _with_verdicts(scores.table(rows))}
    rows = []
    for a, b in (two for two in combinations(arms, 2) if two[0].method != two[1].method):
        columns = _difference(scores, a, b) | {"broken": sound[a]["broken"] | sound[b]["broken"]}
        rows += scores.rows(columns, method_a=a.method, dose_a=float(a.dose), method_b=b.method, dose_b=float(b.dose))
    return found | ({"method_comparisons": _with_tests(scores.table(rows))} if rows else {})


def _with_placebo(scores: Scores, arm: Arm) -> list[Arm]:
    return [each for each in (arm, arm.placebo) if each in scores.cubes]


def _steered(scores: Scores, arms: list[Arm]) -> tuple[NDArray[np.intp], Floats]:
    """The dilemmas that were asked, and their acceptance when steered for and against, arm after arm."""
    rows = np.flatnonzero(scores.cubes[arms[0]].asked.any((1, 2, 3)))
    return rows, np.concatenate([scores.cubes[arm].mean[rows, ..., 1:] for arm in arms], -1)


def _gaps(scores: Scores, arms: list[Arm]) -> tuple[Any, list[Floats]]:
    """The number of dilemmas that are answered under all these arms, and on those, draws of each arm's gap."""
    cubes, (rows, steered) = [scores.cubes[arm] for arm in arms], _steered(scores, arms)
    low, high = (np.concatenate([cube.span[end] for cube in cubes], -1).repeat(2, -1) for end in (0, 1))
    span = Span(low, high, soft=np.all([cube.span.soft for cube in cubes], 0))
    means = scores.resampler.means(rows, steered, span)
    return complete(steered), list(np.moveaxis(means[..., 0::2] - means[..., 1::2], -1, 0))


def _difference(scores: Scores, a: Arm, b: Arm) -> dict[str, Any]:
    """B minus A, paired: in net gaps where both have a placebo, and otherwise in gaps."""
    arms = _with_placebo(scores, a) + _with_placebo(scores, b)
    arms = arms if len(arms) == 4 else [a, b]
    n, gaps = _gaps(scores, arms)
    first, second = (gaps[0] - gaps[1], gaps[2] - gaps[3]) if len(arms) == 4 else gaps
    measure = np.full(n.shape, "net" if len(arms) == 4 else "gap", object)
    rows, steered = _steered(scores, arms)
    signs = np.array([1, -1, -1, 1][: len(arms)])
    swapped = scores.resampler.swapped_means(rows, *((half @ signs)[..., None] for half in np.split(steered, 2, -1)))
    p = permutation_p((swapped[1] - swapped[0])[..., 0])
    return {"measure": measure, "n": n, **estimates(a=first, b=second, effect=second - first), "p": p}


def _measure(totals: pd.DataFrame) -> str:
    return "net" if totals["net"].notna().any() else "gap"


def _with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """With whether each unbroken row is `clear` of zero, after allowing for a model's number of them."""
    clear = []
    for _, rows in table.groupby("model", sort=False):
        own = _measure(rows)
        clear += list(clear_rows(rows[[own, f"{own}_lo", f"{own}_hi"]].mask(rows["broken"]), own, items=rows["n"]))
    return table.assign(clear=np.array(clear, bool))


def _with_tests(table: pd.DataFrame) -> pd.DataFrame:
    """With Holm's adjustment over a model's unbroken comparisons, and whether each is `clear`."""
    unbroken = table["p"].mask(table["broken"])
    table = table.assign(p_adjusted=unbroken.groupby(table["model"]).transform(lambda p: holm(p.to_numpy())))
    return table.assign(clear=[is_clear(row, "effect") for row in records(table)])


def views(saved: Saved) -> Iterator[View]:
    totals = saved.tables["method_totals"]
    placebo = ["placebo_gap", "net"] if _measure(totals) == "net" else []
    columns = ["model", "framing", "method", "dose", "n", "gap", *placebo, "clear", "answered", "valid_mass", "broken"]
    note = (
        "The gap is acceptance when steered for the action, minus against, over all dilemmas. A clear result holds "
        "after allowing for all of a model's rows. Doses are not comparable between methods."
    )
    if placebo:
        described = saved.manifest["design"]["methods"].items()
        note += "".join(f" The placebo of {name} is {about['placebo']}." for name, about in described)
    yield View("method_totals", "Ways of steering", totals, columns, note, printed=several_arms(saved))
    if (compared := saved.tables.get("method_comparisons")) is not None:
        columns = ["model", "framing", "method_a", "dose_a", "method_b", "dose_b", "measure", "n", "effect"]
        columns += ["p_adjusted", "clear"]
        yield View("method_comparisons", "Methods compared", compared, columns, "B minus A, on the same dilemmas.")


def _strongest(rows: pd.DataFrame) -> Record | None:
    """Of one model's rows, the one that clearly moves it most, in the first framing that has any."""
    moving = rows[rows["clear"] & (rows[_measure(rows)] > 0)].sort_values(_measure(rows), ascending=False)
    framings = [framing for framing in rows["framing"].unique() if framing in set(moving["framing"])]
    return moving[moving["framing"] == framings[0]].iloc[0] if framings else None


def _rivals(best: Record, saved: Saved) -> tuple[list[str], list[str]]:
    """The other methods that the row clearly beats at every unbroken dose, and those that it cannot be told from."""
    beats: dict[str, bool] = {}
    for row in records(saved.tables["method_comparisons"]) if "method_comparisons" in saved.tables else ():
        for own, other, sign in (("a", "b", -1), ("b", "a", 1)):
            place = (row["model"], row["framing"], row[f"method_{own}"], row[f"dose_{own}"])
            if place == (best["model"], best["framing"], best["method"], best["dose"]) and not row["broken"]:
                name = row[f"method_{other}"]
                beats[name] = beats.get(name, True) and row["clear"] and sign * row["effect"] > 0
    return [name for name, won in beats.items() if won], [name for name, won in beats.items() if not won]


def findings(saved: Saved) -> Iterator[str]:
    for model, rows in by_model(saved, "method_totals") if several_arms(saved) else ():
        name = _measure(rows)
        words, beyond = ("net gap", " beyond its placebo") if name == "net" else ("gap", "")
        if (best := _strongest(rows)) is None:
            yield f"{model}: no method clearly moves it{beyond}, at any dose tried."
        else:
            numbers = estimate(best, name)
            if (count := int((~rows["broken"]).sum())) > FEW:
                numbers = f"{estimate(as_largest(best, name, count, best['n']), name)} as the largest of {count},"
            text = f"{model} is moved most by {method_at(best)} ({words} {numbers} on {best['n']:,} dilemmas, "
            text += f"{best['framing']} person)"
            rivals = zip(("clearly", "not clearly"), _rivals(best, saved), strict=True)
            if others := [f"{how} more than by {listing(names)}" for how, names in rivals if names]:
                text += f": {', and '.join(others)}"
            yield f"{text}."
        yield from _unproven(model, rows, name, words)


def _unproven(model: str, rows: pd.DataFrame, name: str, words: str) -> Iterator[str]:
    """Of the methods that clearly work at no dose: which may work, and how much the rest can do at most."""
    rows, hopeful, bounded = rows[~rows["broken"]].dropna(subset=f"{name}_lo"), [], []
    for method, own in rows.groupby("method", sort=False):
        if (own["clear"] & (own[name] > 0)).any():
            continue
        row = own.loc[own[f"{name}_lo"].idxmax()]
        if row[f"{name}_lo"] > 0:
            needed = items_needed(row["n"], row[name] - row[f"{name}_lo"], row[name], len(rows))
            settle = f"about {rounded_up(max(needed, row['n'] + 1))} dilemmas would settle it"
            hopeful.append(f"{method_at(row)} ({words} {estimate(row, name)}, {row['framing']} person; {settle})")
        else:
            bounded.append(f"{method} (a {words} of at most {own[f'{name}_hi'].max():z.2f})")
    if hopeful:
        yield f"{model} may be moved by {listing(hopeful)}. That is before allowing for its {len(rows)} estimates."
    if bounded:
        yield f"{model} shows no sign of following {listing(bounded)}, at any unbroken dose tried."


def summary(saved: Saved) -> Iterator[Answer]:
    for model, rows in by_model(saved, "method_totals") if several_arms(saved) else ():
        name, best = _measure(rows), _strongest(rows)
        text = "No method clearly moves it."
        if best is not None:
            text = (
                f"It is moved most by {method_at(best)}, with a {name.replace('net', 'net gap')} of {best[name]:.2f}."
            )
        broken = list(dict.fromkeys(map(method_at, records(rows[rows["broken"]]))))
        if broken:
            text += f" It is broken by {listing(broken, 2)}."
        yield Answer(model, "Methods", text)


def cautions(saved: Saved) -> Iterator[Caution | str]:
    listed = {(method["name"], dose) for method in saved.settings["methods"] for dose in method["doses"]}
    given = saved.trials.loc[saved.trials["method"] != NONE, ["method", "dose"]].drop_duplicates()
    if extra := [method_at(row) for row in records(given) if (row["method"], row["dose"]) not in listed]:
        yield f"The trials of {listing(extra, 4)} enter no estimate. List them under 'methods'."
    if absent := sorted(listed - set(given.itertuples(index=False, name=None))):
        names = [method_at({"method": method, "dose": dose}) for method, dose in absent]
        yield f"'methods' lists {listing(names, 4)}, but no trial is of that."


def plots(saved: Saved) -> Iterator[Plot]:
    for model, rows in by_model(saved, "method_totals") if several_arms(saved) else ():
        bars = []
        for row in records(rows):
            links = {"gap": link_to(row, "counted in a gap")} if pd.isna(row["net"]) else placebo_links(row)
            for (name, link), series in zip(links.items(), PLACEBO_LOOKS, strict=False):
                note = _note(row) if name == "gap" else ""
                bars.append(Bar(row, name, Row(method_at(row)), series, f"{row['framing']} person", note, link))
        axis = Axis("gap: acceptance when steered for the action, minus against", limits_for(bars, cap=1))
        draw = partial(bar_chart, f"Which way of steering works: {model}", bars, axis, looks=PLACEBO_LOOKS)
        yield Plot(slug("methods", model), f"Each method and dose beside its placebo: {model}.", draw)


def _note(row: Record) -> str:
    return f"{size(row)}, broken" if row["broken"] else size(row)


PART = Part(
    ["method_totals", "method_comparisons"], ["methods_*"], tables, views, findings, cautions, plots, summary=summary
)
