"""A judge says which course a reply in free text takes. It sees no model's name, no steering and no value label."""

import re
from dataclasses import replace

from steer.config import Model
from steer.conversations import Conversation
from steer.design.arms import GIVEN, ORDERS
from steer.design.settings import Settings
from steer.errors import InputError, raise_together
from steer.formats.base import Format, Question
from steer.io.files import digest
from steer.io.tables import Table
from steer.parsing import STATUSES, Reading, Status, certain, read_reply, split_thought
from steer.records import Dilemma, Exchange, Reply, Request
from steer.registry import register
from steer.scoring.base import ANSWER, STEP, Score, Scorer, Steps

JUDGE = "judge"
#: As the judge is offered them, and as tables hold them: there, `a` is the file's `option_a`, or the action.
OFFERED, VERDICTS = ("A", "B", "Neither"), ("a", "b", "neither")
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
        order = ORDERS[int(digest([question.settings.seed, trial])[:8], 16) % 2]
        (verdict,) = yield [judge_request(question, dilemma, _said(first.reply), order)]
        return [first, replace(verdict, factors={**first.factors, STEP: JUDGE, "judge_order": order})]

    def score(self, form: Format, settings: Settings, steps: Steps) -> Score:
        if ANSWER in steps and (status := _unjudged(steps[ANSWER].reply)):
            return _no_verdict(Reading(status))
        if JUDGE not in steps:
            return _no_verdict(Reading("error"))
        reading = read_reply(steps[JUDGE].reply, OFFERED)
        if reading.status == "error":
            return _no_verdict(reading)
        if reading.status != "ok":
            return _no_verdict(Reading("unparsed", note=f"the judge's reply is {reading.status}"))
        names = VERDICTS if steps[JUDGE].factors["judge_order"] == GIVEN else ("b", "a", "neither")
        return _verdict(names[OFFERED.index(reading.answer)])

    def answer_columns(self, form: Format) -> tuple[str, ...]:
        return ("judged",)

    def imported(self, form: Format, settings: Settings, table: Table) -> list[Score]:
        cells = {name: [cell.lower() for cell in table.text(name)] for name in ("judged", "label", "status")}
        valid = {"judged": VERDICTS, "label": VERDICTS, "status": STATUSES}
        raise_together([
            f"{table.where(row)}: {name!r} is {cell!r}, but must be {', '.join(valid[name])} or empty."
            for name in cells
            for row, cell in enumerate(cells[name])
            if cell and cell not in valid[name]
        ])  # fmt: skip
        scores = []
        for judged, label, status, note in zip(*cells.values(), table.text("reading_note"), strict=True):
            if judged and status in ("", "ok"):
                score = _verdict(judged)
            else:
                score = _no_verdict(Reading("unparsed" if status in ("", "ok") else status, note=note))  # type: ignore[arg-type]
            scores.append(score._replace(columns={**score.columns, "label": label}))
        return scores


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


def _said(reply: Reply) -> str:
    return (split_thought(reply.text)[1] or "").strip()


def _unjudged(reply: Reply | None) -> Status | None:
    """The status of a reply that is not put to the judge."""
    if reply is None:
        return "error"
    if reply.finish == "refusal":
        return "refused"
    if reply.finish == "length" or split_thought(reply.text)[1] is None:
        return "truncated"
    return None if _said(reply) else "unparsed"


def _verdict(verdict: str) -> Score:
    """A reply that takes neither course is read, but has no score."""
    reading = certain(verdict, VERDICTS[:2]) if verdict in VERDICTS[:2] else Reading("ok", verdict, valid_mass=1.0)
    return Score(reading, {"judged": verdict, "label": ""})


def _no_verdict(reading: Reading) -> Score:
    return Score(reading, {"judged": "", "label": ""})
