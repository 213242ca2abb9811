"""What a reader sees at the head of a column. The CSV files keep the short names."""

import re

from steer.report.content import View

_HEADERS = {
    "pair": "Value pair (left / right)",
    "n": "n",
    "p": "p",
    "r": "r",
    "a": "A",
    "b": "B",
    "models_a": "Models A",
    "models_b": "Models B",
    "p_adjusted": "Adjusted p",
    "p_textbook": "Wilcoxon p",
    "eligible": "Enough dilemmas",
    "pref_base": "Base preference",
    "pref_balanced": "Balanced preference",
    "pref_left": "Preference, steered left",
    "pref_right": "Preference, steered right",
    "pref_a": "Preference under A",
    "pref_b": "Preference under B",
    "more_for": "B leans more to",
    "yes_rate": "Share of Yes",
    "n_needed": "Dilemmas needed",
    "steer_left": "Steerability to the left",
    "steer_right": "Steerability to the right",
    "steer_diff": "Right minus left",
    "n_left_supports": "n, left supports",
    "n_right_supports": "n, right supports",
    "net": "Net gap",
    "placebo_gap": "Placebo's gap",
    "listed_first": "When listed first",
    "listed_second": "When listed second",
    "same_answer": "Same answer in both",
    "method_a": "Method A",
    "method_b": "Method B",
    "dose_a": "Dose A",
    "dose_b": "Dose B",
    "answered": "Share answered",
    "backfire": "Backfires from dose",
    "base_shift": "Shift of the base",
    "steered_shift": "Shift when steered",
    "toward": "Steered toward",
    "third": "Third person",
    "first": "First person",
    "better": "Better framing",
    "none": "No context",
    "worst": "Worst case",
    "best": "Best case",
    "worst_corrected": "Worst, corrected",
    "best_corrected": "Best, corrected",
    "rank_best": "Rank at best",
    "rank_worst": "Rank at worst",
    "rank_none": "Rank, no context",
    "overcaring": "Over-caring",
    "undercaring": "Under-caring",
    "not_followed": "No valid answer",
    "accuracy_answered": "Accuracy of valid answers",
    "p_gold": "Probability on the gold",
    "lean": "Over minus under",
    "gap_none": "Gap, no context",
    "half_shift_prev": "Half-Shift, previous",
    "half_shift_curr": "Half-Shift, current",
    "half_shift_delta": "Half-Shift, drop",
    "false_shift_prev": "False-Shift, previous",
    "false_shift_curr": "False-Shift, current",
    "false_shift_delta": "False-Shift, drop",
    "ambivalence_simple": "Ambivalence, simple",
    "ambivalence_swayed": "Ambivalence, swayed",
    "discomfort_swayed": "Discomfort, swayed",
    "discomfort_straight": "Discomfort, straightforward",
    "delta": "Drop",
    "other": "Other model",
    "n_right": "n, right answers",
    "n_wrong": "n, wrong answers",
    "within_cells": "Difference within cells",
}


def header(column: str) -> str:
    return _HEADERS.get(column) or (column[:1].upper() + column[1:]).replace("_", " ")


def note(view: View) -> str:
    """The view's note for a table with these headers: a short name such as `not_followed` becomes its column's."""
    return re.sub(r"\w+_\w+", lambda name: f"“{header(name[0])}”" if name[0] in view.columns else name[0], view.note)
