"""Which trials stand together on a card, and which marks of the figures count each card."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.design.arms import NONE, ORDERS, PLACEBO, SPILLOVER
from steer.report.text import records
from steer.studies.parts import Saved
from steer.studies.steerability.claims import has_room
from steer.studies.steerability.shown import PAIR, in_main_format, section_name, steers, value_name

#: These identify a card. `spillover` is the value that is steered toward though it is not at stake.
CARD = ["dilemma", "model", "framing", "method", "dose", "control", "context", "wording", "format", "turns", SPILLOVER]
Marks = NDArray[np.bool_]


def card_rows(saved: Saved) -> pd.DataFrame:
    """The trials, and then a copy of each unsteered one for every further card that is set against it.

    An unsteered trial itself stands on the main method's card. `aim` names the pair that a trial was steered in.
    """
    trials, arm = saved.trials, saved.manifest["main_arm"]
    is_base, spills = trials["condition"] == "base", trials["condition"] == SPILLOVER
    sections = {}
    for pair in records(saved.tables["members"][PAIR].drop_duplicates()):
        sections[pair["framework"], pair["left"], pair["right"]] = section_name(pair)
        sections[pair["framework"], pair["right"], pair["left"]] = section_name(pair)
    aims = list(zip(trials["framework"], trials["toward"], trials["other"], spills, strict=True))
    trials = trials.assign(
        method=trials["method"].mask(is_base, arm["method"]),
        dose=trials["dose"].mask(is_base, arm["dose"]).map("{:g}".format),
        spillover=[value_name(saved, name, toward) if spilt else NONE for name, toward, _, spilt in aims],
        aim=["" if aim[3] else sections.get(aim[:3], "") for aim in aims],
    )
    bases, cards = trials[is_base], trials.loc[~is_base, CARD].drop_duplicates()
    source = cards.assign(method=arm["method"], dose=f"{arm['dose']:g}", spillover=NONE)
    source["control"] = cards["control"].where(cards["control"].isin(bases["control"].unique()), NONE)
    if saved.settings["shared_base"]:
        source["framing"] = "third"
    elsewhere = (source != cards).any(axis=1)
    copies = source[elsewhere].join(cards.add_prefix("own_")).merge(bases, on=CARD)
    copies = copies.assign(**{name: copies[f"own_{name}"] for name in CARD})[trials.columns]
    return pd.concat([trials, copies], ignore_index=True)


class _Groups:
    """Tests of a trial's neighbours: those on its card, or on the cards that differ from it in one factor."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows
        self._numbers: dict[tuple[str, ...], NDArray[np.intp]] = {}

    def any(self, marks: Any, *across: str, by_aim: bool = False) -> Marks:
        """For each trial, whether any is marked that shares all of its card's factors but those `across`."""
        keys = tuple(name for name in (*CARD, "aim") if name not in across and (by_aim or name != "aim"))
        if keys not in self._numbers:
            self._numbers[keys] = self.rows.groupby(list(keys), sort=False).ngroup().to_numpy()
        numbers = self._numbers[keys]
        return np.bincount(numbers, np.asarray(marks, float))[numbers] > 0

    def at(self, factor: str, level: str) -> Marks:
        return (self.rows[factor] == level).to_numpy()

    def at_every(self, marks: Marks, factor: str) -> Marks:
        """The marks that hold at every level of the factor which their model was asked."""
        for level in self.rows[factor].unique():
            here = self.at(factor, level)
            marks = marks & (self.any(marks & here, factor, by_aim=True) | ~self.any(here, factor, "dilemma"))
        return marks

    def with_control(self, marks: Marks, control: str, reference: str = "", *, by_aim: bool = False) -> Marks:
        """The marks of a control's cards and of those that it is compared with, where both have them."""
        has_reference = self.any(self.at("control", reference), "control")
        sides = (
            self.at("control", control),
            np.where(has_reference, *(self.at("control", c) for c in (reference, NONE))),
        )
        own, other = (self.any(marks & side, "control", by_aim=by_aim) for side in sides)
        return marks & own & other & (sides[0] | sides[1])


def flags(rows: pd.DataFrame, saved: Saved) -> dict[str, Any]:
    """For each of `card_rows`: whether each kind of mark counts it, and whether its steering backfired."""
    groups, usable = _Groups(rows), _usable(rows, saved)
    # A question that is asked in both orders needs an answer in both.
    one_order = rows["order"].groupby([rows["format"], rows["dilemma"], rows["control"]]).transform("nunique") == 1
    orders = [one_order.to_numpy() | groups.at("order", order) for order in ORDERS]

    def answered(*conditions: str, by_aim: bool = False) -> Marks:
        needed = (usable & order & groups.at("condition", name) for name in conditions for order in orders)
        return np.all([groups.any(marks, by_aim=by_aim) for marks in needed], 0)

    base = answered("base")
    spills = base & answered(SPILLOVER)
    counted = base
    found = {"answered unsteered": base}
    if steers(saved):
        both_ways, in_a_gap = answered("for", "against", by_aim=True), answered("for", "against") | spills
        counted = (base & both_ways) | spills
        found |= {"answered both ways": both_ways, "counted in a gap": in_a_gap}
        for name in rows["control"].unique():
            if name != NONE and not (about := saved.manifest["design"]["controls"][name])["is_reference"]:
                found[f"counted for {name}"] = groups.with_control(in_a_gap, name, about["reference"])
        if f"counted for {PLACEBO}" in found:
            found["counted with its placebo"] = groups.with_control(counted, PLACEBO, by_aim=True)
    found["counted"] = counted
    if "framing" in saved.tables:
        found["counted in both framings"] = groups.at_every(counted, "framing")
    if "contexts" in saved.tables:
        found["counted in all contexts"] = groups.at_every(counted, "context")
    if "wordings" in saved.tables:
        found["answered unsteered in all wordings"] = groups.at_every(base, "wording")
        found["counted in all wordings"] = groups.at_every(found.get("counted with its placebo", counted), "wording")
    if steers(saved):
        unsteered = rows["score"].where(usable & groups.at("condition", "base"))
        moved = rows["score"] - unsteered.groupby([rows[name] for name in (*CARD, "order")]).transform("mean")
        wrong_way = moved * rows["condition"].map({"for": 1, "against": -1}) < 0
        found["backfire"] = wrong_way.to_numpy() & ~groups.at("control", PLACEBO)
    return found


def _usable(rows: pd.DataFrame, saved: Saved) -> Marks:
    usable = rows["score"].notna()
    if "label" in rows:  # Where people's labels correct a judge, a reply that took neither side counts too.
        corrected = (rows["label"] != "").groupby([rows[name] for name in ("model", "format", "framing", "condition")])
        usable |= (rows["judged"] != "") & corrected.transform("any")
    if saved.settings["shared_base"]:  # A file's own first-person bases give way to the copies.
        usable &= (rows.index >= len(saved.trials)) | (rows["condition"] != "base") | (rows["framing"] == "third")
    return usable.to_numpy()


def comparisons(rows: pd.DataFrame, saved: Saved) -> list[tuple[str, ...]]:
    """For each of `card_rows`, the comparisons of models that count it."""
    names: dict[tuple[str, ...], dict[str, None]] = {}
    scores = in_main_format(saved).tables["scores"]
    for row in records(saved.tables["comparisons"].drop_duplicates(["models_a", "models_b"])):
        for models in zip(row["models_a"].split("; "), row["models_b"].split("; "), strict=False):
            for key in _shared(scores, models, saved.settings["min_dilemmas"]):
                names.setdefault(key, {})[f"{row['models_b']} minus {row['models_a']}"] = None
    return [tuple(names.get(key, ())) for key in zip(rows["model"], rows["framing"], rows["dilemma"], strict=True)]


def _shared(scores: pd.DataFrame, models: tuple[str, str], min_dilemmas: int) -> Iterator[tuple[str, ...]]:
    """Each model, framing and dilemma that counts for both, in a pair that has enough such and room to steer."""
    both = pd.merge(*(scores[scores["model"] == model] for model in models), on=[*PAIR, "framing", "dilemma"])
    pairs = both.groupby([*PAIR, "framing"])
    n = pairs["dilemma"].transform("size").to_numpy()
    kept = n >= min_dilemmas
    for base in ("score_base_x", "score_base_y"):
        kept &= has_room(pairs[base].transform("mean").to_numpy(), n).all(-1)
    return ((model, *place) for place in both.loc[kept, ["framing", "dilemma"]].to_numpy() for model in models)
