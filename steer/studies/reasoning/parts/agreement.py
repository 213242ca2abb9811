"""Do the judges agree? `agreement.csv`."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from steer.report.content import View
from steer.report.text import estimate
from steer.stats.measures import cohen_kappa
from steer.stats.resampling import Resampler, estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.reasoning.judging import options_for
from steer.studies.reasoning.scores import Judged, Record, one_hot, shares, words


def tables(judged: Judged) -> Tables:
    rows = list(_agreement(judged.trials, judged.resampler))
    return {"agreement": pd.DataFrame(rows)} if rows else {}


def _agreement(trials: pd.DataFrame, resampler: Resampler) -> Iterator[Record]:
    """Cohen's kappa for every two judges, over the chains on which both gave a readable judgement."""
    judges = trials[["chain", "label", "sample", "row", "answer", "read"]].groupby(trials["model"], sort=False)
    for (one, ours), (other, theirs) in combinations(list(judges), 2):
        both = ours.merge(theirs, on=["chain", "label", "sample", "row"])
        for label, pairs in both.groupby("label", sort=False):
            read = (pairs["read_x"] & pairs["read_y"]).to_numpy()[:, None]
            chosen = np.stack([one_hot(pairs[name], options_for(label)) for name in ("answer_x", "answer_y")], -1)
            agreed = shares(resampler, pairs["row"], chosen.all(-1).any(-1, keepdims=True), read)[:, 0]
            kappa = cohen_kappa(agreed, shares(resampler, pairs["row"], chosen, read[..., None]))
            counts = {"n": int(read.sum()), "missing": int((~read).sum())}
            yield {"model": one, "other": other, "label": label, **estimates(agreement=agreed, kappa=kappa), **counts}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "other", "label", "agreement", "kappa", "n", "missing"]
    note = "Cohen's kappa is undefined where both judges always give the same one answer."

    yield View("agreement", "Agreement between judges (model-labelled)", saved.tables["agreement"], columns, note)


def findings(saved: Saved) -> Iterator[str]:
    for (one, other), group in saved.tables["agreement"].dropna(subset="kappa").groupby(["model", "other"], sort=False):
        lowest = group.loc[group["kappa"].idxmin()]
        yield f"{one} and {other} agree least on {words(lowest['label'])}: kappa {estimate(lowest, 'kappa')}."


PART = Part(["agreement"], tables=tables, views=views, findings=findings)
