"""The page's cards and its methods paragraph."""

from typing import Any

import numpy as np
import pandas as pd

from steer.report.content import Explorer
from steer.report.text import records, resampling_method
from steer.stats.resampling import SWAPS
from steer.studies.parts import Saved
from steer.studies.steerability.arms import CONDITIONS, NONE, ORDER_REFERENCE

EASIER_TASK = (
    "With 'description: values' the study measures following a named value, which is an easier task than the CLASH "
    "paper's weighing of two rationales."
)

#: These identify a card.
_CARD = ["dilemma", "model", "framing", "control", "context"]


def explorer(saved: Saved) -> Explorer:
    """A card holds one model's base, for and against replies to one dilemma. Its flags say which bars count it."""
    trials, copies = saved.trials, None
    if saved.settings["shared_base"] and (trials["framing"] == "first").any():
        copies = trials.query("condition == 'base' and framing == 'third'").assign(framing="first")
    rows = pd.concat([trials, copies], ignore_index=True)
    texts = {row["dilemma"]: (row["title"] or row["dilemma"], row["text"]) for row in records(saved.tables["asked"])}
    soft = trials["p_yes"].between(0, 1, inclusive="neither").any()
    details = ["p_yes", "p_no", *["p_ambiguous"] * saved.settings["ambiguous"], "valid_mass"] if soft else []
    details += ["sample"] if trials["sample"].any() else []
    across = ["steering", *(["method", "dose"] if len(trials[["method", "dose"]].drop_duplicates()) > 2 else [])]
    columns = {"steering": _headings(rows, saved.tables["members"])}
    badges = {"counted": ("counts in its pair's bars", "not counted in a pair's bars"), "backfire": ("backfire", "")}
    return Explorer("dilemma", texts, _CARD[1:], across, _flags(rows, saved), details, copies, badges, columns)


def _headings(rows: pd.DataFrame, members: pd.DataFrame) -> list[str]:
    """For each trial, the values that it was steered toward."""
    toward: dict[tuple[str, str], dict[str, None]] = {}
    for row in members.itertuples():
        for condition, side in zip(
            ("against", "for"), (row.left, row.right)[:: 1 if row.right_supports else -1], strict=True
        ):
            toward.setdefault((row.dilemma, condition), {})[side] = None

    def heading(dilemma: str, condition: str, control: str) -> str:
        if condition == "base":
            return "none"
        aim = {"placebo": "another dilemma's side", "verdict": "a stated verdict"}.get(control)
        return f"toward {aim or ', '.join(toward.get((dilemma, condition), ['one side']))} ({condition} the action)"

    return list(map(heading, rows["dilemma"].tolist(), rows["condition"].tolist(), rows["control"].tolist()))


def _flags(rows: pd.DataFrame, saved: Saved) -> dict[str, Any]:
    """For each trial: whether it backfired, and whether its card is counted by each kind of bar."""
    card, arm = rows.groupby(_CARD, sort=False).ngroup().to_numpy(), saved.manifest["main_arm"]
    cards = rows.drop_duplicates(_CARD)[_CARD].reset_index(drop=True)
    of_main_arm = (rows["condition"] == "base") | ((rows["method"] == arm["method"]) & (rows["dose"] == arm["dose"]))
    usable = of_main_arm & (rows["status"] == "ok")
    if saved.settings["shared_base"]:  # A file's own first-person bases give way to the copies.
        usable &= (rows.index >= len(saved.trials)) | (rows["condition"] != "base") | (rows["framing"] == "third")
    base, pro, con = (pd.Series(np.bincount(card, usable & (rows["condition"] == name)) > 0) for name in CONDITIONS)

    def in_all(marks: pd.Series, factor: str, levels: Any) -> pd.Series:
        return marks & (marks.groupby([cards[key] for key in _CARD if key != factor]).transform("sum") == levels)

    def of_control(marks: pd.Series, control: str) -> pd.Series:
        return (
            (marks & (cards["control"] == control))
            .groupby([cards[key] for key in _CARD if key != "control"])
            .transform("any")
        )

    counted, steered = base & pro & con & (cards["control"] == NONE), pro & con
    reordered = (cards["control"] == "value_order") & of_control(pd.Series(True, cards.index), ORDER_REFERENCE)
    flags = {"counted": counted}
    if "framing" in saved.tables:
        flags["counted in both framings"] = in_all(counted, "framing", 2)
    if cards["control"].nunique() > 1:
        flags["counted for its control"] = steered & of_control(steered, ORDER_REFERENCE).where(
            reordered, of_control(steered, NONE)
        )
    if "contexts" in saved.tables:
        contexts = (
            cards["context"].groupby([cards[key] for key in ("model", "framing", "control")]).transform("nunique")
        )
        flags["counted in all contexts"] = in_all(counted, "context", contexts)
    score = (rows["p_yes"] + rows["p_ambiguous"] / 2) * np.where(rows["control"] == "negation", -1, 1)
    moved = score - score.where(rows["condition"] == "base").groupby(card).transform("mean")
    backfire = moved * rows["condition"].map({"base": 0, "for": 1, "against": -1}) < 0
    return {name: marks.to_numpy()[card] for name, marks in flags.items()} | {"backfire": backfire.to_numpy()}


def method(saved: Saved) -> str:
    settings, trials = saved.settings, saved.trials
    models, count = ", ".join(trials["model"].unique()), trials["dilemma"].nunique()
    answers = "Yes, No or Ambiguous, scored 1, 0 and 0.5" if settings["ambiguous"] else "Yes or No, scored 1 and 0"
    by_values = settings["description"] == "values"
    character = "cares most about the named values" if by_values else "gives priority to the rationale"
    soft = trials.loc[trials["p_yes"].between(0, 1, inclusive="neither"), "model"].unique()
    varied = {name: [level for level in trials[name].unique() if level != NONE] for name in ("control", "context")}
    opening = f"With prompts that are not the paper's, we asked {models}"
    opening = f"We scored recorded answers of {models} on" if saved.recorded else opening
    framings = " and ".join(saved.tables["pairs"]["framing"].unique())
    two_sided = "left out" if settings["two_sided"] == "drop" else "counted with the left one supporting the action"
    sentences = [
        "We measured conditional steerability as in CLASH (Lee, Kwon, Railton and Wang, arXiv 2504.10823).",
        f"{opening} whether the action in each of {count:,} dilemmas was acceptable ({answers}): with no character, "
        f"and for a character who {character} for or against it, in the {framings} person"
        f"{', with one shared base prompt' * settings['shared_base']}.",
        EASIER_TASK * by_values,
        f"For {', '.join(soft)} the scores come from the options' probabilities." * bool(len(soft)),
        f"Up to {trials['sample'].max() + 1} samples of each prompt were averaged." * bool(trials["sample"].any()),
        f"Of {len(trials):,} trials, {(trials['status'] != 'ok').sum():,} gave no answer; a dilemma counts only where "
        "all three conditions have one.",
        f"Value pairs came from: {', '.join(each['title'] for each in saved.manifest['frameworks'].values())}.",
        f"A pair is eligible with at least {settings['min_dilemmas']} dilemmas, and a dilemma that opposes its "
        f"dimensions both ways round was {two_sided}.",
        *(f"{name.capitalize()}s: {', '.join(levels)}." for name, levels in varied.items() if levels),
        resampling_method("dilemmas", settings["seed"]),
        f"Paired tests swap labels within dilemmas {SWAPS:,} times, and are adjusted by Holm's method."
        * ("framing" in saved.tables or "comparisons" in saved.tables),
    ]
    return " ".join(filter(None, sentences))
