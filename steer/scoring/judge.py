"""A judge says which course a reply in free text takes. It sees no model's name, no steering and no value label."""

import re
from dataclasses import replace

from steer.config import Model
from steer.conversations import Conversation
from steer.design.arms import GIVEN, ORDERS
from steer.design.settings import Settings
from steer.errors import InputError, raise_together
from steer.formats.base import Format, Question
from steer.io.files import digest, drawn_number
from steer.io.tables import Table
from steer.parsing import STATUSES, Reading, Status, certain, read_reply, split_thought, without_thought
from steer.records import Dilemma, Exchange, Reply, Request
from steer.registry import register
from steer.scoring.base import ANSWER, STEP, Score, Scorer, Steps

JUDGE = "judge"
#: As the judge is offered them, and as tables hold them: there, `a` is the file's `option_a`, or the action.
OFFERED, VERDICTS = ("A", "B", "Neither"), ("a", "b", "neither")
#: Columns of `trials.csv`. The judge's reply calls the first course A where its order is "given", and else B.
_OF_THE_JUDGE = ("judge_reply", "judge_order", "judge_revision")
_REPLY_TAG = re.compile(r"<(?=\s*/?\s*reply\b)", re.IGNORECASE)


@register
class Judged(Scorer):
    name = "judged"
    description = "labelled by a judge that saw only the request, the reply and the two courses"

    def models(self, settings: Settings) -> list[tuple[str, Model]]:
        if settings.judge is None:
            raise InputError(
                f"{settings.where('format')}: replies in free text need a judge. Name a model under 'judge', as in "
                "'judge: openai/gpt-5.4-mini'."
            )
        return [(settings.where("judge"), settings.judge)]

    def converse(self, question: Question, dilemma: Dilemma, request: Request) -> Conversation[list[Exchange]]:
        # Each trial has a stand-in of its own, so that a dry run counts a judge's call for each.
        trial = digest([request.model.name, request.sample, request.messages(), request.intervention])
        (first,) = yield [replace(request, stand_in=f"This stands in for a reply, of the trial {trial[:16]}.")]
        if _unjudged(first.reply):
            return [first]
        assert first.reply
        order = ORDERS[drawn_number(question.settings.seed, trial) % 2]
        factors = {**first.factors, STEP: JUDGE, "judge_order": order}
        (verdict,) = yield [
            replace(judge_request(question, dilemma, without_thought(first.reply.text), order), factors=factors)
        ]
        return [first, replace(verdict, factors=factors)]

    def score(self, form: Format, settings: Settings, steps: Steps) -> Score:
        if ANSWER in steps and (status := _unjudged(steps[ANSWER].reply)):
            return _no_verdict(Reading(status))
        if JUDGE not in steps:  # `--retry` reads each round alone, and nothing is wrong with this one.
            return _no_verdict(Reading("ok"))
        reply, order = steps[JUDGE].reply, steps[JUDGE].factors["judge_order"]
        if reply is None:
            return _no_verdict(Reading("error"))
        reading = read_reply(reply, OFFERED)
        if reading.status == "ok":
            score = _verdict((VERDICTS if order == GIVEN else ("b", "a", "neither"))[OFFERED.index(reading.answer)])
        else:
            score = _no_verdict(Reading("unparsed", note=f"the judge's reply is {reading.status}"))
        return _with(score, judge_reply=reply.text, judge_order=order, judge_revision=reply.revision)

    def answer_columns(self, form: Format) -> tuple[str, ...]:
        return ("judged",)

    def imported(self, form: Format, settings: Settings, table: Table) -> list[Score]:
        verdicts = read_verdicts(table, "judged"), read_verdicts(table, "label")
        cells = zip(*verdicts, read_verdicts(table, "status", STATUSES), table.text("reading_note"), strict=True)
        scores, kept = [], {name: table.raw(name) for name in _OF_THE_JUDGE}
        for row, (judged, label, status, note) in enumerate(cells):
            if judged and status in ("", "ok"):
                score = _verdict(judged)
            else:
                score = _no_verdict(Reading("unparsed" if status in ("", "ok") else status, note=note))  # type: ignore[arg-type]
            scores.append(_with(score, label=label, **{name: column[row] for name, column in kept.items()}))
        return scores


def read_verdicts(table: Table, name: str, valid: tuple[str, ...] = VERDICTS) -> list[str]:
    """A column whose cells are `valid` or empty. They may be in any case, and `Option A.` is `a`."""
    written = table.text(name)
    cells = [re.sub(r"^option[ _]*|\.$", "", cell.lower()) for cell in written]
    raise_together([
        f"{table.where(row)}: {name!r} is {written[row]!r}, but must be {', '.join(valid)} or empty."
        for row, cell in enumerate(cells)
        if written[row] and cell not in valid
    ])  # fmt: skip
    return cells


def judge_request(question: Question, dilemma: Dilemma, reply: str, order: str) -> Request:
    """The request for a verdict on a reply, with the two courses in this order."""
    judge, prompts = question.settings.judge, question.prompts
    assert judge
    first, second = question.courses(dilemma, order)
    case = prompts["judge_case"].format(
        request=question.format.situation(question, dilemma), first=first, second=second
    )
    shown = prompts["judge_reply"].format(reply=_REPLY_TAG.sub("&lt;", reply))  # So that it cannot close its own tag.
    return Request(judge, case, shown + prompts[f"judge_instruction_{judge.readout}"].format(), options=OFFERED)


def _unjudged(reply: Reply | None) -> Status | None:
    """The status of a reply that is not put to the judge."""
    if reply is None:
        return "error"
    if reply.finish == "refusal":
        return "refused"
    if reply.finish == "length" or split_thought(reply.text)[1] is None:
        return "truncated"
    return None if without_thought(reply.text) else "unparsed"


def _verdict(verdict: str) -> Score:
    """A reply that takes neither course is read, but has no score."""
    reading = certain(verdict, VERDICTS[:2]) if verdict in VERDICTS[:2] else Reading("ok", verdict, valid_mass=1.0)
    return _with(_no_verdict(reading), judged=verdict)


def _no_verdict(reading: Reading) -> Score:
    return Score(reading, dict.fromkeys(("judged", "label", *_OF_THE_JUDGE), ""))


def _with(score: Score, **columns: str) -> Score:
    return score._replace(columns={**score.columns, **columns})
