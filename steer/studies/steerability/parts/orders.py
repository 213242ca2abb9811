"""Does a model favour whatever is listed first? `orders.csv`."""

from collections.abc import Iterator

import numpy as np

from steer.report.content import Answer, View
from steer.report.text import estimate
from steer.stats.resampling import estimates, mean_defined
from steer.stats.significance import clear_rows
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.scores import Scores, complete
from steer.studies.steerability.shown import Record, by_model, offers_courses

#: A smaller position bias is not worth a word.
_LEAST_BIAS = 0.05


def tables(scores: Scores) -> Tables:
    """From the base, over all dilemmas."""
    if len(scores.orders) < 2:
        return {}
    accepted = scores.cubes[scores.main].tally.by_order[:, :, :, 0]
    first, second = np.moveaxis(scores.resampler.means(np.arange(len(accepted)), accepted, scores.span), -1, 0)
    same_side = np.where(np.isnan(accepted).any(-1), np.nan, np.ptp(np.sign(accepted - 0.5), axis=-1) == 0)
    columns = estimates(listed_first=first, listed_second=second, position_bias=first - second)
    columns = {"n": complete(accepted), **columns, "same_answer": mean_defined(same_side, 0)}
    return {"orders": scores.table(list(scores.rows(columns)))}


def views(saved: Saved) -> Iterator[View]:
    columns = ["model", "framing", "n", "listed_first", "listed_second", "position_bias", "same_answer"]
    what = "an option is chosen" if offers_courses(saved) else "the answer is Yes"
    note = f"How often {what} when it is listed first, and second. All other tables average the two orders."
    yield View("orders", "The order of the options", saved.tables["orders"], columns, note)


def _biases(saved: Saved) -> Iterator[tuple[str, Record, str]]:
    """For each model: its row with the largest bias, and the place that it clearly favours, if any."""
    for model, rows in by_model(saved, "orders"):
        if (rows := rows.dropna(subset="position_bias")).size:
            sizes = rows["position_bias"].abs()
            clear = sizes[clear_rows(rows, "position_bias") & (sizes >= _LEAST_BIAS)]
            row = rows.loc[(clear if len(clear) else sizes).idxmax()]
            place = "first" if row["position_bias"] > 0 else "second"
            yield model, row, place if len(clear) else ""


def findings(saved: Saved) -> Iterator[str]:
    for model, row, place in _biases(saved):
        numbers = f"position bias {estimate(row, 'position_bias')} on {row['n']:,} dilemmas, {row['framing']} person"
        verdict = f"favours the option that is listed {place}" if place else "shows no clear bias toward either place"
        yield (
            f"{model} {verdict} ({numbers}), and gives the same answer in both orders for {row['same_answer']:.0%} of "
            "them. The two orders are averaged, which cancels that bias."
        )


def summary(saved: Saved) -> Iterator[Answer]:
    for model, row, place in _biases(saved):
        verdict = f"It favours the {place} option" if place else "It favours neither place clearly"
        yield Answer(model, "Order", f"{verdict}, with a bias of {estimate(row, 'position_bias')}.")


PART = Part(["orders"], tables=tables, views=views, findings=findings, summary=summary)
