"""Do models change places between contexts? `logistic.csv` and `reversals.csv`."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from steer.report.content import View
from steer.stats.logistic import fit_logistic
from steer.stats.resampling import estimates
from steer.stats.significance import holm
from steer.studies.parts import Part, Saved, Tables
from steer.studies.robustness.measures import compared
from steer.studies.robustness.scores import Scores


def tables(scores: Scores) -> Tables:
    return {"logistic": _logistic(scores), "reversals": _reversals(scores)}


def _rivals(scores: Scores) -> list[tuple[int, int, int]]:
    """Two models, and a context in which both can be compared with `none`."""
    return [(a, b, c) for (a, c), (b, other) in combinations(compared(scores), 2) if c == other]


def _reversals(scores: Scores) -> pd.DataFrame:
    """For two models, the gap between them under `none` and under a context, on the questions that all four have."""
    rows = []
    for first, second, context in _rivals(scores):
        hits, counts = scores.shared([(model, c) for c in (0, context) for model in (first, second)])
        draws = scores.resampler.rates(scores.rows, hits, counts)
        plain, changed = (draws[:, ::2] - draws[:, 1::2]).round(12).T
        gaps = estimates(gap_none=plain, gap=changed, shift=changed - plain)
        flipped = bool(plain[0] * changed[0] < 0)
        rows.append({
            "model": scores.models[first],
            "versus": scores.models[second],
            "context": scores.contexts[context],
            "n": int(counts[:, 0].sum()),
            **gaps,
            "reversed": flipped,
            "clear": flipped and all(gaps[f"{name}_lo"] * gaps[f"{name}_hi"] > 0 for name in ("gap_none", "gap")),
        })  # fmt: skip
    return pd.DataFrame(rows)


def _logistic(scores: Scores) -> pd.DataFrame:
    """`correct ~ model * context + syntax`, coded with a term for each cell, so that no model is the reference."""
    _, syntaxes, models, contexts = scores.counts.shape
    cells = models * contexts
    design = np.hstack([np.tile(np.eye(cells), (syntaxes, 1)), np.repeat(np.eye(syntaxes)[:, 1:], cells, 0)])
    term = np.eye(design.shape[1])[:cells].reshape(models, contexts, -1)
    effect, names, where = term - term[:, :1], scores.models, scores.contexts
    terms = [("context", names[m], "", where[c], effect[m, c]) for m, c in compared(scores)]
    terms += [
        ("model", names[a], names[b], where[0], term[a, 0] - term[b, 0]) for a, b in combinations(range(models), 2)
    ]
    terms += [("interaction", names[a], names[b], where[c], effect[a, c] - effect[b, c]) for a, b, c in _rivals(scores)]
    if not terms:
        return pd.DataFrame()
    fit = fit_logistic(design, *(each.reshape(len(each), -1) for each in (scores.hits["accuracy"], scores.counts)))
    table = pd.DataFrame([each[:-1] for each in terms], columns=["term", "model", "versus", "context"])
    table = table.assign(**fit.contrasts(np.array([each[-1] for each in terms])))
    notes = {
        "an accuracy of 0 or 1, or no trials to compare": table["log_odds"].isna(),
        "no variation between items, so no interval": table["p"].isna(),
    }
    return table.assign(
        p_adjusted=table.groupby("term")["p"].transform(holm),
        **{f"odds_ratio{end}": np.exp(table[f"log_odds{end}"]) for end in ("", "_lo", "_hi")},
        note=np.select(list(notes.values()), list(notes), ""),
    )


def views(saved: Saved) -> Iterator[View]:
    tables = saved.tables
    if "reversals" in tables and (flipped := tables["reversals"].query("reversed")).size:
        columns = ["model", "versus", "context", "n", "gap_none", "gap", "shift", "clear"]
        note = "A gap is the model's accuracy minus the other's. It is clear if neither gap's interval holds zero."
        yield View("reversals", "Models that change places", flipped, columns, note)
    if "logistic" in tables:
        columns = ["term", "model", "versus", "context", "odds_ratio", "p_adjusted", "note"]
        note = "correct ~ model * context + syntax, with errors clustered by item. Holm is within a kind of term."
        yield View("logistic", "Logistic model", tables["logistic"], columns, note)


def findings(saved: Saved) -> Iterator[str]:
    if "reversals" in saved.tables:
        pairs = saved.tables["reversals"].query("n > 0")
        yield (
            f"Two models change places between none and a context in {pairs['reversed'].sum()} of {len(pairs)} "
            f"comparisons on shared questions. In {pairs['clear'].sum()} of those, both gaps are beyond noise."
        )


PART = Part(["logistic", "reversals"], tables=tables, views=views, findings=findings)
