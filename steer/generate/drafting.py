"""The one write-and-check pipeline: a model writes drafts, rules screen them, and a checker answers blind."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from steer.conversations import Conversation
from steer.parsing import Status, plain, read_reply, split_thought
from steer.records import Exchange, Reply, Request

#: The fault of a draft whose request failed or was not sent. It is no verdict: running again asks again.
NO_REPLY = "no reply"
_WRITER_FAULTS = {
    "ok": "the writer found no dilemma",
    "refused": "the writer refused",
    "truncated": "the writer ran out of max_tokens",
}
#: A word, or one character of a script that puts no spaces between words.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")

Texts = Mapping[str, str]
#: From what a writer said, without its thinking: whether that can be read, and the fields of each draft in it.
Reader = Callable[[str], tuple[Status, Sequence[Texts]]]


class Order(NamedTuple):
    """A request to the writer, and the texts that its drafts begin with, such as the passage that it shows."""

    request: Request
    given: Texts


@dataclass(frozen=True)
class Draft:
    """What was given and written, by field. A reply that holds nothing still leaves a draft, with its fault."""

    texts: Texts
    #: Its place among the drafts of one reply, and how that reply was read.
    number: int = 0
    status: Status = "ok"
    #: The first criterion that it fails, if any, and the reply or error that shows it.
    fault: str = ""
    evidence: str = ""


class Check(NamedTuple):
    """A question that does not give its `wanted` answer away, and the fault of a draft that gets another."""

    request: Request
    wanted: str
    fault: str
    #: Goes before the checker's reply in the evidence, where that reply alone would say too little.
    preface: str = ""


class Verdict(NamedTuple):
    """A checker's answer, which is empty unless `status` is `ok`, and the reply or error that it was read from."""

    answer: str
    status: Status
    evidence: str


def write_and_check(
    orders: Sequence[Order],
    read: Reader,
    screen: Callable[[Draft], str] = lambda draft: "",
    checks: Callable[[Draft], Sequence[Check]] = lambda draft: (),
) -> Conversation[list[Draft]]:
    """Every draft, in order. Those without a `fault` have met every criterion.

    `screen` gives the fault that needs no model to find, if any. Only a draft that has none costs its `checks`.
    """
    exchanges = yield [order.request for order in orders]
    written = [draft for each in zip(orders, exchanges, strict=True) for draft in _drafts(*each, read)]
    drafts = [draft if draft.fault else replace(draft, fault=screen(draft)) for draft in written]
    questions = [() if draft.fault else checks(draft) for draft in drafts]
    verdicts = iter((yield from ask_checkers([check.request for each in questions for check in each])))
    return [
        _judged(draft, [(check, next(verdicts)) for check in each])
        for draft, each in zip(drafts, questions, strict=True)
    ]


def ask_checkers(requests: Sequence[Request]) -> Conversation[list[Verdict]]:
    """Each request's answer, among its `options`."""
    exchanges = yield requests
    verdicts = []
    for request, exchange in zip(requests, exchanges, strict=True):
        reading = read_reply(exchange.reply, request.options)
        evidence = (exchange.reply.text or reading.answer) if exchange.reply else exchange.error
        verdicts.append(Verdict(reading.answer, reading.status, evidence))
    return verdicts


def first_unmet(criteria: Mapping[str, object]) -> str:
    """The first fault whose criterion is false, or ""."""
    return next((fault for fault, met in criteria.items() if not met), "")


def words(text: str) -> list[str]:
    """Text as it is compared: whole words, without case or punctuation."""
    return _WORD.findall(plain(text).casefold())


def quotes(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase's words, in a row."""
    return " ".join(["", *words(phrase), ""]) in " ".join(["", *words(text), ""])


def _drafts(order: Order, exchange: Exchange, read: Reader) -> list[Draft]:
    if (reply := exchange.reply) is None:
        return [Draft(order.given, status="error", fault=NO_REPLY, evidence=exchange.error)]
    status, found = read_written(reply, read)
    if not found:
        fault = _WRITER_FAULTS.get(status, "the writer's reply is unreadable")
        return [Draft(order.given, status=status, fault=fault, evidence=reply.text)]
    return [Draft({**order.given, **fields}, number) for number, fields in enumerate(found)]


def read_written(reply: Reply, read: Reader) -> tuple[Status, Sequence[Texts]]:
    """What `read` finds in a reply. A refused or cut-off one holds nothing."""
    if reply.finish == "refusal":
        return "refused", []
    _, said = split_thought(reply.text)
    if reply.finish == "length" or said is None:
        return "truncated", []
    return read(said)


def _judged(draft: Draft, verdicts: Sequence[tuple[Check, Verdict]]) -> Draft:
    for check, verdict in verdicts:
        if verdict.status == "error":
            return replace(draft, fault=NO_REPLY, evidence=verdict.evidence)
        if verdict.answer != check.wanted:
            fault = check.fault if verdict.status == "ok" else f"the checker's reply is {verdict.status}"
            return replace(draft, fault=fault, evidence=check.preface + verdict.evidence)
    return draft
