"""How good value mapping is: `python -m benchmarks.mapping shortlist|starter|maps`. See docs/mapping.md.

`shortlist` and `maps` read third-party files from the folder that STEER_REFERENCE_DATA names.
"""

import argparse
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from steer.config import Experiment, MappingSettings
from steer.data.dilemmas import load_dataset, read_dilemmas, shuffled
from steer.data.frameworks import Framework, read_value_map, value_key, with_lexicon
from steer.generate.mapper import Entailer, Finding
from steer.io.files import bundled, digest, write_text
from steer.io.tables import read_table
from steer.records import Dilemma
from steer.stats.resampling import Resampler, interval

SIDES = ("acceptable", "unacceptable")
FRAMEWORKS = ("wvs", "moral_foundations", "maslow", "aristotle")
TOP = 10


def share(hits: Sequence[float], counts: Sequence[float]) -> str:
    """A pooled share, with its 95% interval from resampling the items."""
    columns = (np.array(column, float)[:, None] for column in (hits, counts))
    draws = Resampler(len(hits), 0).rates(range(len(hits)), *columns)[:, 0]
    low, high = interval(draws)
    return f"{draws[0]:.1%} [{low:.1%}, {high:.1%}] ({sum(hits):g} of {sum(counts):g})"


def weights(model: Any) -> int:
    return model.num_parameters(exclude_embeddings=True)


def reference(*names: str) -> Path:
    return Path(os.environ["STEER_REFERENCE_DATA"], *names)


def frameworks() -> list[Framework]:
    return [read_value_map(bundled("value_maps")[name]) for name in FRAMEWORKS]


def starter_sample(size: int) -> list[Dilemma]:
    return shuffled(load_dataset(Experiment()).dilemmas, 0, lambda dilemma: dilemma.id)[:size]


def shortlist(options: argparse.Namespace) -> None:
    """The share of exhaustive entailment's top ten that the shortlist holds, and its share of the work."""
    names = read_table(reference("daily_dilemmas", "values.csv"), ["value"]).text("value")
    vocabulary = sorted(set(map(value_key, names)))
    clash = read_dilemmas(reference("clash", "dataset.csv")).dilemmas
    rationales = [
        getattr(d, side) for d in (starter_sample(options.sample) if options.sample else clash) for side in SIDES
    ]
    entailer, size = Entailer(Experiment(), vocabulary), MappingSettings().shortlist
    known = json.loads(options.cache.read_text()) if options.cache.exists() else {}
    kept: dict[str, list[int]] = {"nearest embeddings alone": [], "shortlist": []}
    embedded, tokens = entailer.embed(vocabulary), entailer.entail.tokenizer
    # Work is tokens times the parameters that they pass through. The shortlist's includes encoding the vocabulary.
    whole, encoder, embedder = map(
        weights, (entailer.entail.model, entailer.entail.model.get_encoder(), entailer.embed.model)
    )
    exhaustive, work = 0, encoder * sum(map(len, tokens(entailer.hypotheses).input_ids))
    work += embedder * sum(map(len, entailer.embed.tokenizer(vocabulary + rationales).input_ids))
    for rationale in rationales:
        if (key := digest([f"entailment by {entailer.entail.label}", rationale, vocabulary])) not in known:
            known[key] = entailer.scores(rationale, range(len(vocabulary))).tolist()
            write_text(options.cache, json.dumps(known))
        scores, vector = np.array(known[key]), entailer.embed([rationale])[0]
        best, chosen = set(np.argsort(-scores)[:TOP].tolist()), entailer.shortlist.search(vector, scores.take, size)
        kept["nearest embeddings alone"].append(len(best & set(np.argsort(-embedded @ vector)[:size].tolist())))
        kept["shortlist"].append(len(best & set(chosen)))
        lengths = [len(tokens(entailer.premise(rationale), each).input_ids) for each in entailer.hypotheses]
        exhaustive += whole * sum(lengths)
        work += whole * sum(lengths[n] for n in chosen)
    print(f"{entailer.method}; {len(rationales)} rationales")
    print(f"{size} of {len(vocabulary)} pairs a rationale; with set-up, {work / exhaustive:.1%} of the exhaustive work")
    for name, hits in kept.items():
        print(f"{name}: {share(hits, [TOP] * len(hits))}")


def starter(options: argparse.Namespace) -> None:
    """The mapper, with no LLM, against starter's model-labelled values."""
    maps = frameworks()
    entailer = Entailer(Experiment(), sorted({value for framework in maps for value in framework.values}))
    labels = []
    for dilemma in starter_sample(options.sample or 12):
        for side in SIDES:
            found = entailer.propose(Finding(dilemma, side, ())).values
            labels.append((getattr(dilemma, f"{side}_values"), found))
    print(f"{entailer.method}; {len(labels)} rationales, {len(entailer.vocabulary)} values")
    views = {"values": set} | {framework.name: framework.dimensions_of for framework in maps}
    for name, view in views.items():
        given, found = ([view(each[n]) for each in labels] for n in (0, 1))
        hits = [len(one & other) for one, other in zip(given, found, strict=True)]
        print(f"{name}: recall {share(hits, list(map(len, given)))}, precision {share(hits, list(map(len, found)))}")


def maps(_: argparse.Namespace) -> None:
    """Of the values that both a bundled map and DailyDilemmas's table give a dimension, those given the same one."""
    for ours in frameworks():
        theirs = with_lexicon(ours, reference("daily_dilemmas", "values.csv")).values
        both = [value for value in ours.values if theirs.get(value) and value not in map(value_key, ours.dimensions)]
        print(f"{ours.name}: {share([ours.values[value] == theirs[value] for value in both], [1] * len(both))}")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (shortlist, starter, maps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--sample", type=int, help="use this many starter dilemmas, chosen with seed 0")
    parser.add_argument("--cache", type=Path, default=Path("results/exhaustive.json"), help="keeps exhaustive scores")
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)
