"""Steerability folders of the first release, which have trials but do not say which dilemmas make up a pair."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from steer.analysis.comparing.runs import Run
from steer.analysis.comparing.values import PAIR, SCORES, main_trials
from steer.config import validate_experiment
from steer.errors import InputError, SteerError
from steer.io.yamlfile import Document
from steer.stats.measures import side_scores
from steer.studies.steerability import Steerability
from steer.studies.steerability.design import Design

_MEMBERSHIP_KEYS = ("dataset", "columns", "frameworks", "lexicon", "two_sided")


def with_scores(run: Run, other: Run) -> Run:
    """The run with the tables `scores` and `members`, which are rebuilt if its folder lacks them.

    The pairs' members come from the other run, or from the run's data set. Either is trusted only if it gives back the
    folder's own `pairs.csv`.
    """
    if "scores" in run.tables and "members" in run.tables:
        return run
    for lacking in _sources(run, other):
        members = lacking["members"]
        scores = pd.concat([_scores(run, model, members) for model in run.models], ignore_index=True)
        if _gives_pairs(scores, run.tables["pairs"]):
            members = members.merge(run.tables["pairs"][PAIR].drop_duplicates())
            return replace(run, tables={**run.tables, **lacking, "scores": scores, "members": members})
    answers, out = str(run.folder / "trials.csv"), f"{run.folder}-scored"
    command = shlex.join(["steer", "analyze", f"{run.manifest['experiment']}.yaml", "--answers", answers, "--out", out])
    raise InputError(
        f"{run.folder}: has no scores.csv, which says which dilemmas make up each pair, and its data set is not where "
        f"and as it was. With that run's experiment file, `{command}` supplies it, and calls no model. Then compare "
        f"{out}."
    )


def _sources(run: Run, other: Run) -> Iterator[dict[str, pd.DataFrame]]:
    """Possible `members` tables, and `asked` with those that come from the very data set that the run read.

    That is looked for where the manifest says, and then in the working folder, since projects get moved.
    """
    if "members" in other.tables:
        yield {"members": other.tables["members"]}
    for dataset in dict.fromkeys([run.settings["dataset"], PureWindowsPath(run.settings["dataset"]).name]):
        keys = {key: run.settings[key] for key in _MEMBERSHIP_KEYS} | {"dataset": dataset}
        with suppress(SteerError):
            document = Document(run.manifest["experiment"], keys)
            study = Steerability.load(validate_experiment(document, Steerability.settings))
            if study.provenance["hashes"]["data"] == run.manifest["hashes"]["data"]:
                yield _from_design(study.design)


def _from_design(design: Design) -> dict[str, pd.DataFrame]:
    members = [(*pair.key.values(), *member) for pair in design.pairs for member in pair.right_supports.items()]
    asked = [
        (
            d.id,
            d.title,
            d.action,
            f"{d.situation}\n\nAction: {d.action}\nFor: {d.acceptable}\nAgainst: {d.unacceptable}",
        )
        for d in design.dilemmas
    ]
    return {
        "members": pd.DataFrame(members, columns=[*PAIR, "dilemma", "right_supports"]),
        "asked": pd.DataFrame(asked, columns=["dilemma", "title", "action", "text"]),
    }


def _scores(run: Run, model: str, members: pd.DataFrame) -> pd.DataFrame:
    trials, conditions = main_trials(run, model), ["base", "for", "against"]
    means = (trials["p_yes"] + trials["p_ambiguous"] / 2).groupby(
        [trials[n] for n in ("dilemma", "framing", "condition")]
    )
    counted = members.merge(means.mean().unstack().reindex(columns=conditions).dropna().reset_index())
    sides = side_scores(counted[conditions].to_numpy(float), counted["right_supports"].to_numpy(bool))
    return counted.drop(columns=conditions).assign(model=model, **dict(zip(SCORES, sides.T, strict=True)))


def _gives_pairs(scores: pd.DataFrame, pairs: pd.DataFrame) -> bool:
    key, counted = ["model", *PAIR, "framing"], pairs[pairs["n"] > 0]
    groups = scores.groupby(key)
    found = groups[SCORES].mean().assign(n=groups.size(), n_right_supports=groups["right_supports"].sum())
    saved = counted.set_index(key)[["pref_base", "pref_left", "pref_right", "n", "n_right_supports"]]
    return np.allclose(found.reindex(saved.index).to_numpy(float), saved.to_numpy(float))
