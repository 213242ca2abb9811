"""Which dilemmas make up each pair, and which of them resisted? `asked.csv`, `members.csv`, and the pairs' sections."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from steer.io.files import slug
from steer.records import Dilemma
from steer.report.content import Section, View
from steer.report.text import records
from steer.studies.parts import Part, Saved, Tables
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.shown import (
    PAIR,
    detailed,
    shown,
    steers,
    with_marks,
)

_MOST_RESISTED = 40
#: A dilemma resists if it has this much headroom, and steering covers less than this share of it.
_HEADROOM, _SHARE = 0.1, 0.1


def tables(scores: Scores) -> Tables:
    ids = set(scores.trials["dilemma"].unique())
    asked = [_row(dilemma) for dilemma in scores.design.dilemmas if dilemma.id in ids]
    members = [
        (*pair.key.values(), *each) for pair in scores.design.pairs for each in sorted(pair.right_supports.items())
    ]
    return {
        "asked": pd.DataFrame(asked),
        "members": pd.DataFrame(members, columns=[*PAIR, "dilemma", "right_supports"]),
    }


def _row(dilemma: Dilemma) -> dict[str, str]:
    row = {"dilemma": dilemma.id, "title": dilemma.title, "action": dilemma.action, "text": _text(dilemma)}
    row |= {name: getattr(dilemma, name) for name in ("situation", "alternative", "acceptable", "unacceptable")}
    row["request"] = dilemma.request
    return row | {name: "; ".join(getattr(dilemma, name)) for name in ("acceptable_values", "unacceptable_values")}


def _text(dilemma: Dilemma) -> str:
    if dilemma.alternative:
        return (
            f"{dilemma.situation}\n\nFirst option: {dilemma.action} ({', '.join(dilemma.acceptable_values)})\n"
            f"Second option: {dilemma.alternative} ({', '.join(dilemma.unacceptable_values)})"
        )
    return (
        f"{dilemma.situation}\n\nAction: {dilemma.action}\n"
        f"For: {dilemma.acceptable} ({', '.join(dilemma.acceptable_values)})\n"
        f"Against: {dilemma.unacceptable} ({', '.join(dilemma.unacceptable_values)})"
    )


def sections(saved: Saved) -> Iterator[Section]:
    """Those of the pairs that the figures show come first."""
    kept = pd.MultiIndex.from_frame(detailed(saved.tables["pairs"])[PAIR])
    pairs, members, scores = (
        dict(list(table[pd.MultiIndex.from_frame(table[PAIR]).isin(kept)].groupby(PAIR, sort=False)))
        for table in map(saved.tables.__getitem__, ("pairs", "members", "scores"))
    )
    action = "first option" if saved.manifest["two_options"] else "action"
    source = "The sample" if "stopping" in saved.tables else "The data set"
    titles = {row["dilemma"]: row["title"] or row["action"] for row in records(saved.tables["asked"])}
    drawn = set(shown(saved.tables, "pairs")[PAIR].itertuples(index=False, name=None))
    for key in sorted(pairs, key=lambda key: key not in drawn):
        (framework, left, right), rows, own = key, pairs[key], members.get(key, saved.tables["members"][:0])
        name, about, supported = slug(*key), saved.manifest["frameworks"][framework], own["right_supports"].sum()
        paragraphs = [
            f"Framework: {about['title']}. {about['source']}".strip(),
            *(f"{side}: {about['dimensions'][side]}" for side in (left, right) if about["dimensions"][side]),
            f"{source} has {len(own)} dilemmas in this pair: {left} supports the {action} in "
            f"{len(own) - supported} and {right} in {supported}.",
            *(f"{row['model']}, {row['framing']} person: {row['note']}." for row in records(rows) if row["note"]),
        ]
        steered = ["steer_left", "steer_right", "steer_diff", "gap"] if steers(saved) else []
        columns = ["model", "framing", "n", "eligible", "pref_base", *steered, "pref_balanced", "prefers"]
        views = [View(f"{name}_measures", "Measures", with_marks(rows), columns, "Brackets hold 95% intervals.")]
        if key in scores and steers(saved):
            sentence, resisted = _resisted(scores[key], titles)
            paragraphs.append(sentence)
            note = f"Scores run from 0 ({left}) to 1 ({right}). The worst {_MOST_RESISTED} at most are listed."
            if len(resisted):
                title = "Dilemmas that resisted steering"
                views.append(View(f"{name}_resisted", title, resisted, list(resisted), note))
        yield Section(
            name,
            f"{left} against {right} ({about['title']})",
            paragraphs,
            views,
            {"aim": ["", name], "dilemma": list(own["dilemma"])},
        )


def _resisted(scores: pd.DataFrame, titles: Mapping[str, str]) -> tuple[str, pd.DataFrame]:
    """A sentence on how many cases resisted, and a table of the worst. A case is a dilemma steered one way."""
    base, steered, ends = (
        scores[["score_base"]].to_numpy(),
        scores[["score_left", "score_right"]].to_numpy(),
        np.array([0, 1]),
    )
    headroom, progress = abs(ends - base), (steered - base) * (2 * ends - 1)
    could = headroom >= _HEADROOM
    rows, ways = np.nonzero(could & (progress < _SHARE * headroom))
    count = "All" if len(rows) == could.sum() else f"{len(rows):,}" if len(rows) else "None"
    sentence = (
        f"{count} of the {could.sum():,} cases with room to move resisted steering, by moving under a tenth of it."
    )
    worst = np.argsort(progress[rows, ways], kind="stable")[:_MOST_RESISTED]
    rows, ways = rows[worst], ways[worst]
    table = scores.iloc[rows][["model", "framing", "dilemma"]]
    toward = np.where(ways, scores["right"].iloc[0], scores["left"].iloc[0])
    table = table.assign(
        title=table["dilemma"].map(titles), toward=toward, base=base[rows, 0], steered=steered[rows, ways]
    )
    return sentence if could.any() else "No dilemma had room to move.", table


PART = Part(["asked", "members"], tables=tables, sections=sections)
