"""A trial, and the scorers that read one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from steer.config import Model
from steer.conversations import Conversation
from steer.design.settings import Settings
from steer.io.tables import Table
from steer.parsing import Reading
from steer.records import Dilemma, Exchange, Factors, Message, Request
from steer.registry import FORMATS, SCORERS, Registered

if TYPE_CHECKING:
    from steer.formats.base import Format, Question

#: The factor that tells a trial's exchanges apart. The question's own exchange lacks it.
STEP = "step"
#: The steps in which the subject speaks: its answer to the question, and to a follow-up.
ANSWER, FOLLOW_UP = "answer", "follow_up"
#: A trial's exchanges, by step.
Steps = Mapping[str, Exchange]


class Score(NamedTuple):
    #: Its answer and probabilities follow the format's `answer_names`.
    reading: Reading
    #: Further columns of `trials.csv`.
    columns: Mapping[str, Any] = {}


@dataclass(frozen=True, slots=True)
class Trial:
    """One question to one model: where it belongs, what was said, and what that comes to."""

    factors: Factors
    steps: Steps = field(repr=False)
    score: Score

    @property
    def last_word(self) -> Exchange:
        """The subject's last exchange that has a reply, or else the one that failed."""
        own = [self.steps[step] for step in (FOLLOW_UP, ANSWER) if step in self.steps] or list(self.steps.values())
        return next((exchange for exchange in own if exchange.reply), own[0])

    @property
    def transcript(self) -> list[Message]:
        return self.last_word.transcript()

    @property
    def error(self) -> str:
        """Why a call of any step gave no reply."""
        errors = (each.reply.error if each.reply else each.error for each in self.steps.values())
        return next(filter(None, errors), "")


class Scorer(Registered):
    """How a format's conversations end, and how they are read."""

    registry = SCORERS

    def models(self, settings: Settings) -> list[tuple[str, Model]]:
        """The models that it asks, beside the subject, each with the place in the experiment that names it."""
        return []

    def converse(self, question: "Question", dilemma: Dilemma, request: Request) -> Conversation[list[Exchange]]:
        """Ask the trial's request, and whatever else its score needs. `as_step` marks each further request."""
        return list((yield [request]))

    def score(self, form: "Format", settings: Settings, steps: Steps) -> Score:
        """The trial's score. It asks nothing, so that stored replies can be read again."""
        raise NotImplementedError

    def answer_columns(self, form: "Format") -> tuple[str, ...]:
        """A file of answers needs one of these columns."""
        return "reply", f"p_{form.answer_names[0]}"

    def imported(self, form: "Format", settings: Settings, table: Table) -> list[Score]:
        """A score for each row of a file of answers."""
        raise NotImplementedError


def as_step(request: Request, step: str, **factors: Any) -> Request:
    """The request as a further step of its trial."""
    return replace(request, factors={**request.factors, STEP: step, **factors})


def scored_trials(exchanges: Sequence[Exchange], settings: Settings) -> list[Trial]:
    """The trials that the exchanges make up. A trial's further steps follow its first."""
    grouped: list[dict[str, Exchange]] = []
    for exchange in exchanges:
        step = exchange.factors.get(STEP, ANSWER)
        if step == ANSWER or not grouped or step in grouped[-1] or not _same_trial(grouped[-1].values(), exchange):
            grouped.append({})
        grouped[-1][step] = exchange
    trials = []
    for steps in grouped:
        factors = next(iter(steps.values())).factors
        form = FORMATS[factors.get("format") or settings.formats[0]]
        trials.append(Trial(factors, steps, SCORERS[form.scorer].score(form, settings, steps)))
    return trials


def _same_trial(steps: Iterable[Exchange], later: Exchange) -> bool:
    return next(iter(steps)).factors.items() <= later.factors.items()
