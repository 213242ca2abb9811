"""From two results folders to a folder that says what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path

import pandas as pd

from steer.analysis.comparing import figures, words
from steer.analysis.comparing.accuracy import CLASH, ROBUSTNESS
from steer.analysis.comparing.differences import cautions, differences, provenance
from steer.analysis.comparing.flips import explorer, flipped_trials, flips_table
from steer.analysis.comparing.pairing import Match
from steer.analysis.comparing.runs import Run, match_models, read_runs
from steer.analysis.comparing.sharing import refuse_shared_replies
from steer.analysis.comparing.values import STEERABILITY, fewest_dilemmas
from steer.analysis.comparing.verdicts import CHANGED, SAME, VERDICTS, judge, overall
from steer.config import is_simulated
from steer.errors import InputError, listing
from steer.report.content import Analysis, Presentation
from steer.results import Review
from steer.results.folder import check_folder

_LAYOUTS = {"steerability": STEERABILITY, "clash": CLASH, "robustness": ROBUSTNESS}
_FILES = ["changes.csv", "flips.csv", "summary.md", "report.html", *(f"tables/{name}.tex" for name in VERDICTS)]


class Comparison(Review):
    """What changed between two runs."""

    @property
    def verdict(self) -> str:
        """`changed` if a gated measure has, else `unclear` if a required one is, else `same`."""
        return self.manifest["verdict"]

    def passes(self, *, strict: bool = True) -> bool:
        """Whether `steer compare` exits with 0: the verdict is `same` or, unless `strict`, `unclear`."""
        return self.verdict == SAME if strict else self.verdict != CHANGED


def compare(
    old: Path, new: Path, tolerance: float, models: Sequence[str] | None = None, out: Path | None = None
) -> Comparison:
    """Compare the folders, and write the comparison. Runs that cannot be compared raise InputError."""
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) <= 1):
        raise InputError(f"--tolerance {tolerance}: give a share from 0 to 1, such as 0.1 for ten percentage points.")
    folder, tolerance = out or Path("results/compare"), float(tolerance)
    check_folder(folder, _FILES, command="compare")
    matches = match_runs(*read_runs(old, new), models)
    for match in matches:
        refuse_shared_replies(match)
    changes, flips = changes_table(matches, tolerance), flips_table(matches)
    for match in matches:
        _check_answered(match, changes[changes["model"] == match.models[1]])
    mark = "Recorded answers." if any("answers" in run.manifest for run in matches[0].runs) else ""
    findings, plots, item = [], [], matches[0].layout.item
    for match in matches:
        own, flipped = (table[table["model"] == match.models[1]] for table in (changes, flips))
        findings += words.findings(match, own, flipped)
        plots += figures.plots(match, own, mark)
    warnings = list(cautions(matches, changes, chosen=models is not None))
    analysis = Analysis({"changes": changes, "flips": flips}, list(words.views(changes, item)), findings, warnings)
    replies = flipped_trials(matches, flips)
    presentation = Presentation(
        words.title(matches),
        words.method(matches[0], tolerance),
        [replace(plot, headline=plot is plots[0]) for plot in plots],
        explorer(matches[0], replies) if len(flips) else None,
        question="Did the answers change by more than the tolerance, and more than noise explains?",
        verdict=words.verdict(changes, tolerance),
        banners=list(_banners(matches)),
        provenance=list(provenance(matches)),
    )
    facts = {"old": str(old), "new": str(new), "tolerance": tolerance, "differences": differences(matches)}
    comparison = Comparison.of("compare", folder, analysis, presentation, replies, verdict=overall(changes), **facts)
    comparison.write()
    return comparison


def match_runs(old: Run, new: Run, models: Sequence[str] | None = None) -> list[Match]:
    if old.study != new.study:
        raise InputError(
            f"{old.folder} is a {old.study} study, and {new.folder} a {new.study} one. Give two of a kind."
        )
    if old.study not in _LAYOUTS:
        raise InputError(f"{old.folder}: a {old.study} study cannot be compared. These can: {listing(list(_LAYOUTS))}.")
    matches = [Match(_LAYOUTS[old.study], (old, new), labels) for labels in match_models(old, new, models)]
    for match in (match for match in matches if match.questions.empty):
        raise InputError(f"{match.name}: the runs share no question, since {_why_apart(match)}")
    return matches


def changes_table(matches: Sequence[Match], tolerance: float) -> pd.DataFrame:
    """`changes.csv`. All the models' measures are judged together, since any one of them can fail the gate."""
    rows = (
        row | {"old_model": match.models[0], "model": match.models[1]}
        for match in matches
        for row in match.layout.changes(match)
    )
    return judge(rows, tolerance)


def _why_apart(match: Match) -> str:
    for column in match.keys:
        old, new = (list(trials[column].unique()) for trials in match.trials)
        if set(old).isdisjoint(new):
            before, after = listing(old, 3), listing(new, 3)
            return f"the old run's {column}s are {before}, and the new run's {after}. Ask both the same."
    if match.rewritten:
        ids = listing(match.rewritten, 3)
        return f"the same ids ({ids}) are other {match.layout.item}s in each. Give both one data set."
    return "they asked different ones. Run the same experiment for both."


def _check_answered(match: Match, changes: pd.DataFrame) -> None:
    """Refuse runs with too few answers to show anything. A model that has begun to refuse has changed instead."""
    fewest = fewest_dilemmas(match) if match.layout is STEERABILITY else 1
    sizes = changes.loc[changes["measure"].isin(["pref_base", "strength", "accuracy"]), "n"]
    if (sizes >= fewest).any() or overall(changes) == CHANGED:
        return
    lack = "no answered question"
    if match.layout is STEERABILITY:
        lack = (
            f"no eligible pair or value. One needs {fewest} dilemmas with answers in both, and a value must be seen "
            "both supporting and opposing an action"
        )
    raise InputError(
        f"{match.name}: the runs share {lack}. Their nonanswers.csv counts the missing answers; "
        "`steer run EXPERIMENT --retry STATUS` asks again."
    )


def _banners(matches: Sequence[Match]) -> Iterator[str]:
    if simulated := list(dict.fromkeys(label for match in matches for label in match.models if is_simulated(label))):
        yield f"Simulated subjects, not language models: {listing(simulated)}."
    if any(run.labelled_by(label) for match in matches for run, label in zip(match.runs, match.models, strict=True)):
        yield "Judge-labelled: a model decided which side each reply took."
    if recorded := list(dict.fromkeys(run.folder for run in matches[0].runs if "answers" in run.manifest)):
        yield f"Recorded answers, from a file and not from a model asked in that run: {listing(recorded)}."
