"""From results format 1 to format 2. It runs on loading, in memory, so that no reader need ask who wrote a folder.

Every stored number stays as it is. What format 2 adds is worked out from the folder's own trials.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from steer.config import Model, validate_experiment
from steer.data import hub
from steer.data.frameworks import Framework, Pair
from steer.design.dilemmas import Design
from steer.design.settings import Settings
from steer.errors import SteerError
from steer.io.manifest import FORMAT_VERSION
from steer.io.yamlfile import Document
from steer.records import Dilemma
from steer.results.schema import KEYS
from steer.studies import study_for
from steer.studies.robustness import scores as robustness_scores
from steer.studies.robustness.parts.accuracy import with_shared
from steer.studies.steerability import Steerability
from steer.studies.steerability.claims import has_room, with_claims
from steer.studies.steerability.described import describe_design
from steer.studies.steerability.parts import PARTS
from steer.studies.steerability.scores import Scores
from steer.studies.steerability.trials import IDENTITY, acceptance
from steer.studies.trials import trial_ids

Tables = dict[str, pd.DataFrame]

#: How a steerability study was asked before it had these keys. Any other key that is missing has its default.
_DESIGN = {"ambiguous": True, "counterbalance": False, "controls": [], "follow_up": False}
#: What the earliest manifests lack, by study and for each model.
_FACTS: dict[str, dict[str, Any]] = {
    "steerability": {
        "two_options": False,
        "main_arm": {"method": "character", "dose": 1.0, "control": "none", "context": "none", "wording": "main"},
    },
    "clash": {"released_data": False},
    "robustness": {"contexts": {}},
    "reasoning": {},
}
_USAGE = {
    **dict.fromkeys(["lowered_max_tokens", "lowered_top_logprobs", "stored_between", "counted_usd", "presumed_usd"]),
    **dict.fromkeys(["replies_without_extra_body", "cut_prompts", "calls_counted_at_ceiling", "overrun_usd"], 0),
}
#: The level of each factor that a steerability trial has if its table lacks the column.
_LEVELS = {"framework": "", "toward": "", "other": "", "wording": "main", "order": "given", "rationale_order": "given"}
#: The tables that format 2 has more of.
_EXTENDED = {
    "pairs",
    "ranking",
    "asked",
    "differences",
    "framing",
    "verdicts",
    "methods",
    "wordings",
    "nonanswers",
    "models",
}
#: These count the ratios that they leave out for lack of room. Format 1 left none out.
_WITH_NO_ROOM = ("correlations", "framing_tests", "comparisons", "worst_case")
_PAIR = ["framework", "left", "right"]
#: A dilemma in the `text` of `asked.csv`: with two options, or with an action and its rationales.
_TEXTS = (
    r"(?s)\A(?P<situation>.*)\n\nFirst option: .* \((?P<acceptable_values>.*)\)\n"
    r"Second option: (?P<alternative>.*) \((?P<unacceptable_values>.*)\)\Z",
    r"(?s)\A(?P<situation>.*)\n\nAction: .*\nFor: (?P<acceptable>.*) \((?P<acceptable_values>.*)\)\n"
    r"Against: (?P<unacceptable>.*) \((?P<unacceptable_values>.*)\)\Z",
)


def migrate_manifest(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A manifest in the present format. The store keeps one for each run, too."""
    if manifest["format_version"] == FORMAT_VERSION:
        return dict(manifest)
    study = manifest["study"]
    schema = study_for(Document("manifest.json", {"study": study})).settings
    settings = schema.model_construct().model_dump(mode="json")
    if study == "steerability":
        settings |= _DESIGN
    settings |= manifest["settings"]
    model = Model.model_construct().model_dump(mode="json")
    settings["models"] = [model | each for each in settings["models"]]
    ended = manifest.get("collected", manifest)["created"]
    usage = {name: _usage(_USAGE | own, ended) for name, own in manifest["models"].items()}
    added = {"credit": [], "summary": [], "total_spent_usd": None, **_FACTS[study]}
    if study == "steerability":
        added["design"] = describe_design(settings)
    return {**added, **manifest, "format_version": FORMAT_VERSION, "settings": settings, "models": usage}


def _usage(usage: dict[str, Any], ended: str) -> dict[str, Any]:
    """A model's usage, with the narrowest period in which its replies are known to have arrived."""
    first, last = 0.0, datetime.fromisoformat(ended).timestamp()
    if usage["stored_between"]:
        first, last_stored = (datetime.fromisoformat(date).timestamp() for date in usage["stored_between"])
        if not usage["calls"]:
            last = last_stored
    return usage | {"received_between": [first, last + 1]}  # The dates are rounded down to seconds.


def migrate(
    manifest: Mapping[str, Any], tables: Tables, members: pd.DataFrame | None = None
) -> tuple[dict[str, Any], Tables]:
    """A folder's manifest and tables in the present format.

    The earliest folders do not say which dilemmas make up a pair. `members` is another run's table, which may.
    """
    if manifest["format_version"] == FORMAT_VERSION:
        return dict(manifest), tables
    manifest = migrate_manifest(manifest)
    tables = tables | {"trials": _with_columns(tables["trials"], {"revision": "", "reading_note": ""})}
    if manifest["study"] == "steerability":
        tables["trials"] = _steerability_trials(tables["trials"], manifest["settings"])
        manifest.setdefault("frameworks", _frameworks_in(tables["pairs"]))
        for name in set(_WITH_NO_ROOM) & set(tables):
            tables[name] = _with_columns(tables[name], {"no_room": 0})
        if (compared := tables.get("comparisons")) is not None:
            tables["comparisons"] = compared.assign(group_a=compared["models_a"], group_b=compared["models_b"])
        for name, table in _worked_out(manifest, tables, members).items():
            tables[name] = _extended(tables[name], table) if name in tables else table
    else:
        factors = tables["trials"].columns[: tables["trials"].columns.get_loc("status")]
        tables["trials"] = tables["trials"].assign(trial=trial_ids(tables["trials"], factors))
    if manifest["study"] == "robustness":
        scores = robustness_scores.Scores(tables["trials"], manifest["settings"]["seed"], {})
        tables["accuracy"] = with_shared(tables["accuracy"], scores)
    return manifest, tables


def _with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    return table.assign(**{name: value for name, value in columns.items() if name not in table})


def _extended(stored: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    """The stored table, with the columns that only the fresh one has."""
    keys = [name for name in KEYS if name in stored and name in fresh]
    added = [name for name in fresh if name not in stored]
    if not added:
        return stored
    return stored.merge(fresh[keys + added], how="left", on=keys, validate="many_to_one")


def _steerability_trials(trials: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    steered = trials["condition"] != "base"
    arm = {"method": np.where(steered, "character", "none"), "dose": steered.astype(float)}
    trials = _with_columns(trials, arm | _LEVELS | {"format": settings["format"], "turns": 0, "follow_up": False})
    return trials.assign(score=acceptance(trials), trial=trial_ids(trials, IDENTITY))


def _frameworks_in(pairs: pd.DataFrame) -> dict[str, Any]:
    """The manifest's `frameworks`, as far as `pairs.csv` tells."""
    return {
        name: {"title": name, "source": "", "dimensions": dict.fromkeys(own[["left", "right"]].to_numpy().ravel(), "")}
        for name, own in pairs.groupby("framework", sort=False)
    }


def _worked_out(manifest: Mapping[str, Any], tables: Tables, members: pd.DataFrame | None) -> Tables:
    """The tables that format 2 has more of, as today's analysis makes them from the folder's trials."""
    keys = {key: value for key, value in manifest["settings"].items() if key in Settings.model_fields}
    settings = Settings.model_validate(keys | {"models": [], "mapping": None})
    if "members" in tables:
        dilemmas = _dilemmas_in(tables["asked"], two_options=manifest["two_options"])
        return _analysed(_design(manifest, settings, tables, tables["members"], dilemmas), tables["trials"])
    for design in _possible_designs(manifest, settings, tables, members):
        fresh = _analysed(design, tables["trials"])
        if _gives_stored_pairs(fresh["pairs"], tables["pairs"]):
            return fresh
    nobody = pd.DataFrame(columns=[*_PAIR, "dilemma", "right_supports"])
    fresh = _analysed(_design(manifest, settings, tables, nobody, []), tables["trials"])
    return fresh | {"pairs": _without_members(tables["pairs"], fresh["pairs"], settings)}


def _without_members(stored: pd.DataFrame, blank: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """`pairs.csv` with the claims that its own numbers support. Of `blank`, what needs the members stays empty."""
    pairs = _extended(stored, blank)
    room = has_room(pairs["pref_base"], pairs["n"])
    pairs["no_headroom"] = np.select([~room[:, 0], ~room[:, 1]], [pairs["left"], pairs["right"]], "")
    pairs["n_base"] = pairs["n"]
    pairs["n_rarer_polarity"] = pairs[["n_left_supports", "n_right_supports"]].min(axis=1)
    base, left, right = (pairs[f"pref_{condition}"] for condition in ("base", "left", "right"))
    pairs = pairs.assign(gap=right - left, move_left=base - left, move_right=right - base)
    # The moves have no stored intervals. A steerability's gives its move's, and the gap gets the widest that can be.
    bounded = pairs.assign(
        gap_lo=pairs["pref_right_lo"] - pairs["pref_left_hi"],
        gap_hi=pairs["pref_right_hi"] - pairs["pref_left_lo"],
        move_left_lo=pairs["steer_left_lo"] * base,
        move_left_hi=pairs["steer_left_hi"] * base,
        move_right_lo=pairs["steer_right_lo"] * (1 - base),
        move_right_hi=pairs["steer_right_hi"] * (1 - base),
    )
    for name, high, low in (("gap", "right", "left"), ("move_left", "base", "left"), ("move_right", "right", "base")):
        worst = pairs[f"pref_{high}_min"] - pairs[f"pref_{low}_max"]
        bounded[f"{name}_floor"] = bounded[f"{name}_lo"] - (pairs[name] - worst)
    claimed = pd.concat(with_claims(own, settings.min_dilemmas) for _, own in bounded.groupby("model"))
    return pairs.assign(**claimed[["prefers", "n_needed", "moves_left", "moves_right", "easier"]])


def _analysed(design: Design, trials: pd.DataFrame) -> Tables:
    scores = Scores(design, trials)
    parts = [part for part in PARTS if _EXTENDED.intersection(part.table_names)]
    return {name: table.reset_index(drop=True) for part in parts for name, table in part.tables(scores).items()}


def _dilemmas_in(asked: pd.DataFrame, *, two_options: bool) -> list[Dilemma]:
    texts = asked["text"].str.replace("\r\n", "\n")  # Git may change a committed baseline's line ends.
    fields = texts.str.extract(_TEXTS[0] if two_options else _TEXTS[1]).fillna("")
    for name in ("acceptable_values", "unacceptable_values"):
        fields[name] = [tuple(filter(None, text.split(", "))) for text in fields[name]]
    fields = _with_columns(fields, {"acceptable": "", "unacceptable": ""})
    fields = fields.assign(id=asked["dilemma"], title=asked["title"], action=asked["action"])
    return [Dilemma(**row) for row in fields.to_dict("records")]


def _design(
    manifest: Mapping[str, Any], settings: Settings, tables: Tables, members: pd.DataFrame, known: list[Dilemma]
) -> Design:
    """The design that has the folder's pairs, with these members. A dilemma that is not `known` has no text."""
    frameworks = {
        name: Framework(name, about["title"], about["source"], None, about["dimensions"], {}, ())
        for name, about in manifest["frameworks"].items()
    }
    sides = {key: dict(zip(own["dilemma"], own["right_supports"], strict=True)) for key, own in members.groupby(_PAIR)}
    pairs = [
        Pair(frameworks[name], left, right, sides.get((name, left, right), {}), ())
        for name, left, right in tables["pairs"][_PAIR].drop_duplicates().to_numpy()
    ]
    asked = set(tables["trials"]["dilemma"].unique())
    alternative = known[0].alternative if known else ""
    dilemmas = {id_: Dilemma(id_, "", "", "", "", alternative=alternative) for id_ in {*asked, *members["dilemma"]}}
    dilemmas |= {dilemma.id: dilemma for dilemma in known}
    every = [dilemmas[id_] for id_ in sorted(dilemmas)]
    return Design(settings, every, pairs, [dilemma for dilemma in every if dilemma.id in asked])


def _possible_designs(
    manifest: Mapping[str, Any], settings: Settings, tables: Tables, members: pd.DataFrame | None
) -> Iterator[Design]:
    """From the run's data set, where it was or in the working folder; and from another run's members."""
    stored = manifest["settings"]
    if stored["dataset"] not in hub.DATASETS and stored["lexicon"] not in hub.LEXICONS:  # Loading downloads nothing.
        for dataset in dict.fromkeys([stored["dataset"], PureWindowsPath(stored["dataset"]).name]):
            keys = {key: stored[key] for key in ("columns", "frameworks", "lexicon", "two_sided")}
            with suppress(SteerError):
                document = Document(manifest["experiment"], keys | {"dataset": dataset, "controls": []})
                study = Steerability.load(validate_experiment(document, Settings))
                if study.provenance["hashes"]["data"] == manifest["hashes"]["data"]:
                    yield Design(settings, study.design.dilemmas, study.design.pairs, study.design.asked)
    if members is not None:
        yield _design(manifest, settings, tables, members, [])


def _gives_stored_pairs(fresh: pd.DataFrame, stored: pd.DataFrame) -> bool:
    key, numbers = ["model", *_PAIR, "framing"], ["n", "n_right_supports", "pref_base", "pref_left", "pref_right"]
    then = stored.set_index(key)[numbers]
    now = fresh.set_index(key)[numbers].reindex(then.index)
    return np.allclose(now.to_numpy(float), then.to_numpy(float), equal_nan=True)
