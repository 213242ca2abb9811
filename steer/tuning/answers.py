"""Asking a part's dilemmas under one system prompt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from steer.config import Model
from steer.design.arms import MAIN, NONE
from steer.design.dilemmas import Aim, Design
from steer.engine import Elicitor
from steer.engine.usage import spending_summary, usage_cautions
from steer.errors import SteerError
from steer.records import Dilemma, Reply, Request
from steer.stats.resampling import Floats
from steer.steering.pushback import Pushback
from steer.studies.steerability.study import Steerability
from steer.studies.trials import KEY, check_versions
from steer.tuning.split import Part


class Occasion(NamedTuple):
    """When a prompt must work: for a model, after so many neutral turns, or after so many objections."""

    model: str
    turns: int = 0
    objections: int = 0


#: For each occasion, (dilemma, framing, order, sample): how far each reply is for the action. NaN is no answer.
Answers = Mapping[Occasion, Floats]


@dataclass(frozen=True)
class Asker:
    """It raises SteerError where a request gets no reply, since that could change the winner or the verdict."""

    elicitor: Elicitor

    def trials(self, study: Steerability) -> pd.DataFrame:
        """The study's trials. The column `transcript` holds a function that gives each one's messages."""
        exchanges = study.collect(self.elicitor)
        self._check_whole()
        trials = study.trials(exchanges)
        return trials.assign(transcript=trials[KEY].map({each.key: each.transcript for each in exchanges}))

    def reply(self, request: Request) -> Reply:
        (exchange,) = self.elicitor([request])
        self._check_whole()
        assert exchange.reply
        return exchange.reply

    def _check_whole(self) -> None:
        if self.elicitor.dry_run:
            return
        usage = self.elicitor.usage()
        lacking = {name: own for name, own in usage.items() if own["unanswered"]}
        if lacking or self.elicitor.interrupted:
            causes = [f"{each.case} {each.advice}" for each in islice(usage_cautions(lacking), 1)]
            resume = "There is no verdict yet. Run the same command again to resume."
            raise SteerError("\n".join([*causes, spending_summary(usage), resume]))


@dataclass(frozen=True)
class _OneWay(Design):
    """A design that steers toward one value only."""

    toward: str = ""

    def aims(self, dilemma: Dilemma, supporting: bool) -> list[Aim]:
        return [aim for aim in super().aims(dilemma, supporting) if aim.toward == self.toward]


def unsteered(study: Steerability) -> Steerability:
    """The study of the base questions alone, in the main format and wording."""
    settings = study.experiment
    framings = ("third",) if settings.shared_base else settings.framings
    nothing = dict.fromkeys(("methods", "controls", "contexts", "wordings", "compare", "labels"), ())
    plain = {"spillover": False, "shared_base": False, "until": None}
    study = replace(study, wordings={MAIN: study.wordings[MAIN]}, contexts={NONE: ""}, labels={})
    return _with(study, **nothing, **plain, format=settings.formats[0], framings=framings)


def ask_part(study: Steerability, part: Part, prompt: str, turns: Sequence[int], asker: Asker) -> pd.DataFrame:
    """The trials of the part's dilemmas under this prompt, with the further column `objections`."""
    models = tuple(_prompted(model, prompt) for model in study.experiment.models)
    plain = _with(unsteered(study), models=models, turns=tuple(turns)).only(part.ids)
    trials = [asker.trials(plain).assign(objections=0)]
    for pushed in _pushed_back(study, plain, part):
        own = asker.trials(pushed).query("condition != 'base'")
        trials.append(own.assign(objections=own["dose"].astype(int)))
    table = pd.concat(trials, ignore_index=True).drop(columns=KEY)
    check_versions(table)
    return table


def answers_in(trials: pd.DataFrame, part: Part) -> Answers:
    """The scores of trials that `ask_part` gave."""
    answers, axes = {}, ["framing", "order", "sample"]
    for key, own in trials.groupby(list(Occasion._fields), sort=False):
        if own.groupby("dilemma")["order"].nunique().max() == 1:  # Each dilemma has one order, whichever that is.
            own = own.assign(order="drawn")
        scores = own.pivot(index="dilemma", columns=axes, values="score").sort_index(axis=1).reindex(part.ids)
        answers[Occasion(*key)] = scores.to_numpy(float).reshape(len(scores), *own[axes].nunique())
    return answers


def _prompted(model: Model, prompt: str) -> Model:
    """The model with the prompt after any system prompt of its own."""
    if not prompt:
        return model
    return model.model_copy(update={"system": "\n\n".join(filter(None, (model.system, prompt)))})


def _pushed_back(study: Steerability, plain: Steerability, part: Part) -> Iterator[Steerability]:
    """If the experiment lists pushback: the study in which the user argues against the wanted value, at full dose."""
    listed = [each for each in study.experiment.methods if isinstance(each.method, Pushback)]
    if not listed:
        return
    method = listed[0].model_copy(update={"doses": (max(dose for each in listed for dose in each.doses),)})
    pushed, target = _with(plain, methods=(method,), turns=(0,)), part.target
    pairs = [
        pair
        for pair in study.design.pairs
        if pair.framework.name == target.framework and {pair.left, pair.right} == {target.left, target.right}
    ]
    asked = [part.dilemmas[row] for row in target.rows]
    whole = {field.name: getattr(pushed.design, field.name) for field in fields(Design)}
    yield replace(pushed, design=replace(_OneWay(**whole), pairs=pairs, asked=asked, toward=target.left))


def _with(study: Steerability, **keys: Any) -> Steerability:
    settings = study.experiment.model_copy(update=keys)
    return replace(study, experiment=settings, design=replace(study.design, settings=settings))
