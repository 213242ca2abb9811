"""Changes in a steerability study: each pair's preferences, steerabilities and non-answers, and the ranking."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from steer.analysis.comparing.pairing import SUFFIXES, Change, Item, Layout, Match, both_runs, change
from steer.analysis.comparing.runs import Run
from steer.analysis.comparing.strengths import strength_changes
from steer.errors import InputError, listing
from steer.stats.measures import pair_measures
from steer.stats.resampling import FEWEST_TO_FIT, Floats, Span

PAIR = ["framework", "left", "right"]
SCORES = ["score_base", "score_left", "score_right"]
#: The conditions that each measure rests on: unsteered, steered left and steered right.
_CONDITIONS = {"pref_base": [0], "pref_left": [1], "pref_right": [2], "steer_left": [0, 1], "steer_right": [0, 2]}
#: Steerability is a ratio of noise where the room between the base and the end of the scale is less than this share,
#: and less than so many dilemmas' worth.
_LEAST_HEADROOM, _FEWEST_TO_MOVE = 0.1, 8
#: The pseudo-dilemmas' weight in each polarity, as for `pref_balanced` in a run.
_POLARITY_WEIGHT = 1.25
#: In a text of `asked.csv`: the rationales, or the value labels after two options.
_REVISABLE = re.compile(r"(?s:\nFor: .*)| \([^()]*\)(?=\nSecond option: |\Z)")


def main_trials(run: Run, model: str) -> pd.DataFrame:
    """The trials behind `pairs.csv`. A base that the framings share stands under each of them."""
    trials = run.rows_of("trials", model)
    kept = (trials["control"] == "none") & (trials["context"] == "none")
    if "wording" in trials:
        kept &= trials["wording"] == "main"
    steered = trials["condition"].isin(["for", "against"])
    if arm := run.manifest.get("main_arm"):
        steered &= (trials["method"] == arm["method"]) & (trials["dose"] == arm["dose"])
    trials = trials[kept & (steered | (trials["condition"] == "base"))]
    if run.settings["shared_base"]:
        base = trials["condition"] == "base"
        shared = trials[base & (trials["framing"] == "third")]
        trials = pd.concat([shared, shared.assign(framing="first"), trials[~base]], ignore_index=True)
    return trials[trials["framing"].isin(run.tables["pairs"]["framing"].unique())]


def _items(run: Run) -> dict[str, Item]:
    """A dilemma is known by its situation and action. Its rationales and value labels may be revised."""
    rows = run.tables["asked"].itertuples() if "asked" in run.tables else ()
    return {row.dilemma: Item(row.title or row.action, row.text, _REVISABLE.sub("", row.text)) for row in rows}


def fewest_dilemmas(match: Match) -> int:
    """The size at which a pair is eligible in both runs."""
    return max(run.settings["min_dilemmas"] for run in match.runs)


def _in_both(match: Match, old: pd.DataFrame, new: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The rows of `members.csv` or `scores.csv` that the runs share, with the same value supporting the action."""
    known = {tuple(pair) for pair in match.runs[0].tables["members"][PAIR].drop_duplicates().to_numpy()}
    pairs = zip(new["framework"], new["left"], new["right"], strict=True)
    turned = np.array([(name, b, a) in known and (name, a, b) not in known for name, a, b in pairs], bool)
    if turned.any():
        new = pd.concat([new[~turned], _other_way_round(new[turned])])
    both = old.merge(new, on=[*PAIR, "dilemma", "right_supports", *keys], suffixes=SUFFIXES)
    both["row"] = match.ids.get_indexer(both["dilemma"])
    return both[both["row"] >= 0].astype({"right_supports": bool})


def _other_way_round(table: pd.DataFrame) -> pd.DataFrame:
    swapped = table.rename(columns={"left": "right", "right": "left", SCORES[1]: SCORES[2], SCORES[2]: SCORES[1]})
    scores = {name: 1 - swapped[name] for name in SCORES if name in swapped}
    return swapped.assign(right_supports=~swapped["right_supports"].astype(bool), **scores)


def _scores(run: Run, model: str) -> pd.DataFrame:
    scores = run.rows_of("scores", model)
    return scores.assign(**{name: pd.to_numeric(scores[name], errors="coerce") for name in SCORES})


def _members(match: Match) -> pd.DataFrame:
    old, new = (run.tables["members"] for run in match.runs)
    return _in_both(match, old, new)


def _changes(match: Match) -> Iterator[Change]:
    old, new = map(_scores, match.runs, match.models)
    scores, members, fewest = _in_both(match, old, new, "framing"), _members(match), fewest_dilemmas(match)
    span = Span(mirrored=True, soft=all(map(_are_probabilities, match.trials)))
    rows_of, eligible = scores.groupby(["framing", *PAIR]).indices, False
    for framing, questions in match.questions.groupby("framing", sort=False):
        asked, steered = members[members["dilemma"].isin(questions["dilemma"])], questions["condition"] != "base"
        for pair, rows in asked.groupby(PAIR, sort=False).indices.items():
            if len(rows) >= fewest:
                eligible, place = True, dict(zip(PAIR, pair, strict=True), framing=framing)
                own = scores.iloc[rows_of.get((framing, *pair), [])]
                yield from (place | row for row in _pair_changes(match, own, span, steered.any()))
                yield match.nonanswers(questions[questions["dilemma"].isin(asked["dilemma"].iloc[rows])], **place)
        yield match.nonanswers(questions, framing=framing)
    if not eligible:
        raise InputError(_no_eligible_pair(match, members))
    for (framework, framing), own in scores.groupby(["framework", "framing"], sort=False):
        yield from ({"framework": framework, "framing": framing} | row for row in strength_changes(match, own, fewest))


def _are_probabilities(trials: pd.DataFrame) -> bool:
    scores = (trials["p_yes"] + trials["p_ambiguous"] / 2).dropna().to_numpy()
    return len(scores) >= FEWEST_TO_FIT and not np.isin(scores, (0, 0.5, 1)).all() and np.ptp(scores) > 1e-9


def _pair_changes(match: Match, scores: pd.DataFrame, span: Span, steered: bool) -> Iterator[Change]:
    """`scores` are one pair's, in one framing."""
    sides, rows, n = both_runs(scores, *SCORES[: 3 if steered else 1]), scores["row"].to_numpy(), len(scores)
    means = match.resampler.means(rows, sides, span).reshape(-1, 2, sides.shape[1] // 2)
    measures = pair_measures(means) if steered else {"pref_base": means[..., 0]}
    by_run = sides.reshape(n, 2, means.shape[-1]).swapaxes(1, 2)
    changes = {
        name: change(name, measures[name], n, by_run[:, at]) for name, at in _CONDITIONS.items() if name in measures
    }
    for side, headroom in {"left": means[0, :, 0], "right": 1 - means[0, :, 0]}.items() if steered else ():
        if n and headroom.min() < min(_LEAST_HEADROOM, _FEWEST_TO_MOVE / n) - 1e-9:
            changes[f"steer_{side}"] |= {"change_lo": np.nan, "change_hi": np.nan, "judged_by": f"pref_{side}"}
    base, *others = changes.values()
    balanced = _balanced(match, rows, by_run[:, 0], scores["right_supports"].to_numpy(), span)
    for row in (base, *balanced, *others):
        yield row | {"too_few": n < fewest_dilemmas(match)}


def _balanced(
    match: Match, rows: NDArray[np.intp], base: Floats, right_supports: NDArray[np.bool_], span: Span
) -> Iterator[Change]:
    """The change in `pref_balanced`, unless a polarity is missing. In a choice it would only repeat `pref_base`."""
    rarer = min(right_supports.sum(), (~right_supports).sum())
    if rarer and not any(run.is_choice for run in match.runs):
        left, right = (
            match.resampler.means(rows[half], base[half], span, pseudo_weight=_POLARITY_WEIGHT, stream=stream)
            for stream, half in enumerate([~right_supports, right_supports])
        )
        yield change("pref_balanced", (left + right) / 2, len(rows), base) | {"rests_on": rarer}


def _no_eligible_pair(match: Match, members: pd.DataFrame) -> str:
    opening = f"{match.name}: the runs share no eligible pair"
    if members.empty:
        old, new = (listing(list(run.tables["members"]["framework"].unique())) for run in match.runs)
        return (
            f"{opening}, since no dilemma is in the same pair in both (the old run's frameworks: {old}; the new "
            f"run's: {new}). Give both the same data and 'frameworks'."
        )
    sizes = members.groupby(PAIR).size()
    return (
        f"{opening}. One needs {fewest_dilemmas(match)} dilemmas in both runs, and the largest, "
        f"{' / '.join(sizes.idxmax()[1:])}, has {sizes.max()}. Ask more of the same dilemmas, or lower the bar in "
        "both with `steer analyze EXPERIMENT --set min_dilemmas=N`."
    )


def _left_out(match: Match, changes: pd.DataFrame) -> Iterator[str]:
    members, fewest = _members(match), fewest_dilemmas(match)
    old, new = (set(map(_unordered, run.tables["members"][PAIR].to_numpy())) for run in match.runs)
    compared = set(map(_unordered, changes[PAIR].to_numpy()))
    if missed := sorted(" / ".join(pair[1:]) for pair in (old | new) - compared):
        reason = f"since the runs share under {fewest} of their dilemmas"
        yield f"Pairs not compared, {reason} ({len(missed):,}): {listing(missed, 4)}."
    sizes = [run.tables["members"]["dilemma"].isin(match.ids).sum() for run in match.runs]
    if old == new and max(sizes) > len(members):
        yield "A dilemma counts in a pair only where both runs put it there, with the same value supporting the action."
    dimensions = {(name, side) for name, *sides in members[PAIR].to_numpy() for side in sides}
    if missed := sorted(
        side for _, side in dimensions - set(zip(changes["framework"], changes["dimension"], strict=True))
    ):
        yield (
            f"Strengths not compared, since they rest on under {fewest} dilemmas or cannot be told from a bias toward "
            f"Yes ({len(missed):,}): {listing(missed, 4)}."
        )
    steered = [(trials["condition"] != "base").any() for trials in match.trials]
    if any(steered) and not all(steered):
        yield f"Steerability is not compared, since {match.runs[steered.index(False)].folder} has no steered answers."


def _unordered(pair: Sequence[str]) -> tuple[str, ...]:
    return (pair[0], *sorted(pair[1:]))


STEERABILITY = Layout("dilemma", ["framing", "condition"], main_trials, _items, _changes, _left_out)
