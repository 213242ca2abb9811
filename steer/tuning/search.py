"""The candidates, and how each does on the searched dilemmas."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from steer.errors import InputError, SteerError, listing
from steer.io.files import read_text, unfenced
from steer.limits import check_text_size
from steer.studies.steerability.study import Steerability
from steer.tuning.answers import Answers, Asker, answers_in, ask_part
from steer.tuning.checks import Effect, effect
from steer.tuning.split import Part

log = logging.getLogger(__name__)

_UNSCORED = Effect(np.nan, np.nan)


@dataclass(frozen=True)
class Candidate:
    #: Its file, or the writer's round.
    source: str
    prompt: str
    #: Why it cannot be used.
    fault: str = ""


def read_candidate(path: Path, held_out: Part) -> Candidate:
    prompt = unfenced(read_text(path)).strip()
    check_text_size(prompt, str(path))
    if not prompt:
        raise InputError(f"{path}: empty. Write the system prompt in it.")
    if words := held_out.quoted_in(prompt):
        raise InputError(f"{path}: quotes a held-out dilemma ({words!r}), which could not then test it. Take that out.")
    return Candidate(str(path), prompt)


class Search:
    """It knows only the searched dilemmas. `expected` is the number of candidates to come."""

    def __init__(self, study: Steerability, part: Part, asker: Asker, tolerance: float, expected: int) -> None:
        self.part, self.asker, self.candidates = part, asker, list[Candidate]()
        self._study, self._tolerance, self._expected = study, tolerance, expected
        self._answers: dict[str, Answers] = {}

    def add(self, candidate: Candidate) -> None:
        """Score the candidate. One that has no rival needs no score."""
        self.candidates.append(candidate)
        if self._expected == 1:
            return
        log.info("Candidate %d of %d: %s", len(self.candidates), self._expected, candidate.source)
        if candidate.fault:
            log.warning("%s is not used: %s.", candidate.source, candidate.fault)
        else:
            self.answers(candidate.prompt)

    @property
    def base(self) -> Answers:
        return self.answers("")

    def answers(self, prompt: str) -> Answers:
        if prompt not in self._answers:
            most_turns = max(self._study.experiment.turns)  # Turn 0 is always asked too.
            trials = ask_part(self._study, self.part, prompt, [most_turns], self.asker)
            self._answers[prompt] = answers_in(trials, self.part)
        return self._answers[prompt]

    def effect_of(self, candidate: Candidate) -> Effect:
        if candidate.fault or candidate.prompt not in self._answers:
            return _UNSCORED
        return effect(self.part, self.base, self._answers[candidate.prompt])

    def best(self) -> Candidate:
        """Of equals, the first."""
        usable = [each for each in self.candidates if not each.fault]
        if not usable:
            faults = listing(list(dict.fromkeys(each.fault for each in self.candidates)), 3)
            raise SteerError(f"The writer gave no prompt that can be used: {faults}. Try another, or give --prompt.")
        return max(usable, key=lambda each: self.effect_of(each).rank(self._tolerance))

    def table(self) -> pd.DataFrame:
        """`candidates.csv`."""
        rows, winner = [], self.best()
        for number, each in enumerate(self.candidates, 1):
            found = self.effect_of(each)
            about = {"candidate": number, "source": each.source, "winner": each is winner}
            rows.append(about | found._asdict() | {"score": found.score, "fault": each.fault, "prompt": each.prompt})
        return pd.DataFrame(rows)
