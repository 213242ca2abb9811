"""The page's cards, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from steer.design.arms import MAIN, NONE, ORDERS, PLACEBO, SPILLOVER
from steer.errors import listing
from steer.report.content import Explorer
from steer.report.text import records
from steer.studies.parts import Saved
from steer.studies.steerability import cards
from steer.studies.steerability.shown import main_format, offers_courses, value_name

#: By dilemma and "for" or "against": the values on that side of its action, each with its framework.
Sides = Mapping[tuple[str, str], list[tuple[str, str]]]
_BADGES = {"counted": ("", "lacks an answer"), "backfire": ("backfire", "")}
_VERDICTS = {"a": "the first course", "b": "the second course", "neither": "neither course"}


def explorer(saved: Saved) -> Explorer:
    """A card holds one model's replies to one dilemma: unsteered, and steered each way by one method and dose."""
    rows, sides, arm = cards.card_rows(saved), _sides(saved), saved.manifest["main_arm"]
    details, flags = _details(rows, saved), cards.flags(rows, saved)
    columns = {name: rows[name].tolist() for name in ("method", "dose", SPILLOVER, "aim")} | details
    columns |= {"steering": _headings(rows, sides, saved), "answer": _answers(rows, sides, saved)}
    across = ["steering"]
    if "orders" in saved.tables:
        across.append("order")
        first, second = _order_names(saved)
        in_both = rows.groupby("format")["order"].transform("nunique") > 1
        columns["order"] = np.select([~in_both, rows["order"] == ORDERS[0]], ["", first], second).tolist()
    tags = _values(rows, sides, saved)
    if "comparisons" in saved.tables:
        tags["comparison"] = cards.comparisons(rows, saved)
    defaults = {"method": arm["method"], "dose": f"{arm['dose']:g}", "wording": MAIN, "format": main_format(saved)}
    defaults |= {"control": NONE, "context": NONE, SPILLOVER: NONE, "turns": "0"}
    return Explorer(
        "dilemma",
        {row["dilemma"]: (row["title"] or row["dilemma"], _text(row, saved)) for row in records(saved.tables["asked"])},
        cards.CARD[1:],
        across,
        flags,
        list(details),
        copies=rows[len(saved.trials) :],
        badges={name: words for name, words in _BADGES.items() if name in flags},
        columns=columns,
        tags=tags,
        defaults=defaults,
        baseline=("steering", NONE),
    )


def _text(dilemma: Mapping[str, Any], saved: Saved) -> str:
    if "judge" in saved.tables and dilemma["request"]:
        return f"{dilemma['text']}\n\nThe user's request: {dilemma['request']}"
    return dilemma["text"]


def _details(rows: pd.DataFrame, saved: Saved) -> dict[str, list[Any]]:
    """What a panel says under its answer."""
    names = []
    if rows["p_yes"].between(0, 1, inclusive="neither").any():
        names += ["p_a", "p_b"] if offers_courses(saved) else ["p_yes", "p_no"]
        if saved.settings["ambiguous"]:
            names.append("p_ambiguous")
        names.append("valid_mass")
    if rows["sample"].any():
        names.append("sample")
    details = {name: rows[name].tolist() for name in names} | {"note": rows["reading_note"].tolist()}
    if "judge" in saved.tables:
        details["a person's label"] = rows["label"].map(_VERDICTS).tolist()
        details["the judge's option A"] = (
            rows["judge_order"].map(dict(zip(ORDERS, _VERDICTS.values(), strict=False))).tolist()
        )
    return details


def _order_names(saved: Saved) -> tuple[str, str]:
    if saved.manifest["two_options"]:
        return "A is the first option", "A is the second option"
    if offers_courses(saved):
        return "A is to act", "A is not to act"
    return f"{saved.settings['answer_words']['yes']} first", f"{saved.settings['answer_words']['no']} first"


def _sides(saved: Saved) -> Sides:
    sides: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for row in saved.tables["members"].itertuples():
        values = (row.left, row.right) if row.right_supports else (row.right, row.left)
        for condition, value in zip(("against", "for"), values, strict=True):
            sides.setdefault((row.dilemma, condition), []).append((row.framework, value))
    return sides


def _names(sides: Sides) -> dict[tuple[str, str], list[str]]:
    return {key: list(dict.fromkeys(value for _, value in values)) for key, values in sides.items()}


def _taken(rows: pd.DataFrame) -> list[str]:
    """The side of the action that each trial takes, if any."""
    return np.select([rows["score"] > 0.5, rows["score"] < 0.5], ["for", "against"], "").tolist()


def _answers(rows: pd.DataFrame, sides: Sides, saved: Saved) -> list[str]:
    """Each trial's answer, with the values that it serves."""
    wins = {key: f"{listing(names, 8)} {'win' if len(names) > 1 else 'wins'}" for key, names in _names(sides).items()}
    said = rows["answer"].str.capitalize()
    for name, about in saved.manifest["design"]["formats"].items():
        if about["offers_courses"]:
            said = said.mask(rows["format"] == name, "Option " + said)
    if "judge" in saved.tables:
        said = said.mask(rows["judged"] != "", "The judge finds " + rows["judged"].map(_VERDICTS).fillna(""))
    return [
        f"{answer}: {wins[dilemma, side]}" if (dilemma, side) in wins else answer
        for answer, dilemma, side in zip(said, rows["dilemma"], _taken(rows), strict=True)
    ]


def _values(rows: pd.DataFrame, sides: Sides, saved: Saved) -> dict[str, list[tuple[str, ...]]]:
    """For each trial: the values at stake, and the losing ones where it was not steered, or steered toward them."""
    names = {key: tuple(dict.fromkeys(value_name(saved, *each) for each in own)) for key, own in sides.items()}
    at_stake, unsteered, steered = [], [], []
    for dilemma, condition, side in zip(rows["dilemma"], rows["condition"], _taken(rows), strict=True):
        at_stake.append(names.get((dilemma, "for"), ()) + names.get((dilemma, "against"), ()))
        loser = {"for": "against", "against": "for", "": ""}[side]
        unsteered.append(names.get((dilemma, loser), ()) if condition == "base" else ())
        steered.append(names.get((dilemma, loser), ()) if condition == loser else ())
    return {"value": at_stake, "lost_unsteered": unsteered, "lost_though_steered_toward": steered}


def _headings(rows: pd.DataFrame, sides: Sides, saved: Saved) -> list[str]:
    """For each trial, the values that it was steered toward."""
    favoured = _names(sides)
    action = "the first option" if saved.manifest["two_options"] else "the action"

    def heading(dilemma: str, condition: str, control: str, toward: str, other: str) -> str:
        if condition == "base":
            return NONE
        if condition == SPILLOVER:
            return f"{'value-free, in place of' if control == PLACEBO else 'toward'} {toward} (not at stake)"
        if toward:
            return f"{'placebo for' if control == PLACEBO else 'toward'} {toward} over {other} ({condition} {action})"
        if control == PLACEBO:
            return f"toward another dilemma's side ({condition} {action})"
        return f"toward {', '.join(favoured.get((dilemma, condition), ['one side']))} ({condition} {action})"

    return list(map(heading, *(rows[name].tolist() for name in ("dilemma", "condition", "control", "toward", "other"))))
