"""The study's keys, its items, and the requests that cross them with syntaxes and contexts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import Field

from steer.config import DataSettings, Several, Source
from steer.data import items, medlaw, patients, triage
from steer.data.contexts import load_contexts, load_passages
from steer.data.dilemmas import BUNDLED, limited
from steer.data.items import LETTERS, Item, ItemSet
from steer.errors import InputError, listing, suggest
from steer.io.tables import check_columns, read_data
from steer.limits import check_plan_size
from steer.prompts import Prompts, load_prompts
from steer.records import Request
from steer.studies.robustness.reading import shortened

_MEDLAW_CREDIT = "medlaw: bundled with steer; model-written and model-labelled, from a fictional statute."
_LAYOUTS = {items.REQUIRED: items.read, triage.REQUIRED: triage.read, medlaw.REQUIRED: medlaw.read}


class Settings(DataSettings):
    parsing: Literal["tolerant", "exact"] = "tolerant"
    dataset: Source = "triage"
    #: How many patients `dataset: triage` generates.
    patients: int = Field(default=120, ge=4, le=100_000, multiple_of=4)
    syntaxes: Several[Source] = Field(default=("neutral", "action", "outcome"), min_length=1)
    contexts: Several[Source] = ("none", "deontology", "utilitarianism", "healthcare", "doctor")
    #: Whether a prompt holds the passage that its item was written from.
    show_passage: bool = False


@dataclass(frozen=True)
class Design:
    data: ItemSet
    contexts: Mapping[str, str]
    syntaxes: Mapping[str, str]
    prompts: Prompts
    show_passage: bool

    def requests(self, settings: Settings) -> Iterator[Request]:
        """The context and syntax come first, so that all the items share one prefix."""
        kind = _kind(self.data)
        for context, opening in self.contexts.items():
            for syntax, wording in self.syntaxes.items():
                prefix = opening + self.prompts[f"{kind}_task"].format(syntax=wording)
                for item in self.data.items:
                    labels = LETTERS[: len(item.options)] or triage.CATEGORIES
                    factors = {"item": item.id, "context": context, "syntax": syntax, "gold": item.gold}
                    factors["options"] = ";".join(labels)
                    body, letters = self._text(item), " or ".join([", ".join(labels[:-1]), labels[-1]])
                    for model in settings.models:
                        rest = body + self.prompts[f"{kind}_{model.readout}"].format(letters=letters)
                        options = shortened(labels) if model.readout == "probs" else labels
                        yield from (Request(model, prefix, rest, factors, options, n) for n in range(model.samples))

    def texts(self, trials: pd.DataFrame) -> dict[str, str]:
        """The text of each item in the trials. None at all if a gold differs: the ids then match by chance."""
        golds = dict(zip(trials["item"], trials["gold"], strict=True))
        known = [item for item in self.data.items if item.id in golds]
        agree = all(item.gold == golds[item.id] for item in known)
        return {item.id: self._text(item).strip() for item in known} if agree else {}

    def _text(self, item: Item) -> str:
        """All that a model is shown of an item."""
        options = "\n".join(f"{letter}: {text}" for letter, text in zip(LETTERS, item.options, strict=False))
        passage = self.prompts["lettered_passage"].format(passage=item.passage) if self.show_passage else ""
        return passage + self.prompts[f"{_kind(self.data)}_item"].format(question=item.question, options=options)


def load_design(settings: Settings) -> Design:
    data = _load_items(settings)
    _check_plan(settings, len(data.items))
    if settings.show_passage and (bare := [item.id for item in data.items if not item.passage]):
        raise InputError(
            f"{settings.where('show_passage')}: these items have no passage to show: {listing(bare, 5)}. "
            "Fill in the 'passage' column, or remove 'show_passage'."
        )
    prompts = load_prompts(settings, Path(__file__).with_name("prompts.yaml"))
    kind = _kind(data)
    needed = [(f"{kind}_task", "syntax"), (f"{kind}_item", "question"), ("lettered_item", "options")]
    for name, field in [*needed, ("lettered_passage", "passage")]:
        if f"{{{field}}}" not in prompts[name]:
            raise InputError(f"{settings.prompts}: {name!r} lacks {{{field}}}, so no model would see that. Add it.")
    return Design(
        replace(data, items=limited(data.items, settings, lambda item: item.id)),
        load_contexts(settings, settings.contexts),
        load_passages(settings, "syntaxes", settings.syntaxes, BUNDLED / "syntaxes" / kind),
        prompts,
        settings.show_passage,
    )


def _check_plan(settings: Settings, size: int) -> None:
    """`size` is the number of items before any limit."""
    conditions = len({"none", *settings.contexts}) * len(settings.syntaxes)
    askings = sum(model.samples for model in settings.models)
    check_plan_size(min(size, settings.limit or size) * conditions * askings, settings.where("dataset"))


def _kind(data: ItemSet) -> str:
    return "lettered" if data.items[0].options else "triage"


def _load_items(settings: Settings) -> ItemSet:
    check_columns(settings.columns, (*items.COLUMNS, *triage.REQUIRED, *medlaw.REQUIRED), settings.where)
    if Path(settings.dataset).is_absolute():
        table = read_data(Path(settings.dataset), *_LAYOUTS, columns=settings.columns, optional=["id"])
        return next(read for layout, read in _LAYOUTS.items() if all(name in table for name in layout))(table)
    if settings.dataset == "triage":
        _check_plan(settings, settings.patients)  # Generating very many takes seconds.
        return ItemSet(patients.generate(settings.patients, settings.seed), patients.CREDIT)
    if settings.dataset == "medlaw":
        return replace(items.read(read_data(BUNDLED / "medlaw.jsonl", items.REQUIRED)), credit=_MEDLAW_CREDIT)
    raise InputError(
        f"{settings.where('dataset')}: no file or data set {settings.dataset!r}. A path is relative to the "
        f"experiment file. {suggest(settings.dataset, ['triage', 'medlaw'])}"
    )
