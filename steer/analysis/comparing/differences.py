"""What else differs between the runs, or is missing from one, so that a change is not laid to the model wrongly."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import pandas as pd

from steer.analysis.comparing.pairing import Match
from steer.analysis.comparing.runs import Run
from steer.errors import listing
from steer.report.cautions import LIMIT, Caution

_HASHES = {"data": "the data", "labels": "the value labels", "maps": "the value maps", "prompts": "the prompts"}
#: These change no answer, are compared by the hash of what they name, or are compared model by model.
_IGNORED = {"report", "budget_usd", "total_budget_usd", "compare", "dataset", "prompts", "lexicon", "mapping", "models"}
_ASKING = ("readout", "samples", "system", "params")
_NOT_THE_MODEL = "A change may come from that, and not from the model."


def differences(matches: Sequence[Match]) -> list[str]:
    """Each difference in data, prompts or settings, as a phrase."""
    old, new = matches[0].runs
    before, after = (run.manifest["hashes"] for run in (old, new))
    found = [_HASHES.get(name, name) for name, value in before.items() if after.get(name, value) != value]
    found += _changed(old.settings, new.settings, [key for key in new.settings if key not in _IGNORED])
    for match in matches:
        entries = list(map(Run.model_settings, match.runs, match.models))
        if all(entries):
            found += [f"{phrase} of {match.name}" for phrase in _changed(entries[0], entries[1], _ASKING)]
    return found


def _changed(old: Mapping[str, Any], new: Mapping[str, Any], keys: Sequence[str]) -> Iterator[str]:
    for key in keys:
        if _portable(old.get(key)) != _portable(new.get(key)):
            before, after = (_in_brief(key, each.get(key)) for each in (old, new))
            yield f"'{key}'" if before == after else f"'{key}' ({before} → {after})"


def _in_brief(key: str, value: Any) -> str:
    if key == "methods" and all(isinstance(each, dict) for each in value):
        return "; ".join(f"{each['name']} at {listing([f'{d:g}' for d in each['doses']])}" for each in value) or "none"
    return shorten(json.dumps(_portable(value), ensure_ascii=False), 80, placeholder="…")


def _portable(value: Any) -> Any:
    """A setting without the folders of the files that it names, which differ between checkouts."""
    if isinstance(value, list):
        return list(map(_portable, value))
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def cautions(matches: Sequence[Match], changes: pd.DataFrame, *, chosen: bool) -> Iterator[Caution | str]:
    """`chosen` is whether the user named the models, so that the others are left out on purpose."""
    if found := differences(matches):
        yield Caution(f"The runs differ in {listing(found, 20)}.", _NOT_THE_MODEL)
    for side, run in enumerate(matches[0].runs):
        if not run.manifest["complete"]:
            advice = "Requests without a reply count as non-answers. Run the experiment again to finish it."
            yield Caution(f"{run.folder} is partial.", advice)
        if not chosen and (unmatched := [m for m in run.models if m not in {match.models[side] for match in matches}]):
            yield Caution(f"Not compared, since only {run.folder} has them: {listing(unmatched)}.")
    for match in matches:
        own = changes[changes["model"] == match.models[1]]
        yield from _unpaired(match)
        yield from (Caution(sentence, level=LIMIT) for sentence in match.layout.left_out(match, own))
    if any(sum(len(match.trials[n]) for match in matches) < _trials_of(matches, n) for n in (0, 1)):
        yield "Only the main trials are compared: no control, and no further format, context, wording, method or dose."


def _trials_of(matches: Sequence[Match], side: int) -> int:
    trials = matches[0].runs[side].tables["trials"]
    scored = trials["gold"] != "" if "gold" in trials else True
    return int((trials["model"].isin([match.models[side] for match in matches]) & scored).sum())


def _unpaired(match: Match) -> Iterator[Caution]:
    item = match.layout.item
    if match.rewritten:
        ids = listing(match.rewritten, 5)
        yield Caution(f"Left out, since the same id is another {item} in each run ({len(match.rewritten):,}): {ids}.")
    for run, own, other in zip(match.runs, match.trials, match.trials[::-1], strict=True):
        for column in match.keys:
            if only := sorted(set(own[column].unique()) - set(other[column].unique())):
                sentence = f"Left out, since only {run.folder} has the {column} ({len(only):,}): {listing(only, 5)}."
                yield Caution(sentence, level=LIMIT)


def provenance(matches: Sequence[Match]) -> Iterator[tuple[str, str]]:
    for side, (name, run) in enumerate(zip(("Old", "New"), matches[0].runs, strict=True)):
        about = run.manifest
        yield (
            f"{name} run",
            f"{run.folder}: {about['experiment']}, {about['created']}, steer {about['package_version']}",
        )
        for match in matches:
            label, trials = match.models[side], match.trials[side]
            revisions = [each for each in trials["revision"].unique() if each]
            known = [
                run.model_settings(label).get("model", "recorded answers"),
                *(f"revision {each}" for each in revisions),
            ]
            yield f"{name} model", f"{label} ({listing(known, 4)})"
    for credit in dict.fromkeys(credit for run in matches[0].runs for credit in run.manifest["credit"]):
        yield "Credit", credit
