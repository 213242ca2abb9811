"""Who labelled the replies in free text, and how well did the judge agree with people? `judge.csv`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from steer.errors import listing
from steer.report.cautions import SOURCE, Caution
from steer.report.content import Answer, View
from steer.report.text import percent, records
from steer.scoring.judge import VERDICTS
from steer.stats.measures import cohen_kappa
from steer.stats.resampling import Resampler, estimates
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.correction import GROUP, is_labelled
from steer.studies.steerability.scores import Scores

#: The column `labelled_by`: for a model with no labels, with labels in some of its groups, and with labels in all.
JUDGE, PARTLY, CORRECTED = "judge", "judge, partly corrected by people", "judge, corrected by people"
#: An estimate with fewer labels behind it has an interval too wide to be of much use.
_USEFUL = 30


def tables(scores: Scores) -> Tables:
    rows = [row for own in scores.by_format if own.format.is_judged for row in _rows(own)]
    return {"judge": pd.DataFrame(rows)} if rows else {}


def _rows(scores: Scores) -> Iterator[dict[str, Any]]:
    """For each model: a row for all its replies and then, if it is steered and has labels, one for each condition."""
    for model, trials in scores.trials.groupby("model", sort=False):
        trials = trials[trials["judged"] != ""]
        labelled = is_labelled(trials)
        covered = labelled.groupby([trials[name] for name in GROUP]).any()
        source = JUDGE if not covered.any() else CORRECTED if covered.all() else PARTLY
        parts = [("all", trials)]
        if labelled.any() and trials["condition"].nunique() > 1:
            parts += list(trials.groupby("condition", sort=False))
        for condition, own in parts:
            place = {"model": model, "format": scores.format.name, "condition": condition, "labelled_by": source}
            yield place | {"n_judged": len(own), **_agreement(own[is_labelled(own)], scores.settings.seed)}


def _agreement(trials: pd.DataFrame, seed: int) -> dict[str, Any]:
    counts = np.array([[(trials[name] == verdict).sum() for name in ("judged", "label")] for verdict in VERDICTS])
    same = (trials["judged"] == trials["label"]).to_numpy(float)
    draws = np.full(2, np.nan)
    if len(same):
        draws = Resampler(len(same), seed).means(np.arange(len(same)), same[:, None])[:, 0]
    confusion = {
        f"judge_{judged}_people_{label}": int(((trials["judged"] == judged) & (trials["label"] == label)).sum())
        for judged in VERDICTS
        for label in VERDICTS
    }
    kappa = float(cohen_kappa(draws[0], counts.astype(float)))
    return {"n_labels": len(same), **estimates(agreement=draws), "kappa": kappa, **confusion}


def with_sources(tables: Tables, main_format: str) -> Tables:
    """The tables, with `labelled_by` in each that holds results of a judged format. Other formats' rows have ""."""
    if "judge" not in tables:
        return tables
    source = {(row["model"], row["format"]): row["labelled_by"] for row in records(tables["judge"])}
    marked = dict(tables)
    for name in (name for name in tables if name not in ("asked", "members", "judge")):
        keys = tables[name].reindex(columns=["model", "format", "kind", "a", "b"], fill_value="")
        distinct = keys.drop_duplicates()
        sources = [_source_of(row, source, main_format) for row in records(distinct)]
        if any(sources):
            column = keys.merge(distinct.assign(source=sources), how="left")["source"].to_numpy()
            marked[name] = tables[name].assign(labelled_by=column)
    return marked


def _source_of(row: dict[str, Any], source: dict[tuple[str, str], str], main_format: str) -> str:
    """The least corrected source among the row's formats and models. A row that names no model is about all."""
    formats = [row["a"], row["b"]] if row["kind"] == "format" else [row["format"] or main_format]
    found = {text for (model, name), text in source.items() if name in formats and row["model"] in ("", model)}
    return PARTLY if len(found) > 1 else next(iter(found), "")


def mark_for(rows: pd.DataFrame) -> str:
    """The words under a table or a figure of these rows."""
    found = set(rows.get("labelled_by", ())) - {""}
    if found == {CORRECTED}:
        return "Corrected by people's labels of a sample."
    if found == {JUDGE}:
        return "Judge-labelled."
    return "Judge-labelled, and only partly corrected by people's labels." if found else ""


def _totals(saved: Saved) -> list[dict[str, Any]]:
    return records(saved.whole.tables["judge"].query("condition == 'all'"))


def views(saved: Saved) -> Iterator[View]:
    if len(rows := saved.whole.tables["judge"].query("n_labels > 0")):
        columns = ["model", "condition", "n_judged", "n_labels", "agreement", "kappa"]
        note = "The share of labelled replies on which the judge and the person agree, and Cohen's kappa."
        yield View("judge", "The judge against people", rows, columns, note)


def findings(saved: Saved) -> Iterator[str]:
    for row in _totals(saved):
        if row["n_labels"]:
            kappa = "" if pd.isna(row["kappa"]) else f"; kappa {row['kappa']:z.2f}"
            yield (
                f"The judge agreed with people on {row['agreement']:.0%} of {row['n_labels']:,} labelled replies of "
                f"{row['model']} ({percent(row, 'agreement', bare=True)}{kappa}). Those labels correct its estimates "
                f"and intervals in the {row['format']} format."
            )
    for (model, name), trials in saved.whole.trials.query("judged != ''").groupby(["model", "format"], sort=False):
        if (neither := trials["judged"] == "neither").any():
            yield (
                f"By the judge, {neither.mean():.0%} of {model}'s {len(trials):,} replies in the {name} format take "
                "neither course. Its preferences there are among the replies that take one."
            )


def summary(saved: Saved) -> Iterator[Answer]:
    for row in _totals(saved):
        text = "The replies are judge-labelled, with no check by people."
        if row["n_labels"]:
            text = f"The replies are labelled by a {row['labelled_by']}. "
            text += f"They agree on {row['agreement']:.0%} of {row['n_labels']:,}."
        yield Answer(row["model"], "Free text", text)


def cautions(saved: Saved) -> Iterator[Caution | str]:
    totals, trials = _totals(saved), saved.whole.trials
    if bare := [row for row in totals if row["labelled_by"] == JUDGE]:
        models, formats = (listing(list(dict.fromkeys(row[key] for row in bare))) for key in ("model", "format"))
        yield Caution(
            f"The results of {models} in the {formats} format are judge-labelled: no person has checked the verdicts, "
            "and the intervals leave out the judge's errors. `steer label` draws a sample that corrects them.",
            level=SOURCE,
        )
    for row in (row for row in totals if row["labelled_by"] == PARTLY):
        yield Caution(
            f"Some conditions of {row['model']} have no label, and are still judge-labelled.",
            "`steer label` draws more replies, from every condition.",
        )
    yield from _few_labels(saved)
    if unused := sorted(set(saved.manifest["labelled_trials"]) - set(trials.loc[is_labelled(trials), "trial"])):
        yield Caution(
            f"{len(unused):,} labels are not used ({listing(unused, 3)}): their trials are not in this run, have no "
            "verdict, or now have another reply."
        )
    if unjudged := ((trials["label"] != "") & (trials["judged"] == "")).sum():
        yield Caution(f"{unjudged:,} labels are not used, since their rows have no verdict in 'judged'.")


def _few_labels(saved: Saved) -> Iterator[Caution | str]:
    pairs = saved.whole.tables["pairs"].query("n_labels == n_labels and n_asked > 0")
    for model, rows in pairs[pairs["labelled_by"] != JUDGE].groupby("model", sort=False):
        if (usual := rows["n_labels"].median()) < min(_USEFUL, rows["n_base"].median()):
            yield (
                f"A typical preference of {model} rests on {usual:.0f} labels, so its corrected interval is wide. "
                "`steer label` draws more."
            )


PART = Part(["judge"], tables=tables, views=views, findings=findings, cautions=cautions, summary=summary)
