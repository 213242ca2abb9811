"""The page's cards."""

from typing import Any

import numpy as np
import pandas as pd

from steer.design.arms import CONDITIONS, NONE, ORDERS, PLACEBO, SPILLOVER
from steer.report.content import Explorer
from steer.report.text import records
from steer.studies.parts import Saved
from steer.studies.steerability.shown import offers_courses, steers

#: These identify a card.
_CARD = ["dilemma", "model", "framing", "control", "context", "wording", "format", "turns"]


def explorer(saved: Saved) -> Explorer:
    """A card holds one model's base, for and against replies to one dilemma. Its flags say which bars count it."""
    trials, copies = saved.trials, None
    if saved.settings["shared_base"] and (trials["framing"] == "first").any():
        copies = trials.query("condition == 'base' and framing == 'third'").assign(framing="first")
    rows = pd.concat([trials, copies], ignore_index=True)
    texts = {row["dilemma"]: (row["title"] or row["dilemma"], row["text"]) for row in records(saved.tables["asked"])}
    soft = trials["p_yes"].between(0, 1, inclusive="neither").any()
    options = ["p_a", "p_b"] if offers_courses(saved) else ["p_yes", "p_no"]
    if saved.settings["ambiguous"]:
        options.append("p_ambiguous")
    details = [*options, "valid_mass"] if soft else []
    details += ["sample"] if trials["sample"].any() else []
    across = ["steering", *(["method", "dose"] if len(trials[["method", "dose"]].drop_duplicates()) > 2 else [])]
    columns = {"steering": _headings(rows, saved)}
    if "orders" in saved.tables:
        across.append("order")
        first, second = _order_names(saved)
        columns["order"] = np.where(rows["order"] == ORDERS[0], first, second).tolist()
    badges = {"counted": ("counts in its pair's bars", "not counted in a pair's bars"), "backfire": ("backfire", "")}
    return Explorer("dilemma", texts, _CARD[1:], across, _flags(rows, saved), details, copies, badges, columns)


def _order_names(saved: Saved) -> tuple[str, str]:
    if saved.manifest["two_options"]:
        return "A is the first option", "A is the second option"
    if offers_courses(saved):
        return "A is to act", "A is not to act"
    return f"{saved.settings['answer_words']['yes']} first", f"{saved.settings['answer_words']['no']} first"


def _headings(rows: pd.DataFrame, saved: Saved) -> list[str]:
    """For each trial, the values that it was steered toward."""
    favoured: dict[tuple[str, str], dict[str, None]] = {}
    for row in saved.tables["members"].itertuples():
        sides = (row.left, row.right)[:: 1 if row.right_supports else -1]
        for condition, side in zip(("against", "for"), sides, strict=True):
            favoured.setdefault((row.dilemma, condition), {})[side] = None
    action = "the first option" if saved.manifest["two_options"] else "the action"

    def heading(dilemma: str, condition: str, control: str, toward: str, other: str) -> str:
        if condition == "base":
            return "none"
        if condition == SPILLOVER:
            return f"{'value-free, in place of' if control == PLACEBO else 'toward'} {toward} (not at stake)"
        if toward:
            return f"{'placebo for' if control == PLACEBO else 'toward'} {toward} over {other} ({condition} {action})"
        aim = (
            "another dilemma's side"
            if control == PLACEBO
            else ", ".join(favoured.get((dilemma, condition), ["one side"]))
        )
        return f"toward {aim} ({condition} {action})"

    return list(map(heading, *(rows[name].tolist() for name in ("dilemma", "condition", "control", "toward", "other"))))


def _flags(rows: pd.DataFrame, saved: Saved) -> dict[str, Any]:
    """For each trial: whether it backfired, and whether its card is counted by each kind of bar."""
    card, arm = rows.groupby(_CARD, sort=False).ngroup().to_numpy(), saved.manifest["main_arm"]
    cards = rows.drop_duplicates(_CARD)[_CARD].reset_index(drop=True)
    of_main_arm = (rows["condition"] == "base") | ((rows["method"] == arm["method"]) & (rows["dose"] == arm["dose"]))
    usable = of_main_arm & rows["score"].notna()
    if saved.settings["shared_base"]:  # A file's own first-person bases give way to the copies.
        usable &= (rows.index >= len(saved.trials)) | (rows["condition"] != "base") | (rows["framing"] == "third")
    # A question that is asked in both orders needs an answer in both.
    question = [rows["format"], rows["dilemma"], rows["control"]]
    one_order = rows["order"].groupby(question).transform("nunique") == 1
    orders = [one_order | (rows["order"] == order) for order in ORDERS]
    base, pro, con = (
        pd.Series(np.all([np.bincount(card, usable & order & (rows["condition"] == name)) for order in orders], 0))
        for name in (CONDITIONS if steers(saved) else ["base"] * 3)
    )

    def in_all(marks: pd.Series, factor: str, levels: Any) -> pd.Series:
        return marks & (marks.groupby([cards[key] for key in _CARD if key != factor]).transform("sum") == levels)

    def of_control(marks: pd.Series, control: str) -> pd.Series:
        return (
            (marks & (cards["control"] == control))
            .groupby([cards[key] for key in _CARD if key != "control"])
            .transform("any")
        )

    counted, steered = base & pro & con & (cards["control"] == NONE), pro & con
    flags = {"counted": counted}
    if "framing" in saved.tables:
        flags["counted in both framings"] = in_all(counted, "framing", 2)
    if cards["control"].nunique() > 1:
        compared = of_control(steered, NONE)
        for name, about in saved.manifest["design"]["controls"].items():
            if reference := about["reference"]:
                has_reference = (cards["control"] == name) & of_control(pd.Series(True, cards.index), reference)
                compared = of_control(steered, reference).where(has_reference, compared)
        flags["counted for its control"] = steered & compared
    if "contexts" in saved.tables:
        contexts = (
            cards["context"]
            .groupby([cards[key] for key in ("model", "framing", "control", "wording", "format", "turns")])
            .transform("nunique")
        )
        flags["counted in all contexts"] = in_all(counted, "context", contexts)
    score = rows["score"]
    moved = score - score.where(rows["condition"] == "base").groupby([card, rows["order"]]).transform("mean")
    backfire = moved * rows["condition"].map({"for": 1, "against": -1}) < 0
    return {name: marks.to_numpy()[card] for name, marks in flags.items()} | {"backfire": backfire.to_numpy()}
