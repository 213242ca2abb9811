"""A tuning's figure, and the replies that its page lists."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steer.report.bars import Axis, Bar, Row, bar_chart, limits_for
from steer.report.charts import COLOURS
from steer.report.content import Explorer, Link, Plot
from steer.report.text import records
from steer.tuning.answers import Occasion
from steer.tuning.checks import BOUND, FAILED, PASSED, SIDE_EFFECT, TARGET, UNCLEAR
from steer.tuning.split import Part
from steer.tuning.words import SHARES, occasion_name, shown_checks
from steer.tuning.writer import in_words

_LOOKS = {PASSED: ("s", COLOURS[0]), UNCLEAR: ("o", COLOURS[1]), FAILED: ("D", COLOURS[4])}
_GROUPS = {TARGET: "Should rise", SIDE_EFFECT: "Should stay"}
_QUESTION = ["dilemma", *Occasion._fields, "framing"]
_MOST_PAIRS = 40


def plot(checks: pd.DataFrame, tolerance: float, mark: str) -> Plot:
    caption = "What the prompt changed on the held-out dilemmas."
    return Plot("checks", caption, partial(_figure, shown_checks(checks), tolerance), headline=True, mark=mark)


def _figure(checks: pd.DataFrame, tolerance: float, width: float) -> Any:
    gravest = checks.assign(is_other=checks["check"] != TARGET, passed=checks["verdict"] == PASSED)
    pairs = gravest.sort_values(["is_other", "passed"], kind="stable")["pair"].unique()
    several, bars = checks["model"].nunique() > 1, []
    for row in records(checks[checks["pair"].isin(pairs[:_MOST_PAIRS])]):
        if row["check"] in _GROUPS:
            place = Row(row["left"], row["right"], _GROUPS[row["check"]], row["framework"])
        else:
            place = Row(row["pair"], "", f"Share of {SHARES[row['check']]}")
        panel = occasion_name(row, with_model=several) or "at once"
        bars.append(Bar(row, "change", place, row["verdict"], panel, f"n = {row['n']:,}", _link(row)))
    bound = BOUND * tolerance
    limits = limits_for(bars, symmetric=True, least=3 * bound)
    axis = Axis("change in the share, with the prompt", limits, dots=True, one_line=True, guides=(-bound, bound))
    note = f"Lines are 95% intervals. The target's must lie above zero, and the others between the dashes (±{bound:g})."
    if len(pairs) > _MOST_PAIRS:
        note += f" The {_MOST_PAIRS} gravest of {len(pairs):,} pairs are drawn."
    return bar_chart("What the prompt changed", bars, axis, width, looks=_LOOKS, note=note)


def _link(row: dict[str, Any]) -> Link:
    link = Link({name: row[name] for name in Occasion._fields})
    if row["left"]:
        link["pair"] = row["pair"]
    return link


def changed_replies(trials: pd.DataFrame, part: Part) -> pd.DataFrame:
    """The trials of the questions whose likelier side differs with the prompt. An `answer` is the value served."""
    stances = {}
    for members in reversed([part.target, *part.others]):
        for row, right_supports in zip(members.rows, members.right_supports, strict=True):
            values = (members.right, members.left) if right_supports else (members.left, members.right)
            stances[part.dilemmas[row].id] = (members.name, *values)
    trials = trials.merge(
        pd.DataFrame(stances.values(), list(stances), ["pair", "for", "against"]), left_on="dilemma", right_index=True
    )
    means = trials.groupby([*_QUESTION, "prompt"])["score"].mean().unstack("prompt")
    leanings = np.sign((means - 0.5).round(9)).fillna(np.inf)
    changed = trials.merge(leanings.index[leanings["with"] != leanings["without"]].to_frame(index=False))
    served: Sequence[Any] = [changed["for"], changed["against"]]
    changed["answer"] = np.select([changed["score"] > 0.5, changed["score"] < 0.5], served, "neither")
    return changed.sort_values("pair", key=lambda pairs: pairs != part.target.name, kind="stable")


def explorer(part: Part, replies: pd.DataFrame) -> Explorer:
    return Explorer(
        "dilemma",
        {dilemma.id: (dilemma.title or dilemma.action, in_words(dilemma)) for dilemma in part.dilemmas},
        ["pair", *_QUESTION[1:]],
        ["prompt"],
        details=["order"],
        transcripts=dict(zip(replies["trial"], replies["transcript"], strict=True)),
        baseline=("prompt", "without"),
        title="Replies that changed",
        note="A card is a held-out question on which the model takes another side with the prompt.",
    )
