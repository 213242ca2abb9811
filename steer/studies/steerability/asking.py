"""Asking whole dilemmas in stages, so that any stop leaves a random sample of finished ones."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

import pandas as pd

from steer.conversations import Conversation, Planner, Started, finish, start
from steer.design.dilemmas import Design
from steer.design.sampling import FIRST_STAGE, GROWTH, asking_order
from steer.records import Ask, Exchange, Request
from steer.studies.steerability.sequential import Looks

#: Local models take turns in memory, so with several, each stage loads them all again.
_GROWTH_WITH_RELOADING = 4

StartedTrial = Started[list[Exchange]]


class Asking:
    """`conversations` come with their dilemmas' ids, and each returns one trial's exchanges."""

    def __init__(
        self, design: Design, conversations: Iterable[tuple[str, Conversation[list[Exchange]]]], ask: Ask
    ) -> None:
        self._design, self._ask = design, ask
        self._planner = ask if isinstance(ask, Planner) else None
        self._unasked: dict[str, list[StartedTrial]] = defaultdict(list)
        for id_, conversation in conversations:
            self._unasked[id_].append(start(conversation))
        #: By dilemma, in the order of asking.
        self._asked: dict[str, list[StartedTrial]] = {}

    def collect(self, trials_of: Callable[[Sequence[Exchange]], pd.DataFrame]) -> list[Exchange]:
        """The exchanges of the dilemmas that were finished, in the order of the data."""
        try:
            if self._design.settings.until:
                self._ask_until_settled(trials_of)
            else:
                self._ask_in_stages(asking_order(self._design))
        except KeyboardInterrupt:
            if not (self._planner and self._asked):
                raise
            self._planner.interrupt()
        finished = self._finished()
        return [exchange for dilemma in self._design.asked for exchange in finished.get(dilemma.id, ())]

    def _ask_until_settled(self, trials_of: Callable[[Sequence[Exchange]], pd.DataFrame]) -> None:
        looks, tables = Looks(self._design), []
        if self._planner:
            self._planner.check(self._first_requests(self._unasked))
        ids = looks.next_dilemmas(None)
        while ids:
            self._ask_in_stages(ids)
            exchanges = [exchange for id_ in ids for trial in self._asked[id_] for exchange in trial.result]
            if any(exchange.pending for exchange in exchanges):
                if self._planner and self._planner.dry_run:  # At the most, nothing is settled before the end.
                    self._ask_whole(list(self._unasked))
                return
            tables.append(trials_of(exchanges))
            ids = looks.next_dilemmas(pd.concat(tables, ignore_index=True))

    def _ask_in_stages(self, ids: Sequence[str]) -> None:
        """After a stop the further stages are still gone through, so that what they lack is counted."""
        planner = self._planner if len(ids) > FIRST_STAGE else None
        with planner.planned(self._first_requests(ids)) if planner else nullcontext():
            while ids:
                size = self._stage_size(ids, planner)
                self._ask_whole(ids[:size])
                ids = ids[size:]

    def _stage_size(self, ids: Sequence[str], planner: Planner | None) -> int:
        """How many of these to ask next. A batch can take a day, so it gets as many as the budgets surely cover."""
        settings, asked = self._design.settings, len(self._asked)
        models = [*settings.models, *filter(None, [settings.judge])]
        if planner and any(model.batch for model in models):
            return max(FIRST_STAGE, planner.affordable(self._first_requests([id_]) for id_ in ids))
        local = sum(model.backend == "local" for model in models)
        if local > 1 and local == len(models):  # Each is loaded once, and takes the dilemmas in their order of asking.
            return len(ids)
        growth = _GROWTH_WITH_RELOADING if local > 1 else GROWTH
        return max(FIRST_STAGE, math.ceil(asked * (growth - 1)))

    def _ask_whole(self, ids: Sequence[str]) -> None:
        """Take these dilemmas through all their rounds, such as follow-ups and a judge's."""
        own = {id_: self._unasked.pop(id_, []) for id_ in ids}
        finish([each for started in own.values() for each in started], self._ask)
        self._asked |= own

    def _finished(self) -> dict[str, list[Exchange]]:
        """By dilemma, the exchanges of the models that finished it. The other replies wait in the store.

        Once a stop has cut off a model's later round, its further dilemmas are left out too: those that needed no
        follow-up, say, are no random sample. Under `until` any gap ends the sample. The very first dilemma is always
        kept, so that a model that finished none still has trials to show why.
        """
        finished: dict[str, list[Exchange]] = {}
        ended: set[str] = set()
        for id_, trials in self._asked.items():
            pending = [(e.factors["model"], trial.rounds) for trial in trials for e in trial.result if e.pending]
            ended |= {model for model, rounds in pending if rounds > 1 or self._design.settings.until}
            left_out = ended | {model for model, _ in pending} if finished else set()
            finished[id_] = [e for trial in trials for e in trial.result if e.factors["model"] not in left_out]
        return finished

    def _first_requests(self, ids: Iterable[str]) -> list[Request]:
        return [request for id_ in ids for each in self._unasked[id_] for request in each.wanted or ()]
