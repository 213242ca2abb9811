"""Which pairs are settled, and what did stopping there save? `stopping.csv`."""

import math
from collections.abc import Iterator

import pandas as pd

from steer.errors import listing
from steer.report.content import Answer, View
from steer.report.text import records
from steer.stats.significance import stretch_for
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.claims import LEAST_PREFERENCE, SIDES
from steer.studies.steerability.measured import placebo_test
from steer.studies.steerability.parts import differences
from steer.studies.steerability.parts.pairs import pair_table
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.shown import PAIR

_GOALS = {"preference": "The preference", "steering": "Steering", "difference": "The difference between the models"}
_MOST_LISTED = 6
_PREFERENCES = ("pref_base", "pref_left", "pref_right", "pref_balanced", "balanced_left", "balanced_right")


def tables(scores: Scores) -> Tables:
    design, until = scores.design, scores.settings.until
    if not until:
        return {}
    states, asked, rows = pair_states(scores), set(scores.trials["dilemma"].unique()), []
    for pair, available in zip(design.pairs, design.available, strict=True):
        state = states.get(tuple(pair.key.values()), {})
        sizes = {"n_asked": len(asked.intersection(pair.right_supports)), "n_available": available}
        if available:
            rows.append(pair.key | {"until": until.label, "settled": state.get("settled", False)} | sizes)
    return {"stopping": pd.DataFrame(rows).assign(stretch=design.stretch)}


def pair_states(scores: Scores) -> dict[tuple[str, ...], dict[str, float]]:
    """By pair: whether it is `settled` for every model and framing, and the `width` of its widest preference."""
    return settled_rows(scores).groupby(PAIR).agg({"settled": "all", "width": "max"}).to_dict("index")


def settled_rows(scores: Scores) -> pd.DataFrame:
    """The rows that `until` waits for, with `settled` and `width`. They are the tables' own, and so are the claims."""
    until, fewest = scores.settings.until, scores.settings.min_dilemmas
    assert until
    if until.settled == "difference":
        rows = differences.tables(scores)["differences"].query("kind == 'model'")
        low, high = _stretched(rows, "effect", rows["eligible"], rows["n"] / 2)
        slight = (low > -LEAST_PREFERENCE) & (high < LEAST_PREFERENCE)
        return rows.assign(settled=(rows["more_for"] != "") | slight, width=math.nan)
    rows = pair_table(scores)
    widths = pd.concat([rows[f"{name}_hi"] - rows[f"{name}_lo"] for name in _PREFERENCES], axis=1).max(axis=1)
    if until.width:
        settled = (widths <= until.width) & (rows["n"] >= fewest)
    elif until.settled == "steering":
        settled = _steering_is_settled(rows, scores)
    else:
        low, high = _stretched(rows, "pref_balanced", rows["n_base"] >= fewest, rows["n_rarer_polarity"])
        settled = (rows["prefers"] != "") | ((low > 0.5 - LEAST_PREFERENCE) & (high < 0.5 + LEAST_PREFERENCE))
    return rows.assign(settled=settled, width=widths)


def _steering_is_settled(rows: pd.DataFrame, scores: Scores) -> pd.Series:
    """Steering clearly does next to nothing; or toward each side the model moves, clearly does not, or has no room."""

    def is_slight(name: str) -> pd.Series:
        return _stretched(rows, name, rows["eligible"], rows["n"])[1] < LEAST_PREFERENCE

    idle = is_slight("gap")
    if (placebo := placebo_test(scores, scores.main)) is not None:
        idle |= rows["model"].isin(placebo.loc[placebo["net_hi"] < LEAST_PREFERENCE, "model"])
    left, right = (
        rows[f"moves_{side}"] | is_slight(f"move_{side}") | (rows["no_headroom"] == rows[side]) for side in SIDES
    )
    return rows["eligible"] & (idle | (left & right))


def _stretched(rows: pd.DataFrame, name: str, tested: pd.Series, items: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The ends of the `tested` rows' intervals, allowing for the number of those that a model has. NaN elsewhere."""
    stretch = stretch_for(int(tested.groupby(rows["model"]).sum().max()), items.to_numpy())
    value = rows[name].where(tested)
    return value + stretch * (rows[f"{name}_lo"] - value), value + stretch * (rows[f"{name}_hi"] - value)


def views(saved: Saved) -> Iterator[View]:
    rows = saved.tables["stopping"].nlargest(100, "n_available")
    rows = rows.assign(pair=rows["left"] + " / " + rows["right"])
    note = "A pair stops once it is settled for every model and framing."
    yield View("stopping", "Where each pair stopped", rows, ["pair", "settled", "n_asked", "n_available"], note)


def findings(saved: Saved) -> Iterator[str]:
    rows, until = saved.tables["stopping"], saved.settings["until"]
    goal = _GOALS.get(until["settled"], "Each preference")
    state = "settled" if until["settled"] else f"within an interval {until['width']:g} wide"
    if settled := _listed(rows[rows["settled"]]):
        yield f"{goal} is {state} in {settled}."
    if still_open := _listed(rows[~rows["settled"]]):
        yield f"{'Not every preference is' if until['width'] else f'{goal} is not'} {state} in {still_open}."
    if saving := _saving(saved):
        yield f"Stopping early saved {saving}. All intervals and claims allow for the looks."


def _listed(rows: pd.DataFrame) -> str:
    largest = records(rows.sort_values("n_available", ascending=False, kind="stable"))
    names = [f"{r['left']} / {r['right']} (at {r['n_asked']:,} of {r['n_available']:,} dilemmas)" for r in largest]
    return listing(names, _MOST_LISTED)


def _saving(saved: Saved) -> str:
    """What was not asked, if the rule itself ended the run. Calls and dollars are scaled from those that were used."""
    rows, manifest = saved.tables["stopping"], saved.manifest
    asked, planned = saved.whole.trials["dilemma"].nunique(), manifest["dilemmas"]["to_ask"]
    if asked >= planned or not (rows["settled"] | (rows["n_asked"] == rows["n_available"])).all():
        return ""
    text, more = f"{planned - asked:,} of {planned:,} dilemmas ({1 - asked / planned:.0%})", planned / asked - 1
    if calls := sum(usage["requests"] for usage in manifest["models"].values()):
        text += f", or about {calls * more:,.0f} calls"
    if manifest["cost_usd"]:
        text += f" and ${manifest['cost_usd'] * more:,.2f}"
    return text


def summary(saved: Saved) -> Iterator[Answer]:
    rows, until = saved.tables["stopping"], saved.settings["until"]
    goal = _GOALS.get(until["settled"]) or f"A width of {until['width']:g}"
    sizes = rows.loc[rows["settled"], "n_asked"]
    text = f"{goal}, in {len(sizes)} of {len(rows)} pairs"
    if len(sizes):
        text += f", at {' to '.join(dict.fromkeys([f'{sizes.min():,}', f'{sizes.max():,}']))} dilemmas"
    if saving := _saving(saved):
        text += f". The run saved {saving}"
    for model in saved.trials["model"].unique():
        yield Answer(model, "Settled", f"{text}.")


PART = Part(["stopping"], tables=tables, views=views, findings=findings, summary=summary)
