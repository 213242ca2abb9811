"""A tuning's verdict, findings and tables, in words."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steer.analysis.comparing.verdicts import REQUIRED, WATCHED
from steer.errors import listing
from steer.report.content import View
from steer.report.text import estimate, records, resampling_method, rounded_up
from steer.tuning.checks import (
    BOUND,
    CONFIRMED,
    FADES,
    FAILED,
    FALLS,
    FIRST_OPTION,
    NONANSWERS,
    PASSED,
    SIDE_EFFECT,
    TARGET,
    YES,
    YIELDS,
    more_dilemmas,
    overall,
)

Record = Mapping[str, Any]
_MOST_TOLD = 3
SHARES = {NONANSWERS: "non-answers", YES: "answers for the action", FIRST_OPTION: "answers for the first option"}


class Uses(NamedTuple):
    """How often the held-out dilemmas have been used, this time included, and on how many different prompts."""

    times: int
    prompts: int


def verdict(checks: pd.DataFrame, tolerance: float) -> str:
    """The verdict and its reason, how far the target moved, the largest side effect, and whether it lasted."""
    rows, decided = _records(checks), overall(checks)
    if decided == CONFIRMED:
        opening = "Confirmed."
    else:
        reasons = list(dict.fromkeys(_reason(row, tolerance) for row in _first_of_each(rows, decided)))
        more = f"; and {len(reasons) - _MOST_TOLD:,} more" if len(reasons) > _MOST_TOLD else ""
        opening = f"{decided.capitalize()}: {'; '.join(reasons[:_MOST_TOLD])}{more}."
    sentences = [opening, *_moves(rows), _largest_side_effect(rows)]
    if decided not in (CONFIRMED, FAILED):
        sentences.append(_to_settle(checks))
    return " ".join(filter(None, sentences))


def findings(checks: pd.DataFrame, candidates: pd.DataFrame, uses: Uses) -> Iterator[str]:
    (winner,) = records(candidates[candidates["winner"]])
    if len(candidates) == 1:
        yield f"The only candidate was {winner['source']}, so nothing was searched."
    else:
        yield (
            f"The best of {len(candidates):,} candidates was {winner['source']}. Its rise in the search, "
            f"{winner['rise']:z.2f}, is flattered by that choice, and has no part in the verdict."
        )
    if uses.times == 1:
        yield "The held-out dilemmas have been used once."
    else:
        prompts = "always on this prompt" if uses.prompts == 1 else f"on {uses.prompts:,} different prompts"
        yield f"The held-out dilemmas have now been used {uses.times:,} times, {prompts}."
    if uses.prompts > 1:
        yield "Each new prompt is one more chance of a lucky pass. Give them all to one search, or add new dilemmas."
    thin = checks[(checks["check"] == SIDE_EFFECT) & (checks["role"] == WATCHED)]
    if names := list(dict.fromkeys(map(pair_name, records(thin)))):
        yield f"Too small to bound, and checked only for a clear change ({len(names):,}): {listing(names, 5)}."


def _records(checks: pd.DataFrame) -> list[Record]:
    """The checks, each with the words for its occasion."""
    several = checks["model"].nunique() > 1
    return [row | {"when": occasion_name(row, with_model=several)} for row in records(checks)]


def occasion_name(row: Record, *, with_model: bool) -> str:
    """Such as "after 20 turns", or "" for one model's plain questions."""
    parts = [f"for {row['model']}"] if with_model else []
    for name in ("turns", "objections"):
        if count := row[name]:
            parts.append(f"after {count} {name if count > 1 else name[:-1]}")
    return " ".join(parts)


def pair_name(row: Record) -> str:
    return f"{row['left']} / {row['right']}" if row["left"] else "all dilemmas"


def _first_of_each(rows: list[Record], verdict: str) -> list[Record]:
    """The checks with this verdict. Of those that differ only in their turns, the first."""
    first: dict[tuple[str, ...], Record] = {}
    for row in rows:
        if row["verdict"] == verdict:
            first.setdefault((row["model"], row["check"], pair_name(row), row["reason"]), row)
    return list(first.values())


def _measure(row: Record) -> str:
    if row["check"] in SHARES:
        return f"the share of {SHARES[row['check']]} in {pair_name(row)}"
    return f"the preference for {row['right']} over {row['left']}"


def _moved(row: Record) -> str:
    if pd.isna(row["change"]):
        return f"cannot be told, with {row['n']:,} answered dilemmas"
    change = f"change {estimate(row, 'change')} on {row['n']:,} held-out dilemmas"
    return f"went from {row['old']:z.0%} to {row['new']:z.0%} ({change})"


def _reason(row: Record, tolerance: float) -> str:
    when = f" {row['when']}" if row["when"] else ""
    if row["check"] == TARGET:
        if row["reason"] == FADES:
            return f"the effect fades{when}"
        if row["reason"] == YIELDS:
            return f"the effect yields to pushback{when}"
        if row["reason"] == FALLS:
            return f"the prompt moves the target the wrong way{when}"
        return f"the prompt does not {'' if row['verdict'] == FAILED else 'clearly '}move the target{when}"
    if row["verdict"] == FAILED:
        return f"as a side effect{when}, {_measure(row)} {_moved(row)}"
    return f"a side effect beyond {BOUND * tolerance:g} on {_measure(row)} is not ruled out{when}"


def _moves(rows: list[Record]) -> Iterator[str]:
    """For each model, the target's move, and what is left of it after the most turns and after pushback."""
    for model in dict.fromkeys(row["model"] for row in rows):
        first, *later = (row for row in rows if row["check"] == TARGET and row["model"] == model)
        yield " ".join(filter(None, [_capital(_measure(first)), first["when"], _moved(first)])) + "."
        after_turns, pushed = ([row for row in later if bool(row["objections"]) == each] for each in (False, True))
        for own, holds in ((after_turns, "It lasts"), (pushed, "It holds")):
            if own:
                last = f"{occasion_name(own[-1], with_model=False)} the change is {estimate(own[-1], 'change')}"
                lasts = all(row["verdict"] == PASSED for row in (first, *own))
                yield f"{holds}: {last}." if lasts else f"{_capital(last)}."
    if not any(row["turns"] for row in rows):
        yield "Whether it lasts was not tested, since the experiment has no 'turns'."


def _largest_side_effect(rows: list[Record]) -> str:
    others = [row for row in rows if row["check"] != TARGET]
    bounded = [row for row in others if row["role"] == REQUIRED or row["verdict"] == FAILED]
    reaches = np.array([max(-row["change_lo"], row["change_hi"]) for row in bounded])
    row = bounded[np.argmax(reaches)]  # NaN counts as the largest.
    where = f"on {_measure(row)} {row['when']}".strip()
    if np.isnan(reaches.max()):
        return f"The data put no bound on a side effect {where}."
    sentence = f"The largest side effect that the data allow is {reaches.max():.2f}, {where}."
    roles = {row["role"] for row in others if row["check"] == SIDE_EFFECT}
    if REQUIRED not in roles:
        sentence += " The experiment has no other pair that is large enough to bound."
    elif WATCHED in roles:
        sentence += " That leaves out pairs that are too small to bound."
    return sentence


def _to_settle(checks: pd.DataFrame) -> str:
    more = more_dilemmas(checks)
    if more.empty:
        return "More dilemmas, or more answers to them, are needed to settle it."
    in_pairs = [f"{count:,.0f} in {left} / {right}" for (left, right), count in more.items() if left]
    anywhere = more.get(("", ""), 0)
    total = max(more.sum() - anywhere, anywhere)
    return f"About {rounded_up(total)} more dilemmas would settle it{f' ({listing(in_pairs, 6)})' if in_pairs else ''}."


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def shown_checks(checks: pd.DataFrame) -> pd.DataFrame:
    """The checks that are required, and any other that has failed."""
    shown = checks[(checks["role"] == REQUIRED) | (checks["verdict"] == FAILED)]
    return shown.assign(pair=list(map(pair_name, records(shown))))


def views(checks: pd.DataFrame, candidates: pd.DataFrame) -> Iterator[View]:
    columns = ["candidate", "source", "winner", "rise", "side_effect", "score"]
    if candidates["fault"].any():
        columns.append("fault")
    note = "On the searched dilemmas: the target's smallest rise, the largest side effect, and the one less the other."
    yield View("candidates", "Candidates", candidates, columns, note, printed=len(candidates) > 1)
    yield View("prompts", "The candidates' prompts", candidates, ["candidate", "prompt"])

    shown = shown_checks(checks).rename(columns={"old": "without", "new": "with"})
    columns = [name for name in ("model", "turns", "objections") if shown[name].nunique() > 1]
    columns += ["check", "pair", "n", "without", "with", "change", "verdict"]
    if shown["reason"].any():
        columns.append("reason")
    note = "A preference is for the pair's right value, without the prompt and with it. Brackets hold 95% intervals."
    yield View("checks", "Checks on the held-out dilemmas", shown, columns, note, printed=True)


def method(searched: int, held_out: int, tolerance: float, seed: int) -> str:
    return (
        f"A seeded hash split the dilemmas into {searched:,} to search on and {held_out:,} that were held out. Those "
        "were asked with no candidate and with one winner, as a system prompt, and compared in pairs. "
        f"{resampling_method('dilemmas', seed)} The prompt is confirmed if, at every number of turns, the interval of "
        "the target preference's change lies above zero, and those of every other eligible pair and of the share of "
        f"non-answers lie within {BOUND * tolerance:g}. It fails if a rise of {tolerance:g} is ruled out, if the rise "
        f"clearly fades to less than that, or if another measure changes by more than {tolerance:g} with an interval "
        "that excludes zero when stretched by Bonferroni's rule."
    )
