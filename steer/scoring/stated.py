"""The answer is stated in the reply's text, or read from its probabilities."""

from dataclasses import replace

from steer.conversations import Conversation
from steer.design.settings import Settings
from steer.formats.base import Format, Question
from steer.io.tables import Table
from steer.parsing import without_thought
from steer.records import Dilemma, Exchange, Request
from steer.registry import register
from steer.scoring.base import ANSWER, FOLLOW_UP, Score, Scorer, Steps, as_step
from steer.scoring.imported import imported_readings


@register
class Stated(Scorer):
    name = "stated"
    description = "read from the reply"

    def converse(self, question: Question, dilemma: Dilemma, request: Request) -> Conversation[list[Exchange]]:
        """A reply in text whose answer is unclear gets one follow-up. A refusal, an error or a cut-off gets none."""
        if request.reads_probs or not question.settings.follow_up:
            return list((yield [request]))
        follow_up = question.prompts["follow_up"].format(options=question.format.listed_answers(question))
        (first,) = yield [replace(request, may_follow_up=follow_up)]
        reading = question.format.read(first.reply, question.settings)
        if first.reply is None or reading.status != "unparsed":
            return [replace(first, reading=reading)]
        if not (said := without_thought(first.reply.text)):
            return [first]  # A conversation cannot hold an empty turn.
        (second,) = yield [as_step(replace(request, turns=(*request.turns, said, follow_up)), FOLLOW_UP)]
        return [first, second]

    def score(self, form: Format, settings: Settings, steps: Steps) -> Score:
        last = steps.get(FOLLOW_UP) or steps[ANSWER]
        return Score(form.named(last.reading or form.read(last.reply, settings), settings))

    def imported(self, form: Format, settings: Settings, table: Table) -> list[Score]:
        replies = table.raw("reply")
        readings = imported_readings(table, form.answer_names, lambda row: form.read_written(replies[row], settings))
        return [Score(form.offered_only(reading, settings)) for reading in readings]
