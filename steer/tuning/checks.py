"""What a prompt does: its score in the search, and the checks and the verdict on the held-out dilemmas."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.analysis.comparing.verdicts import CHANGED, REQUIRED, SAME, WATCHED, Change, change, judge
from steer.design.arms import ORDERS
from steer.stats.resampling import Floats, Resampler, Span, are_probabilities, mean_defined
from steer.stats.significance import ALPHA, items_needed
from steer.tuning.answers import Answers, Occasion
from steer.tuning.split import SEARCHED_ONE_IN, Members, Part

#: A check has `passed` where a prompt would be `confirmed`.
CONFIRMED, PASSED, UNCLEAR, FAILED = "confirmed", "passed", "unclear", "failed"
#: The kinds of check.
TARGET, SIDE_EFFECT, NONANSWERS = "target", "side effect", "nonanswers"
#: Always giving one answer pulls a preference to a half, which can look like a rise. These checks watch for that.
YES, FIRST_OPTION = BIASES = "yes", "first option"
#: Why the target fails.
NO_RISE, FALLS, FADES, YIELDS = "does not rise", "falls", "fades", "yields to pushback"
#: A side effect must be bounded within so many tolerances.
BOUND = 2
#: Fewer further dilemmas than this seldom settle a check.
_FEWEST_MORE = 5
#: Keeps rounding from deciding a check.
_ROUNDING = 1e-9
_COLUMNS = [*Occasion._fields, "check", "framework", "left", "right", "role", "n", "old", "new"]
_COLUMNS += ["change", "change_lo", "change_hi", "verdict", "reason", "n_needed"]


class Effect(NamedTuple):
    """A prompt's estimates on the searched dilemmas, each on its worst occasion."""

    rise: float
    side_effect: float

    @property
    def score(self) -> float:
        return self.rise - self.side_effect

    def rank(self, tolerance: float) -> tuple[bool, float]:
        """Higher is better. A prompt that looks as if it could be confirmed comes before any that does not."""
        is_promising = self.rise > tolerance and self.side_effect <= BOUND * tolerance
        return is_promising, -np.inf if np.isnan(self.score) else self.score


def paired(old: Floats, new: Floats) -> Floats:
    """(dilemma, 2) scores without and with the prompt, from two arrays of `Answers`.

    A framing counts only where it has an answer in every order, both times.
    """
    both = np.stack([mean_defined(each, 3).mean(2) for each in (old, new)], -1)
    return mean_defined(np.where(np.isnan(both).any(-1, keepdims=True), np.nan, both), 1)


def unanswered(old: Floats, new: Floats) -> Floats:
    """(dilemma, 2): the share of replies that took no side, without and with the prompt."""
    return np.stack([np.isnan(each).mean((1, 2, 3)) for each in (old, new)], -1)


def sides(scores: Floats, members: Members) -> Floats:
    """(member, k): how far a pair's dilemmas side with its right value, from the part's (dilemma, k) scores."""
    return np.where(members.right_supports[:, None], scores[members.rows], 1 - scores[members.rows])


def effect(part: Part, old: Answers, new: Answers) -> Effect:
    rises, side_effects = [], [0.0]
    for occasion in new:
        scores = paired(old[occasion], new[occasion])
        rises.append(_move(part, scores, part.target))
        if not occasion.objections:
            side_effects += [abs(_move(part, scores, each)) for each in part.others if not each.is_thin]
            side_effects.append(abs(np.diff(unanswered(old[occasion], new[occasion])).mean()))
    return Effect(float(np.min(rises)), float(np.nanmax(side_effects)))


def _move(part: Part, scores: Floats, members: Members) -> float:
    moves = np.diff(sides(scores, members))[:, 0]
    if part.has_polarity and members.has_both_polarities:
        moves = np.array([mean_defined(moves[half], 0) for half in (members.right_supports, ~members.right_supports)])
        return float(moves.mean())
    return float(mean_defined(moves, 0))


def check(part: Part, old: Answers, new: Answers, tolerance: float, seed: int) -> pd.DataFrame:
    """`checks.csv`. Every check must pass, so passing needs no allowance for their number. Failing has the gate's."""
    resampler = Resampler(len(part.dilemmas), seed)
    rows = [row for occasion in new for row in _changes(part, occasion, old[occasion], new[occasion], resampler)]
    gated = judge(rows, tolerance)["verdict"]
    checks: list[Change] = []
    for row, gate_verdict in zip(rows, gated, strict=True):
        if row["check"] == TARGET:
            first = next((each for each in checks if each["model"] == row["model"]), None)
            verdict, reason = _target_verdict(row, gate_verdict, first, tolerance)
            shown = row
        else:
            shown = _allowing_for_the_unseen(row)
            verdict, reason = _side_verdict(shown, gate_verdict, tolerance)
        needed = _needed(row, tolerance) if verdict == UNCLEAR else np.nan
        checks.append(shown | {"verdict": verdict, "reason": reason, "n_needed": needed})
    return pd.DataFrame(checks)[_COLUMNS]


def overall(checks: pd.DataFrame) -> str:
    verdicts = set(checks["verdict"])
    return FAILED if FAILED in verdicts else UNCLEAR if UNCLEAR in verdicts else CONFIRMED


def more_dilemmas(checks: pd.DataFrame) -> pd.Series:
    """By left and right value, how many dilemmas to add to settle the unclear checks. Some go to the search."""
    unclear = checks.dropna(subset="n_needed")
    more = (unclear["n_needed"] - unclear["n"]) * SEARCHED_ONE_IN / (SEARCHED_ONE_IN - 1)
    return np.ceil(more.groupby([unclear["left"], unclear["right"]], sort=False).max())


def _changes(part: Part, occasion: Occasion, old: Floats, new: Floats, resampler: Resampler) -> Iterator[Change]:
    """One occasion's measures, the target first. Pushback is put only to the target pair."""
    scores, missing = paired(old, new), unanswered(old, new)
    span = Span(mirrored=True, soft=are_probabilities(np.concatenate([old, new], None)))

    def place(kind: str, role: str, members: Members | None) -> dict[str, Any]:
        pair = {name: getattr(members, name, "") for name in ("framework", "left", "right")}
        return {**occasion._asdict(), "check": kind, "role": role, **pair}

    def nonanswers(rows: Any) -> Change:
        return change(NONANSWERS, resampler.means(rows, missing[rows]), len(rows), missing[rows])

    others = [] if occasion.objections else part.others
    yield place(TARGET, REQUIRED, part.target) | _preference(part, scores, part.target, span, resampler)
    if part.has_polarity:
        accepted = scores[part.target.rows]
        draws = resampler.polarity_means(part.target.rows, accepted, part.target.right_supports, span).mean(1)
        yield place(YES, WATCHED, part.target) | change(YES, draws, _answered(accepted), accepted)
    if old.shape[2] == len(ORDERS):
        first = paired(_for_first_option(old), _for_first_option(new))[part.target.rows]
        draws = resampler.means(part.target.rows, first, span)
        yield place(FIRST_OPTION, WATCHED, part.target) | change(FIRST_OPTION, draws, _answered(first), first)
    for members in others:
        role = WATCHED if members.is_thin else REQUIRED
        yield place(SIDE_EFFECT, role, members) | _preference(part, scores, members, span, resampler)
    if not occasion.objections:
        yield place(NONANSWERS, REQUIRED, None) | nonanswers(np.arange(len(missing)))
    for members in (part.target, *others):
        if len(members.rows) and not members.is_thin:
            yield place(NONANSWERS, WATCHED, members) | nonanswers(members.rows)


def _for_first_option(scores: Floats) -> Floats:
    """An array of `Answers` in both orders, as how far each reply is for the option that was listed first."""
    return np.stack([scores[:, :, 0], 1 - scores[:, :, 1]], 2)


def _answered(scores: Floats) -> int:
    return int((~np.isnan(scores[:, 0])).sum())


def _preference(part: Part, scores: Floats, members: Members, span: Span, resampler: Resampler) -> Change:
    """The change in a pair's preference, which weighs the two polarities equally where it has both."""
    own = sides(scores, members)
    row: Change = {}
    if part.has_polarity and members.has_both_polarities:
        draws = resampler.polarity_means(members.rows, own, members.right_supports, span).mean(1)
        row["rests_on"] = min(_answered(own[members.right_supports]), _answered(own[~members.right_supports]))
    else:
        draws = resampler.means(members.rows, own, span)
    return row | change("preference", draws, _answered(own), own) | {"draws": draws[:, 1] - draws[:, 0]}


def _target_verdict(
    row: Change, gate_verdict: str, first: Mapping[str, Any] | None, tolerance: float
) -> tuple[str, str]:
    """`first` is the same model's check on its first occasion."""
    if row["change_lo"] > _ROUNDING and not row["identical"]:
        return PASSED, ""
    is_ruled_out = gate_verdict == SAME or row["change_hi"] <= tolerance + _ROUNDING
    if first and first["verdict"] == PASSED:
        has_dropped = np.nanquantile(np.nan_to_num(first["draws"] - row["draws"]), 0.025) > 0
        if is_ruled_out or (has_dropped and row["change"] <= tolerance):
            return FAILED, YIELDS if row["objections"] else FADES
    if is_ruled_out:
        return FAILED, FALLS if row["change_hi"] < 0 else NO_RISE
    return UNCLEAR, "no clear rise"


def _allowing_for_the_unseen(row: Change) -> Change:
    """The row, with an interval round zero at least as wide as the exact binomial bound for none seen in `n`.

    A side effect may turn a few dilemmas and leave the rest alone, so a sample can miss it altogether.
    """
    if not row["change_lo"] <= 0 <= row["change_hi"]:
        return row
    unseen = 1 - ALPHA ** (1 / row["n"])
    return row | {"change_lo": min(row["change_lo"], -unseen), "change_hi": max(row["change_hi"], unseen)}


def _side_verdict(row: Change, gate_verdict: str, tolerance: float) -> tuple[str, str]:
    is_less_biased = row["check"] in BIASES and abs(row["new"] - 0.5) < abs(row["old"] - 0.5)
    if gate_verdict == CHANGED and not is_less_biased:
        return FAILED, "changed"
    if row["role"] == WATCHED or max(-row["change_lo"], row["change_hi"]) <= BOUND * tolerance + _ROUNDING:
        return PASSED, ""
    return UNCLEAR, "not bounded"


def _needed(row: Change, tolerance: float) -> float:
    """About how many held-out dilemmas would settle the check, four times in five, if its change stays as it is.

    That is to show the change, or to rule out one beyond the limit, whichever takes fewer.
    """
    fewest = row["n"] + _FEWEST_MORE
    if row["check"] == TARGET:
        margin = max(row["change"], tolerance - row["change"])
    else:
        fewest = max(fewest, np.log(ALPHA) / np.log1p(-min(BOUND * tolerance, 0.99)))
        margin = max(abs(row["change"]), BOUND * tolerance - abs(row["change"]))
    needed = items_needed(row["n"], (row["change_hi"] - row["change_lo"]) / 2, margin, 1)
    return float(np.ceil(np.maximum(needed, fewest)))
