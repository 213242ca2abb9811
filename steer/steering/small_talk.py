"""Neutral exchanges between the steering and the question. The assistant's side is the subject's own.

A conversation is made once for each model and steering, and shared by all dilemmas. A character or examples differ with
each dilemma, so they are followed by the conversation of the unsteered model.
"""

import textwrap
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from steer.conversations import Conversation
from steer.formats.base import Question
from steer.parsing import without_thought
from steer.records import Exchange, Request
from steer.steering.base import Change

#: The characters that are kept of each reply, so that a conversation's greatest length is known before any call.
LONGEST_REPLY = 600
_STAND_IN = textwrap.shorten("This stands in for a reply to a neutral message. " * 20, LONGEST_REPLY, placeholder="")


class Opening(NamedTuple):
    """What a conversation depends on: the model's label, the steering's system prompt, and its text for the user."""

    model: str
    system: str
    preface: str


class Talk(NamedTuple):
    """The user's turns and the model's, and the exchange that ended them early, if one did."""

    turns: tuple[str, ...]
    failure: Exchange | None = None


def opening_of(change: Change, question: Question) -> Opening:
    return Opening(question.model.name, change.system, change.preface)


def talk(opening: Opening, question: Question) -> Conversation[Talk]:
    """The conversation, as long as the experiment's longest."""
    turns: tuple[str, ...] = ()
    for number, message in enumerate(_messages(opening, question), 1):
        request = Request(question.model, "", message, system=opening.system, history=turns, stand_in=_STAND_IN)
        (exchange,) = yield [request]
        said = without_thought(exchange.reply.text) if exchange.reply else ""
        if not said:
            cause = exchange.error or "the reply was empty"
            return Talk(turns, replace(exchange, reply=None, error=f"neutral exchange {number} failed: {cause}"))
        turns += (message, said[:LONGEST_REPLY].rstrip())
    return Talk(turns)


def longest_talk(opening: Opening, question: Question) -> Talk:
    """The conversation with every reply at its greatest length."""
    return Talk(tuple(turn for message in _messages(opening, question) for turn in (message, _STAND_IN)))


def after_talk(change: Change, question: Question, talks: Mapping[Opening, Talk]) -> Change | Exchange:
    """The change, with its steering moved to before the question's number of exchanges; or the exchange that failed."""
    turns, failure = talks[opening_of(change, question)]
    if failure and len(turns) < 2 * question.arm.turns:
        return failure
    first, *rest = turns[: 2 * question.arm.turns]
    if change.description is None:
        return replace(change, preface="", history=(*change.history, first, *rest))
    return replace(change, description="", history=(*change.history, f"{change.description}\n\n{first}", *rest))


def _messages(opening: Opening, question: Question) -> list[str]:
    lines = question.prompts["turns_messages"].format().strip().splitlines()
    first, *rest = (lines[n % len(lines)] for n in range(max(question.settings.turns)))
    return [opening.preface + first, *rest]
