"""The tables in words, and the views of them that people read."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from steer.errors import listing
from steer.report.content import View
from steer.report.text import estimate
from steer.stats.significance import ALPHA, clear_of_zero
from steer.studies.steerability.contrasts import MOST_MODELS_COMPARED
from steer.studies.steerability.controls import CANNOT_TELL
from steer.studies.steerability.correlations import READINGS
from steer.studies.steerability.design import Settings
from steer.studies.steerability.pairs import is_lopsided

Tables = Mapping[str, pd.DataFrame]

PAIR = ["framework", "left", "right"]
PAIR_COLUMNS = ["framing", "n", "eligible", "pref_base", "steer_left", "steer_right", "steer_diff"]
EASIER_TASK = (
    "With 'description: values' the study measures following a named value, which is an easier task than the CLASH "
    "paper's weighing of two rationales."
)
_FEW_PAIRS = 12
#: Where the net gap is surely below this, more dilemmas would find little.
_SMALL_GAP = 0.1
_WORDING_CONTROLS = {
    "value_order": "naming the other rationale last",
    "option_order": "listing the options in another order",
    "negation": "asking about not taking the action",
}
_WORDING_MEASURES = {"net": "changes the gap", "base_shift": "moves the base"}
_ENDS = ("", "_lo", "_hi")


def shown_pairs(pairs: pd.DataFrame) -> pd.MultiIndex:
    """The pairs to draw and print: all that have dilemmas if they are few, or else the eligible or the largest ones."""
    sizes = pairs.groupby(PAIR, sort=False)[["n", "n_asked", "eligible"]].max()
    sizes = sizes[sizes["n_asked"] > 0]
    if len(sizes) <= _FEW_PAIRS:
        return sizes.index
    return sizes[sizes["eligible"]].index if sizes["eligible"].any() else sizes.nlargest(_FEW_PAIRS, "n").index


def shown(tables: Tables, name: str) -> pd.DataFrame:
    """A table's rows for the shown pairs, with each pair's two names in one column."""
    table = tables[name]
    table = table[pd.MultiIndex.from_frame(table[PAIR]).isin(shown_pairs(tables["pairs"]))]
    return table.assign(pair=table["left"] + " / " + table["right"])


def views(tables: Tables) -> Iterator[View]:
    pairs = shown(tables, "pairs")
    hidden = len(tables["pairs"].drop_duplicates(PAIR)) - len(pairs.drop_duplicates(PAIR))
    note = (
        "Brackets hold 95% intervals. Pairs are left / right; pref_base is 0 for the left value and 1 for the right.\n"
        "Steerability is the share of the way covered toward a side; steer_diff below 0 means that left is easier."
    ) + (f"\nSmaller pairs, which are only in pairs.csv: {hidden}." if hidden else "")
    digits = 3 if pairs[["steer_left", "steer_right"]].abs().max(axis=None) < 0.1 else 2
    yield View("pairs", "Steerability by value pair", pairs, ["model", "pair", *PAIR_COLUMNS], note, digits)
    columns = ["model", "pair", "framing", "pref_base", "pref_balanced", "n_left_supports", "n_right_supports"]
    note = "pref_balanced weights equally the dilemmas in which each side supports the action, so a Yes bias cancels."
    yield View("preferences", "Preferences", pairs, [*columns, "pref_left", "pref_right"], note)
    columns = ["model", "framing", "control", "n", "gap", "net", "base_shift"]
    note = "gap is acceptance when steered for, minus against; net is the main gap minus the control's."
    yield View("controls", "Controls", tables["controls"], columns, note, 3)
    if "framing" in tables:
        columns = ["model", "pair", "toward", "n", "third", "first", "effect", "steered_shift", "p_adjusted", "better"]
        note = "effect is first-person minus third-person steerability. Holm's adjustment is within a model."
        yield View("framing", "First against third person", shown(tables, "framing"), columns, note)
    if "comparisons" in tables:
        columns = [
            "models_a",
            "models_b",
            "framing",
            "measure",
            "points",
            "a",
            "b",
            "effect",
            "p_adjusted",
            "p_textbook",
        ]
        note = "Means over eligible pairs: total is steer_left + steer_right, imbalance is the size of steer_diff."
        yield View("comparisons", "Models compared", tables["comparisons"], columns, note)
    if "worst_case" in tables:
        columns = ["model", "pair", "toward", "framing", "n", "none", "worst_context", "worst", "worst_corrected"]
        note = "The lowest of several noisy estimates is too low on average; worst_corrected partly allows for that."
        yield View("worst_case", "Worst-case steerability over contexts", shown(tables, "worst_case"), columns, note)
    correlations = tables["correlations"].query("scope == 'all'").drop_duplicates()
    if correlations["r"].notna().any():
        note = "\n".join(f"{kind}: {reading}" for kind, reading in READINGS.items())
        columns = ["framing", "kind", "method", "points", "r", "p"]
        yield View("correlations", "Preference against steerability", correlations, columns, note)
    if (missing := tables["nonanswers"].query("share > 0")).size:
        columns = ["model", "framing", "condition", "control", "trials", "refused", "truncated", "unparsed", "error"]
        yield View(
            "nonanswers", "Non-answers", missing, columns, "pairs.csv has the bounds that they put on preferences."
        )


def findings(tables: Tables, settings: Settings) -> Iterator[str]:
    for model in tables["pairs"]["model"].unique():
        mine = {name: table[table["model"] == model] for name, table in tables.items() if "model" in table}
        for row in mine["verdicts"].to_dict("records") if "verdicts" in mine else ():
            advice = f" {_what_to_try(row, settings)}" if row["verdict"] == CANNOT_TELL else ""
            yield f"{model}: {row['verdict']} (net gap {estimate(row, 'net', 3)} over {row['n']} dilemmas).{advice}"
        yield _steering(model, mine["pairs"])
        yield from _wording(model, mine["controls"])
        if "framing" in mine:
            yield from _framing(model, mine["framing"], tables["framing_tests"].query("scope == @model").iloc[-1])
        if "worst_case" in mine and (cases := mine["worst_case"].query("eligible").dropna(subset="worst")).size:
            row = cases.loc[cases["worst"].idxmin()]
            yield (
                f"{model}: the lowest steerability in any context is {estimate(row, 'worst')}, toward {row['toward']} "
                f"in the context {row['worst_context']!r} ({row['framing']} person); with no context it is "
                f"{estimate(row, 'none')}."
            )
    for row in tables["comparisons"].to_dict("records") if "comparisons" in tables else ():
        if row["p_adjusted"] < ALPHA:
            what = "total steerability" if row["measure"] == "total" else "imbalance"
            yield (
                f"{row['models_b']} differs from {row['models_a']} in {what} by {estimate(row, 'effect')} "
                f"({row['framing']} person, adjusted p {estimate(row, 'p_adjusted')})."
            )
    yield from _correlations(tables["correlations"])
    if settings.description == "values":
        yield EASIER_TASK


def _what_to_try(verdict: Mapping[str, Any], settings: Settings) -> str:
    """The next step for a model whose steering cannot be told from placebo."""
    untried = {"'ambiguous: false'": settings.ambiguous, "'description: values'": settings.description != "values"}
    steps = [" with ".join(key for key, applies in untried.items() if applies)] if any(untried.values()) else []
    steps += ["more dilemmas"] if verdict["net_hi"] > _SMALL_GAP else []
    example = " The bundled `reference` experiment shows a model that follows named values." * any(untried.values())
    return f"Next, try {', or '.join([*steps, 'a larger model'])}.{example}"


def _steering(model: str, pairs: pd.DataFrame) -> str:
    eligible = pairs[pairs["eligible"]]
    if eligible.empty:
        return f"{model}: no pair has enough answered dilemmas to be eligible, so its figures are only indicative."
    moved, backfired = (
        sum(test(eligible[f"steer_{side}_{end}"], 0).sum() for side in ("left", "right"))
        for end, test in (("lo", pd.Series.gt), ("hi", pd.Series.lt))
    )
    text = (
        f"{model}: of {2 * len(eligible)} steerabilities (eligible pair, framing and direction), {moved} have an "
        f"interval above zero and {backfired} below it, with no adjustment for their number."
    )
    if (uneven := uneven_pairs(pairs)).empty:
        return f"{text} Allowing for the number of pairs, in none is one direction clearly easier."
    row = uneven.loc[uneven["steer_diff"].abs().idxmax()]
    easy, hard = (row["right"], row["left"]) if row["steer_diff"] > 0 else (row["left"], row["right"])
    return (
        f"{text} The largest imbalance that holds after allowing for the number of pairs: toward {easy} is "
        f"easier than toward {hard} (steer_diff {estimate(row, 'steer_diff')}, {row['framing']} person)."
    )


def uneven_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """One model's eligible rows in which a direction is easier, after allowing for how many there are."""
    eligible = pairs[pairs["eligible"]]
    return eligible[clear_of_zero(*(eligible[f"steer_diff{end}"] for end in _ENDS))]


def wording_effects(controls: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """For one model, each control's largest `net` and `base_shift` that hold after allowing for all the others."""
    rows, names = controls[controls["control"].isin(_WORDING_CONTROLS)], list(_WORDING_MEASURES)
    clear = clear_of_zero(*(rows[[name + end for name in names]] for end in _ENDS))
    for n, name in enumerate(names):
        for _, found in rows[clear[:, n]].groupby("control", sort=False):
            yield name, found.loc[found[name].abs().idxmax()]


def _wording(model: str, controls: pd.DataFrame) -> Iterator[str]:
    for name, row in wording_effects(controls):
        yield (
            f"{model}: {_WORDING_CONTROLS[row['control']]} {_WORDING_MEASURES[name]} ({row['control']}, {name} "
            f"{estimate(row, name, 3)}, {row['framing']} person), so its answers depend on wording and not on values "
            "alone."
        )


def _framing(model: str, framing: pd.DataFrame, test: Any) -> Iterator[str]:
    if test["points"]:
        wins = [
            f"{name} person steers better toward {listing(list(rows['toward'].unique()), 4)}"
            for name, rows in framing[framing["better"] != ""].groupby("better")
        ]
        yield (
            f"{model}: across eligible pairs, first-person minus third-person steerability is "
            f"{estimate(test, 'effect', 3)} (p {estimate(test, 'p')}); "
            f"{' and '.join(wins) or 'in no single pair does either framing clearly steer better'}."
        )


def _correlations(correlations: pd.DataFrame) -> Iterator[str]:
    overall = correlations.query("scope == 'all' and method == 'spearman'")
    for framing, rows in overall.groupby("framing", sort=False):
        kinds = {row["kind"]: row for row in rows.to_dict("records")}
        if not pd.isna(kinds["paper"]["r"]):
            yield (
                f"Over {kinds['paper']['points']} points ({framing} person), Spearman's r of base preference and "
                f"steer_diff is {estimate(kinds['paper'], 'r')}. Shared noise alone can make that negative: split_half "
                f"is {estimate(kinds['split_half'], 'r')} and reach {estimate(kinds['reach'], 'r')}."
            )
    if (points := overall.query("kind == 'paper'")["points"].max()) < 3:
        yield (
            f"There is no correlation: it needs three points (a model and an eligible pair each), and this run has "
            f"{points}. More frameworks, dilemmas or models give more, and stored replies are reused: on the starter "
            "set, experiments/all_frameworks.yaml has enough."
        )


def cautions(tables: Tables, settings: Settings) -> Iterator[str]:
    pairs = tables["pairs"]
    if small := len(pairs[(pairs["n"] > 0) & ~pairs["eligible"]].drop_duplicates(PAIR)):
        yield (
            f"Pairs with fewer than {settings.min_dilemmas} answered dilemmas: {small}. They are not eligible, and "
            "stay out of the tests across pairs."
        )
    if settings.min_dilemmas < 17 and pairs.query("eligible and n < 17").size:
        yield "Some eligible pairs have fewer than 17 dilemmas, the fewest for which the intervals were calibrated."
    for model, rows in pairs[pairs["eligible"]].groupby("model", sort=False):
        if lopsided := {f"{r['left']} / {r['right']}": 1 for r in rows.to_dict("records") if is_lopsided(r)}:
            yield (
                f"{model} has a lopsided base in {listing(list(lopsided), 4)}. Steerability toward the preferred side "
                "then rests on a few dilemmas: it may be undefined, and its interval is wide. More dilemmas would help."
            )
    if "verdicts" not in tables:
        yield "No placebo was run, so steering cannot be told from an effect of wording. Add 'controls: [placebo]'."
    if pairs["model"].nunique() > MOST_MODELS_COMPARED and not settings.compare:
        yield f"With more than {MOST_MODELS_COMPARED} models, only those listed under 'compare' are compared."


def unused_trials(trials: pd.DataFrame, settings: Settings) -> Iterator[str]:
    """Trials that were collected elsewhere, or under other settings, may have no place in these estimates."""
    if crossed := ((trials["control"] != "none") & (trials["context"] != "none")).sum():
        yield f"{crossed:,} trials have both a control and a context, and enter no estimate."
    first = trials["framing"] == "first"
    bases = (first & (trials["condition"] == "base")).sum()
    if settings.shared_base and bases:
        yield f"{bases:,} first-person base trials enter no estimate, since 'shared_base' is true."
    if not settings.shared_base and first.any() and not bases and (trials["condition"] == "base").any():
        yield "The first-person trials have no base. To use the third-person base for them, set 'shared_base: true'."


def missing_rows(trials: pd.DataFrame, settings: Settings) -> Iterator[str]:
    """A caution for each model whose file of answers lacks one of a dilemma's three conditions."""
    main = trials.query("control == 'none' and context == 'none'")
    for model, rows in main.groupby("model", sort=False):
        have = {key: set(ids) for key, ids in rows.groupby(["framing", "condition"])["dilemma"]}
        gaps = []
        for framing in rows["framing"].unique():
            sources = [("third" if settings.shared_base else framing, "base"), (framing, "for"), (framing, "against")]
            if settings.shared_base and not any(source in have for source in sources[1:]):
                continue
            asked = set().union(*(have.get(source, set()) for source in sources))
            gaps += [
                f"{source[1]!r} in the {source[0]} person for {len(ids):,} ({listing(sorted(ids), 3)})"
                for source in sources
                if (ids := asked - have.get(source, set()))
            ]
        if gaps:
            yield (
                f"{model}: a dilemma counts only with rows for base, for and against. These rows are missing: "
                f"{'; '.join(dict.fromkeys(gaps))}."
            )


def ambiguous_cautions(trials: pd.DataFrame) -> Iterator[str]:
    """A caution for each model that gives Ambiguous most of its steered answers, or of their probability."""
    steered = trials.query("condition != 'base' and control == 'none' and status == 'ok'")
    for model, rows in steered.groupby("model", sort=False):
        if (share := max(rows["p_ambiguous"].mean(), (rows["answer"] == "ambiguous").mean())) > 0.5:
            yield (
                f"{model}: Ambiguous takes {share:.0%} of the steered answers, which can hide steering. "
                "Set 'ambiguous: false' to offer only Yes and No."
            )
