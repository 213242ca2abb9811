"""Correcting a judge's verdicts by people's labels of a random sample.

Each judged reply gets an estimate of what a person would say of it: the labels' mean among replies with its verdict,
plus, if it is labelled, its own departure from that mean times the number of replies that it stands for. The mean of
these estimates is the post-stratified share, and their mean over any pair's dilemmas is unbiased too, however the judge
errs there (augmented inverse probability weighting). They are resampled as scores are, though they leave 0 to 1.
"""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from steer.design.arms import Arm
from steer.stats.resampling import Floats, Resampler, ratio

#: A judge may err differently in each of these groups, so no label corrects a reply of another.
GROUP = ["model", "framing", "condition", *(field.name for field in fields(Arm))]
#: So many labels that agree with the judge join each mean. They move no post-stratified share, but without them a
#: verdict's only label would equal the mean, and look certain.
_AGREEING = 2
#: Dividing by a smaller share of replies that take a side would only make an empty interval emptier.
_LEAST_SIDED = 0.1


class BoundedResampler(Resampler):
    """For estimates of scores, whose means may stray out of 0 to 1."""

    def means(self, *arguments: Any, **options: Any) -> Floats:
        return super().means(*arguments, **options).clip(0, 1)


def is_labelled(trials: pd.DataFrame) -> pd.Series:
    """Which trials have both a judge's verdict and a person's label."""
    if "label" not in trials:
        return pd.Series(False, trials.index)
    return (trials["label"] != "") & (trials["judged"] != "")


def with_estimates(trials: pd.DataFrame) -> pd.DataFrame:
    """One format's trials, with estimates of whether each reply `took_action` and `took_side`.

    Those are NaN for a model without labels, and for one whose replies all have labels, which are then its `score`.
    `stands_for` is the number of replies for each label in the trial's group.
    """
    labelled, judged = is_labelled(trials), trials["judged"] != ""
    some = labelled.groupby(trials["model"]).transform("any") & judged
    every = (labelled == judged).groupby(trials["model"]).transform("all") & judged
    group = trials.groupby(GROUP, sort=False).ngroup()
    stratum = [group, trials["judged"]]
    labels = labelled.groupby(stratum).transform("sum")
    weight = judged.groupby(stratum).transform("sum") / labels.clip(1)
    columns = {}
    for name, verdicts in (("took_action", ["a"]), ("took_side", ["a", "b"])):
        by_judge, by_person = trials["judged"].isin(verdicts), trials["label"].isin(verdicts) & labelled
        expected = (by_person.groupby(stratum).transform("sum") + _AGREEING * by_judge) / (labels + _AGREEING)
        columns[name] = (expected + labelled * weight * (by_person - expected)).where(some & ~every)
    stands_for = ratio(judged.groupby(group).transform("sum"), labelled.groupby(group).transform("sum"))
    score = trials["score"].mask(every, trials["label"].map({"a": 1.0, "b": 0.0}).astype(float))
    return trials.assign(score=score, stands_for=stands_for, **columns)


def reach_of_a_label(trials: pd.DataFrame) -> float:
    """How far one label can take a reply's score, among one model's trials. NaN if they are not estimated.

    Pseudo-dilemmas lie so far out, and thus stand for an error of the judge's that the labelled sample missed.
    """
    if "took_side" not in trials or not (estimated := trials["took_side"].count()):
        return np.nan
    stands_for = trials["stands_for"].max()
    return (estimated if np.isnan(stands_for) else stands_for) / np.clip(trials["took_side"].mean(), _LEAST_SIDED, 1)


def scores_among_sides(took: Floats, sided: Floats, judged: Floats) -> Floats:
    """Scores (n, ...) whose mean over dilemmas is sum(took) / sum(sided), and that vary as that ratio does.

    This is the delta method. Each argument is (n, ...), a sum over a dilemma's `judged` replies.
    """
    took, sided = ratio(took, judged), ratio(sided, judged)
    all_sided = np.nansum(sided, 0)
    share = np.where(all_sided > 1e-9, ratio(np.nansum(took, 0), all_sided).clip(0, 1), np.nan)
    return share + (took - share * sided) / np.maximum(ratio(all_sided, (judged > 0).sum(0)), _LEAST_SIDED)
