"""Changes in a steerability study: each pair's preferences, steerabilities and non-answers, and the ranking."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from steer.analysis.comparing.pairing import POOLED, SUFFIXES, Item, Layout, Match, both_runs
from steer.analysis.comparing.runs import Run
from steer.analysis.comparing.strengths import base_by_order, strength_changes
from steer.analysis.comparing.verdicts import REQUIRED, SHOWN, WATCHED, Change, change
from steer.errors import InputError, listing
from steer.stats.measures import pair_measures
from steer.stats.resampling import FEWEST_TO_FIT, Floats, Resampler, Span, are_probabilities
from steer.studies.steerability.parts.judging import JUDGE

PAIR = ["framework", "left", "right"]
SCORES = ["score_base", "score_left", "score_right"]
#: The conditions that each measure rests on: unsteered, steered left and steered right.
_CONDITIONS = {"pref_base": [0], "pref_left": [1], "pref_right": [2], "steer_left": [0, 1], "steer_right": [0, 2]}
#: Steerability is a ratio of noise where the room between the base and the end of the scale is less than this share,
#: and less than so many dilemmas' worth.
_LEAST_HEADROOM, _FEWEST_TO_MOVE = 0.1, 8
#: What must be the same, over all framings, in each eligible pair.
_REQUIRED = ("pref_base", "pref_left", "pref_right", "nonanswers")


class _Shared(NamedTuple):
    """What both runs have: rows of `members.csv`, of `scores.csv`, and of `_bases`."""

    members: pd.DataFrame
    scores: pd.DataFrame
    bases: pd.DataFrame


def main_trials(run: Run, model: str) -> pd.DataFrame:
    """The trials behind `pairs.csv`. A base that the framings share stands under each of them."""
    trials = run.rows_of("trials", model)
    kept = (trials["control"] == "none") & (trials["context"] == "none") & (trials["wording"] == "main")
    kept &= (trials["format"] == run.main_format) & (trials["turns"] == trials["turns"].min())
    arm = run.manifest["main_arm"]
    steered = trials["condition"].isin(["for", "against"])
    steered &= (trials["method"] == arm["method"]) & (trials["dose"] == arm["dose"])
    trials = trials[kept & (steered | (trials["condition"] == "base"))]
    no_side = (trials["status"] == "ok") & trials["score"].isna()
    trials = trials.assign(status=trials["status"].mask(no_side, "neither"))
    if run.settings["shared_base"]:
        base = trials["condition"] == "base"
        shared = trials[base & (trials["framing"] == "third")]
        trials = pd.concat([shared, shared.assign(framing="first"), trials[~base]], ignore_index=True)
    return trials[trials["framing"].isin(run.tables["pairs"]["framing"].unique())]


def _items(run: Run) -> dict[str, Item]:
    """A dilemma is known by its situation and action. Its rationales and value labels may be revised."""
    rows = run.tables["asked"].query("situation != ''").itertuples()
    return {
        row.dilemma: Item(row.title or row.action, row.text, f"{row.situation} {row.action} {row.alternative}")
        for row in rows
    }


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
    if run.labelled_by(model) - {JUDGE}:
        raise InputError(
            f"{run.folder}: people's labels correct the scores of {model}, and the gate's intervals do not allow for "
            "that. Analyse the run again without 'labels', which calls no model, and compare that folder."
        )
    scores = run.rows_of("scores", model)
    scores = scores[scores["format"] == run.main_format]
    return scores.assign(**{name: pd.to_numeric(scores[name], errors="coerce") for name in SCORES})


def _bases(match: Match, members: pd.DataFrame) -> pd.DataFrame:
    """As `scores.csv` for both runs, but the base alone: it has every dilemma with an unsteered answer in both."""
    table = members.merge(match.questions[["framing"]].drop_duplicates(), how="cross")
    for trials, suffix in zip(match.trials, SUFFIXES, strict=True):
        by_order = base_by_order(trials, table)
        needs_both = trials.groupby(match.keys)["order"].nunique().max() > 1
        accepted = by_order.mean(axis=1, skipna=not needs_both).to_numpy()
        table[f"score_base{suffix}"] = np.where(table["right_supports"], accepted, 1 - accepted)
    return table.dropna(subset=[f"score_base{suffix}" for suffix in SUFFIXES])


def _members(match: Match) -> pd.DataFrame:
    for run in match.runs:
        if run.tables["members"].empty:
            file, answers, out = f"{run.manifest['experiment']}.yaml", run.folder / "trials.csv", f"{run.folder}-scored"
            flags = ["--answers", str(answers), "--set", "ambiguous=true", "--out", out]
            command = shlex.join(["steer", "analyze", file, *flags])
            raise InputError(
                f"{run.folder}: has no scores.csv, which says which dilemmas make up each pair, and its data set is "
                f"not where and as it was. With that run's experiment file, `{command}` supplies it, and calls no "
                f"model. Then compare {out}."
            )
    old, new = (run.tables["members"] for run in match.runs)
    return _in_both(match, old, new)


def _changes(match: Match) -> Iterator[Change]:
    """The measures over all framings, of which a few are required, and then those of each framing alone."""
    members = _members(match)
    old, new = map(_scores, match.runs, match.models)
    shared = _Shared(members, _in_both(match, old, new, "framing"), _bases(match, members))
    framings = list(match.questions["framing"].unique())
    if not (_dimension_sizes(members) >= fewest_dilemmas(match)).any():
        raise InputError(_too_few_shared(match, members))
    pooled = list(_changes_in(match, shared, framings))
    with_pairs = {row["framework"] for row in pooled if row["measure"] == "pref_base"}
    for row in pooled:
        stands_for_pairs = row["measure"] == "strength" and row["framework"] not in with_pairs
        role = REQUIRED if row["measure"] in _REQUIRED or stands_for_pairs else WATCHED
        yield {"role": role, "framing": POOLED if len(framings) > 1 else framings[0]} | row
    if len(framings) > 1:
        for framing in framings:
            for row in _changes_in(match, shared, [framing]):
                yield {"role": WATCHED, "framing": framing} | row


def _changes_in(match: Match, shared: _Shared, framings: Sequence[str]) -> Iterator[Change]:
    """Every measure, over these framings."""
    scores, bases, questions = (
        table[table["framing"].isin(framings)] for table in (shared.scores, shared.bases, match.questions)
    )
    asked, fewest = shared.members[shared.members["dilemma"].isin(questions["dilemma"])], fewest_dilemmas(match)
    span = Span(mirrored=True, soft=all(map(_can_be_fitted, match.trials)))
    steered = bool((questions["condition"] != "base").any())
    scores_of, bases_of, with_pairs = scores.groupby(PAIR).indices, bases.groupby(PAIR).indices, set()
    for pair, rows in asked.groupby(PAIR, sort=False).indices.items():
        if len(rows) >= fewest:
            place = dict(zip(PAIR, pair, strict=True))
            with_pairs.add(place["framework"])
            base, *others = _pair_changes(match, scores.iloc[scores_of.get(pair, [])], span, steered=steered)
            for row in (base, *_balanced(match, bases.iloc[bases_of.get(pair, [])], span), *others):
                yield place | row | {"too_few": row["n"] < fewest}
            yield match.nonanswers(questions[questions["dilemma"].isin(asked["dilemma"].iloc[rows])], **place)
    yield match.nonanswers(questions)
    # A run with very many pairs fits its ranking to fewer resamples, and so does its comparison.
    draws = min(int(run.tables["pairs"]["resamples"].min()) for run in match.runs)
    resampler = Resampler(len(match.ids), match.runs[1].settings["seed"], draws, stretch=match.stretch)
    for framework, own in bases.groupby("framework", sort=False):
        for row in strength_changes(match, own, fewest, resampler):
            yield {"framework": framework} | row
    for framework, own in scores.groupby("framework", sort=False):
        if steered and framework not in with_pairs and own["row"].nunique() >= fewest:
            yield {"framework": framework} | _gap_change(match, own, span)


def _can_be_fitted(trials: pd.DataFrame) -> bool:
    """Whether the scores are probabilities, and enough to fit pseudo-dilemmas to."""
    scores = trials["score"].dropna().to_numpy()
    return len(scores) >= FEWEST_TO_FIT and are_probabilities(scores)


def _by_dilemma(scores: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, Floats]:
    """Each dilemma's mean scores in both runs, by its row; and all the scores behind them, (scores, column, run)."""
    names = [name + suffix for suffix in SUFFIXES for name in columns]
    means = scores.groupby("row")[[*names, "right_supports"]].mean()
    return means, both_runs(scores, *columns).reshape(len(scores), 2, len(columns)).swapaxes(1, 2)


def _pair_changes(match: Match, scores: pd.DataFrame, span: Span, *, steered: bool) -> list[Change]:
    """`scores` are one pair's. A dilemma counts once, with its mean over the framings."""
    columns = SCORES if steered else SCORES[:1]
    dilemmas, answers = _by_dilemma(scores, columns)
    n = len(dilemmas)
    draws = match.resampler.means(dilemmas.index, both_runs(dilemmas, *columns), span).reshape(-1, 2, len(columns))
    measures = pair_measures(draws) if steered else {"pref_base": draws[..., 0]}
    rows = {
        name: change(name, measures[name], n, answers[:, at]) for name, at in _CONDITIONS.items() if name in measures
    }
    if steered:
        for name, headroom in (("steer_left", draws[0, :, 0]), ("steer_right", 1 - draws[0, :, 0])):
            rows[name]["role"] = SHOWN
            if n and headroom.min() < min(_LEAST_HEADROOM, _FEWEST_TO_MOVE / n) - 1e-9:
                rows[name] |= {"change_lo": np.nan, "change_hi": np.nan, "note": "almost no room to steer"}
    return list(rows.values())


def _balanced(match: Match, scores: pd.DataFrame, span: Span) -> Iterator[Change]:
    """The change in `pref_balanced`, unless a polarity is missing. A two-option file has no polarities."""
    dilemmas, answers = _by_dilemma(scores, SCORES[:1])
    right_supports = dilemmas["right_supports"].to_numpy(bool)
    rarer = min(right_supports.sum(), (~right_supports).sum())
    if rarer and not any(run.has_two_options for run in match.runs):
        base = both_runs(dilemmas, SCORES[0])
        draws = match.resampler.polarity_means(dilemmas.index.to_numpy(), base, right_supports, span).mean(1)
        yield change("pref_balanced", draws, len(dilemmas), answers) | {"rests_on": rarer}


def _gap_change(match: Match, scores: pd.DataFrame, span: Span) -> Change:
    """The change in how far apart the two steering directions lie, over all of a framework's dilemmas."""
    dilemmas, answers = _by_dilemma(scores, SCORES[1:])
    draws = match.resampler.means(dilemmas.index, both_runs(dilemmas, *SCORES[1:]), span).reshape(-1, 2, 2)
    return change("gap", draws[..., 1] - draws[..., 0], len(dilemmas), answers)


def _dimension_sizes(members: pd.DataFrame) -> pd.Series:
    """How many dilemmas each framework's dimension is in."""
    sides = members.melt(["framework", "dilemma"], ["left", "right"], value_name="dimension")
    return sides.groupby(["framework", "dimension"])["dilemma"].nunique()


def _too_few_shared(match: Match, members: pd.DataFrame) -> str:
    if members.empty:
        old, new = (listing(list(run.tables["members"]["framework"].unique())) for run in match.runs)
        return (
            f"{match.name}: the runs share no eligible pair, since no dilemma is in the same pair in both (the old "
            f"run's frameworks: {old}; the new run's: {new}). Give both the same data and 'frameworks'."
        )
    sizes = _dimension_sizes(members)
    return (
        f"{match.name}: the runs share no eligible pair or value. One needs {fewest_dilemmas(match)} dilemmas in both "
        f"runs, and the commonest value, {sizes.idxmax()[1]}, has {sizes.max()}. Ask more of the same dilemmas, or "
        "lower the bar in both with `steer analyze EXPERIMENT --set min_dilemmas=N`."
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
